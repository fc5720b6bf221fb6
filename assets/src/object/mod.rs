//! Loads a space's objects.
//!
//! An object's `type` is looked up in the library's [`Catalogue`]. Enfilade's own are registered as a host's are:
//!
//! ```
//! use enfilade_assets::Library;
//! use enfilade_assets::object::{Kit, ObjectType};
//! use enfilade_messages::Result;
//! use enfilade_messages::furnishing::Form;
//! use enfilade_messages::model::{Material, Mesh, Model};
//!
//! /// `{"type": "plinth", "height": 1.1}`
//! #[derive(serde::Deserialize)]
//! struct Plinth {
//!     height: f32,
//! }
//!
//! impl ObjectType for Plinth {
//!     fn load(self, _: &mut Kit<'_>) -> Result<Form> {
//!         Ok(Form::Model(Model::plain(Mesh::cuboid([0.4, self.height, 0.4].into()), Material::default())?.into()))
//!     }
//! }
//!
//! let mut library = Library::default();
//! library.catalogue.register::<Plinth>("plinth");
//! ```

#[cfg(feature = "sound")]
mod downmix;
mod file;
mod flat;
mod solid;
#[cfg(feature = "sound")]
mod sound;
mod srt;
#[cfg_attr(not(feature = "text"), path = "no_text.rs")]
mod text;
mod video;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use enfilade_messages::definition::{Settings, Starter};
use enfilade_messages::furnishing::{Asset, AssetInfo, AssetRequest, Form, ObjectDefs, Payload, SceneState};
use enfilade_messages::model::{Model, Texture};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
pub(crate) use solid::MaterialOverride;

use crate::built_in::WithBuiltIn;
use crate::io_threads::overlap;
use crate::parse::suggest;
use crate::source::{Blob, first_of};
use crate::{HAS_OBJECTS, Library, json, model};

#[doc(hidden)]
pub use self::srt::missing_cue;
#[cfg(feature = "text")]
#[doc(hidden)]
pub use self::text::system_font_with;

/// How many asset requests `Library::furnish` loads at once.
const LOAD_THREADS: usize = 8;

/// A type of object. The value is the object's own keys, and objects whose keys are alike are loaded once.
pub trait ObjectType: DeserializeOwned + 'static {
    /// Returns the type's usual keys, for the editor's form.
    fn starter() -> Starter {
        Starter::default()
    }

    /// Loads what the object is drawn as. This runs on a thread of its own, and may block. After an error, the object
    /// is shown as a marked cube.
    fn load(self, kit: &mut Kit<'_>) -> Result<Form>;
}

type LoadFn = fn(Settings, &mut Kit<'_>) -> Result<Form>;

/// The table of object types, and the programs and fonts of this machine that they may use.
#[derive(Clone)]
#[doc(alias = "ObjectTypeRegistry")]
pub struct Catalogue {
    types: Arc<BTreeMap<String, (LoadFn, Starter)>>,
    /// The program that decodes video; by default, `ffmpeg`, wherever the system finds it.
    pub ffmpeg: PathBuf,
    /// Whether text may be set in the system's fonts, where its own and the built-in ones lack a character.
    pub has_system_fonts: bool,
}

impl Default for Catalogue {
    /// Enfilade's own types.
    fn default() -> Self {
        let mut catalogue = Self { types: Arc::default(), ffmpeg: "ffmpeg".into(), has_system_fonts: true };
        if !HAS_OBJECTS {
            return catalogue;
        }
        catalogue.register::<solid::ModelFile>("model");
        catalogue.register::<solid::ShapeObject>("shape");
        catalogue.register::<crate::hyper::Hypersolid>("hypersolid");
        catalogue.register::<solid::SplatObject>("splat");
        catalogue.register::<enfilade_messages::furnishing::Light>("light");
        catalogue.register::<enfilade_messages::furnishing::Particles>("particles");
        catalogue.register::<flat::Image>("image");
        catalogue.register::<flat::Sprite>("sprite");
        catalogue.register::<video::Video>("video");
        catalogue.register::<text::Text>("text");
        catalogue
    }
}

impl Catalogue {
    /// Adds a type, in place of any that has this name.
    pub fn register<T: ObjectType>(&mut self, name: &str) {
        let load: LoadFn = |settings, kit| json::settings::<T>(settings, &mut kit.notes)?.load(kit);
        Arc::make_mut(&mut self.types).insert(name.to_owned(), (load, T::starter()));
    }

    /// Each type's name, and its usual keys.
    #[doc(hidden)]
    pub fn starters(&self) -> impl Iterator<Item = (&str, &Starter)> {
        self.types.iter().map(|(name, (_, starter))| (name.as_str(), starter))
    }
}

/// The context that an [`ObjectType`] loads with.
#[doc(alias = "LoadContext")]
pub struct Kit<'a> {
    library: &'a Library,
    source: CommonKeys,
    notes: Vec<Problem>,
}

