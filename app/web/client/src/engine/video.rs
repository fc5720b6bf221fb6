//! Shows the frames of a video that the page is playing.

use std::sync::{Arc, Mutex, PoisonError};

use enfilade_messages::furnishing::VideoSource;
use enfilade_messages::model::Texture;
use glam::UVec2;

use super::host::EngineHost;

#[derive(Debug)]
pub(super) struct PageVideo {
    host: EngineHost,
    url: String,
    shown: Mutex<Option<Arc<Texture>>>,
}

impl PageVideo {
    pub(super) fn new(host: &EngineHost, url: String) -> Self {
        Self { host: host.clone(), url, shown: Mutex::default() }
    }
}

impl VideoSource for PageVideo {
    fn at(&self, seconds: f64, _may_wait: bool) -> Option<Arc<Texture>> {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(frame) = self.host.take_video_frame(&self.url, seconds) {
            let texels = frame.data().as_chunks().0.to_vec();
            *shown = Some(Texture::new(UVec2::new(frame.width(), frame.height()), texels).into());
        }
        shown.clone()
    }
}
