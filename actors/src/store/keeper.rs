//! The `store` actor: it has its chores done a batch at a time, the writes before the reads.

use enfilade_messages::event::Event;
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{Chore, RuntimeMsg, StoreMsg};
use enfilade_messages::{Code, Problem, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use crate::kernel::{Logic, Outbox, address};

/// How long a batch may take before visitors are let in without their progress.
const PATIENCE_SECS: u32 = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Keeper {
    doing: Vec<Chore>,
    /// A later write replaces an earlier one, so there are never many for one visitor.
    waiting: Vec<Chore>,
    /// So that a store that stays broken is reported once.
    is_failing: bool,
    /// How many batches have been begun, and whether the last of them is taking too long.
    begun: u64,
    is_overdue: bool,
}

impl Logic for Keeper {
    type Message = StoreMsg;

    fn handle(&mut self, message: StoreMsg, out: &mut Outbox) {
        match message {
            StoreMsg::Do(chore) if self.is_overdue && chore.saved.is_none() => answer(&chore, Saved::default(), out),
            StoreMsg::Do(chore) => {
                let is_like = |other: &&mut Chore| {
                    (other.generation, other.visitor, other.saved.is_some())
                        == (chore.generation, chore.visitor, chore.saved.is_some())
                };
                match self.waiting.iter_mut().find(is_like) {
                    Some(earlier) => *earlier = chore,
                    None => self.waiting.push(chore),
                }
            }
            StoreMsg::Done(found, problem) => {
                self.note(problem.as_ref(), out);
                self.is_overdue = false;
                let reads = self.doing.drain(..).filter(|chore| chore.saved.is_none());
                reads.zip(found).for_each(|(chore, saved)| answer(&chore, saved, out));
            }
            StoreMsg::Overdue(number) if number == self.begun && !self.doing.is_empty() => {
                let message = format!("the store has not answered for {PATIENCE_SECS} s");
                self.note(Some(&Problem::new(Code::Stalled, message)), out);
                self.is_overdue = true;
                self.doing.iter().chain(&self.waiting).for_each(|chore| answer(chore, Saved::default(), out));
            }
            StoreMsg::Overdue(_) => {}
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        if self.doing.is_empty() && !self.waiting.is_empty() {
            self.doing = std::mem::take(&mut self.waiting);
            self.begin(out);
        }
    }
}

/// Answers a chore, if it is a read.
fn answer(chore: &Chore, saved: Saved, out: &mut Outbox) {
    if let &Chore { generation, visitor, saved: None, .. } = chore {
        out.send(address::runtime(), RuntimeMsg::Recalled { generation, visitor, saved });
    }
}

impl Keeper {
    fn note(&mut self, problem: Option<&Problem>, out: &mut Outbox) {
        if let Some(problem) = problem.filter(|_| !self.is_failing) {
            out.emit(Event::StoreError { code: problem.code, message: problem.message.clone() });
        }
        self.is_failing = problem.is_some();
    }

    fn begin(&mut self, out: &mut Outbox) {
        let chores = self.doing.clone();
        self.begun += 1;
        out.send_after((PATIENCE_SECS * TICKS_PER_SECOND).into(), address::store(), StoreMsg::Overdue(self.begun));
        out.offload(move |job| {
            let writes = chores.iter().filter_map(|chore| Some((&*chore.world, chore.visitor, chore.saved.as_ref()?)));
            let writes = Vec::from_iter(writes);
            let mut problem = if writes.is_empty() { None } else { job.store.keep_all(&writes).err() };
            let read = |chore: &Chore| {
                job.store.recall(&chore.world, chore.visitor).map_err(|new| _ = problem.get_or_insert(new))
            };
            let found = chores.iter().filter(|chore| chore.saved.is_none()).map(read).map(Result::unwrap_or_default);
            _ = job.send(address::store(), StoreMsg::Done(found.collect(), problem));
        });
    }
}
