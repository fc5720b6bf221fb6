//! [`Folder`], which holds a world's JSON files in memory and runs scripts in that world.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_core::Options;
use enfilade_messages::{Code, Problem, Result};
use futures_util::FutureExt;
use glam::DVec3;
use serde_json::Value;

use super::run::{Run, run_script, strict};

/// JSON files by name. As on disk, the folder itself is `.`, and opens as its `world.json`.
#[derive(Clone)]
pub struct Folder {
    files: BTreeMap<String, Value>,
}

impl Folder {
    /// A folder with each of these as `<name>.json`.
    pub fn with<'a>(files: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self { files: files.into_iter().map(|(name, contents)| (format!("{name}.json"), contents)).collect() }
    }

    pub fn write(&mut self, name: &str, contents: Value) {
        self.files.insert(name.to_owned(), contents);
    }

    /// The report of a script that must run to its end.
    #[track_caller]
    pub fn walk(&self, target: &str, steps: Value) -> Value {
        self.walk_with(target, steps, Options::default())
    }

    /// The report of a script that must pass the checks of a [`strict`] run.
    #[track_caller]
    pub fn walk_strictly(&self, target: &str, steps: Value) -> Value {
        self.walk_with(target, steps, strict())
    }

    /// The report of a script that must run to its end with these rules and faults.
    #[track_caller]
    pub fn walk_with(&self, target: &str, steps: Value, options: Options) -> Value {
        self.run(target, steps, options).report
    }

    /// The report of a [`strict`] run, and the visitor's `world` position at each tick.
    #[track_caller]
    pub fn trace(&self, target: &str, steps: Value) -> (Value, Vec<DVec3>) {
        let Run { report, trace } = self.run(target, steps, strict());
        assert!(trace.windows(2).all(|pair| pair[1].tick == pair[0].tick + 1), "the trace skips a tick");
        (report, trace.iter().map(|point| point.world).collect())
    }

    #[track_caller]
    fn run(&self, target: &str, steps: Value, options: Options) -> Run {
        let options = options.with_library(Library::default().with_files(Arc::new(self.clone())));
        run_script(target, steps, options).now_or_never().expect("nothing waits on the inline executor").unwrap()
    }
}

impl Files for Folder {
    fn open(&self, url: &str) -> Result<Blob> {
        let url = if url == "." { "./world.json" } else { url };
        match self.files.get(url.trim_start_matches("./")) {
            Some(contents) => Ok(Blob::from_vec(url, contents.to_string().into())),
            None => Err(Problem::new(Code::Unreadable, "there is no such file").in_file(url)),
        }
    }
}
