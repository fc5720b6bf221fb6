//! What objects do. A component's `name` is looked up in the runtime's [`Repertoire`], where Enfilade's own are
//! registered as a host's are.
//!
//! ```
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

/// One thing that an object can do. The value is the component's own keys, less `radius`, `box` and `prompt`, which
/// every component has.
///
/// It runs in its space's `behaviours` actor, and only on the server of a shared world. To be replayable it must read
/// no clock, file, socket or random source. An error or a panic switches off this one component.
pub trait Component: DeserializeOwned + Send + Sync + 'static {
    /// All that it remembers. This outlives restarts, and the unloading of its space.
    type State: Serialize + DeserializeOwned + Default;

    /// How many there may be in one space.
    const MOST: usize = usize::MAX;

    /// Its usual keys, for the editor's form.
    fn starter() -> Starter {
        Starter::default()
    }

    /// What interacting with it does, if anything: `look`, `open`, `use` and `take` are translated.
    fn verb(&self) -> Option<&str> {
        None
    }

    /// Whether it has a sensor, and so hears of visitors who come near. One with a verb always has.
    fn senses(&self) -> bool {
        false
    }

    /// Whether it is cued at every tick.
    fn ticks(&self) -> bool {
        false
    }

    /// Fails if its keys make no sense. This is asked before it starts, and by `enfilade check`.
    fn check(&self, _object_lookup: &ObjectLookup<'_>) -> Result<()> {
        Ok(())
    }

    /// Takes one cue. It must not wait for anything.
    fn handle(&self, cue: Cue, state: &mut Self::State, scene: &mut Scene<'_>) -> Result<()>;
}

/// What a [`Component`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cue {
    /// Somebody is in the space, where nobody was, and the object has loaded; or its files have been loaded again.
    Init,
    /// A sixtieth of a second has passed.
    Tick,
    /// A visitor has come into its sensor.
    Enter(VisitorId),
    /// They have left it, or the space.
    Leave(VisitorId),
    /// They have interacted with its object, from inside its sensor.
    Interact(VisitorId),
    /// They have closed its window: by a choice, counted from 0, or with none.
    Answer(VisitorId, Option<u32>),
    /// They have pressed a number key inside its sensor.
    Press(VisitorId, u8),
    /// Its object is a prop, and has run into another or, with none, into a collider.
    Collide(Option<ObjectId>),
    /// The last visitor has left the space.
    Shutdown,
}
