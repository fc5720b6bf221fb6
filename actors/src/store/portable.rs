//! The trait for exporting and importing a whole store, which moves a server's data from one kind of database to
//! another.

use std::collections::BTreeMap;

use enfilade_messages::Result;
use enfilade_messages::edit::{AuditEntry, Edit};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;

use super::Registry;

/// A store that can be copied whole, to one of any kind.
pub trait Portable: Registry {
    /// Reads a consistent snapshot of the whole store.
    fn export(&self) -> Result<Contents>;

    /// Writes all of `contents`, or none. Returns false, having done nothing, unless the store was empty.
    fn import(&self, contents: &Contents) -> Result<bool>;

    /// The host's description of the world that the store belongs to, if it has been given one. The store does not
    /// interpret it, and it is no part of [`Contents`].
    fn world(&self) -> Result<Option<String>>;

    /// Replaces the description of the store's [world](Self::world).
    fn set_world(&self, description: &str) -> Result<()>;
}

/// All that a store has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// The hash of each visitor's secret, and their name.
    pub visitors: BTreeMap<VisitorId, ([u8; 32], String)>,
    /// Saved progress, by room and visitor.
    pub progress: BTreeMap<(String, VisitorId), Saved>,
    /// The edits of each room that has any, oldest first.
    pub edits: BTreeMap<String, Vec<Edit>>,
    /// Every room's audit trail, in order of id, which no two entries share.
    pub audit: Vec<(String, AuditEntry)>,
}
