//! Turns a space's objects into what a frame draws: mesh instances, lights, and instances of splats.

mod gloves;
mod particles;
pub(crate) mod shapes;

use enfilade_messages::TICK_SECS;
use enfilade_messages::furnishing::{Form, ObjectState, SceneState};
use enfilade_messages::hyper::Affine4;
use enfilade_messages::id::SpaceId;
use enfilade_messages::model::Model;
use glam::{DAffine3, DMat3, DVec3, Vec2, Vec3Swizzles};
pub use gloves::LANDMARKS;

use crate::portal_views::Scissor;
use crate::{Camera, Frame, Instance, MeshInstance, Placed, PlacedLight, SliceInstance};

/// How far from itself an object may throw a shadow into the view: in its own radii, and at most in metres.
const SHADOW_REACH_RADII: f64 = 3.0;
const MAX_SHADOW_REACH_METRES: f64 = 8.0;
/// An object that would be narrower than this many pixels is left out.
const LEAST_PIXELS: f64 = 0.5;

/// The time at which a frame shows its objects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// A snapshot's tick, or a time between two.
    pub tick: f64,
    /// Whether to wait for a video's exact frame. Otherwise the video shows the latest frame that it has.
    pub may_wait: bool,
}

#[doc(hidden)]
impl Frame {
    /// Adds the objects of the frame's [spaces](Self::spaces). Objects that cannot be seen are left out, so that their
    /// movement does not make one frame differ from the last.
    #[must_use]
    pub fn with_objects<'a>(
        mut self,
        scene_state_of: impl Fn(&SpaceId) -> Option<&'a SceneState>,
        moment: Moment,
    ) -> Self {
        for index in 0..self.spaces.len() {
            let placed @ Placed { space, place, scene_from_space, seen_through } = &self.spaces[index].clone();
            let (Some(place), Some(scene_state), Some(scissor)) =
                (place, scene_state_of(space), Scissor::of(&self, *seen_through))
            else {
                continue;
            };
            let moment = Moment { tick: scene_state.now(moment.tick), ..moment };
            let view_cone = &ViewCone::new(&self.camera, scissor);
            for (id, object) in place.object_defs().iter() {
                let object_state = scene_state.object_state(id, object);
                let placement4 = || scene_state.hyperplacement(id, object, moment.tick);
                let Some(form) = scene_state.form(object).filter(|_| object_state.is_visible) else { continue };
                if let Ok(Form::Hypersolid(mesh, material)) = form {
                    let tint = object_state.tint.linear();
                    let all = SliceInstance::all_of(mesh, material, placement4(), tint, placed, &self.camera);
                    self.slice_instances.extend(all.filter(|it| view_cone.shows_ball(it.ball(), true)));
                    continue;
                }
                let flat = scene_state.placement(id, object, moment.tick);
                // In a 4D space, a 3D object is drawn where it projects into the slice, and fades with its distance along W.
                let (translation, opacity) = if placed.slice(&self.camera).is_some() {
                    let Some(glimpse) = self.camera.glimpse(placement4().translation) else { continue };
                    glimpse
                } else {
                    (flat.translation, 1.0)
                };
                let matrix3 =
                    placed.slice(&self.camera).map_or(flat.matrix3, |slice| yaw_of_slice(slice) * flat.matrix3);
                let placement = *scene_from_space * DAffine3 { matrix3, translation };
                let up = scene_from_space.matrix3.y_axis;
                let placed_object = PlacedObject {
                    object_state,
                    placement,
                    opacity,
                    up,
                    seen_through: *seen_through,
                    moment,
                    view_cone,
                };
                self.add(form.unwrap_or(&shapes::MARKED_CUBE), &placed_object, id.0);
            }
        }
        self
    }

    fn add(&mut self, form: &Form, placed_object: &PlacedObject<'_>, seed: u32) {
        let &PlacedObject { object_state, placement, opacity, up, seen_through, moment, view_cone } = placed_object;
        let seconds = moment.tick * TICK_SECS;
        let mesh_instance = form.model().map(|model| MeshInstance {
            seen_through,
            moment: pose_of(model, object_state, moment.tick),
            tint: object_state.tint.linear().extend(opacity),
            ..MeshInstance::new(model.clone(), placement)
        });
        match (form, mesh_instance) {
            (Form::Splats(lod_tree), _) => {
                self.instances.push(Instance { seen_through, ..Instance::new(lod_tree.clone(), placement) })
            }
            (&Form::Light(light), _) => {
                self.lights.push(PlacedLight { light, scene_from_light: placement, seen_through })
            }
            (Form::Particles(_, particles), Some(one)) => {
                let all = particles::stream(*particles, &one, facing(&self.camera), up, seconds, seed);
                self.mesh_instances.extend(all.filter(|particle| view_cone.shows(particle)));
            }
            (Form::Sprite(_), Some(sprite)) => {
                let size = DVec3::from([0, 1, 2].map(|axis| placement.matrix3.col(axis).length()));
                let matrix3 = facing(&self.camera) * DMat3::from_diagonal(size);
                let sprite = MeshInstance { scene_from_model: DAffine3 { matrix3, ..placement }, ..sprite };
                if view_cone.shows(&sprite) {
                    self.mesh_instances.push(sprite);
                }
            }
            (Form::Screen(_, video_source), Some(screen)) if view_cone.shows(&screen) => {
                self.mesh_instances.push(MeshInstance { picture: video_source.at(seconds, moment.may_wait), ..screen });
            }
            (_, mesh_instance) => {
                self.mesh_instances.extend(mesh_instance.filter(|mesh_instance| view_cone.shows(mesh_instance)))
            }
        }
    }
}

