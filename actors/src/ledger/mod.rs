//! The root of the tree. It owns the facts that must outlive any other actor: where each visitor is, how they stand
//! with the world, and the world's checkpoint.
//!
//! A visitor is let into a physics world under an epoch, and whatever is said of an older epoch is ignored. So when
//! physics restarts, its visitors are let in again and the tick that it lost is sent again, and nothing happens twice.
//! A passage is one more epoch, in another physics world: it is written here at a stroke, or not at all.

mod account;
mod opening;
mod progress;

use std::collections::BTreeMap;
use std::sync::Arc;

use account::Account;
use arc_swap::ArcSwap;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::log::Header;
use enfilade_messages::protocol::{
    Failure, Moved, PhysicsMsg, PublisherMsg, RuntimeMsg, Stride, TransitionsMsg, WorldMsg, WorldState,
};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::{Flags, Snapshot};
use opening::Request;
use serde::Serialize;

use crate::kernel::{Logic, Outbox, Supervisor, address};
use crate::publisher::Publisher;
use crate::store::Keeper;
use crate::transitions::Transitions;
use crate::world::World;

/// How often visitors' positions are saved.
const SAVE_TICKS: u64 = 2 * TICKS_PER_SECOND as u64;

#[derive(Serialize)]
pub(crate) struct Ledger {
    rules: Rules,
    has_renderer: bool,
    #[serde(skip)]
    snapshot: Arc<ArcSwap<Snapshot>>,
    supervisor: Supervisor,
    checkpoint: WorldState,
    /// How many worlds have been asked for, and the last, until it has opened or failed.
    requests: u32,
    request: Option<Request>,
    flags: Flags,
    visitors: BTreeMap<VisitorId, Account>,
}

impl Logic for Ledger {
    type Message = RuntimeMsg;

    fn handle(&mut self, message: RuntimeMsg, out: &mut Outbox) {
        match message {
            RuntimeMsg::Start => {
                self.start_store(out);
                self.start_publisher(out);
                self.start_world(out);
                self.start_transitions(out);
            }
            RuntimeMsg::Command(command) => self.obey(command, out),
            RuntimeMsg::Tick => {
                self.visitors.values_mut().for_each(Account::begin_tick);
                self.send_steps(None, out);
                if out.tick().is_multiple_of(SAVE_TICKS) {
                    self.save_all(out);
                }
            }
            RuntimeMsg::Checkpoint(state) => self.note_checkpoint(*state, out),
            RuntimeMsg::Progress(key, progress) => {
                self.checkpoint.advance(&key, progress);
                out.send(address::publisher(), PublisherMsg::Progress(key, progress));
            }
            RuntimeMsg::PhysicsUp(space) => {
                self.visitors
                    .values_mut()
                    .filter(|account| account.is_in(&space))
                    .for_each(|account| account.admit(out));
                self.send_steps(Some(&space), out);
            }
            RuntimeMsg::Moved(moves) => self.enter(moves, out),
            RuntimeMsg::Ruled(ruling) => {
                if let (Some(realm), Some(account)) = (&self.checkpoint.live, self.visitors.get_mut(&ruling.visitor)) {
                    account.commit(*ruling, realm, out);
                }
                self.update_whereabouts(out);
            }
            RuntimeMsg::Recalled { generation, visitor, saved } => self.note_recalled(generation, visitor, saved, out),
            RuntimeMsg::Close => {
                self.save_all(out);
                out.stop(address::world());
            }
            RuntimeMsg::ChildFailed(failure) => self.restart(&failure, out),
        }
    }
}

impl Ledger {
    pub(crate) fn new(header: &Header, snapshot: Arc<ArcSwap<Snapshot>>) -> Self {
        Self {
            rules: header.rules,
            has_renderer: header.renderer,
            snapshot,
            supervisor: Supervisor::default(),
            checkpoint: WorldState::default(),
            requests: 0,
            request: None,
            flags: Flags::default(),
            visitors: BTreeMap::new(),
        }
    }

    fn restart(&mut self, failure: &Failure, out: &mut Outbox) {
        match &failure.actor {
            _ if !self.supervisor.allows_restart(failure, out) => {}
            actor if *actor == address::world().path => self.start_world(out),
            actor if *actor == address::transitions().path => self.start_transitions(out),
            actor if *actor == address::store().path => self.start_store(out),
            _ => self.start_publisher(out),
        }
    }

