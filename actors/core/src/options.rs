//! The [`Options`] that a runtime is started with, including its [`Pace`].

use std::path::PathBuf;
use std::sync::Arc;

use derive_setters::Setters;
use enfilade_assets::Library;
use enfilade_messages::Result;
use enfilade_messages::fault::Fault;
use enfilade_messages::settings::Rules;

use crate::component::Repertoire;
use crate::host::Crew;
use crate::kernel::ActorCode;
use crate::{PlacePool, Role, Store};

/// How to start a runtime. Start from the default, and set what you need.
#[derive(Clone, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Options {
    /// The settings for the visitors' body, and the timeouts and retries for loads and actors.
    pub rules: Rules,
    /// Where places come from: by default the local disk, but any [`Files`](enfilade_assets::source::Files) will do.
    pub library: Library,
    /// Where visitors' unlocks and last positions are kept; by default, in memory, until the runtime ends.
    pub store: Option<Arc<dyn Store>>,
    /// Where to look for places that other runtimes have loaded already.
    pub pool: Option<PlacePool>,
    /// The runtime's part in a shared world. A server and a client set this themselves.
    #[doc(hidden)]
    #[setters(skip)]
    pub role: Role,
    /// The host's own actors.
    pub crew: Crew,
    /// The components that objects may have. The types of object are in the library's catalogue.
    pub repertoire: Repertoire,
    /// Who decides when a tick runs.
    pub pace: Pace,
    /// Whether a real-time clock starts paused; see [`Link::set_paused`](crate::Link::set_paused).
    pub start_paused: bool,
    /// Whether a renderer will send frame reports. If so, nobody enters a space before its warm-up frame.
    pub has_renderer: bool,
    /// A file to record every message in.
    pub record: Option<PathBuf>,
    /// A folder to write the log of the last minute to, whenever a failure escalates.
    pub reports: Option<PathBuf>,
    /// The folder that relative URLs start from, to be noted in logs.
    pub folder: Option<String>,
    /// Faults to inject.
    pub faults: Vec<Fault>,
    /// A seed for random faults: about two a second, and only such as the runtime promises to survive. With a stepped
    /// clock, the same seed gives the same run.
    pub chaos: Option<u64>,
    /// Whether to check after every tick that each visitor is in exactly one space, that this space has colliders, that
    /// no load's progress has fallen and that no queue is long. If a check fails, the runtime collapses. With `chaos`,
    /// the checks always run.
    pub is_audited: bool,
}

impl Options {
    /// Fails if a runtime cannot be started with these options.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        self.rules.validate()?;
        self.faults.iter().try_for_each(Fault::validate)?;
        self.crew.validate()
    }

    /// The code that actors run besides their own: that of the host's actors, and that of components.
    pub(crate) fn actor_code(&self) -> ActorCode {
        ActorCode::new(vec![Box::new(self.crew.handlers()), Box::new(self.repertoire.clone())])
    }
}

/// Who decides when a tick runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "ClockMode")]
pub enum Pace {
    /// The host runs each tick, with the runtime's `step`.
    #[default]
    Stepped,
    /// Ticks run sixty times a second, by the wall clock.
    RealTime,
}
