//! Actors brought back from a log, to be fed their recorded mail on one thread.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::event::Event;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery, Turn};
use enfilade_messages::protocol::PublisherMsg;
use enfilade_messages::snapshot::Snapshot;

use super::replay_spaces::ReplaySpaces;
use crate::Options;
use crate::behaviours::Repertoire;
use crate::host::Handlers;
use crate::kernel::{DynLogic, Effect, Outbox, TurnContext, address, decode_actor};

const MAX_EVENTS: usize = 1 << 16;

pub(super) struct Replayer {
    pub actors: BTreeMap<ActorPath, Box<dyn DynLogic>>,
    pub snapshot: Arc<Snapshot>,
    /// What has been emitted and not yet met in the log. A playback never meets it, so only the latest are kept.
    pub events: VecDeque<Event>,
    pub replay_spaces: ReplaySpaces,
    pub handlers: Handlers,
    repertoire: Repertoire,
}

impl Replayer {
    pub(super) fn new(replay_spaces: ReplaySpaces, Options { crew, repertoire, .. }: &Options) -> Self {
        let handlers = crew.handlers();
        let repertoire = repertoire.clone();
        Self {
            actors: BTreeMap::new(),
            snapshot: Arc::default(),
            events: VecDeque::new(),
            replay_spaces,
            handlers,
            repertoire,
        }
    }

    /// Brings an actor back in this state, in place of any at its path.
    pub(super) fn restore_actor(&mut self, actor: &ActorPath, state: &Cbor) -> Result<()> {
        let mut logic = decode_actor(actor, state)?;
        logic.relink(&mut |handle| self.replay_spaces.relink(handle))?;
        self.actors.insert(actor.clone(), logic);
        Ok(())
    }

    /// Makes the snapshot that was up when a checkpoint was taken.
    pub(super) fn publish(&mut self, tick: u64) -> Result<()> {
        let publish = Delivery { from: address::clock(), message: Cbor::of(&PublisherMsg::Publish) };
        self.replay_turn(&address::publisher().path, tick, &[publish]).map(drop)
    }

    /// Takes a turn again, and lists the checksums of what was asked for; none if the actor panics or is not there.
    pub(super) fn run_turn(&mut self, turn: &Turn) -> Result<Option<Vec<u32>>> {
        self.replay_turn(&turn.actor, turn.tick.saturating_sub(turn.late), &turn.inbox)
    }

    fn replay_turn(&mut self, actor: &ActorPath, tick: u64, inbox: &[Delivery<Cbor>]) -> Result<Option<Vec<u32>>> {
        let Some(logic) = self.actors.get_mut(actor) else { return Ok(None) };
        let mut out =
            Outbox::new(TurnContext { tick, handlers: self.handlers.clone(), repertoire: self.repertoire.clone() });
        let replay_turn = || logic.replay_turn(inbox, &mut |handle| self.replay_spaces.relink(handle), &mut out);
        let checksums = catch_unwind(AssertUnwindSafe(replay_turn)).ok().transpose()?;
        // All else reaches a replay through the log.
        for effect in out.effects.into_iter().filter(|_| checksums.is_some()) {
            match effect {
                Effect::Publish(snapshot) => self.snapshot = snapshot,
                Effect::Emit(event) => self.events.push_back(event),
                _ => {}
            }
        }
        self.events.drain(..self.events.len().saturating_sub(MAX_EVENTS));
        Ok(checksums)
    }
}
