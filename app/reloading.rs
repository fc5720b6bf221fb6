//! Hot reloading: watches the local files of the loaded objects, and tells the runtime to reload any that changes.

use std::collections::BTreeMap;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use enfilade_actors::Link;
use enfilade_assets::source::is_remote;
use enfilade_messages::command::Command;

use crate::background_thread;

/// How often files are checked. They are polled, since editors replace them in ways that notifications lose track of.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(300);

/// A thread that watches files until this value is dropped.
pub(crate) struct Watcher {
    _alive: Sender<()>,
}

impl Watcher {
    pub(crate) fn start(link: Link) -> Self {
        let (alive, dropped) = channel();
        let mut stamps = BTreeMap::new();
        let watch = move || loop {
            let snapshot = link.snapshot();
            let before = std::mem::take(&mut stamps);
            let requests = snapshot.spaces.iter().flat_map(|space| &space.place.object_defs().requests);
            for url in requests.filter_map(|request| request.url()).filter(|url| !is_remote(url)) {
                let stamp = std::fs::metadata(url).ok().map(|file| (file.modified().ok(), file.len()));
                let has_changed = stamp.is_some() && before.get(url).is_some_and(|old| *old != stamp);
                // Several objects may share a file, which is reloaded only once.
                if stamps.insert(url.to_owned(), stamp).is_none() && has_changed {
                    link.send(Command::Reload(Some(url.to_owned())));
                }
            }
            drop(snapshot);
            if dropped.recv_timeout(POLL_INTERVAL) != Err(RecvTimeoutError::Timeout) {
                return;
            }
        };
        if let Err(error) = background_thread::spawn("enfilade-watch", watch) {
            tracing::warn!(%error, "changed files will not be loaded again");
        }
        Self { _alive: alive }
    }
}
