//! What each fault does, and when it strikes.

use enfilade_actors::host::{Crew, Restart};
use enfilade_actors::{Options, Simulation};
use enfilade_messages::Code;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;

use crate::support::probe::{Probe, ProbeMsg};
use crate::support::walk::{ada, arrive, steer, whereabouts};
use crate::support::{ADA, BO, estate, story};

fn with(faults: impl Into<Vec<Fault>>) -> Options {
    estate::options().with_faults(faults.into())
}

#[test]
fn a_fault_costs_the_ticks_that_it_lasts_and_no_more() {
    for (fault, lost, tale) in [
        (Fault::panic("physics/hall"), 0, &["struck 10", "failed 10", "restarted 10"][..]),
        (Fault::kill("physics/hall"), 0, &["struck 10", "failed 10", "restarted 10"]),
        (Fault::panic("space/hall"), 0, &["struck 10", "failed 10", "restarted 10"]),
        (Fault::kill("world"), 0, &["struck 10", "failed 10", "restarted 10"]),
        (Fault::panic("runtime"), 0, &["struck 10", "failed 10", "restarted 10"]),
        (Fault::hang("physics/hall"), 30, &["struck 10", "failed 40", "restarted 40"]),
        (Fault::hang("transitions"), 30, &["struck 10", "failed 40", "restarted 40"]),
        (Fault::hang("publisher"), 30, &["struck 10", "failed 40", "restarted 40"]),
        (Fault::hang("physics/garden"), 0, &["struck 10", "failed 40", "restarted 40"]),
        (Fault::hang("world"), 0, &["struck 10", "failed 40", "restarted 40"]),
        (Fault::delay("physics/hall", 7), 7, &["struck 10"]),
        (Fault::delay("space/hall", 7), 0, &["struck 10"]),
        (Fault::drop("physics/hall", 7), 7, &["struck 10"]),
        (Fault::drop("transitions", 7), 7, &["struck 10"]),
        (Fault::drop("publisher", 7), 0, &["struck 10", "failed 10", "restarted 10"]),
    ] {
        let mut simulation = arrive(with([fault.clone().at(10)]), "estate.json");
        simulation.send(steer(ADA, 0.6));
        simulation.run(60);
        assert_eq!(
            (ada(&simulation).move_steps, whereabouts(&simulation).1),
            (60 - lost, 10 * (60 - lost as i64)),
            "{fault}"
        );
        let told = story(&simulation.finish(), &["actor:"], &["tick"]);
        assert_eq!(Vec::from_iter(told.iter().map(|line| &line[6..])), tale, "{fault}");
    }
}

#[test]
fn a_hung_space_holds_up_nobody_in_another_and_shows_in_the_vitals() {
    let mut simulation = arrive(estate::options(), "estate.json");
    simulation.send(Command::Join(BO));
    simulation.send(Command::Travel(BO, enfilade_messages::passage::Request::Layer("crypt".into())));
    simulation.link().inject(Fault::hang("physics/crypt")).unwrap();
    simulation.run(20);
    assert_eq!(Vec::from_iter(simulation.snapshot().visitors.iter().map(|view| view.move_steps)), [20, 0]);
    let vitals = simulation.link().vitals();
    let behind =
        vitals.iter().filter_map(|vitals| Some((&*vitals.actor.name, vitals.level, vitals.queued, vitals.behind?)));
    assert_eq!((Vec::from_iter(behind), simulation.link().is_steady()), (vec![("physics/crypt", 3, 20, 19)], false));
}

#[test]
fn a_fault_can_wait_for_a_kind_of_message_and_let_some_pass() {
    let mut simulation = arrive(with([Fault::panic("runtime").on("Command.Jump").skip(1).times(2)]), "barn.json");
    for _ in 0..4 {
        simulation.run(5);
        simulation.send(Command::Jump(ADA));
    }
    // The jump that it died of is asked for again, and is the next to be struck.
    assert_eq!(story(&simulation.finish(), &["actor:failed"], &["tick"]), ["actor:failed 10"; 2]);
}

#[test]
fn a_spoilt_fetch_is_tried_again_until_the_retries_run_out() {
    for (fault, code, words) in [
        (Fault::stall as fn(&'static str) -> Fault, Code::Stalled, "no progress"),
        (Fault::fail, Code::Interrupted, "made the fetch fail"),
        (Fault::truncate, Code::Interrupted, "damaged it on its way"),
        (Fault::corrupt, Code::Interrupted, "damaged it on its way"),
    ] {
        for file in ["barn.json", "barn.ply"] {
            let simulation = arrive(with([fault(file).times(2)]), "barn.json");
            let errors = story(simulation.events(), &["space:error"], &["code", "willRetry"]);
            assert_eq!(
                (errors, whereabouts(&simulation).0),
                (vec![format!("space:error {code} true"); 2], "barn".into())
            );

            let problem = Simulation::start(with([fault(file)])).open("barn.json").unwrap_err();
            assert!((problem.code, &*problem.file) == (code, file) && problem.message.contains(words), "{problem}");
        }
    }
}

#[test]
fn mail_that_a_hosts_actor_loses_is_simply_lost() {
    let mut crew = Crew::default();
    let probe = crew.add("probe", Restart::Always, Probe::default());
    let mut simulation = Simulation::start(with([Fault::drop("host/*", 1).on("Told.Count").times(1)]).with_crew(crew));
    for _ in 0..3 {
        simulation.link().tell(&probe, ProbeMsg::Count);
        simulation.run(1);
    }
    let reports = Vec::from_iter(simulation.finish().iter().filter_map(|timed| probe.report_in(&timed.event)));
    assert_eq!(reports, ["up with 0", "at 1", "at 2", "down"]);
}

#[test]
#[should_panic = "host/probe failed by itself at tick 0: it panicked: injected into the probe"]
fn the_kit_fails_a_test_on_a_failure_that_was_not_injected() {
    let mut crew = Crew::default();
    let probe = crew.add("probe", Restart::Always, Probe::default());
    let mut simulation = Simulation::start(Options::default().with_crew(crew));
    simulation.link().tell(&probe, ProbeMsg::Panic);
    simulation.run(1);
}

#[test]
#[should_panic = "a fault never fired: panic of physics/attic at 1"]
fn the_kit_fails_a_test_on_a_fault_that_never_fired() {
    let mut simulation = arrive(with([Fault::panic("physics/attic").at(1)]), "barn.json");
    simulation.run(5);
    simulation.finish();
}

#[test]
#[should_panic = "the event did not come in 5 ticks"]
fn the_kit_fails_a_test_on_an_event_that_does_not_come_again() {
    let mut simulation = arrive(estate::options(), "barn.json");
    let is_spawn = |event: &Event| matches!(event, Event::VisitorSpawned { .. });
    assert_eq!(simulation.run_until(is_spawn, 0).tick, 0);
    simulation.run_until(is_spawn, 5);
}
