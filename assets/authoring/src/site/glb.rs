//! Rewrites a binary glTF model with smaller textures. Its geometry is kept byte for byte.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_processing::write::picture::{self, Compressed, Content, Format};
use serde_json::{Value, json};

const WEBP_EXTENSION: &str = "EXT_texture_webp";
/// The keys of a material's maps that hold colours.
const COLOUR_MAPS: [&str; 3] = ["baseColorTexture", "diffuseTexture", "emissiveTexture"];

/// Returns a smaller file, if `original` is a GLB with one buffer, its own, and any picture in that can be compressed.
pub(super) fn compress(original: &[u8]) -> Option<Vec<u8>> {
    let (text, rest) = chunk(original.strip_prefix(b"glTF")?.get(8..)?)?;
    let (binary, _) = chunk(rest)?;
    let mut document: Value = serde_json::from_slice(text).ok()?;
    let is_own_buffer = matches!(items(&document["buffers"]), [buffer] if buffer["uri"].is_null());
    // An extension of a view, such as meshopt's, may refer to the buffer's bytes too.
    let view_bytes = |view: &Value| {
        let bytes = binary.get(index(&view["byteOffset"]).unwrap_or(0)..)?.get(..index(&view["byteLength"])?);
        bytes.filter(|_| view["extensions"].is_null())
    };
    let views: Vec<&[u8]> = items(&document["bufferViews"]).iter().map(view_bytes).collect::<Option<_>>()?;
    if !is_own_buffer || views.iter().map(|view| view.len() as u64).sum::<u64>() > binary.len() as u64 {
        return None;
    }

    let image_views = Vec::from_iter(items(&document["images"]).iter().map(|image| index(&image["bufferView"])));
    let data_views = BTreeSet::from_iter(data_images(&document).filter_map(|image| *image_views.get(image)?));
    let compress_view = |view: usize| {
        let content = if data_views.contains(&view) { Content::Unknown } else { Content::Colours };
        Some((view, picture::compress(views.get(view)?, content)?))
    };
    let distinct_views = BTreeSet::from_iter(image_views.iter().flatten().copied());
    let compressed: BTreeMap<usize, Compressed> = distinct_views.into_iter().filter_map(compress_view).collect();
    if compressed.is_empty() {
        return None;
    }
    for (image, view) in image_views.into_iter().enumerate() {
        if let Some(picture) = view.and_then(|view| compressed.get(&view)) {
            declare_format(&mut document, image, picture.format)?;
        }
    }

    let mut buffer = Vec::new();
    for (view, old_bytes) in views.into_iter().enumerate() {
        let bytes = compressed.get(&view).map_or(old_bytes, |picture| &picture.bytes);
        document["bufferViews"][view]["byteOffset"] = buffer.len().into();
        document["bufferViews"][view]["byteLength"] = bytes.len().into();
        buffer.extend_from_slice(bytes);
        buffer.resize(buffer.len().next_multiple_of(4), 0);
    }
    document["buffers"][0].as_object_mut()?.insert("byteLength".into(), buffer.len().into());
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [version, total, text_size, buffer_size] =
        [2, 28 + text.len() + buffer.len(), text.len(), buffer.len()].map(|number| (number as u32).to_le_bytes());
    let file =
        [b"glTF".as_slice(), &version, &total, &text_size, b"JSON", &text, &buffer_size, b"BIN\0", &buffer].concat();
    (file.len() < original.len()).then_some(file)
}

/// The data of the chunk that some bytes begin with, and what follows it.
fn chunk(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    bytes.get(8..)?.split_at_checked(u32::from_le_bytes(*bytes.first_chunk()?) as usize)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn index(number: &Value) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}

/// The images that some material uses for anything but colours.
fn data_images(document: &Value) -> impl Iterator<Item = usize> {
    let mut textures = Vec::new();
    let mut pending = Vec::from_iter(items(&document["materials"]));
    while let Some(value) = pending.pop() {
        for (key, child) in value.as_object().into_iter().flatten() {
            textures.extend(index(&child["index"]).filter(|_| !COLOUR_MAPS.contains(&key.as_str())));
            pending.push(child);
        }
    }
    let textures = textures.into_iter().map(|texture| &document["textures"][texture]);
    textures
        .flat_map(|texture| [&texture["source"], &texture["extensions"][WEBP_EXTENSION]["source"]])
        .filter_map(index)
}

/// Gives an image its new type. glTF allows WebP only through an extension of each texture that shows it.
fn declare_format(document: &mut Value, image: usize, format: Format) -> Option<()> {
    document["images"][image]["mimeType"] = if format == Format::Webp { "image/webp" } else { "image/jpeg" }.into();
    if format != Format::Webp {
        return Some(());
    }
    for texture in document["textures"].as_array_mut()?.iter_mut().filter(|texture| texture["source"] == image) {
        let texture = texture.as_object_mut()?;
        texture.shift_remove("source");
        texture
            .entry("extensions")
            .or_insert(json!({}))
            .as_object_mut()?
            .insert(WEBP_EXTENSION.into(), json!({ "source": image }));
    }
    for key in ["extensionsUsed", "extensionsRequired"] {
        let names = document.as_object_mut()?.entry(key).or_insert(json!([])).as_array_mut()?;
        if !names.iter().any(|name| name == WEBP_EXTENSION) {
            names.push(WEBP_EXTENSION.into());
        }
    }
    Some(())
}
