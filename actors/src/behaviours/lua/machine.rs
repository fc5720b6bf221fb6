//! One running script.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ciborium::Value;
use enfilade_messages::id::VisitorId;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::{Code, Problem, Result};
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, StdLib, Table};

use super::meter::{Excess, Meter};
use super::{FUEL, maths, requests, values};
use crate::component::{Cue, Scene};

const MEMORY_BYTES: usize = 4 << 20;
/// What a request costs, in instructions.
const REQUEST_FUEL: u64 = 100;
const MAX_MESSAGE_CHARS: usize = 400;

/// The sandbox and the API, compiled and stripped.
static PRELUDE: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let lua = Lua::new();
    [include_str!("sandbox.lua"), include_str!("api.lua")]
        .map(|text| lua.load(text).into_function().expect("it is tested").dump(true))
});

pub(super) struct Machine {
    lua: Lua,
    name: String,
    fuel: u64,
    meter: Meter,
    /// Runs a callback, and gives all that is to be kept; or nothing, if there was none to run.
    node_event: Function,
}

pub(in crate::behaviours) fn check_syntax(text: &str, name: &str) -> Result<()> {
    let lua = Lua::new_with(StdLib::NONE, LuaOptions::new());
    let compiled = lua.and_then(|lua| compile(&lua, text, name, lua.globals()).map(drop));
    compiled.map_err(|error| Problem::new(Code::Script, cause(&error)))
}

fn compile(lua: &Lua, text: &str, name: &str, globals: Table) -> mlua::Result<Function> {
    lua.load(text).set_name(format!("={name}")).set_mode(ChunkMode::Text).set_environment(globals).into_function()
}

impl Machine {
    /// Runs a script's top level, with what an earlier machine has `kept`.
    pub(super) fn start(
        text: &str,
        name: &str,
        fuel: u64,
        object: &str,
        options: &impl serde::Serialize,
        kept: Option<&Value>,
    ) -> Result<Self> {
        let broken = |error| Problem::new(Code::Script, cause(&error));
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::new()).map_err(broken)?;
        let meter = Meter::fit(&lua).map_err(broken)?;
        let prepare = || {
            let [sandbox, api] = PRELUDE.each_ref().map(|code| lua.load(code.as_slice()).set_mode(ChunkMode::Binary));
            maths::install(&lua)?;
            let (globals, power): (Table, Table) = sandbox.call(tools(&lua, &meter)?)?;
            let options = values::to_lua(&lua, options)?;
            let kept = values::to_lua(&lua, &kept)?;
            let node_event = api.call((&globals, object, options, kept))?;
            lua.set_memory_limit(lua.used_memory() + MEMORY_BYTES)?;
            Ok((node_event, globals, power))
        };
        let (node_event, globals, power) = prepare().map_err(broken)?;
        let machine = Self { lua, name: name.to_owned(), fuel, meter, node_event };
        let text = maths::with_portable_powers(text);
        machine.metered(FUEL, |lua| compile(lua, &text, name, globals)?.call::<()>(power)).map(|()| machine)
    }

    /// Runs the callbacks for a cue, and gives what is to be kept, if there were any.
    pub(super) fn call(
        &mut self,
        cue: Cue,
        sounds: &BTreeMap<String, String>,
        scene: &mut Scene<'_>,
    ) -> Result<Option<Value>> {
        let whose = |visitor: VisitorId| Value::from(visitor.0);
        let (name, first, number) = match cue {
            Cue::Init => ("init", Value::Null, None),
            Cue::Tick => ("tick", Value::Null, None),
            Cue::Enter(visitor) => ("enter", whose(visitor), None),
            Cue::Leave(visitor) => ("leave", whose(visitor), None),
            Cue::Interact(visitor) => ("interact", whose(visitor), None),
            Cue::Answer(visitor, choice) => ("answer", whose(visitor), choice.map(|choice| choice + 1)),
            Cue::Press(visitor, digit) => ("press", whose(visitor), Some(digit.into())),
            Cue::Collide(other) => ("collide", other.map_or(Value::Null, |id| scene.naming(id).1.into()), None),
            Cue::Shutdown => ("shutdown", Value::Null, None),
        };
        let kept: mlua::Value = self.metered(self.fuel, |lua| {
            lua.scope(|scope| {
                let host = scope.create_function_mut(|lua, request: mlua::Value| {
                    let caller = (1..8).find_map(|level| lua.inspect_stack(level, |frame| frame.current_line())?);
                    caller.into_iter().for_each(|line| self.meter.read().line = line);
                    let (request, size) = values::from_lua(&request).map_err(mlua::Error::runtime)?;
                    self.meter.owned_layers(REQUEST_FUEL + size as u64 / 8)?;
                    let answer = requests::serve(&request, sounds, scene, &self.meter);
                    values::to_lua(lua, &answer.map_err(mlua::Error::runtime)?)
                })?;
                self.node_event.call((host, name, values::to_lua(lua, &first)?, number))
            })
        })?;
        let unkept =
            |why| Problem::new(Code::Script, format!("{}: after {name}, `state` cannot be kept: {why}", self.name));
        (!kept.is_nil()).then(|| values::from_lua(&kept).map(|(kept, _)| kept).map_err(unkept)).transpose()
    }

    fn metered<T>(&self, fuel: u64, run: impl FnOnce(&Lua) -> mlua::Result<T>) -> Result<T> {
        self.meter.refill(fuel);
        let outcome = run(&self.lua);
        let reading = self.meter.read();
        let is_full = outcome.as_ref().is_err_and(|error| matches!(root(error), mlua::Error::MemoryError(_)));
        let (code, message) = match (reading.excess.or(is_full.then_some(Excess::Memory)), outcome) {
            (None, Ok(value)) => return Ok(value),
            (None, Err(error)) => (Code::Script, cause(&error)),
            (Some(Excess::Work), _) => (Code::Runaway, format!("it took more than its {fuel} instructions")),
            (Some(Excess::Memory), _) => (Code::Runaway, format!("it took more than its {} MiB", MEMORY_BYTES >> 20)),
        };
        let has_line = message.split(':').nth(1).is_some_and(|line| line.parse::<u32>().is_ok());
        Err(Problem::new(code, if has_line { message } else { format!("{}:{}: {message}", self.name, reading.line) }))
    }
}

