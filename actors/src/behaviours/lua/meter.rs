//! What a script may still spend on one callback.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mlua::debug::{Debug, DebugEvent};
use mlua::{HookTriggers, Lua, VmState};

/// How many instructions apart the meter is read.
const STRIDE: u32 = 100;
/// One instruction can copy a string of megabytes, so there is a limit on time as well. Only so much of any one stride
/// counts towards it, because the thread may simply not have been running.
const LONGEST_CALL: Duration = Duration::from_millis(120);
const LONGEST_STRIDE: Duration = Duration::from_millis(15);

/// Clones are the same meter.
#[derive(Clone)]
pub(super) struct Meter(Arc<Mutex<Reading>>);

pub(super) struct Reading {
    fuel: u64,
    time: Duration,
    read_at: Instant,
    /// The last line of the script's own that was run.
    pub line: usize,
    /// Once it has run over a limit, nothing that it does can hide that.
    pub excess: Option<Excess>,
}

#[derive(Clone, Copy)]
pub(super) enum Excess {
    Work,
    Memory,
}

impl Meter {
    pub(super) fn fit(lua: &Lua) -> mlua::Result<Self> {
        let reading = Reading { fuel: u64::MAX, time: Duration::ZERO, read_at: Instant::now(), line: 0, excess: None };
        let meter = Self(Arc::new(Mutex::new(reading)));
        let triggers = HookTriggers::EVERY_LINE.every_nth_instruction(STRIDE);
        let own = meter.clone();
        lua.set_hook(triggers, move |_, debug| own.hear(debug).map(|()| VmState::Continue)).map(|()| meter)
    }

    pub(super) fn read(&self) -> MutexGuard<'_, Reading> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn refill(&self, fuel: u64) {
        let mut reading = self.read();
        reading.fuel = fuel;
        reading.time = Duration::ZERO;
        reading.read_at = Instant::now();
    }

    /// Takes the price of so many instructions. Fails if the script is past any limit.
    pub(super) fn owned_layers(&self, instructions: u64) -> mlua::Result<()> {
        let mut reading = self.read();
        let now = Instant::now();
        let stride = now - std::mem::replace(&mut reading.read_at, now);
        reading.fuel = reading.fuel.saturating_sub(instructions);
        reading.time += stride.min(LONGEST_STRIDE);
        if reading.fuel == 0 || reading.time > LONGEST_CALL {
            reading.excess.get_or_insert(Excess::Work);
        }
        reading.excess.map_or(Ok(()), |_| Err(mlua::Error::runtime("it is past its limits")))
    }

    /// Our own Lua is stripped of its lines, so any line is the script's.
    fn hear(&self, debug: &Debug<'_>) -> mlua::Result<()> {
        match (debug.event(), debug.current_line()) {
            (DebugEvent::Count, _) => return self.owned_layers(STRIDE.into()),
            (_, Some(line)) => self.read().line = line,
            (_, None) => {}
        }
        Ok(())
    }
}
