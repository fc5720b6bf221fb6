//! The asset loader. It reads a target as an atlas, a layer's map as a space definition, and that as a place.

use std::path::PathBuf;
use std::sync::Arc;

use derive_setters::Setters;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{DEMO, SpaceDef, Target};
use enfilade_messages::event::Stage;
use enfilade_messages::splat::{LodTree, SplatCloud};
use enfilade_messages::{Code, Problem, Result};

use crate::built_in::{WithBuiltIn, is_built_in};
use crate::cache::{Cacheable, Reader, Writer, cached};
use crate::format::Capture;
use crate::format::sniff::{self, Kind};
use crate::format::sog::set::Set;
use crate::hints::Hints;
use crate::lod::{self, MergedLods};
use crate::object::Catalogue;
use crate::source::{Blob, Disk, Files, extension, is_folder, is_remote, world_file_in};
use crate::streamed::Stream;
use crate::{Answers, built_in, parse, quantise};

/// A callback that receives the share of a stage that is done. Returning an error cancels the load.
pub type Progress<'a> = &'a dyn Fn(Stage, f32) -> Result<()>;

/// The asset loader, which reads worlds, spaces, captures and objects from its files.
#[derive(Clone, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "AssetLoader")]
pub struct Library {
    /// The source that opens URLs.
    pub files: Arc<dyn Files>,
    /// A folder to keep generated colliders, merged levels of detail and the built-in world in.
    pub cache: Option<PathBuf>,
    /// The types of object.
    pub catalogue: Catalogue,
    /// What the user has said about bare captures, which is used in place of detection.
    #[doc(hidden)]
    #[setters(skip)]
    pub answers: Answers,
}

impl Default for Library {
    /// The local disk, with no cache.
    fn default() -> Self {
        Self { files: Arc::new(Disk), cache: None, catalogue: Catalogue::default(), answers: Answers::default() }
    }
}

/// A packed capture, and what was learnt in decoding it.
#[doc(hidden)]
pub struct Packed {
    pub cloud: SplatCloud,
    pub dropped: usize,
    pub hints: Hints,
}

impl Cacheable for Packed {
    fn write(&self, out: &mut Writer) -> std::io::Result<()> {
        out.value(&(self.dropped, &self.hints))?;
        self.cloud.write(out)
    }

    fn read(from: &mut Reader) -> Option<Self> {
        let (dropped, hints) = from.value()?;
        Some(Self { cloud: SplatCloud::read(from)?, dropped, hints })
    }
}

impl Library {
    /// Reads a target as a world, and fails on its first error. No layer's map is read.
    pub fn atlas(&self, target: &Target) -> Result<Atlas> {
        self.files.renew();
        let (mut atlas, notes) = parse::atlas(self, &self.open(&target.url)?, target)?.into_result()?;
        atlas.notes = notes;
        Ok(atlas)
    }
}

#[doc(hidden)]
impl Library {
    /// Reads the text of a world file as if it had been found at `url`. No map is read.
    pub fn atlas_in(url: &str, text: &str, target: &Target) -> Result<Atlas> {
        let (mut atlas, notes) = parse::world(&Blob::from_vec(url, text.into()), target)?.into_result()?;
        atlas.notes = notes;
        Ok(atlas)
    }

    /// Reads a space file, a La-Fabrik map or a bare capture, and fails on its first error. An error in an object or in
    /// the story is only a warning.
    pub fn space_def(&self, map: &Target) -> Result<SpaceDef> {
        let mut text = parse::space_def(self, &self.open(&map.url)?, map)?;
        let downgrade =
            |problem: Problem| if parse::is_dispensable(&problem.path) { problem.into_warning() } else { problem };
        text.problems = text.problems.into_iter().map(downgrade).collect();
        let (mut space_def, notes) = text.into_result()?;
        if space_def.bare {
            space_def.target.overrides = self.overrides_with_answer(map)?;
        }
        Ok(SpaceDef { notes, ..space_def })
    }

    /// Opens a splat file. [`DEMO`] is the built-in world's first space.
    pub fn capture(&self, url: &str) -> Result<Capture> {
        built_in::capture(url).map_or_else(|| Capture::open(self.files.clone(), url), Ok)
    }

    /// Fails, after reading next to nothing, if a file is missing or is no capture at all.
    pub fn probe(&self, url: &str) -> Result<()> {
        if is_built_in(url) {
            return Ok(());
        }
        sniff::kind(&self.files.open(url)?).map(drop).map_err(|problem| problem.in_file(url))
    }

