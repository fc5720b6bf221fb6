//! Writes the frames of a camera path, as numbered pictures or as a video that ffmpeg encodes.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use enfilade_messages::{Code, Problem, Result};
use enfilade_render::Picture;
use glam::UVec2;
use tempfile::TempDir;

use crate::headless_renderer::save_picture;
use crate::output::{PendingFile, folder_of, print_problem, unwritable};

const VIDEO_EXTENSIONS: [&str; 5] = ["mp4", "webm", "mkv", "mov", "gif"];

pub(super) enum FrameSink {
    /// Numbered PNGs, of which `count` have been written.
    Frames {
        folder: PathBuf,
        prefix: String,
        count: usize,
    },
    Video(Box<Video>),
}

/// A video that is being encoded, by piping raw frames to ffmpeg.
pub(super) struct Video {
    /// The ffmpeg process, and the size that all frames must have. The first frame starts the process.
    encoder: Option<(Child, UVec2)>,
    command: Command,
    stderr_file: std::fs::File,
    /// The folder that ffmpeg writes the video in.
    temp_folder: TempDir,
    /// The output, to which the video is copied once it is whole.
    output: Option<PendingFile>,
    path: PathBuf,
}

impl FrameSink {
    pub(super) fn new(path: &Path, fps: f64, ffmpeg: &Path) -> Result<Self> {
        let extension = path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        match extension.filter(|_| !path.is_dir()).as_deref() {
            None => Ok(Self::Frames { folder: path.to_owned(), prefix: String::new(), count: 0 }),
            Some("png") => {
                let prefix = format!("{}-", path.file_stem().unwrap_or_default().display());
                Ok(Self::Frames { folder: folder_of(path).to_owned(), prefix, count: 0 })
            }
            Some(extension) if VIDEO_EXTENSIONS.contains(&extension) => {
                Ok(Self::Video(Video::new(path, fps, ffmpeg)?.into()))
            }
            Some(_) => Err(Problem::new(
                Code::Usage,
                format!("name a folder, or a file that ends in .png, .{}", VIDEO_EXTENSIONS.join(", .")),
            )
            .in_file(path.display())),
        }
    }

    pub(super) fn add(&mut self, picture: &Picture) -> Result<()> {
        match self {
            Self::Frames { folder, prefix, count } => {
                *count += 1;
                std::fs::create_dir_all(&folder).map_err(|error| unwritable(folder, error))?;
                save_picture(&folder.join(format!("{prefix}{count:05}.png")), picture)
            }
            Self::Video(video) => video.add(picture),
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        let mut video = match self {
            Self::Video(video) => video,
            Self::Frames { folder, prefix, count } => {
                let next = folder.join(format!("{prefix}{:05}.png", count + 1));
                let message = "this frame and any after it are left from an earlier film; delete them";
                if next.exists() {
                    print_problem(&Problem::new(Code::Degraded, message).in_file(next.display()));
                }
                return Ok(());
            }
        };
        video.wait()?;
        let mut output = video.output.take().expect("a video is finished once");
        let copied = File::open(video.temp_path()).and_then(|mut file| std::io::copy(&mut file, &mut output));
        copied.map_err(|error| unwritable(&video.path, error))?;
        output.finish()
    }
}

impl Video {
    fn new(path: &Path, fps: f64, ffmpeg: &Path) -> Result<Self> {
        let hint = "a video needs ffmpeg, as by `apt install ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`; a folder of frames does not";
        Command::new(ffmpeg).arg("-version").output().map_err(|_| Problem::new(Code::Ffmpeg, hint))?;
        let failed = |error: std::io::Error| unwritable(path, error.kind());
        let mut command = Command::new(ffmpeg);
        let stderr_file = tempfile::tempfile().map_err(failed)?;
        command.args([
            "-loglevel",
            "error",
            "-f",
            "rawvideo",
            "-pixel_format",
            "rgb24",
            "-framerate",
            &fps.to_string(),
        ]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(stderr_file.try_clone().map_err(failed)?);
        let temp_folder = TempDir::new().map_err(failed)?;
        Ok(Self {
            encoder: None,
            command,
            stderr_file,
            temp_folder,
            output: Some(PendingFile::create(path)?),
            path: path.to_owned(),
        })
    }

    fn temp_path(&self) -> PathBuf {
        self.temp_folder.path().join("draft").with_extension(self.path.extension().unwrap_or_default())
    }

    fn add(&mut self, Picture { size, pixels }: &Picture) -> Result<()> {
        if self.encoder.is_none() {
            let temp_path = self.temp_path();
            self.command.args(["-video_size", &format!("{}x{}", size.x, size.y), "-i", "-"]);
            if !temp_path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gif")) {
                // Every player can show YUV 4:2:0, which needs even sides.
                self.command.args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv"]);
                self.command.args(["-pix_fmt", "yuv420p"]);
                // Players guess the colours of a video that does not name them, and guess differently.
                self.command.args(["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1"]);
            }
            let encoder = self.command.arg(temp_path).spawn().map_err(|error| unwritable(&self.path, error))?;
            self.encoder = Some((encoder, *size));
        }
        let Some(pipe) =
            self.encoder.as_mut().filter(|(_, first)| first == size).and_then(|(encoder, _)| encoder.stdin.as_mut())
        else {
            return Err(Problem::new(Code::Usage, "a video's frames must be of one size; give a --size"));
        };
        // If the pipe is broken, ffmpeg's own error says more than the write's.
        pipe.write_all(pixels.as_flattened()).or_else(|error| self.wait().and(Err(unwritable(&self.path, error))))
    }

    /// Closes ffmpeg's input and waits for it to exit. If it has failed, the error has the first line that it printed.
    fn wait(&mut self) -> Result<()> {
        if self.encoder.take().is_none_or(|(mut encoder, _)| encoder.wait().is_ok_and(|status| status.success())) {
            return Ok(());
        }
        let mut stderr = String::new();
        _ = self.stderr_file.rewind().and_then(|()| self.stderr_file.read_to_string(&mut stderr));
        Err(Problem::new(Code::Ffmpeg, format!("ffmpeg failed: {}", stderr.lines().next().unwrap_or_default()))
            .in_file(self.path.display()))
    }
}

impl Drop for Video {
    fn drop(&mut self) {
        _ = self.wait();
    }
}
