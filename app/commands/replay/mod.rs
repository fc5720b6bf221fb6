//! `enfilade replay`

use std::path::PathBuf;
use std::sync::Arc;

use enfilade_actors::{Divergence, LogReader, Replay, replay};
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, is_remote};
use enfilade_messages::log::{Record, Turn};
use enfilade_messages::{Code, Problem, Result};
use serde_json::json;

use crate::output::say;
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A log made with --record
    log: PathBuf,
    /// Stop after this tick
    #[arg(long, value_name = "TICK")]
    until: Option<u64>,
    /// Print the records as JSON lines, instead of verifying them
    #[arg(long, conflicts_with = "json")]
    dump: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(session: &Session, args: &Args) -> Result<()> {
    if args.dump {
        return dump(args);
    }
    let folder = LogReader::open(&args.log)?.header.folder.unwrap_or_default().into();
    let files = Arc::new(AsRecorded { folder, files: session.library.files.clone() });
    let library = Library { files, ..session.library.clone() };
    let Replay { ticks, messages, hash, complete, diverged } = replay(&args.log, &library, args.until)?;
    if args.json {
        say(
            json!({ "ticks": ticks, "messages": messages, "hash": hash.to_string(), "complete": complete, "diverged": diverged }),
        )?;
    } else if diverged.is_none() {
        let ending = if complete { "" } else { ", short of the run's end" };
        say(format_args!("verified {messages} messages in {ticks} ticks{ending}; hash {hash}"))?;
    }
    diverged.map_or(Ok(()), |Divergence { tick, actor, reason }| {
        Err(Problem::new(Code::Diverged, format!("{actor} diverged at tick {tick}: {reason}"))
            .in_file(args.log.display()))
    })
}

/// Finds a relative URL where it was when the log was recorded or, if it has gone from there, from here.
struct AsRecorded {
    folder: PathBuf,
    files: Arc<dyn Files>,
}

impl Files for AsRecorded {
    fn open(&self, url: &str) -> Result<Blob> {
        let then = self.folder.join(url);
        if !is_remote(url) && then.exists() { self.files.open(&then.to_string_lossy()) } else { self.files.open(url) }
    }
}

fn dump(args: &Args) -> Result<()> {
    let unprintable =
        |error: serde_json::Error| Problem::new(Code::BadLog, error.to_string()).in_file(args.log.display());
    for record in LogReader::open(&args.log)? {
        let record = record?;
        let (Record::Turn(Turn { tick, .. }) | Record::End { tick, .. }) = record;
        if args.until.is_some_and(|until| tick > until) {
            break;
        }
        say(serde_json::to_string(&record).map_err(unprintable)?)?;
    }
    Ok(())
}
