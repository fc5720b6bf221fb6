//! The root of the tree. It owns the facts that must outlive any other actor: where each visitor is, and the world's
//! checkpoint.
//!
//! A visitor is let into a physics world under an epoch, and whatever is said of an older epoch is ignored. So when
//! physics restarts, its visitors are let in again and the tick that it lost is sent again, and nothing happens twice.

use std::collections::BTreeMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::{SpaceKey, VisitorId};
use enfilade_messages::log::Header;
use enfilade_messages::protocol::{
    Entry, Moved, Movement, PhysicsMsg, PublisherMsg, RuntimeMsg, Stride, WorldMsg, WorldState,
};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::visitor::Intent;
use serde::Serialize;

use crate::kernel::{Logic, Outbox, Supervisor, address};
use crate::publisher::Publisher;
use crate::world::World;

#[derive(Serialize)]
pub(crate) struct Ledger {
    rules: Rules,
    has_renderer: bool,
    #[serde(skip)]
    snapshot: Arc<ArcSwap<Snapshot>>,
    supervisor: Supervisor,
    checkpoint: WorldState,
    /// The last world asked for, and its generation, in case the request dies in a mailbox.
    request: Option<(u32, Target)>,
    visitors: BTreeMap<VisitorId, Account>,
}

#[derive(Default, Serialize)]
struct Account {
    epoch: u32,
    /// How they are being let in, until physics has confirmed it.
    entry: Option<Entry>,
    /// None until they have spawned.
    view: Option<VisitorView>,
    intent: Intent,
    wants_jump: bool,
    /// Whether physics has yet to answer for this tick.
    is_owed_a_step: bool,
}

impl Logic for Ledger {
    type Message = RuntimeMsg;

    fn handle(&mut self, message: RuntimeMsg, out: &mut Outbox) {
        match message {
            RuntimeMsg::Start => {
                self.start_publisher(out);
                self.start_world(out);
            }
            RuntimeMsg::Command(command) => self.obey(command, out),
            RuntimeMsg::Tick => {
                self.visitors.values_mut().for_each(|account| account.is_owed_a_step = account.view.is_some());
                self.send_steps(out);
            }
            RuntimeMsg::Checkpoint(state) => {
                let before = self.live().cloned();
                self.checkpoint = (*state).clone();
                out.send(address::publisher(), PublisherMsg::World(state));
                if self.live() != before.as_ref() {
                    self.admit_all(Some(Entry::Spawn), out);
                }
            }
            RuntimeMsg::Progress(opening) => {
                self.checkpoint.opening = opening.clone();
                out.send(address::publisher(), PublisherMsg::Progress(opening));
            }
            RuntimeMsg::PhysicsUp(space) if self.live() == Some(&space) => {
                self.admit_all(None, out);
                self.send_steps(out);
            }
            RuntimeMsg::PhysicsUp(_) => {}
            RuntimeMsg::Moved(moves) => {
                moves.into_iter().for_each(|moved| self.enter(moved, out));
                self.show_visitors(out);
            }
            RuntimeMsg::ChildFailed(failure) if !self.supervisor.allows_restart(&failure, out) => {}
            RuntimeMsg::ChildFailed(failure) if failure.actor == address::world().path => self.start_world(out),
            RuntimeMsg::ChildFailed(_) => self.start_publisher(out),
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
            request: None,
            visitors: BTreeMap::new(),
        }
    }

    fn live(&self) -> Option<&SpaceKey> {
        self.checkpoint.live.as_ref().map(|(key, _)| key)
    }

    fn start_publisher(&self, out: &mut Outbox) {
        out.start(address::publisher(), Publisher::new(self.snapshot.clone()));
        out.send(address::publisher(), PublisherMsg::World(Box::new(self.checkpoint.clone())));
        self.show_visitors(out);
    }

    fn start_world(&self, out: &mut Outbox) {
        out.start(address::world(), World::new(self.rules, self.has_renderer));
        out.send(address::world(), WorldMsg::Restore(Box::new(self.checkpoint.clone())));
        self.send_request(out);
    }

    fn send_request(&self, out: &mut Outbox) {
        if let Some((generation, target)) = self.request.clone() {
            out.send(address::world(), WorldMsg::Open { generation, target });
        }
    }

    fn show_visitors(&self, out: &mut Outbox) {
        let views = self.visitors.values().filter_map(|account| account.view.clone()).collect();
        out.send(address::publisher(), PublisherMsg::Visitors(views));
    }

