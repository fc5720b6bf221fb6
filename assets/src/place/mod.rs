//! Loads a space: turns its [`SpaceDef`] into a [`Place`], with splats, colliders and a spawn.

mod door_plug;
mod frame;
mod load_capture;
mod recess;
mod wall;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use enfilade_messages::definition::{Collider, ColliderKind, SpaceDef};
use enfilade_messages::event::Stage;
use enfilade_messages::geometry::{Bounds, Pose, Transform};
use enfilade_messages::hyper::{Hyperspace, Ray};
use enfilade_messages::place::{Colliders, Place, SolidBox, SolidMesh};
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};
use frame::CaptureFrame;
use glam::{DAffine3, DVec3, DVec4};
pub use load_capture::{LoadedCapture, dropped_note};
use recess::Recess;

use crate::collider::{self, Generated};
use crate::hash_of;
use crate::io_threads::{Overlapped, overlap};
use crate::limits::MAX_COLLIDER_TRIANGLES;
use crate::{Library, Progress, hyper};

/// How many collider models are fetched at once, beside the capture.
const MODEL_THREADS: usize = 3;

#[doc(hidden)]
impl Library {
    /// Loads a place for visitors with this `body`.
    pub fn load(&self, space_def: &SpaceDef, body: &Body, progress: Progress<'_>) -> Result<Place> {
        let SpaceDef { layer, target, .. } = space_def;
        progress(Stage::Fetch, 0.0)?;
        let of_kind = |kind| layer.colliders.iter().flatten().filter(move |collider| collider.kind == kind);
        for url in layer.colliders.iter().flatten().flat_map(|collider| &collider.url) {
            self.files.expect(url);
        }
        let models: Vec<&Collider> = of_kind(ColliderKind::Model).collect();
        let triangles = AtomicU64::new(0);
        // The collider models are read on other threads while this one loads the capture.
        let batches = Vec::from_iter(models.chunks(models.len().div_ceil(MODEL_THREADS).max(1)));
        let Overlapped { background: meshes, foreground: loaded_capture } = overlap(
            &batches,
            MODEL_THREADS,
            |batch| self.models(batch, &triangles),
            || self.load_capture(space_def, body, progress),
        );
        let meshes: Result<Vec<_>> = meshes.into_iter().collect();
        let LoadedCapture { splats, frame, first_view, bulk, generated, door_plug_depths, mut notes, mut file_hashes } =
            loaded_capture?;
        let CaptureFrame { transform, scale_source, doubts } = frame;
        let Generated { mut colliders, spawn: found } = generated;
        let pitch_at = |feet: DVec3| {
            let view = first_view.filter(|view| view.position.with_y(feet.y).distance(feet) < 0.01);
            view.map_or(0.0, |view| view.pitch.round() + 0.0)
        };
        let found = found.map(|(feet, yaw)| Pose::new(feet, yaw, pitch_at(feet)));

        // The colliders that the space file lists are added, with a recess cut behind each door.
        let boxes = hyper::boxes_of(layer);
        let first_authored = boxes.first().or(models.first().map(|model| &model.transform)).map(|it| it.position);
        if !uses_splat_colliders(space_def) || colliders.boxes.is_empty() {
            colliders = Colliders { origin: first_authored.unwrap_or_default().round(), ..Colliders::default() };
        }
        let doors = layer.connectors.iter().filter(|connector| connector.is_door());
        let recesses = Vec::from_iter(doors.map(|door| Recess::behind(&door.aperture(), colliders.origin, body)));
        let mut authored = Vec::from_iter(boxes.iter().map(|transform| SolidBox {
            centre: (transform.position - colliders.origin).as_vec3(),
            half_size: transform.scale.per_axis().abs().as_vec3() / 2.0,
            rotation: transform.turn().as_quat(),
            is_fence: false,
        }));
        for recess in &recesses {
            authored = authored.into_iter().flat_map(|solid| recess.cut_box(solid)).collect();
        }
        colliders.boxes.extend(authored);
        for (mesh, model) in meshes?.into_iter().flatten().zip(models) {
            let mut mesh = match mesh {
                Ok(mesh) => mesh,
                Err(problem) => {
                    notes.push(problem.into_warning());
                    continue;
                }
            };
            file_hashes.extend(model.url.clone().map(|url| (url, hash_of(&mesh))));
            let offset = (model.transform.position - colliders.origin).as_vec3();
            for vertex in &mut mesh.vertices {
                *vertex += offset;
            }
            for recess in &recesses {
                recess.cut_mesh(&mut mesh);
            }
            colliders.meshes.push(mesh);
        }

        // A written spawn means nothing once the frame that it was written in has been corrected.
        let written = layer.spawn_point.filter(|_| transform == layer.transform);
        let moved = |position| Pose { position, ..written.or(found).unwrap_or_default() };
        let has_floor = !(colliders.boxes.is_empty() && colliders.meshes.is_empty());
        let unfenced = hyper::hyperspace_of(layer, &[], colliders.origin);
        let is_solid = has_floor || unfenced.as_ref().is_some_and(|it| !it.solids.is_empty());
        let has_authored = first_authored.is_some() || is_solid != has_floor;
        // An override comes first, then the written spawn, then the generated one. Authored colliders fall back on the
        // origin.
        let spawn = target.overrides.spawn.map(moved).or(written).or(found).or(has_authored.then(Pose::default));
        let walkable = spawn.is_some() && is_solid;
        let reach = collider_bounds(&colliders);
        let bulk = bulk.unwrap_or(reach);
        if !walkable {
            let message = match layer.dimensions {
                Some(4) => "there is nowhere to stand; give it a collider or, in a Rust4D scene, a `static` Hyperplane",
                _ => {
                    "there is nowhere to stand: no floor is wide enough and has headroom. \
                      If it is a place, correct its up or its scale"
                }
            };
            notes.push(Problem::new(Code::NowhereToStand, message));
        }
        let is_over_nothing = |spawn: Pose| match &unfenced {
            Some(Hyperspace { solids, .. }) => {
                let down = Ray { from: spawn.point() + DVec4::Y * body.height, way: DVec4::NEG_Y };
                solids.iter().all(|solid| solid.entry(&down).is_none())
            }
            None => !reach.contains(spawn.position.with_y(reach.min.y)),
        };
        if is_solid && spawn.is_some_and(is_over_nothing) {
            let message = "the spawn has nothing under it, so visitors will fall; move it over a floor";
            let path = if spawn == written { "baseLayer.spawnPoint.position" } else { "" };
            notes.push(Problem::new(Code::SpawnOverNothing, message).at(path));
        }
        let spawn = spawn.or(first_view).unwrap_or_else(|| overview_pose(bulk, body));
        // The boundaries' walls come last, because their heights are measured from the spawn.
        // `Place::without_boundaries` relies on that order.
        let walls = wall::build(layer, spawn.position.y, body);
        let fences = Vec::from_iter(walls.iter().map(|wall| wall::solid(wall, colliders.origin)));
        let hyperspace = hyper::hyperspace_of(layer, &fences, colliders.origin);
        colliders.boxes.extend(fences);

        let splats_hash = splats.as_ref().map(|cloud| cloud.hash);
        let hash = hash_of(&(splats_hash, transform, &colliders, &hyperspace, spawn, walkable, &door_plug_depths));
        let notes = notes.into_iter().map(|note| note.in_file(&target.url));
        let notes = space_def.notes.iter().cloned().chain(notes).collect();
        let space_def = space_def.clone();
        Ok(Place {
            space_def,
            splats,
            transform,
            colliders,
            hyperspace,
            spawn,
            walkable,
            bulk,
            door_plug_depths,
            walls,
            notes,
            doubts,
            scale_source,
            file_hashes,
            hash,
        })
    }

