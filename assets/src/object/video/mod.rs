//! The object type `video`.

#[cfg_attr(target_family = "wasm", path = "browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "ffmpeg.rs")]
mod player;

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::{Form, VideoSource};
use enfilade_messages::model::Texture;
use glam::UVec2;
use serde::Deserialize;

use super::flat::Image;
use super::{Kit, ObjectType};
use crate::limits::{self, MAX_VIDEO_BYTES};

#[derive(Deserialize)]
pub(super) struct Video {
    width: Option<f32>,
    height: Option<f32>,
    poster: Option<String>,
}

impl ObjectType for Video {
    fn starter() -> Starter {
        Image::starter()
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        let file = kit.open()?;
        let screen = Image { width: self.width, height: self.height };
        let poster = self.poster.map(|url| kit.picture(&kit.library().first_of(&url, &[])?)).transpose();
        let poster =
            poster.map_err(|problem| kit.note(format!("its poster is left out: {}", problem.message))).ok().flatten();
        let opened =
            limits::file_size(file.size(), MAX_VIDEO_BYTES, "a video").and_then(|_| player::open(&file, kit.library()));
        match opened.map_err(|problem| problem.in_file(file.name()))? {
            Opened::Video { video, first_frame } => Ok(Form::Screen(screen.showing(first_frame.into())?, video)),
            Opened::NoDecoder { hint } => {
                kit.note(hint);
                let blank = || Texture::new(UVec2::new(16, 9), vec![[24, 26, 32, 255]; 16 * 9]).into();
                Ok(Form::Model(screen.showing(poster.unwrap_or_else(blank))?))
            }
        }
    }
}

/// The result of opening a video that is not at fault itself.
enum Opened {
    Video { video: Arc<dyn VideoSource>, first_frame: Texture },
    NoDecoder { hint: &'static str },
}
