//! What a server remembers of guests across sessions: their rate limit on chat and pointing, so that reconnecting does
//! not reset it, and who left without doing anything, so that the store can forget them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use enfilade_messages::id::VisitorId;

use super::token_bucket::TokenBucket;

/// The rate limit on lines of chat and pointers, which are sent to everybody in a room.
const BROADCASTS_PER_SECOND: f64 = 2.0;
const BROADCAST_BURST: f64 = 12.0;
/// How many idle visitors stay in the store, so that one whose connection drops comes back under the same id.
const MAX_IDLE: usize = 256;

#[derive(Default)]
pub(super) struct GuestTracker(Mutex<State>);

#[derive(Default)]
struct State {
    present: BTreeMap<VisitorId, Guest>,
    /// The token buckets of guests who have left, the latest last. A newcomer inherits one, since a new identity costs
    /// nothing.
    spare_buckets: Vec<TokenBucket>,
    /// The visitors who were new to a room and left it without doing anything, each with that room, the earliest first.
    idle: VecDeque<(VisitorId, String)>,
}

struct Guest {
    sessions: usize,
    /// `None` until the guest first broadcasts something.
    token_bucket: Option<TokenBucket>,
    /// The room that the guest is new to, until they do something.
    idle_in: Option<String>,
}

/// One session's registration in the [`GuestTracker`], which lasts until it is dropped.
pub(super) struct Registration {
    guest_tracker: Arc<GuestTracker>,
    visitor: VisitorId,
}

impl GuestTracker {
    /// Registers a session in a room. `is_new` says that the store has no progress there for its visitor.
    pub(super) fn enter(self: &Arc<Self>, visitor: VisitorId, room: &str, is_new: bool) -> Registration {
        let mut state = self.state();
        let position = state.idle.iter().position(|(idle, _)| *idle == visitor);
        let was_idle_in = position.and_then(|position| state.idle.remove(position)).map(|(_, room)| room);
        let idle_in = was_idle_in.or(is_new.then(|| room.to_owned()));
        state.present.entry(visitor).or_insert(Guest { sessions: 0, token_bucket: None, idle_in }).sessions += 1;
        Registration { guest_tracker: self.clone(), visitor }
    }

    /// Takes the idle visitors that the store is to forget, each with their room.
    pub(super) fn take_surplus(&self) -> Vec<(VisitorId, String)> {
        let idle = &mut self.state().idle;
        idle.drain(..idle.len().saturating_sub(MAX_IDLE)).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Registration {
    /// Records that the guest has done something, so that the store keeps them.
    pub(super) fn note_activity(&self) {
        if let Some(guest) = self.guest_tracker.state().present.get_mut(&self.visitor) {
            guest.idle_in = None;
        }
    }

    /// Spends a token on a line of chat or a pointer, and returns whether there was one.
    pub(super) fn may_broadcast(&self, now: Instant) -> bool {
        let State { present, spare_buckets, .. } = &mut *self.guest_tracker.state();
        let first = || spare_buckets.pop().unwrap_or_else(|| TokenBucket::new(BROADCASTS_PER_SECOND, BROADCAST_BURST));
        present.get_mut(&self.visitor).is_some_and(|guest| guest.token_bucket.get_or_insert_with(first).spend(now))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let State { present, spare_buckets, idle } = &mut *self.guest_tracker.state();
        let Some(guest) = present.get_mut(&self.visitor) else { return };
        guest.sessions -= 1;
        if guest.sessions == 0 {
            spare_buckets.extend(guest.token_bucket);
            idle.extend(guest.idle_in.take().map(|room| (self.visitor, room)));
            present.remove(&self.visitor);
        }
    }
}
