//! The commit at the end of each tick, and the shutdown of a runtime.
//!
//! A commit publishes a snapshot, copies the root as a checkpoint, runs the audit, releases the held events, and
//! updates the log and the status that links read.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Record};
use enfilade_messages::protocol::{HostedMsg, PublisherMsg, RuntimeMsg};
use enfilade_messages::{Result, ticks_in};

use super::Scheduler;
use crate::audit::AuditInput;
use crate::executor::{Precision, before};
use crate::journal::ActorCopies;
use crate::kernel::{ActorKind, DynLogic, address};
use crate::{Output, Role, state_hash};

/// How often the shared vitals are updated while the tree is steady and unchanged.
const VITALS_WALL_TICKS: u64 = 10;
/// A room with more guests than this does not keep the log of its last minute. With a thousand guests, that log would
/// be a third of the room's work.
const LARGE_ROOM: usize = 100;
/// How often a large room's root is copied. Events are still released at every tick, so if the root fails, an event of
/// the last few ticks may be sent twice.
const LARGE_ROOM_COPY_WALL_TICKS: u64 = 6;
/// At shutdown, jobs are twice given this many times `hang_secs`: first to save progress, and then to notice that they
/// have been cancelled.
const SHUTDOWN_HANG_FACTOR: f64 = 10.0;

impl Scheduler {
    /// Publishes a snapshot and commits what has happened since the last one. Fails if the runtime has collapsed.
    pub(super) async fn publish(&mut self) -> Result<()> {
        self.request_snapshot().await;
        // The publisher may have failed on that request and been restarted at once, so it is asked one more time.
        if !self.has_new_snapshot {
            self.request_snapshot().await;
        }
        self.was_published = std::mem::take(&mut self.has_new_snapshot);

        // Events are released only with a snapshot that shows them, and after the checkpoint that makes them permanent.
        // Without both, they stay queued for a later commit. There are two exceptions.
        if self.was_published && self.is_large_room() && !self.wall_tick.is_multiple_of(LARGE_ROOM_COPY_WALL_TICKS) {
            // A large room skips most checkpoints, since its root is costly to copy.
            self.release_events();
        } else if self.was_published
            && let Some(root) = self.copy_actor(&address::runtime().path).await
        {
            self.root_checkpoint.renew(root);
            // The audit reads the held events, so it runs before they are released.
            self.audit().await;
            self.release_events();
        } else if self.collapse.is_some() {
            // No snapshot will ever follow a collapse, and the events say what led to it.
            self.release_events();
        }
        // The log comes first, so that the error of a collapse can name the report that has been written.
        self.update_log().await;
        self.update_shared_status();
        self.channels.shared_status.collapse.get().cloned().map_or(Ok(()), Err)
    }

    /// Asks the publisher for a snapshot, unless it or the root is down or late with a turn. While the root is late,
    /// the publisher may have been told only part of a tick.
    async fn request_snapshot(&mut self) {
        if self.tree.is_idle(&address::runtime().path) && self.tree.is_idle(&address::publisher().path) {
            self.post(address::publisher(), PublisherMsg::Publish);
            self.run_rounds().await;
        }
    }

    fn is_large_room(&self) -> bool {
        self.role == Role::Server && self.channels.shared_status.snapshot.load().company.roster.len() > LARGE_ROOM
    }

    /// A copy of an actor's state, or `None` if the actor is not running or is in the middle of a turn.
    async fn copy_actor(&mut self, actor: &ActorPath) -> Option<Box<dyn DynLogic>> {
        let handle = &self.tree.nodes.get(actor).filter(|node| node.pending_turn.is_none())?.handle;
        Some(handle.copy().await?.0)
    }

    /// A copy of each idle actor that `is_wanted` accepts.
    async fn copy_actors(&mut self, is_wanted: fn(&ActorPath) -> bool) -> Vec<(ActorPath, Box<dyn DynLogic>)> {
        let actors = Vec::from_iter(self.tree.nodes.keys().filter(|actor| is_wanted(actor)).cloned());
        let mut copies = Vec::new();
        for actor in actors {
            if let Some(copy) = self.copy_actor(&actor).await {
                copies.push((actor, copy));
            }
        }
        copies
    }

    /// Checks the runtime's invariants, if it is audited. The first violation collapses the runtime, and ends auditing.
    async fn audit(&mut self) {
        let Some(mut auditor) = self.auditor.take() else { return };
        let physics = self.copy_actors(|actor| ActorKind::Physics.includes(actor)).await;
        let input = AuditInput {
            snapshot: &self.channels.shared_status.snapshot.load_full(),
            bodies: physics.into_iter().map(|(actor, physics)| (actor, physics.bodies())).collect(),
            vitals: self.tree.vitals(address::runtime().path, self.wall_tick),
            is_settled: self.is_steady() && self.job_pool.is_idle(),
            events: self.outputs.iter().filter_map(Output::event).collect(),
        };
        match auditor.check(&input) {
            Ok(()) => self.auditor = Some(auditor),
            Err(problem) => {
                self.collapse = Some(problem);
                self.is_report_due = true;
            }
        }
    }

