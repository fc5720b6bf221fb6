//! The root of the tree. It owns the facts that must outlive any other actor: where each visitor is, how they stand
//! with the world, and the checkpoints of the world and of the host's actors.
//!
//! A visitor is let into a physics world under an epoch, and whatever is said of an older epoch is ignored. So when
//! physics restarts, its visitors are let in again and the stride that it lost is asked for again, and nothing happens
//! twice. A passage is one more epoch, in another physics world: it is written here at a stroke, or not at all.

mod children;
mod company;
pub(crate) mod guest;
mod handoff;
mod opening;
mod owned_layers;
mod progress;
mod rejoin_limits;
mod scene_checkpoints;
mod streaming;
mod visitor_record;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use company::CompanyTracker;
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{
    GuestProfile, HostedMsg, HostedStates, NodeEvent, PhysicsMsg, PublisherMsg, RemoteUpdate, RuntimeMsg, StoreMsg,
    StreamerMsg, TransitionsMsg, WorldMsg, WorldState,
};
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Flags;
use opening::{OpenRequest, Revision};
use owned_layers::OwnedLayers;
use rejoin_limits::RejoinLimits;
use scene_checkpoints::SceneCheckpoints;
use serde::{Deserialize, Serialize};
use streaming::Streaming;
use visitor_record::{Batch, VisitorRecord};

use crate::host::Roster;
use crate::kernel::{Logic, Outbox, Supervisor, address};
use crate::{Options, Role};

/// How often visitors' positions are saved.
const SAVE_TICKS: u64 = 2 * TICKS_PER_SECOND as u64;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    rules: Rules,
    role: Role,
    has_renderer: bool,
    supervisor: Supervisor,
    checkpoint: WorldState,
    roster: Arc<Roster>,
    hosted: HostedStates,
    /// How many worlds have been asked for, and the last, until it has opened or failed.
    #[serde(rename = "requests")]
    last_generation: u32,
    #[serde(rename = "request")]
    open_request: Option<OpenRequest>,
    revision: Revision,
    flags: Flags,
    #[serde(rename = "furniture")]
    scene_checkpoints: SceneCheckpoints,
    company: CompanyTracker,
    #[serde(rename = "charge")]
    owned_layers: OwnedLayers,
    #[serde(rename = "departed")]
    rejoin_limits: RejoinLimits,
    streaming: Streaming,
    visitors: BTreeMap<VisitorId, VisitorRecord>,
}

impl Logic for Ledger {
    type Message = RuntimeMsg;

    fn handle(&mut self, message: RuntimeMsg, out: &mut Outbox) {
        match message {
            RuntimeMsg::Start => self.start_children(out),
            RuntimeMsg::Command(command) => self.apply_command(command, out),
            RuntimeMsg::Tick { is_shown } => {
                self.visitors.values_mut().for_each(|record| record.begin_tick(is_shown));
                self.send_scene_ticks(out);
                self.send_visitors_to_crew(out);
                if out.tick().is_multiple_of(SAVE_TICKS) {
                    self.save_all(out);
                }
            }
            RuntimeMsg::Checkpoint(state) => self.on_checkpoint(*state, out),
            RuntimeMsg::Residency(id, residency) => self.on_residency(id, residency, out),
            RuntimeMsg::Progress(key, progress) => {
                self.checkpoint.advance(&key, progress);
                out.send(address::publisher(), PublisherMsg::Progress(key, progress));
            }
            RuntimeMsg::PhysicsUp(space) => {
                let inside = self.visitors.values_mut().filter(|record| record.space.as_ref() == Some(&space));
                inside.for_each(VisitorRecord::admit);
            }
            RuntimeMsg::Moved(moves) => {
                for moved in moves {
                    let Some(record) = self.visitors.get_mut(&moved.visitor) else { continue };
                    let is_newcomer = record.view.is_none();
                    record.on_moved(moved, out);
                    if is_newcomer {
                        self.announce_guest(moved.visitor, out);
                    }
                }
            }
            RuntimeMsg::BehavioursUp(space, hash) => self.scene_checkpoints.restore(space, hash, out),
            RuntimeMsg::SceneChanged(space, scene_delta) => self.on_scene_changed(space, *scene_delta, out),
            RuntimeMsg::Cleared(serials) => {
                for (visitor, serial) in serials {
                    self.visitors.entry(visitor).and_modify(|record| _ = record.accept_answer(serial));
                }
            }
            RuntimeMsg::Decided(result) => {
                if let (Some(realm), Some(record)) = (&self.checkpoint.live, self.visitors.get_mut(&result.visitor)) {
                    record.commit(*result, realm, out);
                }
            }
            RuntimeMsg::Recalled { generation, visitor, saved } => {
                self.on_progress_loaded(generation, visitor, saved, out)
            }
            RuntimeMsg::Keep(name, state) => _ = self.hosted.insert(name, state),
            RuntimeMsg::Close => {
                self.save_all(out);
                out.send(address::store(), StoreMsg::Retry);
                self.stop_all_but_store(out);
            }
            RuntimeMsg::Child(news) => self.on_child_event(news, out),
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        self.redirect_guests(out);
        self.company.end_turn(out);
        let Some(realm) = &self.checkpoint.live else { return };
        let mut batch = Batch::default();
        self.visitors.values_mut().for_each(|record| record.advance(realm, &self.scene_checkpoints, &mut batch, out));
        batch.send(out);
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.checkpoint.handles()
    }
}

impl Ledger {
    pub(crate) fn new(&Options { rules, role, has_renderer, ref crew, .. }: &Options) -> Self {
        Self { rules, role, has_renderer, roster: crew.roster(), ..Self::default() }
    }

