//! A world in memory, a walk through it, and an actor to do things to.

pub mod estate;
pub mod probe;
pub mod walk;

use std::ops::Range;

use enfilade_messages::event::TimedEvent;
use enfilade_messages::id::VisitorId;
use rayon::prelude::*;
use serde_json::json;

pub const ADA: VisitorId = VisitorId(1);
pub const BO: VisitorId = VisitorId(2);

/// Maps some numbers on every core. The pool is not rayon's global one, which the runtimes need for their loads.
pub fn in_parallel<T: Send>(numbers: Range<u64>, map: impl Fn(u64) -> T + Send + Sync) -> Vec<T> {
    rayon::ThreadPoolBuilder::new().build().unwrap().install(|| numbers.into_par_iter().map(map).collect())
}

/// Each event whose type begins in one of these ways, as its type and then the values of some fields.
pub fn story(events: &[TimedEvent], kinds: &[&str], fields: &[&str]) -> Vec<String> {
    let tell = |timed: &TimedEvent| {
        let event = json!(timed);
        let values = ["type"].iter().chain(fields).map(|field| &event[field]).filter(|value| !value.is_null());
        Vec::from_iter(values.map(|value| value.as_str().map_or(value.to_string(), str::to_owned))).join(" ")
    };
    events.iter().map(tell).filter(|line| kinds.iter().any(|kind| line.starts_with(kind))).collect()
}
