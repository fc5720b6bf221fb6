//! Adds other visitors' avatars to a frame.
//!
//! The default avatar is a jointed figure in a coat, made of splats. So on either back end it is sorted with the
//! captures, is hidden by them and shows through doors, with no pass of its own.
//!
//! Each body part is a rigid cloud, whose shadow is cast by an invisible ellipsoid. A pose depends only on the figure
//! and the time, so nothing is kept between frames.

mod lathe;
mod outfit;
mod parts;

use std::f64::consts::TAU;
use std::sync::Arc;

use enfilade_messages::company::Figure;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::model::Model;
use enfilade_messages::passage::Door;
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::Snapshot;
use glam::{DAffine3, DVec3, Vec3};
use parts::{COATS, EYE_HEIGHT, Part};

use crate::objects::shapes::BALL;
use crate::{Frame, Instance, MeshInstance};

/// Pairs of steps a second.
const CADENCE: f64 = 1.15;
/// A figure's horizontal radius, in metres. A figure that is nearer than this to the eye is not drawn.
const REACH: f64 = 0.45;
/// The radius of a figure's legs, which replaces [`REACH`] for an eye that is below its hips.
const LEG_REACH: f64 = 0.2;

/// Another visitor, to be drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Avatar {
    /// The visitor's pose and speed.
    pub figure: Figure,
    /// Whether the visitor wears the guide's coat.
    pub is_guide: bool,
    /// The height of the visitor's eyes above their feet.
    pub eye_height: f64,
    /// A model to draw in place of the default figure. Its clips are found by name: idle, walk and run.
    pub model: Option<Arc<Model>>,
}

impl Avatar {
    /// Everybody in a snapshot whom `viewer` might see, as the default figure.
    pub fn all_but(snapshot: &Snapshot, viewer: VisitorId, eye_height: f64) -> impl Iterator<Item = Self> + '_ {
        let is_guide = |visitor| snapshot.company.roster.get(&visitor).is_some_and(|member| member.is_guide);
        snapshot.figures_for(viewer).map(move |figure| Self {
            is_guide: is_guide(figure.visitor),
            figure,
            eye_height,
            model: None,
        })
    }

    /// The colour of a visitor's coat, sRGB-encoded.
    pub fn colour(visitor: VisitorId, is_guide: bool) -> Vec3 {
        COATS[coat_of(visitor, is_guide)]
    }

    /// The top of the avatar's head, in its space's frame.
    pub fn crown(&self) -> DVec3 {
        self.figure.pose.position + DVec3::Y * self.eye_height * parts::HEIGHT / EYE_HEIGHT
    }

    fn add_to(
        &self,
        instances: &mut Vec<Instance>,
        mesh_instances: &mut Vec<MeshInstance>,
        scene_from_space: DAffine3,
        seen_through: Option<usize>,
        secs: f64,
    ) {
        if let Some(worn) = self.model.as_ref().map(|model| self.wearing(model, secs)) {
            let scene_from_model = scene_from_space * worn.scene_from_model;
            mesh_instances.push(MeshInstance { scene_from_model, seen_through, ..worn });
            return;
        }
        for (part, space_from_part) in self.parts(secs) {
            let lod_tree = part.lod_tree(coat_of(self.figure.visitor, self.is_guide));
            let scene_from_part = scene_from_space * space_from_part;
            let min = lod_tree.nodes[0].extent.min.as_dvec3();
            let max = lod_tree.nodes[0].extent.max.as_dvec3();
            let part_from_ball =
                DAffine3::from_translation(min.midpoint(max)) * DAffine3::from_scale(1.15 * (max - min));
            mesh_instances.push(MeshInstance {
                seen_through,
                is_only_shadow: true,
                ..MeshInstance::new(BALL.clone(), scene_from_part * part_from_ball)
            });
            instances.push(Instance {
                seen_through,
                is_outside_budget: true,
                ..Instance::new(lod_tree, scene_from_part)
            });
        }
    }

    /// Each body part, with its transform to the space frame, `secs` into the walk cycle.
    fn parts(&self, secs: f64) -> impl Iterator<Item = (Part, DAffine3)> + use<> {
        let Figure { visitor, pose: Pose { position, yaw, pitch, .. }, speed, .. } = self.figure;
        let scale = self.eye_height / EYE_HEIGHT;
        let phase = TAU * (secs * CADENCE + f64::from(visitor.0) * 0.382).fract();
        let vigour = (speed / scale / 2.5).min(2.0).sqrt();
        let joint = |at: DVec3, forward: f64| DAffine3::from_translation(at) * DAffine3::from_rotation_x(-forward);
        // With both legs out, the hips are lower.
        let dip = parts::HIP.y * (1.0 - (0.4 * vigour * phase.sin()).cos());
        let hips = DAffine3::from_translation(position)
            * DAffine3::from_rotation_y(yaw.to_radians())
            * DAffine3::from_scale(DVec3::splat(scale))
            * DAffine3::from_translation(DVec3::Y * (parts::HIP.y - dip));
        let trunk = hips * DAffine3::from_rotation_y(0.1 * vigour * phase.sin()) * joint(DVec3::ZERO, -0.06 * vigour);
        let head = trunk * joint(parts::NECK, 0.6 * pitch.to_radians() + 0.06 * vigour);
        let limbs = [1.0, -1.0].map(|side| {
            let swing = side * vigour * phase.sin();
            let lift = vigour * (side * (phase + 0.6).cos()).max(0.0);
            let thigh = hips * joint(DVec3::X * side * parts::HIP.x, 0.46 * swing + 0.12 * lift);
            let shoulder = parts::SHOULDER * DVec3::new(side, 1.0, 1.0);
            let arm = trunk * joint(shoulder, -0.45 * swing) * DAffine3::from_rotation_z(0.1 * side);
            [(Part::Thigh, thigh), (Part::Shin, thigh * joint(parts::KNEE, -0.85 * lift)), (Part::Arm, arm)]
        });
        [(Part::Trunk, trunk), (Part::Head, head)].into_iter().chain(limbs.into_iter().flatten())
    }
}

