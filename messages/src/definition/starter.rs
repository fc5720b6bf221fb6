//! What the editor offers for a component or a type of object.

use serde_json::Value;

use super::Settings;

/// The usual keys of a component or a type of object, with values for the editor's form to start them from. A key that
/// starts from an integer is kept whole.
///
/// ```
/// use enfilade_messages::definition::Starter;
///
/// let turnstile = Starter::default().with("every", 100).offering("radius", 1.0);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Starter {
    first: Settings,
    all: Settings,
}

impl Starter {
    /// Adds a key that a new one is given.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.first.insert(key.to_owned(), value.clone());
        self.offering(key, value)
    }

    /// Adds a key that **More…** offers.
    pub fn offering(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.all.insert(key.to_owned(), value.into());
        self
    }

    /// The keys that a new one is given.
    #[doc(hidden)]
    pub fn first(&self) -> &Settings {
        &self.first
    }

    /// Those, and the ones that are offered.
    #[doc(hidden)]
    pub fn all(&self) -> &Settings {
        &self.all
    }
}
