//! Mixes what a scripted visitor hears into a WAV file, a tick at a time, with no sound card.

use std::convert::Infallible;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use enfilade_explorer::audio_scene::AudioScene;
use enfilade_explorer::settings::Volumes;
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};
use hound::{SampleFormat, WavSpec, WavWriter};
use kira::backend::{Backend, Renderer};
use kira::{AudioManager, AudioManagerSettings};

use super::Mixer;
use crate::output::{PendingFile, unwritable};

const FORMAT: WavSpec =
    WavSpec { channels: 2, sample_rate: 48_000, bits_per_sample: 16, sample_format: SampleFormat::Int };
/// The longest recording, since a WAV file counts its bytes in 32 bits.
const MAX_HOURS: u32 = 6;

pub(crate) struct WavRecorder {
    mixer: Mixer<OfflineBackend>,
    volumes: Volumes,
    path: PathBuf,
    file: WavWriter<BufWriter<File>>,
    /// The file that the writer has a handle to.
    pending: PendingFile,
}

/// A kira back end that only holds the renderer, so that the recorder can pull samples from it.
struct OfflineBackend(Option<Renderer>);

impl Backend for OfflineBackend {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), FORMAT.sample_rate))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

impl WavRecorder {
    pub(crate) fn create(path: &Path, volumes: Volumes) -> Result<Self> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wav")) {
            return Err(Problem::new(Code::Usage, "a sound's name must end in .wav").in_file(path.display()));
        }
        let Ok(manager) = AudioManager::new(AudioManagerSettings::default());
        let pending = PendingFile::create(path)?;
        let file =
            WavWriter::new(BufWriter::new(pending.handle()?), FORMAT).map_err(|error| unwritable(path, error))?;
        // A decoder's thread would not keep up with a run, so every sound is decoded whole.
        Ok(Self { mixer: Mixer::new(manager, f64::INFINITY), volumes, path: path.to_owned(), file, pending })
    }

    /// Appends one tick of sound.
    pub(crate) fn record(&mut self, audio_scene: AudioScene) -> Result<()> {
        if self.file.duration() >= MAX_HOURS * 3600 * FORMAT.sample_rate {
            return Err(unwritable(&self.path, format_args!("a WAV file holds {MAX_HOURS} hours")));
        }
        let mut samples = [0.0; (2 * FORMAT.sample_rate / TICKS_PER_SECOND) as usize];
        self.mixer.follow(audio_scene, self.volumes, false);
        if let OfflineBackend(Some(renderer)) = self.mixer.manager.backend_mut() {
            renderer.on_start_processing();
            renderer.process(&mut samples, FORMAT.channels);
        }
        for sample in samples {
            self.file
                .write_sample((sample * f32::from(i16::MAX)) as i16)
                .map_err(|error| unwritable(&self.path, error))?;
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.file.finalize().map_err(|error| unwritable(&self.path, error))?;
        self.pending.finish()
    }
}
