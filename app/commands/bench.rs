//! `enfilade bench`: times the loading of a target and the drawing of its frames.

use std::f64::consts::TAU;
use std::hint::black_box;
use std::time::{Duration, Instant};

use enfilade_messages::Result;
use enfilade_render::{Camera, Frame, Memory, Renderer, reference};
use glam::{DMat3, DVec3};
use serde_json::json;

use crate::app_context::AppContext;
use crate::cli::Corrections;
use crate::headless_renderer::{Engine, HeadlessRenderer, RendererArgs, Workload};
use crate::output::{ProgressBar, say};
use crate::view::ViewArgs;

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
    view: ViewArgs,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    renderer: RendererArgs,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    let start = Instant::now();
    let scene = args.view.load(app_context, &args.corrections.of(&args.target))?;
    let mut load_ms = millis_since(start);

    let start = Instant::now();
    let mut renderer = HeadlessRenderer::new(&args.renderer, Workload::Many, &app_context.library)?;
    let opening_ms = millis_since(start);
    let start = Instant::now();
    let first = renderer.load_pieces(&scene.frame(scene.base.camera, 0.0))?;
    load_ms += millis_since(start);

    let start = Instant::now();
    let mut target = None;
    time_frame(&mut renderer.engine, &first, &mut target)?;
    let warmup_ms = opening_ms + millis_since(start);

    let bar = ProgressBar::new();
    let mut samples = Vec::new();
    // These are the models and the draw calls of the frame with the most models.
    let mut most = (0, 0);
    for index in 0..args.frames {
        let done = f64::from(index) / f64::from(args.frames);
        let frame = if args.view.eye.is_some() {
            first.clone()
        } else {
            renderer.load_pieces(&scene.frame(turned(first.camera, TAU * done), 0.0))?
        };
        samples.push(time_frame(&mut renderer.engine, &frame, &mut target)?);
        most = most.max((frame.mesh_instances.len(), frame.draw_calls()));
        bar.show("Drawing", done as f32);
    }
    drop(bar);
    samples.sort_by(|a, b| a.millis.total_cmp(&b.millis));
    let quantile = |fraction: f64| samples[(samples.len() as f64 * fraction) as usize];
    let median_sample = quantile(0.5);
    let median = median_sample.millis;
    let p99 = quantile(0.99).millis;
    let (models, calls) = most;
    let drawn = samples.iter().filter_map(|sample| sample.splats).max();

    let splats: u64 = first.instances.iter().map(|instance| instance.lod_tree.splats).sum();
    let (adapter, Memory { resident, working }) = match &renderer.engine {
        Engine::Gpu(gpu, renderer) => (gpu.adapter.get_info().name, renderer.memory()),
        Engine::Cpu(_) => ("cpu".to_owned(), Memory::default()),
        Engine::Reference => ("reference".to_owned(), Memory::default()),
    };
    if args.json {
        return say(json!({
            "adapter": adapter,
            "splats": splats,
            "drawnSplats": drawn,
            "drawnModels": models,
            "drawCalls": calls,
            "loadMs": load_ms,
            "warmupMs": warmup_ms,
            "frameMs": { "median": median, "p99": p99 },
            "passMs": median_sample.pass.map(|time| time.as_secs_f64() * 1000.0),
            "gpuBytes": resident,
            "gpuWorkingBytes": working,
        }));
    }
    let per_splat = |bytes: u64| bytes as f64 / splats.max(1) as f64;
    say(format_args!("adapter  {adapter}"))?;
    say(format_args!("splats   {splats}{}", drawn.map(|drawn| format!("; up to {drawn} drawn")).unwrap_or_default()))?;
    if models > 0 {
        say(format_args!("models   up to {models} drawn, in {calls} draw calls"))?;
    }
    say(format_args!("load     {load_ms:.0} ms, then {warmup_ms:.0} ms to start the renderer and draw once"))?;
    say(format_args!("frame    {median:.2} ms median, {p99:.2} ms p99"))?;
    if resident > 0 && splats > 0 {
        let resident = per_splat(resident);
        let working = per_splat(working);
        say(format_args!(
            "GPU      {resident:.1} bytes a splat resident, {working:.1} more for projecting and sorting"
        ))?;
    }
    Ok(())
}

/// The measurements of one frame.
#[derive(Clone, Copy)]
struct Sample {
    millis: f64,
    splats: Option<u64>,
    /// How long the splat pass took, if the GPU has a clock to measure that.
    pass: Option<Duration>,
}

/// Draws a frame afresh and waits for it. Uploading its clouds does not count.
fn time_frame(engine: &mut Engine, frame: &Frame, target: &mut Option<wgpu::TextureView>) -> Result<Sample> {
    if let Engine::Gpu(_, renderer) = engine {
        renderer.prepare(frame)?;
        if target.is_none() {
            *target = Some(renderer.target(frame.camera.size)?);
        }
    }
    let start = Instant::now();
    let (splats, pass) = match (engine, target) {
        (Engine::Gpu(gpu, renderer), Some(target)) => {
            renderer.forget_frame();
            renderer.draw(frame, target, Renderer::PICTURE_FORMAT);
            gpu.wait()?;
            (Some(renderer.splats_in_view()), renderer.take_time())
        }
        (Engine::Cpu(renderer), _) => {
            black_box(renderer.draw(frame));
            (Some(renderer.splats_in_view()), None)
        }
        _ => {
            black_box(reference::draw(frame));
            (None, None)
        }
    };
    Ok(Sample { millis: millis_since(start), splats, pass })
}

/// Turns a camera about its own vertical axis.
fn turned(mut camera: Camera, radians: f64) -> Camera {
    camera.scene_from_camera.matrix3 *= DMat3::from_axis_angle(DVec3::Y, radians);
    camera
}

fn millis_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}
