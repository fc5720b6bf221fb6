//! [`Engine`], which is all that the engine's worker calls: the runtime, and the explorer over it.

mod display;
mod executor;
mod guest;
mod host;
mod load_table;
mod options;
mod platform;
mod presenter;
mod progress;
#[cfg_attr(not(feature = "full"), path = "no_recording.rs")]
mod recording;
mod runtime;
mod script;
mod sounds;
mod start;
mod video;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_core::agent::Step;
use enfilade_explorer::{Connection, Explorer, LaunchOptions, SessionConnection, Setup, SnapshotSource, page};
use enfilade_messages::definition::Target;
use enfilade_messages::event::Stage;
use enfilade_messages::protocol::LoadOutput;
use enfilade_messages::realm::Progress;
use enfilade_messages::{Code, Problem, Result, transfer};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_time::Instant;

pub use self::display::Display;
pub use self::guest::Guest;
use self::host::EngineHost;
use self::load_table::OutputArrays;
use self::options::EngineOptions;
use self::platform::BrowserPlatform;
use self::presenter::Presenter;
use self::runtime::Runtime;
use crate::parse;
use crate::to_json;

/// One visit to a world. Every method takes `&self`, since the others are called while [`Self::run`] waits.
#[wasm_bindgen]
pub struct Engine {
    runtime: Runtime,
    /// The world that the first script is to open, if the engine has been started for one.
    unopened: Cell<Option<Target>>,
    presenter: RefCell<Presenter>,
}

#[wasm_bindgen]
impl Engine {
    /// Starts to open a world for one visitor.
    pub fn alone(options: &str, host: &EngineHost) -> Result<Self, JsValue> {
        Self::start(options, host, None).map_err(thrown)
    }

    /// Starts to open the world of a server that has just greeted this guest.
    pub fn joined(options: &str, host: &EngineHost, guest: &Guest) -> Result<Self, JsValue> {
        Self::start(options, host, Some(guest.clone())).map_err(thrown)
    }

    /// Runs the ticks that are due, and draws nothing.
    pub fn tick(&self) -> Result<(), JsValue> {
        self.runtime.catch_up().map(drop).map_err(thrown)
    }

    /// Runs the ticks that are due, takes the inputs of a request, and draws. Returns nothing while a script is running.
    pub fn frame(&self, display: &mut Display, request: &str) -> Result<Option<String>, JsValue> {
        let request = parse(request).map_err(thrown)?;
        if !self.runtime.catch_up().map_err(thrown)? {
            return Ok(None);
        }
        let reply = self.presenter.borrow_mut().frame(&self.runtime, display, request).map_err(thrown)?;
        Ok(Some(to_json(&reply)))
    }

    /// Where the visitor is, and their progress, once they have spawned.
    pub fn state(&self) -> Option<String> {
        self.runtime.store.state(&self.runtime.link.snapshot()).map(|state| state.to_string())
    }

    /// Takes the progress of a load.
    #[wasm_bindgen(js_name = reportLoad)]
    pub fn report_load(&self, id: u32, progress: &str) -> Result<(), JsValue> {
        parse(progress).map(|progress| self.runtime.loads.report(id, progress)).map_err(thrown)
    }

    /// Takes the share of a load's files that has been fetched.
    #[wasm_bindgen(js_name = reportDownload)]
    pub fn report_download(&self, id: u32, share: f32) {
        self.runtime.loads.report(id, Progress::at(Stage::Fetch, share));
    }

    /// Takes the output of a load.
    #[wasm_bindgen(js_name = finishLoad)]
    pub fn finish_load(&self, id: u32, arrays: Vec<Uint8Array>) {
        let output = transfer::read(&mut OutputArrays { arrays: arrays.into_iter(), host: &self.runtime.host });
        // A server runs the scripts and the props of a shared world.
        if !cfg!(feature = "full") && self.runtime.guest.is_none() && output.as_ref().is_ok_and(needs_full_engine) {
            return self.runtime.host.need_full();
        }
        self.runtime.loads.finish(id, output);
    }

    /// Takes the problem with which a load has failed.
    #[wasm_bindgen(js_name = failLoad)]
    pub fn fail_load(&self, id: u32, problem: &str) {
        self.runtime.loads.finish(id, parse(problem).and_then(Err));
    }

    /// Fails if a script cannot be read.
    #[wasm_bindgen(js_name = checkScript)]
    pub fn check_script(steps: &str) -> Result<(), JsValue> {
        parse::<Vec<Step>>(steps).map(drop).map_err(thrown)
    }

    /// Runs a script's steps, and returns what `enfilade run --json` prints.
    pub async fn run(&self, steps: String) -> Result<String, JsValue> {
        let steps: Vec<Step> = parse(&steps).map_err(thrown)?;
        let target = self.unopened.take();
        if target.is_none() && self.runtime.link.snapshot().whereabouts(enfilade_explorer::ME).is_none() {
            return Err(thrown(Problem::new(Code::Usage, "no world is open")));
        }
        let summary = self.runtime.run(target, &steps).await;
        self.presenter.borrow_mut().explorer.adopt_visitor_look();
        summary.map(|summary| summary.to_string()).map_err(thrown)
    }

    /// Injects a fault into an actor.
    pub fn inject(&self, fault: &str) -> Result<(), JsValue> {
        parse(fault).and_then(|fault| self.runtime.link.inject(fault)).map(drop).map_err(thrown)
    }

    /// The log of the visit so far.
    pub fn log(&self) -> Result<Vec<u8>, JsValue> {
        self.runtime.log().map_err(thrown)
    }
}

impl Engine {
    fn start(options: &str, host: &EngineHost, guest: Option<Guest>) -> Result<Self> {
        let options: EngineOptions = parse(options)?;
        let runtime = Runtime::start(&options, host, guest)?;
        let target = Target::new(&options.src);
        let connection = |guest| Box::new(SessionConnection::new(guest, runtime.link.clone())) as Box<dyn Connection>;
        let mut settings = options.settings();
        settings.visitor = runtime.rules.visitor;
        let mut explorer = Explorer::new(Setup {
            platform: Arc::new(BrowserPlatform {
                host: host.clone(),
                loads: runtime.loads.clone(),
                languages: options.languages,
                started: Instant::now(),
            }),
            edit_backend: None,
            snapshot_source: SnapshotSource::live(&runtime.link, runtime.guest.clone().map(connection)),
            library: Library::default(),
            extensions: page::extensions(),
            settings,
            recent_worlds: Vec::new(),
            target: target.clone(),
            launch: LaunchOptions { prefers_reduced_motion: options.prefers_reduced_motion, ..Default::default() },
        });
        if options.waits_for_script {
            explorer.report_budget();
        } else {
            explorer.on_device_opened(false);
        }
        let presenter = Presenter::new(explorer, options.start);
        Ok(Self { runtime, unopened: options.waits_for_script.then_some(target).into(), presenter: presenter.into() })
    }
}

fn needs_full_engine(output: &LoadOutput) -> bool {
    matches!(output, LoadOutput::Place(place) if place.get().object_defs().has_scripts_or_props())
}

/// A problem as it is thrown to JavaScript, which is as its JSON.
fn thrown(problem: Problem) -> JsValue {
    to_json(&problem).into()
}
