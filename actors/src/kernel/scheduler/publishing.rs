//! The end of a tick, and of a runtime: what the host, the log and the auditor are given.

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Record};
use enfilade_messages::protocol::{HostedMsg, PublisherMsg, RuntimeMsg};
use enfilade_messages::{Result, ticks_in};

use super::Scheduler;
use crate::kernel::{DynLogic, address};
use crate::simulation::AuditInput;
use crate::{Role, state_hash};

/// How often the vitals on the board are renewed while nothing is the matter.
const VITALS_WALL_TICKS: u64 = 10;
/// A room with more guests than this does not keep its last minute. With a thousand, that would be a third of its work.
const LARGE_ROOM: usize = 100;
/// Nor is its root copied more often than this. So if that fails, an event of the last few ticks may be sent twice.
const LARGE_ROOM_COPY_WALL_TICKS: u64 = 6;
/// How many times longer than a hang jobs are given at the end: first to save progress, and then to notice that they
/// have been cancelled.
const SHUTDOWN_HANG_FACTOR: f64 = 10.0;

impl Scheduler {
    /// Has the snapshot published. Fails if the runtime has collapsed.
    pub(crate) async fn publish(&mut self) -> Result<()> {
        let root = address::runtime().path;
        // The publisher may fail at the first asking, and be replaced at once.
        for is_again in [false, true] {
            if !(is_again && self.has_new_snapshot)
                && self.tree.is_idle(&root)
                && self.tree.is_idle(&address::publisher().path)
            {
                self.post(address::publisher(), PublisherMsg::Publish);
                self.run_rounds().await;
            }
        }
        self.is_shown = std::mem::take(&mut self.has_new_snapshot);
        if self.is_shown && self.is_large_room() && !self.wall_tick.is_multiple_of(LARGE_ROOM_COPY_WALL_TICKS) {
            self.release_events();
        } else if self.is_shown
            && let Some(copy) = self.copy(&root).await
        {
            self.root_checkpoint.renew(copy);
            self.audit().await;
            self.release_events();
        } else if self.collapse.is_some() {
            self.release_events();
        }
        self.journal().await;
        self.update_shared_status();
        self.channels.shared_status.collapse.get().cloned().map_or(Ok(()), Err)
    }

    fn is_large_room(&self) -> bool {
        self.role == Role::Server && self.channels.shared_status.snapshot.load().company.roster.len() > LARGE_ROOM
    }

    async fn copy(&mut self, actor: &ActorPath) -> Option<Box<dyn DynLogic>> {
        let copy = self.tree.nodes.get_mut(actor).filter(|node| node.pending_turn.is_none())?.mailbox.as_dyn().copy();
        copy.await.ok()
    }

    /// A copy of each idle actor that is wanted.
    async fn actor_states(&mut self, is_wanted: fn(&ActorPath) -> bool) -> Vec<(ActorPath, Box<dyn DynLogic>)> {
        let mut copies = Vec::new();
        for actor in Vec::from_iter(self.tree.nodes.keys().filter(|actor| is_wanted(actor)).cloned()) {
            copies.extend(self.copy(&actor).await.map(|copy| (actor, copy)));
        }
        copies
    }

    async fn audit(&mut self) {
        let Some(mut auditor) = self.auditor.take() else { return };
        let physics = self.actor_states(|actor| address::role(actor) == "physics").await;
        let input = AuditInput {
            snapshot: &self.channels.shared_status.snapshot.load_full(),
            bodies: physics.into_iter().map(|(actor, physics)| (actor, physics.bodies())).collect(),
            vitals: self.tree.vitals(address::runtime().path, self.wall_tick),
            is_settled: self.is_steady() && self.job_pool.is_idle(),
            events: &self.events,
        };
        match auditor.check(&input) {
            Ok(()) => self.auditor = Some(auditor),
            Err(problem) => (self.collapse, self.is_report_due) = (Some(problem), true),
        }
    }

