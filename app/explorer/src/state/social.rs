//! What the visitor does in a shared world: chatting, pointing and following a guide. The console also works alone.

use glam::UVec2;

use super::Explorer;
use crate::camera::Mount;
use crate::social::console::Entry;

impl Explorer {
    /// Sends a line as chat, or runs it as a command if it begins with a slash.
    pub(crate) fn enter_line(&mut self, line: &str) {
        match (line.trim().strip_prefix('/'), self.snapshot_source.remote()) {
            _ if line.trim().is_empty() => return,
            (Some(command), _) => {
                if let Some(job) =
                    self.edit_backend.as_ref().and_then(|it| it.prepare_command(command, &self.world.snapshot))
                {
                    self.social.console.queue_command(job, self.now);
                }
            }
            (None, Some(remote)) if remote.say(line) => {}
            (None, Some(_)) => self.social.console.push(Entry::Failure(self.world.locale.get("chat-unsent")), self.now),
            (None, None) => self.social.console.push(Entry::Notice(self.world.locale.get("chat-alone")), self.now),
        }
        line.clone_into(&mut self.social.console.last_line);
    }

    /// Points at whatever is in the middle of the view.
    pub(super) fn point(&mut self) {
        let Some((remote, realm)) = self.snapshot_source.remote().zip(self.world.realm()) else { return };
        match self.frame(UVec2::splat(256)).probe(realm, self.camera.rig.gaze()) {
            Some((space, at)) => remote.point(&space, at),
            None => self.panels.notices.push(self.world.notice("point-at-nothing")),
        }
    }

    /// Follows the next guide, or nobody after the last.
    pub(super) fn follow(&mut self) {
        let Some(remote) = self.snapshot_source.remote_mut() else { return };
        let before = remote.followed_guide();
        remote.follow_next_guide(&self.world.snapshot);
        match (remote.followed_guide(), before) {
            (None, None) => self.panels.notices.push(self.world.notice("no-guide")),
            (Some(_), _) => self.camera.rig.mount = Mount::Visitor,
            _ => {}
        }
    }
}
