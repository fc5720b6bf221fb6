//! The [`Broker`] on NATS, and the only code that speaks NATS.
//!
//! Broadcasts go to the subject `enfilade.<version>.<cluster>.all`. Messages for one node have its id in place of
//! `all`.

mod address;
mod leases;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use address::Address;
use async_nats::connection::State;
use async_nats::{Client, Event};
use enfilade_messages::Result;
use futures_util::StreamExt;
use leases::Bucket;
use tokio::sync::watch;

use super::{Broker, Connection, Lease, NodeId};

/// The version of the protocol between nodes. Nodes of different versions do not receive each other's messages.
const PROTOCOL_VERSION: u32 = 2;
/// How many messages may wait to be sent.
const MAX_QUEUED: usize = 4096;
/// How soon a failed operation is tried again.
const RETRY_DELAY: Duration = Duration::from_millis(100);

struct Nats {
    client: Client,
    cluster: String,
    bucket: Arc<Bucket>,
    outbox: flume::Sender<(String, Vec<u8>)>,
}

pub(super) async fn connect(url: &str, cluster: &str, node: NodeId) -> Result<Connection> {
    crate::tls::choose_provider();
    let address = Address::parse(url)?;
    let options = (address.options.clone())
        .name("Enfilade")
        .ping_interval(Duration::from_secs(1))
        .connection_timeout(Duration::from_secs(3))
        .reconnect_delay_callback(|attempts| RETRY_DELAY * attempts.saturating_sub(1).min(3) as u32)
        .event_callback(async |event| match event {
            Event::Connected | Event::Closed | Event::ClientError(_) => tracing::debug!("NATS: {event}"),
            event => tracing::warn!("NATS: {event}"),
        });
    let client = options.connect(address.server.clone()).await.map_err(|error| address.failure(error))?;
    let bucket = Bucket::open(client.clone(), address.replicas, node).await.map_err(|cause| address.failure(cause))?;

    let subscribe = async |to| client.subscribe(subject(cluster, to)).await.map_err(|error| address.failure(error));
    let messages = futures_util::stream::select(subscribe(None).await?, subscribe(Some(node)).await?);
    // Publishing can wait and `post` must not, so a task publishes from a bounded queue.
    let (outbox, queued) = flume::bounded::<(String, Vec<u8>)>(MAX_QUEUED);
    let sender = client.clone();
    tokio::spawn(async move {
        while let Ok((subject, message)) = queued.recv_async().await {
            if let Err(error) = sender.publish(subject, message.into()).await {
                tracing::debug!("NATS: {error}");
            }
        }
    });
    let nats = Nats { client, cluster: cluster.to_owned(), bucket, outbox };
    Ok((Box::new(nats), messages.map(|message| message.payload).boxed()))
}

fn subject(cluster: &str, to: Option<NodeId>) -> String {
    let to = to.map_or("all".to_owned(), |NodeId(id)| format!("{id:x}"));
    format!("enfilade.{PROTOCOL_VERSION}.{cluster}.{to}")
}

impl Broker for Nats {
    fn post(&self, to: Option<NodeId>, message: Vec<u8>) {
        // A disconnected client would buffer the message and send it on reconnecting, when it is stale.
        if self.client.connection_state() == State::Connected {
            _ = self.outbox.try_send((subject(&self.cluster, to), message));
        }
    }

    fn lease(&self, key: &str) -> watch::Receiver<Option<Lease>> {
        let (sender, receiver) = watch::channel(None);
        tokio::spawn(self.bucket.clone().keep_alive(format!("{}.{key}", self.cluster), sender));
        receiver
    }

    fn traffic(&self) -> [u64; 2] {
        let statistics = self.client.statistics();
        [statistics.in_bytes.load(Relaxed), statistics.out_bytes.load(Relaxed)]
    }
}
