//! Steps a runtime, and keeps its events and the visitor's trace.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_actors::{Options, Runtime};
use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::fault::Fault;
use enfilade_messages::snapshot::Snapshot;
use serde_json::json;

use crate::output::{unwritable, warn_of};
use crate::session::{ME, Session};

pub(super) struct Stepper {
    pub events: Vec<TimedEvent>,
    runtime: Runtime,
    tokio: tokio::runtime::Runtime,
    trace: Option<(PathBuf, BufWriter<File>)>,
    traced_tick: Option<u64>,
}

impl Stepper {
    pub(super) fn start(session: &Session, options: Options, trace: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| {
            File::create(path)
                .map(|file| (path.to_owned(), BufWriter::new(file)))
                .map_err(|error| unwritable(path, error))
        };
        let trace = trace.map(create).transpose()?;
        let (tokio, runtime) = session.start(options)?;
        runtime.link().send(Command::Join(ME));
        Ok(Self { events: Vec::new(), runtime, tokio, trace, traced_tick: None })
    }

    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.runtime.link().snapshot()
    }

    pub(super) fn send(&self, command: Command) {
        self.runtime.link().send(command);
    }

    /// Carries out commands and loads, with no tick.
    pub(super) fn settle(&mut self) -> Result<()> {
        let settled = self.tokio.block_on(self.runtime.settle());
        self.observe().and(settled)
    }

    pub(super) fn tick(&mut self) -> Result<()> {
        let stepped = self.tokio.block_on(self.runtime.step());
        self.observe().and(stepped)
    }

    pub(super) fn unfired_faults(&self) -> Result<Vec<Fault>> {
        self.tokio.block_on(self.runtime.unfired_faults())
    }

    pub(super) fn finish(self) -> Result<()> {
        self.tokio.block_on(self.runtime.shut_down())?;
        self.trace.map_or(Ok(()), |(path, mut file)| file.flush().map_err(|error| unwritable(&path, error)))
    }

    fn observe(&mut self) -> Result<()> {
        let snapshot = self.snapshot();
        self.events.extend(self.runtime.link().take_events().inspect(|timed| warn_of(&timed.event, &snapshot)));
        let (Some((path, file)), Some(visitor)) = (&mut self.trace, snapshot.visitor(ME)) else { return Ok(()) };
        if self.traced_tick.replace(snapshot.tick) == Some(snapshot.tick) {
            return Ok(());
        }
        let position = visitor.current.pose.position;
        let world = visitor.placement.transform_point3(position);
        let line = json!({ "tick": snapshot.tick, "space": visitor.space.id, "position": position, "world": world });
        writeln!(file, "{line}").map_err(|error| unwritable(path, error))
    }
}
