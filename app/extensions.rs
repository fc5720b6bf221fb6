//! What a host adds to Enfilade, and what it replaces.

use std::sync::Arc;

use enfilade_actors::component::Repertoire;
use enfilade_assets::object::Catalogue;

use crate::skin::{Lamplight, Skin};

/// What every command runs with. The default has Enfilade's own of each.
#[derive(Clone)]
#[non_exhaustive]
pub struct Extensions {
    /// The types of object.
    pub catalogue: Catalogue,
    /// The components.
    pub repertoire: Repertoire,
    /// What draws the interface.
    pub skin: Arc<dyn Skin>,
    /// Fluent catalogues, each with its language's tag. Their messages replace those of the same id in `app/locales`.
    pub messages: Vec<(String, String)>,
}

impl Default for Extensions {
    fn default() -> Self {
        Self {
            catalogue: Catalogue::default(),
            repertoire: Repertoire::default(),
            skin: Arc::new(Lamplight),
            messages: Vec::new(),
        }
    }
}
