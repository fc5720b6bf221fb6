//! Finds everything in a world that is made of files.

use std::collections::BTreeSet;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{Blueprint, Collider};
use enfilade_messages::furnishing::{Furnishings, Order};

use super::{Audience, PublishRules};
use crate::chart::files_of;
use crate::edition::whole;
use crate::source::is_remote;

/// Something in a world that is made of files.
#[derive(Clone)]
pub(crate) enum Asset {
    /// A space's capture, or one of its lighter levels, by its URL.
    Capture(String),
    Collider(Collider),
    /// What an object, a component, a story or a world's own file names. The kind counts only for a plain file.
    Ordered(Order, FileKind),
}

/// What a file is named as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileKind {
    Picture,
    Sound,
    Subtitles,
    Script,
    /// A host's own component may want any file.
    Any,
    /// The file is named only where nothing reads it, such as in a misspelt component.
    Unused,
}

/// The assets that a world's own file names, besides its maps.
pub(super) fn of_world(atlas: &Atlas) -> Vec<Asset> {
    let mut world = whole::world_file(atlas);
    whole::orders_in(&mut world).map(|(order, _)| Asset::Ordered(order, FileKind::Sound)).collect()
}

/// The assets of a space that an audience needs.
pub(super) fn of_space(blueprint: &Blueprint, rules: &PublishRules, audience: Audience) -> Vec<Asset> {
    let layer = &blueprint.layer;
    let mut assets = Vec::from_iter(ordered(&blueprint.inventory, rules));
    assets.extend(layer.colliders.iter().flatten().cloned().map(Asset::Collider));
    assets.extend(layer.splat.iter().map(|splat| Asset::Capture(splat.url.clone())));
    // A site gets levels that are made afresh, and its visitors run the scripts and fetch nothing of the capture from elsewhere.
    if audience == Audience::Guests {
        assets
            .extend(layer.splat.iter().flat_map(|splat| &splat.levels).map(|level| Asset::Capture(level.url.clone())));
        assets.retain(|asset| match asset {
            Asset::Capture(url) => !is_remote(url),
            Asset::Collider(collider) => collider.url.as_ref().is_some_and(|url| !is_remote(url)),
            Asset::Ordered(order, _) => !order.is_script(),
        });
    }
    assets
}

/// Each order of a space, once for each kind of file that it is named as.
fn ordered(furnishings: &Furnishings, rules: &PublishRules) -> impl Iterator<Item = Asset> {
    let mut named = BTreeSet::new();
    let mut add = |url: &String, kind| named.extend(furnishings.files.get(url).map(|&id| (id, kind)));
    for mut component in furnishings.objects.iter().flat_map(|it| &it.object.components).cloned() {
        let name = component.name.clone();
        for (key, url) in files_of(&mut component) {
            let kind = match (name.as_str(), key) {
                _ if !rules.components.contains(&name) => FileKind::Unused,
                (_, "pictures" | "poster") => FileKind::Picture,
                (_, "sounds") | ("sound", _) => FileKind::Sound,
                ("script", _) => FileKind::Script,
                ("animate" | "body" | "detail" | "trigger", _) => FileKind::Unused,
                _ => FileKind::Any,
            };
            add(url, kind);
        }
    }
    for url in furnishings.voices.iter().flat_map(|voice| voice.subtitles.values()) {
        add(url, FileKind::Subtitles);
    }
    for url in furnishings.dialogues.iter().flat_map(|dialogue| &dialogue.audio) {
        add(url, FileKind::Sound);
    }
    named.extend(furnishings.objects.iter().filter_map(|object| Some((object.form?, FileKind::Any))));
    let used = BTreeSet::from_iter(named.iter().filter(|(_, kind)| *kind != FileKind::Unused).map(|&(id, _)| id));
    named.retain(|(id, kind)| *kind != FileKind::Unused || !used.contains(id));
    named.into_iter().map(|(id, kind)| Asset::Ordered(furnishings.orders[id.0 as usize].clone(), kind))
}
