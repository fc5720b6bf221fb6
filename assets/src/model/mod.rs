//! Loads models from glTF, OBJ and FBX files.

mod bump;
#[cfg(feature = "fbx")]
mod fbx;
#[cfg(feature = "compressed-models")]
mod ktx2;
mod merge;
mod mtl;
pub(crate) mod obj;
pub(crate) mod picture;
mod polygon;
mod uv_layout;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use enfilade_messages::model::{Alpha, MapCoordinates, Model, Part, Rig, Texture};
use enfilade_messages::{Code, Problem, Result};
pub(crate) use merge::PlacedMap;
pub(crate) use uv_layout::{MapSource, UvLayout};

use crate::gltf::Gltf;
use crate::limits::{self, MAX_MODEL_BYTES};
use crate::source::{Blob, Files, extension, sibling};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Gltf,
    Fbx,
    Obj,
}

impl Format {
    pub(crate) fn of(file: &Blob) -> Result<Self> {
        limits::file_size(file.size(), MAX_MODEL_BYTES, "a model")?;
        let head = file.head(1024)?;
        let text = enfilade_files::text::lossy(&head);
        let not_one = |message| Err(Problem::new(Code::NotACapture, message));
        match text.trim_start() {
            _ if head.is_empty() => Err(Problem::new(Code::Empty, "the file is empty; copy or download it again")),
            text if text.starts_with("glTF") || text.starts_with('{') => Ok(Self::Gltf),
            text if text.starts_with("Kaydara FBX") || text.starts_with("; FBX") => Ok(Self::Fbx),
            text if text.starts_with("version https://git-lfs") => {
                not_one("it is a Git LFS pointer, not the model; run `git lfs pull`")
            }
            text if text.starts_with('<') => {
                not_one("it is a web page or XML, not a model; download the raw file, or export glTF")
            }
            text if text.contains('\0') => not_one("it is not a glTF, OBJ or FBX model, or it was damaged"),
            _ if extension(file.name()) == "fbx" => Ok(Self::Fbx),
            _ => Ok(Self::Obj),
        }
    }
}

/// Reads a model, and adds to `notes` whatever had to be left out of it.
pub(crate) fn read(files: &dyn Files, file: &Blob, notes: &mut Vec<Problem>) -> Result<Model> {
    let mut loader = ModelLoader {
        files,
        name: file.name(),
        notes,
        textures: BTreeMap::new(),
        with_alpha_channel: BTreeSet::new(),
        used_bytes: 0,
        transient_failure: None,
    };
    let model = Format::of(file).and_then(|format| match format {
        Format::Gltf => Gltf::open(files, file)?.into_model(&mut loader),
        #[cfg(feature = "fbx")]
        Format::Fbx => fbx::read(file, &mut loader),
        #[cfg(not(feature = "fbx"))]
        Format::Fbx => Err(crate::missing_feature("FBX", "fbx")),
        Format::Obj => obj::read(file, &mut loader),
    });
    model.map_err(|problem| problem.in_file(file.name()))
}

/// Chooses an alpha mode for a format that states none.
fn alpha_of(opacity: f32, colour_map: Option<&Texture>) -> Alpha {
    match colour_map {
        _ if opacity < 1.0 => Alpha::Blend,
        Some(map) if !map.is_opaque() => Alpha::Mask(0.5),
        _ => Alpha::Opaque,
    }
}

pub(crate) fn in_memory(file: &Blob) -> Result<Blob> {
    Ok(Blob::from_vec(file.name(), file.read_all()?))
}

/// What tells a model's textures apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TextureKey {
    /// What warnings call the picture. No other picture of the model has this name.
    pub name: String,
    pub is_pixelated: bool,
    /// A picture with a longer side than this is halved until it fits.
    pub max_side: u32,
}

impl TextureKey {
    pub(crate) fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_pixelated: false, max_side: Texture::LARGEST }
    }
}

/// What the readers of all formats share: a limit on memory, textures that are decoded once, and warnings.
pub(crate) struct ModelLoader<'a> {
    files: &'a dyn Files,
    name: &'a str,
    notes: &'a mut Vec<Problem>,
    textures: BTreeMap<TextureKey, Option<Arc<Texture>>>,
    /// The addresses of the textures whose files have an alpha channel, even one that is opaque throughout.
    with_alpha_channel: BTreeSet<*const Texture>,
    used_bytes: u64,
    /// Why a texture is missing, if another attempt might bring it.
    transient_failure: Option<Problem>,
}

