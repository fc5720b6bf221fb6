//! The component `script`, which runs Lua. Each script has its own VM, which can reach nothing but its [`Scene`].
//!
//! `sandbox.lua` makes the standard library safe and deterministic. `api.lua` defines the functions that scripts call,
//! all of which go through one host function that takes a [request](requests). The table `state` is copied out after
//! every callback. It is the component's state, so it is what a restart, a reload or a checkpoint keeps.

mod maths;
mod meter;
mod requests;
mod values;
mod vm;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use ciborium::Value;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::AssetInfo;
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;
use vm::LuaVm;
pub(super) use vm::check_syntax;

use crate::component::{Component, Cue, ObjectLookup, Scene};

/// The most Lua instructions that one callback may run.
const FUEL_PER_CALL: u64 = 200_000;
/// This many instructions are divided among a space's scripts, which lowers the limit per callback when there are many.
const FUEL_PER_SPACE: u64 = 1_000_000;

#[derive(Deserialize)]
pub(super) struct Script {
    url: Option<String>,
    source: Option<Lines>,
    /// The URLs of the sounds that the script may play, by the names that it uses for them.
    #[serde(default)]
    sounds: BTreeMap<String, String>,
    /// The value of the script's global `options`.
    #[serde(default)]
    options: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    vm: Mutex<Option<LuaVm>>,
}

/// Inline source code. It may be a list of lines, since JSON has no multi-line strings.
#[derive(Deserialize)]
#[serde(untagged, expecting = "Lua, as one string or as a list of lines")]
enum Lines {
    One(String),
    Several(Vec<String>),
}

impl Script {
    /// Returns the script's source code, and its name for error messages.
    fn code<'a>(&'a self, lookup: &ObjectLookup<'a>) -> Result<(Arc<str>, &'a str)> {
        let invalid = |message| Err(Problem::new(Code::Invalid, message));
        match (&self.url, &self.source) {
            (None, Some(Lines::One(text))) => Ok((text.as_str().into(), "source")),
            (None, Some(Lines::Several(lines))) => Ok((lines.join("\n").into(), "source")),
            (Some(url), None) => match lookup.file(url)? {
                (id, AssetInfo::Text(text)) if lookup.object_defs.requests[id.0 as usize].is_script() => {
                    Ok((text.clone(), url.rsplit(['/', '\\']).next().unwrap_or(url)))
                }
                _ => invalid("a script's file must be text, with a name that ends in .lua"),
            },
            _ => invalid(r#"a script needs either a "url" or a "source""#),
        }
    }
}

impl Component for Script {
    type State = Option<Value>;

    const MAX_PER_SPACE: usize = 256;

    fn starter() -> Starter {
        Starter::default().with("source", "")
    }

    fn verb(&self) -> Option<&str> {
        Some("use")
    }

    fn ticks(&self) -> bool {
        true
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        self.code(lookup).and_then(|(text, name)| check_syntax(&text, name))
    }

    fn handle(&self, cue: Cue, state: &mut Self::State, scene: &mut Scene<'_>) -> Result<()> {
        let mut stored_vm = self.vm.lock().unwrap_or_else(PoisonError::into_inner);
        // The VM is taken out and put back only on success, so one that fails is discarded. `Init` always starts a new
        // one.
        let mut vm = match stored_vm.take().filter(|_| cue != Cue::Init) {
            Some(vm) => vm,
            None => {
                let components = scene.object_defs.objects.iter().flat_map(|object| &object.object.components);
                let scripts =
                    components.filter(|component| component.name == "script").count().clamp(1, Self::MAX_PER_SPACE);
                let lookup = scene.object_lookup();
                let fuel = FUEL_PER_CALL.min(FUEL_PER_SPACE / scripts as u64);
                let (text, name) = self.code(&lookup)?;
                let object_name = &lookup.get(lookup.object).object.id;
                LuaVm::start(&text, name, fuel, object_name, &self.options, state.as_ref())?
            }
        };
        if let Some(saved_state) = vm.call(cue, &self.sounds, scene)? {
            *state = Some(saved_state);
        }
        if cue != Cue::Shutdown {
            *stored_vm = Some(vm);
        }
        Ok(())
    }
}
