//! Finds everything in a world that is made of files.

use std::collections::BTreeSet;

use enfilade_assets::parse::files_of;
use enfilade_assets::source::is_remote;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{Collider, SpaceDef};
use enfilade_messages::furnishing::{AssetRequest, ObjectDefs};

use super::{Audience, PublishRules};
use crate::world_source::{TrimmedCapture, whole};

/// Something in a world that is made of files.
#[derive(Clone)]
pub(crate) enum Resource {
    /// A space's capture, or one of its lighter levels, by its URL.
    Capture(String),
    Collider(Collider),
    /// What an object, a component, a story or a world's own file names. The kind counts only for a plain file.
    Requested(AssetRequest, FileKind),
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

/// The resources that a world's own file names, besides its maps.
pub(super) fn of_world(atlas: &Atlas) -> Vec<Resource> {
    let mut world = whole::world_file(atlas);
    whole::requests_in(&mut world).map(|(request, _)| Resource::Requested(request, FileKind::Sound)).collect()
}

/// The resources of a space that an audience needs.
pub(super) fn of_space(space_def: &SpaceDef, rules: &PublishRules, audience: Audience) -> Vec<Resource> {
    let layer = &space_def.layer;
    let mut resources = Vec::from_iter(requested(&space_def.object_defs, rules));
    resources.extend(layer.colliders.iter().flatten().cloned().map(Resource::Collider));
    resources.extend(layer.splat.iter().map(|splat| Resource::Capture(splat.url.clone())));
    // A site gets levels that are made afresh, and its visitors run the scripts and fetch nothing of the capture from elsewhere.
    if audience == Audience::Guests {
        resources.extend(
            layer.splat.iter().flat_map(|splat| &splat.levels).map(|level| Resource::Capture(level.url.clone())),
        );
        resources.retain(|resource| match resource {
            // Guests fetch a capture on the network themselves, unless they would get splats that have been taken out.
            Resource::Capture(url) => !is_remote(url) || TrimmedCapture::of(layer, url).is_some(),
            Resource::Collider(collider) => collider.url.as_ref().is_some_and(|url| !is_remote(url)),
            Resource::Requested(request, _) => !request.is_script(),
        });
    }
    resources
}

/// Lists each asset request of a space, once for each kind of file that it is named as.
fn requested(object_defs: &ObjectDefs, rules: &PublishRules) -> impl Iterator<Item = Resource> {
    let mut named = BTreeSet::new();
    let mut add = |url: &String, kind| named.extend(object_defs.files.get(url).map(|&id| (id, kind)));
    for mut component in object_defs.objects.iter().flat_map(|it| &it.object.components).cloned() {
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
    for url in object_defs.voices.iter().flat_map(|voice| voice.subtitles.values()) {
        add(url, FileKind::Subtitles);
    }
    for url in object_defs.dialogues.iter().flat_map(|dialogue| &dialogue.audio) {
        add(url, FileKind::Sound);
    }
    named.extend(object_defs.objects.iter().filter_map(|object| Some((object.form?, FileKind::Any))));
    let used = BTreeSet::from_iter(named.iter().filter(|(_, kind)| *kind != FileKind::Unused).map(|&(id, _)| id));
    named.retain(|(id, kind)| *kind != FileKind::Unused || !used.contains(id));
    named.into_iter().map(|(id, kind)| Resource::Requested(object_defs.requests[id.0 as usize].clone(), kind))
}
