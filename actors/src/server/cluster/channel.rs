//! An ordered stream of messages each way between two nodes of a room, over a broker that may lose any of them.
//!
//! A batch of messages is split into numbered fragments, and nothing is retransmitted. An end that sees a gap in the
//! numbers resets the channel by starting a new epoch, which the other end adopts from the next fragment that it gets.
//! Each end's first batch in an epoch is its full state, and later batches are deltas.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Keeps a fragment well under NATS's default limit of 1 MiB a message.
const MAX_FRAGMENT_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Fragment {
    #[serde(rename = "opening")]
    epoch: u64,
    /// The fragment's position among those that its sender has sent in this epoch.
    #[serde(rename = "serial")]
    sequence: u64,
    /// Whether this fragment completes a batch.
    is_last: bool,
    bytes: Vec<u8>,
}

/// One end of a channel.
#[derive(Default)]
pub(super) struct Channel {
    /// Rises with every reset. All the other fields start afresh in each epoch.
    epoch: u64,
    /// How many fragments have gone each way.
    sent: u64,
    received: u64,
    has_had_batch: bool,
    /// The bytes of the batch that is being reassembled.
    partial: Vec<u8>,
}

/// What came of receiving one fragment.
pub(super) struct Delivery<T> {
    /// Whether a new epoch has begun. If so, the caller's next batch must be its full state.
    pub is_reset: bool,
    /// The batch that the fragment completed, if any.
    pub batch: Option<Batch<T>>,
}

pub(super) struct Batch<T> {
    /// Whether the batch replaces all that the other end has sent before.
    pub is_full_state: bool,
    pub messages: Vec<T>,
}

/// A fragment was lost, or a batch could not be decoded.
struct OutOfSync;

impl Channel {
    /// Encodes one batch. Even an empty batch makes a fragment.
    pub(super) fn pack<T: Serialize>(&mut self, messages: &[T]) -> Vec<Fragment> {
        let bytes = postcard::to_stdvec(messages).expect("they are plain data");
        let epoch = self.epoch;
        let first = self.sent;
        self.sent += bytes.len().div_ceil(MAX_FRAGMENT_BYTES) as u64;
        let fragment = |(sequence, bytes): (u64, &[u8])| Fragment {
            epoch,
            sequence,
            is_last: sequence + 1 == self.sent,
            bytes: bytes.into(),
        };
        (first..).zip(bytes.chunks(MAX_FRAGMENT_BYTES)).map(fragment).collect()
    }

    pub(super) fn unpack<T: DeserializeOwned>(&mut self, fragment: Fragment) -> Delivery<T> {
        let epoch_before = self.epoch;
        if fragment.epoch > self.epoch {
            // The other end has reset the channel, or this end has restarted.
            *self = Self { epoch: fragment.epoch, ..Self::default() };
        }
        let mut batch = None;
        // A fragment of an older epoch is ignored. Its sender will catch up when it next receives from this end.
        if fragment.epoch == self.epoch {
            match self.reassemble(fragment) {
                Ok(completed) => batch = completed,
                Err(OutOfSync) => *self = Self { epoch: self.epoch + 1, ..Self::default() },
            }
        }
        Delivery { is_reset: self.epoch != epoch_before, batch }
    }

    /// Appends a fragment of the current epoch, and returns the batch if that is now complete.
    fn reassemble<T: DeserializeOwned>(&mut self, fragment: Fragment) -> Result<Option<Batch<T>>, OutOfSync> {
        if fragment.sequence != self.received {
            return Err(OutOfSync);
        }
        self.received += 1;
        self.partial.extend(fragment.bytes);
        if !fragment.is_last {
            return Ok(None);
        }
        let messages = postcard::from_bytes(&std::mem::take(&mut self.partial)).map_err(|_| OutOfSync)?;
        let is_full_state = !self.has_had_batch;
        self.has_had_batch = true;
        Ok(Some(Batch { is_full_state, messages }))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// Sends a growing list of numbers, and collects the other end's.
    #[derive(Default)]
    struct Endpoint {
        channel: Channel,
        sent_count: usize,
        received: Vec<u64>,
        inbox: VecDeque<Fragment>,
    }

    #[test]
    fn whatever_is_lost_and_whoever_restarts_each_end_has_all_that_the_other_knows_in_the_end() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut ends = <[Endpoint; 2]>::default();
            // A few lists are long enough to need several fragments.
            let all = Vec::from_iter((0..if seed % 10 == 0 { 30_000 } else { 200 }).map(|number| u64::MAX - number));
            for turn in 0..120 {
                let [near, far] = &mut ends;
                let is_lossy = turn < 100;
                if is_lossy && random.u8(..30) == 0 {
                    *near = Endpoint::default();
                }
                let most = if is_lossy { random.usize(..=near.inbox.len()) } else { near.inbox.len() };
                for fragment in near.inbox.drain(..most) {
                    let Delivery { is_reset, batch } = near.channel.unpack::<u64>(fragment);
                    if is_reset {
                        near.sent_count = 0;
                    }
                    if let Some(batch) = batch {
                        if batch.is_full_state {
                            near.received.clear();
                        }
                        near.received.extend(batch.messages);
                    }
                }
                let known = all.len() * turn.min(100) / 100;
                let fragments = near.channel.pack(&all[near.sent_count..known]);
                near.sent_count = known;
                far.inbox.extend(fragments.into_iter().filter(|_| !is_lossy || random.u8(..8) > 0));
                ends.reverse();
            }
            assert!(ends.iter().all(|end| end.received == all), "seed {seed}");
        }
    }
}
