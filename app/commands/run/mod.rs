//! `enfilade run`: the whole actor system, stepped by a script as fast as it will go.

mod pilot;
mod script;
mod stepper;

use std::io::BufRead;
use std::path::PathBuf;
use std::sync::Arc;

use enfilade_actors::{NoStore, Options, state_hash};
use enfilade_assets::json;
use enfilade_messages::event::Event;
use enfilade_messages::fault::{Fault, INJECTED};
use enfilade_messages::{Code, Problem, Result};
use pilot::{Outcome, Pilot, StepReport};
use script::Step;
use serde_json::json;
use stepper::Stepper;

use crate::cli::Corrections;
use crate::output::{say, warn};
use crate::painter::Choice;
use crate::session::{ME, Session};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// A JSON array of steps; or -, for one step a line on standard input and one result a line on standard output
    #[arg(long, value_name = "FILE")]
    script: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write the visitor's position at each tick, as JSON lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Record every message, for `replay`
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// A JSON array of faults to inject
    #[arg(long, value_name = "FILE")]
    faults: Option<String>,
    /// Fail on a step's timeout, a restart that was not injected, or a fault that never fired
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    renderer: Choice,
}

pub(crate) fn run(session: &Session, args: &Args) -> Result<()> {
    let script = (args.script != "-").then(|| read_list::<Step>(session, &args.script)).transpose()?;
    let faults = args.faults.as_deref().map(|url| read_faults(session, url)).transpose()?.unwrap_or_default();
    let stepper = Stepper::start(
        session,
        Options { record: args.record.clone(), faults, store: Some(Arc::new(NoStore)), ..Options::default() },
        args.trace.as_deref(),
    )?;
    let mut pilot = Pilot::new(session, stepper, &args.renderer);
    let mut reports = Vec::new();
    let walked = pilot.open(args.corrections.of(&args.target)).and_then(|opened| opened).and_then(|()| match script {
        Some(steps) => steps.iter().try_for_each(|step| pilot.perform(step).map(|report| reports.push(report))),
        None => converse(&mut pilot, &mut reports),
    });

    let mut stepper = pilot.into_stepper();
    let (snapshot, events, unfired) =
        (stepper.snapshot(), std::mem::take(&mut stepper.events), stepper.unfired_faults());
    let finished = stepper.finish();
    let (visitor, hash) = (snapshot.visitor(ME), state_hash(&snapshot).to_string());
    if args.json {
        say(json!({
            "space": visitor.map(|visitor| &visitor.space.id),
            "position": visitor.map(|visitor| visitor.current.pose.position),
            "yaw": visitor.map(|visitor| visitor.current.pose.yaw),
            "grounded": visitor.is_some_and(|visitor| visitor.current.grounded),
            "ticks": snapshot.tick,
            "hash": hash,
            "steps": reports,
            "events": events,
        }))?;
    } else if args.script != "-" && visitor.is_some() {
        (1..).zip(&reports).try_for_each(|(number, report)| say(format_args!("step {number}: {report}")))?;
        say(format_args!("{} ticks; hash {hash}", snapshot.tick))?;
    }
    walked.and(finished)?;

    let timeout = reports
        .iter()
        .position(|report| report.outcome == Outcome::Timeout)
        .map(|index| format!("step {} timed out", index + 1));
    let restart = events.iter().find_map(|timed| match &timed.event {
        Event::ActorFailed { actor, reason } if !reason.starts_with(INJECTED) => {
            Some(format!("{actor} failed by itself: {reason}"))
        }
        _ => None,
    });
    let unfired = unfired?.first().map(|fault| {
        format!("a fault for {} never fired", fault.actor.as_ref().or(fault.url.as_ref()).map_or("", |s| s))
    });
    timeout
        .or(restart)
        .or(unfired)
        .filter(|_| args.strict)
        .map_or(Ok(()), |message| Err(Problem::new(Code::Strict, message)))
}

fn read_list<T: serde::de::DeserializeOwned>(session: &Session, url: &str) -> Result<Vec<T>> {
    json::read_noting(&session.library.files.open(url)?, |path| {
        warn([&Problem::new(Code::UnknownKey, "this key is ignored").in_file(url).at(path)]);
    })
}

fn read_faults(session: &Session, url: &str) -> Result<Vec<Fault>> {
    let faults: Vec<Fault> = read_list(session, url)?;
    for (index, fault) in faults.iter().enumerate() {
        fault.validate().map_err(|problem| problem.in_file(url).at(format!("[{index}]")))?;
    }
    Ok(faults)
}

/// Takes steps from standard input, and answers each before reading the next.
fn converse(pilot: &mut Pilot<'_>, reports: &mut Vec<StepReport>) -> Result<()> {
    for (number, line) in (1..).zip(std::io::stdin().lock().split(b'\n')) {
        let at_line = |problem: Problem| problem.in_file(format_args!("standard input, line {number}"));
        let line = line
            .map_err(|error| Problem::new(Code::Unreadable, error.to_string()))
            .and_then(|line| json::text(&line))
            .map_err(at_line)?;
        if !line.trim().is_empty() {
            let report = pilot.perform(&json::parse(&line, |_| {}).map_err(at_line)?)?;
            say(json!(report))?;
            reports.push(report);
        }
    }
    Ok(())
}
