//! Serves the router on a TCP listener, within the limits on connections.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Extension;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::access::Listening;
use super::{Limits, Server};
use enfilade_core::executor::BoxFuture;

/// A request's head is refused if it has not ended once this much has been read. A single read can take in more.
const MAX_HEAD_BYTES: usize = 32 << 10;

impl Server {
    /// Serves [every route](Self::router) for ever. Unlike a host's own listener, it enforces the limits on connections
    /// and on the time that a request's head may take. Dropping the future drops all connections but the sessions'.
    pub async fn listen(&self, listener: TcpListener) -> std::convert::Infallible {
        self.listen_boxed(listener).await
    }

    fn listen_boxed(&self, listener: TcpListener) -> BoxFuture<'_, std::convert::Infallible> {
        Box::pin(async move {
            let router = self.router();
            let limits = self.options().limits;
            let limiter = Arc::<ConnectionLimiter>::default();
            let is_on_loopback = listener.local_addr().is_ok_and(|address| address.ip().to_canonical().is_loopback());
            let router =
                router.layer(Extension(if is_on_loopback { Listening::OnLoopback } else { Listening::OnNetwork }));
            let mut connections = JoinSet::new();
            loop {
                let Ok((stream, peer)) = listener.accept().await else {
                    // The process has most likely run out of file descriptors.
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                };
                while connections.try_join_next().is_some() {}
                let Some(guard) = limiter.admit(peer.ip(), &limits) else {
                    self.0.room_services.metrics.count_turned_away();
                    continue;
                };
                _ = stream.set_nodelay(true);
                let service = TowerToHyperService::new(tower_layer::Layer::layer(&Extension(guard), router.clone()));
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(limits.handshake()).max_buf_size(MAX_HEAD_BYTES);
                connections.spawn(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
            }
        })
    }
}

#[derive(Default)]
struct ConnectionLimiter(Mutex<ConnectionCounts>);

#[derive(Default)]
struct ConnectionCounts {
    total: usize,
    by_source: BTreeMap<IpAddr, usize>,
}

/// A connection counts against the limits until every clone of its guard has been dropped.
#[derive(Clone)]
pub(super) struct ConnectionGuard {
    _slot: Arc<ConnectionSlot>,
}

struct ConnectionSlot {
    limiter: Arc<ConnectionLimiter>,
    source: IpAddr,
}

impl ConnectionLimiter {
    fn admit(self: &Arc<Self>, peer: IpAddr, limits: &Limits) -> Option<ConnectionGuard> {
        let source = match peer.to_canonical() {
            // Whoever has one IPv6 address has all of its /64.
            IpAddr::V6(address) if !address.is_loopback() => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let ConnectionCounts { total, by_source } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_over_limit =
            !source.is_loopback() && by_source.get(&source).is_some_and(|&count| count >= limits.per_address);
        if is_over_limit || *total >= 2 * limits.visitors {
            return None;
        }
        *total += 1;
        *by_source.entry(source).or_default() += 1;
        Some(ConnectionGuard { _slot: Arc::new(ConnectionSlot { limiter: self.clone(), source }) })
    }
}

impl Drop for ConnectionSlot {
    fn drop(&mut self) {
        let ConnectionCounts { total, by_source } = &mut *self.limiter.0.lock().unwrap_or_else(PoisonError::into_inner);
        *total -= 1;
        if let Some(others @ 1..) = by_source.remove(&self.source).map(|count| count - 1) {
            by_source.insert(self.source, others);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_cannot_take_every_connection() {
        let limiter = Arc::<ConnectionLimiter>::default();
        let limits = Limits { visitors: 4, per_address: 2, ..Limits::default() };
        let admit = |address: &str| limiter.admit(address.parse().unwrap(), &limits);
        let mut guards = Vec::from_iter(["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "2001:db8::2"].map(admit));
        assert!(guards.iter().all(Option::is_some) && admit("192.0.2.1").is_none() && admit("2001:db8::3").is_none());
        guards.extend(["127.0.0.1"; 4].map(admit));
        assert!(guards.iter().all(Option::is_some) && admit("127.0.0.1").is_none() && admit("192.0.2.2").is_none());
        guards.clear();
        assert!(admit("192.0.2.1").is_some() && limiter.0.lock().unwrap().by_source.is_empty());
    }
}
