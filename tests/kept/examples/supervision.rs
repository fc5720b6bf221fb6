//! A supervision test: physics is crashed in the middle of a crossing, and the visitor arrives all the same.
//!
//! `cargo test --example supervision`. It needs the `simulation` feature of `enfilade-actors`.

#![cfg(test)]

use enfilade_actors::{Options, Simulation};
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::id::VisitorId;
use enfilade_messages::visitor::Intent;

const ME: VisitorId = VisitorId(0);

#[test]
fn a_crash_during_the_hand_off_loses_nobody() {
    // The simulation checks after every tick that each visitor is in exactly one space, and fails the test on any
    // failure that was not injected. With `chaos: Some(seed)`, it would draw more faults by itself.
    let faults = vec![Fault::panic("physics/garden").on("Admit").times(1)];
    let mut simulation = Simulation::start(Options::default().with_faults(faults));
    simulation.send(Command::Join(ME));
    simulation.open("demo").unwrap();
    simulation.send(Command::Steer(ME, Intent::default().with_forward(2.5)));

    let restart = simulation.run_until(|event| matches!(event, Event::ActorRestarted { .. }), 1200);
    let arrival = simulation.run_until(|event| matches!(event, Event::SpaceChanged { .. }), 3);
    assert_eq!(arrival.tick, restart.tick, "the crash cost a tick");
    assert_eq!(simulation.snapshot().visitor(ME).unwrap().space.id, "garden".into());
    simulation.finish();
}
