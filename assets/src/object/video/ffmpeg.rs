//! Plays a video with ffmpeg, which decodes a private copy of the file into a pipe, and blocks while no frames are
//! requested.

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use enfilade_messages::furnishing::VideoSource;
use enfilade_messages::model::Texture;
use enfilade_messages::{Code, Problem, Result};
use glam::UVec2;
use tempfile::{NamedTempFile, TempPath};

use super::Opened;
use crate::Library;
use crate::format::corrupt;
use crate::model::picture;
use crate::object::srt;
use crate::source::Blob;

const FRAMES_PER_SECOND: f64 = 30.0;
/// The allowed containers, which all hold their own data. A playlist could make ffmpeg read any local file, or any
/// server.
const CONTAINERS: &str = "mov,matroska,avi,ogg,gif,mpegts,mpeg,flv,asf";
/// The pixels are made square in a step of their own, since keeping the aspect ratio would undo that.
const SCALE_FILTER: &str = "scale=iw*sar:ih,scale='min(1280,iw)':'min(1280,ih)':force_original_aspect_ratio=decrease";
/// A seek further ahead than this restarts ffmpeg, which is quicker than decoding every frame between.
const MAX_FRAMES_AHEAD: u64 = 90;
const FRAME_TIMEOUT: Duration = Duration::from_secs(20);
const INSTALL_HINT: &str = "it plays only if ffmpeg is installed, as by `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`";

pub(super) fn open(file: &Blob, library: &Library) -> Result<Opened> {
    FfmpegVideo::open(file, library.catalogue.ffmpeg.clone())
}

#[derive(Debug)]
struct FfmpegVideo {
    /// This field is dropped before `file`, so that ffmpeg has closed the file by the time that it is deleted.
    decoder: Mutex<Option<Decoder>>,
    ffmpeg: PathBuf,
    file: TempPath,
    size: UVec2,
    seconds: f64,
}

#[derive(Debug)]
struct Decoder {
    process: Child,
    frames: Receiver<Texture>,
    /// The number of the next frame that `frames` will give.
    next: u64,
    /// The last frame that was received.
    shown: Option<Arc<Texture>>,
}

impl FfmpegVideo {
    /// Copies and probes a video.
    fn open(file: &Blob, ffmpeg: PathBuf) -> Result<Opened> {
        let copy = NamedTempFile::new()
            .and_then(|mut copy| io::copy(&mut file.clone(), &mut copy).map(|_| copy.into_temp_path()));
        let file =
            copy.map_err(|error| Problem::new(Code::Unwritable, format!("it cannot be copied for ffmpeg: {error}")))?;
        let mut video = Self { decoder: Mutex::default(), ffmpeg, file, size: UVec2::ZERO, seconds: 0.0 };
        let output = video
            .command(&[])
            .args(["-frames:v", "1", "-vf", SCALE_FILTER, "-c:v", "png", "-f", "image2pipe", "-"])
            .output();
        let Ok(output) = output else { return Ok(Opened::NoDecoder { hint: INSTALL_HINT }) };
        let first = picture::read(&Blob::from_vec("", output.stdout)).map_err(|_| {
            corrupt("ffmpeg finds no picture in it: it was damaged or cut short, or is not MP4, WebM, MKV, AVI, Ogg, MPEG or GIF")
        })?;
        let report = String::from_utf8_lossy(&output.stderr);
        let length = report.split_once("Duration: ").and_then(|(_, rest)| srt::seconds(rest.split(',').next()?));
        video.size = first.size();
        video.seconds = length.or_else(|| video.measure_duration()).unwrap_or(0.0);
        Ok(Opened::Video { video: Arc::new(video), first_frame: first })
    }

    /// Finds the length of a file that states none, as one that was recorded live does, by listing its packets.
    fn measure_duration(&self) -> Option<f64> {
        let listing = self.command(&[]).args(["-map", "0:v:0", "-c", "copy", "-f", "framecrc", "-"]).output().ok()?;
        let listing = String::from_utf8_lossy(&listing.stdout);
        let (numerator, denominator) =
            listing.lines().find_map(|line| line.strip_prefix("#tb 0: "))?.split_once('/')?;
        // A packet's line has its stream, the times at which it is decoded and shown, and its duration.
        let end_of = |line: &str| {
            let mut numbers = line.split(',').skip(2).map(|number| number.trim().parse::<f64>().ok());
            Some(numbers.next()?? + numbers.next()??)
        };
        let end = listing.lines().filter_map(end_of).reduce(f64::max)?;
        Some(end * numerator.parse::<f64>().ok()? / denominator.parse::<f64>().ok()?)
    }

    fn command(&self, options: &[&str]) -> Command {
        let mut command = Command::new(&self.ffmpeg);
        command.args(["-nostdin", "-hide_banner", "-protocol_whitelist", "file", "-format_whitelist", CONTAINERS]);
        command.args(options).arg("-i").arg(&*self.file).args(["-an", "-sn"]).stdin(Stdio::null());
        command
    }

    fn start(&self, frame: u64) -> io::Result<Decoder> {
        let size @ UVec2 { x, y } = self.size;
        let filter = format!("fps={FRAMES_PER_SECOND},scale={x}:{y}");
        let seek = format!("{:.3}", frame as f64 / FRAMES_PER_SECOND);
        let mut command = self.command(&["-ss", &seek]);
        command
            .args(["-vf", &filter, "-pix_fmt", "rgba", "-f", "rawvideo", "-"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn()?;
        let (sender, frames) = sync_channel(2);
        let mut pipe = process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let decoder = Decoder { process, frames, next: frame, shown: None };
        std::thread::Builder::new().name("enfilade-video".to_owned()).spawn(move || {
            let read = || {
                let mut texels = vec![[0; 4]; size.element_product() as usize];
                pipe.read_exact(texels.as_flattened_mut()).ok().map(|()| Texture::new(size, texels))
            };
            std::iter::from_fn(read).try_for_each(|frame| sender.send(frame))
        })?;
        Ok(decoder)
    }
}

impl VideoSource for FfmpegVideo {
    fn at(&self, seconds: f64, may_wait: bool) -> Option<Arc<Texture>> {
        let looped_secs = if self.seconds > 0.0 { seconds % self.seconds } else { seconds };
        let wanted = (looped_secs * FRAMES_PER_SECOND) as u64;
        let mut decoder = self.decoder.lock().unwrap_or_else(PoisonError::into_inner);
        let is_near =
            |decoder: &Decoder| (decoder.next.saturating_sub(2)..decoder.next + MAX_FRAMES_AHEAD).contains(&wanted);
        // A seek restarts ffmpeg. The old frame stays up until the new process gives one.
        if !decoder.as_ref().is_some_and(is_near) {
            let shown = decoder.take().and_then(|mut old| old.shown.take());
            decoder.insert(self.start(wanted).ok()?).shown = shown;
        }
        let decoder = decoder.as_mut()?;
        while decoder.next <= wanted {
            match decoder.frames.recv_timeout(if may_wait { FRAME_TIMEOUT } else { Duration::ZERO }) {
                Ok(frame) => {
                    decoder.shown = Some(frame.into());
                    decoder.next += 1;
                }
                Err(RecvTimeoutError::Timeout) => break,
                // The last frame stays up until the video loops.
                Err(RecvTimeoutError::Disconnected) => decoder.next = wanted + 1,
            }
        }
        decoder.shown.clone()
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
