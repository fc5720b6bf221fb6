//! Draws a world's first view, which the page shows until it can draw that itself, and which is a link's preview.

use enfilade_assets::Library;
use enfilade_explorer::first_look;
use enfilade_explorer::settings::Graphics;
use enfilade_messages::geometry::Pose;
use enfilade_messages::passage::Standing;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::{Camera, Frame, Moment};
use glam::{DVec3, UVec2};
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;

use crate::headless_renderer::{HeadlessRenderer, RendererArgs, Workload};

/// Where the poster is, from the page.
pub(super) const PATH: &str = "enfilade/poster.jpg";
/// The size that sites which show previews ask for.
const SIZE: UVec2 = UVec2::new(1200, 630);
/// The poster is fetched before the world is, and so is kept small.
const QUALITY: u8 = 68;
/// More splats than this would not show at that size.
pub(super) const SPLAT_BUDGET: u64 = 2_000_000;

/// A JPEG of what is seen from the spawn of a snapshot's first space, with no visitor in it.
pub(super) fn draw(snapshot: &Snapshot, library: &Library, body: Body) -> Result<Vec<u8>> {
    let unloaded = || Problem::new(Code::Cancelled, "the first space has not loaded");
    let realm = snapshot.realm.as_ref().ok_or_else(unloaded)?;
    let space = &realm.atlas.main;
    let (place, spawn) = realm.place(space).zip(realm.spawn(space)).ok_or_else(unloaded)?;
    let pose = Pose { pitch: first_look(place, spawn).pitch, ..spawn };
    let eye = pose.position + DVec3::Y * body.eye_height;
    let camera = Camera::looking(eye, pose.gaze(), DVec3::Y, Graphics::default().fov, SIZE).in_slice(pose.slice4);
    let frame = Frame::within(realm, space, &Standing::default(), camera)
        .with_objects(|space| snapshot.scene_state(space), Moment { tick: snapshot.tick as f64, may_wait: true });
    let mut renderer = HeadlessRenderer::new(&RendererArgs::cpu(), Workload::One, library)?;
    let picture = renderer.picture(&Frame { budget: Some(SPLAT_BUDGET), ..frame })?;
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, QUALITY)
        .encode(picture.pixels.as_flattened(), SIZE.x, SIZE.y, ExtendedColorType::Rgb8)
        .expect("the pixels fill the size");
    Ok(jpeg)
}
