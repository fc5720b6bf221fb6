//! An ordered stream of notes each way between two branches, over a broker that may lose any message.
//!
//! Nothing is sent twice. Whichever end misses a fragment opens the line anew, and each then tells all that it knows.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// NATS takes 1 MiB in a message, unless it is told otherwise.
const MAX_FRAGMENT_BYTES: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct Fragment {
    #[serde(rename = "opening")]
    epoch: u64,
    #[serde(rename = "serial")]
    sequence: u64,
    /// Whether it completes a batch.
    is_last: bool,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Channel {
    /// How often it has been opened anew, and how many fragments have gone each way since.
    epoch: u64,
    sent: u64,
    received: u64,
    has_had_batch: bool,
    partial: Vec<u8>,
}

pub(super) struct Delivery<T> {
    /// The other end is to be told everything again.
    pub is_reset: bool,
    pub batch: Option<Batch<T>>,
}

pub(super) struct Batch<T> {
    /// Whether it is all that the other end knows.
    pub is_full_state: bool,
    pub messages: Vec<T>,
}

impl Channel {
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
        let before = self.epoch;
        if fragment.epoch > self.epoch {
            *self = Self { epoch: fragment.epoch, ..Self::default() };
        }
        let batch = if fragment.epoch == self.epoch { self.take(fragment) } else { Some(None) };
        if batch.is_none() {
            *self = Self { epoch: self.epoch + 1, ..Self::default() };
        }
        Delivery { is_reset: self.epoch != before, batch: batch.flatten() }
    }

    /// None if it is not the next, or makes no sense.
    fn take<T: DeserializeOwned>(
        &mut self,
        Fragment { sequence, is_last, bytes, .. }: Fragment,
    ) -> Option<Option<Batch<T>>> {
        (sequence == self.received).then(|| self.received += 1)?;
        self.partial.extend(bytes);
        if !is_last {
            return Some(None);
        }
        let messages = postcard::from_bytes(&std::mem::take(&mut self.partial)).ok()?;
        Some(Some(Batch { is_full_state: !std::mem::replace(&mut self.has_had_batch, true), messages }))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    /// Counts aloud, and listens to the other end count.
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
            // A few are long enough to need several fragments.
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
                    near.sent_count *= usize::from(!is_reset);
                    near.received.retain(|_| batch.as_ref().is_none_or(|batch| !batch.is_full_state));
                    near.received.extend(batch.into_iter().flat_map(|batch| batch.messages));
                }
                let known = all.len() * turn.min(100) / 100;
                let fragments = near.channel.pack(&all[std::mem::replace(&mut near.sent_count, known)..known]);
                far.inbox.extend(fragments.into_iter().filter(|_| !is_lossy || random.u8(..8) > 0));
                ends.reverse();
            }
            assert!(ends.iter().all(|end| end.received == all), "seed {seed}");
        }
    }
}
