//! Delta compression of the poses of the visitors in sight. The server and the client keep the same [`View`] of
//! quantised poses, and only its changes are sent.

use glam::{DVec3, I64Vec3};
use serde::{Deserialize, Serialize};

use super::CloseReason;
use crate::company::Figure;
use crate::geometry::{FARTHEST, Pose};
use crate::id::{SpaceId, VisitorId};

const STEPS_PER_METRE: f64 = 100.0;
const STEPS_PER_DEGREE: f64 = 256.0 / 360.0;
/// The most figures that a [`View`] will keep track of.
pub const MAX_FIGURES: usize = 4096;

/// Identifies a figure: twice its visitor's id, plus one for a mirror.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tag(pub u64);

impl Tag {
    /// The tag of a visitor, or of their mirror.
    pub fn new(visitor: VisitorId, is_mirror: bool) -> Self {
        Self(2 * u64::from(visitor.0) + u64::from(is_mirror))
    }

    /// Whether the figure is a mirror.
    pub fn is_mirror(self) -> bool {
        self.0 % 2 == 1
    }

    /// The visitor whom the figure shows.
    pub fn visitor(self) -> VisitorId {
        VisitorId((self.0 / 2) as u32)
    }
}

/// A figure's pose, quantised for the wire.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuantisedPose {
    /// The figure's tag.
    pub tag: Tag,
    /// The layer's key.
    pub layer: SpaceId,
    /// The feet, in centimetres.
    pub at: I64Vec3,
    /// The yaw, in 256ths of a turn.
    pub yaw: u8,
    /// The pitch, in degrees.
    pub pitch: i8,
    /// The W, in centimetres. It is sent separately, in [`Crowd::along_w`].
    #[serde(skip)]
    pub w: i64,
}

impl QuantisedPose {
    /// Quantises a pose.
    pub fn new(tag: Tag, layer: SpaceId, Pose { position, yaw, pitch, slice4 }: Pose) -> Self {
        let at = (position * STEPS_PER_METRE).round().as_i64vec3();
        let yaw = (yaw * STEPS_PER_DEGREE).round() as i64;
        Self {
            tag,
            layer,
            at,
            yaw: yaw as u8,
            pitch: pitch.round() as i8,
            w: (slice4.w * STEPS_PER_METRE).round() as i64,
        }
    }

    /// The feet, in metres.
    pub fn position(&self) -> DVec3 {
        self.at.as_dvec3() / STEPS_PER_METRE
    }

    /// A figure at rest here.
    pub fn figure(&self) -> Figure {
        let yaw = f64::from(self.yaw) / STEPS_PER_DEGREE;
        let pitch = f64::from(self.pitch.clamp(-90, 90));
        let pose = Pose::new(self.position().extend(self.w as f64 / STEPS_PER_METRE), yaw, pitch);
        let space = self.layer.clone();
        Figure { visitor: self.tag.visitor(), is_mirror: self.tag.is_mirror(), space, pose, speed: 0.0 }
    }
}

/// A figure's move within its layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shift {
    /// The figure's tag.
    pub tag: Tag,
    /// The displacement, in centimetres.
    pub by: I64Vec3,
    /// The new yaw.
    pub yaw: u8,
    /// The new pitch.
    pub pitch: i8,
}

/// A change to a [`View`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crowd {
    /// The figures that have gone out of sight.
    pub gone: Vec<Tag>,
    /// The figures that have come into sight, or into another layer.
    pub come: Vec<QuantisedPose>,
    /// The figures that have moved or turned.
    pub moved: Vec<Shift>,
    /// The figures that are at a new W, in centimetres. A figure in `come` is at 0 unless it is listed here.
    pub along_w: Vec<(Tag, i64)>,
}

/// The figures that one client has been told of, in order of tag.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View(Vec<QuantisedPose>);

impl View {
    /// The figures' poses.
    pub fn spots(&self) -> &[QuantisedPose] {
        &self.0
    }

    /// Updates the view to these poses, which must be in order of tag, and returns the change if there is one.
    pub fn update<'a>(&mut self, spots: impl IntoIterator<Item = &'a QuantisedPose>) -> Option<Crowd> {
        let mut crowd = Crowd { moved: Vec::with_capacity(self.0.len()), ..Crowd::default() };
        let mut index = 0;
        // Both lists are sorted by tag, so one merging pass finds what has gone, moved and come.
        for pose @ &QuantisedPose { tag, at, yaw, pitch, w, .. } in spots {
            while self.0.get(index).is_some_and(|old| old.tag < tag) {
                crowd.gone.push(self.0.remove(index).tag);
            }
            match self.0.get_mut(index).filter(|old| old.tag == tag) {
                Some(old) if old.layer == pose.layer => {
                    let has_changed = (old.at, old.yaw, old.pitch) != (at, yaw, pitch);
                    if has_changed {
                        crowd.moved.push(Shift { tag, by: at - old.at, yaw, pitch });
                    }
                    if old.w != w {
                        crowd.along_w.push((tag, w));
                    }
                    old.at = at;
                    old.yaw = yaw;
                    old.pitch = pitch;
                    old.w = w;
                }
                old => {
                    let replaced = index..index + usize::from(old.is_some());
                    self.0.splice(replaced, [pose.clone()]);
                    crowd.come.push(QuantisedPose { w: 0, ..pose.clone() });
                    if w != 0 {
                        crowd.along_w.push((tag, w));
                    }
                }
            }
            index += 1;
        }
        crowd.gone.extend(self.0.drain(index..).map(|old| old.tag));
        (crowd != Crowd::default()).then_some(crowd)
    }

    /// Applies a change. Fails if the change cannot belong to this view, which must then be discarded.
    pub fn apply(&mut self, Crowd { gone, come, moved, along_w }: Crowd) -> Result<(), CloseReason> {
        let unknown_figure = |_| CloseReason::malformed("it names a figure that is not in sight");
        for tag in gone {
            self.0.remove(self.find(tag).map_err(unknown_figure)?);
        }
        for pose in come {
            match self.find(pose.tag) {
                Ok(index) => self.0[index] = pose,
                Err(index) if self.0.len() < MAX_FIGURES => self.0.insert(index, pose),
                Err(_) => return Err(CloseReason::malformed("it has too many figures")),
            }
        }
        for Shift { tag, by, yaw, pitch } in moved {
            let index = self.find(tag).map_err(unknown_figure)?;
            let pose = &mut self.0[index];
            pose.at = pose.at.saturating_add(by);
            pose.yaw = yaw;
            pose.pitch = pitch;
        }
        for (tag, w) in along_w {
            let index = self.find(tag).map_err(unknown_figure)?;
            self.0[index].w = w;
        }
        // A mirror may be as far from its visitor as they are from the origin.
        let is_near =
            self.0.iter().all(|pose| pose.position().extend(pose.w as f64 / STEPS_PER_METRE).length() < 4.0 * FARTHEST);
        if is_near { Ok(()) } else { Err(CloseReason::malformed("a figure is too far out")) }
    }

    fn find(&self, tag: Tag) -> Result<usize, usize> {
        self.0.binary_search_by_key(&tag, |pose| pose.tag)
    }
}
