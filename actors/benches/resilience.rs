//! What recording, replaying, recovering and embedding cost. Processor time, memory and threads are read from Linux's
//! `/proc`. The scene is the kitchen if `ENFILADE_SAMPLES` is set, and otherwise the demo's gallery.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use enfilade_actors::{Link, Log, NoStore, Options, Pace, Runtime};
use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::VisitorId;
use enfilade_messages::visitor::{Intent, Look};
use enfilade_messages::{Result, TICK_SECS};

const MINUTE: u64 = 3600;
const FIRST: VisitorId = VisitorId(0);

#[tokio::main]
async fn main() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let scene = std::env::var("ENFILADE_SAMPLES").map_or(DEMO.to_owned(), |samples| samples + "/places/kitchen.spz");
    let library = Library::default().with_cache(Some(folder.path().into()));
    let log = folder.path().join("log");
    let options = Options::default().with_library(library).with_store(Some(Arc::new(NoStore)));
    let is_wanted = |part: &str| std::env::args().skip(1).filter(|arg| arg != "--bench").all(|arg| arg == part);
    if is_wanted("recording") {
        recording(&options, &scene, &log).await?;
    }
    if is_wanted("replay") {
        for visitors in [1, 20] {
            replay(&options, &scene, &log, visitors).await?;
        }
    }
    if is_wanted("recovery") {
        recovery(&options, &scene).await?;
    }
    if is_wanted("crowd") {
        crowd(&options, &folder.path().join("yard.json")).await?;
    }
    Ok(())
}

async fn start(options: Options, url: &str, visitors: u32) -> Result<Runtime> {
    let runtime = Runtime::start(options).await?;
    for id in 0..visitors {
        _ = runtime.link().send(Command::Join(VisitorId(id)));
    }
    runtime.open(Target::new(url)).await?;
    runtime.settle().await?;
    Ok(runtime)
}

/// Has everybody walk, and look somewhere new in every tick, as with a mouse. No walk makes a larger log.
async fn wander(runtime: &Runtime, ticks: u64) -> Result<()> {
    let link = runtime.link();
    let mut random = fastrand::Rng::with_seed(0);
    let last = link.snapshot().tick + ticks;
    while link.snapshot().tick < last {
        for visitor in &link.snapshot().visitors {
            let look = Look { yaw: visitor.current.pose.yaw + 6.0 * random.f64() - 2.0, pitch: random.f64() };
            link.send(Command::Steer(visitor.id, Intent::default().with_forward(2.5).with_look(Some(look))));
        }
        runtime.step().await?;
    }
    Ok(())
}

/// The last minute is always journalled, so there is no run without recording to compare with. The whole is a bound.
async fn recording(options: &Options, scene: &str, log: &Path) -> Result<()> {
    for record in [None, Some(log.to_owned())] {
        let how = if record.is_some() { "to a file" } else { "in memory only" };
        let runtime = start(options.clone().with_pace(Pace::RealTime).with_record(record), scene, 1).await?;
        let began = Instant::now();
        let busy = processor_secs();
        wander(&runtime, MINUTE / 2).await?;
        let share = (processor_secs() - busy) / began.elapsed().as_secs_f64();
        println!("real time, recording {how}: the whole process takes {:.2}% of one core", 100.0 * share);
        runtime.shut_down().await?;
    }
    Ok(())
}

async fn replay(options: &Options, scene: &str, log: &Path, visitors: u32) -> Result<()> {
    const MINUTES: u64 = 3;
    let runtime = start(options.clone().with_record(Some(log.into())), scene, visitors).await?;
    wander(&runtime, MINUTES * MINUTE).await?;
    runtime.shut_down().await?;
    let megabytes = log.metadata().unwrap().len() as f64 / 1e6 / MINUTES as f64 / f64::from(visitors);

    let secs_until = |until| {
        let began = Instant::now();
        let replay = Log::open(log)?.verify(options, until)?;
        assert_eq!((replay.diverged, replay.complete), (None, until.is_none()));
        Result::<f64>::Ok(began.elapsed().as_secs_f64())
    };
    let loading = secs_until(Some(0))?;
    let whole = secs_until(None)?;
    let speed = (MINUTES * MINUTE) as f64 * TICK_SECS / (whole - loading);
    println!("{visitors} visitors: {megabytes:.2} MB a visitor-minute; replayed at {speed:.0} times real time");
    Ok(())
}

/// How many ticks go by without a stride, in real time, when an actor that the visitor needs is struck.
async fn recovery(options: &Options, scene: &str) -> Result<()> {
    const STRIKES: usize = 5;
    let lost = |link: &Link| link.snapshot().tick - link.snapshot().visitor(FIRST).unwrap().move_steps;
    let runtime = start(options.clone().with_pace(Pace::RealTime), scene, 1).await?;
    for (kind, actor) in [
        (FaultKind::Panic, "physics/*"),
        (FaultKind::Kill, "physics/*"),
        (FaultKind::Panic, "space/*"),
        (FaultKind::Panic, "runtime"),
        (FaultKind::Hang, "physics/*"),
    ] {
        let mut ticks = Vec::new();
        for _ in 0..STRIKES {
            let before = lost(runtime.link());
            runtime.link().inject(Fault::new(kind, actor))?;
            wander(&runtime, 90).await?;
            ticks.push(lost(runtime.link()) - before);
        }
        println!("{kind} of {actor}, {STRIKES} times in 7.5 s: ticks without a stride {ticks:?}");
        wander(&runtime, 300).await?;
    }
    runtime.shut_down().await
}

async fn crowd(options: &Options, yard: &Path) -> Result<()> {
    const FLOOR: &str = r#"{"type": "box", "transform": {"position": [0, -0.5, 0], "scale": [900, 1, 900]}}"#;
    const SECS: u64 = 70;
    std::fs::write(yard, format!(r#"{{"baseLayer": {{"colliders": [{FLOOR}]}}}}"#)).unwrap();
    let alive = || (tokio::runtime::Handle::current().metrics().num_alive_tasks(), status("Threads:"));
    let before = alive();
    let kilobytes = status("VmRSS:");
    let mut runtimes = Vec::new();
    for _ in 0..100 {
        let runtime = start(options.clone().with_pace(Pace::RealTime), &yard.to_string_lossy(), 1).await?;
        runtime.link().send(Command::Steer(FIRST, Intent::default().with_forward(2.5)));
        runtimes.push(runtime);
    }
    let move_steps = |runtime: &Runtime| runtime.link().snapshot().visitor(FIRST).unwrap().move_steps;
    let firsts = Vec::from_iter(runtimes.iter().map(move_steps));
    let busy = processor_secs();
    tokio::time::sleep(Duration::from_secs(SECS)).await;
    let slowest = runtimes.iter().zip(firsts).map(|(runtime, first)| move_steps(runtime) - first).min().unwrap();
    println!(
        "100 runtimes in real time for {SECS} s: {:.0}% of one core, {:.1} MB each, and the slowest at {:.1} strides a second",
        100.0 * (processor_secs() - busy) / SECS as f64,
        (status("VmRSS:") - kilobytes) as f64 / 1e5,
        slowest as f64 / SECS as f64,
    );
    let all = alive();
    for runtime in runtimes {
        runtime.shut_down().await?;
    }
    println!("tasks and threads: {before:?} before, {all:?} with them, {:?} as soon as they are shut down", alive());
    Ok(())
}

fn processor_secs() -> f64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let times = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
    times.map(|hundredths| hundredths.parse::<f64>().unwrap() / 100.0).sum()
}

fn status(key: &str) -> i64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split_once(key).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}
