//! What every command starts from: the settings, the user's folders and the threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_actors::{Navigator, Options, Runtime, Web, WebOptions};
use enfilade_assets::Library;
use enfilade_assets::join::Joiner;
use enfilade_assets::source::is_remote;
use enfilade_messages::definition::{DEMO, SpaceDef, Target};
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::place::{Place, PlaceHandle};
use enfilade_messages::realm::{Realm, Residency, SIGHT_DOORS};
use enfilade_messages::settings::Body;
use enfilade_messages::{Code, Problem, Result};

use crate::Extensions;
use crate::output::InputTracker;
use crate::output::{ProgressBar, warn};
use crate::settings::Settings;

/// The one visitor of the explorer and of a script.
pub(crate) const ME: VisitorId = enfilade_actors::client::SELF;
/// For a server's files and its store. When a crowd comes at once, more would only queue for the same disk.
const MAX_BLOCKING_THREADS: usize = 32;

#[derive(Clone)]
pub(crate) struct AppContext {
    pub settings: Settings,
    pub library: Library,
    pub extensions: Extensions,
    /// None for a user with no home.
    pub folders: Option<Folders>,
    threads: Option<usize>,
}

/// Where a user's files are.
#[derive(Clone)]
pub(crate) struct Folders {
    pub config_file: PathBuf,
    cache: PathBuf,
    /// For progress, recent worlds, and the logs of failures.
    pub state: PathBuf,
}

impl Folders {
    pub(crate) fn find() -> Option<Self> {
        let (config, cache, state) = match std::env::var_os("ENFILADE_HOME").filter(|home| !home.is_empty()) {
            Some(home) => (PathBuf::from(&home), PathBuf::from(&home).join("cache"), PathBuf::from(home)),
            None => directories::ProjectDirs::from("", "", "enfilade")
                .map(|dirs| (dirs.config_dir().into(), dirs.cache_dir().into(), dirs.data_local_dir().into()))?,
        };
        Some(Self { config_file: config.join("config.toml"), cache, state })
    }
}

