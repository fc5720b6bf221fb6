//! The editor's default fields for a component or an object type.

use serde_json::Value;

use super::Settings;

/// The usual keys of a component or an object type, with initial values for the editor's form. A key whose initial
/// value is an integer stays an integer.
///
/// ```
/// use enfilade_messages::definition::Starter;
///
/// let turnstile = Starter::default().with("every", 100).offering("radius", 1.0);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(alias = "EditorDefaults")]
pub struct Starter {
    first: Settings,
    all: Settings,
}

impl Starter {
    /// Adds a key that a new component or object starts with.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.first.insert(key.to_owned(), value.clone());
        self.offering(key, value)
    }

    /// Adds an optional key, which the editor offers under **More…**.
    pub fn offering(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.all.insert(key.to_owned(), value.into());
        self
    }

    /// The keys that a new component or object starts with.
    #[doc(hidden)]
    pub fn first(&self) -> &Settings {
        &self.first
    }

    /// The initial keys and the optional ones together.
    #[doc(hidden)]
    pub fn all(&self) -> &Settings {
        &self.all
    }
}
