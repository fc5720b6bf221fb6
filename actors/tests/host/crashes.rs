//! Every actor is crashed at every step of a load, a crossing and a world switch.
//!
//! A step is the delivery of one message. Its recipient is struck by each kind of fault; then it is held at that step
//! while each of the others is killed in turn. The simulation checks after every tick that nobody is lost or doubled.

use enfilade_actors::{Simulation, state_hash};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::fault::{Fault, FaultKind};
use enfilade_messages::id::ContentHash;

use crate::support::{ADA, estate, in_parallel, story, walk};

/// What a walk must come to, whatever happens on the way.
#[derive(Debug, PartialEq)]
struct Outcome {
    /// At the end of each leg.
    hashes: [ContentHash; 2],
    story: Vec<String>,
}

struct Walk {
    simulation: Simulation,
    /// The place in the tree of the actor that is to be killed once the first fault has struck.
    victim: Option<usize>,
    killed: Option<String>,
}

impl Walk {
    fn has_struck(&self) -> bool {
        self.simulation.events().iter().any(|timed| matches!(timed.event, Event::ActorStruck { .. }))
    }

    fn until(&mut self, is_there: impl Fn(&Simulation) -> bool) {
        while !is_there(&self.simulation) {
            if let (true, Some(victim)) = (self.has_struck(), self.victim) {
                self.victim = None;
                self.killed = self.simulation.link().vitals().get(victim).map(|vitals| vitals.actor.name.to_string());
                for actor in self.killed.iter() {
                    _ = self.simulation.link().inject(Fault::kill(actor)).unwrap();
                }
            }
            assert!(self.simulation.ticks() < 600, "it is stuck: {:#?}", self.simulation.events());
            self.simulation.run(1);
        }
    }

    /// Opens a world, waits for Ada to be in `first` with `loaded` spaces ready, and has her take some strides.
    fn leg(&mut self, url: &str, first: &str, loaded: usize, move_steps: u64) -> ContentHash {
        self.simulation.send(Command::Open(Target::new(url)));
        self.until(|simulation| {
            let snapshot = simulation.snapshot();
            let is_in = snapshot
                .visitor(ADA)
                .is_some_and(|view| *view.space.id.0 == *first && view.standing.visited.len() == 1);
            is_in
                && snapshot.spaces.iter().filter(|space| space.ready).count() == loaded
                && simulation.link().is_steady()
        });
        let last = walk::ada(&self.simulation).move_steps + move_steps;
        self.simulation.send(walk::steer(ADA, 90.0));
        self.until(|simulation| walk::ada(simulation).move_steps == last);
        self.simulation.link().send(walk::steer(ADA, 0.0));
        state_hash(&self.simulation.snapshot())
    }

    /// None if there is no such step. With the outcome come the victim, if there was one, and whether it died.
    fn take(fault: Option<Fault>, victim: Option<usize>) -> Option<(Outcome, Option<(String, bool)>)> {
        let is_calm = fault.is_none();
        let simulation = Simulation::start(estate::options().with_faults(Vec::from_iter(fault)));
        let mut walk = Self { simulation, victim, killed: None };
        walk.simulation.send(Command::Join(ADA));
        let hashes = [walk.leg("estate.json", "hall", 2, 5), walk.leg("barn.json", "barn", 1, 1)];
        let kinds =
            ["visitor:", "space:changed", "world:", "waypoint:", "connector:", "space:quarantined", "actor:escalated"];
        let story = story(walk.simulation.events(), &kinds, &["space", "to"]);
        let has_died = |name: &String| {
            let death = Event::ActorFailed { actor: name.clone(), reason: "injected kill".to_owned() };
            walk.simulation.events().iter().any(|timed| timed.event == death)
        };
        let killed = walk.killed.as_ref().map(|name| (name.clone(), has_died(name)));
        (is_calm || walk.has_struck()).then_some((Outcome { hashes, story }, killed))
    }
}

fn at_step(kind: FaultKind, step: u64) -> Option<Fault> {
    let mut fault = Fault::new(kind, "*").on("*").skip(step as u32).times(1);
    fault.ticks = Some(3);
    Some(fault)
}

/// What the walk comes to, and how many steps it has.
fn calm() -> (Outcome, u64) {
    let (calm, _) = Walk::take(None, None).unwrap();
    let wanted = ["visitor:spawned hall", "space:changed garden", "world:changed", "visitor:spawned barn"];
    assert!(wanted.iter().all(|line| calm.story.iter().any(|told| told == line)), "{calm:?}");
    let steps =
        Vec::from_iter(0..2000).partition_point(|&step| Walk::take(at_step(FaultKind::Delay, step), None).is_some());
    assert!((200..2000).contains(&steps), "{steps}");
    (calm, steps as u64)
}

#[test]
fn whoever_is_handed_a_message_may_meet_any_fault() {
    let (calm, steps) = calm();
    let kinds = [FaultKind::Panic, FaultKind::Kill, FaultKind::Hang, FaultKind::Delay, FaultKind::Drop];
    in_parallel(0..steps, |step| {
        for kind in kinds {
            assert_eq!(Walk::take(at_step(kind, step), None).unwrap().0, calm, "{kind} at step {step}");
        }
    });
    println!("{steps} steps, {} walks", steps as usize * kinds.len());
}

#[test]
fn every_actor_may_be_killed_at_every_step() {
    let (calm, steps) = calm();
    let victims_at = |step| {
        Vec::from_iter((0..).map_while(|victim| {
            let (outcome, killed) = Walk::take(at_step(FaultKind::Delay, step), Some(victim)).unwrap();
            assert_eq!(outcome, calm, "{killed:?} killed at step {step}");
            killed
        }))
    };
    let victims = in_parallel(0..steps, victims_at).concat();
    // A few end by themselves first, or the walk does.
    let killed = Vec::from_iter(victims.iter().filter(|(_, has_died)| *has_died));
    assert!(10 * killed.len() > 9 * victims.len(), "{} of {} died", killed.len(), victims.len());
    let roles = std::collections::BTreeSet::from_iter(killed.iter().filter_map(|(actor, _)| actor.split('/').next()));
    let all = [
        "loader",
        "physics",
        "preloader",
        "publisher",
        "runtime",
        "space",
        "store",
        "transitions",
        "watchdog",
        "world",
    ];
    assert_eq!(Vec::from_iter(roles), all);
    println!("{steps} steps, {} walks, {} kills", victims.len(), killed.len());
}
