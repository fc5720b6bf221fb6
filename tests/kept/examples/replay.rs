//! Records a walk under chaos, with an actor of our own; verifies the log; and looks at a tick in the middle of it.
//!
//! `cargo run --example replay`

use enfilade_actors::host::{Actor, Context, Crew, Input, Restart};
use enfilade_actors::{Log, Options, Runtime, state_hash};
use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::id::VisitorId;
use enfilade_messages::visitor::{Intent, Look};
use serde::{Deserialize, Serialize};

const ME: VisitorId = VisitorId(0);

/// Leads everybody in a zigzag. Its mail is in the log like any other, and a replay runs its code again.
#[derive(Serialize, Deserialize)]
struct Guide {
    yaw: f64,
}

impl Actor for Guide {
    type Message = ();
    type Report = ();
    const WATCH_TICKS: Option<u64> = Some(30);

    fn handle(&mut self, input: Input<()>, context: &mut Context<'_, Self>) {
        let Input::Visitors(visitors) = input else { return };
        self.yaw = -self.yaw;
        let intent = Intent::default().with_forward(1.0).with_look(Some(Look { yaw: self.yaw, pitch: 0.0 }));
        visitors.iter().for_each(|visitor| context.command(Command::Steer(visitor.id, intent)));
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let (path, library) = (folder.path().join("walk.log"), Library::default().with_cache(Some(folder.path().into())));
    let mut crew = Crew::default();
    crew.add("guide", Restart::Always, Guide { yaw: 20.0 });

    let (record, chaos) = (Some(path.clone()), Some(7));
    let runtime = Runtime::start(
        Options::default().with_record(record).with_chaos(chaos).with_crew(crew.clone()).with_library(library.clone()),
    )
    .await?;
    runtime.link().send(Command::Join(ME));
    runtime.open(Target::new("demo")).await?;
    for _ in 0..600 {
        runtime.step().await?;
    }
    let hash = state_hash(&runtime.link().snapshot());
    runtime.shut_down().await?;

    let log = Log::open(&path)?;
    let replay = log.verify(&Options::default().with_library(library.clone()).with_crew(crew), None)?;
    println!("{} messages in {} ticks replay to {}", replay.messages, replay.ticks, replay.hash);
    assert_eq!((replay.diverged, replay.hash), (None, hash));

    let snapshot = log.play(&library)?.seek(400)?;
    let visitor = snapshot.visitor(ME).ok_or("nobody had spawned")?;
    println!("at tick 400 the visitor was in {} at {:.2}", visitor.space.id, visitor.current.pose.position);
    Ok(())
}
