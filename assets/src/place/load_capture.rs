//! Loads the part of a place that depends on its capture: the splats, their frame, and the generated colliders.

use std::sync::Arc;

use enfilade_messages::definition::{ColliderKind, Connector, SpaceDef, SplatReference};
use enfilade_messages::event::Stage;
use enfilade_messages::geometry::{Bounds, Pose, Transform, yaw_of};
use enfilade_messages::id::ContentHash;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::passage::Aperture;
use enfilade_messages::settings::Body;
use enfilade_messages::splat::{LodTree, SplatCloud};
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DVec3, Vec3};

use super::frame::CaptureFrame;
use super::{door_plug, uses_splat_colliders};
use crate::cache::cached;
use crate::collider::{self, ColliderInputs, GENERATOR_VERSION, Generated, Unbaked, Viewpoints};
use crate::hash_of;
use crate::hints::{CameraPose, Hints};
use crate::library::Packed;
use crate::stats::quantile;
use crate::survey::Survey;
use crate::{Library, Progress, bytes, quantise};

/// This many of a capture's cameras are enough to say where they went.
const MAX_CAMERAS: usize = 256;

/// The part of a place that depends on its capture.
#[derive(Default)]
pub struct LoadedCapture {
    pub splats: Option<Arc<LodTree>>,
    pub frame: CaptureFrame,
    /// The pose that sees the view which the capture's maker chose.
    pub first_view: Option<Pose>,
    pub bulk: Option<Bounds>,
    pub generated: Generated,
    pub door_plug_depths: Vec<f64>,
    pub notes: Vec<Problem>,
    pub file_hashes: Vec<(String, ContentHash)>,
}

/// The data that is read from a capture's files.
struct CaptureData {
    shown: LodTree,
    /// The cloud that detection and colliders work from. It may be another level of detail than any that is shown.
    floor: Arc<SplatCloud>,
    hints: Hints,
    notes: Vec<Problem>,
    file_hashes: Vec<(String, ContentHash)>,
}

#[doc(hidden)]
impl Library {
    /// Loads a space's capture, finds its frame, and generates its colliders.
    pub fn load_capture(&self, space_def: &SpaceDef, body: &Body, progress: Progress<'_>) -> Result<LoadedCapture> {
        self.load_capture_with(space_def, body, progress, |splat, needs_floor| {
            self.read(splat, space_def, needs_floor, progress)
        })
    }

    /// Works as [`Self::load_capture`] does, but its splats are only those that the floor is found from. So a streamed
    /// set is not read whole, even if its space changes it.
    pub fn survey_capture(&self, space_def: &SpaceDef, body: &Body, progress: Progress<'_>) -> Result<LoadedCapture> {
        self.load_capture_with(space_def, body, progress, |splat, _| self.read_floor(splat, space_def, progress))
    }