    fn apply_command(&mut self, command: Command, out: &mut Outbox) {
        match command {
            Command::Open(target) => self.open(target, None, out),
            Command::OpenAtlas(atlas) => self.open(atlas.target.clone(), Some(atlas.into()), out),
            Command::Revise(atlas) => self.revise(atlas.into(), out),
            Command::CancelOpen => self.cancel_open(out),
            // The checkpoint is amended too, in case the world is restarted from it instead of being told.
            Command::Retry => {
                self.checkpoint.live.iter_mut().for_each(|realm| _ = realm.clear_failures());
                out.send(address::world(), WorldMsg::Retry);
                self.send_to_streamer(StreamerMsg::Retry, out);
            }
            Command::Report(mut report) => {
                self.set_wanted_pieces(std::mem::take(&mut report.wanted), out);
                self.checkpoint.splat_budget = report.splat_budget;
                out.send(address::world(), WorldMsg::Report(report));
            }
            Command::SetFlag(name, is_set) => self.change_flags([(name, is_set)], out),
            Command::Reload(url) => self.scene_checkpoints.reload(url.as_ref(), out),
            Command::Act(visitor, act) => {
                if let (Some(realm), Some(record)) = (&self.checkpoint.live, self.visitors.get_mut(&visitor)) {
                    record.act(act, realm, out);
                }
            }
            Command::Hear(RemoteUpdate::SceneChanges { space, tick, is_whole, changes }) => {
                if let Some(realm) = self.checkpoint.live.as_ref().filter(|realm| realm.atlas.layer(&space).is_some()) {
                    self.scene_checkpoints.apply_remote_changes(realm.key(&space), tick, is_whole, changes, out);
                }
            }
            Command::Join(visitor) => self.join(visitor, out),
            Command::Receive(visitor, guest_profile) => self.join_guest(visitor, *guest_profile, out),
            Command::FromNode(node_command) => self.apply_node_command(node_command, out),
            Command::Hear(remote_update) => self.company.apply_update(remote_update, out),
            Command::Unlock(visitor, waypoint) => {
                self.apply_command(
                    Command::Credit(visitor, Box::new(Saved::default().with_unlocked([waypoint].into()))),
                    out,
                );
            }
            Command::Credit(visitor, saved) => {
                if let (Some(realm), Some(record)) = (&self.checkpoint.live, self.visitors.get_mut(&visitor)) {
                    record.grant_progress(*saved, realm, out);
                }
            }
            Command::Leave(visitor) => self.begin_leaving(visitor, out),
            Command::Steer(visitor, _)
            | Command::ClientInput(visitor, _)
            | Command::Jump(visitor)
            | Command::SetGait(visitor, _)
            | Command::Teleport(visitor, _)
            | Command::Travel(visitor, _) => {
                self.visitors.entry(visitor).and_modify(|record| record.apply_command(command, out));
            }
            ignored => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    fn join(&mut self, visitor: VisitorId, out: &mut Outbox) {
        if let Entry::Vacant(entry) = self.visitors.entry(visitor) {
            entry.insert(VisitorRecord::new(visitor));
            self.request_progress(visitor, out);
        }
    }

    /// Lets a guest in. One who is here already has a new client, which takes over from where the old one got to.
    fn join_guest(&mut self, visitor: VisitorId, guest_profile: GuestProfile, out: &mut Outbox) {
        self.join(visitor, out);
        self.visitors.entry(visitor).and_modify(|record| {
            record.make_guest(guest_profile);
            self.rejoin_limits.reapply(record, out.tick());
        });
        self.announce_guest(visitor, out);
    }

    fn announce_guest(&mut self, visitor: VisitorId, out: &mut Outbox) {
        if let Some(VisitorRecord { guest: Some(guest), view: Some(view), .. }) = self.visitors.get(&visitor) {
            self.company
                .apply_update(RemoteUpdate::Joined(visitor, guest.profile.member.clone(), view.space.id.clone()), out);
        }
    }

    fn begin_leaving(&mut self, visitor: VisitorId, out: &mut Outbox) {
        let Some(record) = self.visitors.get_mut(&visitor) else { return };
        self.checkpoint.live.iter().for_each(|realm| record.save(realm, out));
        record.view.iter().for_each(|view| out.emit(Event::VisitorLeft { visitor, space: view.space.id.clone() }));
        self.rejoin_limits.remember(record, out.tick());
        self.remove_visitor(visitor, out);
    }

    /// Has every actor forget a visitor.
    fn remove_visitor(&mut self, visitor: VisitorId, out: &mut Outbox) -> Option<VisitorRecord> {
        let mut record = self.visitors.remove(&visitor)?;
        record.space.iter().for_each(|space| out.send(address::physics(space), PhysicsMsg::Release(visitor)));
        record.hide(out);
        self.company.remove(visitor);
        out.send(address::transitions(), TransitionsMsg::Unseat(visitor));
        out.send(address::world(), WorldMsg::Location(vec![(visitor, None)]));
        self.send_open_request(out);
        Some(record)
    }

    fn change_flags(&mut self, changes: impl IntoIterator<Item = (String, bool)>, out: &mut Outbox) {
        for (flag, set) in self.apply_flags(changes, out) {
            self.owned_layers.notify_node(&NodeEvent::Flag(flag, set), out);
        }
    }

    /// Gives those that were news.
    fn apply_flags(
        &mut self,
        changes: impl IntoIterator<Item = (String, bool)>,
        out: &mut Outbox,
    ) -> Vec<(String, bool)> {
        let mut flags = self.flags.clone();
        let news = Vec::from_iter(changes.into_iter().filter(|(flag, set)| self.flags.contains(flag) != *set));
        for (flag, set) in news.iter().cloned() {
            _ = if set {
                Arc::make_mut(&mut flags).insert(flag.clone())
            } else {
                Arc::make_mut(&mut flags).remove(&flag)
            };
            out.emit(Event::FlagChanged { flag, set });
        }
        if !Arc::ptr_eq(&flags, &self.flags) {
            self.set_flags(flags, out);
            self.sync_transitions(out);
            self.visitors.values_mut().for_each(VisitorRecord::recheck_guest);
        }
        news
    }

    fn set_flags(&mut self, flags: Flags, out: &mut Outbox) {
        self.flags = flags;
        out.send(address::publisher(), PublisherMsg::Flags(self.flags.clone()));
    }

    fn sync_transitions(&self, out: &mut Outbox) {
        if let Some(realm) = &self.checkpoint.live {
            out.send(address::transitions(), TransitionsMsg::World(realm.clone(), self.flags.clone()));
        }
    }

    fn send_visitors_to_crew(&self, out: &mut Outbox) {
        let tick = out.tick();
        for member in
            self.roster.members.iter().filter(|member| member.watch_ticks.is_some_and(|n| tick.is_multiple_of(n)))
        {
            let views = self.visitors.values().filter_map(|record| record.view.clone());
            out.send(address::host(&member.name), HostedMsg::Visitors(views.collect()));
        }
    }
}
