//! Runs a script's steps on the engine's runtime, as `enfilade run` does.

use enfilade_assets::Library;
use enfilade_core::agent::{Agent, Driver, Session, Step, summary};
use enfilade_core::{Link, Scheduler};
use enfilade_messages::definition::Target;
use enfilade_messages::settings::Rules;
use enfilade_messages::{Problem, Result, TICK_SECS};
use serde_json::Value;

use super::runtime::Runtime;

/// Opens `target` if there is one, runs the steps, and returns their summary.
pub(super) async fn run(
    runtime: &Runtime,
    scheduler: &mut Scheduler,
    rules: &Rules,
    target: Option<Target>,
    steps: &[Step],
) -> Result<Value> {
    let mut agent = Agent::new(BrowserDriver { runtime, scheduler }, Library::default(), rules);
    if let Some(target) = target {
        agent.open(target).await??;
    }
    let mut reports = Vec::new();
    for step in steps {
        reports.push(agent.run_step(step).await?);
    }
    Ok(summary(&agent.stepper.snapshot(), agent.stepper.ticks, &reports, &agent.stepper.events))
}

struct BrowserDriver<'a> {
    runtime: &'a Runtime,
    scheduler: &'a mut Scheduler,
}

impl Driver for BrowserDriver<'_> {
    fn link(&self) -> &Link {
        &self.runtime.link
    }

    async fn step(&mut self) -> Result<()> {
        self.scheduler.begin_step().await;
        if self.scheduler.waits_for_network() {
            self.runtime.host.sleep(TICK_SECS).await;
        }
        self.scheduler.end_step().await.inspect(|()| self.runtime.on_published())
    }

    async fn settle(&mut self) -> Result<()> {
        self.scheduler.settle().await.inspect(|()| self.runtime.on_published())
    }

    fn session(&self) -> Option<&dyn Session> {
        self.runtime.guest.as_ref().map(|guest| guest as _)
    }

    fn report_problem(&mut self, problem: &Problem) {
        self.runtime.host.warn(&problem.to_string());
    }
}