impl AppContext {
    pub(crate) fn new(
        extensions: Extensions,
        setting_flags: &[(String, String)],
        threads: Option<u16>,
        is_real_time: bool,
    ) -> Result<Self> {
        let folders = Folders::find();
        let (settings, warnings) =
            Settings::load(folders.as_ref().map(|folders| &*folders.config_file), setting_flags)?;
        warn(&warnings);
        let threads = threads.map(usize::from).or_else(threads_for_address_space);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0));
        pool.start_handler(move |_| is_real_time.then(lower_thread_priority).unwrap_or_default())
            .build_global()
            .map_err(thread_start_failed)?;
        let cache = folders.as_ref().map(|folders| folders.cache.clone());
        let folder = cache.as_ref().map(|cache| cache.join("downloads"));
        let files = Arc::new(InputTracker(Web::new(
            WebOptions::default().with_folder(folder).with_patience(settings.loading).with_uses_proxy(true),
        )));
        let library =
            Library::default().with_files(files).with_cache(cache).with_catalogue(extensions.catalogue.clone());
        Ok(Self { settings, library, extensions, folders, threads })
    }

    /// Fails if there is an older `log` and the target cannot be read, so that a slip in its name does not cost that log.
    pub(crate) fn check_before_recording(&self, target: &Target, log: Option<&Path>) -> Result<()> {
        if log.is_some_and(Path::exists) { self.library.atlas(target).map(drop) } else { Ok(()) }
    }

    pub(crate) fn reading_through(&self, library: Library) -> Self {
        Self { library, ..self.clone() }
    }

    /// Loads one map here and now, with a progress bar, and prints its warnings. With a budget it has levels of detail.
    pub(crate) fn load(&self, map: &Target, splat_budget: Option<u64>) -> Result<Place> {
        let space_def = SpaceDef { splat_budget, ..self.library.space_def(map)? };
        let bar = ProgressBar::new();
        let place =
            self.library.load(&space_def, &self.settings.visitor, &|stage, done| bar.show_stage(stage, done))?;
        drop(bar);
        warn(&place.notes);
        Ok(place)
    }

    /// Loads a layer of a world, which must load, and those that can be seen from it, whose doors are otherwise shut.
    pub(crate) fn load_view(&self, realm: &mut Realm, first: &SpaceId, budget: Option<u64>) -> Result<()> {
        let mut names = vec![first.clone()];
        for depth in 0..=SIGHT_DOORS {
            for name in std::mem::take(&mut names) {
                let layer = realm.atlas.layer(&name).filter(|layer| !realm.spaces.contains_key(&layer.key));
                let Some((key, map)) = layer.map(|layer| (layer.key.clone(), realm.atlas.map_of(layer))) else {
                    continue;
                };
                let load = || self.load(&map, budget).map(|place| PlaceHandle::new(Arc::new(place)));
                let residency = match realm.shared_place(&map).cloned().map_or_else(load, Ok) {
                    Ok(place) => Residency::Ready(place),
                    Err(problem) if depth == 0 => return Err(problem),
                    Err(problem) => {
                        warn([&problem.clone().into_warning()]);
                        Residency::Failed(problem)
                    }
                };
                realm.set_residency(key.clone(), residency);
                names.extend(realm.seen_from(&key).cloned());
            }
        }
        Ok(())
    }

    /// Starts the actors, on a tokio runtime that must outlive them.
    pub(crate) fn start(&self, options: Options) -> Result<(tokio::runtime::Runtime, Runtime)> {
        let tokio = self.tokio()?;
        let runtime = tokio.block_on(Runtime::start(self.options(options)))?;
        Ok((tokio, runtime))
    }

    pub(crate) fn tokio(&self) -> Result<tokio::runtime::Runtime> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // The actors' turns are short, and all slow work is done by jobs. A second worker outlives one that is stuck.
        builder.worker_threads(self.threads.unwrap_or(rayon::current_num_threads().clamp(2, 8)));
        builder.max_blocking_threads(MAX_BLOCKING_THREADS).enable_all().build().map_err(thread_start_failed)
    }

    /// A runtime's options, with these settings and this library.
    pub(crate) fn options(&self, options: Options) -> Options {
        options
            .with_rules(self.settings.rules())
            .with_library(self.library.clone())
            .with_repertoire(self.extensions.repertoire.clone())
            .with_reports(self.state().map(|state| state.join("reports")))
            .with_folder(std::env::current_dir().ok().map(|folder| folder.to_string_lossy().into_owned()))
    }

    pub(crate) fn state(&self) -> Option<&Path> {
        self.folders.as_ref().map(|folders| &*folders.state)
    }
}

/// What drafts doors and worlds over a library, for visitors with this `body`.
pub(crate) fn joiner(library: &Library, body: Body) -> Joiner {
    Joiner::new(library, body, |place, body| Navigator::new(place, body).walkable(place.spawn.position))
}

/// A name for a target that means the same from any folder.
pub(crate) fn lasting_name(url: &str) -> String {
    let path = std::path::absolute(url).ok().filter(|_| url.split(':').next() != Some(DEMO) && !is_remote(url));
    let file = path.map(|path| Some(path.join("world.json")).filter(|index| index.is_file()).unwrap_or(path));
    file.map_or_else(|| url.to_owned(), |file| file.to_string_lossy().into_owned())
}

/// How many threads to use if address space is capped, as by `ulimit -v`. glibc reserves 64 MiB of it for each, and
/// there are two pools, so one for each core could leave none for the capture.
fn threads_for_address_space() -> Option<usize> {
    #[cfg(unix)]
    if let Ok((cap, _)) = rlimit::Resource::AS.get() {
        let affordable = usize::try_from(cap >> 29).unwrap_or(usize::MAX).max(1);
        return std::thread::available_parallelism().is_ok_and(|cores| cores.get() > affordable).then_some(affordable);
    }
    None
}

/// Lowers the priority of a thread that loads, so that frames and ticks keep their pace while a neighbour is loading.
/// Only on Linux is that a thread's own.
fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

pub(crate) fn thread_start_failed(error: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Setting, format!("threads cannot be started ({error}); ask for fewer with --threads"))
}
