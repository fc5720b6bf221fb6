//! Validates a space file's objects and builds their definitions. A bad object is reported, and the rest are kept.

use std::collections::BTreeMap;

use enfilade_messages::atlas::plain_path;
use enfilade_messages::definition::{Component, CustomLayer, Lighting, Object, Settings, SpaceFile};
use enfilade_messages::furnishing::{
    AssetId, AssetRequest, ObjectDef, ObjectDefs, ObjectDefsHandle, ObjectId, ObjectState,
};
use enfilade_messages::{Code, Problem};
use serde_json::Value;

use super::space::{Findings, check_transform};
use super::story;
use crate::hash_of;
use crate::limits::{MAX_COMPONENTS, MAX_OBJECTS};

/// The keys, of an object or a component, that name files: one, or a list or a table of them.
pub const FILE_KEYS: [&str; 6] = ["url", "fallbacks", "poster", "fonts", "pictures", "sounds"];

/// Whether a field is one that the space can be walked without.
pub fn is_dispensable(path: &str) -> bool {
    ["customLayers", "cinematics", "voices", "dialogues", "baseLayer.lighting"]
        .iter()
        .any(|start| path.starts_with(start))
}

/// Each URL of a file that an object names, with its key.
pub fn urls_of(Object { url, settings, components, .. }: &mut Object) -> Vec<(String, &mut String)> {
    let mut urls = Vec::from_iter(url.iter_mut().map(|url| ("url".to_owned(), url)));
    urls.extend(urls_in(settings).map(|(key, url)| (key.to_owned(), url)));
    for (index, component) in components.iter_mut().enumerate() {
        urls.extend(files_of(component).map(|(key, url)| (format!("components[{index}].{key}"), url)));
    }
    urls
}

/// The files that a component names, each with its key. A link's `url` is a web page, and is never fetched.
pub fn files_of(Component { name, settings }: &mut Component) -> impl Iterator<Item = (&str, &mut String)> {
    urls_in(settings).filter(move |_| name != "link")
}

fn urls_in(settings: &mut Settings) -> impl Iterator<Item = (&str, &mut String)> {
    settings.iter_mut().filter(|(key, _)| FILE_KEYS.contains(&key.as_str())).flat_map(|(key, value)| {
        let values = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            one => vec![one],
        };
        values
            .into_iter()
            .filter_map(move |value| if let Value::String(url) = value { Some((key.as_str(), url)) } else { None })
    })
}

/// Validates the lighting and the objects that the file itself has, before any import, and resolves their URLs.
pub(super) fn check(found: &mut Findings, space: &mut SpaceFile) {
    if let Some(Lighting { ambient, sun, .. }) = space.base_layer.lighting {
        let is_valid = [ambient.intensity, sun.intensity].iter().all(|intensity| (0.0..=100.0).contains(intensity))
            && sun.direction.try_normalize().is_some();
        found.require(is_valid, "baseLayer.lighting", "an intensity must be from 0 to 100, and a direction not zero");
        if !is_valid {
            space.base_layer.lighting = None;
        }
    }
    for (number, layer) in space.custom_layers.iter_mut().enumerate() {
        for (index, object) in layer.objects.iter_mut().enumerate() {
            let path = format!("customLayers[{number}].objects[{index}]");
            if !check_transform(found, &object.transform, &path) {
                object.transform = Default::default();
            }
            let is_typed = object.kind.is_some() || (object.url.is_none() && object.settings.is_empty());
            found.require(is_typed, &path, "it needs a \"type\", such as \"model\"");
            for (key, url) in urls_of(object) {
                found.resolve(url, format!("{path}.{key}"));
            }
        }
    }
    story::resolve(found, space);
}

