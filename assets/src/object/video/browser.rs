//! Leaves a video to the web page, since only that has the browser's decoders.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::furnishing::VideoSource;
use enfilade_messages::model::Texture;

use super::Opened;
use crate::Library;
use crate::model::picture;
use crate::source::Blob;

/// The page gives a video's first frame as a picture, whose URL is the video's with this after it.
const FIRST_FRAME: &str = "#first-frame";

pub(super) fn open(file: &Blob, library: &Library) -> Result<Opened> {
    let url = file.name().to_owned();
    let Ok(picture) = library.files.open(&format!("{url}{FIRST_FRAME}")) else {
        return Ok(Opened::NoDecoder { hint: "this browser cannot play it; MP4 with H.264 plays in all of them" });
    };
    Ok(Opened::Video { video: Arc::new(UnplayedVideo { url }), first_frame: picture::read(&picture)? })
}

/// A video on its way from a loader to the engine, which replaces it with one that the page plays.
#[derive(Debug)]
struct UnplayedVideo {
    url: String,
}

impl VideoSource for UnplayedVideo {
    fn at(&self, _seconds: f64, _may_wait: bool) -> Option<Arc<Texture>> {
        None
    }

    fn url(&self) -> Option<&str> {
        Some(&self.url)
    }
}
