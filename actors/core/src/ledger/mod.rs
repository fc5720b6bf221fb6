//! The ledger is the root actor. It takes the host's commands, supervises the other actors, and owns the state that
//! must outlive them: each visitor's position and [standing](enfilade_messages::passage::Standing), the flags, and the
//! checkpoints of the world, of each space's objects and of the host's actors. A restarted child is given its state
//! back from here.
//!
//! A turn has two halves. `handle` applies each message to the ledger's state. `end_turn` then works out what each
//! visitor needs next, and sends the requests in batches. [`visitor_record`] follows one request through.
//!
//! Three counters make late and repeated messages harmless:
//!
//! - A *generation* numbers each world that is opened.
//! - An *epoch* numbers each admission of a visitor to a physics world, and a reply from an older epoch is ignored. So
//!   when physics restarts, its visitors are admitted again and the lost step is requested again, and nothing happens
//!   twice. A passage is one more epoch, in another physics world, and is committed whole or not at all.
//! - A *serial* numbers each of a visitor's requests.

mod children;
mod company;
pub(crate) mod guest;
mod opening;
mod owned_layers;
mod progress;
mod rejoin_limits;
mod scene_checkpoints;
mod scene_ticks;
mod streaming;
#[cfg(test)]
mod tests;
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

use crate::host::CrewRoster;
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
    /// The latest state of the `world` actor, from which that actor is restarted.
    checkpoint: WorldState,
    /// The actors that the host has added.
    roster: Arc<CrewRoster>,
    /// The state that each of the host's actors last saved.
    hosted: HostedStates,
    /// How many worlds have been requested, which is also the generation of the latest.
    #[serde(rename = "requests")]
    last_generation: u32,
    /// The latest request for a world, until that world has opened or failed.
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
            RuntimeMsg::FromNode(command) => self.apply_node_command(command, out),
            RuntimeMsg::Tick { is_shown } => {
                for record in self.visitors.values_mut() {
                    record.begin_tick(is_shown);
                }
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
                // A new physics actor is empty, so everybody in its space is admitted again.
                for record in self.visitors.values_mut() {
                    if record.space.as_ref() == Some(&space) {
                        record.admit();
                    }
                }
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
            RuntimeMsg::SceneChanged(space, delta) => self.on_scene_changed(space, *delta, out),
            RuntimeMsg::Cleared(serials) => {
                for (visitor, serial) in serials {
                    if let Some(record) = self.visitors.get_mut(&visitor) {
                        record.accept_answer(serial);
                    }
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
            RuntimeMsg::Child(event) => self.on_child_event(event, out),
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        // Redirects come first, so that nothing is requested for a guest in a layer that another node owns.
        self.redirect_guests(out);
        self.company.end_turn(out);
        let Some(realm) = &self.checkpoint.live else { return };
        let mut batch = Batch::default();
        for record in self.visitors.values_mut() {
            record.advance(realm, &self.scene_checkpoints, &mut batch, out);
        }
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
            Command::Retry => {
                // The checkpoint is changed too, in case the world is restarted from it before the message arrives.
                if let Some(realm) = &mut self.checkpoint.live {
                    realm.clear_failures();
                }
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
            Command::RemoteUpdate(RemoteUpdate::SceneChanges { space, tick, is_whole, changes }) => {
                if let Some(realm) = self.checkpoint.live.as_ref().filter(|realm| realm.atlas.layer(&space).is_some()) {
                    self.scene_checkpoints.apply_remote_changes(realm.key(&space), tick, is_whole, changes, out);
                }
            }
            Command::Join(visitor) => self.join(visitor, out),
            Command::AdmitGuest(visitor, profile) => self.join_guest(visitor, *profile, out),
            Command::RemoteUpdate(update) => self.company.apply_update(update, out),
            Command::Unlock(visitor, waypoint) => {
                let saved = Saved::default().with_unlocked([waypoint].into());
                self.apply_command(Command::MergeProgress(visitor, Box::new(saved)), out);
            }
            Command::MergeProgress(visitor, saved) => {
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
                if let Some(record) = self.visitors.get_mut(&visitor) {
                    record.apply_command(command, out);
                }
            }
            ignored => tracing::debug!(?ignored, "a command had no effect"),
        }
    }

    /// Adds a visitor, who spawns once the store has answered and a space is ready.
    fn join(&mut self, visitor: VisitorId, out: &mut Outbox) {
        if let Entry::Vacant(entry) = self.visitors.entry(visitor) {
            entry.insert(VisitorRecord::new(visitor));
            self.request_progress(visitor, out);
        }
    }

    /// Adds a guest. If the guest is already here, a new client takes over from where the old one left them.
    fn join_guest(&mut self, visitor: VisitorId, profile: GuestProfile, out: &mut Outbox) {
        self.join(visitor, out);
        if let Some(record) = self.visitors.get_mut(&visitor) {
            record.make_guest(profile);
            self.rejoin_limits.reapply(record, out.tick());
        }
        self.announce_guest(visitor, out);
    }

    /// Puts a guest on the room's roster. Does nothing for a local visitor, or for a guest who has yet to spawn.
    fn announce_guest(&mut self, visitor: VisitorId, out: &mut Outbox) {
        if let Some(VisitorRecord { guest: Some(guest), view: Some(view), .. }) = self.visitors.get(&visitor) {
            let joined = RemoteUpdate::Joined(visitor, guest.profile.member.clone(), view.space.id.clone());
            self.company.apply_update(joined, out);
        }
    }

    /// Saves a visitor's progress, tells the host that they have left, and removes them.
    fn begin_leaving(&mut self, visitor: VisitorId, out: &mut Outbox) {
        let Some(record) = self.visitors.get_mut(&visitor) else { return };
        if let Some(realm) = &self.checkpoint.live {
            record.restore_progress(realm, out);
            record.save(realm, out);
        }
        if let Some(view) = &record.view {
            out.emit(Event::VisitorLeft { visitor, space: view.space.id.clone() });
        }
        self.rejoin_limits.remember(record, out.tick());
        self.remove_visitor(visitor, out);
    }

    /// Removes a visitor from every actor. Nothing is saved and no event is emitted, since a redirect uses this too.
    fn remove_visitor(&mut self, visitor: VisitorId, out: &mut Outbox) -> Option<VisitorRecord> {
        let mut record = self.visitors.remove(&visitor)?;
        if let Some(space) = &record.space {
            out.send(address::physics(space), PhysicsMsg::Release(visitor));
        }
        record.hide(out);
        self.company.remove(visitor);
        out.send(address::transitions(), TransitionsMsg::RemoveVisitor(visitor));
        out.send(address::world(), WorldMsg::Location(vec![(visitor, None)]));
        // The next world may have been waiting only for this visitor's progress.
        self.send_open_request(out);
        Some(record)
    }

    /// Applies changes of flags that began in this runtime and, in a cluster, passes them on to the other nodes.
    fn change_flags(&mut self, changes: impl IntoIterator<Item = (String, bool)>, out: &mut Outbox) {
        for (flag, set) in self.apply_flags(changes, out) {
            self.owned_layers.notify_node(NodeEvent::Flag(flag, set), out);
        }
    }

    /// Sets or clears flags, and returns the changes that had an effect.
    fn apply_flags(
        &mut self,
        changes: impl IntoIterator<Item = (String, bool)>,
        out: &mut Outbox,
    ) -> Vec<(String, bool)> {
        let mut flags = self.flags.clone();
        let changed = Vec::from_iter(changes.into_iter().filter(|(flag, set)| self.flags.contains(flag) != *set));
        for (flag, set) in changed.iter().cloned() {
            if set {
                Arc::make_mut(&mut flags).insert(flag.clone());
            } else {
                Arc::make_mut(&mut flags).remove(&flag);
            }
            out.emit(Event::FlagChanged { flag, set });
        }
        // The first change copied the set, so the pointers differ exactly if there was one.
        if !Arc::ptr_eq(&flags, &self.flags) {
            self.set_flags(flags, out);
            self.sync_transitions(out);
            for record in self.visitors.values_mut() {
                record.recheck_guest();
            }
        }
        changed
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

    /// Sends every visitor's view to each of the host's actors that has asked to watch, at the interval that it chose.
    fn send_visitors_to_crew(&self, out: &mut Outbox) {
        let tick = out.tick();
        for member in &self.roster.members {
            if member.watch_ticks.is_some_and(|interval| tick.is_multiple_of(interval)) {
                let views = self.visitors.values().filter_map(|record| record.view.clone());
                out.send(address::host(&member.name), HostedMsg::Visitors(views.collect()));
            }
        }
    }
}
