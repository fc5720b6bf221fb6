//! Sorts a frame's mesh instances into batches, each of which is one draw call.

use std::ops::Range;
use std::sync::{Arc, LazyLock, Weak};

use bytemuck::{Pod, Zeroable};
use enfilade_messages::hyper::Hypermesh;
use enfilade_messages::model::{Alpha, Material, Mesh, Part, Texture};
use enfilade_messages::place::Place;
use glam::{Affine3A, DAffine3, Vec3, Vec4};

use super::floor::floor_of;
use super::light_env::{LightEnv, SHADOW_MAPS, ViewLighting};
use crate::portal_views::view_of;
use crate::projection::rows_of;
use crate::{Doorway, Frame, MeshInstance, Section, SliceInstance};

/// The meshes and lighting of one frame, ready to draw. The buffers are reused from one frame to the next.
#[derive(Default)]
pub(crate) struct Plan {
    /// The batches in order of role. Transparent ones run from the nearest to the furthest.
    pub(super) batches: Vec<Batch>,
    pub(super) copies: Vec<MeshCopy>,
    /// The palettes of all skinned copies.
    pub(super) joints: Vec<Affine3A>,
    /// The lighting of each view.
    pub(super) light_envs: Vec<LightEnv>,
    /// Whether the GPU slices the 4D sections. Otherwise they are sliced here, into ordinary meshes.
    pub(crate) slices_on_gpu: bool,
    /// The sections that are left for the GPU to slice.
    pub(super) sections: Vec<Section>,
    unsorted: Vec<(Batch, MeshCopy)>,
    pose: Vec<Affine3A>,
    floors: Vec<(Weak<Place>, Option<Arc<Mesh>>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MeshRole {
    /// The mesh is invisible, but casts a shadow.
    ShadowOnly,
    Solid,
    /// The mesh is invisible, but receives shadows.
    Floor,
    Transparent,
}

/// Which of a triangle's sides is drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sides {
    Front,
    /// A mirrored copy has its winding reversed, so its back faces are drawn.
    Back,
    Both,
}

/// The copies of one mesh, in one material, in one view.
pub(super) struct Batch {
    pub role: MeshRole,
    pub view: u32,
    pub sides: Sides,
    pub mesh: Arc<Mesh>,
    /// The index of the section that is drawn in place of `mesh`.
    pub section: Option<usize>,
    pub material: Arc<Material>,
    pub colour_map: Option<Arc<Texture>>,
    pub copies: Range<u32>,
}

/// One instance of a batch's mesh. `mesh.wgsl` reads the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct MeshCopy {
    pub camera_from_mesh: [Vec4; 3],
    pub tint: Vec4,
    /// The bounding sphere: its centre in the camera's frame, and its radius.
    pub ball: Vec4,
    /// Where the copy's joint palette begins in the plan's `joints`, counted from 1, or 0 if it has no skin.
    pub palette: u32,
    pub batch: u32,
    pub view: u32,
    /// The copy's position in the frame's order, which breaks ties in depth.
    pub order: u32,
}

impl Batch {
    pub(super) fn casts_shadows(&self) -> bool {
        self.role <= MeshRole::Solid && !self.material.is_unlit
    }

    fn key(&self) -> impl Ord + use<> {
        let map = self.colour_map.as_ref().map(Arc::as_ptr);
        (self.role, self.view, self.sides, self.section, Arc::as_ptr(&self.mesh), Arc::as_ptr(&self.material), map)
    }
}

impl Plan {
    pub(crate) fn of(frame: &Frame) -> Self {
        let mut plan = Self::default();
        plan.arrange(frame);
        plan
    }

    /// Whether there is neither a triangle nor a sky.
    pub(crate) fn is_blank(&self) -> bool {
        self.draw_calls() == 0 && self.light_envs.iter().all(|light_env| light_env.has_sky == 0)
    }

    pub(crate) fn has_transparent(&self) -> bool {
        self.batches.last().is_some_and(|batch| batch.role == MeshRole::Transparent)
    }

    /// Counts the visible batches. Drawing into shadow maps is not counted.
    pub(crate) fn draw_calls(&self) -> usize {
        self.batches.iter().filter(|batch| batch.role != MeshRole::ShadowOnly).count()
    }

