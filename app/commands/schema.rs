//! `enfilade schema`: prints the JSON Schema of a space file or a world file.

use enfilade_messages::Result;
use enfilade_messages::definition::{SpaceFile, WorldFile};
use schemars::schema_for;

use crate::output::say;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which format
    #[arg(value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Space,
    World,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let schema = match args.format {
        Format::Space => schema_for!(SpaceFile),
        Format::World => schema_for!(WorldFile),
    };
    say(format_args!("{:#}", schema.as_value()))
}