    /// `read` is told whether colliders or a spawn are to be generated.
    fn load_capture_with(
        &self,
        space_def: &SpaceDef,
        body: &Body,
        progress: Progress<'_>,
        read: impl FnOnce(&SplatReference, bool) -> Result<CaptureData>,
    ) -> Result<LoadedCapture> {
        let layer = &space_def.layer;
        let Some(splat) = &layer.splat else {
            let door_plug_depths = vec![0.0; layer.connectors.len()];
            return Ok(LoadedCapture {
                frame: CaptureFrame { transform: layer.transform, ..CaptureFrame::default() },
                door_plug_depths,
                ..LoadedCapture::default()
            });
        };
        let baked =
            layer.colliders.iter().flatten().filter(|it| it.kind == ColliderKind::Splat).find_map(|it| it.url.as_ref());
        let needs_floor = baked.is_none() && (uses_splat_colliders(space_def) || layer.spawn_point.is_none());
        let CaptureData { shown, floor, hints, mut notes, mut file_hashes } = read(splat, needs_floor)?;
        let cloud = &*floor;

        progress(Stage::Level, 0.5)?;
        let survey = Survey::of(cloud);
        // A view in the capture's own file is the camera of a single photo.
        let photo = hints.first_view;
        let hints = if space_def.is_capture() { self.with_sidecars(&splat.url, hints, &mut notes) } else { hints };
        let frame = if space_def.bare {
            let frame = CaptureFrame::detected(space_def, cloud, &survey, &hints);
            notes.extend(frame.notes());
            frame
        } else {
            CaptureFrame::written(space_def)
        };
        let transform = frame.transform;
        let cameras = survey.cameras_in(&hints.cameras, cloud);
        let some_cameras = cameras.iter().step_by(cameras.len() / MAX_CAMERAS + 1);
        let first_view = survey.cameras_in(hints.first_view.as_slice(), cloud).first();
        let first_view = first_view.map(|&camera| pose_at(camera, &transform, body));
        let is_spawn =
            |pose: &Pose| layer.spawn_point.is_none_or(|spawn| spawn.position.distance(pose.position) < 0.05);
        let viewpoints = Viewpoints {
            photo: photo.map(|camera| pose_at(camera, &transform, body)).filter(is_spawn),
            first_view,
            cameras: some_cameras.map(|camera| transform.to_affine().transform_point3(camera.position)).collect(),
        };
        let space_from_cloud = transform.to_affine() * DAffine3::from_translation(cloud.origin);

        progress(Stage::Colliders, 0.0)?;
        let clearings = layer.colliders.iter().flatten().filter(|collider| collider.kind == ColliderKind::Clear);
        let doorways = layer.connectors.iter().filter(|connector| connector.is_doorway());
        let doorways = doorways.map(|connector| connector.aperture().deepened_for(body));
        let inputs = ColliderInputs {
            transform,
            body: *body,
            clearings: clearings.map(|collider| collider.transform).collect(),
            // Erasing may take some floor away, so the floor is carried through an erased box as through a doorway.
            doorways: doorways.chain(splat.erase.iter().map(Aperture::of)).collect(),
            viewpoints,
        };
        let generate = || collider::generate(cloud, &survey, &inputs, &|done| progress(Stage::Colliders, done));
        let generated = needs_floor
            .then(|| cached(self.cache_folder("colliders"), &(GENERATOR_VERSION, cloud.hash, &inputs), generate));
        let unbake = |url: &String| self.baked_colliders(url).map_err(|it| it.in_file(url));
        let unbaked = baked.map(unbake).transpose()?.unwrap_or_default();
        let plug_depth_of = |connector: &Connector| {
            if connector.is_doorway() {
                let aperture = connector.aperture();
                unbaked.plug_depth(&aperture).unwrap_or_else(|| door_plug::measure(cloud, space_from_cloud, &aperture))
            } else {
                0.0
            }
        };
        let door_plug_depths = layer.connectors.iter().map(plug_depth_of).collect();
        let bulk = Some(bulk(&survey, space_from_cloud));
        let generated = generated.transpose()?.unwrap_or(unbaked.generated);
        file_hashes.extend(baked.map(|url| (url.clone(), hash_of(&generated))));
        Ok(LoadedCapture {
            splats: Some(Arc::new(shown)),
            frame,
            first_view,
            bulk,
            generated,
            door_plug_depths,
            notes,
            file_hashes,
        })
    }

    /// Reads the colliders that were baked when a world was packed.
    pub fn baked_colliders(&self, url: &str) -> Result<Unbaked> {
        collider::unbake(&self.files.open(url)?)
    }

