//! A space that keeps crashing is shut, and the rest goes on.

use enfilade_actors::Simulation;
use enfilade_messages::Code;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::passage::Request;

use crate::support::walk::{ada, arrive, steer, whereabouts};
use crate::support::{ADA, BO, estate, story};

fn wreck(simulation: &mut Simulation, fault: Fault) {
    simulation.link().inject(fault).unwrap();
    simulation.run_until(|event| matches!(event, Event::SpaceQuarantined { .. }), 600);
}

#[test]
fn its_visitors_go_back_the_way_they_came_and_its_door_is_shut_until_a_retry() {
    // Its own crashes spend its allowance; its physics has to spend that of the space twice over.
    for (kind, actor, times) in [
        (FaultKind::Kill, "space/garden", 6),
        (FaultKind::Panic, "physics/garden", 12),
        (FaultKind::Hang, "physics/garden", 12),
    ] {
        let mut simulation = arrive(estate::options(), "estate.json");
        simulation.send(Command::Join(BO));
        simulation.send(steer(ADA, 6.0));
        simulation.run_until(|event| matches!(event, Event::SpaceChanged { .. }), 100);
        simulation.send(steer(ADA, 0.0));
        wreck(&mut simulation, Fault::new(kind, actor).times(times));

        let snapshot = simulation.snapshot();
        let view = ada(&simulation);
        assert_eq!((whereabouts(&simulation), view.fades, view.standing.unlocked.len()), (("hall".into(), 0), 1, 1));
        assert_eq!(snapshot.visitor(BO).unwrap().move_steps, snapshot.tick, "somebody in another space was held up");
        assert!(snapshot.spaces.iter().all(|space| *space.key.id.0 != *"garden"));
        assert!(simulation.link().vitals().iter().all(|vitals| !vitals.actor.name.ends_with("garden")));
        let tale = story(simulation.events(), &["space:changed", "space:quarantined"], &["space", "to", "via"]);
        assert_eq!(tale[1..], ["space:quarantined garden", "space:changed hall quarantine"]);

        simulation.send(steer(ADA, 6.0));
        simulation.run(100);
        assert!(matches!(whereabouts(&simulation), (space, 4000..5000) if space == "hall"));
        simulation.send(Command::Retry);
        simulation.run(20);
        assert_eq!(whereabouts(&simulation).0, "garden");
        simulation.finish();
    }
}

#[test]
fn with_nothing_else_loaded_a_space_that_anybody_may_enter_is_loaded_for_them() {
    let mut options = estate::options();
    options.rules.loading.memory_budget_mb = 0.0;
    options.faults = vec![Fault::fail("garden.ply").at(1).times(1)];
    let mut simulation = arrive(options, "estate.json");
    wreck(&mut simulation, Fault::panic("space/hall").times(6));
    // While it loads, the picture stays. The vault comes first in the file, but is locked.
    assert_eq!(simulation.snapshot().whereabouts(ADA).unwrap().1.space_def.id, "hall".into());
    simulation.run_until(|event| matches!(event, Event::SpaceChanged { .. }), 100);
    assert_eq!(whereabouts(&simulation).0, "garden");

    simulation.send(Command::Travel(ADA, Request::Layer("hall".into())));
    assert_eq!(story(&simulation.finish(), &["travel:"], &["reason"]), ["travel:refused failed"]);
}

#[test]
fn with_nowhere_to_go_they_keep_their_place_and_their_picture() {
    let mut simulation = arrive(estate::options(), "barn.json");
    simulation.send(steer(ADA, 0.6));
    wreck(&mut simulation, Fault::panic("physics/barn").times(12));
    let stranded = whereabouts(&simulation).1;
    let snapshot = simulation.snapshot();
    simulation.run(30);
    assert!(whereabouts(&simulation).1 == stranded && snapshot.whereabouts(ADA).is_some());
    assert_eq!(snapshot.realm.as_ref().unwrap().problem(&"barn".into()).unwrap().code, Code::Crashed);

    simulation.send(Command::Retry);
    simulation.run(10);
    assert!(whereabouts(&simulation).1 >= stranded + 100);
    wreck(&mut simulation, Fault::kill("space/barn").times(6));
    simulation.open("estate.json").unwrap();
    assert_eq!(whereabouts(&simulation), ("hall".into(), 0));
}
