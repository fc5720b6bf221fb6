//! The explorer while it plays a log: keys move the playhead and the camera.

use enfilade_messages::TICKS_PER_SECOND;

use super::Explorer;
use crate::camera::Mount;
use crate::input::Action;
use crate::snapshot_source::SnapshotSource;

const SKIP_TICKS: i32 = 5 * TICKS_PER_SECOND as i32;

impl Explorer {
    /// Does what a key or a button asks while a log is playing.
    pub(super) fn act_on_log_player(&mut self, action: Action) {
        let eye = self.eye();
        let bulk = self.world.place().map(|place| place.bulk);
        let mode = self.mode();
        let SnapshotSource::Recorded(player) = &mut self.snapshot_source else { return };
        match action {
            Action::Jump | Action::Pause => player.set_playing(!player.is_playing),
            Action::Step(ticks) => player.step(ticks),
            Action::Skip(times) => player.go_to(player.tick() as f64 + f64::from(times * SKIP_TICKS)),
            Action::SeekToStart => player.go_to(0.0),
            Action::SeekToEnd => player.go_to(f64::MAX),
            Action::NextVisitor => {
                let later = self.world.snapshot.visitors.iter().filter(|visitor| visitor.id > self.world.me);
                self.world.me =
                    later.chain(&self.world.snapshot.visitors).next().map_or(self.world.me, |visitor| visitor.id);
            }
            Action::Orbit | Action::FreeCamera if mode == action => self.camera.rig.mount = Mount::Visitor,
            Action::Walk => self.camera.rig.mount = Mount::Visitor,
            Action::Orbit => {
                if let Some(bulk) = bulk {
                    self.camera.rig.orbit(bulk);
                }
            }
            Action::FreeCamera => self.camera.rig.mount = eye.map_or(Mount::Visitor, |eye| Mount::Free { eye }),
            Action::ThirdPerson => self.camera.rig.is_behind ^= true,
            Action::Debug => self.panels.shows_debug ^= true,
            Action::Help => self.panels.shows_help ^= true,
            Action::Dismiss => _ = self.panels.close(),
            _ => {}
        }
    }
}
