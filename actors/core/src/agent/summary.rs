//! The summary of a whole script, as `enfilade run --json` prints it.

use enfilade_messages::event::TimedEvent;
use enfilade_messages::snapshot::Snapshot;
use serde_json::{Value, json};

use super::StepReport;
use super::objects::object_reports;
use crate::client::SELF;
use crate::state_hash;

/// Describes a run that took so many `ticks`, and ended at this `snapshot`.
pub fn summary(snapshot: &Snapshot, ticks: u64, steps: &[StepReport], events: &[TimedEvent]) -> Value {
    let visitor = snapshot.visitor(SELF);
    json!({
        "space": visitor.map(|visitor| &visitor.space.id),
        "position": visitor.map(|visitor| snapshot.coordinates(&visitor.space.id, visitor.current.pose.point())),
        "yaw": visitor.map(|visitor| visitor.current.pose.yaw),
        "grounded": visitor.is_some_and(|visitor| visitor.current.grounded),
        "ticks": ticks,
        "hash": state_hash(snapshot).to_string(),
        "flags": snapshot.flags,
        "objects": object_reports(snapshot),
        "steps": steps,
        "events": events,
    })
}
