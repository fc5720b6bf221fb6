//! What every command starts from: the settings, the user's folders and the threads.

use std::path::PathBuf;

use enfilade_actors::{Options, Runtime};
use enfilade_assets::Library;
use enfilade_messages::definition::Target;
use enfilade_messages::id::VisitorId;
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem, Result};

use crate::output::{ProgressBar, warn};
use crate::settings::Settings;

/// The one visitor of the explorer and of a script.
pub(crate) const ME: VisitorId = VisitorId(0);

pub(crate) struct Session {
    pub settings: Settings,
    pub library: Library,
    threads: Option<usize>,
}

impl Session {
    pub(crate) fn new(setting_flags: &[(String, String)], threads: Option<u16>) -> Result<Self> {
        let (config, cache) =
            match std::env::var_os("ENFILADE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from) {
                Some(home) => Some((home.clone(), home.join("cache"))),
                None => directories::ProjectDirs::from("", "", "enfilade")
                    .map(|dirs| (dirs.config_dir().into(), dirs.cache_dir().into())),
            }
            .unzip();
        let (settings, warnings) =
            Settings::load(config.map(|folder| folder.join("config.toml")).as_deref(), setting_flags)?;
        warn(&warnings);
        let threads = threads.map(usize::from).or_else(threads_under_a_cap);
        rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build_global().map_err(no_threads)?;
        Ok(Self { settings, library: Library { cache, ..Library::default() }, threads })
    }

    /// Prints the warnings about a target's own text. Its errors are left for whoever opens it.
    pub(crate) fn warn_about(&self, target: &Target) {
        self.library.check(target).iter().for_each(|checked| warn(&checked.problems));
    }

    /// Loads a place here and now, with a progress bar, and prints its warnings.
    pub(crate) fn load(&self, target: &Target) -> Result<Place> {
        self.warn_about(target);
        let bar = ProgressBar::new();
        let place = self
            .library
            .load(&self.library.resolve(target)?, &self.settings.visitor, &|stage, done| bar.show_stage(stage, done))?;
        drop(bar);
        warn(&place.notes);
        Ok(place)
    }

    /// Starts the actors with these settings and this library, on a tokio runtime that must outlive them.
    pub(crate) fn start(&self, options: Options) -> Result<(tokio::runtime::Runtime, Runtime)> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // The actors' turns are short, and all slow work is on rayon.
        builder.worker_threads(self.threads.unwrap_or(rayon::current_num_threads().min(8)));
        let tokio = builder.enable_time().build().map_err(no_threads)?;
        let runtime = tokio.block_on(Runtime::start(Options {
            rules: self.settings.rules(),
            library: self.library.clone(),
            folder: std::env::current_dir().ok().map(|folder| folder.to_string_lossy().into_owned()),
            ..options
        }))?;
        Ok((tokio, runtime))
    }
}

/// How many threads to use if address space is capped, as by `ulimit -v`. glibc reserves 64 MiB of it for each, and
/// there are two pools, so one for each core could leave none for the capture.
fn threads_under_a_cap() -> Option<usize> {
    #[cfg(unix)]
    if let Ok((cap, _)) = rlimit::Resource::AS.get() {
        let affordable = usize::try_from(cap >> 29).unwrap_or(usize::MAX).max(1);
        return std::thread::available_parallelism().is_ok_and(|cores| cores.get() > affordable).then_some(affordable);
    }
    None
}

fn no_threads(error: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Setting, format!("threads cannot be started ({error}); ask for fewer with --threads"))
}
