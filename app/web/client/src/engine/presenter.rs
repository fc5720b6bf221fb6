//! Makes each frame: gives the explorer the page's inputs, draws its scene, and describes the rest for the page.

use std::sync::Arc;

use enfilade_explorer::page::{PageInput, PageView};
use enfilade_explorer::{DeviceInput, Explorer, Pad};
use enfilade_messages::model::Texture;
use enfilade_messages::{Problem, Result, TICK_SECS};
use glam::UVec2;
use serde::{Deserialize, Serialize};
use web_time::Instant;

use super::Display;
use super::display::Drawing;
use super::runtime::Runtime;
use super::sounds::{PageSound, SoundFiles};
use super::start::Start;

/// The explorer, and what the page has been sent of it.
pub(super) struct Presenter {
    pub explorer: Explorer,
    /// Where a link has asked to start, until the visitor is there.
    start: Option<Start>,
    last_frame: Instant,
    sound_files: SoundFiles,
    pictures: Vec<Arc<Texture>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FrameRequest {
    pixels: UVec2,
    pixel_ratio: f32,
    inputs: Vec<PageInput>,
    pad: Pad,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FrameReply {
    view: PageView,
    drawing: Drawing,
    /// Whether the pictures of the window are now those that were added during this frame.
    has_new_pictures: bool,
    sounds: Vec<PageSound>,
    is_paused: bool,
    /// Whether the next frame is wanted as soon as it can be had.
    is_busy: bool,
    /// Whether the picture has all the detail that it is going to have.
    is_complete: bool,
    /// Why the world could not be opened, if it could not.
    failure: Option<Problem>,
}

impl Presenter {
    pub(super) fn new(explorer: Explorer, start: Option<Start>) -> Self {
        Self { explorer, start, last_frame: Instant::now(), sound_files: SoundFiles::default(), pictures: Vec::new() }
    }

    pub(super) fn frame(
        &mut self,
        runtime: &Runtime,
        display: &mut Display,
        request: FrameRequest,
    ) -> Result<FrameReply> {
        let FrameRequest { pixels, pixel_ratio, inputs, pad } = request;
        let explorer = &mut self.explorer;
        let size = display.resolution(explorer, pixels, pixel_ratio);
        let mut secs = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        if !explorer.needs_fast_frames() {
            // The page has been resting, and a key that has just gone down was not held for all that time.
            secs = secs.min(2.0 * TICK_SECS);
        }
        for input in inputs {
            explorer.on_page_input(input, size);
        }
        let events = explorer.advance(secs, DeviceInput { pads: vec![pad], readings: Vec::new() });
        self.start.take_if(|start| start.advance(explorer, runtime));

        let scene = explorer.frame(size);
        let is_shown = explorer.is_in_world() && self.start.is_none();
        let drawing = if is_shown { display.draw(explorer, &scene, &runtime.host)? } else { Drawing::Waiting };
        let view = explorer.page_view(&scene);
        let pictures = view.window.as_ref().map(|window| window.pictures.clone()).unwrap_or_default();
        let has_new_pictures = pictures != self.pictures;
        if has_new_pictures {
            for picture in &pictures {
                let (size, texels) = &picture.levels()[0];
                runtime.host.add_picture(texels.as_flattened(), size.x);
            }
            self.pictures = pictures;
        }
        let failure = explorer.failure().cloned();
        let is_refined = drawing != Drawing::Waiting && display.is_settled();
        Ok(FrameReply {
            sounds: self.sound_files.describe(explorer.audio_scene(&events), explorer.settings().sound, &runtime.host),
            is_paused: explorer.is_paused(),
            is_busy: failure.is_none() && (explorer.needs_fast_frames() || drawing == Drawing::Drawn || !is_refined),
            is_complete: is_refined && !display.lacks_pieces(&scene),
            view,
            drawing,
            has_new_pictures,
            failure,
        })
    }
}
