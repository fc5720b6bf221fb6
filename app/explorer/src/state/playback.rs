//! The explorer while it plays a log: the camera follows a recorded visitor, and keys move the playhead.

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::visitor::Look;

use super::Explorer;
use crate::controls::Action;
use crate::log_player::LogPlayer;
use crate::rig::Mount;
use crate::snapshot_source::SnapshotSource;

const SKIP_TICKS: i32 = 5 * TICKS_PER_SECOND as i32;

impl Explorer {
    pub(crate) fn log_player(&mut self) -> Option<&mut LogPlayer> {
        match &mut self.snapshot_source {
            SnapshotSource::Recorded(player) => Some(player),
            SnapshotSource::Live { .. } => None,
        }
    }

    pub(crate) fn is_watching_log(&self) -> bool {
        self.snapshot_source.link().is_none()
    }

    /// Looks where the visitor looked. A camera that has left them keeps its place through a door, and otherwise
    /// rejoins them when they change space.
    pub(super) fn watch_visitor(&mut self) {
        let snapshot = self.snapshot.clone();
        let Some(visitor) = snapshot.visitor(self.me).or(snapshot.visitors.first()) else { return };
        self.me = visitor.id;
        let before = self.seen.replace(visitor.clone()).filter(|before| before.space != visitor.space);
        match (before, &mut self.rig.mount) {
            (Some(before), Mount::Free { eye }) if (before.id, before.arrivals) == (visitor.id, visitor.arrivals) => {
                *eye = (visitor.placement.inverse() * before.placement).transform_point3(*eye);
                self.rig.look.yaw += visitor.turned - before.turned;
            }
            (Some(_), mount) => *mount = Mount::Visitor,
            (None, _) => {}
        }
        if self.rig.mount == Mount::Visitor {
            self.rig.look = Look { yaw: visitor.current.pose.yaw, pitch: visitor.current.pose.pitch };
            self.rig.slice_turn = visitor.current.pose.slice4.turn;
        }
    }

    /// Does what a key or a button asks while a log is playing.
    pub(super) fn act_on_log_player(&mut self, action: Action) {
        let eye = self.eye();
        let bulk = self.place().map(|place| place.bulk);
        let mode = self.mode();
        let SnapshotSource::Recorded(player) = &mut self.snapshot_source else { return };
        match action {
            Action::Jump | Action::Pause => player.set_playing(!player.is_playing),
            Action::Step(ticks) => player.step(ticks),
            Action::Skip(times) => player.go_to(player.tick() as f64 + f64::from(times * SKIP_TICKS)),
            Action::SeekToStart => player.go_to(0.0),
            Action::SeekToEnd => player.go_to(f64::MAX),
            Action::NextVisitor => {
                let later = self.snapshot.visitors.iter().filter(|visitor| visitor.id > self.me);
                self.me = later.chain(&self.snapshot.visitors).next().map_or(self.me, |visitor| visitor.id);
            }
            Action::Orbit | Action::FreeCamera if mode == action => self.rig.mount = Mount::Visitor,
            Action::Walk => self.rig.mount = Mount::Visitor,
            Action::Orbit => {
                if let Some(bulk) = bulk {
                    self.rig.orbit(bulk);
                }
            }
            Action::FreeCamera => self.rig.mount = eye.map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            Action::ThirdPerson => self.rig.is_behind ^= true,
            Action::Debug => self.panels.shows_debug ^= true,
            Action::Help => self.panels.shows_help ^= true,
            Action::Dismiss => _ = self.panels.close(),
            _ => {}
        }
    }
}
