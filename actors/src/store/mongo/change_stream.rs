//! Follows the change stream of the edits.
//!
//! Whoever hears the bell reads a room's edits whole. So a stream that is opened anew after an outage need only ring once,
//! and nothing is missed even if the outage has outlasted the oplog.

use std::time::Duration;

use mongodb::bson::{Document, doc};
use mongodb::sync::Collection;
use tokio::sync::watch;

/// How long one wait for a change lasts, and how long after a failure the stream is opened again.
const WAIT: Duration = Duration::from_secs(1);
const BACKOFF: Duration = Duration::from_millis(250);

/// Its thread ends once nobody is listening.
pub(super) fn watch_edits(edits: Collection<Document>) -> watch::Receiver<()> {
    let (bell, ears) = watch::channel(());
    let ring = move || {
        while !bell.is_closed() {
            if let Err(error) = follow(&edits, &bell) {
                tracing::debug!(cause = super::cause_of(&error), "the edits' change stream has failed");
                std::thread::sleep(BACKOFF);
            }
        }
    };
    if let Err(error) = std::thread::Builder::new().name("enfilade-changes".to_owned()).spawn(ring) {
        tracing::warn!(%error, "other servers' edits will not be heard of");
    }
    ears
}

fn follow(edits: &Collection<Document>, bell: &watch::Sender<()>) -> mongodb::error::Result<()> {
    let mut changes =
        edits.watch().pipeline([doc! { "$project": { "fullDocument": 0 } }]).max_await_time(WAIT).run()?;
    bell.send_replace(());
    while changes.is_alive() && !bell.is_closed() {
        changes.next_if_any()?.into_iter().for_each(|_| bell.send_replace(()));
    }
    Ok(())
}
