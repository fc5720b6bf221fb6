//! Takes, renews and frees leases, which are expiring keys in NATS's key-value store, JetStream.
//!
//! Each write is a compare-and-swap on the key's revision, so only one node can take a key, and no node can renew a key
//! that it has lost.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::Client;
use async_nats::jetstream::kv::{Operation, Store, UpdateErrorKind};
use async_nats::jetstream::stream::{Config, DiscardPolicy, Info};
use async_nats::jetstream::{self, Context};
use axum::body::Bytes;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::RETRY_DELAY;
use crate::Term;
use crate::server::cluster::{HEARTBEAT_INTERVAL, LEASE_TTL, Lease, NodeId};

const BUCKET: &str = "enfilade";
/// How long before its key could expire a holder stops acting. It allows for clock drift, and for a tick to finish.
const SAFETY_MARGIN: Duration = Duration::from_millis(500);
/// How long one attempt to take, renew or free a lease may last.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(1);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(super) struct Bucket {
    context: Context,
    config: Config,
    keys: Store,
    /// The value that this node writes to its keys.
    holder_id: Bytes,
}

impl Bucket {
    pub(super) async fn open(client: Client, replicas: usize, NodeId(node): NodeId) -> Outcome<Arc<Self>> {
        // NATS 2.9 rejects this client's request to create a bucket, so the stream behind the bucket is created
        // directly.
        let config = Config {
            name: format!("KV_{BUCKET}"),
            subjects: vec![format!("$KV.{BUCKET}.>")],
            max_messages_per_subject: 1,
            max_age: LEASE_TTL,
            duplicate_window: LEASE_TTL,
            allow_rollup: true,
            discard: DiscardPolicy::New,
            num_replicas: replicas,
            ..Config::default()
        };
        let context = jetstream::new(client);
        let stream = context.get_or_create_stream(&config).await;
        let stream =
            stream.map_err(|error| format!("{error}; JetStream must be on, as with nats-server --jetstream"))?;
        if stream.cached_info().config.max_age != LEASE_TTL {
            return Err(format!(
                "its bucket {BUCKET:?} must keep entries for {LEASE_TTL:?}; delete it, and it will be made anew"
            )
            .into());
        }
        let keys = context.get_key_value(BUCKET).await?;
        Ok(Arc::new(Self { context, config, keys, holder_id: format!("{node:x}").into() }))
    }

    /// Takes the key when it is free and renews it, publishing each result to `lease`. Frees the key once `lease` has
    /// no receivers.
    pub(super) async fn keep_alive(self: Arc<Self>, key: String, lease: watch::Sender<Option<Lease>>) {
        let mut revision = None;
        while !lease.is_closed() {
            let before = lease.borrow().clone();
            // A failed attempt leaves the published lease as it is, to run out by itself.
            let pause = match timeout(ATTEMPT_TIMEOUT, self.renew(&key, &mut revision, before)).await {
                Ok(Ok(renewed)) => {
                    let pause = if renewed.is_some() { HEARTBEAT_INTERVAL } else { RETRY_DELAY };
                    lease.send_replace(renewed);
                    pause
                }
                Ok(Err(error)) => {
                    tracing::debug!(key, "a lease could not be written: {error}");
                    // NATS may have restarted without its files, in which case this creates the bucket again.
                    _ = timeout(ATTEMPT_TIMEOUT, self.info()).await;
                    RETRY_DELAY
                }
                Err(_) => RETRY_DELAY,
            };
            tokio::select! {
                () = lease.closed() => {}
                () = sleep(pause) => {}
            }
        }
        if revision.is_some() {
            _ = timeout(ATTEMPT_TIMEOUT, self.keys.delete_expect_revision(&key, revision)).await;
        }
    }

    /// Makes one attempt to take or renew a lease. Returns `None` if another node holds it.
    ///
    /// `revision` is that of this node's last write to the key. A lease that has lapsed is never extended: it is taken
    /// again, with a later fencing token.
    async fn renew(&self, key: &str, revision: &mut Option<u64>, before: Option<Lease>) -> Outcome<Option<Lease>> {
        // The time is read before the write, so the lease ends here before the key can expire at the broker.
        let until = Instant::now() + LEASE_TTL - SAFETY_MARGIN;
        let mut is_unbroken = true;
        let mut written = self.write(key, *revision).await?;
        if written.is_none() {
            let entry = self.keys.entry(key).await?;
            // The key may be this node's at a revision that it never learned, if the reply to a write was lost.
            is_unbroken = entry.as_ref().is_some_and(|entry| entry.value == self.holder_id);
            let is_free = entry.as_ref().is_none_or(|entry| entry.operation != Operation::Put);
            if is_unbroken || is_free {
                // Revision 0 means that the key must not exist.
                written = self.write(key, Some(entry.map_or(0, |entry| entry.revision))).await?;
            }
        }
        *revision = written;
        let Some(revision) = written else { return Ok(None) };
        if let Some(Lease { term, valid }) = before.filter(|lease| is_unbroken && Instant::now() < lease.valid.end) {
            return Ok(Some(Lease { term, valid: valid.start..until }));
        }
        // This is a new lease. A bucket that is younger than a lease may have replaced a lost one whose holders are
        // still acting, so the lease starts only once all of theirs must have run out.
        let Info { created, state, .. } = self.info().await?;
        let age = Duration::try_from(state.last_timestamp - created).unwrap_or_default();
        let term = Term { era: (state.last_timestamp.unix_timestamp_nanos() / 1_000_000) as i64, revision };
        Ok(Some(Lease { term, valid: Instant::now() + LEASE_TTL.saturating_sub(age)..until }))
    }

    /// Writes the key if it is at the `expected` revision, and returns the new one. Does nothing without `expected`.
    async fn write(&self, key: &str, expected: Option<u64>) -> Outcome<Option<u64>> {
        let Some(expected) = expected else { return Ok(None) };
        match self.keys.update(key, self.holder_id.clone(), expected).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(None),
            outcome => Ok(Some(outcome?)),
        }
    }

    /// Fetches the state of the bucket's stream, creating the stream if it is missing.
    async fn info(&self) -> Outcome<Info> {
        Ok(self.context.get_or_create_stream(&self.config).await?.cached_info().clone())
    }
}
