//! Loading and stepping, through the whole actor system. The kitchen is found through `ENFILADE_SAMPLES`.

use divan::Bencher;
use enfilade_actors::{Options, Runtime};
use enfilade_messages::command::Command;
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::id::VisitorId;
use enfilade_messages::visitor::{Intent, Look};

const VISITOR: VisitorId = VisitorId(0);
const KITCHEN: &str = "kitchen";

fn main() {
    divan::main();
}

fn scenes() -> Vec<&'static str> {
    if std::env::var_os("ENFILADE_SAMPLES").is_some() {
        return vec![KITCHEN, DEMO];
    }
    eprintln!("skipped the kitchen: ENFILADE_SAMPLES is not set");
    vec![DEMO]
}

fn tokio() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap()
}

/// A runtime whose visitor has spawned, and whose neighbours are loaded. There is no cache, so the colliders are made each time.
async fn ready(scene: &str) -> Runtime {
    let url = if scene == KITCHEN {
        format!("{}/places/kitchen.spz", std::env::var("ENFILADE_SAMPLES").unwrap())
    } else {
        scene.to_owned()
    };
    let runtime = Runtime::start(Options::default()).await.unwrap();
    runtime.link().send(Command::Open(Target::new(url)));
    runtime.link().send(Command::Join(VISITOR));
    runtime.settle().await.unwrap();
    assert!(runtime.link().snapshot().visitor(VISITOR).is_some());
    runtime
}

#[divan::bench(args = scenes(), sample_count = 10)]
fn file_to_ready(bencher: Bencher, scene: &str) {
    let tokio = tokio();
    bencher.bench_local(|| tokio.block_on(ready(scene)));
}

/// One whole tick, of which physics is a part, for a visitor who turns every second and never stops walking. In the
/// kitchen they are against a counter most of the time, which is the dear case. In the demo they wander through doors,
/// and a tick waits for whatever that loads, so only its median tells of ticks.
#[divan::bench(args = scenes(), sample_count = 20_000, sample_size = 1)]
fn tick(bencher: Bencher, scene: &str) {
    let tokio = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let runtime = tokio.block_on(ready(scene));
    let mut random = fastrand::Rng::with_seed(0);
    bencher.bench_local(|| {
        if runtime.link().snapshot().tick.is_multiple_of(60) {
            let look = Some(Look { yaw: 360.0 * random.f64(), pitch: 0.0 });
            runtime.link().send(Command::Steer(VISITOR, Intent::default().with_forward(2.5).with_look(look)));
        }
        tokio.block_on(runtime.step()).unwrap();
    });
}
