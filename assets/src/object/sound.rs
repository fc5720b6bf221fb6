//! Checks that a sound can be played, and finds how long it lasts. It stays compressed until it is played.

use std::error::Error;
use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::furnishing::{AssetInfo, Payload};
use enfilade_messages::{Code, Problem, Result};
use symphonia::core::audio::Channels;
use symphonia::core::codecs::CodecParameters;
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::MediaSourceStream;

use super::downmix;
use crate::format::corrupt;
use crate::limits::{self, MAX_SOUND_BYTES, MAX_SOUND_SECONDS};
use crate::source::Blob;

pub(super) fn read(file: &Blob) -> Result<(AssetInfo, Option<Payload>)> {
    limits::file_size(file.size(), MAX_SOUND_BYTES, "a sound")?;
    let bytes = Arc::<[u8]>::from(file.read_all()?);
    let track = SoundTrack::open(bytes.clone()).map_err(|error| {
        let message = format!(
            "it is not a picture, text, or a WAV, MP3, Ogg Vorbis, FLAC or AAC sound, or it is damaged: {error}"
        );
        Problem::new(Code::Unsupported, message)
    })?;
    // The length is rounded to nanoseconds, as it is in the logs that have been recorded.
    let length = Duration::try_from_secs_f64(track.frames as f64 / f64::from(track.sample_rate));
    let seconds = length.map_err(|_| corrupt("it is damaged, or its decoder is at fault"))?.as_secs_f64();
    if seconds > MAX_SOUND_SECONDS {
        let message = format!("it lasts {seconds:.0} s, and the limit is {MAX_SOUND_SECONDS} s");
        return Err(Problem::new(Code::TooLarge, message));
    }
    let stereo = downmix::to_stereo(track).map_err(|error| corrupt(format!("it cannot be played: {error}")))?;
    Ok((AssetInfo::Sound(seconds), Some(Payload::Sound(stereo.map_or(bytes, Arc::from)))))
}

/// A file's default audio track, ready to be decoded from its start.
pub(super) struct SoundTrack {
    pub reader: Box<dyn FormatReader>,
    pub decoder: Box<dyn AudioDecoder>,
    pub id: u32,
    pub channels: Option<Channels>,
    pub sample_rate: u32,
    frames: u64,
}

impl SoundTrack {
    /// Fails for just the files that kira, which plays them, cannot stream.
    fn open(bytes: Arc<[u8]>) -> Result<Self, Box<dyn Error>> {
        const NO_TRACK: &str = "Could not determine the default audio track";
        const NO_RATE: &str = "Could not detect the sample rate of the audio";
        let source = MediaSourceStream::new(Box::new(Cursor::new(bytes)), Default::default());
        let probe = symphonia::default::get_probe();
        let reader = probe.probe(&Default::default(), source, Default::default(), Default::default())?;
        let track = reader.default_track(TrackType::Audio).ok_or(NO_TRACK)?;
        let Some(CodecParameters::Audio(parameters)) = &track.codec_params else { return Err(NO_TRACK.into()) };
        Ok(Self {
            sample_rate: parameters.sample_rate.ok_or(NO_RATE)?,
            frames: track.num_frames.ok_or(NO_RATE)?,
            decoder: symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default())?,
            id: track.id,
            channels: parameters.channels.clone(),
            reader,
        })
    }
}
