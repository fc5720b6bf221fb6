//! The context that every command runs in: the settings, the user's folders, the asset library and the thread pools.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use enfilade_actors::{Options, Runtime, Web, WebOptions};
use enfilade_assets::Library;
use enfilade_assets::source::FolderSignatures;
use enfilade_assets::source::is_remote;
use enfilade_messages::definition::{DEMO, SpaceDef, Target};
use enfilade_messages::id::VisitorId;
use enfilade_messages::place::{Place, PlaceHandle};
use enfilade_messages::realm::Realm;
use enfilade_messages::without_secrets;
use enfilade_messages::{Code, Problem, Result};

use crate::Extensions;
use crate::output::InputTracker;
use crate::output::{ProgressBar, warn};
use crate::settings::Settings;

/// The id of the local visitor, whom the explorer or a script controls.
pub(crate) const ME: VisitorId = enfilade_actors::client::SELF;
const _: () = assert!(ME.0 == enfilade_explorer::ME.0, "the explorer must control the visitor that a client has");
/// The most threads that read a server's files and its store. More would only queue for the same disk.
const MAX_BLOCKING_THREADS: usize = 32;

/// What a command needs besides its own arguments. It is made once, before the command starts.
#[derive(Clone)]
pub(crate) struct AppContext {
    pub settings: Settings,
    pub library: Library,
    pub extensions: Extensions,
    /// The user's folders, or `None` for a user with no home.
    pub folders: Option<Folders>,
    threads: Option<usize>,
}

/// Where a user's files are.
#[derive(Clone)]
pub(crate) struct Folders {
    pub config_file: PathBuf,
    cache: PathBuf,
    /// The folder for progress, recent worlds, and the logs of failures.
    pub state: PathBuf,
}

impl Folders {
    /// Uses `ENFILADE_HOME` if it is set, and otherwise the platform's usual folders.
    pub(crate) fn find() -> Option<Self> {
        if let Some(home) = std::env::var_os("ENFILADE_HOME").filter(|home| !home.is_empty()) {
            let home = PathBuf::from(home);
            return Some(Self { config_file: home.join("config.toml"), cache: home.join("cache"), state: home });
        }
        let dirs = directories::ProjectDirs::from("", "", "enfilade")?;
        Some(Self {
            config_file: dirs.config_dir().join("config.toml"),
            cache: dirs.cache_dir().into(),
            state: dirs.data_local_dir().into(),
        })
    }
}

