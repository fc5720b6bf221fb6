//! The `store` actor: it has its chores done one at a time, in order.

use std::collections::VecDeque;

use enfilade_messages::event::Event;
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::{Chore, RuntimeMsg, StoreMsg};
use serde::{Deserialize, Serialize};

use crate::kernel::{Logic, Outbox, address};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Keeper {
    /// The first is being done. A later write replaces an earlier one, so there are never many for one visitor.
    chores: VecDeque<Chore>,
    /// So that a store that stays broken is reported once.
    is_failing: bool,
}

impl Logic for Keeper {
    type Message = StoreMsg;

    fn handle(&mut self, message: StoreMsg, out: &mut Outbox) {
        match message {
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
                if let (Err(problem), false) = (&result, self.is_failing) {
                    out.emit(Event::StoreError { code: problem.code, message: problem.message.clone() });
                }
                self.is_failing = result.is_err();
                if let Some(Chore { generation, visitor, saved: None, .. }) = self.chores.pop_front() {
                    let saved = result.unwrap_or_default();
                    out.send(address::runtime(), RuntimeMsg::Recalled { generation, visitor, saved });
                }
                self.begin(out);
            }
        }
    }
}

impl Keeper {
    fn begin(&self, out: &mut Outbox) {
        let Some(Chore { world, visitor, saved, .. }) = self.chores.front().cloned() else { return };
        out.offload(move |job| {
            let result = match saved {
                Some(saved) => job.store.keep(&world, visitor, &saved).map(|()| Saved::default()),
                None => job.store.recall(&world, visitor),
            };
            _ = job.send(address::store(), StoreMsg::Done(result));
        });
    }
}
