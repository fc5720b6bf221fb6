//! Poses a world's own avatar model, for a visitor who has chosen one.

use std::sync::Arc;

use enfilade_messages::model::Model;
use glam::{DAffine3, DVec3};

use super::Avatar;
use crate::MeshInstance;

/// The least speed of each gait, in eye heights a second, and the words to look for in the name of its clip.
const GAITS: [(f64, &[&str]); 3] = [(2.4, &["run", "jog", "walk"]), (0.1, &["walk", "run"]), (0.0, &["idle", "stand"])];

impl Avatar {
    /// Places a model that faces +Z at the visitor's pose and height, in their space's frame, and picks its clip.
    pub(super) fn wearing(&self, model: &Arc<Model>, secs: f64) -> MeshInstance {
        let pose = self.figure.pose;
        let bounds = model.bounds();
        let clips = &model.rig().clips;
        let space_from_model = DAffine3::from_translation(pose.position)
            * DAffine3::from_rotation_y(pose.yaw.to_radians())
            * DAffine3::from_scale(DVec3::splat((self.crown().y - pose.position.y) / bounds.size().y.max(1e-6)))
            * DAffine3::from_translation(DVec3::NEG_Y * bounds.min.y);
        // The shortest name wins, so that `Walking_A` is chosen over `Walking_Backwards`.
        let named = |word: &&str| {
            (0..clips.len())
                .filter(|&clip| clips[clip].name.to_lowercase().contains(word))
                .min_by_key(|&clip| clips[clip].name.len())
        };
        let words = GAITS
            .iter()
            .find(|(least, _)| self.figure.speed >= least * self.eye_height)
            .map_or(&[][..], |(_, words)| words);
        let played = secs + f64::from(self.figure.visitor.0) * 0.382;
        let moment = words
            .iter()
            .find_map(named)
            .map(|clip| (clip, (played % f64::from(clips[clip].seconds().max(1e-3))) as f32));
        MeshInstance { moment, ..MeshInstance::new(model.clone(), space_from_model) }
    }
}
