//! The ledger as a supervisor: each of its children is started by telling it all that it needs to know.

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

    /// The store is left to finish its store ops, and the publisher was started just after it.
    pub(super) fn stop_all_but_store(&mut self, out: &mut Outbox) {
        self.supervisor.stop(address::crew(), out);
        self.supervisor.stop(address::streamer(), out);
        self.supervisor.stop(address::transitions(), out);
        self.supervisor.stop(address::world(), out);
    }

    pub(super) fn on_child_event(&mut self, news: ChildEvent, out: &mut Outbox) {
        if matches!(&news, ChildEvent::Ended(child, Ending::Escalated(_)) if *child == address::crew().path) {
            // Restarting from them has not helped, so they may be the trouble.
            self.hosted.clear();
        }
        self.supervisor.hear(news, out).or_escalate(out).iter().for_each(|child| self.restart(child, out));
    }

    fn restart(&mut self, child: &ActorPath, out: &mut Outbox) {
        match child {
            _ if *child == address::store().path => self.start_store(out),
            _ if *child == address::publisher().path => self.start_publisher(out),
            _ if *child == address::world().path => self.start_world(out),
            _ if *child == address::transitions().path => self.start_transitions(out),
            _ if *child == address::streamer().path => self.start_streamer(out),
            _ => self.start_crew(out),
        }
    }

    fn start_store(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::store(), Always, StoreActor::default(), out);
        self.visitors.values_mut().for_each(|record| record.progress.mark_in_doubt());
        self.save_all(out);
        self.visitors.keys().for_each(|&visitor| self.request_progress(visitor, out));
    }

    fn start_publisher(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::publisher(), Always, Publisher::default(), out);
        out.send(address::publisher(), PublisherMsg::World(Box::new(self.checkpoint.clone())));
        out.send(address::publisher(), PublisherMsg::Flags(self.flags.clone()));
        self.company.sync_publisher(out);
        self.scene_checkpoints.sync_publisher(out);
        self.send_to_streamer(StreamerMsg::PublisherUp, out);
        self.visitors.values_mut().for_each(|record| record.pending_work.to_publish = PendingPublish::All);
    }

    fn start_world(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::world(), Always, World::new(self.rules, self.role, self.has_renderer), out);
        out.send(address::world(), WorldMsg::Restore(Box::new(self.checkpoint.clone())));
        let all = self.visitors.values().map(|record| (record.id, record.location.clone()));
        out.send(address::world(), WorldMsg::Location(all.collect()));
        self.owned_layers.sync_world(out);
        self.send_open_request(out);
        self.send_revision(out);
        if self.open_request.is_none()
            && (self.checkpoint.next.is_some() || self.checkpoint.generation < self.last_generation)
        {
            out.send(address::world(), WorldMsg::Cancel(self.last_generation));
        }
    }

    fn start_transitions(&mut self, out: &mut Outbox) {
        let transitions = Transitions::new(self.rules.visitor, self.role != Role::Client);
        self.supervisor.start(address::transitions(), Always, transitions, out);
        self.sync_transitions(out);
        self.visitors.values_mut().for_each(|record| record.sync_standing(out));
    }

    fn start_crew(&mut self, out: &mut Outbox) {
        self.supervisor.start(address::crew(), Always, HostSupervisor::new(self.roster.clone()), out);
        out.send(address::crew(), CrewMsg::StartAll(self.hosted.clone()));
    }
}
