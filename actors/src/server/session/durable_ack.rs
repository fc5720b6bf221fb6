//! Stores a guest's progress before their client is told of it.
//!
//! The runtime saves progress in its own time, but a client must hear only of unlocks and marks that would survive a
//! crash. So the session writes those itself. While the store is slow or down, they are held back and the rest of the
//! session goes on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use enfilade_messages::Result;
use enfilade_messages::passage::{Saved, Standing};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::wire::{CloseReason, FromServer};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::timeout;

use crate::server::interest_index::InterestIndex;
use crate::server::off_thread;
use crate::server::room_feed::RoomFeed;
use crate::server::token_bucket::TokenBucket;

/// The rate limit on one session's writes. Each is synced to disk, and the rest of the server's writes wait behind it.
const WRITES_PER_SECOND: f64 = 4.0;
const WRITE_BURST: f64 = 40.0;
/// How long a session waits for a new write before it goes on without the result.
const WRITE_WAIT: Duration = Duration::from_millis(250);
/// How long writes may keep failing before the session ends.
const MAX_FAILING_TIME: Duration = Duration::from_secs(30);

pub(super) struct DurableAck {
    /// The latest mark that the runtime has reached, until a write takes it.
    pub mark: Option<u32>,
    /// How many unlocks the client has been told of. It is `None` before the first message of progress.
    acked_unlocks: Option<usize>,
    write: Option<PendingWrite>,
    writes: TokenBucket,
    failing_since: Option<Instant>,
}

/// A write in flight, and what the client may be told once it has succeeded.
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

    /// Starts a write if one is needed, checks on any that is in flight, and returns what is now safe to acknowledge.
    pub(super) async fn poll(
        &mut self,
        room_feed: &RoomFeed,
        interest_index: &InterestIndex,
        view: &VisitorView,
    ) -> Result<Acks, CloseReason> {
        let now = Instant::now();
        let has_unlocked = self.acked_unlocks.unwrap_or(0) != view.standing.unlocked.len();
        // Only a write that starts in this call is waited for. An older one is just polled.
        let wait = if self.write.is_some() { Duration::ZERO } else { WRITE_WAIT };
        if self.write.is_none() && !has_unlocked && self.mark.is_none() {
            // Nothing needs storing. The client may still be owed its first message of progress.
            return Ok(Acks { progress: self.progress_message(&view.standing), mark: None });
        }
        // In a cluster, the index's snapshot has no realm, so the runtime's own is used.
        if self.write.is_none()
            && let Some(realm) = &room_feed.link.snapshot().realm
            && self.writes.spend(now)
        {
            let done = store(room_feed, interest_index, realm, view).boxed();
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
            // The write failed, so a later call starts another. A newer mark supersedes the one that it carried.
            Ok(Err(_)) => self.mark = self.mark.or(write.mark),
            // The write is still running.
            Err(_) => self.write = Some(write),
        }
        Ok(Acks::default())
    }

    /// The message of progress, unless the client has been told of this many unlocks already.
    fn progress_message(&mut self, Standing { unlocked, visited, .. }: &Standing) -> Option<FromServer> {
        let told_before = self.acked_unlocks.replace(unlocked.len());
        (told_before != Some(unlocked.len())).then(|| FromServer::Progress {
            unlocked: unlocked.iter().map(|waypoint| (waypoint.space.to_string(), waypoint.key.clone())).collect(),
            visited: visited.iter().map(ToString::to_string).collect(),
        })
    }
}

/// Writes a guest's progress. In a cluster, their position is written under the fencing token of the layer's owner, or
/// not at all.
fn store(
    room_feed: &RoomFeed,
    interest_index: &InterestIndex,
    realm: &Realm,
    view: &VisitorView,
) -> impl Future<Output = Result<()>> + use<> {
    let store = room_feed.room_services.options.store.clone();
    let room = room_feed.room.clone();
    let id = view.id;
    let space = view.space.clone();
    let term = interest_index.cluster_view.as_ref().map(|cluster_view| cluster_view.terms.get(&space.id).copied());
    let saved = Saved::of_visitor(view, realm);
    off_thread(move || match (term, store.fence()) {
        // In a cluster, the fenced write is tried first.
        (Some(Some(term)), Some(fence)) if fence.keep_under(&room, &space.id, term, &[(id, &saved)])? => Ok(()),
        // The layer has no owner, or has had a later one. The position may be stale, but the rest is safe to store.
        (Some(_), _) => store.keep(&room, id, &saved.with_bookmark(None)),
        (None, _) => store.keep(&room, id, &saved),
    })
}
