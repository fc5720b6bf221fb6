//! An agent that steps the clock, reads colour and depth, and heads for wherever it can see furthest.
//!
//! `cargo run --example agent`. It needs no window and no GPU.

use enfilade_actors::{Options, Runtime};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::VisitorId;
use enfilade_messages::visitor::{Intent, Look};
use enfilade_render::reference::{self, Rendering};
use enfilade_render::{Eyes, Frame};
use glam::UVec2;

const ME: VisitorId = VisitorId(0);
const SIZE: UVec2 = UVec2::new(64, 48);
const TICKS_PER_ACTION: u32 = 15;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = Runtime::start(Options::default()).await?;
    let (link, mut events) = (runtime.link(), runtime.link().subscribe());
    link.send(Command::Join(ME));
    runtime.open(Target::new("demo")).await?;

    for _ in 0..100 {
        let snapshot = link.snapshot();
        let frame = Frame::seen_by(&snapshot, ME, Eyes::default().with_size(SIZE)).ok_or("nobody has spawned")?;
        let Rendering { picture, depth, .. } = reference::draw(&frame);

        let horizon = SIZE.x as usize * SIZE.y as usize / 2;
        let columns = depth[horizon..][..SIZE.x as usize].iter().enumerate();
        let (column, metres) = columns.max_by(|(_, a), (_, b)| a.total_cmp(b)).ok_or("the picture is empty")?;
        println!(
            "tick {:3}: {metres:4.1} m to something coloured {:?}",
            snapshot.tick,
            picture.pixels[horizon + column]
        );

        let bearing = ((frame.camera.centre.x - column as f32 - 0.5) / frame.camera.focal.x).atan().to_degrees();
        let yaw = snapshot.visitor(ME).ok_or("nobody has spawned")?.current.pose.yaw + f64::from(bearing);
        link.send(Command::Steer(ME, Intent::default().with_forward(2.5).with_look(Some(Look { yaw, pitch: 0.0 }))));
        for _ in 0..TICKS_PER_ACTION {
            runtime.step().await?;
        }
        for timed in events.take() {
            if let Event::SpaceChanged { to, .. } = timed.event {
                println!("tick {:3}: found the way into the {to}", timed.tick);
                return Ok(runtime.shut_down().await?);
            }
        }
    }
    Err("the agent never found a door".into())
}
