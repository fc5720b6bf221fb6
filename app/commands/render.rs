//! `enfilade render`

use std::path::PathBuf;

use enfilade_messages::Result;

use crate::cli::Corrections;
use crate::painter::{Choice, Painter, Workload, check_names};
use crate::session::Session;
use crate::view::View;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Also write depth along the view axis: metres as f32 in a .npy, or millimetres as u16 in a .png
    #[arg(long, value_name = "OUT")]
    depth: Option<PathBuf>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    renderer: Choice,
}

pub(crate) fn run(session: &Session, args: &Args) -> Result<()> {
    check_names(&args.output, args.depth.as_deref())?;
    let frame = args.view.frame(session, &args.corrections.of(&args.target))?;
    Painter::new(&args.renderer, Workload::One, &session.library)?.save(&frame, &args.output, args.depth.as_deref())
}
