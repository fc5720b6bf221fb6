//! `enfilade convert`: writes a splat file in another format.

use std::path::Path;

use enfilade_assets::dropped_note;
use enfilade_messages::Result;
use enfilade_processing::write::{Converted, Destination, Output, convert};

use crate::app_context::AppContext;
use crate::output::{ProgressBar, say, warn, write_file};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file
    input: String,
    /// What to write: a name that ends in .ply, .spz or .splat
    output: String,
    /// Write the file even if that visibly damages the capture
    #[arg(long)]
    lossy: bool,
    /// Record that it was trained with antialiasing
    #[arg(long)]
    antialiased: bool,
}

pub(crate) fn run(app_context: &AppContext, Args { input, output, lossy, antialiased }: &Args) -> Result<()> {
    let format = Output::for_name(output)?;
    let format = if *lossy { format.lossy() } else { format };
    let capture = app_context.library.capture(input)?.antialiased(antialiased.then_some(true));
    let bar = ProgressBar::new();
    let progress = move |written, all| bar.show("Writing", written as f32 / all as f32);
    let Converted { summary, warnings } =
        write_file(Path::new(output), |out| convert(&capture, format, Destination { name: output, out }, progress))?;
    warn(dropped_note(summary.dropped).map(|note| note.in_file(input)).iter().chain(&warnings));
    say(format_args!("wrote {} splats to {output}", summary.count))
}