    pub(crate) fn arrange(&mut self, frame: &Frame) {
        let views = 1 + frame.doorways.len().min(Doorway::MOST) as u32;
        self.joints.clear();
        for instance in frame.mesh_instances.iter().filter(|instance| view_of(instance.seen_through) < views) {
            self.add(frame, instance);
        }
        self.sections.clear();
        let mut cells_left = Hypermesh::MOST;
        for slice in frame.slice_instances.iter().filter(|slice| view_of(slice.seen_through) < views) {
            if let Some(left) = cells_left.checked_sub(slice.section.size()) {
                cells_left = left;
                self.add_section(frame, slice);
            }
        }
        self.light_envs.clear();
        self.floors.retain(|(place, _)| place.strong_count() > 0);
        // Lighting comes after the instances, since a shadow map is fitted round its casters.
        for view in 0..views {
            self.light(frame, view);
        }
        self.batch();
    }

    fn add(&mut self, frame: &Frame, mesh_instance: &MeshInstance) {
        let model = &mesh_instance.model;
        let camera_from_scene = frame.camera.scene_from_camera.inverse();
        let (centre, radius) = mesh_instance.ball();
        let growth = frame.reveal.map_or(1.0, |reveal| reveal.growth(centre.distance(reveal.centre) as f32));
        let grown = DAffine3::from_scale(Vec3::splat(growth).as_dvec3());
        let camera_from_model = camera_from_scene * mesh_instance.scene_from_model * grown;
        let model_sphere = camera_from_scene.transform_point3(centre).extend(radius).as_vec4();
        if mesh_instance.moment.is_some() {
            model.rig().pose(mesh_instance.moment, &mut self.pose);
        }
        let pose = if mesh_instance.moment.is_some() { &self.pose } else { model.rest() };
        for Part { mesh, material, node, skin } in model.parts() {
            let camera_from_mesh =
                if skin.is_some() { camera_from_model } else { camera_from_model * pose[*node].as_daffine3() };
            let determinant = camera_from_mesh.matrix3.determinant();
            if !camera_from_mesh.is_finite() || growth == 0.0 {
                continue;
            }
            let palette = skin.map_or(0, |_| self.joints.len() as u32 + 1);
            if let Some(skin) = *skin {
                self.joints.extend(model.rig().skins[skin].palette(pose));
            }
            let role = match material.alpha {
                _ if mesh_instance.is_only_shadow => MeshRole::ShadowOnly,
                Alpha::Opaque | Alpha::Mask(_) if mesh_instance.tint.w >= 1.0 => MeshRole::Solid,
                _ => MeshRole::Transparent,
            };
            let sides = match (material.is_two_sided, determinant < 0.0) {
                (true, _) => Sides::Both,
                (false, true) => Sides::Back,
                (false, false) => Sides::Front,
            };
            let view = view_of(mesh_instance.seen_through);
            let colour_map = mesh_instance.picture.clone().or(material.colour_map.clone());
            let ball = if skin.is_some() { model_sphere } else { bounding_sphere(mesh, camera_from_mesh) };
            let camera_from_mesh = rows_of(camera_from_mesh);
            let order = self.unsorted.len() as u32;
            self.unsorted.push((
                Batch {
                    role,
                    view,
                    sides,
                    mesh: mesh.clone(),
                    section: None,
                    material: material.clone(),
                    colour_map,
                    copies: 0..0,
                },
                MeshCopy { camera_from_mesh, tint: mesh_instance.tint, ball, palette, batch: 0, view, order },
            ));
        }
    }

    fn add_section(&mut self, frame: &Frame, slice @ SliceInstance { section, material, tint, .. }: &SliceInstance) {
        static EMPTY_MESH: LazyLock<Arc<Mesh>> = LazyLock::new(|| Mesh::join([]).into());
        let camera_from_scene = frame.camera.scene_from_camera.inverse();
        let (centre, radius) = slice.ball();
        let camera_from_mesh = camera_from_scene * slice.scene_from_slice;
        let determinant = camera_from_mesh.matrix3.determinant() * section.slice_from_mesh().matrix.determinant();
        if !determinant.is_normal() {
            return;
        }
        let (mesh, index) = if self.slices_on_gpu {
            let index = self.sections.len();
            self.sections.push(section.clone());
            (EMPTY_MESH.clone(), Some(index))
        } else {
            let Some(mesh) = section.to_mesh().filter(|mesh| !mesh.triangles().is_empty()) else { return };
            (mesh.into(), None)
        };
        let role = if material.alpha == Alpha::Blend || tint.w < 1.0 { MeshRole::Transparent } else { MeshRole::Solid };
        let view = view_of(slice.seen_through);
        let sides = if determinant < 0.0 { Sides::Back } else { Sides::Front };
        let ball = camera_from_scene.transform_point3(centre).extend(radius).as_vec4();
        let order = self.unsorted.len() as u32;
        self.unsorted.push((
            Batch {
                role,
                view,
                sides,
                mesh,
                section: index,
                material: material.clone(),
                colour_map: None,
                copies: 0..0,
            },
            MeshCopy {
                camera_from_mesh: rows_of(camera_from_mesh),
                tint: *tint,
                ball,
                palette: 0,
                batch: 0,
                view,
                order,
            },
        ));
    }

