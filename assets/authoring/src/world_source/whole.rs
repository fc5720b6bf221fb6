//! Turns a parsed world and its spaces back into files, with all imports inlined and every URL resolved.

use enfilade_assets::parse::urls_of;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{BaseLayer, CustomLayer, FILE_VERSION, Object, SpaceDef, SpaceFile, WorldFile};
use enfilade_messages::furnishing::{AssetRequest, ObjectDef};

/// Rebuilds a world's file, with every layer listed.
pub(crate) fn world_file(atlas: &Atlas) -> WorldFile {
    WorldFile {
        version: Some(FILE_VERSION),
        name: Some(atlas.name.clone()),
        main: Some(atlas.main.clone()),
        layers: atlas.layers().to_vec(),
        corridors: atlas.corridors.clone(),
        avatars: atlas.avatars.clone(),
        ..WorldFile::default()
    }
}

/// Lists the assets that a world names besides its maps, each with the field that holds its URL.
pub(crate) fn requests_in(
    WorldFile { corridors, avatars, .. }: &mut WorldFile,
) -> impl Iterator<Item = (AssetRequest, &mut String)> {
    let sounds =
        corridors.iter_mut().flat_map(|corridor| &mut corridor.sound).map(|url| (AssetRequest::File(url.clone()), url));
    sounds.chain(avatars.values_mut().map(|url| (AssetRequest::model(url), url)))
}

pub(crate) fn space_file(SpaceDef { id, name, layer, object_defs, .. }: &SpaceDef) -> SpaceFile {
    let custom_layer = |run: &[ObjectDef]| CustomLayer {
        id: String::new(),
        awaited: run[0].is_awaited,
        objects: run.iter().map(|object_def| object_def.object.clone()).collect(),
    };
    SpaceFile {
        version: Some(FILE_VERSION),
        id: Some(id.to_string()),
        name: Some(name.clone()),
        base_layer: layer.clone(),
        custom_layers: object_defs.objects.chunk_by(|a, b| a.is_awaited == b.is_awaited).map(custom_layer).collect(),
        cinematics: object_defs.cinematics.clone(),
        voices: object_defs.voices.clone(),
        dialogues: object_defs.dialogues.clone(),
        ..SpaceFile::default()
    }
}

/// Returns every field of a space file that holds a URL, so that the caller can rewrite it.
pub(crate) fn urls_in(
    SpaceFile { base_layer, custom_layers, voices, dialogues, .. }: &mut SpaceFile,
) -> Vec<&mut String> {
    let BaseLayer { splat, colliders, connectors, .. } = base_layer;
    let mut urls = Vec::from_iter(colliders.iter_mut().flatten().flat_map(|collider| &mut collider.url));
    urls.extend(
        splat.iter_mut().flat_map(|splat| splat.levels.iter_mut().map(|level| &mut level.url).chain([&mut splat.url])),
    );
    urls.extend(
        connectors.iter_mut().flat_map(|connector| &mut connector.connector_info.to).flat_map(|link| &mut link.url),
    );
    urls.extend(voices.iter_mut().flat_map(|voice| voice.subtitles.values_mut()));
    urls.extend(dialogues.iter_mut().flat_map(|dialogue| &mut dialogue.audio));
    urls.extend(custom_layers.iter_mut().flat_map(|layer| &mut layer.objects).flat_map(urls_of).map(|(_, url)| url));
    urls.retain(|url| !url.is_empty());
    urls
}

/// Lists the files that an asset request names. Those files may name others.
pub(crate) fn named_by(request: &AssetRequest) -> Vec<String> {
    match request.clone() {
        AssetRequest::Form { settings, .. } => {
            urls_of(&mut Object { settings, ..Object::default() }).into_iter().map(|(_, url)| url.clone()).collect()
        }
        AssetRequest::File(url) => vec![url],
    }
}
