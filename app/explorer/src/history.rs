//! The list of worlds that have been opened, latest first.

use enfilade_messages::definition::Target;
use serde::{Deserialize, Serialize};

const MAX_WORLDS: usize = 12;

pub(crate) struct History {
    pub worlds: Vec<RecentWorld>,
}

/// A world that has been opened.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecentWorld {
    /// The world's name.
    pub name: String,
    /// What the world was opened by.
    #[serde(flatten)]
    pub target: Target,
}

impl History {
    /// Puts a world that has opened at the top.
    pub(crate) fn record(&mut self, visit: RecentWorld) {
        self.worlds.retain(|other| other.target.url != visit.target.url);
        self.worlds.insert(0, visit);
        self.worlds.truncate(MAX_WORLDS);
    }
}