    /// Works out a view's lighting and, if it has shadows and a capture, adds the floor that they fall on.
    fn light(&mut self, frame: &Frame, view: u32) {
        static DEFAULT_MATERIAL: LazyLock<Arc<Material>> = LazyLock::new(Arc::default);
        let placed = frame.spaces.iter().find(|placed| view_of(placed.seen_through) == view);
        let view_lighting = ViewLighting::of(frame, placed);
        let mut light_env = LightEnv::new(
            frame,
            &view_lighting,
            frame.lights.iter().filter(|light| view_of(light.seen_through) == view),
        );
        let casters = self.unsorted.iter().filter(|(batch, _)| batch.view == view && batch.casts_shadows());
        let map = 1 + self.light_envs.iter().map(|light_env| light_env.shadow_map).max().unwrap_or(0);
        let is_sunny = view_lighting.lighting.sun.shadows && light_env.sun != Vec3::ZERO && map <= SHADOW_MAPS;
        if is_sunny && light_env.fit_shadows(&view_lighting, casters.map(|(_, copy)| copy.ball)) {
            light_env.shadow_map = map;
            if let Some(placed) = placed
                && let Some(place) = &placed.place
                && let Some(mesh) = self.floor(place)
            {
                let scene_from_mesh = placed.scene_from_space * DAffine3::from_translation(place.colliders.origin);
                let camera_from_mesh = frame.camera.scene_from_camera.inverse() * scene_from_mesh;
                let ball = bounding_sphere(&mesh, camera_from_mesh);
                let camera_from_mesh = rows_of(camera_from_mesh);
                self.unsorted.push((
                    Batch {
                        role: MeshRole::Floor,
                        view,
                        sides: Sides::Both,
                        mesh,
                        section: None,
                        material: DEFAULT_MATERIAL.clone(),
                        colour_map: None,
                        copies: 0..0,
                    },
                    MeshCopy { camera_from_mesh, tint: Vec4::ONE, ball, palette: 0, batch: 0, view, order: 0 },
                ));
            }
        }
        self.light_envs.push(light_env);
    }

    /// Returns a place's floor mesh, which is built once. A place with no splats has none.
    fn floor(&mut self, place: &Arc<Place>) -> Option<Arc<Mesh>> {
        place.splats.as_ref()?;
        let known = self.floors.iter().position(|(known, _)| known.as_ptr() == Arc::as_ptr(place));
        let index = known.unwrap_or_else(|| {
            self.floors.push((Arc::downgrade(place), floor_of(place).map(Arc::new)));
            self.floors.len() - 1
        });
        self.floors[index].1.clone()
    }

    fn batch(&mut self) {
        // Addresses differ from run to run, so the order that they give must decide nothing: on the CPU, `order` settles ties in depth.
        self.unsorted.sort_unstable_by(|(a, one), (b, other)| match (a.role, b.role) {
            (MeshRole::Transparent, MeshRole::Transparent) => {
                one.ball.z.total_cmp(&other.ball.z).then(other.order.cmp(&one.order))
            }
            _ => a.key().cmp(&b.key()).then(one.order.cmp(&other.order)),
        });
        self.batches.clear();
        self.copies.clear();
        for (index, (batch, copy)) in (0..).zip(self.unsorted.drain(..)) {
            match self.batches.last_mut().filter(|last| last.key() == batch.key()) {
                Some(last) => last.copies.end += 1,
                None => self.batches.push(Batch { copies: index..index + 1, ..batch }),
            }
            self.copies.push(MeshCopy { batch: self.batches.len() as u32 - 1, ..copy });
        }
    }
}

fn bounding_sphere(mesh: &Mesh, camera_from_mesh: DAffine3) -> Vec4 {
    let radius = (camera_from_mesh.matrix3.abs() * mesh.bounds().size()).length() / 2.0;
    camera_from_mesh.transform_point3(mesh.bounds().centre()).extend(radius).as_vec4()
}
