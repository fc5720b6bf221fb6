//! Failover between several servers of one world: which server is in use, and fetching files from that one.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use enfilade_assets::source::{Blob, Files, FolderSignatures, Watcher};
use enfilade_messages::Result;

use super::ServerUrl;
use super::admin::HttpClient;

pub(super) struct Servers {
    pub http_clients: Vec<HttpClient>,
    current: AtomicUsize,
}

impl Servers {
    /// Lists the servers. The `spares` are given the room and the token of `first`.
    pub(super) fn new(first: &ServerUrl, spares: &[ServerUrl], uses_proxy: bool) -> Result<Arc<Self>> {
        let http_clients =
            std::iter::once(first).chain(spares).map(|url| HttpClient::new(first.moved_to(url), uses_proxy));
        Ok(Arc::new(Self { http_clients: http_clients.collect::<Result<_>>()?, current: AtomicUsize::new(0) }))
    }

    pub(super) fn current(&self) -> &HttpClient {
        &self.http_clients[self.current.load(Ordering::Relaxed)]
    }

    /// Makes the server with this index the current one. Only the transport calls this.
    pub(super) fn select(&self, index: usize) {
        self.current.store(index, Ordering::Relaxed);
    }

    /// Rewrites a URL on any of the servers to the same path on the current one. Other URLs are unchanged.
    fn relocate(&self, url: &str) -> String {
        // One server's base may be a prefix of another's. The longest match leaves the shortest path.
        let paths = self.http_clients.iter().filter_map(|client| url.strip_prefix(client.url.base()));
        let path = paths.min_by_key(|path| path.len());
        path.map_or(url.to_owned(), |path| format!("{}{path}", self.current().url.base()))
    }
}

/// Fetches files from the current server, so that a world's URLs stay the same after a failover.
pub(super) struct FailoverFiles {
    pub files: Arc<dyn Files>,
    pub servers: Arc<Servers>,
}

impl Files for FailoverFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        self.files.open(&self.servers.relocate(url))
    }

    fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        self.files.fetch(&self.servers.relocate(url), watcher)
    }

    fn doubt(&self, url: &str) -> bool {
        self.files.doubt(&self.servers.relocate(url))
    }

    fn renew(&self) {
        self.files.renew();
    }

    fn folder_signatures(&self) -> Option<FolderSignatures> {
        self.files.folder_signatures()
    }
}
