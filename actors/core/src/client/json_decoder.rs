//! [`JsonDecoder`], which decodes the JSON inside a server's messages.

use enfilade_assets::json;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Change;
use serde_json::Value;

/// The functions that decode that JSON. Each returns `None` for a kind that only a newer server knows.
#[derive(Clone, Copy)]
pub(super) struct JsonDecoder {
    pub event: fn(&Value) -> Option<Event>,
    pub change: fn(&Value) -> Option<Change>,
}

impl JsonDecoder {
    /// Returns the decoder. Its code is large, and is compiled into the calling crate, at that crate's level of
    /// optimisation.
    #[inline]
    pub(super) fn instantiate() -> Self {
        Self { event: |tree| json::from_tree(tree).ok(), change: |tree| json::from_tree(tree).ok() }
    }
}
