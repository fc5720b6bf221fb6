//! What a script may still spend on one callback.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mlua::debug::{Debug, DebugEvent};
use mlua::{HookTriggers, Lua, VmState};

/// How many instructions apart the meter is read.
const HOOK_INTERVAL: u32 = 100;
/// One instruction can copy a string of megabytes, so there is a limit on time as well. Only so much of any one stride
/// counts towards it, because the thread may simply not have been running.
const MAX_CALL_TIME: Duration = Duration::from_millis(120);
const MAX_INTERVAL_TIME: Duration = Duration::from_millis(15);

/// Clones are the same meter.
#[derive(Clone)]
pub(super) struct Meter(Arc<Mutex<MeterState>>);

pub(super) struct MeterState {
    fuel: u64,
    time: Duration,
    read_at: Instant,
    /// The last line of the script's own that was run.
    pub line: usize,
    /// Once it has run over a limit, nothing that it does can hide that.
    pub exceeded: Option<Limit>,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    Work,
    Memory,
}

impl Meter {
    pub(super) fn install(lua: &Lua) -> mlua::Result<Self> {
        let reading =
            MeterState { fuel: u64::MAX, time: Duration::ZERO, read_at: Instant::now(), line: 0, exceeded: None };
        let meter = Self(Arc::new(Mutex::new(reading)));
        let triggers = HookTriggers::EVERY_LINE.every_nth_instruction(HOOK_INTERVAL);
        let own = meter.clone();
        lua.set_hook(triggers, move |_, debug| own.on_hook(debug).map(|()| VmState::Continue)).map(|()| meter)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, MeterState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn refill(&self, fuel: u64) {
        let mut reading = self.lock();
        reading.fuel = fuel;
        reading.time = Duration::ZERO;
        reading.read_at = Instant::now();
    }

    /// Takes the price of so many instructions. Fails if the script is past any limit.
    pub(super) fn charge(&self, instructions: u64) -> mlua::Result<()> {
        let mut reading = self.lock();
        let now = Instant::now();
        let interval = now - std::mem::replace(&mut reading.read_at, now);
        reading.fuel = reading.fuel.saturating_sub(instructions);
        reading.time += interval.min(MAX_INTERVAL_TIME);
        if reading.fuel == 0 || reading.time > MAX_CALL_TIME {
            reading.exceeded.get_or_insert(Limit::Work);
        }
        reading.exceeded.map_or(Ok(()), |_| Err(mlua::Error::runtime("it is past its limits")))
    }

    /// Our own Lua is stripped of its lines, so any line is the script's.
    fn on_hook(&self, debug: &Debug<'_>) -> mlua::Result<()> {
        match (debug.event(), debug.current_line()) {
            (DebugEvent::Count, _) => return self.charge(HOOK_INTERVAL.into()),
            (_, Some(line)) => self.lock().line = line,
            (_, None) => {}
        }
        Ok(())
    }
}
