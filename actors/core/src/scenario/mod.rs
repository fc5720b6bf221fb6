//! Runs the actors' unit tests, whose cases are data: a script, and the lines that it must print.
//!
//! A script is a list of steps with semicolons between them, which [`Scenario::run_step`] defines. It runs on the inline
//! executor in the [`world`] of this module, with every tick audited. Each case first has visitor 1 join and spawn in
//! the hall.

mod world;

use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Request;
use enfilade_messages::realm::Residency;
use enfilade_messages::visitor::Intent;
use glam::DVec3;
use serde_json::{Value, json};

use crate::{Events, InlineRuntime, Options};

/// The visitors' speed, at which they go a metre in 20 ticks.
const METRES_PER_SEC: f64 = 3.0;
/// The fields of an event that are left out of its line.
const UNSHOWN_FIELDS: [&str; 2] = ["tick", "message"];

/// Runs a script, and compares what it prints with `expected`. An event is printed, as the values of its fields, if its
/// type begins with one of the words in `event_types`.
#[track_caller]
pub(crate) fn check(event_types: &str, script: &str, expected: &[&str]) {
    check_with(|_| {}, event_types, script, expected);
}

/// Like [`check`], with a change to the runtime's options.
#[track_caller]
pub(crate) fn check_with(configure: fn(&mut Options), event_types: &str, script: &str, expected: &[&str]) {
    let mut options =
        Options::default().with_library(Library::default().with_files(Arc::new(world::House))).with_is_audited(true);
    configure(&mut options);
    let mut scenario = Scenario::start(options, event_types);
    for step in script.split(';') {
        scenario.run_step(step.trim());
    }
    assert_eq!(scenario.lines, expected, "{script}");
    assert!(scenario.runtime.unfired_faults().is_empty(), "a fault never fired in {script}");
}

struct Scenario<'a> {
    runtime: InlineRuntime,
    events: Events,
    event_types: &'a str,
    /// The visitor whom the steps are about.
    visitor: VisitorId,
    lines: Vec<String>,
}

impl<'a> Scenario<'a> {
    fn start(options: Options, event_types: &'a str) -> Self {
        let mut runtime = InlineRuntime::start(options).unwrap();
        let visitor = VisitorId(1);
        runtime.link().send(Command::Join(visitor));
        runtime.open(Target::new("house.json")).unwrap();
        runtime.step().unwrap();
        Self { events: runtime.link().subscribe(), runtime, event_types, visitor, lines: Vec::new() }
    }

    fn run_step(&mut self, step: &str) {
        let visitor = self.visitor;
        let number = |word: &str| word.parse::<f64>().unwrap();
        match Vec::from_iter(step.split(' '))[..] {
            ["as", id] => self.visitor = VisitorId(id.parse().unwrap()),
            ["join"] => self.send(Command::Join(visitor)),
            ["leave"] => self.send(Command::Leave(visitor)),
            ["open", url] => self.send(Command::Open(Target::new(url))),
            ["cancel"] => self.send(Command::CancelOpen),
            ["retry"] => self.send(Command::Retry),
            ["set", flag] => self.send(Command::SetFlag(flag.into(), true)),
            ["clear", flag] => self.send(Command::SetFlag(flag.into(), false)),
            ["choose", space] => self.travel(Request::Portal(space.into())),
            ["warp", waypoint] => self.travel(Request::Waypoint(waypoint.into())),
            ["visit", layer] => self.travel(Request::Layer(layer.into())),
            ["place", x, z] => {
                self.send(Command::Teleport(visitor, Pose::new(DVec3::new(number(x), 0.0, number(z)), 0.0, 0.0)));
                self.wait(1);
            }
            // The visitor steers for as long as this distance takes, along +Z if it is positive, and then stops.
            ["walk", metres] => {
                let speed = METRES_PER_SEC.copysign(number(metres));
                self.send(Command::Steer(visitor, Intent::default().with_forward(speed)));
                self.wait((number(metres) / speed * 60.0).round() as u64);
                self.send(Command::Steer(visitor, Intent::default()));
            }
            ["wait", ticks] => self.wait(ticks.parse().unwrap()),
            // The options are those of a fault's JSON, as in `inject delay actor=world ticks=5`.
            ["inject", kind, ref options @ ..] => {
                let mut fault = json!({ "fault": kind });
                for (key, value) in options.iter().map(|option| option.split_once('=').unwrap()) {
                    fault[key] = value.parse::<u64>().map_or(value.into(), Value::from);
                }
                self.runtime.link().inject(serde_json::from_value(fault).unwrap()).unwrap();
            }
            ["where"] => self.print_position(),
            ["ready"] => self.print_ready_spaces(),
            ["steady"] => self.lines.push(format!("steady {}", self.runtime.link().is_steady())),
            _ => panic!("there is no step like {step:?}"),
        }
    }

    fn send(&mut self, command: Command) {
        assert!(self.runtime.link().send(command));
        self.runtime.settle().unwrap();
        self.print_events();
    }

    fn travel(&mut self, request: Request) {
        self.send(Command::Travel(self.visitor, request));
        self.wait(2);
    }

    /// Runs some ticks. If the runtime collapses, this prints the error's code and stops.
    fn wait(&mut self, ticks: u64) {
        for _ in 0..ticks {
            let result = self.runtime.step();
            self.print_events();
            if let Err(problem) = result {
                return self.lines.push(format!("collapsed {}", problem.code));
            }
        }
    }

    fn print_events(&mut self) {
        for timed in self.events.take() {
            let Value::Object(fields) = json!(timed) else { panic!("an event is an object") };
            let shown =
                fields.iter().filter(|(key, value)| !value.is_null() && !UNSHOWN_FIELDS.contains(&key.as_str()));
            let words = shown.map(|(_, value)| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            let line = Vec::from_iter(words).join(" ");
            if self.event_types.split_whitespace().any(|prefix| line.starts_with(prefix)) {
                self.lines.push(line);
            }
        }
    }

    /// Prints the visitor's space, and their X and Z to a tenth of a metre.
    fn print_position(&mut self) {
        let snapshot = self.runtime.link().snapshot();
        let line = snapshot.visitor(self.visitor).map_or("nowhere".to_owned(), |view| {
            // Adding zero turns a negative zero into a positive one.
            let DVec3 { x, z, .. } = (view.current.pose.position * 10.0).round() / 10.0 + 0.0;
            format!("in {} at {x} {z}", view.space.id)
        });
        self.lines.push(line);
    }

    fn print_ready_spaces(&mut self) {
        let snapshot = self.runtime.link().snapshot();
        let spaces = snapshot.realm.iter().flat_map(|realm| &realm.spaces);
        let ready = spaces.filter(|(_, residency)| matches!(residency, Residency::Ready(_)));
        self.lines.push(format!("ready: {}", Vec::from_iter(ready.map(|(id, _)| id.to_string())).join(" ")));
    }
}
