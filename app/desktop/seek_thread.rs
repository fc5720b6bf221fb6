//! Seeks in a recorded log, on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use enfilade_actors::Playback;
use enfilade_explorer::{LogSeeker, poll_task};
use enfilade_messages::Result;
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;

use crate::app_context::thread_start_failed;
use crate::background_thread;
use crate::output::warn;

/// The thread that owns a log's playback. It ends when this is dropped.
pub(super) struct SeekThread {
    seeks: SyncSender<Seek>,
    results: Receiver<Result<Arc<Snapshot>>>,
}

struct Seek {
    tick: u64,
    wanted: Vec<ContentHash>,
}

impl SeekThread {
    pub(super) fn spawn(mut playback: Playback) -> Result<Self> {
        let (seeks, asked) = sync_channel(1);
        let (found, results) = sync_channel(1);
        let answer_seeks = move || {
            for Seek { tick, wanted } in asked {
                playback.want(wanted);
                _ = found.send(playback.seek(tick));
                warn(&playback.take_warnings());
            }
        };
        background_thread::spawn("enfilade-seek", answer_seeks).map_err(thread_start_failed)?;
        Ok(Self { seeks, results })
    }
}

impl LogSeeker for SeekThread {
    fn start(&mut self, tick: u64, wanted: Vec<ContentHash>) -> bool {
        self.seeks.try_send(Seek { tick, wanted }).is_ok()
    }

    fn finish(&mut self) -> Option<Result<Arc<Snapshot>>> {
        poll_task(&self.results)
    }
}
