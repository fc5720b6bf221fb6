//! Keeps the visitor's recent moves, so that those which the server missed can be sent again after a reconnection.
//!
//! They are resent a little faster than the top speed, which the server tolerates. Other visitors see this one hurry,
//! and the server does not have to correct their position.

use std::collections::VecDeque;
use std::time::Duration;

use enfilade_messages::wire::{FromClient, UPDATES_PER_SECOND, WirePose};

use crate::physics::limited_distance;

/// The history holds half a minute of walking.
const MAX_MOVES: usize = 30 * UPDATES_PER_SECOND as usize;
/// Moves are resent at this multiple of the top speed, which is within a server's limit.
const RESEND_SPEED_FACTOR: f64 = 1.2;
/// The shortest time between messages during a resend, which is within a server's rate limit.
const MIN_MESSAGE_SECS: f64 = 1.0 / 80.0;
/// A position this near to where the server starts a session counts as the same position.
pub(super) const SAME_POSITION_METRES: f64 = 0.1;

#[derive(Default)]
pub(super) struct MoveHistory {
    /// The poses reported since the server last placed the visitor, oldest first.
    walked: VecDeque<WirePose>,
    /// The messages that have yet to be sent: the moves being resent, and any newer messages behind them.
    backlog: VecDeque<FromClient>,
    resend: Option<Resend>,
}

/// The pacing of a resend that is in progress.
struct Resend {
    /// The last pose that was sent.
    from: WirePose,
    /// When the next message may be sent.
    due: Duration,
    metres_per_sec: f64,
}

impl MoveHistory {
    pub(super) fn record(&mut self, wire_pose: WirePose) {
        self.walked.drain(..(self.walked.len() + 1).saturating_sub(MAX_MOVES));
        self.walked.push_back(wire_pose);
    }

    /// Forgets the history and any unsent moves, which are void once the server has placed the visitor somewhere.
    pub(super) fn clear_moves(&mut self) {
        self.walked.clear();
        self.backlog.retain(|message| !matches!(message, FromClient::Move { .. }));
    }

    /// Queues the moves made since the visitor was last at `from`, where the server has started a new session. Returns
    /// false, and queues nothing, if the history does not pass through `from`.
    pub(super) fn start_resend(&mut self, epoch: u32, from: &WirePose, top_speed: f64, now: Duration) -> bool {
        let is_there = |pose: &WirePose| {
            pose.layer == from.layer
                && pose.motion().pose.point().distance(from.motion().pose.point()) < SAME_POSITION_METRES
        };
        let Some(last) = self.walked.iter().rposition(is_there) else { return false };
        self.backlog = self
            .walked
            .range(last..)
            .map(|wire_pose| FromClient::Move { epoch, wire_pose: wire_pose.clone() })
            .collect();
        self.resend = Some(Resend { from: from.clone(), due: now, metres_per_sec: RESEND_SPEED_FACTOR * top_speed });
        true
    }

    /// When `pace` must next be called, if a resend is in progress.
    pub(super) fn due(&self) -> Option<Duration> {
        self.resend.as_ref().map(|resend| resend.due)
    }

    /// Queues outgoing messages, and returns those that may be sent now. Unless a resend is in progress, that is all of
    /// them.
    pub(super) fn pace(&mut self, messages: impl Iterator<Item = FromClient>, now: Duration) -> Vec<FromClient> {
        self.backlog.extend(messages);
        let mut ready = Vec::new();
        while self.resend.as_ref().is_none_or(|resend| resend.due <= now)
            && let Some(message) = self.backlog.pop_front()
        {
            if let Some(resend) = &mut self.resend {
                resend.delay_after(&message, now);
            }
            ready.push(message);
        }
        if self.backlog.is_empty() {
            self.resend = None;
        }
        ready
    }
}

impl Resend {
    /// Postpones the next message by the time that this one's move takes at the resend speed.
    fn delay_after(&mut self, message: &FromClient, now: Duration) {
        let mut metres = 0.0;
        if let FromClient::Move { wire_pose, .. } = message {
            let from = std::mem::replace(&mut self.from, wire_pose.clone());
            metres =
                if from.layer == wire_pose.layer { limited_distance(&from.motion(), &wire_pose.motion()) } else { 0.0 };
        }
        // If sending is late, up to 100 ms is caught up. Any more would be a burst.
        let secs = MIN_MESSAGE_SECS.max(metres / self.metres_per_sec).min(1.0);
        self.due = self.due.max(now.saturating_sub(Duration::from_millis(100))) + Duration::from_secs_f64(secs);
    }
}
