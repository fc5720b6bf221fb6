//! Walking in a simulation.

use enfilade_actors::{Options, Simulation};
use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Intent;

use super::ADA;

/// A simulation in which Ada stands at the spawn of a world.
pub fn arrive(options: Options, url: &str) -> Simulation {
    let mut simulation = Simulation::start(options);
    simulation.send(Command::Join(ADA));
    simulation.open(url).unwrap();
    simulation
}

pub fn steer(visitor: VisitorId, forward: f64) -> Command {
    Command::Steer(visitor, Intent::default().with_forward(forward))
}

pub fn ada(simulation: &Simulation) -> VisitorView {
    simulation.snapshot().visitor(ADA).unwrap().clone()
}

/// Ada's space, and how many millimetres along Z she is.
pub fn whereabouts(simulation: &Simulation) -> (String, i64) {
    let view = ada(simulation);
    (view.space.id.to_string(), (view.current.pose.position.z * 1000.0).round() as i64)
}