/// What `sandbox.lua` needs of the host.
fn tools(lua: &Lua, meter: &Meter) -> mlua::Result<(Function, Function, Function, Function)> {
    let [for_work, for_memory, for_keys] = [meter; 3].map(Meter::clone);
    let owned_layers = lua.create_function(move |_, instructions: f64| for_work.owned_layers(instructions as u64))?;
    let judge = lua.create_function(move |_, error: mlua::Value| {
        let is_full = match &error {
            mlua::Value::Error(error) => matches!(root(error), mlua::Error::MemoryError(_)),
            _ => error.as_string().is_some_and(|text| *text == "not enough memory"),
        };
        is_full.then(|| for_memory.read().excess.get_or_insert(Excess::Memory).to_owned());
        for_memory.owned_layers(1).map(|()| error.as_error().map(cause))
    })?;
    let keys = lua.create_function(move |_, table: Table| {
        let keys = values::keys(&table).map_err(mlua::Error::runtime)?;
        for_keys.owned_layers(4 * keys.len() as u64).map(|()| keys)
    })?;
    let pow = lua.create_function(|_, (base, exponent): (f64, f64)| Ok(base.portable_powf(exponent)))?;
    Ok((owned_layers, judge, keys, pow))
}

fn root(error: &mlua::Error) -> &mlua::Error {
    match error {
        mlua::Error::CallbackError { cause, .. } => root(cause),
        error => error,
    }
}

/// An error's own words, with no traceback and no address.
fn cause(error: &mlua::Error) -> String {
    let text = match root(error) {
        mlua::Error::RuntimeError(message) | mlua::Error::SyntaxError { message, .. } => message.clone(),
        other => other.to_string(),
    };
    let words = text
        .split("\nstack traceback:")
        .next()
        .unwrap_or_default()
        .trim_start_matches("?:-1: ")
        .trim_start_matches("?:?: ");
    words.split(": 0x").next().unwrap_or_default().chars().take(MAX_MESSAGE_CHARS).collect()
}
