//! Decodes the messages that are sent or stored as JSON. These decoders are large and seldom run, so they are not
//! generic, and are compiled here at this crate's level of optimisation.

use enfilade_messages::edit::Edit;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Change;
use serde_json::Value;

use super::from_tree;

/// Decodes a server's event, or returns `None` for a kind that only a newer server knows.
pub fn event(tree: &Value) -> Option<Event> {
    from_tree(tree).ok()
}

/// Decodes a change to a scene, or returns `None` for a kind that only a newer server knows.
pub fn change(tree: &Value) -> Option<Change> {
    from_tree(tree).ok()
}

/// Decodes an edit from a store.
pub fn edit(text: &str) -> serde_json::Result<Edit> {
    serde_json::from_str(text)
}
