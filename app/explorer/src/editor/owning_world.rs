//! Finds the world that a lone space or capture belongs to.

use enfilade_assets::Library;
use enfilade_assets::source::{resolve, stem};
use enfilade_authoring::WorldSource;
use enfilade_authoring::draft::Drafts;
use enfilade_messages::definition::Target;

/// Finds what to edit in place of a lone space or capture: a world file beside it that uses it, or else the capture's
/// own space file.
pub fn owning_world(library: &Library, target: &Target) -> Option<Target> {
    let WorldSource { url, atlas, is_file: false, .. } = WorldSource::open(library, target).ok()? else { return None };
    let has_it = |name: &str| {
        let other = WorldSource::open(library, &Target::new(resolve(&url, &format!("{name}.json")).ok()?)).ok()?;
        let is_it = |file: &str| Drafts::name_of(file) == Drafts::name_of(&url);
        let shows_it = |layer| {
            other.space_def(layer).is_ok_and(|it| it.layer.splat.as_ref().is_some_and(|splat| is_it(&splat.url)))
        };
        let is_owner =
            !is_it(&other.url) && other.atlas.layers().iter().any(|layer| is_it(&layer.map) || shows_it(layer));
        is_owner.then(|| Target::new(&other.url))
    };
    ["world", &format!("{}-world", stem(&url)), &atlas.main.0]
        .into_iter()
        .find_map(has_it)
        .filter(|_| !target.is_corrected())
}
