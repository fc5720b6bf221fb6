//! The object types, components, skin and messages that a host passes to `enfilade::main_with`.

use std::sync::Arc;

use enfilade_assets::object::Catalogue;
use enfilade_core::component::Repertoire;

use crate::skin::{Lamplight, Skin};

/// What a host adds to Enfilade or replaces in it, for every command. The default has only what is built in.
#[derive(Clone)]
#[non_exhaustive]
pub struct Extensions {
    /// The types of object.
    pub catalogue: Catalogue,
    /// The components.
    pub repertoire: Repertoire,
    /// The skin that draws the explorer's interface.
    pub skin: Arc<dyn Skin>,
    /// Fluent catalogues, each with its language's tag. Their messages replace those of the same id in
    /// `app/explorer/locales`.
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
