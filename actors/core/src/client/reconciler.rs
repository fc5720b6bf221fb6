//! Client-side reconciliation. It reports the visitor's moves to the server, and teleports the visitor when the server
//! places them somewhere else.

use std::time::Duration;

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Request, Teleport, Via};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::{FromClient, UPDATES_PER_SECOND, WirePose};

use super::SELF;
use super::move_history::{MoveHistory, SAME_POSITION_METRES};

/// How many ticks of movement one `Move` message covers.
const STEPS_PER_MOVE: u64 = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as u64;
/// How many ticks to wait before repeating a teleport that had no effect.
const RETRY_TICKS: u64 = 30;

#[derive(Default)]
pub(super) struct Reconciler {
    /// The epoch of the server's last placement. Each move carries it, so the server can ignore older moves.
    epoch: u32,
    /// No moves are reported while a teleport is pending.
    pending_teleport: Option<PendingTeleport>,
    /// The visitor's state when their moves were last reported.
    last_reported: Option<VisitorView>,
    pub move_history: MoveHistory,
}

/// A placement by the server that the client's runtime has yet to carry out.
struct PendingTeleport {
    teleport: Teleport,
    /// Whether this is the position at which a session began. No teleport is needed if the visitor is there already.
    is_from_greeting: bool,
    attempt: Option<TeleportAttempt>,
}

#[derive(Clone, Copy)]
struct TeleportAttempt {
    /// The tick at which the teleport was last requested.
    tick: u64,
    /// The visitor's count of corrections before the first request. It changes when the teleport takes effect.
    corrections_before: u32,
}

impl Reconciler {
    /// Starts a session in which the server has the visitor at `wire_pose`. If the move history passes through that
    /// pose, the later moves are resent. Otherwise the visitor is teleported there.
    pub(super) fn begin(&mut self, epoch: u32, wire_pose: &WirePose, top_speed: f64, now: Duration) {
        if !self.move_history.start_resend(epoch, wire_pose, top_speed, now) {
            let pending_teleport = PendingTeleport {
                teleport: teleport(wire_pose, Via::Correction, None),
                is_from_greeting: true,
                attempt: None,
            };
            *self = Self { pending_teleport: Some(pending_teleport), ..Self::default() };
        }
        self.epoch = epoch;
    }

    /// Records that the server has placed the visitor at `wire_pose`.
    pub(super) fn place(&mut self, epoch: u32, wire_pose: &WirePose, via: Via, through: Option<String>) {
        let pending_teleport =
            PendingTeleport { teleport: teleport(wire_pose, via, through), is_from_greeting: false, attempt: None };
        self.epoch = epoch;
        self.pending_teleport = Some(pending_teleport);
        self.move_history.clear_moves();
    }

    pub(super) fn bound_for(&self) -> Option<&SpaceId> {
        self.pending_teleport.as_ref().map(|pending_teleport| &pending_teleport.teleport.space)
    }

    /// The command that teleports the visitor to where the server has placed them, if one must be sent now. Clears the
    /// pending teleport once they have arrived.
    pub(super) fn teleport_command(&mut self, snapshot: &Snapshot) -> Option<Command> {
        let me = snapshot.visitor(SELF)?;
        let PendingTeleport { teleport, is_from_greeting, attempt } = self.pending_teleport.as_mut()?;
        let is_near =
            *is_from_greeting && me.current.pose.point().distance(teleport.pose.point()) < SAME_POSITION_METRES;
        let has_teleported = attempt.is_some_and(|attempt| attempt.corrections_before != me.correction.count);
        if me.space.id == teleport.space && (is_near || has_teleported) {
            self.pending_teleport = None;
            self.last_reported = Some(me.clone());
            self.move_history.record(wire_pose_of(me));
            return None;
        }
        let is_awaited =
            matches!(&me.standing.waiting, Some((Request::Teleport(awaited), _)) if **awaited == *teleport);
        let has_load_failed = snapshot.realm.as_ref()?.problem(&teleport.space).is_some();
        if attempt.is_some_and(|attempt| is_awaited || has_load_failed || snapshot.tick < attempt.tick + RETRY_TICKS) {
            return None;
        }
        let corrections_before = attempt.map_or(me.correction.count, |attempt| attempt.corrections_before);
        *attempt = Some(TeleportAttempt { tick: snapshot.tick, corrections_before });
        Some(Command::Travel(SELF, Request::Teleport(Box::new(teleport.clone()))))
    }

    /// Returns the `Move` messages that are due, and adds them to the history. If `is_urgent`, the latest pose is
    /// reported without waiting for the usual interval.
    pub(super) fn moves(&mut self, snapshot: &Snapshot, is_urgent: bool) -> Vec<FromClient> {
        let (Some(me), Some(last_reported), None) =
            (snapshot.visitor(SELF), &self.last_reported, &self.pending_teleport)
        else {
            return Vec::new();
        };
        let has_changed_frame = me.frames != last_reported.frames;
        if !has_changed_frame && !is_urgent && me.move_steps < last_reported.move_steps + STEPS_PER_MOVE {
            return Vec::new();
        }
        let mut poses = Vec::new();
        // Both ends of the step that crossed into another layer are sent, so that the server makes the same crossing.
        if has_changed_frame && let Some((layer, step_ends)) = me.departure.as_deref() {
            poses.extend(step_ends.iter().map(|motion| WirePose::of(&layer.0, motion)));
        }
        let current = wire_pose_of(me);
        if current != wire_pose_of(last_reported) {
            poses.push(current);
        }
        let mut moves = Vec::new();
        for wire_pose in poses {
            self.move_history.record(wire_pose.clone());
            moves.push(FromClient::Move { epoch: self.epoch, wire_pose });
        }
        self.last_reported = Some(me.clone());
        moves
    }
}

fn wire_pose_of(view: &VisitorView) -> WirePose {
    WirePose::of(&view.space.id.0, &view.current)
}

fn teleport(wire_pose: &WirePose, via: Via, through: Option<String>) -> Teleport {
    let motion = wire_pose.motion();
    Teleport { space: wire_pose.layer.as_str().into(), pose: motion.pose, gait: motion.gait, via, through }
}
