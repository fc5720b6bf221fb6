//! `enfilade bench`

use std::f64::consts::TAU;
use std::time::Instant;

use enfilade_messages::Result;
use enfilade_render::{Frame, Memory, Renderer, reference};
use glam::{DMat3, DVec3};
use serde_json::json;

use crate::cli::Corrections;
use crate::output::{ProgressBar, say};
use crate::painter::{Choice, Painter};
use crate::session::Session;
use crate::view::View;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// How many frames to time: one full turn on the spot or, with --eye, the same view again and again
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    frames: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    renderer: Choice,
}

pub(crate) fn run(session: &Session, args: &Args) -> Result<()> {
    let start = Instant::now();
    let first = args.view.frame(session, &args.corrections.of(&args.target))?;
    let load_ms = millis_since(start);

    let start = Instant::now();
    let mut painter = Painter::new(&args.renderer)?;
    let target = match &mut painter {
        Painter::Gpu(_, renderer) => Some(renderer.prepare(&first).and_then(|()| renderer.target(first.camera.size))?),
        Painter::Cpu => None,
    };
    let mut draw = |frame: &Frame| match (&mut painter, &target) {
        (Painter::Gpu(gpu, renderer), Some(target)) => {
            renderer.forget_frame();
            renderer.draw(frame, target, Renderer::PICTURE_FORMAT);
            gpu.wait()
        }
        _ => Ok(_ = std::hint::black_box(reference::draw(frame))),
    };
    draw(&first)?;
    let warmup_ms = millis_since(start);

    let (bar, mut times) = (ProgressBar::new(), Vec::new());
    for index in 0..args.frames {
        let done = f64::from(index) / f64::from(args.frames);
        let frame = if args.view.eye.is_some() { first.clone() } else { turned(&first, TAU * done) };
        let start = Instant::now();
        draw(&frame)?;
        times.push(millis_since(start));
        bar.show("Drawing", done as f32);
    }
    drop(bar);
    times.sort_by(f64::total_cmp);
    let [median, p99] = [0.5, 0.99].map(|rank| times[(times.len() as f64 * rank) as usize]);

    let splats: usize = first.instances.iter().map(|instance| instance.cloud.splats.len()).sum();
    let (adapter, Memory { resident, working }) = match &painter {
        Painter::Gpu(gpu, renderer) => (gpu.adapter.get_info().name, renderer.memory()),
        Painter::Cpu => ("cpu".to_owned(), Memory { resident: 0, working: 0 }),
    };
    if args.json {
        return say(json!({
            "adapter": adapter,
            "splats": splats,
            "loadMs": load_ms,
            "warmupMs": warmup_ms,
            "frameMs": { "median": median, "p99": p99 },
            "gpuBytes": resident,
            "gpuWorkingBytes": working,
        }));
    }
    let each = |bytes: u64| bytes as f64 / splats.max(1) as f64;
    say(format_args!("adapter  {adapter}"))?;
    say(format_args!("splats   {splats}"))?;
    say(format_args!("load     {load_ms:.0} ms, then {warmup_ms:.0} ms to open the device, upload and draw once"))?;
    say(format_args!("frame    {median:.2} ms median, {p99:.2} ms p99"))?;
    say(format_args!(
        "GPU      {:.1} bytes a splat resident, {:.1} more for projecting and sorting",
        each(resident),
        each(working)
    ))
}

/// The frame with its camera turned about its own upright axis.
fn turned(frame: &Frame, radians: f64) -> Frame {
    let mut frame = frame.clone();
    frame.camera.scene_from_camera.matrix3 *= DMat3::from_axis_angle(DVec3::Y, radians);
    frame
}

fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}
