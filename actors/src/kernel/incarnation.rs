//! One incarnation of an actor.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::Thread;

use enfilade_messages::id::ActorPath;

/// What an actor leaves behind, such as timers and jobs, holds this to know when it is void.
#[derive(Clone)]
pub(crate) struct Incarnation {
    pub path: ActorPath,
    state: Arc<IncarnationState>,
}

#[derive(Default)]
struct IncarnationState {
    has_ended: AtomicBool,
    thread: Mutex<Option<Thread>>,
    panic_reason: OnceLock<String>,
}

impl Incarnation {
    pub(super) fn new(path: ActorPath) -> Self {
        Self { path, state: Arc::default() }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.state.has_ended.load(Ordering::Relaxed)
    }

    pub(super) fn end(&self) {
        self.state.has_ended.store(true, Ordering::Relaxed);
    }

    /// Runs a handler, and notes meanwhile which thread it is on. A panic's text is noted on its way up: ractor would
    /// pass it on through a task, which may be queued behind a handler that is stuck.
    pub(super) fn run_handler<T>(&self, handler: impl FnOnce() -> T) -> T {
        self.swap_thread(Some(std::thread::current()));
        let result = catch_unwind(AssertUnwindSafe(handler));
        self.swap_thread(None);
        result.unwrap_or_else(|panic| {
            self.state.panic_reason.get_or_init(|| describe(&*panic));
            resume_unwind(panic)
        })
    }

    pub(super) fn swap_thread(&self, thread: Option<Thread>) -> Option<Thread> {
        std::mem::replace(&mut self.state.thread.lock().unwrap_or_else(PoisonError::into_inner), thread)
    }

    /// Why it has dropped its turn.
    pub(super) fn panic_reason(&self) -> String {
        self.state.panic_reason.get().map_or("it panicked", String::as_str).to_owned()
    }
}

/// A panic as a reason for failing. Whatever its text, it does not read like an injected fault's.
pub(crate) fn describe(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.map_or("it panicked".to_owned(), |text| format!("it panicked: {text}"))
}