    /// The transform that a map opens with. For a bare capture, this reads all of it and runs detection.
    pub fn space_from_file(&self, space_def: &SpaceDef) -> Result<Transform> {
        if !space_def.bare {
            return Ok(space_def.layer.transform);
        }
        Ok(self.load(space_def, &Body::default(), &|_, _| Ok(()))?.transform)
    }

    /// Returns a place whose [colliders](Place::colliders) are those that a visitor at `pose` meets. A 3D place is returned
    /// unchanged.
    pub fn sliced_at(&self, place: &Arc<Place>, pose: Pose, body: &Body) -> Result<Arc<Place>> {
        if place.hyperspace.is_none() {
            return Ok(place.clone());
        }
        let mut space_def = place.space_def.clone();
        space_def.layer.spawn_point = Some(pose);
        self.load(&space_def, body, &|_, _| Ok(())).map(Arc::new)
    }

    /// Reads each collider's triangles. An inner error says why an optional collider has none.
    ///
    /// A map may place one file a thousand times, so each file is read once. All threads add to the same count of
    /// `triangles`.
    fn models(&self, colliders: &[&Collider], triangles: &AtomicU64) -> Result<Vec<Result<SolidMesh>>> {
        let mut files = BTreeMap::new();
        let mut read = |collider: &Collider| {
            let file = files.entry(collider.url.clone());
            let mut mesh = file
                .or_insert_with(|| self.model(&Collider { transform: Default::default(), ..collider.clone() }))
                .clone()?;
            let turn_and_scale = collider.transform.to_affine().matrix3;
            for vertex in &mut mesh.vertices {
                *vertex = (turn_and_scale * vertex.as_dvec3()).as_vec3();
            }
            Ok(mesh)
        };
        let read_within_limit = |collider: &&Collider| match read(collider) {
            Ok::<SolidMesh, Problem>(mesh) => {
                let count = mesh.triangles.len() as u64;
                // Even an optional collider fails here, since which one passed the limit would depend on timing.
                if triangles.fetch_add(count, Ordering::Relaxed) + count > MAX_COLLIDER_TRIANGLES {
                    let message =
                        format!("a space's collider models may have {MAX_COLLIDER_TRIANGLES} triangles in all");
                    return Err(Problem::new(Code::TooLarge, message));
                }
                Ok(Ok(mesh))
            }
            Err(problem) if problem.code.may_pass() || !collider.optional => Err(problem),
            Err(problem) => Ok(Err(problem)),
        };
        colliders.iter().map(read_within_limit).collect()
    }

