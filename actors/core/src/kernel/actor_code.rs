//! [`ActorCode`], through which an actor reaches code that it must run: the host's actors, and objects' components.
//! Code cannot be serialised, so it cannot be part of an actor's state.

use std::any::Any;
use std::sync::Arc;

/// A set of tables of code, each of a type of its own. The kernel only carries them, so it does not name their types.
#[derive(Clone)]
pub(crate) struct ActorCode(Arc<[Box<dyn Any + Send + Sync>]>);

impl ActorCode {
    pub(crate) fn new(tables: Vec<Box<dyn Any + Send + Sync>>) -> Self {
        Self(tables.into())
    }

    /// The table of type `T`. Panics if there is none.
    pub(crate) fn get<T: Any>(&self) -> &T {
        self.0.iter().find_map(|table| table.downcast_ref()).expect("a runtime is started with every table")
    }
}
