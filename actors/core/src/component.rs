//! The public API for components, which give objects their behaviour: the [`Component`] trait and its [`Cue`]s. A
//! component's `name` is looked up in the runtime's [`Repertoire`], the table that holds both Enfilade's components
//! and the host's.
//!
//! ```
//! # use enfilade_core as enfilade_actors;
//! use enfilade_actors::component::{Component, Cue, Scene};
//! use enfilade_messages::Result;
//!
//! /// `{"name": "turnstile", "every": 100, "radius": 1}`
//! #[derive(serde::Deserialize)]
//! struct Turnstile {
//!     every: u32,
//! }
//!
//! impl Component for Turnstile {
//!     type State = u32;
//!
//!     fn senses(&self) -> bool {
//!         true
//!     }
//!
//!     fn handle(&self, cue: Cue, count: &mut u32, scene: &mut Scene<'_>) -> Result<()> {
//!         let Cue::Enter(visitor) = cue else { return Ok(()) };
//!         *count += 1;
//!         if count.is_multiple_of(self.every) {
//!             scene.caption(visitor, &format!("You are visitor {count}!"), 5.0)?;
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let mut options = enfilade_actors::Options::default();
//! options.repertoire.register::<Turnstile>("turnstile");
//! ```

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::ObjectId;
use enfilade_messages::id::VisitorId;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use crate::behaviours::{Hit, Motion, ObjectLookup, Repertoire, RigidBodyDesc, Scene, Sound};

#[doc(hidden)]
pub use crate::behaviours::Volume;

/// One behaviour that an object can have. The value is deserialised from the component's keys in the space's file,
/// except for `radius`, `box` and `prompt`, which every component has.
///
/// A component runs in its space's `behaviours` actor; in a shared world, it runs only on the server. To be replayable
/// it must read no clock, file, socket or random source. An error or a panic switches off this one component.
pub trait Component: DeserializeOwned + Send + Sync + 'static {
    /// The component's mutable state, which survives restarts and the unloading of its space.
    type State: Serialize + DeserializeOwned + Default;

    /// The most components of this type that one space may have.
    const MAX_PER_SPACE: usize = usize::MAX;

    /// The default keys that the editor's form offers for a new component.
    fn starter() -> Starter {
        Starter::default()
    }

    /// The verb for interacting with the component, if a visitor can. `look`, `open`, `use` and `take` are translated.
    fn verb(&self) -> Option<&str> {
        None
    }

    /// Whether the component has a sensor, and so is told of visitors who come near. One with a verb always has a
    /// sensor.
    fn senses(&self) -> bool {
        false
    }

    /// Whether the component is sent [`Cue::Tick`] at every tick.
    fn ticks(&self) -> bool {
        false
    }

    /// Validates the component's keys. This is called before the component starts, and by `enfilade check`.
    fn check(&self, _object_lookup: &ObjectLookup<'_>) -> Result<()> {
        Ok(())
    }

    /// Handles one event. This must not block.
    fn handle(&self, cue: Cue, state: &mut Self::State, scene: &mut Scene<'_>) -> Result<()>;
}

/// An event that a [`Component`] handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "ComponentEvent")]
pub enum Cue {
    /// The object has loaded and its space, which was empty, has a visitor; or the object's files have been reloaded.
    Init,
    /// A sixtieth of a second has passed.
    Tick,
    /// A visitor has entered the component's sensor.
    Enter(VisitorId),
    /// A visitor has left the sensor, or the space.
    Leave(VisitorId),
    /// A visitor inside the sensor has interacted with the component's object.
    Interact(VisitorId),
    /// A visitor has closed the component's window, with the index of their choice, counted from 0, if they made one.
    Answer(VisitorId, Option<u32>),
    /// A visitor inside the sensor has pressed a number key.
    Press(VisitorId, u8),
    /// The component's object, which is a prop, has hit another prop or, with `None`, a collider.
    Collide(Option<ObjectId>),
    /// The last visitor has left the space.
    Shutdown,
}
