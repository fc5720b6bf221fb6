//! The `store` actor: it has its chores done one at a time, in order.

use std::collections::VecDeque;

use enfilade_messages::event::Event;
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{Chore, RuntimeMsg, StoreMsg};
use enfilade_messages::{Code, Problem, TICKS_PER_SECOND};
use serde::{Deserialize, Serialize};

use crate::kernel::{Logic, Outbox, address};

/// How long a chore may take before visitors are let in without their progress.
const PATIENCE_SECS: u32 = 10;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Keeper {
    /// The first is being done. A later write replaces an earlier one, so there are never many for one visitor.
    chores: VecDeque<Chore>,
    /// So that a store that stays broken is reported once.
    is_failing: bool,
    /// How many chores have been begun, and whether the last of them is taking too long.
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
                match self.chores.iter_mut().skip(1).find(is_like) {
                    Some(earlier) => *earlier = chore,
                    None => self.chores.push_back(chore),
                }
                if self.chores.len() == 1 {
                    self.begin(out);
                }
            }
            StoreMsg::Done(result) => {
                self.note(result.as_ref().err(), out);
                self.is_overdue = false;
                self.chores.pop_front().iter().for_each(|chore| answer(chore, result.clone().unwrap_or_default(), out));
                self.begin(out);
            }
            StoreMsg::Overdue(number) if number == self.begun && !self.chores.is_empty() => {
                let message = format!("the store has not answered for {PATIENCE_SECS} s");
                self.note(Some(&Problem::new(Code::Stalled, message)), out);
                self.is_overdue = true;
                self.chores.iter().for_each(|chore| answer(chore, Saved::default(), out));
            }
            StoreMsg::Overdue(_) => {}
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
        let Some(Chore { world, visitor, saved, .. }) = self.chores.front().cloned() else { return };
        self.begun += 1;
        out.send_after((PATIENCE_SECS * TICKS_PER_SECOND).into(), address::store(), StoreMsg::Overdue(self.begun));
        out.offload(move |job| {
            let result = match saved {
                Some(saved) => job.store.keep(&world, visitor, &saved).map(|()| Saved::default()),
                None => job.store.recall(&world, visitor),
            };
            _ = job.send(address::store(), StoreMsg::Done(result));
        });
    }
}
