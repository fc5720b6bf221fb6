//! The settings that decide what a runtime does. A log records them, so that it can be replayed.

use std::ops::RangeInclusive;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::{Code, Problem, Result};

/// The settings of a runtime.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "RuntimeSettings")]
pub struct Rules {
    /// The visitors' body.
    pub visitor: Body,
    /// The timeouts, retries and memory budgets of loads.
    pub loading: Loading,
    /// The timeout after which an actor counts as hung.
    pub supervision: Supervision,
}

impl Rules {
    /// Fails on the first value that is out of range.
    pub fn validate(&self) -> Result<()> {
        let Self { visitor, loading, supervision } = self;
        in_range("visitor.height", visitor.height, 0.1..=10.0)?;
        in_range("visitor.radius", visitor.radius, 0.02..=5.0)?;
        in_range("visitor.eye_height", visitor.eye_height, 0.0..=20.0)?;
        in_range("visitor.step_height", visitor.step_height, 0.0..=(visitor.height * 90.0).floor() / 100.0)?;
        in_range("visitor.max_slope", visitor.max_slope, 0.0..=89.0)?;
        in_range("visitor.speed", visitor.speed, 0.01..=50.0)?;
        in_range("supervision.hang_seconds", supervision.hang_seconds, 0.05..=3600.0)?;
        loading.validate()
    }
}

/// Fails, naming the setting, unless `value` is in `range`.
#[doc(hidden)]
pub fn in_range(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    let message = format!("{value} is out of range; use {} to {}", range.start(), range.end());
    Err(Problem::new(Code::Setting, message).at(key))
}

/// A visitor's size and abilities, in metres, seconds and degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Body {
    /// The distance from the feet to the top of the head.
    pub height: f64,
    /// Half of the body's width.
    pub radius: f64,
    /// The distance from the feet to the eyes.
    pub eye_height: f64,
    /// The highest ledge that is walked over.
    pub step_height: f64,
    /// The steepest slope that is walked up.
    pub max_slope: f64,
    /// The walking speed.
    pub speed: f64,
}

#[doc(hidden)]
impl Body {
    /// A generous bound on the distance from the feet to anything that the body touches or passes through.
    pub fn contact_radius(&self) -> f64 {
        2.0 * (self.height.max(self.eye_height) + self.radius)
    }
}

impl Default for Body {
    fn default() -> Self {
        Self { height: 1.7, radius: 0.25, eye_height: 1.6, step_height: 0.3, max_slope: 50.0, speed: 2.5 }
    }
}

/// When a load is given up and tried again, and how much is kept loaded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Loading {
    /// How long a load may go without progress.
    pub watchdog_seconds: f64,
    /// How many times a stalled or interrupted load is retried.
    pub retries: u32,
    /// The wait before the first retry, which doubles for each later one.
    pub backoff_seconds: f64,
    /// How many mebibytes loaded spaces may take before those that nobody is near are retired.
    pub memory_budget_mb: f64,
    /// How many mebibytes the finer levels of streamed captures may take.
    pub stream_pool_mb: f64,
}

#[doc(hidden)]
impl Loading {
    /// Fails, naming the setting, if one is out of range.
    pub fn validate(&self) -> Result<()> {
        in_range("loading.watchdog_seconds", self.watchdog_seconds, 0.02..=86_400.0)?;
        in_range("loading.retries", f64::from(self.retries), 0.0..=16.0)?;
        in_range("loading.memory_budget_mb", self.memory_budget_mb, 0.0..=1e9)?;
        in_range("loading.stream_pool_mb", self.stream_pool_mb, 0.0..=1e9)?;
        in_range("loading.backoff_seconds", self.backoff_seconds, 0.0..=3600.0)
    }
}

impl Default for Loading {
    fn default() -> Self {
        Self {
            watchdog_seconds: 30.0,
            retries: 3,
            backoff_seconds: 1.0,
            memory_budget_mb: 2048.0,
            stream_pool_mb: 1024.0,
        }
    }
}

/// When an actor counts as hung.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Supervision {
    /// How long one turn of an actor may take. A stepped clock stands still during a turn, and allows twenty times as
    /// long.
    pub hang_seconds: f64,
}

impl Default for Supervision {
    fn default() -> Self {
        Self { hang_seconds: 0.5 }
    }
}
