//! Walks the demo's tour on the inline executor, and panics if it goes astray.
//!
//! `tests/portable` runs this program as WebAssembly with nothing imported, where a thread, a clock or a file would
//! stop it.

use enfilade_core::agent::{Agent, Outcome, Step};
use enfilade_core::{InlineRuntime, Options};
use enfilade_messages::Result;
use enfilade_messages::definition::Target;
use futures_util::FutureExt;

const TOUR: &str = include_str!("../../../app/tours/demo.json");

fn main() -> Result<()> {
    walk_tour().now_or_never().expect("nothing waits on the inline executor")
}

async fn walk_tour() -> Result<()> {
    let options = Options::default().with_is_audited(true);
    let mut agent = Agent::new(InlineRuntime::start(options.clone())?, options.library, &options.rules);
    agent.open(Target::new("demo")).await??;
    let mut spaces = Vec::new();
    for step in serde_json::from_str::<Vec<Step>>(TOUR).expect("the tour is a script") {
        let report = agent.run_step(&step).await?;
        // Only a screenshot is refused, since there is no renderer.
        assert!(!matches!(report.outcome, Outcome::Timeout | Outcome::Unreachable | Outcome::Failed), "{report:?}");
        spaces.push(report.space.to_string());
    }
    spaces.dedup();
    assert_eq!(spaces, ["gallery", "garden", "rotunda", "tower", "garden", "cave", "gallery"]);
    assert_eq!(agent.stepper.unexpected_failure, None);
    agent.stepper.driver.shut_down()
}