    /// Opens every file that a capture is made of, and decodes none.
    pub fn open_all_of(&self, url: &str) -> Result<()> {
        let file = self.files.open(url)?;
        match sniff::kind(&file)? {
            Kind::StreamedSog => {
                // A missing member loses only its own detail, so its error is ignored.
                let Set { urls, environment, .. } = Set::read(&file)?;
                for member in urls.iter().chain(&environment) {
                    _ = self.capture(member);
                }
                Ok(())
            }
            Kind::Capture(format) if !format.has_siblings => Ok(()),
            Kind::Capture(_) | Kind::Zip | Kind::Space | Kind::World | Kind::Fabrik | Kind::Rust4d => {
                self.capture(url).map(drop)
            }
        }
    }

    /// Decodes and packs a splat file, and nothing more.
    pub fn splats(&self, url: &str, progress: Progress<'_>) -> Result<SplatCloud> {
        Ok(self.quantise(url, progress)?.cloud)
    }

    /// Loads the splats from which a bare capture's orientation and colliders are found, and the hints about its frame.
    pub fn splats_to_stand_on(&self, url: &str, notes: &mut Vec<Problem>) -> Result<(SplatCloud, Hints)> {
        let packed = self.floor(url)?;
        Ok((packed.cloud, self.with_sidecars(url, packed.hints, notes)))
    }

    /// Decodes and packs a capture or, of a streamed set, the level that the floor is found from.
    pub fn floor(&self, url: &str) -> Result<Packed> {
        let no_progress = &|_, _| Ok(());
        match self.stream_at(url)? {
            Some(stream) => stream.floor(self, true, no_progress),
            None => self.quantise(url, no_progress),
        }
    }

    pub(crate) fn quantise(&self, url: &str, progress: Progress<'_>) -> Result<Packed> {
        let key = (env!("CARGO_PKG_VERSION"), built_in::VERSION, url);
        cached(self.cache_folder("demo").filter(|_| is_built_in(url)), &key, || {
            quantise::packed(&self.capture(url)?, progress)
        })
    }

    /// Opens a splat file to be drawn. A streamed set brings its own levels of detail, and only the coarsest is read.
    /// Any other capture is read whole and, if `wants_lods`, given merged ones.
    pub fn lod_tree(&self, url: &str, wants_lods: bool, progress: Progress<'_>) -> Result<LodTree> {
        let library = &self.keeping_open(url);
        match library.stream_at(url)? {
            Some(stream) => stream.lod_tree(library, progress),
            None if wants_lods => {
                self.with_levels(library.splats(url, progress)?.into(), &|done| progress(Stage::Level, done))
            }
            None => Ok(Arc::new(library.splats(url, progress)?).into()),
        }
    }

    /// Builds merged LODs for a cloud, or reads them from the cache. `progress` receives the share that is done.
    pub fn with_levels(&self, cloud: Arc<SplatCloud>, progress: &dyn Fn(f32) -> Result<()>) -> Result<LodTree> {
        if cloud.parts.len() < 2 {
            return Ok(cloud.into());
        }
        let lod = cached(self.cache_folder("levels"), &(lod::BUILDER_VERSION, cloud.hash), || {
            MergedLods::build(&cloud, progress)
        })?;
        Ok(lod.over(cloud))
    }

    pub(crate) fn stream_at(&self, url: &str) -> Result<Option<Stream>> {
        if url == DEMO || is_built_in(url) { Ok(None) } else { self.stream(url) }
    }

    /// The part of the cache that has this name.
    pub(crate) fn cache_folder(&self, name: &str) -> Option<PathBuf> {
        self.cache.as_ref().map(|folder| folder.join(name))
    }

    /// Opens a world's or a space's own file.
    pub fn open(&self, url: &str) -> Result<Blob> {
        if is_remote(url) && extension(url).is_empty() { self.open_folder_or_file(url) } else { self.open_file(url) }
    }

    /// Opens a file of the built-in world or of the library's source.
    pub fn open_file(&self, url: &str) -> Result<Blob> {
        WithBuiltIn(&*self.files).open(url)
    }

    /// Opens a remote URL that may name a folder. A folder shows itself by a trailing slash, by a redirect to one, or
    /// only by there being no such file.
    fn open_folder_or_file(&self, url: &str) -> Result<Blob> {
        let index_of = |folder: &str| self.files.open(&world_file_in(folder));
        match (!is_folder(url)).then(|| self.files.open(url)) {
            None => index_of(url),
            Some(Ok(file)) if is_folder(file.name()) => index_of(file.name()),
            // S3 refuses a key that is missing, unless the bucket may be listed.
            Some(Err(problem)) if matches!(problem.code, Code::Unreadable | Code::Refused) && !url.contains('?') => {
                index_of(url).map_err(|other| if other.code.may_pass() { other } else { problem })
            }
            Some(file) => file,
        }
    }
}
