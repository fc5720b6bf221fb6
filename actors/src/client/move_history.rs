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
const RESEND_SPEED_FACTOR: f64 = 1.2;
const MIN_MESSAGE_SECS: f64 = 1.0 / 80.0;
/// Whoever is this near where a session begins, in metres, is there.
pub(super) const SAME_POSITION_METRES: f64 = 0.1;

#[derive(Default)]
pub(super) struct MoveHistory {
    /// Since the server last put them anywhere.
    walked: VecDeque<WirePose>,
    /// All that has to wait its turn behind the moves that are being made again.
    backlog: VecDeque<FromClient>,
    resend: Option<Resend>,
}

struct Resend {
    from: WirePose,
    due: Instant,
    metres_per_sec: f64,
}

impl MoveHistory {
    pub(super) fn record(&mut self, wire_pose: WirePose) {
        self.walked.drain(..(self.walked.len() + 1).saturating_sub(MAX_MOVES));
        self.walked.push_back(wire_pose);
    }

    /// The server has put them somewhere, so the way that they came no longer counts.
    pub(super) fn clear_moves(&mut self) {
        self.walked.clear();
        self.backlog.retain(|message| !matches!(message, FromClient::Move { .. }));
    }

    /// Begins a session that has them at `from`. Says whether the trail leads on from there.
    pub(super) fn start_resend(&mut self, epoch: u32, from: &WirePose, top_speed: f64) -> bool {
        let is_there = |it: &WirePose| {
            it.layer == from.layer
                && it.motion().pose.point().distance(from.motion().pose.point()) < SAME_POSITION_METRES
        };
        let Some(last) = self.walked.iter().rposition(is_there) else { return false };
        self.backlog = self
            .walked
            .range(last..)
            .map(|wire_pose| FromClient::Move { epoch, wire_pose: wire_pose.clone() })
            .collect();
        self.resend =
            Some(Resend { from: from.clone(), due: Instant::now(), metres_per_sec: RESEND_SPEED_FACTOR * top_speed });
        true
    }

    /// When the backlog is next to be looked at.
    pub(super) fn due(&self) -> Option<Instant> {
        self.resend.as_ref().map(|resend| resend.due)
    }

    /// Takes what is to be said, and gives what may be said now.
    pub(super) fn pace(&mut self, messages: impl Iterator<Item = FromClient>) -> Vec<FromClient> {
        self.backlog.extend(messages);
        let now = Instant::now();
        let mut ready = Vec::new();
        while let Some(message) = self.backlog.pop_front_if(|_| self.resend.as_ref().is_none_or(|it| it.due <= now)) {
            self.resend.iter_mut().for_each(|resend| resend.delay_after(&message, now));
            ready.push(message);
        }
        self.resend.take_if(|_| self.backlog.is_empty());
        ready
    }
}

impl Resend {
    fn delay_after(&mut self, message: &FromClient, now: Instant) {
        let mut metres = 0.0;
        if let FromClient::Move { wire_pose, .. } = message {
            let from = std::mem::replace(&mut self.from, wire_pose.clone());
            metres = if from.layer == wire_pose.layer { effort(&from.motion(), &wire_pose.motion()) } else { 0.0 };
        }
        // A late turn is made up for, but not so much as to be a burst.
        let secs = MIN_MESSAGE_SECS.max(metres / self.metres_per_sec).min(1.0);
        self.due = self.due.max(now - Duration::from_millis(100)) + Duration::from_secs_f64(secs);
    }
}