impl ModelLoader<'_> {
    /// Adds `count` values of `T` to the memory used, and fails past the limit. A count of 0 only checks the limit.
    pub(crate) fn count_memory<T>(&mut self, count: usize) -> Result<()> {
        self.used_bytes += (count * size_of::<T>()) as u64;
        limits::decoded(self.used_bytes)
    }

    /// Warns, once, that something is left out.
    pub(crate) fn note(&mut self, message: impl Into<String>) {
        const MAX_NOTES: usize = 20;
        let note = Problem::new(Code::Degraded, message).in_file(self.name);
        if self.notes.len() < MAX_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Returns the texture with this key, decoding it on first use. A failure gives a warning and `None`, since a model
    /// is still worth showing without a texture.
    pub(crate) fn texture(
        &mut self,
        key: TextureKey,
        open: impl FnOnce(&dyn Files) -> Result<Blob>,
    ) -> Option<Arc<Texture>> {
        if let Some(known) = self.textures.get(&key) {
            return known.clone();
        }
        let file = self.count_memory::<u8>(0).and_then(|()| open(self.files));
        let read = |file: Blob| {
            let texture = picture::decode(&file);
            // A picture that is a part of the model, or of its buffer, goes by that file's name.
            if texture.is_err() && file.name() != self.name && !file.is_part() {
                self.files.doubt(file.name());
            }
            texture
        };
        let decoded = file.and_then(read);
        let has_alpha_channel = decoded.as_ref().is_ok_and(|decoded| decoded.has_alpha_channel);
        let texture = decoded
            .map(|decoded| decoded.texture.halved_to(key.max_side).with_levels().with_is_pixelated(key.is_pixelated));
        // A texel takes 4 bytes, which is counted as 6 to cover the mipmaps.
        self.used_bytes += texture.as_ref().map_or(0, |texture| 6 * texture.size().as_u64vec2().element_product());
        let texture = texture.map(Arc::new).map_err(|problem| {
            let name = &key.name;
            self.note(format!("its texture, {name}, is left out, and its base colour stands in: {}", problem.message));
            self.transient_failure = self.transient_failure.take().or(problem.code.may_pass().then_some(problem));
        });
        if has_alpha_channel {
            self.with_alpha_channel.extend(texture.as_ref().map(Arc::as_ptr));
        }
        self.textures.entry(key).or_insert(texture.ok()).clone()
    }

    /// Converts a bump map to a normal map, unless it already is one.
    fn normal_map(&mut self, bump_map: Arc<Texture>) -> Option<Arc<Texture>> {
        if bump::holds_normals(&bump_map) {
            return Some(bump_map);
        }
        // A texture is decoded once and then kept, so its address tells it from the others.
        let key = TextureKey::named(format!("the normals of {:p}", Arc::as_ptr(&bump_map)));
        if !self.textures.contains_key(&key) {
            self.count_memory::<[u8; 6]>(bump_map.size().element_product() as usize).ok()?;
        }
        self.textures.entry(key).or_insert_with(|| Some(bump::normals_of(&bump_map).into())).clone()
    }

    /// Adds a map to a layout. A map that needs a third UV set is left out, with a warning.
    pub(crate) fn place_map<S: Clone + PartialEq>(
        &mut self,
        layout: &mut UvLayout<S>,
        map: &MapSource<S>,
    ) -> Option<MapCoordinates> {
        let coordinates = layout.add(map);
        if coordinates.is_none() {
            self.note("a material may use two sets of texture coordinates, so a map that uses a third is left out");
        }
        coordinates
    }

    /// Loads the texture that an OBJ or FBX file names. The path is often one on its maker's machine, so the bare file
    /// name is also tried, beside the model and in `textures/`.
    fn texture_at(&mut self, path: &str, max_side: u32) -> Option<Arc<Texture>> {
        let base = self.name;
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let is_relative = !path.starts_with(['/', '\\']) && !path.contains(':');
        self.texture(TextureKey { max_side, ..TextureKey::named(path) }, |files| {
            let mut paths = is_relative
                .then(|| path.replace('\\', "/"))
                .into_iter()
                .chain([name.into(), format!("textures/{name}")]);
            let open = |path: String| files.open(&sibling(base, &path)?);
            let first = open(paths.next().unwrap_or_default());
            paths.fold(first, |found, path| found.or_else(|problem| open(path).map_err(|_| problem)))
        })
    }

    /// Builds the model. Fails if it is over the limits, or if a texture failed in a way that a retry might mend.
    pub(crate) fn assemble(&mut self, parts: Vec<Part>, rig: Rig) -> Result<Model> {
        if let Some(problem) = self.transient_failure.take() {
            return Err(problem);
        }
        self.count_memory::<u8>(0)?;
        let drawn = |part: &Part| part.mesh.triangles().len().max(part.mesh.vertices().len() / 3) as u64;
        limits::triangle_count(parts.iter().map(drawn).sum())?;
        Model::new(parts, rig)
    }
}
