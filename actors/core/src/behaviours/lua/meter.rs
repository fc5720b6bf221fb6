//! Meters the instructions (fuel) and time that a script spends in one callback, and stops it at their limits.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use mlua::debug::{Debug, DebugEvent};
use mlua::{HookTriggers, Lua, VmState};
use web_time::Instant;

/// How many instructions run between two checks of the limits.
const HOOK_INTERVAL: u32 = 100;
/// One instruction can copy a string of megabytes, so there is a limit on time as well as on fuel.
const MAX_CALL_TIME: Duration = Duration::from_millis(120);
/// The most time between two checks that counts towards the limit, since the thread may not have been running.
const MAX_INTERVAL_TIME: Duration = Duration::from_millis(15);

/// A script's meter. Clones share its state.
#[derive(Clone)]
pub(super) struct Meter(Arc<Mutex<MeterState>>);

pub(super) struct MeterState {
    /// The instructions that this callback has left.
    fuel: u64,
    /// The time that this callback has used.
    time: Duration,
    checked_at: Instant,
    /// The last line of the script that ran, for error messages.
    pub line: usize,
    /// The first limit that the script exceeded. This is never cleared, so the script cannot hide it with `pcall`.
    pub exceeded: Option<ScriptLimit>,
}

#[derive(Clone, Copy)]
pub(super) enum ScriptLimit {
    /// The limit on instructions, or that on time.
    Work,
    Memory,
}

impl Meter {
    pub(super) fn install(lua: &Lua) -> mlua::Result<Self> {
        let state =
            MeterState { fuel: u64::MAX, time: Duration::ZERO, checked_at: Instant::now(), line: 0, exceeded: None };
        let meter = Self(Arc::new(Mutex::new(state)));
        let triggers = HookTriggers::EVERY_LINE.every_nth_instruction(HOOK_INTERVAL);
        let hook_meter = meter.clone();
        lua.set_hook(triggers, move |_, debug| hook_meter.on_hook(debug).map(|()| VmState::Continue))?;
        Ok(meter)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, MeterState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn refill(&self, fuel: u64) {
        let mut state = self.lock();
        state.fuel = fuel;
        state.time = Duration::ZERO;
        state.checked_at = Instant::now();
    }

    /// Charges for some instructions, and for the time since the last charge. Fails if the script has exceeded any
    /// limit.
    pub(super) fn charge(&self, instructions: u64) -> mlua::Result<()> {
        let mut state = self.lock();
        let now = Instant::now();
        let interval = now - std::mem::replace(&mut state.checked_at, now);
        state.fuel = state.fuel.saturating_sub(instructions);
        state.time += interval.min(MAX_INTERVAL_TIME);
        if state.fuel == 0 || state.time > MAX_CALL_TIME {
            state.exceeded.get_or_insert(ScriptLimit::Work);
        }
        if state.exceeded.is_some() { Err(mlua::Error::runtime("it is past its limits")) } else { Ok(()) }
    }

    /// Handles Lua's debug hook. The sandbox and the API are stripped of line numbers, so any line is the script's.
    fn on_hook(&self, debug: &Debug<'_>) -> mlua::Result<()> {
        match (debug.event(), debug.current_line()) {
            (DebugEvent::Count, _) => return self.charge(HOOK_INTERVAL.into()),
            (_, Some(line)) => self.lock().line = line,
            (_, None) => {}
        }
        Ok(())
    }
}
