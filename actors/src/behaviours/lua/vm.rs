//! One running script.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ciborium::Value;
use enfilade_messages::id::VisitorId;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::{Code, Problem, Result};
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, StdLib, Table};

use super::meter::{Limit, Meter};
use super::{FUEL_PER_CALL, maths, requests, values};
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

pub(super) struct LuaVm {
    lua: Lua,
    name: String,
    fuel: u64,
    meter: Meter,
    /// Runs a callback, and gives all that is to be kept; or nothing, if there was none to run.
    dispatch: Function,
}

pub(in crate::behaviours) fn check_syntax(text: &str, name: &str) -> Result<()> {
    let lua = Lua::new_with(StdLib::NONE, LuaOptions::new());
    let compiled = lua.and_then(|lua| compile(&lua, text, name, lua.globals()).map(drop));
    compiled.map_err(|error| Problem::new(Code::Script, error_message(&error)))
}

fn compile(lua: &Lua, text: &str, name: &str, globals: Table) -> mlua::Result<Function> {
    lua.load(text).set_name(format!("={name}")).set_mode(ChunkMode::Text).set_environment(globals).into_function()
}

impl LuaVm {
    /// Runs a script's top level, with what an earlier machine has `saved_state`.
    pub(super) fn start(
        text: &str,
        name: &str,
        fuel: u64,
        object: &str,
        options: &impl serde::Serialize,
        saved_state: Option<&Value>,
    ) -> Result<Self> {
        let script_problem = |error| Problem::new(Code::Script, error_message(&error));
        let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::UTF8;
        let lua = Lua::new_with(libraries, LuaOptions::new()).map_err(script_problem)?;
        let meter = Meter::install(&lua).map_err(script_problem)?;
        let prepare = || {
            let [sandbox, api] = PRELUDE.each_ref().map(|code| lua.load(code.as_slice()).set_mode(ChunkMode::Binary));
            maths::install(&lua)?;
            let (globals, power): (Table, Table) = sandbox.call(sandbox_imports(&lua, &meter)?)?;
            let options = values::to_lua(&lua, options)?;
            let saved_state = values::to_lua(&lua, &saved_state)?;
            let dispatch = api.call((&globals, object, options, saved_state))?;
            lua.set_memory_limit(lua.used_memory() + MEMORY_BYTES)?;
            Ok((dispatch, globals, power))
        };
        let (dispatch, globals, power) = prepare().map_err(script_problem)?;
        let vm = Self { lua, name: name.to_owned(), fuel, meter, dispatch };
        let text = maths::with_portable_powers(text);
        vm.metered(FUEL_PER_CALL, |lua| compile(lua, &text, name, globals)?.call::<()>(power)).map(|()| vm)
    }

    /// Runs the callbacks for a cue, and gives what is to be kept, if there were any.
    pub(super) fn call(
        &mut self,
        cue: Cue,
        sounds: &BTreeMap<String, String>,
        scene: &mut Scene<'_>,
    ) -> Result<Option<Value>> {
        let visitor_value = |visitor: VisitorId| Value::from(visitor.0);
        let (name, first, number) = match cue {
            Cue::Init => ("init", Value::Null, None),
            Cue::Tick => ("tick", Value::Null, None),
            Cue::Enter(visitor) => ("enter", visitor_value(visitor), None),
            Cue::Leave(visitor) => ("leave", visitor_value(visitor), None),
            Cue::Interact(visitor) => ("interact", visitor_value(visitor), None),
            Cue::Answer(visitor, choice) => ("answer", visitor_value(visitor), choice.map(|choice| choice + 1)),
            Cue::Press(visitor, digit) => ("press", visitor_value(visitor), Some(digit.into())),
            Cue::Collide(other) => ("collide", other.map_or(Value::Null, |id| scene.event_names(id).1.into()), None),
            Cue::Shutdown => ("shutdown", Value::Null, None),
        };
        let saved_state: mlua::Value = self.metered(self.fuel, |lua| {
            lua.scope(|scope| {
                let host = scope.create_function_mut(|lua, request: mlua::Value| {
                    let caller = (1..8).find_map(|level| lua.inspect_stack(level, |frame| frame.current_line())?);
                    caller.into_iter().for_each(|line| self.meter.lock().line = line);
                    let (request, size) = values::from_lua(&request).map_err(mlua::Error::runtime)?;
                    self.meter.charge(REQUEST_FUEL + size as u64 / 8)?;
                    let answer = requests::serve(&request, sounds, scene, &self.meter);
                    values::to_lua(lua, &answer.map_err(mlua::Error::runtime)?)
                })?;
                self.dispatch.call((host, name, values::to_lua(lua, &first)?, number))
            })
        })?;
        let state_problem =
            |why| Problem::new(Code::Script, format!("{}: after {name}, `state` cannot be kept: {why}", self.name));
        (!saved_state.is_nil())
            .then(|| values::from_lua(&saved_state).map(|(saved_state, _)| saved_state).map_err(state_problem))
            .transpose()
    }