    /// Sends the held events to the host's actors, the log and the subscribers. The host's actors handle theirs in the
    /// next round, which is after this commit.
    fn release_events(&mut self) {
        let crew = self.tree.nodes.get(&address::crew().path).map(|crew| crew.children.clone()).unwrap_or_default();
        for output in std::mem::take(&mut self.outputs) {
            if let Some(TimedEvent { event, .. }) = output.event() {
                // An actor is not sent its own reports.
                let is_from =
                    |hosted: &ActorPath| matches!(event, Event::ActorReported { actor, .. } if **actor == *hosted.name);
                for hosted in crew.iter().filter(|hosted| !is_from(hosted)) {
                    self.post(address::host(address::name_in_role(hosted)), HostedMsg::Event(event.clone()));
                }
                self.recorder.add(Record::Event { tick: self.tick, event: Cbor::of(event) });
            }
            _ = self.channels.outputs.try_broadcast(output);
        }
    }

    /// Writes a report if one is due, and ends the log's current block if it is full or a checkpoint is due.
    async fn update_log(&mut self) {
        if std::mem::take(&mut self.is_report_due) {
            match self.recorder.report(self.wall_tick, self.end_record()).await {
                Ok(path) => self.channels.shared_status.report.store(path.map(Arc::new)),
                Err(problem) => tracing::warn!("{problem}"),
            }
        }
        // A large room keeps no log, unless the run is being recorded to a file.
        if !self.recorder.has_journal() || (self.is_large_room() && self.recorder.suspend()) {
            return;
        }
        // A replay can begin at any checkpoint, so one needs the state of every actor, and a snapshot that matches.
        let can_checkpoint = self.was_published && self.tree.nodes.values().all(|node| node.pending_turn.is_none());
        if can_checkpoint && self.recorder.wants_checkpoint(self.wall_tick) {
            let actors = self.copy_actors(|_| true).await;
            self.recorder.end_block(self.wall_tick, Some(ActorCopies { tick: self.tick, actors })).await;
        } else if self.recorder.is_full(self.wall_tick) {
            self.recorder.end_block(self.wall_tick, None).await;
        }
    }

    /// Updates the status that links read, and wakes those who are waiting for a snapshot.
    fn update_shared_status(&mut self) {
        let shared_status = self.channels.shared_status.clone();
        let is_steady = self.is_steady();
        let was_steady = shared_status.is_steady.swap(is_steady, Ordering::Relaxed);
        // Collecting vitals walks the whole tree, so it is done at every tick only while there is something to see.
        let has_tree_changed = std::mem::take(&mut self.has_tree_changed);
        if has_tree_changed || !is_steady || !was_steady || self.wall_tick.is_multiple_of(VITALS_WALL_TICKS) {
            shared_status.vitals.store(Arc::new(self.tree.vitals(address::runtime().path, self.wall_tick)));
        }
        if let Some(mut problem) = self.collapse.clone() {
            if let Some(path) = &*shared_status.report.load() {
                problem.message += &format!("; the last minute is in {}", path.display());
            }
            shared_status.collapse.get_or_init(|| problem);
        }
        shared_status.commits.fetch_add(1, Ordering::Release);
        shared_status.published.notify(usize::MAX);
    }

    /// The record that completes a log. A replay must arrive at its hash.
    pub(super) fn end_record(&self) -> Record {
        Record::End { tick: self.tick, hash: state_hash(&self.channels.shared_status.snapshot.load()) }
    }

    /// The body of [`Self::shut_down`].
    pub(super) async fn finish(&mut self) -> Result<()> {
        self.has_finished = true;
        self.fault_injector.stop_chaos();
        self.job_pool.disable_lag();
        // Progress can be saved only by actors that are running. So late turns and backoffs get time to end, and a hung
        // actor gets time to be noticed and replaced. These wall ticks do not wait for real time.
        for _ in 0..ticks_in(2.0 * self.hang_secs) {
            if !self.is_steady() {
                self.run_wall_tick().await;
            }
        }

        // `Close` makes the root save progress. The store writes in jobs, so their outputs are delivered until none is
        // left or time runs out.
        self.post(address::runtime(), RuntimeMsg::Close);
        self.run_rounds().await;
        let patience_secs = self.hang_secs * SHUTDOWN_HANG_FACTOR;
        let mut deadline = self.executor.deadline(patience_secs, Precision::Coarse);
        while let Some(Some((owner, output))) =
            before(&mut deadline, self.job_pool.next(true, self.wall_tick, &*self.executor)).await
        {
            self.deliver_job_output(&owner, output).await;
        }

        // Stopping the root stops every actor, which cancels their jobs. A thread that has not ended by the second
        // deadline is abandoned.
        self.stop(&address::runtime().path).await;
        let mut deadline = self.executor.deadline(patience_secs, Precision::Coarse);
        let join_all = async {
            self.executor.join_actors().await;
            self.job_pool.join_all().await;
        };
        before(&mut deadline, join_all).await;
        for (owner, thread) in self.job_pool.abandon() {
            self.report_abandoned(&owner, thread);
        }
        self.release_events();
        self.recorder.finish(self.wall_tick, self.end_record()).await
    }
}
