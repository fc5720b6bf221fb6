//! `enfilade run`: steps the whole actor system by a script, with no window, and as fast as it will go unless it has
//! joined a server.

mod driver;

use std::io::BufRead;
use std::path::PathBuf;
use std::sync::Arc;

use driver::CommandLineDriver;
use enfilade_actors::client::ServerUrl;
use enfilade_actors::{NoStore, Options, state_hash};
use enfilade_assets::json;
use enfilade_core::agent::{Agent, Step, StepReport, Stepper, summary};
use enfilade_messages::fault::Fault;
use enfilade_messages::{Code, Problem, Result};
use pollster::block_on;
use serde_json::json;

use crate::app_context::{AppContext, ME};
use crate::cli::Corrections;
use crate::headless_renderer::RendererArgs;
use crate::output::{is_same_output, unwritable};
use crate::output::{say, warn};
use crate::server_connection::Credentials;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`. With --join, the server's world takes its place
    #[arg(required_unless_present = "join")]
    target: Option<String>,
    /// A JSON array of steps; or -, for one step a line on standard input and one result a line on standard output
    #[arg(long, value_name = "FILE")]
    script: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Write the visitor's position at each tick, as JSON lines
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write what the visitor hears, from their spawn on
    #[arg(long, value_name = "OUT.wav")]
    audio: Option<PathBuf>,
    /// Record every message, for `replay`
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    /// A JSON array of faults to inject
    #[arg(long, value_name = "FILE")]
    faults: Option<String>,
    /// Inject faults drawn from this number, about two a second, and check after every tick that nothing is lost
    #[arg(long, value_name = "SEED")]
    chaos: Option<u64>,
    /// Fail on a step's timeout, a restart that was not injected, or a fault that never fired
    #[arg(long)]
    strict: bool,
    /// Walk in the world that is being served at this URL, in real time. If it is repeated, the next is tried when one is lost
    #[arg(long, value_name = "URL")]
    join: Vec<String>,
    /// What the others there see you as [default: the name last used, or Guest]
    #[arg(long, requires = "join")]
    name: Option<String>,
    /// Which of its avatars they see you in
    #[arg(long, value_name = "NAME", requires = "join")]
    avatar: Option<String>,
    #[command(flatten)]
    credentials: Credentials,
    #[command(flatten)]
    corrections: Corrections,
    #[command(flatten)]
    renderer: RendererArgs,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    let script = (args.script != "-").then(|| read_json_array::<Step>(app_context, &args.script)).transpose()?;
    let faults = args.faults.as_deref().map(|url| read_faults(app_context, url)).transpose()?.unwrap_or_default();
    let is_log = |path: &&PathBuf| args.record.as_ref().is_some_and(|log| is_same_output(log, path));
    if let Some(path) = args.trace.iter().chain(&args.audio).find(is_log) {
        return Err(unwritable(path, "the log has that name too"));
    }
    let record = args.record.clone();
    let store = Some(Arc::new(NoStore) as _);
    let options = Options::default()
        .with_record(record)
        .with_faults(faults)
        .with_chaos(args.chaos)
        .with_store(store)
        .with_is_audited(args.strict);
    let urls = args.credentials.urls(&args.join)?;
    let target =
        urls.first().map_or_else(|| args.corrections.of(args.target.as_deref().unwrap_or_default()), ServerUrl::world);
    if urls.is_empty() {
        app_context.check_before_recording(&target, args.record.as_deref())?;
    }
    let driver = CommandLineDriver::start(app_context, args, options, urls)?;
    let mut agent = Agent::new(driver, app_context.library.clone(), &app_context.settings.rules());
    let mut reports = Vec::new();
    // An error is held back until the runtime has been shut down and the results so far have been printed.
    let script_result = block_on(agent.open(target)).and_then(|opened| opened).and_then(|()| match script {
        Some(steps) => {
            for step in &steps {
                reports.push(block_on(agent.run_step(step))?);
            }
            Ok(())
        }
        None => run_interactive(&mut agent, args.json.then_some(&mut reports)),
    });

    let snapshot = agent.stepper.snapshot();
    let Stepper { driver, events, unexpected_failure, ticks, .. } = agent.stepper;
    let unfired = driver.unfired_faults();
    let finished = driver.finish();
    if args.json {
        say(summary(&snapshot, ticks, &reports, &events))?;
    } else if args.script != "-" && snapshot.visitor(ME).is_some() {
        for (number, report) in (1..).zip(&reports) {
            say(format_args!("step {number}: {report}"))?;
        }
        say(format_args!("{ticks} ticks; hash {}", state_hash(&snapshot)))?;
    }

    let timeout = agent.first_timeout.map(|number| format!("step {number} timed out"));
    let result = script_result.and(finished).and(unfired).and_then(|unfired| {
        let unfired = unfired.first().map(|fault| format!("a fault never fired: {fault}"));
        match timeout.or(unexpected_failure).or(unfired) {
            Some(message) if args.strict => Err(Problem::new(Code::Strict, message)),
            _ => Ok(()),
        }
    });
    // The error says which chaos seed repeats it. An error from the invariant checker has the seed already.
    result.map_err(|problem| match args.chaos.filter(|_| problem.code != Code::Broken) {
        Some(seed) => {
            let message = format!("{}; chaos {seed} repeats this", problem.message);
            problem.with_message(message)
        }
        None => problem,
    })
}

fn read_json_array<T: serde::de::DeserializeOwned>(app_context: &AppContext, url: &str) -> Result<Vec<T>> {
    json::read_noting(&app_context.library.files.open(url)?, &mut |path| {
        warn([&Problem::new(Code::UnknownKey, "this key is ignored").in_file(url).at(path)]);
    })
}

fn read_faults(app_context: &AppContext, url: &str) -> Result<Vec<Fault>> {
    let faults: Vec<Fault> = read_json_array(app_context, url)?;
    for (index, fault) in faults.iter().enumerate() {
        fault.validate().map_err(|problem| problem.in_file(url).at(format!("[{index}]")))?;
    }
    Ok(faults)
}

/// Takes steps from standard input, and answers each with its report and its events before reading the next. With no
/// `reports` to collect, events are not kept either, so a run can go on for ever.
fn run_interactive(agent: &mut Agent<CommandLineDriver<'_>>, mut reports: Option<&mut Vec<StepReport>>) -> Result<()> {
    let mut events_printed = 0;
    for (number, line) in (1..).zip(std::io::stdin().lock().split(b'\n')) {
        let at_line = |problem: Problem| problem.in_file(format_args!("standard input, line {number}"));
        let line = line
            .map_err(|error| Problem::new(Code::Unreadable, error.to_string()))
            .and_then(|line| json::text(&line))
            .map_err(at_line)?;
        if json::is_blank(&line) {
            continue;
        }
        let report = block_on(agent.run_step(&json::parse(&line).map_err(at_line)?))?;
        let mut answer = json!(report);
        let Stepper { events, ticks, .. } = &mut agent.stepper;
        answer["tick"] = json!(ticks);
        answer["events"] = json!(events[events_printed..]);
        say(answer)?;
        match &mut reports {
            Some(reports) => reports.push(report),
            None => events.clear(),
        }
        events_printed = events.len();
    }
    Ok(())
}
