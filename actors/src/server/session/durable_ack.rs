//! The runtime has progress stored in its own time, but a client is told only of what is safe already. While the store is slow or
//! away the rest of the session goes on, and that news waits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use enfilade_messages::Result;
use enfilade_messages::passage::{Bookmark, Saved, Standing};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::{CloseReason, FromServer};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::timeout;

use crate::server::interest_index::InterestIndex;
use crate::server::off_thread;
use crate::server::room_feed::RoomFeed;
use crate::server::token_bucket::TokenBucket;

/// Each is synced, and the whole server waits its turn behind it.
const WRITES_PER_SECOND: f64 = 4.0;
const WRITE_BURST: f64 = 40.0;
/// For how long a session waits for a write before it goes on without it, and for how long writes may fail before it ends.
const WRITE_WAIT: Duration = Duration::from_millis(250);
const MAX_FAILING_TIME: Duration = Duration::from_secs(30);

pub(super) struct DurableAck {
    /// The last that has been reached, until it is answered.
    pub mark: Option<u32>,
    /// How many unlocks the client has been told of.
    acked_unlocks: Option<usize>,
    write: Option<PendingWrite>,
    writes: TokenBucket,
    failing_since: Option<Instant>,
}

struct PendingWrite {
    done: BoxFuture<'static, Result<()>>,
    standing: Arc<Standing>,
    mark: Option<u32>,
}

/// What a client may now be told.
#[derive(Default)]
pub(super) struct Acks {
    pub progress: Option<FromServer>,
    pub mark: Option<u32>,
}

impl DurableAck {
    pub(super) fn new() -> Self {
        let writes = TokenBucket::new(WRITES_PER_SECOND, WRITE_BURST);
        Self { mark: None, acked_unlocks: None, write: None, writes, failing_since: None }
    }

    pub(super) async fn poll(
        &mut self,
        room_feed: &RoomFeed,
        interest_index: &InterestIndex,
        view: &VisitorView,
    ) -> Result<Acks, CloseReason> {
        let now = Instant::now();
        let has_unlocked = self.acked_unlocks.unwrap_or(0) != view.standing.unlocked.len();
        let wait = if self.write.is_some() { Duration::ZERO } else { WRITE_WAIT };
        if self.write.is_none() && !has_unlocked && self.mark.is_none() {
            return Ok(Acks { progress: self.progress_message(&view.standing), mark: None });
        } else if self.write.is_none() && self.writes.spend(now) {
            let done = store(room_feed, interest_index, view).boxed();
            let standing = view.standing.clone();
            self.write = Some(PendingWrite { done, standing, mark: self.mark.take() });
        }
        let Some(mut write) = self.write.take() else { return Ok(Acks::default()) };
        match timeout(wait, &mut write.done).await {
            Ok(Ok(())) => {
                self.failing_since = None;
                return Ok(Acks { progress: self.progress_message(&write.standing), mark: write.mark });
            }
            Ok(Err(problem)) if now - *self.failing_since.get_or_insert(now) > MAX_FAILING_TIME => {
                tracing::warn!("{problem}");
                return Err(CloseReason::new(CloseReason::BROKEN, "the server cannot store your progress"));
            }
            Ok(Err(_)) => self.mark = self.mark.or(write.mark),
            Err(_) => self.write = Some(write),
        }
        Ok(Acks::default())
    }

    fn progress_message(&mut self, Standing { unlocked, visited, .. }: &Standing) -> Option<FromServer> {
        (self.acked_unlocks.replace(unlocked.len()) != self.acked_unlocks).then(|| FromServer::Progress {
            unlocked: unlocked.iter().map(|waypoint| (waypoint.space.to_string(), waypoint.key.clone())).collect(),
            visited: visited.iter().map(ToString::to_string).collect(),
        })
    }
}

/// In a cluster, where they are is written under the term of that layer's owner, or not at all.
fn store(
    room_feed: &RoomFeed,
    interest_index: &InterestIndex,
    view: &VisitorView,
) -> impl Future<Output = Result<()>> + use<> {
    let store = room_feed.room_services.options.store.clone();
    let room = room_feed.room.clone();
    let VisitorView { id, space, current, standing, .. } = view.clone();
    let term = interest_index.cluster_view.as_ref().map(|cluster_view| cluster_view.terms.get(&space.id).copied());
    let frame = interest_index.snapshot.realm.as_ref().map(|realm| realm.bookmark_frame(&space.id)).unwrap_or_default();
    let bookmark = (current.grounded && !standing.lacks_progress)
        .then(|| Bookmark::new(space.id.clone(), None, current.pose).with_frame(frame));
    let saved = Saved::default()
        .with_unlocked(standing.unlocked.clone())
        .with_visited(standing.visited.clone())
        .with_bookmark(bookmark);
    off_thread(move || match (term, store.fence()) {
        (Some(Some(term)), Some(fence)) if fence.keep_under(&room, &space.id, term, &[(id, &saved)])? => Ok(()),
        (Some(_), _) => store.keep(&room, id, &saved.with_bookmark(None)),
        (None, _) => store.keep(&room, id, &saved),
    })
}
