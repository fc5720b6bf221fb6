//! A visitor's saved position, which stays valid if the capture's detected up direction or scale changes.

use derive_setters::Setters;
use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Saved, carry};
use crate::geometry::{Pose, Transform};
use crate::id::SpaceId;
use crate::place::Place;
use crate::realm::Realm;
use crate::snapshot::VisitorView;
use crate::visitor::{Gait, Motion};

/// When up has changed by more than this, what was stood on is no longer a floor.
const MAX_TILT_DEGREES: f64 = 10.0;

/// Where a visitor last stood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[setters(prefix = "with_", generate = false)]
#[non_exhaustive]
#[doc(alias = "LastPosition")]
pub struct Bookmark {
    /// The layer that the visitor was in.
    pub space: SpaceId,
    /// The layer's map, if only a link names the layer, so that the opened file alone cannot find it.
    pub map: Option<String>,
    /// The visitor's pose.
    pub pose: Pose,
    /// The frame that the pose is in.
    #[serde(default)]
    #[setters(generate)]
    pub frame: BookmarkFrame,
}

/// The frame that a [`Bookmark`]'s pose is in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BookmarkFrame {
    /// The frame was not recorded. The pose is used in a space file, and dropped in a bare capture.
    #[default]
    Unknown,
    /// The pose is in whatever frame its layer has when it is used.
    Layer,
    /// The layer was a bare capture, whose file frame this transform took to the frame of the pose.
    Capture(Box<Transform>),
}

impl Saved {
    /// A visitor's progress as of this view. It has no bookmark if the visitor is in the air, if the stored one has yet
    /// to be read, or if the pose is in a corrected frame, which would mean nothing next time.
    #[doc(hidden)]
    pub fn of_visitor(view: &VisitorView, realm: &Realm) -> Self {
        let atlas = &realm.atlas;
        let space = &view.space.id;
        let can_bookmark = view.current.grounded && !view.standing.lacks_progress && !atlas.target.is_corrected();
        let bookmark = can_bookmark.then(|| {
            // A layer that was found through a link is not in the world's file, so its bookmark must say where it is.
            let map = atlas.layer(space).filter(|_| !atlas.declares(space)).map(|layer| layer.map.clone());
            Bookmark::new(space.clone(), map, view.current.pose).with_frame(realm.bookmark_frame(space))
        });
        Self { unlocked: view.standing.unlocked.clone(), visited: view.standing.visited.clone(), bookmark }
    }
}

impl Bookmark {
    /// A bookmark whose pose is in [its layer's frame](BookmarkFrame::Layer).
    pub fn new(space: SpaceId, map: Option<String>, pose: Pose) -> Self {
        Self { space, map, pose, frame: BookmarkFrame::Layer }
    }

    /// The pose in the frame that `place` has now, or `None` if the pose is no longer usable there.
    #[doc(hidden)]
    pub fn pose_in(&self, place: &Place) -> Option<Pose> {
        match &self.frame {
            BookmarkFrame::Unknown if place.space_def.is_capture() => None,
            BookmarkFrame::Capture(old_from_file) if **old_from_file != place.transform => {
                let new_from_old = place.transform.to_affine() * old_from_file.to_affine().inverse();
                let tilt_degrees = new_from_old.matrix3.y_axis.angle_between(DVec3::Y).to_degrees();
                let pose = carry(Motion::at(self.pose, Gait::Walk), new_from_old).pose;
                (tilt_degrees <= MAX_TILT_DEGREES && pose.is_plausible()).then_some(pose)
            }
            _ => Some(self.pose),
        }
    }
}

#[doc(hidden)]
impl BookmarkFrame {
    /// The frame to record for a pose in `place`. A space file's transform is not recorded, because it is changed
    /// precisely to keep the space frame when the capture is exported again.
    pub fn of(place: &Place) -> Self {
        if place.space_def.is_capture() { Self::Capture(place.transform.into()) } else { Self::Layer }
    }
}