    fn start_store(&mut self, out: &mut Outbox) {
        out.start(address::store(), Keeper::default());
        self.visitors.values_mut().for_each(|account| account.progress.doubt());
        self.save_all(out);
        self.visitors.keys().for_each(|&visitor| self.recall(visitor, out));
    }

    fn start_publisher(&self, out: &mut Outbox) {
        out.start(address::publisher(), Publisher::new(self.snapshot.clone()));
        out.send(address::publisher(), PublisherMsg::World(Box::new(self.checkpoint.clone())));
        out.send(address::publisher(), PublisherMsg::Flags(self.flags.clone()));
        self.visitors.values().for_each(|account| account.show(out));
    }

    fn start_world(&self, out: &mut Outbox) {
        out.start(address::world(), World::new(self.rules, self.has_renderer));
        out.send(address::world(), WorldMsg::Restore(Box::new(self.checkpoint.clone())));
        self.send_whereabouts(out);
        self.send_request(out);
    }

    fn start_transitions(&self, out: &mut Outbox) {
        out.start(address::transitions(), Transitions::new(self.rules.visitor));
        self.brief_transitions(out);
        self.visitors.values().for_each(|account| account.seat(false, out));
    }

    fn brief_transitions(&self, out: &mut Outbox) {
        if let Some(realm) = &self.checkpoint.live {
            out.send(address::transitions(), TransitionsMsg::World(realm.clone(), self.flags.clone()));
        }
    }

    fn set_flags(&mut self, flags: Flags, out: &mut Outbox) {
        self.flags = flags;
        out.send(address::publisher(), PublisherMsg::Flags(self.flags.clone()));
    }

    fn obey(&mut self, command: Command, out: &mut Outbox) {
        match command {
            Command::Open(target) => self.open(target, out),
            Command::CancelOpen => self.cancel_open(out),
            Command::Retry => out.send(address::world(), WorldMsg::Retry),
            Command::Report(report) => out.send(address::world(), WorldMsg::Report(report)),
            Command::SetFlag(name, is_set) => {
                let mut flags = (*self.flags).clone();
                _ = if is_set { flags.insert(name) } else { flags.remove(&name) };
                self.set_flags(flags.into(), out);
                self.brief_transitions(out);
            }
            Command::Join(visitor) if !self.visitors.contains_key(&visitor) => {
                self.visitors.insert(visitor, Account::new(visitor));
                self.recall(visitor, out);
            }
            Command::Steer(visitor, _)
            | Command::Jump(visitor)
            | Command::SetGait(visitor, _)
            | Command::Teleport(visitor, _)
            | Command::Travel(visitor, _) => {
                self.visitors.entry(visitor).and_modify(|account| account.obey(command, out));
            }
            ignored => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    /// Asks for the strides that are still owed in this tick: everywhere, or in one space.
    fn send_steps(&self, only: Option<&SpaceKey>, out: &mut Outbox) {
        let Some(realm) = &self.checkpoint.live else { return };
        let mut strides = BTreeMap::<&SpaceKey, Vec<Stride>>::new();
        for (space, stride) in self.visitors.values().filter_map(|account| account.stride(realm)) {
            if only.is_none_or(|only| only == space) {
                strides.entry(space).or_default().push(stride);
            }
        }
        strides.into_iter().for_each(|(space, strides)| out.send(address::physics(space), PhysicsMsg::Step(strides)));
    }

    /// Writes down what physics has made of some visitors.
    fn enter(&mut self, moves: Vec<Moved>, out: &mut Outbox) {
        let step = |moved: Moved| self.visitors.get_mut(&moved.visitor)?.enter(moved, out);
        let sightings: Vec<_> = moves.into_iter().filter_map(step).collect();
        if !sightings.is_empty() {
            let steps = sightings.iter().map(|sighting| (sighting.visitor, sighting.motion)).collect();
            out.send(address::publisher(), PublisherMsg::Stepped(steps));
            out.send(address::transitions(), TransitionsMsg::Sighted(sightings));
        }
        self.update_whereabouts(out);
    }

    fn update_whereabouts(&mut self, out: &mut Outbox) {
        if self.visitors.values_mut().map(Account::update_whereabouts).filter(|&is_news| is_news).count() > 0 {
            self.send_whereabouts(out);
        }
    }

    fn send_whereabouts(&self, out: &mut Outbox) {
        let all = self.visitors.values().filter_map(|account| account.whereabouts.clone());
        out.send(address::world(), WorldMsg::Whereabouts(all.collect()));
    }
}
