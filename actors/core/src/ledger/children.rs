//! Starts, restarts and stops the ledger's children. A child starts empty and is then sent its state from the ledger,
//! so a first start and a restart are the same code.

use enfilade_messages::id::ActorPath;
use enfilade_messages::protocol::{ChildEvent, CrewMsg, PublisherMsg, StreamerMsg, WorldMsg};
use enfilade_messages::supervision::Ending;
use enfilade_messages::supervision::Restart::Always;

use super::Ledger;
use super::visitor_record::PendingPublish;
use crate::Role;
use crate::host::HostSupervisor;
use crate::kernel::{Outbox, Supervisor, address};
use crate::publisher::Publisher;
use crate::store::StoreActor;
use crate::transitions::Transitions;
use crate::world::World;

impl Ledger {
    pub(super) fn start_children(&mut self, out: &mut Outbox) {
        self.supervisor = Supervisor::default();
        self.start_store(out);
        self.start_publisher(out);
        self.start_world(out);
        self.start_transitions(out);
        if self.streaming.has_begun {
            self.start_streamer(out);
        }
        if !self.roster.members.is_empty() {
            self.start_crew(out);
        }
    }

    /// Stops the children in reverse order of starting. The store is left to finish its writes, and the publisher,
    /// which was started just after the store, is left too.
    pub(super) fn stop_all_but_store(&mut self, out: &mut Outbox) {
        self.supervisor.stop(address::crew(), out);
        self.supervisor.stop(address::streamer(), out);
        self.supervisor.stop(address::transitions(), out);
        self.supervisor.stop(address::world(), out);
    }

    pub(super) fn on_child_event(&mut self, event: ChildEvent, out: &mut Outbox) {
        if matches!(&event, ChildEvent::Ended(child, Ending::Escalated(_)) if *child == address::crew().path) {
            // Restarting the host's actors from their saved states has not helped, so those states may be the cause.
            self.hosted.clear();
        }
        for child in self.supervisor.on_child_event(event, out).or_escalate(out) {
            self.restart(&child, out);
        }
    }

    fn restart(&mut self, child: &ActorPath, out: &mut Outbox) {
        if *child == address::store().path {
            self.start_store(out);
        } else if *child == address::publisher().path {
            self.start_publisher(out);
        } else if *child == address::world().path {
            self.start_world(out);
        } else if *child == address::transitions().path {
            self.start_transitions(out);
        } else if *child == address::streamer().path {
            self.start_streamer(out);
        } else {
            self.start_crew(out);
        }
    }

    fn start_store(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::store(), Always, StoreActor::default(), out);
        // Whatever the last store actor had queued is lost, so every write and every unanswered read is repeated.
        for record in self.visitors.values_mut() {
            record.progress.mark_in_doubt();
        }
        self.save_all(out);
        for &visitor in self.visitors.keys() {
            self.request_progress(visitor, out);
        }
    }

    fn start_publisher(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::publisher(), Always, Publisher::default(), out);
        out.send(address::publisher(), PublisherMsg::World(Box::new(self.checkpoint.clone())));
        out.send(address::publisher(), PublisherMsg::Flags(self.flags.clone()));
        self.company.sync_publisher(out);
        self.scene_checkpoints.sync_publisher(out);
        self.send_to_streamer(StreamerMsg::PublisherUp, out);
        for record in self.visitors.values_mut() {
            record.pending_work.to_publish = PendingPublish::All;
        }
    }

    fn start_world(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::world(), Always, World::new(self.rules, self.role, self.has_renderer), out);
        out.send(address::world(), WorldMsg::Restore(Box::new(self.checkpoint.clone())));
        let locations = self.visitors.values().map(|record| (record.id, record.location.clone()));
        out.send(address::world(), WorldMsg::Location(locations.collect()));
        self.owned_layers.sync_world(out);
        // An open, a revision or a cancellation may have been lost with the last world actor, so each is repeated.
        self.send_open_request(out);
        self.send_revision(out);
        if self.open_request.is_none()
            && (self.checkpoint.next.is_some() || self.checkpoint.generation < self.last_generation)
        {
            out.send(address::world(), WorldMsg::Cancel(self.last_generation));
        }
    }

    fn start_transitions(&mut self, out: &mut Outbox) {
        // On a client, only the server unlocks waypoints.
        let unlocks_waypoints = self.role != Role::Client;
        let transitions = Transitions::new(self.rules.visitor, unlocks_waypoints);
        self.supervisor.start(address::transitions(), Always, transitions, out);
        self.sync_transitions(out);
        for record in self.visitors.values_mut() {
            record.sync_standing(out);
        }
    }

    fn start_crew(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::crew(), Always, HostSupervisor::new(self.roster.clone()), out);
        out.send(address::crew(), CrewMsg::StartAll(self.hosted.clone()));
    }
}
