//! Restores actors from a log, and runs their recorded turns on the calling thread, with no scheduler.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery, Turn};
use enfilade_messages::protocol::PublisherMsg;
use enfilade_messages::snapshot::Snapshot;

use super::decode::{DecodedActor, Decoder};
use super::replay_spaces::ReplaySpaces;
use crate::Options;
use crate::kernel::{ActorCode, Effect, Outbox, TurnContext, address};

const MAX_EVENTS: usize = 1 << 16;

pub(super) struct Replayer {
    pub actors: BTreeMap<ActorPath, DecodedActor>,
    pub decoder: Decoder,
    /// The last snapshot that the replayed publisher produced.
    pub snapshot: Arc<Snapshot>,
    /// Events that the actors have emitted, and that have not yet been matched with the log's. Playback never matches
    /// any, so only the latest `MAX_EVENTS` are kept.
    pub events: VecDeque<Event>,
    pub replay_spaces: ReplaySpaces,
    pub actor_code: ActorCode,
}

impl Replayer {
    pub(super) fn new(decoder: Decoder, replay_spaces: ReplaySpaces, options: &Options) -> Self {
        Self {
            actors: BTreeMap::new(),
            decoder,
            snapshot: Arc::default(),
            events: VecDeque::new(),
            replay_spaces,
            actor_code: options.actor_code(),
        }
    }

    /// Restores an actor from its logged state, in place of any actor at its path.
    pub(super) fn restore_actor(&mut self, actor: &ActorPath, state: &Cbor) -> Result<()> {
        let mut decoded = (self.decoder.actor)(actor, state)?;
        decoded.logic.relink(&mut |handle| self.replay_spaces.relink(handle))?;
        self.actors.insert(actor.clone(), decoded);
        Ok(())
    }

    /// Rebuilds the snapshot that was current when a checkpoint was taken, by asking the restored publisher for one.
    pub(super) fn publish(&mut self, tick: u64) -> Result<()> {
        let publish = Delivery { from: address::clock(), message: Cbor::of(&PublisherMsg::Publish) };
        self.deliver(&address::publisher().path, tick, &[publish]).map(drop)
    }

    /// Runs a logged turn again, and returns the checksum of each message's effects. Returns `None` if the actor panics
    /// or is not running.
    pub(super) fn run_turn(&mut self, turn: &Turn) -> Result<Option<Vec<u32>>> {
        self.deliver(&turn.actor, turn.tick.saturating_sub(turn.late), &turn.inbox)
    }

    fn deliver(&mut self, actor: &ActorPath, tick: u64, inbox: &[Delivery<Cbor>]) -> Result<Option<Vec<u32>>> {
        let Some(DecodedActor { logic, decode_mail }) = self.actors.get_mut(actor) else { return Ok(None) };
        let mut out = Outbox::new(TurnContext { tick, actor_code: self.actor_code.clone() });
        let mail = decode_mail(inbox, &mut |handle| self.replay_spaces.relink(handle))?;
        let run = || logic.take_turn(mail, &mut out);
        // A turn that panics has no effects, as in a live run.
        let Ok(checksums) = catch_unwind(AssertUnwindSafe(run)) else { return Ok(None) };
        // The other effects need not be applied: the mail, starts and stops that they caused are in the log.
        for effect in out.effects {
            match effect {
                Effect::Publish(snapshot) => self.snapshot = snapshot,
                Effect::Emit(event) => self.events.push_back(event),
                _ => {}
            }
        }
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS));
        Ok(Some(checksums))
    }
}
