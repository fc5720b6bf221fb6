//! Moving all that a server has kept from one store to another.

use std::collections::BTreeMap;

use enfilade_messages::Result;
use enfilade_messages::edit::{AuditEntry, Edit};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;

use super::Registry;

/// A store that can be copied whole, to one of any kind.
pub trait Portable: Registry {
    /// All that it has, as it was at one moment.
    fn export(&self) -> Result<Contents>;

    /// Takes all of that, or none. Returns false, having done nothing, unless it was empty.
    fn import(&self, contents: &Contents) -> Result<bool>;
}

/// All that a store has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    /// The hash of each one's secret, and their name.
    pub visitors: BTreeMap<VisitorId, ([u8; 32], String)>,
    /// By room and visitor.
    pub progress: BTreeMap<(String, VisitorId), Saved>,
    /// Those of each room that has any, oldest first.
    pub edits: BTreeMap<String, Vec<Edit>>,
    /// Every room's audit trail, in order of id, which no two entries share.
    pub audit: Vec<(String, AuditEntry)>,
}
