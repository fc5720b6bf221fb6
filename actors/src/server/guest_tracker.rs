//! What a server remembers of a guest beyond one session, so that connecting again and again gains nothing.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use enfilade_messages::id::VisitorId;

use super::token_bucket::TokenBucket;

/// The allowance for lines of chat and pointers, which everybody in a room is sent.
const BROADCASTS_PER_SECOND: f64 = 2.0;
const BROADCAST_BURST: f64 = 12.0;
/// How many idle visitors stay in the store, so that one whose connection drops comes back under the same id.
const MAX_IDLE: usize = 256;

#[derive(Default)]
pub(super) struct GuestTracker(Mutex<State>);

#[derive(Default)]
struct State {
    present: BTreeMap<VisitorId, Guest>,
    /// The allowances of those who have left, the latest last. A newcomer takes one over, since a new secret costs nothing.
    spare_buckets: Vec<TokenBucket>,
    /// Those who were new to a room and have left it without doing anything, the earliest first.
    idle: VecDeque<(VisitorId, String)>,
}

struct Guest {
    sessions: usize,
    /// None until they first broadcast something.
    token_bucket: Option<TokenBucket>,
    /// The room that they are new to, until they do something.
    idle_in: Option<String>,
}

/// One session's part in the [`GuestTracker`]. Dropping it ends that.
pub(super) struct Entry {
    guest_tracker: Arc<GuestTracker>,
    visitor: VisitorId,
}

impl GuestTracker {
    /// Notes that a session has begun in a room, for which the store has nothing of its visitor if they are `new`.
    pub(super) fn enter(self: &Arc<Self>, visitor: VisitorId, room: &str, is_new: bool) -> Entry {
        let mut state = self.state();
        let position = state.idle.iter().position(|(idle, _)| *idle == visitor);
        let was_idle_in = position.and_then(|position| state.idle.remove(position)).map(|(_, room)| room);
        let idle_in = was_idle_in.or(is_new.then(|| room.to_owned()));
        state.present.entry(visitor).or_insert(Guest { sessions: 0, token_bucket: None, idle_in }).sessions += 1;
        Entry { guest_tracker: self.clone(), visitor }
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

impl Entry {
    /// Notes that the guest has done something, and so is to be remembered.
    pub(super) fn note_activity(&self) {
        if let Some(guest) = self.guest_tracker.state().present.get_mut(&self.visitor) {
            guest.idle_in = None;
        }
    }

    /// Whether the guest may say or point at something now.
    pub(super) fn may_broadcast(&self, now: Instant) -> bool {
        let State { present, spare_buckets, .. } = &mut *self.guest_tracker.state();
        let first = || spare_buckets.pop().unwrap_or_else(|| TokenBucket::new(BROADCASTS_PER_SECOND, BROADCAST_BURST));
        present.get_mut(&self.visitor).is_some_and(|guest| guest.token_bucket.get_or_insert_with(first).spend(now))
    }
}

impl Drop for Entry {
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
