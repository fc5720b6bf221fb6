//! "Which way is up?", with a thumbnail of the first view that each answer would give.

use std::sync::{Arc, OnceLock, Weak};

use enfilade_assets::Library;
use enfilade_messages::definition::SpaceDef;
use enfilade_messages::detection::UpAlternative;
use enfilade_messages::geometry::Pose;
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Camera, CpuRenderer, Frame, Instance, Picture};
use glam::{DVec3, UVec2};

use crate::Platform;

/// The size of a thumbnail in pixels, which is enough for a dense screen.
pub(crate) const THUMBNAIL_SIZE: UVec2 = UVec2::new(560, 420);
/// A thumbnail's view is wide, so that it has both floor and ceiling.
const THUMBNAIL_FOV_DEGREES: f32 = 80.0;
const THUMBNAIL_SPLATS: u64 = 1_000_000;

/// The thumbnails are rendered in order by a background task, which stops when this is dropped.
pub(crate) struct UpQuestion {
    pub options: Arc<[UpOption]>,
}

pub(crate) struct UpOption {
    /// A unit vector in the file frame.
    pub up: DVec3,
    pub thumbnail: OnceLock<Result<Arc<Picture>>>,
}

impl UpQuestion {
    pub(super) fn new(
        platform: &dyn Platform,
        capture: &SpaceDef,
        alternatives: &[UpAlternative],
        library: &Library,
        body: Body,
    ) -> Self {
        let options: Arc<[UpOption]> = alternatives
            .iter()
            .map(|alternative| UpOption { up: alternative.up, thumbnail: OnceLock::new() })
            .collect();
        let job = ThumbnailJob {
            options: Arc::downgrade(&options),
            capture: capture.clone(),
            library: library.clone(),
            body,
        };
        if let Err(error) = platform.spawn(Box::new(move || job.run())) {
            tracing::warn!("thumbnails cannot be rendered: {error}");
        }
        Self { options }
    }
}

struct ThumbnailJob {
    options: Weak<[UpOption]>,
    capture: SpaceDef,
    library: Library,
    body: Body,
}

impl ThumbnailJob {
    fn run(&self) {
        for index in 0.. {
            let Some(up) = self.options.upgrade().and_then(|options| Some(options.get(index)?.up)) else { return };
            let thumbnail = self.render(up);
            if let Some(options) = self.options.upgrade() {
                options[index].thumbnail.get_or_init(|| thumbnail);
            }
        }
    }

    /// Loads the capture with this `up`, because its scale and its spawn both depend on that.
    fn render(&self, up: DVec3) -> Result<Arc<Picture>> {
        let mut capture = self.capture.clone();
        capture.target.overrides.up = Some(up);
        capture.target.overrides.spawn = None;
        let place = self.library.load(&capture, &self.body, &|_, _| self.check_wanted())?;

        let mut renderer = CpuRenderer::new()?;
        let mut draw = |eye, gaze| {
            let camera = Camera::looking(eye, gaze, DVec3::Y, THUMBNAIL_FOV_DEGREES, THUMBNAIL_SIZE);
            renderer.picture(&Frame { budget: Some(THUMBNAIL_SPLATS), ..Frame::new(camera, Instance::of(&place)) })
        };
        let mut picture = draw(place.spawn.position + DVec3::Y * self.body.eye_height, place.spawn.gaze());
        if is_blank(&picture) {
            // A wrong up can put the spawn on the outside of a capture, so the whole capture is shown instead.
            let gaze = Pose { pitch: -10.0, ..place.spawn }.gaze();
            picture = draw(place.bulk.centre() - gaze * 0.8 * place.bulk.size().length(), gaze);
        }
        Ok(picture.into())
    }

    fn check_wanted(&self) -> Result<()> {
        match self.options.strong_count() {
            0 => Err(Problem::new(Code::Cancelled, "the question has been closed")),
            _ => Ok(()),
        }
    }
}

/// Whether less than a fifth of a picture differs from its black background.
fn is_blank(picture: &Picture) -> bool {
    let covered = picture.pixels.iter().filter(|pixel| pixel.iter().any(|&channel| channel > 12)).count();
    5 * covered < picture.pixels.len()
}