    fn metered<T>(&self, fuel: u64, run: impl FnOnce(&Lua) -> mlua::Result<T>) -> Result<T> {
        self.meter.refill(fuel);
        let outcome = run(&self.lua);
        let reading = self.meter.lock();
        let is_out_of_memory =
            outcome.as_ref().is_err_and(|error| matches!(root_error(error), mlua::Error::MemoryError(_)));
        let (code, message) = match (reading.exceeded.or(is_out_of_memory.then_some(Limit::Memory)), outcome) {
            (None, Ok(value)) => return Ok(value),
            (None, Err(error)) => (Code::Script, error_message(&error)),
            (Some(Limit::Work), _) => (Code::Runaway, format!("it took more than its {fuel} instructions")),
            (Some(Limit::Memory), _) => (Code::Runaway, format!("it took more than its {} MiB", MEMORY_BYTES >> 20)),
        };
        let has_line = message.split(':').nth(1).is_some_and(|line| line.parse::<u32>().is_ok());
        Err(Problem::new(code, if has_line { message } else { format!("{}:{}: {message}", self.name, reading.line) }))
    }
}

/// What `sandbox.lua` needs of the host.
fn sandbox_imports(lua: &Lua, meter: &Meter) -> mlua::Result<(Function, Function, Function, Function)> {
    let [for_work, for_memory, for_keys] = [meter; 3].map(Meter::clone);
    let charge = lua.create_function(move |_, instructions: f64| for_work.charge(instructions as u64))?;
    let check_failure = lua.create_function(move |_, error: mlua::Value| {
        let is_out_of_memory = match &error {
            mlua::Value::Error(error) => matches!(root_error(error), mlua::Error::MemoryError(_)),
            _ => error.as_string().is_some_and(|text| *text == "not enough memory"),
        };
        is_out_of_memory.then(|| for_memory.lock().exceeded.get_or_insert(Limit::Memory).to_owned());
        for_memory.charge(1).map(|()| error.as_error().map(error_message))
    })?;
    let keys = lua.create_function(move |_, table: Table| {
        let keys = values::keys(&table).map_err(mlua::Error::runtime)?;
        for_keys.charge(4 * keys.len() as u64).map(|()| keys)
    })?;
    let pow = lua.create_function(|_, (base, exponent): (f64, f64)| Ok(base.portable_powf(exponent)))?;
    Ok((charge, check_failure, keys, pow))
}

fn root_error(error: &mlua::Error) -> &mlua::Error {
    match error {
        mlua::Error::CallbackError { cause, .. } => root_error(cause),
        error => error,
    }
}

/// An error's own words, with no traceback and no address.
fn error_message(error: &mlua::Error) -> String {
    let text = match root_error(error) {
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
