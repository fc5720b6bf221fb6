//! One incarnation of an actor: its life from one start to the next ending. A restart makes a new incarnation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use enfilade_messages::id::ActorPath;

/// A shared handle to one incarnation. Timers and jobs hold their owner's, and are void once it has ended.
#[derive(Clone)]
pub struct Incarnation {
    pub(crate) path: ActorPath,
    has_ended: Arc<AtomicBool>,
}

impl Incarnation {
    pub(crate) fn new(path: ActorPath) -> Self {
        Self { path, has_ended: Arc::default() }
    }

    /// Whether the actor has stopped or failed.
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }

    pub(crate) fn end(&self) {
        self.has_ended.store(true, Ordering::Relaxed);
    }
}