/// The keys that every type has.
#[derive(Deserialize)]
struct CommonKeys {
    url: Option<String>,
    #[serde(default)]
    fallbacks: Vec<String>,
}

impl Kit<'_> {
    /// Where files come from.
    pub fn library(&self) -> &Library {
        self.library
    }

    /// The object's `url`, if it has one.
    pub fn url(&self) -> Option<&str> {
        self.source.url.as_deref()
    }

    /// Opens the object's `url` or, if that file is missing, the first of its `fallbacks` that exists.
    pub fn open(&self) -> Result<Blob> {
        let url = self.url().ok_or_else(|| Problem::new(Code::Invalid, "an object of this type needs a \"url\""))?;
        self.library.first_of(url, &self.source.fallbacks)
    }

    /// Reads a glTF, OBJ or FBX file.
    pub fn model(&mut self, file: &Blob) -> Result<Model> {
        model::read(&*self.library.files, file, &mut self.notes)
    }

    /// Reads a PNG, JPEG, WebP, KTX2, TGA or BMP file.
    pub fn picture(&self, file: &Blob) -> Result<Arc<Texture>> {
        let picture = model::picture::read(file).inspect_err(|_| _ = self.library.files.doubt(file.name()))?;
        Ok(picture.with_levels().into())
    }

    /// Warns that the object is shown without some part of it.
    pub fn note(&mut self, message: impl Into<String>) {
        self.notes.push(Problem::new(Code::Degraded, message).in_file(self.url().unwrap_or_default()));
    }
}

/// Fails, naming the key, unless its value is in a range.
pub fn within<T: PartialOrd + std::fmt::Display>(
    key: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    let message = || format!("it must be from {} to {}, not {value}", range.start(), range.end());
    if range.contains(&value) { Ok(()) } else { Err(Problem::new(Code::Invalid, message()).at(key)) }
}

/// Returns a problem if a model has no clip of this name.
#[doc(hidden)]
pub fn missing_clip(info: &AssetInfo, name: &str) -> Option<Problem> {
    let AssetInfo::Form { clips, .. } = info else { return None };
    let message = || format!("the model has no clip {name:?}; {}", suggest(name, clips.iter().map(String::as_str)));
    (!clips.iter().any(|clip| clip.eq_ignore_ascii_case(name))).then(|| Problem::new(Code::Dangling, message()))
}

#[doc(hidden)]
impl Library {
    /// Loads the asset that one request names.
    pub fn asset(&self, request: &AssetRequest) -> Result<Asset> {
        if !HAS_OBJECTS {
            return Err(crate::missing_feature("objects", "objects"));
        }
        let load = || match request {
            AssetRequest::Form { kind, settings } => self.form(kind, settings.clone()),
            AssetRequest::File(url) => file::read(&self.first_of(url, &[])?).map_err(|problem| problem.in_file(url)),
        };
        // Not every decoder has been hardened against a damaged file, and a host's type may have any fault.
        let crashed = || {
            Problem::new(Code::Corrupt, "it is damaged, or its decoder is at fault")
                .in_file(request.url().unwrap_or_default())
        };
        catch_unwind(AssertUnwindSafe(load)).unwrap_or_else(|_| Err(crashed()))
    }

    /// Loads all of a space's assets, several at once, to show the space as its file defines it.
    pub fn furnish(&self, object_defs: &ObjectDefs) -> SceneState {
        let loaded = overlap(&object_defs.requests, LOAD_THREADS, |request| Arc::new(self.asset(request)), || ());
        let assets = object_defs.requests().map(|(id, _)| id).zip(loaded.background).collect();
        SceneState { assets, ..SceneState::default() }
    }

    /// Loads a model by itself, such as an avatar.
    pub fn model_at(&self, url: &str) -> Result<Arc<Model>> {
        match self.asset(&AssetRequest::model(url))?.payload {
            Some(Payload::Form(Form::Model(model))) => Ok(model),
            _ => Err(Problem::new(Code::Unsupported, "it is not a plain model").in_file(url)),
        }
    }

    fn form(&self, kind: &str, mut settings: Settings) -> Result<Asset> {
        let (load, _) = self.catalogue.types.get(kind).ok_or_else(|| {
            let advice = suggest(kind, self.catalogue.types.keys().map(String::as_str));
            Problem::new(Code::Invalid, format!("there is no type {kind:?}; {advice}")).at("type")
        })?;
        let common = ["url", "fallbacks"].into_iter().filter_map(|key| settings.shift_remove_entry(key)).collect();
        let mut kit = Kit { library: self, source: json::settings(common, &mut Vec::new())?, notes: Vec::new() };
        let form = load(settings, &mut kit)?;
        Ok(Asset { info: form.info(), notes: kit.notes, payload: Some(Payload::Form(form)) })
    }

    /// Opens `url` or, if it is missing, the first fallback that exists.
    pub(crate) fn first_of(&self, url: &str, fallbacks: &[String]) -> Result<Blob> {
        first_of(&WithBuiltIn(&*self.files), url, fallbacks)
    }
}
