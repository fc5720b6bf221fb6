//! The `store` actor runs the ledger's reads and writes of progress in a job: one batch at a time, the writes
//! before the reads.
//!
//! An operation that fails is kept, and is retried until it succeeds. A visitor whose progress cannot be read is let in
//! without it meanwhile, so a read may be answered twice: first with nothing, and later with the progress.

use enfilade_messages::event::Event;
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{RuntimeMsg, StoreMsg, StoreOp, StoreOutcome};
use enfilade_messages::{Code, Problem, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use crate::kernel::{Job, Logic, Outbox, StoreJob, address};

/// How long a batch may take before visitors are let in without their progress.
const OVERDUE_SECS: u32 = 10;
/// How long after a failed batch its operations are tried again.
const RETRY_SECS: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct StoreActor {
    /// The batch that the job is running.
    #[serde(rename = "doing")]
    in_flight: Vec<StoreOp>,
    /// The operations for the next batch. A visitor's writes are merged, so the queue is bounded.
    waiting: Vec<StoreOp>,
    /// The operations that have failed. They go with the next batch.
    failed: Vec<StoreOp>,
    is_retry_due: bool,
    /// Whether the store's last batch failed, so that a store that stays broken is reported once.
    is_failing: bool,
    /// How many batches have been begun, which tells the current batch's timer from older ones.
    #[serde(rename = "begun")]
    batch_count: u64,
    /// Whether the current batch is taking too long. Reads are then answered at once, with nothing.
    is_overdue: bool,
}

impl Logic for StoreActor {
    type Message = StoreMsg;

    fn handle(&mut self, message: StoreMsg, out: &mut Outbox) {
        match message {
            StoreMsg::Do(op) => {
                if self.is_overdue {
                    answer_read(&op, None, out);
                }
                enqueue(&mut self.waiting, op);
            }
            StoreMsg::Done(outcome) => self.finish_batch(outcome, out),
            StoreMsg::Retry => self.is_retry_due = true,
            StoreMsg::Overdue(number) if number == self.batch_count && !self.in_flight.is_empty() => {
                let message = format!("the store has not answered for {OVERDUE_SECS} s");
                self.report_problem(Some(&Problem::new(Code::Stalled, message)), out);
                self.is_overdue = true;
                for op in self.in_flight.iter().chain(&self.waiting) {
                    answer_read(op, None, out);
                }
            }
            StoreMsg::Overdue(_) => {}
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        if self.in_flight.is_empty() && (std::mem::take(&mut self.is_retry_due) || !self.waiting.is_empty()) {
            let waiting = std::mem::take(&mut self.waiting);
            if self.failed.is_empty() {
                self.in_flight = waiting;
            } else {
                // The failed operations are older, so the waiting ones are merged on top of them.
                self.in_flight = std::mem::take(&mut self.failed);
                for op in waiting {
                    enqueue(&mut self.in_flight, op);
                }
            }
            if !self.in_flight.is_empty() {
                self.begin_batch(out);
            }
        }
    }
}

impl StoreActor {
    fn begin_batch(&mut self, out: &mut Outbox) {
        self.batch_count += 1;
        out.send_after((OVERDUE_SECS * TICKS_PER_SECOND).into(), address::store(), StoreMsg::Overdue(self.batch_count));
        out.start_job(Job::Store(StoreJob { ops: self.in_flight.clone(), should_retry: !self.is_failing }));
    }

    fn finish_batch(&mut self, StoreOutcome { found, is_written, problem }: StoreOutcome, out: &mut Outbox) {
        self.report_problem(problem.as_ref(), out);
        self.is_overdue = false;
        let (reads, writes): (Vec<_>, Vec<_>) = self.in_flight.drain(..).partition(|op| op.saved.is_none());
        if !is_written {
            self.failed = writes;
        }
        for (read, saved) in reads.into_iter().zip(found) {
            let Some(saved) = saved else {
                answer_read(&read, None, out);
                self.failed.push(read);
                continue;
            };
            // A visitor who comes back must not find less than they left, so their failed writes are merged in.
            let own_ops = self.failed.iter().filter(|op| op.visitor == read.visitor && op.world == read.world);
            let saved = own_ops.flat_map(|op| &op.saved).fold(saved, |saved, unwritten| saved.merged_with(unwritten));
            answer_read(&read, Some(saved), out);
        }
        if !self.failed.is_empty() {
            out.send_after((RETRY_SECS * TICKS_PER_SECOND).into(), address::store(), StoreMsg::Retry);
        }
    }

    fn report_problem(&mut self, problem: Option<&Problem>, out: &mut Outbox) {
        if let Some(problem) = problem.filter(|_| !self.is_failing) {
            out.emit(Event::StoreError { code: problem.code, message: problem.message.clone() });
        }
        self.is_failing = problem.is_some();
    }
}

/// Adds an operation to a queue, or merges it into one of its kind for the same visitor and world.
fn enqueue(queue: &mut Vec<StoreOp>, op: StoreOp) {
    let kind = |op: &StoreOp| (op.generation, op.visitor, op.saved.is_some());
    match queue.iter_mut().find(|earlier| kind(earlier) == kind(&op)) {
        Some(earlier) => {
            earlier.saved = earlier.saved.as_ref().zip(op.saved).map(|(earlier, later)| earlier.merged_with(&later));
        }
        None => queue.push(op),
    }
}

/// Sends the ledger the result of a read. Does nothing for a write.
fn answer_read(op: &StoreOp, saved: Option<Saved>, out: &mut Outbox) {
    if let &StoreOp { generation, visitor, saved: None, .. } = op {
        out.send(address::runtime(), RuntimeMsg::Recalled { generation, visitor, saved });
    }
}
