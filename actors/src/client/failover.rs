//! Several servers of one world, and which of them a client is with.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use enfilade_assets::source::{Blob, Files, Watcher};
use enfilade_messages::Result;

use super::ServerUrl;
use super::admin::HttpClient;

pub(super) struct Servers {
    pub http_clients: Vec<HttpClient>,
    current: AtomicUsize,
}

impl Servers {
    /// The spares take the first one's room and its token.
    pub(super) fn new(first: &ServerUrl, spares: &[ServerUrl], uses_proxy: bool) -> Result<Arc<Self>> {
        let http_clients =
            std::iter::once(first).chain(spares).map(|url| HttpClient::new(first.moved_to(url), uses_proxy));
        Ok(Arc::new(Self { http_clients: http_clients.collect::<Result<_>>()?, current: AtomicUsize::new(0) }))
    }

    pub(super) fn current(&self) -> &HttpClient {
        &self.http_clients[self.current.load(Ordering::Relaxed) % self.http_clients.len()]
    }

    /// Turns to the next. Only the one task that dials does this.
    pub(super) fn fail_over(&self) {
        self.current.fetch_add(1, Ordering::Relaxed);
    }

    /// Where a file of any of them is on the current one.
    fn relocate(&self, url: &str) -> String {
        let path =
            self.http_clients.iter().filter_map(|it| url.strip_prefix(it.url.base())).min_by_key(|path| path.len());
        path.map_or(url.to_owned(), |path| format!("{}{path}", self.current().url.base()))
    }
}

/// Fetches from the current server, so that a world keeps its URLs whichever that is.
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
}
