//! The sandboxed Lua VM of one script. It checks and compiles the script, calls its callbacks within limits on fuel and
//! memory, and turns Lua's errors into Enfilade's.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ciborium::Value;
use enfilade_messages::id::VisitorId;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::{Code, Problem, Result};
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, StdLib, Table};

use super::meter::{Meter, ScriptLimit};
use super::{FUEL_PER_CALL, maths, requests, values};
use crate::component::{Cue, Scene};

const MEMORY_BYTES: usize = 4 << 20;
/// The base cost of a request to the host, in instructions.
const REQUEST_FUEL: u64 = 100;
const MAX_MESSAGE_CHARS: usize = 400;

/// The bytecode of `sandbox.lua` and `api.lua`, stripped of debug information.
static PRELUDE: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let lua = Lua::new();
    [include_str!("sandbox.lua"), include_str!("api.lua")]
        .map(|text| lua.load(text).into_function().expect("it is tested").dump(true))
});

pub(super) struct LuaVm {
    lua: Lua,
    /// The script's name in error messages.
    name: String,
    /// The most instructions that one callback may run.
    fuel: u64,
    meter: Meter,
    /// The function that `api.lua` returns. It runs a callback and returns the state to save, or nil if there was no
    /// callback to run.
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
    /// Creates a VM and runs the script's top level. `saved_state` is what an earlier VM of the same script saved.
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
        vm.metered(FUEL_PER_CALL, |lua| compile(lua, &text, name, globals)?.call::<()>(power))?;
        Ok(vm)
    }

    /// Runs the script's callbacks for a cue. Returns the state to save, or `None` if no callback ran.
    pub(super) fn call(
        &mut self,
        cue: Cue,
        sounds: &BTreeMap<String, String>,
        scene: &mut Scene<'_>,
    ) -> Result<Option<Value>> {
        let visitor_value = |visitor: VisitorId| Value::from(visitor.0);
        // A callback's arguments are a visitor or an object, and then a number. Lua counts choices from 1.
        let (name, subject, number) = match cue {
            Cue::Init => ("init", Value::Null, None),
            Cue::Tick => ("tick", Value::Null, None),
            Cue::Enter(visitor) => ("enter", visitor_value(visitor), None),
            Cue::Leave(visitor) => ("leave", visitor_value(visitor), None),
            Cue::Interact(visitor) => ("interact", visitor_value(visitor), None),
            Cue::Answer(visitor, choice) => ("answer", visitor_value(visitor), choice.map(|choice| choice + 1)),
            Cue::Press(visitor, digit) => ("press", visitor_value(visitor), Some(digit.into())),
            Cue::Collide(other) => ("collide", other.map_or(Value::Null, |id| scene.object_name(id).into()), None),
            Cue::Shutdown => ("shutdown", Value::Null, None),
        };
        let saved_state: mlua::Value = self.metered(self.fuel, |lua| {
            lua.scope(|scope| {
                let host = scope.create_function_mut(|lua, request: mlua::Value| {
                    // The nearest frame that has a line number is the script's call, where any error is reported.
                    let caller_line =
                        (1..8).find_map(|level| lua.inspect_stack(level, |frame| frame.current_line())?);
                    if let Some(line) = caller_line {
                        self.meter.lock().line = line;
                    }
                    let (request, size) = values::from_lua(&request).map_err(mlua::Error::runtime)?;
                    self.meter.charge(REQUEST_FUEL + size as u64 / 8)?;
                    let answer = requests::serve(&request, sounds, scene, &self.meter);
                    values::to_lua(lua, &answer.map_err(mlua::Error::runtime)?)
                })?;
                self.dispatch.call((host, name, values::to_lua(lua, &subject)?, number))
            })
        })?;
        let state_problem =
            |why| Problem::new(Code::Script, format!("{}: after {name}, `state` cannot be kept: {why}", self.name));
        if saved_state.is_nil() {
            return Ok(None);
        }
        let (saved_state, _) = values::from_lua(&saved_state).map_err(state_problem)?;
        Ok(Some(saved_state))
    }

    /// Runs Lua code with a budget of `fuel`. Exceeding a limit is an error even if the script caught it and went on.
    fn metered<T>(&self, fuel: u64, run: impl FnOnce(&Lua) -> mlua::Result<T>) -> Result<T> {
        self.meter.refill(fuel);
        let outcome = run(&self.lua);
        let meter = self.meter.lock();
        let is_out_of_memory =
            outcome.as_ref().is_err_and(|error| matches!(root_error(error), mlua::Error::MemoryError(_)));
        let (code, message) = match (meter.exceeded.or(is_out_of_memory.then_some(ScriptLimit::Memory)), outcome) {
            (None, Ok(value)) => return Ok(value),
            (None, Err(error)) => (Code::Script, error_message(&error)),
            (Some(ScriptLimit::Work), _) => (Code::Runaway, format!("it took more than its {fuel} instructions")),
            (Some(ScriptLimit::Memory), _) => {
                (Code::Runaway, format!("it took more than its {} MiB", MEMORY_BYTES >> 20))
            }
        };
        // Most of Lua's own messages begin with `name:line:`. Others are given the last line that ran.
        let has_line = message.split(':').nth(1).is_some_and(|line| line.parse::<u32>().is_ok());
        Err(Problem::new(code, if has_line { message } else { format!("{}:{}: {message}", self.name, meter.line) }))
    }
}

/// The host functions that `sandbox.lua` takes as its arguments, in order.
fn sandbox_imports(lua: &Lua, meter: &Meter) -> mlua::Result<(Function, Function, Function, Function)> {
    let charge_meter = meter.clone();
    let charge = lua.create_function(move |_, instructions: f64| charge_meter.charge(instructions as u64))?;

    // The sandbox's `pcall` calls this on each error that it catches, so that an exceeded limit is raised again. It
    // returns the message of an error that came from the host.
    let failure_meter = meter.clone();
    let check_failure = lua.create_function(move |_, error: mlua::Value| {
        let is_out_of_memory = match &error {
            mlua::Value::Error(error) => matches!(root_error(error), mlua::Error::MemoryError(_)),
            _ => error.as_string().is_some_and(|text| *text == "not enough memory"),
        };
        if is_out_of_memory {
            failure_meter.lock().exceeded.get_or_insert(ScriptLimit::Memory);
        }
        failure_meter.charge(1)?;
        Ok(error.as_error().map(error_message))
    })?;

    let keys_meter = meter.clone();
    let keys = lua.create_function(move |_, table: Table| {
        let keys = values::keys(&table).map_err(mlua::Error::runtime)?;
        keys_meter.charge(4 * keys.len() as u64)?;
        Ok(keys)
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

/// An error's message, without its traceback or any memory address, which would differ from run to run.
fn error_message(error: &mlua::Error) -> String {
    let text = match root_error(error) {
        mlua::Error::RuntimeError(message) | mlua::Error::SyntaxError { message, .. } => message.clone(),
        other => other.to_string(),
    };
    let message = text
        .split("\nstack traceback:")
        .next()
        .unwrap_or_default()
        .trim_start_matches("?:-1: ")
        .trim_start_matches("?:?: ");
    message.split(": 0x").next().unwrap_or_default().chars().take(MAX_MESSAGE_CHARS).collect()
}
