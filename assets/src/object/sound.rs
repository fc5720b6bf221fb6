//! Checks that a sound can be played, and finds how long it lasts. It stays compressed until it is played.

use std::io::Cursor;
use std::sync::Arc;

use enfilade_messages::furnishing::{AssetInfo, Payload};
use enfilade_messages::{Code, Problem, Result};
use kira::sound::streaming::StreamingSoundData;

use super::downmix;
use crate::format::corrupt;
use crate::limits::{self, MAX_SOUND_BYTES, MAX_SOUND_SECONDS};
use crate::source::Blob;

pub(super) fn read(file: &Blob) -> Result<(AssetInfo, Option<Payload>)> {
    limits::file_size(file.size(), MAX_SOUND_BYTES, "a sound")?;
    let bytes = Arc::<[u8]>::from(file.read_all()?);
    let sound = StreamingSoundData::from_cursor(Cursor::new(bytes.clone())).map_err(|error| {
        let message = format!(
            "it is not a picture, text, or a WAV, MP3, Ogg Vorbis, FLAC or AAC sound, or it is damaged: {error}"
        );
        Problem::new(Code::Unsupported, message)
    })?;
    match sound.duration().as_secs_f64() {
        seconds if seconds > MAX_SOUND_SECONDS => Err(Problem::new(
            Code::TooLarge,
            format!("it lasts {seconds:.0} s, and the limit is {MAX_SOUND_SECONDS} s"),
        )),
        seconds => {
            let stereo = downmix::to_stereo(bytes).map_err(|error| corrupt(format!("it cannot be played: {error}")))?;
            Ok((AssetInfo::Sound(seconds), Some(Payload::Sound(stereo))))
        }
    }
}
