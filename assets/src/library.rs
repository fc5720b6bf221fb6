//! The one load pipeline: from a target to a place.

use std::path::PathBuf;
use std::sync::Arc;

use enfilade_messages::definition::{Blueprint, Collider, ColliderKind, DEMO, Target};
use enfilade_messages::event::Stage;
use enfilade_messages::geometry::{Bounds, Pose, Transform};
use enfilade_messages::id::ContentHash;
use enfilade_messages::place::{Place, SolidBox, Solids};
use enfilade_messages::settings::Body;
use enfilade_messages::splat::SplatCloud;
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DVec3};

use crate::blueprint::{self, Checked};
use crate::collider::{self, Generated, Recipe};
use crate::format::{Capture, sniff};
use crate::source::{Disk, Files};
use crate::stats::quantile;
use crate::survey::Survey;
use crate::{bytes, demo, pack};

/// Is told how much of a stage is done. An error from it cancels the load.
pub type Progress<'a> = &'a dyn Fn(Stage, f32) -> Result<()>;

/// Where places come from.
#[derive(Clone)]
pub struct Library {
    /// What URLs are opened with.
    pub files: Arc<dyn Files>,
    /// A folder to keep generated colliders in.
    pub cache: Option<PathBuf>,
}

impl Default for Library {
    /// The local disk, with no cache.
    fn default() -> Self {
        Self { files: Arc::new(Disk), cache: None }
    }
}

impl Library {
    /// Reads a target, and lists all that is wrong with it short of loading its assets.
    pub fn check(&self, target: &Target) -> Result<Checked> {
        blueprint::check(&*self.files, target)
    }

    /// Reads a target, and fails on its first error.
    pub fn resolve(&self, target: &Target) -> Result<Blueprint> {
        let Checked { blueprint, problems } = self.check(target)?;
        problems.into_iter().find(Problem::is_error).map_or(Ok(blueprint), Err)
    }

    /// Opens a splat file, or the demo's splats.
    pub fn capture(&self, url: &str) -> Result<Capture> {
        if url == DEMO { Ok(demo::capture()) } else { Capture::open(self.files.clone(), url) }
    }

    /// Fails, after reading next to nothing, if a file is missing or is no capture at all.
    pub fn probe(&self, url: &str) -> Result<()> {
        sniff::kind(&self.files.open(url)?).map(drop).map_err(|problem| problem.in_file(url))
    }

    /// Decodes and packs a splat file, and nothing more.
    pub fn splats(&self, url: &str, progress: Progress<'_>) -> Result<SplatCloud> {
        Ok(pack::pack(&self.capture(url)?, progress)?.0)
    }

    /// Fails if one collider's file cannot be used.
    pub fn check_collider(&self, collider: &Collider) -> Result<()> {
        self.add_collider(&mut Solids { origin: collider.transform.position, ..Solids::default() }, collider)
    }

    /// Loads a place for visitors with this `body`.
    pub fn load(&self, blueprint: &Blueprint, body: &Body, progress: Progress<'_>) -> Result<Place> {
        let Blueprint { layer, target, .. } = blueprint;
        progress(Stage::Fetch, 0.0)?;
        let mut notes = Vec::new();
        let scanned = match &layer.splat {
            Some(splat) => self.scan(blueprint, &splat.url, body, &mut notes, progress)?,
            None => Scanned { transform: layer.transform, ..Scanned::default() },
        };
        let Scanned { splats, transform, bulk, generated: Generated { mut solids, spawn: found } } = scanned;

        let authored =
            layer.colliders.iter().flatten().filter(|c| matches!(c.kind, ColliderKind::Box | ColliderKind::Model));
        let first_authored = authored.clone().next().map(|collider| collider.transform.position);
        if !uses_splat_colliders(blueprint) || solids.boxes.is_empty() {
            solids = Solids { origin: first_authored.unwrap_or_default().round(), ..Solids::default() };
        }
        authored.into_iter().try_for_each(|collider| self.add_collider(&mut solids, collider))?;

        // A written spawn means nothing once the frame that it was written in has been corrected.
        let written = layer.spawn_point.filter(|_| transform == layer.transform);
        let moved = |position| Pose { position, ..written.or(found).unwrap_or_default() };
        let spawn = target.overrides.spawn.map(moved).or(written).or(found).or(first_authored.map(|_| Pose::default()));
        let walkable = spawn.is_some() && !(solids.boxes.is_empty() && solids.meshes.is_empty());
        let reach = solids_bounds(&solids);
        let bulk = bulk.unwrap_or(reach);
        if !walkable {
            let message = "there is nowhere to stand: no floor is wide enough and has headroom. \
                           If it is a place, correct its up or its scale";
            notes.push(Problem::new(Code::NowhereToStand, message));
        }
        if walkable && spawn.is_some_and(|spawn| !reach.contains(spawn.position.with_y(reach.min.y))) {
            notes.push(Problem::new(Code::SpawnOverNothing, "the spawn has nothing under it, so visitors will fall"));
        }
        let spawn = spawn.unwrap_or_else(|| overlook(bulk, body));

        let summary = (splats.as_ref().map(|cloud| cloud.hash), transform, &solids, spawn, walkable);
        let hash =
            ContentHash::of_digest(blake3::hash(&postcard::to_stdvec(&summary).expect("it is plain data")).as_bytes());
        let notes = notes.into_iter().map(|note| note.in_file(&target.url)).collect();
        Ok(Place { blueprint: blueprint.clone(), splats, transform, solids, spawn, walkable, bulk, notes, hash })
    }

