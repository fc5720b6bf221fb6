//! Mixes surround sound down to stereo, which is the most that kira plays.

use std::error::Error;
use std::f32::consts::FRAC_1_SQRT_2;
use std::io::Cursor;

use glam::Vec2;
use symphonia::core::audio::{Channels, Position};

use super::sound::SoundTrack;
use crate::limits::MAX_DECODED_BYTES;

/// Mixes a sound down to a stereo WAV file. Returns `None` if it is mono or stereo already.
pub(super) fn to_stereo(track: SoundTrack) -> Result<Option<Vec<u8>>, Box<dyn Error>> {
    let SoundTrack { mut reader, mut decoder, id, channels, sample_rate, .. } = track;
    let Some(channels) = channels.filter(|channels| channels.count() > 2) else { return Ok(None) };
    let gains = gains_of(&channels);

    let mut frames = Vec::<Vec2>::new();
    let mut samples = Vec::<f32>::new();
    while let Some(packet) = reader.next_packet()? {
        if size_of_val(frames.as_slice()) as u64 > MAX_DECODED_BYTES {
            return Err("it is too long to mix down; save it as stereo".into());
        } else if packet.track_id == id {
            decoder.decode(&packet)?.copy_to_vec_interleaved(&mut samples);
            let mix = |frame: &[f32]| frame.iter().zip(&gains).map(|(&sample, &gain)| gain * sample).sum::<Vec2>();
            frames.extend(samples.chunks_exact(gains.len()).map(mix));
        }
    }
    // The mix is made quieter only if it would clip.
    let peak = frames.iter().map(|frame| frame.abs().max_element()).fold(1.0, f32::max);
    let format =
        hound::WavSpec { channels: 2, sample_rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut file = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut file, format)?;
    for sample in frames.iter().flat_map(Vec2::to_array) {
        writer.write_sample((sample / peak * f32::from(i16::MAX)) as i16)?;
    }
    writer.finalize()?;
    Ok(Some(file.into_inner()))
}

/// How much of each channel goes to the left and to the right, as in ITU-R BS.775.
fn gains_of(channels: &Channels) -> Vec<Vec2> {
    let left = Position::REAR_LEFT | Position::SIDE_LEFT | Position::FRONT_LEFT_CENTER;
    let right = Position::REAR_RIGHT | Position::SIDE_RIGHT | Position::FRONT_RIGHT_CENTER;
    let gain = |position| match position {
        Position::FRONT_LEFT => Vec2::X,
        Position::FRONT_RIGHT => Vec2::Y,
        Position::LFE1 | Position::LFE2 => Vec2::ZERO,
        _ if left.contains(position) => Vec2::X * FRAC_1_SQRT_2,
        _ if right.contains(position) => Vec2::Y * FRAC_1_SQRT_2,
        _ => Vec2::splat(FRAC_1_SQRT_2),
    };
    match channels {
        Channels::Positioned(positions) => positions.iter().map(gain).collect(),
        _ => vec![Vec2::splat(FRAC_1_SQRT_2); channels.count()],
    }
}