fn coat_of(visitor: VisitorId, is_guide: bool) -> usize {
    if is_guide { 0 } else { 1 + visitor.0 as usize % (COATS.len() - 1) }
}

#[doc(hidden)]
impl Frame {
    /// Adds the avatars that are in the frame's [spaces](Self::spaces), posed at the time `secs`.
    #[must_use]
    pub fn with_avatars(mut self, realm: &Realm, avatars: impl IntoIterator<Item = Avatar>, secs: f64) -> Self {
        let eye = self.camera.scene_from_camera.translation;
        let default_standing = Default::default();
        for avatar in avatars {
            let &Figure { ref space, pose, .. } = &avatar.figure;
            let size = avatar.eye_height / EYE_HEIGHT;
            // A doorway clips whatever is on the wrong side of it, so an avatar that stands in one is drawn on both
            // sides.
            let middle = pose.position + DVec3::Y * avatar.eye_height / 2.0;
            let doors = realm
                .doors(space, &default_standing)
                .flatten()
                .filter(|door| door.aperture.distance_to(middle) < REACH * size);
            let sides = doors.map(|Door { to, there_from_here, .. }| (to, there_from_here));
            for (space, there_from_here) in sides.chain([(space.clone(), DAffine3::IDENTITY)]) {
                for placed in self.spaces.iter().filter(|placed| placed.space == space) {
                    if placed.slice(&self.camera).is_some() {
                        let sections =
                            avatar.sliced(placed, &self.camera).filter(|_| there_from_here == DAffine3::IDENTITY);
                        self.slice_instances.extend(sections);
                        continue;
                    }
                    let scene_from_space = placed.scene_from_space * there_from_here;
                    let feet = scene_from_space.transform_point3(pose.position);
                    let crown = scene_from_space.transform_point3(avatar.crown());
                    let distance = eye.distance(feet.with_y(eye.y.max(feet.y).min(crown.y))) / size;
                    let is_below_hips = eye.y < feet.y + 0.4 * (crown.y - feet.y);
                    let min_distance = if is_below_hips { LEG_REACH } else { REACH };
                    if distance > min_distance {
                        avatar.add_to(
                            &mut self.instances,
                            &mut self.mesh_instances,
                            scene_from_space,
                            placed.seen_through,
                            secs,
                        );
                    }
                }
            }
        }
        self
    }
}