    /// Does all that depends on the capture.
    fn scan(
        &self,
        blueprint: &Blueprint,
        url: &str,
        body: &Body,
        notes: &mut Vec<Problem>,
        progress: Progress<'_>,
    ) -> Result<Scanned> {
        let Blueprint { layer, target, bare, .. } = blueprint;
        let capture = self.capture(url)?;
        let (cloud, dropped) = pack::pack(&capture, progress)?;
        let usual_up = capture.header.usual_up;
        drop(capture);
        notes.extend(dropped_note(dropped).map(|note| note.in_file(url)));

        progress(Stage::Level, 0.5)?;
        let survey = Survey::of(&cloud);
        let transform = match (bare, target.overrides.up, target.overrides.scale) {
            (false, None, None) => layer.transform,
            (false, up, scale) => {
                let corrected = Transform::upright(up.unwrap_or(DVec3::Y), scale.unwrap_or(1.0));
                Transform {
                    rotation: up.map_or(layer.transform.rotation, |_| corrected.rotation),
                    scale: scale.map_or(layer.transform.scale, |_| corrected.scale),
                    ..layer.transform
                }
            }
            (true, up, scale) => {
                let up = up.unwrap_or_else(|| survey.up(usual_up));
                let estimate = || survey.scale(up).inspect(|scale| notes.push(rescaled_note(*scale)));
                Transform::upright(up, scale.or_else(estimate).unwrap_or(1.0))
            }
        };

        progress(Stage::Colliders, 0.0)?;
        let clearings = layer.colliders.iter().flatten().filter(|collider| collider.kind == ColliderKind::Clear);
        let recipe =
            Recipe { transform, body: *body, clearings: clearings.map(|collider| collider.transform).collect() };
        let generated = if uses_splat_colliders(blueprint) || layer.spawn_point.is_none() {
            let generate =
                || collider::generate(&cloud, &survey, &recipe, &|fraction| progress(Stage::Colliders, fraction));
            collider::cached(self.cache.as_deref(), cloud.hash, &recipe, generate)?
        } else {
            Generated::default()
        };
        let bulk = bulk(&survey, transform.to_affine() * DAffine3::from_translation(cloud.origin));
        Ok(Scanned { splats: Some(Arc::new(cloud)), transform, bulk: Some(bulk), generated })
    }

    fn add_collider(&self, solids: &mut Solids, Collider { kind, url, transform }: &Collider) -> Result<()> {
        match (kind, url) {
            (ColliderKind::Box, _) => solids.boxes.push(SolidBox {
                centre: (transform.position - solids.origin).as_vec3(),
                half_size: transform.scale.per_axis().abs().as_vec3() / 2.0,
                rotation: transform.turn().as_quat(),
                is_fence: false,
            }),
            (ColliderKind::Model, Some(url)) => {
                let solids_from_model = DAffine3::from_translation(-solids.origin) * transform.to_affine();
                solids.meshes.push(collider::read_model(&*self.files, url, solids_from_model)?);
            }
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct Scanned {
    splats: Option<Arc<SplatCloud>>,
    transform: Transform,
    bulk: Option<Bounds>,
    generated: Generated,
}

/// Whether colliders are made from the splats: when asked for, or when none that adds anything is listed.
fn uses_splat_colliders(blueprint: &Blueprint) -> bool {
    blueprint.layer.colliders.as_ref().is_none_or(|colliders| {
        colliders.iter().any(|c| c.kind == ColliderKind::Splat)
            || colliders.iter().all(|c| c.kind == ColliderKind::Clear)
    })
}

/// The warning for splats that were left out, if any were.
pub fn dropped_note(dropped: usize) -> Option<Problem> {
    (dropped > 0).then(|| Problem::new(Code::Dropped, format!("{dropped} splats with non-finite values were dropped")))
}

fn rescaled_note(scale: f64) -> Problem {
    let message =
        format!("its size is implausible in metres, so its scale was estimated as {scale} from the room's height");
    Problem::new(Code::Rescaled, message)
}

/// The box round all but the outermost samples, in the space frame.
fn bulk(survey: &Survey, space_from_cloud: DAffine3) -> Bounds {
    let offsets: Vec<_> =
        survey.positions().step_by(3).map(|p| (space_from_cloud.matrix3 * p.as_dvec3()).as_vec3()).collect();
    let corner =
        |fraction| bytes::vec3(|axis| quantile(&mut offsets.iter().map(|p| p[axis]).collect::<Vec<_>>(), fraction));
    Bounds::around([0.02, 0.98].map(|fraction| space_from_cloud.translation + corner(fraction).as_dvec3()))
}

fn solids_bounds(solids: &Solids) -> Bounds {
    let corners = solids
        .boxes
        .iter()
        .flat_map(SolidBox::corners)
        .chain(solids.meshes.iter().flat_map(|mesh| mesh.vertices.clone()));
    Bounds::around(corners.map(|corner| solids.origin + corner.as_dvec3())).including(solids.origin)
}

/// A pose whose eyes take in all of `bulk`, from a little above.
fn overlook(bulk: Bounds, body: &Body) -> Pose {
    let looking = Pose { position: DVec3::ZERO, yaw: 200.0, pitch: -20.0 };
    let eye = bulk.centre() - looking.gaze() * bulk.size().length().max(0.3);
    Pose { position: eye - DVec3::Y * body.eye_height, ..looking }
}