/// Gives an id to each of a space's objects and to each asset that they request.
pub(super) fn list(found: &mut Findings, mut space: SpaceFile) -> ObjectDefsHandle {
    story::check(found, &mut space);
    let SpaceFile { custom_layers, cinematics, voices, dialogues, .. } = space;
    let hash = hash_of(&serde_json::json!([custom_layers, cinematics, voices, dialogues]).to_string());
    let mut collector =
        ObjectCollector { all: ObjectDefs { cinematics, ..ObjectDefs::default() }, ..ObjectCollector::default() };
    for (number, CustomLayer { id, awaited, objects }) in custom_layers.into_iter().enumerate() {
        for (index, mut object) in objects.into_iter().enumerate() {
            let path = format!("customLayers[{number}].objects[{index}]");
            let spares = object.spares.take().unwrap_or(0);
            let count = 1 + spares as usize;
            collector.components += count * object.components.len();
            if collector.all.objects.len() + count > MAX_OBJECTS || collector.components > MAX_COMPONENTS {
                let message = format!(
                    "a space may have {MAX_OBJECTS} objects and {MAX_COMPONENTS} components; the rest are left out"
                );
                found.note(Problem::new(Code::TooLarge, message).at(path));
                break;
            } else if object.id.is_empty() {
                object.id = if id.is_empty() { format!("{number}/{index}") } else { format!("{id}/{index}") };
            }
            let original = ObjectId(collector.all.objects.len() as u32);
            let spare =
                |number| Object { id: format!("{}#{number}", object.id), visible: Some(false), ..object.clone() };
            let spares = Vec::from_iter((1..=spares).map(|number| (spare(number), Some(original))));
            for (object, original) in [(object, None)].into_iter().chain(spares) {
                let is_new = !collector.all.names.contains_key(&object.id);
                found.require(is_new, format!("{path}.id"), "an earlier object has it; rename one");
                collector.add(object, found.as_written(&path), awaited, original);
            }
        }
    }
    let spoken = dialogues.iter().flat_map(|dialogue| &dialogue.audio);
    for url in voices.iter().flat_map(|voice| voice.subtitles.values()).chain(spoken) {
        collector.file(url);
    }
    let all = ObjectDefs { voices, dialogues, ..collector.all };
    ObjectDefsHandle { hash: (!all.is_empty()).then_some(hash), contents: all.into() }
}

#[derive(Default)]
struct ObjectCollector {
    all: ObjectDefs,
    /// The id of each asset request, by the request's JSON.
    requests: BTreeMap<String, AssetId>,
    components: usize,
}

impl ObjectCollector {
    fn add(&mut self, mut object: Object, path: String, is_awaited: bool, original: Option<ObjectId>) {
        let form = object.kind.clone().map(|kind| {
            let mut settings = object.settings.clone();
            settings.extend(object.url.clone().map(|url| ("url".to_owned(), url.into())));
            self.request(AssetRequest::Form { kind, settings })
        });
        let files = object.components.iter_mut().flat_map(files_of).map(|(_, url)| self.file(url)).collect();
        self.all.names.entry(object.id.clone()).or_insert(ObjectId(self.all.objects.len() as u32));
        self.all.objects.push(ObjectDef {
            object_state: ObjectState::of(&object),
            object,
            path,
            is_awaited,
            original,
            form,
            files,
        });
    }

    fn file(&mut self, url: &str) -> AssetId {
        let id = self.request(AssetRequest::File(url.to_owned()));
        *self.all.files.entry(url.to_owned()).or_insert(id)
    }

    /// Returns the id of a request. Two spellings of a path share an id, since a server's guests see one file and must
    /// number the assets alike.
    fn request(&mut self, request: AssetRequest) -> AssetId {
        let mut plain = request.clone();
        let tidy = |url: &mut String| *url = plain_path(url).to_string_lossy().into_owned();
        match &mut plain {
            AssetRequest::Form { settings, .. } => {
                for (_, url) in urls_in(settings) {
                    tidy(url);
                }
            }
            AssetRequest::File(url) => tidy(url),
        }
        *self.requests.entry(serde_json::json!(plain).to_string()).or_insert_with(|| {
            self.all.requests.push(request);
            AssetId(self.all.requests.len() as u32 - 1)
        })
    }
}
