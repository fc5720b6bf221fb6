//! `enfilade render`: draws one picture, or every frame of a camera path, with no window.

mod frame_sink;
mod path;
mod shots;

use std::path::PathBuf;

use enfilade_core::agent::check_picture_names;
use enfilade_messages::Result;

use self::frame_sink::FrameSink;
use crate::app_context::AppContext;
use crate::cli::{Corrections, number_in};
use crate::headless_renderer::{HeadlessRenderer, RendererArgs, Workload};
use crate::output::ProgressBar;
use crate::view::ViewArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// The picture to write. With --path, a video (.mp4, .webm, .mkv, .mov, .gif), a folder, or a .png to be numbered
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Also write depth along the view axis: metres as f32 in a .npy, or millimetres as u16 in a .png
    #[arg(long, value_name = "OUT")]
    depth: Option<PathBuf>,
    /// Follow a camera path: the id of one of the space's cinematics, a file of them, or a nerfstudio transforms.json
    #[arg(long, value_name = "FILE", conflicts_with_all = ["depth", "eye", "look_at"])]
    path: Option<String>,
    /// Which of that file's cinematics [default: the first]
    #[arg(long, value_name = "ID", requires = "path")]
    cinematic: Option<String>,
    /// Its frames a second
    #[arg(long, default_value_t = 30.0, requires = "path", value_parser = |text: &str| number_in(text, 0.01, 240.0))]
    fps: f64,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    renderer: RendererArgs,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    let target = args.corrections.of(&args.target);
    let Some(path) = &args.path else {
        check_picture_names(&args.output, args.depth.as_deref())?;
        let scene = args.view.load(app_context, &target)?;
        let mut renderer = HeadlessRenderer::new(&args.renderer, Workload::One, &app_context.library)?;
        return renderer.save(&scene.frame(scene.base.camera, 0.0), &args.output, args.depth.as_deref());
    };
    let mut frame_sink = FrameSink::new(&args.output, args.fps, &app_context.library.catalogue.ffmpeg)?;
    let scene = args.view.load(app_context, &target)?;
    let cameras = path::cameras(&app_context.library, &scene, path, args)?;
    let mut renderer = HeadlessRenderer::new(&args.renderer, Workload::Many, &app_context.library)?;
    let bar = ProgressBar::new();
    for (index, camera) in cameras.iter().enumerate() {
        let frame = scene.frame(*camera, index as f64 / args.fps);
        frame_sink.add(&renderer.picture(&frame)?)?;
        bar.show("Drawing", (index + 1) as f32 / cameras.len() as f32);
    }
    frame_sink.finish()
}
