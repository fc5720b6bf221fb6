//! Where the visitor has lately walked, so that a server which has missed some of it can be led along the same way.
//!
//! That is done a little faster than anybody can run, which a server allows. Others see them hurry, and nobody is put back.

use std::collections::VecDeque;
use std::time::Duration;

use enfilade_messages::wire::{FromClient, UPDATES_PER_SECOND, WirePose};
use tokio::time::Instant;

use crate::physics::effort;

/// Half a minute of walking.
const MAX_MOVES: usize = 30 * UPDATES_PER_SECOND as usize;
/// How many times the top speed it is gone over at, and the least time that a message takes. Both are within a server's limits.
const HASTE: f64 = 1.2;
const LEAST_SECS: f64 = 1.0 / 80.0;
/// Whoever is this near where a session begins, in metres, is there.
pub(super) const NEAR_ENOUGH: f64 = 0.1;

#[derive(Default)]
pub(super) struct MoveHistory {
    /// Since the server last put them anywhere.
    walked: VecDeque<WirePose>,
    /// All that has to wait its turn behind the moves that are being made again.
    backlog: VecDeque<FromClient>,
    retracing: Option<Retracing>,
}

struct Retracing {
    from: WirePose,
    due: Instant,
    metres_per_sec: f64,
}

impl MoveHistory {
    pub(super) fn note(&mut self, wire_pose: WirePose) {
        self.walked.drain(..(self.walked.len() + 1).saturating_sub(MAX_MOVES));
        self.walked.push_back(wire_pose);
    }

    /// The server has put them somewhere, so the way that they came no longer counts.
    pub(super) fn wipe(&mut self) {
        self.walked.clear();
        self.backlog.retain(|message| !matches!(message, FromClient::Move { .. }));
    }

    /// Begins a session that has them at `from`. Says whether the trail leads on from there.
    pub(super) fn retrace(&mut self, epoch: u32, from: &WirePose, top_speed: f64) -> bool {
        let is_there = |it: &WirePose| {
            it.layer == from.layer && it.motion().pose.point().distance(from.motion().pose.point()) < NEAR_ENOUGH
        };
        let Some(last) = self.walked.iter().rposition(is_there) else { return false };
        self.backlog = self
            .walked
            .range(last..)
            .map(|wire_pose| FromClient::Move { epoch, wire_pose: wire_pose.clone() })
            .collect();
        self.retracing = Some(Retracing { from: from.clone(), due: Instant::now(), metres_per_sec: HASTE * top_speed });
        true
    }

    /// When the backlog is next to be looked at.
    pub(super) fn due(&self) -> Option<Instant> {
        self.retracing.as_ref().map(|retracing| retracing.due)
    }

    /// Takes what is to be said, and gives what may be said now.
    pub(super) fn pace(&mut self, messages: impl Iterator<Item = FromClient>) -> Vec<FromClient> {
        self.backlog.extend(messages);
        let now = Instant::now();
        let mut ready = Vec::new();
        while let Some(message) = self.backlog.pop_front_if(|_| self.retracing.as_ref().is_none_or(|it| it.due <= now))
        {
            self.retracing.iter_mut().for_each(|retracing| retracing.pay_for(&message, now));
            ready.push(message);
        }
        self.retracing.take_if(|_| self.backlog.is_empty());
        ready
    }
}

impl Retracing {
    fn pay_for(&mut self, message: &FromClient, now: Instant) {
        let mut metres = 0.0;
        if let FromClient::Move { wire_pose, .. } = message {
            let from = std::mem::replace(&mut self.from, wire_pose.clone());
            metres = if from.layer == wire_pose.layer { effort(&from.motion(), &wire_pose.motion()) } else { 0.0 };
        }
        // A late turn is made up for, but not so much as to be a burst.
        let secs = LEAST_SECS.max(metres / self.metres_per_sec).min(1.0);
        self.due = self.due.max(now - Duration::from_millis(100)) + Duration::from_secs_f64(secs);
    }
}
