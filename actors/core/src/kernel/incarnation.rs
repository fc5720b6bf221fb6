//! One incarnation of an actor: its life from one start to the next ending. A restart makes a new incarnation.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::Thread;

use enfilade_messages::id::ActorPath;

/// A shared handle to one incarnation. Timers and jobs hold their owner's, and are void once it has ended.
#[derive(Clone)]
pub(crate) struct Incarnation {
    pub path: ActorPath,
    state: Arc<IncarnationState>,
}

#[derive(Default)]
struct IncarnationState {
    has_ended: AtomicBool,
    /// The thread that a handler is running on, while one is running.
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

    /// Runs a handler, and records which thread it is on, so that the thread can be named if it gets stuck.
    ///
    /// If the handler panics, the reason is recorded here before the unwinding goes on. ractor would report the reason
    /// through another task, which may be queued behind a handler that is stuck.
    pub(super) fn run_handler<T>(&self, handler: impl FnOnce() -> T) -> T {
        self.swap_thread(Some(std::thread::current()));
        let result = catch_unwind(AssertUnwindSafe(handler));
        self.swap_thread(None);
        result.unwrap_or_else(|panic| {
            self.state.panic_reason.get_or_init(|| describe_panic(&*panic));
            resume_unwind(panic)
        })
    }

    pub(super) fn swap_thread(&self, thread: Option<Thread>) -> Option<Thread> {
        std::mem::replace(&mut self.state.thread.lock().unwrap_or_else(PoisonError::into_inner), thread)
    }

    /// The reason to report for a turn that ended with no reply.
    pub(super) fn panic_reason(&self) -> String {
        self.state.panic_reason.get().map_or("it panicked", String::as_str).to_owned()
    }
}

/// Turns a panic's payload into a reason for failure. The prefix ensures that it never reads like an injected fault's.
pub(crate) fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    text.map_or("it panicked".to_owned(), |text| format!("it panicked: {text}"))
}
