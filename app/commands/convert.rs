//! `enfilade convert`: writes a splat file in another format.

use std::path::Path;

use enfilade_assets::dropped_note;
use enfilade_messages::Result;
use enfilade_processing::write::streamed::{Options, StreamedSet};
use enfilade_processing::write::{Converted, Destination, Output, convert};

use crate::app_context::AppContext;
use crate::output::{ProgressBar, say, warn, write_file, write_streamed_set};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file
    input: String,
    /// What to write: a name that ends in .ply, .spz, .splat or .sog; or FOLDER/lod-meta.json, for a streamed SOG
    output: String,
    /// Write the file even if that visibly damages the capture
    #[arg(long)]
    lossy: bool,
    /// Record that it was trained with antialiasing
    #[arg(long)]
    antialiased: bool,
}

pub(crate) fn run(app_context: &AppContext, Args { input, output, lossy, antialiased }: &Args) -> Result<()> {
    let path = Path::new(output);
    let is_streamed = path.file_name().is_some_and(|name| name == StreamedSet::INDEX_NAME);
    let format = (!is_streamed).then(|| Output::for_name(output)).transpose()?;
    let capture = app_context.library.capture(input)?.antialiased(antialiased.then_some(true));
    let bar = ProgressBar::new();
    let Converted { summary, warnings } = if let Some(format) = format {
        let format = if *lossy { format.lossy() } else { format };
        let progress = |written, all| bar.show("Writing", written as f32 / all as f32);
        write_file(path, |out| convert(&capture, format, Destination { name: output, out }, progress))?
    } else {
        let options =
            Options { name: output, is_lossy: *lossy, temporary_folder: app_context.library.cache.as_deref() };
        let progress = |done| {
            bar.show("Writing", done);
            Ok(())
        };
        write_streamed_set(path, || StreamedSet::encode(&capture, options, &progress)?.into_result())?
    };
    drop(bar);
    warn(dropped_note(summary.dropped).map(|note| note.in_file(input)).iter().chain(&warnings));
    say(format_args!("wrote {} splats to {output}", summary.count))
}
