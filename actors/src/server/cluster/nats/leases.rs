//! Leases, as keys in a bucket whose entries expire. Each write names the revision that it replaces, so only one node can take a
//! key, and none can renew one that it has lost.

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
/// How long before its key could expire a holder stops acting, for clocks that differ in pace and for a tick to end.
const SAFETY_MARGIN: Duration = Duration::from_millis(500);
/// How long one attempt may take.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(1);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

pub(super) struct Bucket {
    context: Context,
    config: Config,
    keys: Store,
    /// The value of this node's keys.
    holder_id: Bytes,
}

impl Bucket {
    pub(super) async fn open(client: Client, replicas: usize, NodeId(node): NodeId) -> Outcome<Arc<Self>> {
        // NATS 2.9 cannot make a bucket as this client asks for one, but a bucket is only such a stream.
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

    /// Keeps `lease` up for as long as anybody looks at it, and then frees the key.
    pub(super) async fn keep_alive(self: Arc<Self>, key: String, lease: watch::Sender<Option<Lease>>) {
        let mut revision = None;
        while !lease.is_closed() {
            let before = lease.borrow().clone();
            let pause = match timeout(ATTEMPT_TIMEOUT, self.renew(&key, &mut revision, before)).await {
                Ok(Ok(now)) => {
                    let pause = if now.is_some() { HEARTBEAT_INTERVAL } else { RETRY_DELAY };
                    lease.send_replace(now);
                    pause
                }
                Ok(Err(error)) => {
                    tracing::debug!(key, "a lease could not be written: {error}");
                    // NATS may have come back without its files.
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

    /// None if another has it. A lease that has lapsed is never prolonged: it is taken anew, under a later term.
    async fn renew(&self, key: &str, revision: &mut Option<u64>, before: Option<Lease>) -> Outcome<Option<Lease>> {
        let until = Instant::now() + LEASE_TTL - SAFETY_MARGIN;
        let mut is_unbroken = true;
        let written = match self.write(key, *revision).await? {
            Some(written) => Some(written),
            None => {
                let entry = self.keys.entry(key).await?;
                // The answer to a write of its own may have been lost.
                is_unbroken = entry.as_ref().is_some_and(|entry| entry.value == self.holder_id);
                let is_free = is_unbroken || entry.as_ref().is_none_or(|entry| entry.operation != Operation::Put);
                self.write(key, is_free.then(|| entry.map_or(0, |entry| entry.revision))).await?
            }
        };
        *revision = written;
        let Some(revision) = written else { return Ok(None) };
        if let Some(Lease { term, valid }) = before.filter(|it| is_unbroken && Instant::now() < it.valid.end) {
            return Ok(Some(Lease { term, valid: valid.start..until }));
        }
        // A bucket that is younger than a lease may stand in for one that was lost, whose holders have yet to find out.
        let Info { created, state, .. } = self.info().await?;
        let age = Duration::try_from(state.last_timestamp - created).unwrap_or_default();
        let term = Term { era: (state.last_timestamp.unix_timestamp_nanos() / 1_000_000) as i64, revision };
        Ok(Some(Lease { term, valid: Instant::now() + LEASE_TTL.saturating_sub(age)..until }))
    }

    /// The new revision, if there is an `expected` one and the key was at it.
    async fn write(&self, key: &str, expected: Option<u64>) -> Outcome<Option<u64>> {
        let Some(expected) = expected else { return Ok(None) };
        match self.keys.update(key, self.holder_id.clone(), expected).await {
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => Ok(None),
            outcome => Ok(Some(outcome?)),
        }
    }

    async fn info(&self) -> Outcome<Info> {
        Ok(self.context.get_or_create_stream(&self.config).await?.cached_info().clone())
    }
}
