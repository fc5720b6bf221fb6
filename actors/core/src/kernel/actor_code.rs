//! [`ActorCode`], through which an actor reaches code that it must run: the host's actors, and objects' components.
//! Code cannot be serialised, so it cannot be part of an actor's state.

use std::any::Any;
use std::sync::Arc;

/// A set of registries, each of a type of its own. The kernel only carries them, so it does not name their types.
#[derive(Clone)]
pub(crate) struct ActorCode(Arc<[Box<dyn Any + Send + Sync>]>);

impl ActorCode {
    pub(crate) fn new(registries: Vec<Box<dyn Any + Send + Sync>>) -> Self {
        Self(registries.into())
    }

    /// The registry of type `T`. Panics if there is none.
    pub(crate) fn get<T: Any>(&self) -> &T {
        self.0.iter().find_map(|registry| registry.downcast_ref()).expect("a runtime is started with every registry")
    }
}