    fn obey(&mut self, command: Command, out: &mut Outbox) {
        let motion_of = |visitor| Some(self.visitors.get(&visitor)?.view.as_ref()?.current);
        match command {
            Command::Open(target) => {
                self.request = Some((self.request.as_ref().map_or(1, |(generation, _)| generation + 1), target));
                self.send_request(out);
            }
            Command::Join(visitor) if !self.visitors.contains_key(&visitor) => {
                self.visitors.insert(visitor, Account::default());
                self.admit(visitor, Some(Entry::Spawn), out);
            }
            Command::Steer(visitor, intent) if intent.is_finite() => {
                self.visitors.entry(visitor).and_modify(|account| account.intent = intent);
            }
            Command::Jump(visitor) => _ = self.visitors.entry(visitor).and_modify(|account| account.wants_jump = true),
            Command::SetGait(visitor, gait) => {
                if let Some(motion) = motion_of(visitor).filter(|motion| motion.gait != gait) {
                    self.admit(visitor, Some(Entry::Near(motion.pose, gait)), out);
                }
            }
            Command::Teleport(visitor, pose) if pose.is_plausible() => {
                if let Some(motion) = motion_of(visitor) {
                    self.admit(visitor, Some(Entry::Near(pose, motion.gait)), out);
                }
            }
            Command::Report(report) => out.send(address::world(), WorldMsg::Report(report)),
            ignored => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    fn admit_all(&mut self, entry: Option<Entry>, out: &mut Outbox) {
        for visitor in self.visitors.keys().copied().collect::<Vec<_>>() {
            self.admit(visitor, entry, out);
        }
    }

    /// Lets a visitor into the live space under a new epoch: by `entry`, or else just as they were.
    fn admit(&mut self, visitor: VisitorId, entry: Option<Entry>, out: &mut Outbox) {
        let (Some((space, _)), Some(account)) = (&self.checkpoint.live, self.visitors.get_mut(&visitor)) else {
            return;
        };
        if entry.is_some() {
            // A move into a new world comes before any move within the old one.
            account.entry = account.entry.filter(|pending| matches!(pending, Entry::Spawn)).or(entry);
            account.intent = Intent::default();
        }
        account.epoch += 1;
        let entry =
            account.entry.or(account.view.as_ref().map(|view| Entry::Resume(view.current))).unwrap_or(Entry::Spawn);
        out.send(address::physics(space), PhysicsMsg::Admit { visitor, epoch: account.epoch, entry });
    }

    fn send_steps(&self, out: &mut Outbox) {
        let stride = |(&visitor, account): (&VisitorId, &Account)| {
            account.is_owed_a_step.then_some(Stride {
                visitor,
                epoch: account.epoch,
                intent: account.intent,
                jump: account.wants_jump,
            })
        };
        let strides: Vec<Stride> = self.visitors.iter().filter_map(stride).collect();
        if let (Some(space), false) = (self.live(), strides.is_empty()) {
            out.send(address::physics(space), PhysicsMsg::Step(strides));
        }
    }

    /// Writes down what physics has made of a visitor.
    fn enter(&mut self, Moved { visitor, epoch, motion, how }: Moved, out: &mut Outbox) {
        let account = self.visitors.get_mut(&visitor).filter(|account| account.epoch == epoch);
        let (Some((space, _)), Some(account)) = (&self.checkpoint.live, account) else { return };
        if how != Movement::Admitted {
            (account.is_owed_a_step, account.wants_jump) = (false, false);
        }
        match (how, account.entry.take(), &mut account.view) {
            (Movement::Admitted, None, _) => return,
            (Movement::Stepped, _, Some(view)) => return (view.previous, view.current) = (view.current, motion),
            (Movement::Rescued, ..) => out.emit(Event::VisitorRespawned { visitor, space: space.id.clone() }),
            (_, Some(Entry::Spawn), _) => out.emit(Event::VisitorSpawned { visitor, space: space.id.clone() }),
            _ => {}
        }
        let arrivals = account.view.as_ref().map_or(0, |view| view.arrivals) + 1;
        account.view = Some(VisitorView {
            id: visitor,
            space: space.clone(),
            previous: motion,
            current: motion,
            arrivals,
            arrival: motion.pose,
        });
    }
}