/// One object's state and placement in a scene.
struct PlacedObject<'a> {
    object_state: &'a ObjectState,
    placement: DAffine3,
    opacity: f32,
    up: DVec3,
    seen_through: Option<usize>,
    moment: Moment,
    view_cone: &'a ViewCone,
}

/// The index of the clip that a model is playing, and the seconds into it.
fn pose_of(model: &Model, object_state: &ObjectState, tick: f64) -> Option<(usize, f32)> {
    let clip_playback = object_state.clip_playback.as_ref()?;
    let clip = model.rig().clip_named(&clip_playback.clip)?;
    let length = model.rig().clips[clip].seconds();
    Some((clip, clip_playback.seconds_into(length, tick).min(length)))
}

/// The rotation about Y that best approximates a slice's rotation.
fn yaw_of_slice(Affine4 { matrix, .. }: Affine4) -> DMat3 {
    DMat3::from_rotation_y((matrix.z_axis.x - matrix.x_axis.z).atan2(matrix.x_axis.x + matrix.z_axis.z))
}

/// Turns +Z towards a camera, and +Y to the top of its picture.
fn facing(camera: &Camera) -> DMat3 {
    camera.scene_from_camera.matrix3 * DMat3::from_diagonal(DVec3::new(1.0, -1.0, -1.0))
}

/// The part of a scene that a scissor rectangle of the picture shows, for culling objects.
struct ViewCone {
    camera_from_scene: DAffine3,
    focal: f64,
    /// The inward normals of the four side planes.
    sides: [DVec3; 4],
}

impl ViewCone {
    fn new(camera: &Camera, scissor: Scissor) -> Self {
        let [least, most] =
            [scissor.least, scissor.most].map(|pixel: Vec2| ((pixel - camera.centre) / camera.focal).as_dvec2());
        let sides = [[1.0, 0.0, -least.x], [0.0, 1.0, -least.y], [-1.0, 0.0, most.x], [0.0, -1.0, most.y]];
        Self {
            camera_from_scene: camera.scene_from_camera.inverse(),
            focal: camera.focal.max_element().into(),
            sides: sides.map(|side| DVec3::from(side).normalize()),
        }
    }

    /// Whether a mesh instance, or its shadow, may be seen.
    fn shows(&self, mesh_instance: &MeshInstance) -> bool {
        self.shows_ball(mesh_instance.ball(), mesh_instance.model.parts().iter().any(|part| !part.material.is_unlit))
    }

    fn shows_ball(&self, (centre, radius): (DVec3, f64), casts_shadow: bool) -> bool {
        let centre = self.camera_from_scene.transform_point3(centre);
        let shadow_reach = if casts_shadow { (SHADOW_REACH_RADII * radius).min(MAX_SHADOW_REACH_METRES) } else { 0.0 };
        let reach = radius + shadow_reach;
        let is_speck = 2.0 * radius * self.focal < LEAST_PIXELS * centre.z.max(centre.xy().length());
        !is_speck && self.sides.iter().all(|side| side.dot(centre) > -reach)
    }
}