    /// A model collider's triangles, measured from its position.
    pub fn model(&self, Collider { url, transform, .. }: &Collider) -> Result<SolidMesh> {
        let turn_and_scale = DAffine3::from_mat3(transform.to_affine().matrix3);
        collider::read_model(&*self.files, url.as_deref().unwrap_or_default(), turn_and_scale)
    }
}

/// Whether colliders are made from the splats. They are if the space asks for that, or lists only clearings or nothing.
pub fn uses_splat_colliders(space_def: &SpaceDef) -> bool {
    space_def.layer.colliders.as_ref().is_none_or(|colliders| {
        colliders.iter().any(|c| c.kind == ColliderKind::Splat)
            || colliders.iter().all(|c| c.kind == ColliderKind::Clear)
    })
}

fn collider_bounds(colliders: &Colliders) -> Bounds {
    let vertices = colliders.meshes.iter().flat_map(|mesh| mesh.vertices.iter().copied());
    let corners = colliders.boxes.iter().flat_map(SolidBox::corners).chain(vertices);
    Bounds::around(corners.map(|corner| colliders.origin + corner.as_dvec3())).including(colliders.origin)
}

/// A pose whose eyes take in all of `bulk`, from a little above.
fn overview_pose(bulk: Bounds, body: &Body) -> Pose {
    let looking = Pose::new(DVec3::ZERO, 200.0, -20.0);
    let eye = bulk.centre() - looking.gaze() * bulk.size().length().max(0.3);
    Pose { position: eye - DVec3::Y * body.eye_height, ..looking }
}