impl AppContext {
    /// Loads the settings and starts rayon's global pool, so a process can call this only once. A command that
    /// `is_real_time` runs that pool at a low priority.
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
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.unwrap_or(0))
            .start_handler(move |_| {
                if is_real_time {
                    lower_thread_priority();
                }
            })
            .build_global()
            .map_err(thread_start_failed)?;
        let cache = folders.as_ref().map(|folders| folders.cache.clone());
        let downloads = cache.as_ref().map(|cache| cache.join("downloads"));
        let web_options =
            WebOptions::default().with_folder(downloads).with_patience(settings.loading).with_uses_proxy(true);
        let files = Arc::new(InputTracker(Web::new(web_options)));
        let library =
            Library::default().with_files(files).with_cache(cache).with_catalogue(extensions.catalogue.clone());
        Ok(Self { settings, library, extensions, folders, threads })
    }

    /// Fails if `log` exists already and the target cannot be read, so that a mistyped target does not overwrite that
    /// log.
    pub(crate) fn check_before_recording(&self, target: &Target, log: Option<&Path>) -> Result<()> {
        if log.is_some_and(Path::exists) { self.library.atlas(target).map(drop) } else { Ok(()) }
    }

    /// Reports a file that did not decode to its source, so that a damaged download does not fail the next run too.
    pub(crate) fn doubt_if_damaged(&self, problem: &Problem) {
        if problem.code.is_damage() {
            self.library.files.doubt(&problem.file);
        }
    }

    /// A copy of this context that reads files through another library.
    pub(crate) fn with_library(&self, library: Library) -> Self {
        Self { library, ..self.clone() }
    }

    /// Loads one map on this thread, with a progress bar, and prints its warnings. With a budget, the map gets a LOD
    /// tree.
    pub(crate) fn load(&self, map: &Target, splat_budget: Option<u64>) -> Result<Place> {
        let space_def = SpaceDef { splat_budget, ..self.library.space_def(map)? };
        let bar = ProgressBar::new();
        let place =
            self.library.load(&space_def, &self.settings.visitor, &|stage, done| bar.show_stage(stage, done))?;
        drop(bar);
        warn(&place.notes);
        Ok(place)
    }

    /// Loads a map as [`Self::load`] does, unless a layer of `realm` has its place already.
    pub(crate) fn load_shared(&self, realm: &Realm, map: &Target, splat_budget: Option<u64>) -> Result<PlaceHandle> {
        match realm.shared_place(map) {
            Some(place) => Ok(place.clone()),
            None => Ok(PlaceHandle::new(Arc::new(self.load(map, splat_budget)?))),
        }
    }

    /// Starts the actors, on a tokio runtime that must outlive them.
    pub(crate) fn start(&self, options: Options) -> Result<(tokio::runtime::Runtime, Runtime)> {
        let tokio = self.tokio()?;
        let runtime = tokio.block_on(Runtime::start(self.options(options)))?;
        Ok((tokio, runtime))
    }

    pub(crate) fn tokio(&self) -> Result<tokio::runtime::Runtime> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        // A few workers are enough, since actors' turns are short and jobs do all slow work. With at least two, one can
        // get stuck.
        builder.worker_threads(self.threads.unwrap_or(rayon::current_num_threads().clamp(2, 8)));
        builder.max_blocking_threads(MAX_BLOCKING_THREADS).enable_all().build().map_err(thread_start_failed)
    }

    /// Fills in a runtime's options from the settings, the library and the host's components.
    pub(crate) fn options(&self, options: Options) -> Options {
        options
            .with_rules(self.settings.rules())
            .with_library(self.library.clone())
            .with_repertoire(self.extensions.repertoire.clone())
            .with_reports(self.state().map(|state| state.join("reports")))
            .with_folder(std::env::current_dir().ok().map(|folder| folder.to_string_lossy().into_owned()))
    }

    /// Warns of any files that could be opened only with their folder's signature, which is never published.
    pub(crate) fn warn_of_folder_signatures(&self, is_used: impl Fn(&str) -> bool) {
        let signatures = self.library.files.folder_signatures();
        for folder in signatures.iter().flat_map(FolderSignatures::signed_folders).map(|url| without_secrets(&url)) {
            let message = "its files need its signature, which visitors do not get; copy them to this machine first";
            if is_used(folder.split('?').next().unwrap_or_default()) {
                warn([&Problem::new(Code::Refused, message).in_file(folder).into_warning()]);
            }
        }
    }

    /// The user's state folder, if they have a home.
    pub(crate) fn state(&self) -> Option<&Path> {
        self.folders.as_ref().map(|folders| &*folders.state)
    }
}

/// A name for a target that means the same from any folder. A path is made absolute, and a folder stands for its
/// `world.json`. A URL or the demo is unchanged.
pub(crate) fn stable_url(url: &str) -> String {
    if url.split(':').next() == Some(DEMO) || is_remote(url) {
        return url.to_owned();
    }
    let Ok(path) = std::path::absolute(url) else { return url.to_owned() };
    let world_file = path.join("world.json");
    let file = if world_file.is_file() { world_file } else { path };
    file.to_string_lossy().into_owned()
}

/// How many threads to use if address space is capped, as by `ulimit -v`. glibc reserves 64 MiB for each thread, and
/// there are two pools, so a thread for each core could leave no room for the capture.
fn threads_for_address_space() -> Option<usize> {
    #[cfg(unix)]
    if let Ok((cap, _)) = rlimit::Resource::AS.get() {
        // Each pool gets one thread for every 512 MiB.
        let affordable = usize::try_from(cap >> 29).unwrap_or(usize::MAX).max(1);
        return std::thread::available_parallelism().is_ok_and(|cores| cores.get() > affordable).then_some(affordable);
    }
    None
}

/// Lowers the priority of a loading thread, so that frames and ticks keep their pace while a neighbour is loading. Only
/// Linux has a nice value for each thread.
fn lower_thread_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

pub(crate) fn thread_start_failed(error: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Setting, format!("threads cannot be started ({error}); ask for fewer with --threads"))
}
