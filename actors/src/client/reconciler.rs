//! Keeps a server and a client agreed on where the visitor is: it reports their moves, and has them put where they are
//! told to be.

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Request, Teleport, Via};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::{FromClient, UPDATES_PER_SECOND, WirePose};

use super::SELF;
use super::move_history::{MoveHistory, NEAR_ENOUGH};

const STRIDES_PER_MOVE: u64 = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as u64;
/// After how many ticks a teleport that has come to nothing is made again.
const RETRY_TICKS: u64 = 30;

#[derive(Default)]
pub(super) struct Reconciler {
    epoch: u32,
    placing: Option<Placing>,
    /// The visitor as the server last heard of them.
    told: Option<VisitorView>,
    pub move_history: MoveHistory,
}

struct Placing {
    teleport: Teleport,
    is_greeting: bool,
    /// The tick at which it was last made, and how often the visitor had been set down before it first was.
    made: Option<(u64, u32)>,
}

impl Reconciler {
    /// A session begins here. The visitor is put back only if they cannot show the way from there to where they are.
    pub(super) fn begin(&mut self, epoch: u32, wire_pose: &WirePose, top_speed: f64) {
        if !self.move_history.retrace(epoch, wire_pose, top_speed) {
            let placing =
                Placing { teleport: teleport(wire_pose, Via::Correction, None), is_greeting: true, made: None };
            *self = Self { placing: Some(placing), ..Self::default() };
        }
        self.epoch = epoch;
    }

    pub(super) fn place(&mut self, epoch: u32, wire_pose: &WirePose, via: Via, through: Option<String>) {
        let placing = Placing { teleport: teleport(wire_pose, via, through), is_greeting: false, made: None };
        self.epoch = epoch;
        self.placing = Some(placing);
        self.move_history.wipe();
    }

    pub(super) fn bound_for(&self) -> Option<&SpaceId> {
        self.placing.as_ref().map(|placing| &placing.teleport.space)
    }

    /// What it takes to get the visitor where the server has put them, if anything does just now.
    pub(super) fn obey(&mut self, snapshot: &Snapshot) -> Option<Command> {
        let me = snapshot.visitor(SELF)?;
        let Placing { teleport, is_greeting, made } = self.placing.as_mut()?;
        let is_near = *is_greeting && me.current.pose.point().distance(teleport.pose.point()) < NEAR_ENOUGH;
        if me.space.id == teleport.space && (is_near || made.is_some_and(|(_, count)| count != me.correction.count)) {
            self.placing = None;
            self.told = Some(me.clone());
            self.move_history.note(wire_pose_of(me));
            return None;
        }
        let is_awaited = matches!(&me.standing.waiting, Some((Request::Teleport(it), _)) if **it == *teleport);
        let is_hopeless = snapshot.realm.as_ref()?.problem(&teleport.space).is_some();
        if made.is_some_and(|(tick, _)| is_awaited || is_hopeless || snapshot.tick < tick + RETRY_TICKS) {
            return None;
        }
        *made = Some((snapshot.tick, made.map_or(me.correction.count, |(_, count)| count)));
        Some(Command::Travel(SELF, Request::Teleport(Box::new(teleport.clone()))))
    }

    /// The moves that are due; or all that there are, if it `is_urgent`.
    pub(super) fn moves(&mut self, snapshot: &Snapshot, is_urgent: bool) -> Vec<FromClient> {
        let (Some(me), Some(told), None) = (snapshot.visitor(SELF), &self.told, &self.placing) else {
            return Vec::new();
        };
        let has_left = me.frames != told.frames;
        if !has_left && !is_urgent && me.move_steps < told.move_steps + STRIDES_PER_MOVE {
            return Vec::new();
        }
        // The server is shown the very stride that took them through, so that it takes them through too.
        let crossing = me.departure.iter().filter(|_| has_left);
        let crossing = crossing.flat_map(|departure| departure.1.map(|motion| WirePose::of(&departure.0.0, &motion)));
        let wire_poses = crossing.chain(Some(wire_pose_of(me)).filter(|wire_pose| *wire_pose != wire_pose_of(told)));
        let wire_poses = wire_poses.inspect(|wire_pose| self.move_history.note(wire_pose.clone()));
        let moves = wire_poses.map(|wire_pose| FromClient::Move { epoch: self.epoch, wire_pose }).collect();
        self.told = Some(me.clone());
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
