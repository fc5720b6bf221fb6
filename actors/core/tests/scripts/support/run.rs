//! Runs a script as `enfilade run --json --trace` does, but on the inline executor.

use std::sync::Arc;

use enfilade_core::agent::{Agent, Driver, Step, Stepper, object_reports};
use enfilade_core::client::SELF;
use enfilade_core::{InlineRuntime, Link, NoStore, Options};
use enfilade_messages::Result;
use enfilade_messages::definition::Target;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::snapshot::Snapshot;
use glam::DVec3;
use serde_json::{Value, json};

/// The result of a script.
pub struct Run {
    /// What `enfilade run --json` prints, without the hash and the count of ticks.
    pub report: Value,
    pub trace: Vec<TracePoint>,
}

/// Where the visitor was after a tick, in the frame of the space where they were last placed.
pub struct TracePoint {
    pub tick: u64,
    pub world: DVec3,
}

/// The options of `enfilade run --strict`. Such a run is audited, and fails on a step's timeout, a restart that was not
/// injected, or a fault that never fired.
pub fn strict() -> Options {
    Options::default().with_is_audited(true)
}

pub async fn run_script(target: &str, steps: Value, options: Options) -> Result<Run> {
    let steps: Vec<Step> = serde_json::from_str(&steps.to_string()).expect("the steps are a script");
    let options = options.with_store(Some(Arc::new(NoStore)));
    let driver = TracingDriver { runtime: InlineRuntime::start(options.clone())?, trace: Vec::new() };
    let mut agent = Agent::new(driver, options.library, &options.rules);
    agent.open(Target::new(target)).await??;
    let mut step_reports = Vec::new();
    for step in &steps {
        step_reports.push(agent.run_step(step).await?);
    }

    let snapshot = agent.stepper.snapshot();
    let Stepper { driver, events, unexpected_failure, .. } = agent.stepper;
    let unfired_faults = driver.runtime.unfired_faults();
    driver.runtime.shut_down()?;
    if options.is_audited {
        assert_eq!(agent.first_timeout, None, "a step timed out");
        assert_eq!(unexpected_failure, None);
        assert!(unfired_faults.is_empty(), "a fault never fired: {unfired_faults:?}");
    }
    let visitor = snapshot.visitor(SELF).expect("a visitor is in a space from the first opening on");
    let report = json!({
        "space": visitor.space.id,
        "position": snapshot.coordinates(&visitor.space.id, visitor.current.pose.point()),
        "yaw": visitor.current.pose.yaw,
        "grounded": visitor.current.grounded,
        "flags": snapshot.flags,
        "objects": object_reports(&snapshot),
        "steps": step_reports,
        "events": events,
    });
    Ok(Run { report, trace: driver.trace })
}

/// An inline runtime that notes where the visitor is after each tick.
struct TracingDriver {
    runtime: InlineRuntime,
    trace: Vec<TracePoint>,
}

impl Driver for TracingDriver {
    fn link(&self) -> &Link {
        self.runtime.link()
    }

    async fn step(&mut self) -> Result<()> {
        self.runtime.step()
    }

    async fn settle(&mut self) -> Result<()> {
        self.runtime.settle()
    }

    fn observe(&mut self, snapshot: &Snapshot, _: &[TimedEvent], ticks: u64) -> Result<()> {
        let Some(visitor) = snapshot.visitor(SELF) else { return Ok(()) };
        // Settling observes a tick again, and must not trace it twice.
        if self.trace.last().is_none_or(|last| last.tick != ticks) {
            let world = visitor.placement.transform_point3(visitor.current.pose.position);
            self.trace.push(TracePoint { tick: ticks, world });
        }
        Ok(())
    }
}
