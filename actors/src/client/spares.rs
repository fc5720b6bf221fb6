//! Several servers of one world, and which of them a client is with.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use enfilade_assets::source::{Blob, Files, Watcher};
use enfilade_messages::Result;

use super::ServerUrl;

pub(super) struct Servers {
    pub urls: Vec<ServerUrl>,
    current: AtomicUsize,
}

impl Servers {
    /// The spares take the first one's room and its token.
    pub(super) fn new(first: &ServerUrl, spares: &[ServerUrl]) -> Self {
        let urls = std::iter::once(first).chain(spares).map(|url| first.moved_to(url));
        Self { urls: urls.collect(), current: AtomicUsize::new(0) }
    }

    pub(super) fn current(&self) -> usize {
        self.current.load(Ordering::Relaxed)
    }

    /// Turns to the next. Only the one task that dials does this.
    pub(super) fn move_on(&self) {
        self.current.store((self.current() + 1) % self.urls.len(), Ordering::Relaxed);
    }

    /// Where a file of any of them is on the current one.
    fn relocate(&self, url: &str) -> String {
        let path = self.urls.iter().filter_map(|server| url.strip_prefix(server.base())).min_by_key(|path| path.len());
        path.map_or(url.to_owned(), |path| format!("{}{path}", self.urls[self.current()].base()))
    }
}

/// Fetches from the current server, so that a world keeps its URLs whichever that is.
pub(super) struct Relocated {
    pub files: Arc<dyn Files>,
    pub servers: Arc<Servers>,
}

impl Files for Relocated {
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
