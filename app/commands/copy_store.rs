//! `enfilade copy-store`: copies all that a server's store holds into an empty one.

use std::path::PathBuf;

use enfilade_actors::Contents;
use enfilade_messages::{Code, Problem, Result};

use crate::output::say;
use crate::stores::OpenStore;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The path of a SQLite file, or a MongoDB URL
    from: PathBuf,
    /// Another, which must be new or empty
    to: PathBuf,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let from = OpenStore::open_read_only(&args.from)?;
    let contents = from.store.export()?;
    // MongoDB opens a misspelt database as an empty one, so an empty source is taken for a mistake.
    if contents == Contents::default() {
        return Err(Problem::new(Code::Empty, "there is nothing in it to copy; check its name").in_file(from.name));
    }
    let to = OpenStore::open_exclusive(&args.to)?;
    if !to.store.import(&contents)? {
        return Err(Problem::new(Code::Taken, "it has something in it already; name a new one").in_file(to.name));
    }
    if let Some(world) = from.store.world()? {
        to.store.set_world(&world)?;
    }
    let Contents { visitors, edits, audit, .. } = contents;
    let visitors = visitors.len();
    let edits = edits.values().map(Vec::len).sum::<usize>();
    let entries = audit.len();
    say(format_args!("copied to {}; visitors: {visitors}, edits: {edits}, audit entries: {entries}", to.name))
}