    fn read(
        &self,
        splat: &SplatReference,
        space_def: &SpaceDef,
        needs_floor: bool,
        progress: Progress<'_>,
    ) -> Result<CaptureData> {
        let budget = space_def.splat_budget;
        let shown_url = splat.url_to_show(budget);
        let floor_url = if needs_floor { splat.url_to_walk_on() } else { shown_url };
        let library = &self.keeping_open(shown_url).keeping_open(floor_url);
        // A streamed set's pieces are drawn as they come, so one that its space changes is read whole.
        let stream_at = |url| if splat.is_retouched() { Ok(None) } else { library.stream_at(url) };
        let read = |url| {
            if splat.is_retouched() {
                quantise::packed(
                    &library.capture(url)?.cropped_and_adjusted(splat, &space_def.layer.transform),
                    progress,
                )
            } else {
                library.quantise(url, progress)
            }
        };
        let stream = stream_at(shown_url)?;
        let mut streamed = stream.as_ref().map(|stream| stream.lod_tree(library, progress)).transpose()?;
        // A packed world's coarsest level is one cloud, which need not be decoded twice.
        if let Some(stream) = stream.filter(|_| !needs_floor)
            && let Some(floor) = streamed.as_ref().and_then(only_merged_cloud)
            && let Some(shown) = streamed.take()
        {
            let file_hashes = vec![(shown_url.to_owned(), shown.hash)];
            return Ok(CaptureData { shown, floor, hints: stream.hints().clone(), notes: Vec::new(), file_hashes });
        }
        let Packed { cloud, dropped, hints } = match stream_at(floor_url)? {
            Some(stream) => stream.floor(library, needs_floor, progress)?,
            None => read(floor_url)?,
        };
        let floor = Arc::new(cloud);
        let whole =
            || if shown_url == floor_url { Ok(floor.clone()) } else { read(shown_url).map(|it| Arc::new(it.cloud)) };
        let shown = match (streamed, budget) {
            (Some(streamed), _) => streamed,
            (None, Some(_)) => self.with_levels(whole()?, &|done| progress(Stage::Level, done / 2.0))?,
            (None, None) => whole()?.into(),
        };
        let mut file_hashes = vec![(shown_url.to_owned(), shown.hash), (floor_url.to_owned(), floor.hash)];
        file_hashes.dedup();
        let notes = Vec::from_iter(dropped_note(dropped).map(|note| note.in_file(floor_url)));
        Ok(CaptureData { shown, floor, hints, notes, file_hashes })
    }

    fn read_floor(&self, splat: &SplatReference, space_def: &SpaceDef, progress: Progress<'_>) -> Result<CaptureData> {
        let url = splat.url_to_walk_on();
        let library = &self.keeping_open(url);
        let capture = library.stream_at(url)?.map_or_else(|| library.capture(url), |it| it.open_floor(library, true));
        let adjusted = capture.map(|capture| capture.cropped_and_adjusted(splat, &space_def.layer.transform));
        let Packed { cloud, dropped, hints } = adjusted
            .and_then(|capture| quantise::packed(&capture, progress))
            .map_err(|problem| problem.in_file(url))?;
        let floor = Arc::new(cloud);
        let file_hashes = vec![(url.to_owned(), floor.hash)];
        let notes = Vec::from_iter(dropped_note(dropped).map(|note| note.in_file(url)));
        Ok(CaptureData { shown: floor.clone().into(), floor, hints, notes, file_hashes })
    }
}

/// The cloud that an LOD tree holds, if it holds just one and that is of merged splats.
fn only_merged_cloud(lod_tree: &LodTree) -> Option<Arc<SplatCloud>> {
    let mut clouds = lod_tree.clouds();
    clouds.next().filter(|cloud| cloud.is_merged && clouds.next().is_none()).cloned()
}

/// The pose of a visitor whose eyes are at a camera.
fn pose_at(camera: CameraPose, transform: &Transform, body: &Body) -> Pose {
    let space_from_file = transform.to_affine();
    let forward = space_from_file.transform_vector3(camera.forward).normalize();
    let feet = space_from_file.transform_point3(camera.position) - DVec3::Y * body.eye_height;
    Pose::new(feet, yaw_of(forward), forward.y.clamp(-1.0, 1.0).portable_asin().to_degrees())
}

/// The warning for splats that were left out, if any were.
pub fn dropped_note(dropped: usize) -> Option<Problem> {
    (dropped > 0).then(|| Problem::new(Code::Dropped, format!("{dropped} splats with non-finite values were dropped")))
}

/// The box round all but the outermost samples and the sky, in the space frame.
fn bulk(survey: &Survey, space_from_cloud: DAffine3) -> Bounds {
    /// A sample is sky if it is this many times further from the middle than most samples are.
    const SKY: f32 = 12.0;
    let mut offsets: Vec<Vec3> =
        survey.positions().step_by(3).map(|p| (space_from_cloud.matrix3 * p.as_dvec3()).as_vec3()).collect();
    let corner = |offsets: &[Vec3], fraction| {
        bytes::vec3(|axis| quantile(&mut Vec::from_iter(offsets.iter().map(|p| p[axis])), fraction))
    };
    let middle = corner(&offsets, 0.5);
    let usual = quantile(&mut Vec::from_iter(offsets.iter().map(|p| p.distance(middle))), 0.6);
    offsets.retain(|p| p.distance(middle) <= SKY * usual);
    Bounds::around([0.02, 0.98].map(|fraction| space_from_cloud.translation + corner(&offsets, fraction).as_dvec3()))
}
