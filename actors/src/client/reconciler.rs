//! Keeps a server and a client agreed on where the visitor is: it reports their moves, and has them put where they are
//! told to be.

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Request, Teleport, Via};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::{FromClient, UPDATES_PER_SECOND, WirePose};

use super::SELF;
use super::move_history::{MoveHistory, SAME_POSITION_METRES};

const STEPS_PER_MOVE: u64 = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as u64;
/// After how many ticks a teleport that has come to nothing is made again.
const RETRY_TICKS: u64 = 30;

#[derive(Default)]
pub(super) struct Reconciler {
    epoch: u32,
    pending_teleport: Option<PendingTeleport>,
    /// The visitor as the server last heard of them.
    last_reported: Option<VisitorView>,
    pub move_history: MoveHistory,
}

struct PendingTeleport {
    teleport: Teleport,
    is_from_greeting: bool,
    /// The tick at which it was last made, and how often the visitor had been set down before it first was.
    attempt: Option<(u64, u32)>,
}

impl Reconciler {
    /// A session begins here. The visitor is put back only if they cannot show the way from there to where they are.
    pub(super) fn begin(&mut self, epoch: u32, wire_pose: &WirePose, top_speed: f64) {
        if !self.move_history.start_resend(epoch, wire_pose, top_speed) {
            let pending_teleport = PendingTeleport {
                teleport: teleport(wire_pose, Via::Correction, None),
                is_from_greeting: true,
                attempt: None,
            };
            *self = Self { pending_teleport: Some(pending_teleport), ..Self::default() };
        }
        self.epoch = epoch;
    }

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

    /// What it takes to get the visitor where the server has put them, if anything does just now.
    pub(super) fn teleport_command(&mut self, snapshot: &Snapshot) -> Option<Command> {
        let me = snapshot.visitor(SELF)?;
        let PendingTeleport { teleport, is_from_greeting, attempt } = self.pending_teleport.as_mut()?;
        let is_near =
            *is_from_greeting && me.current.pose.point().distance(teleport.pose.point()) < SAME_POSITION_METRES;
        if me.space.id == teleport.space && (is_near || attempt.is_some_and(|(_, count)| count != me.correction.count))
        {
            self.pending_teleport = None;
            self.last_reported = Some(me.clone());
            self.move_history.record(wire_pose_of(me));
            return None;
        }
        let is_awaited = matches!(&me.standing.waiting, Some((Request::Teleport(it), _)) if **it == *teleport);
        let has_load_failed = snapshot.realm.as_ref()?.problem(&teleport.space).is_some();
        if attempt.is_some_and(|(tick, _)| is_awaited || has_load_failed || snapshot.tick < tick + RETRY_TICKS) {
            return None;
        }
        *attempt = Some((snapshot.tick, attempt.map_or(me.correction.count, |(_, count)| count)));
        Some(Command::Travel(SELF, Request::Teleport(Box::new(teleport.clone()))))
    }

    /// The moves that are due; or all that there are, if it `is_urgent`.
    pub(super) fn moves(&mut self, snapshot: &Snapshot, is_urgent: bool) -> Vec<FromClient> {
        let (Some(me), Some(last_reported), None) =
            (snapshot.visitor(SELF), &self.last_reported, &self.pending_teleport)
        else {
            return Vec::new();
        };
        let has_left = me.frames != last_reported.frames;
        if !has_left && !is_urgent && me.move_steps < last_reported.move_steps + STEPS_PER_MOVE {
            return Vec::new();
        }
        // The server is shown the very stride that took them through, so that it takes them through too.
        let crossing = me.departure.iter().filter(|_| has_left);
        let crossing = crossing.flat_map(|departure| departure.1.map(|motion| WirePose::of(&departure.0.0, &motion)));
        let wire_poses =
            crossing.chain(Some(wire_pose_of(me)).filter(|wire_pose| *wire_pose != wire_pose_of(last_reported)));
        let wire_poses = wire_poses.inspect(|wire_pose| self.move_history.record(wire_pose.clone()));
        let moves = wire_poses.map(|wire_pose| FromClient::Move { epoch: self.epoch, wire_pose }).collect();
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