    fn release_events(&mut self) {
        let crew = self.tree.nodes.get(&address::crew().path).map(|crew| crew.children.clone()).unwrap_or_default();
        for timed in std::mem::take(&mut self.events) {
            let TimedEvent { event, .. } = &timed;
            let is_from =
                |hosted: &ActorPath| matches!(event, Event::ActorReported { actor, .. } if **actor == *hosted.name);
            for hosted in crew.iter().filter(|hosted| !is_from(hosted)) {
                self.post(address::host(address::name_in_role(hosted)), HostedMsg::Event(event.clone()));
            }
            self.recorder.add(Record::Event { tick: self.tick, event: Cbor::of(event) });
            _ = self.channels.events.send(timed);
        }
    }

    async fn journal(&mut self) {
        if std::mem::take(&mut self.is_report_due) {
            match self.recorder.report(self.wall_tick, self.end_record()).await {
                Ok(path) => self.channels.shared_status.report.store(path.map(Arc::new)),
                Err(problem) => tracing::warn!("{problem}"),
            }
        }
        let can_checkpoint = self.is_shown && self.tree.nodes.values().all(|node| node.pending_turn.is_none());
        if self.is_large_room() && self.recorder.suspend() {
            return;
        }
        if can_checkpoint && self.recorder.wants_checkpoint(self.wall_tick) {
            let actor_states = self.actor_states(|_| true).await;
            self.recorder.end_block(self.wall_tick, Some((self.tick, actor_states))).await;
        } else if self.recorder.is_full(self.wall_tick) {
            self.recorder.end_block(self.wall_tick, None).await;
        }
    }

    fn update_shared_status(&mut self) {
        let shared_status = self.channels.shared_status.clone();
        let is_steady = self.is_steady();
        let was_steady = shared_status.is_steady.swap(is_steady, Ordering::Relaxed);
        if std::mem::take(&mut self.has_tree_changed)
            || !is_steady
            || !was_steady
            || self.wall_tick.is_multiple_of(VITALS_WALL_TICKS)
        {
            shared_status.vitals.store(Arc::new(self.tree.vitals(address::runtime().path, self.wall_tick)));
        }
        if let Some(mut problem) = self.collapse.clone() {
            if let Some(path) = &*shared_status.report.load() {
                problem.message += &format!("; the last minute is in {}", path.display());
            }
            shared_status.collapse.get_or_init(|| problem);
        }
        shared_status.published.notify_waiters();
    }

    fn end_record(&self) -> Record {
        Record::End { tick: self.tick, hash: state_hash(&self.channels.shared_status.snapshot.load()) }
    }

    pub(crate) async fn save_last_minute(&mut self, path: &Path) -> Result<()> {
        self.recorder.save_last_minute(self.wall_tick, self.end_record(), path.to_owned()).await
    }

    /// Has progress saved, stops every actor, waits for their tasks and threads, and completes the log.
    pub(crate) async fn finish(&mut self) -> Result<()> {
        self.has_finished = true;
        self.fault_injector.stop_chaos();
        self.job_pool.disable_lag();
        for _ in 0..ticks_in(2.0 * self.hang_secs) {
            if !self.is_steady() {
                self.wall_tick().await;
            }
        }
        self.post(address::runtime(), RuntimeMsg::Close);
        self.run_rounds().await;
        let mut deadline = pin!(self.deadline_timer.after(self.hang_secs * SHUTDOWN_HANG_FACTOR));
        while let Some((owner, output)) = tokio::select! {
            biased;
            next = self.job_pool.next(true, self.wall_tick, &self.deadline_timer) => next,
            () = &mut deadline => None,
        } {
            self.deliver_job_output(&owner, output).await;
        }

        self.stop(&address::runtime().path).await;
        let deadline = self.deadline_timer.after(self.hang_secs * SHUTDOWN_HANG_FACTOR);
        tokio::select! {
            biased;
            _ = async { (self.tree.clear().await, self.job_pool.clear().await) } => {}
            () = deadline => {}
        }
        self.job_pool.abandon().iter().for_each(|(owner, thread)| self.abandon(owner, thread));
        self.release_events();
        self.recorder.finish(self.wall_tick, self.end_record()).await
    }
}
