//! Follows MongoDB's change stream of the edits, so that a server learns of other servers' edits.
//!
//! A notification carries no data: the receiver reads a room's edits whole. So a stream that is reopened after an
//! outage need only notify once, and nothing is missed even if the outage has outlasted the oplog.

use std::time::Duration;

use mongodb::bson::{Document, doc};
use mongodb::sync::Collection;
use tokio::sync::watch;

/// How long one wait for a change lasts.
const WAIT: Duration = Duration::from_secs(1);
/// How long after a failure the stream is opened again.
const BACKOFF: Duration = Duration::from_millis(250);

/// Starts a thread that follows the stream. The thread ends once every receiver has been dropped.
pub(super) fn watch_edits(edits: Collection<Document>) -> watch::Receiver<()> {
    let (sender, receiver) = watch::channel(());
    let run = move || {
        while !sender.is_closed() {
            if let Err(error) = follow(&edits, &sender) {
                tracing::debug!(cause = super::cause_of(&error), "the edits' change stream has failed");
                std::thread::sleep(BACKOFF);
            }
        }
    };
    if let Err(error) = std::thread::Builder::new().name("enfilade-changes".to_owned()).spawn(run) {
        tracing::warn!(%error, "other servers' edits will not be heard of");
    }
    receiver
}

fn follow(edits: &Collection<Document>, sender: &watch::Sender<()>) -> mongodb::error::Result<()> {
    let mut changes =
        edits.watch().pipeline([doc! { "$project": { "fullDocument": 0 } }]).max_await_time(WAIT).run()?;
    // Edits may have changed while no stream was open.
    sender.send_replace(());
    while changes.is_alive() && !sender.is_closed() {
        if changes.next_if_any()?.is_some() {
            sender.send_replace(());
        }
    }
    Ok(())
}
