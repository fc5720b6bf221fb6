//! Names a packed site's files by the hashes of their contents. Files that refer to each other stay together, in a
//! folder that is named by the hash of them all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use enfilade_assets::Library;
use enfilade_assets::built_in::is_built_in;
use enfilade_assets::source::{extension, is_remote, stem};
use enfilade_messages::Result;
use enfilade_processing::write::picture::{self, Compressed, Content, Format};
use enfilade_processing::write::streamed::StreamedSet;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::glb;
use crate::draft::Drafts;
use crate::publish::{capture_only_zip, url_without_secrets};
use crate::world_source::bake;

/// How many hexadecimal digits of a hash a name has.
const DIGITS: usize = 16;

/// A callback that receives each file: its path in the [folder](super::PackedSite::FOLDER), and its bytes.
pub type Sink<'a> = &'a mut dyn FnMut(&str, &[u8]) -> Result<()>;

/// What is made smaller when files are copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    None,
    /// Pictures, whether they are alone, in a GLB, or beside a model.
    Pictures,
}

pub(super) struct HashedOutput<'a, 's> {
    library: &'a Library,
    sink: Sink<'s>,
    /// The name of each file that has been copied, by the URL that it was copied from.
    names: BTreeMap<String, String>,
}

impl<'a, 's> HashedOutput<'a, 's> {
    pub(super) fn new(library: &'a Library, sink: Sink<'s>) -> Self {
        Self { library, sink, names: BTreeMap::new() }
    }

    /// The name in the site of the file at `url`. A remote file keeps its URL, and a missing file gets a name under
    /// `missing/`.
    pub(super) fn name_of(&self, url: &str) -> String {
        let missing = || {
            if is_remote(url) {
                url_without_secrets(url)
            } else {
                format!("missing/{}.{}", plain(&stem(url)), plain(&extension(url)))
            }
        };
        self.names.get(url).cloned().unwrap_or_else(missing)
    }

    /// Writes a file, and gives its name.
    pub(super) fn put(&mut self, stem: &str, extension: &str, bytes: &[u8]) -> Result<String> {
        let name = format!("{}.{}.{}", plain(stem), &blake3::hash(bytes).to_hex()[..DIGITS], plain(extension));
        (self.sink)(&name, bytes).map(|()| name)
    }

    /// Writes a streamed set in a folder of its own, and gives the name of its index.
    pub(super) fn put_streamed(&mut self, stem: &str, mut set: StreamedSet) -> Result<String> {
        // The index has a hash of each member, so its own hash stands for them all.
        let folder = format!("{}.{}", plain(stem), &blake3::hash(set.index.as_bytes()).to_hex()[..DIGITS]);
        set.write_members(|path, bytes| (self.sink)(&format!("{folder}/{path}"), bytes))?;
        let name = format!("{folder}/{}", StreamedSet::INDEX_NAME);
        (self.sink)(&name, set.index.as_bytes()).map(|()| name)
    }

    /// Copies those of the `named` files that exist. Any other files that were `opened` are copied with the first of
    /// them.
    pub(super) fn copy(
        &mut self,
        named: &[String],
        mut opened: BTreeSet<String>,
        compression: Compression,
    ) -> Result<()> {
        let library = self.library;
        let files =
            Vec::from_iter(named.iter().filter(|url| !is_remote(url)).map(|url| (url, library.open_file(url).ok())));
        opened
            .retain(|name| !is_remote(name) && files.iter().flat_map(|(_, file)| file).all(|file| file.name() != name));
        for (url, file) in files {
            let name = match file {
                _ if self.names.contains_key(url) => continue,
                None if is_built_in(url) => self.put(&stem(url), "spz", &bake(library, url)?)?,
                None => continue,
                Some(file) if opened.is_empty() => {
                    let file = capture_only_zip(&file)?.unwrap_or(file);
                    self.put_single(&stem(url), &extension(file.name()), &file.read_all()?, compression)?
                }
                Some(file) => self.put_family(file.name(), std::mem::take(&mut opened), compression)?,
            };
            self.names.insert(url.clone(), name);
        }
        Ok(())
    }

    /// Writes a file that refers to no other, and gives its name.
    fn put_single(&mut self, stem: &str, extension: &str, bytes: &[u8], compression: Compression) -> Result<String> {
        if compression == Compression::None {
            return self.put(stem, extension, bytes);
        }
        match picture::compress(bytes, Content::Colours) {
            Some(Compressed { format: Format::Jpeg, bytes }) => self.put(stem, "jpg", &bytes),
            Some(Compressed { format: Format::Webp, bytes }) => self.put(stem, "webp", &bytes),
            None => self.put(stem, extension, glb::compress(bytes).as_deref().unwrap_or(bytes)),
        }
    }

    /// Copies `head` and the files that it refers to into one hashed folder, keeping their relative paths. Returns the
    /// new name of `head`.
    fn put_family(&mut self, head: &str, others: BTreeSet<String>, compression: Compression) -> Result<String> {
        let all = Vec::from_iter(std::iter::once(head).chain(others.iter().map(String::as_str)));
        let paths = Vec::from_iter(all.iter().map(|url| PathBuf::from(Drafts::name_of(url))));
        let root = paths[0].ancestors().skip(1).find(|root| paths.iter().all(|path| path.starts_with(root)));
        let inner = |path: &PathBuf| {
            let parts = path.strip_prefix(root.unwrap_or(Path::new(""))).unwrap_or(path).iter();
            Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
        };
        // A compressed picture keeps the name by which its model knows it. Its format is told by its content.
        let mut compressed = BTreeMap::new();
        for url in others.iter().filter(|url| compression == Compression::Pictures && is_named_as_picture(url)) {
            let picture = picture::compress(&self.library.files.open(url)?.read_all()?, Content::Unknown);
            compressed.extend(picture.map(|picture| (url.as_str(), picture.bytes)));
        }
        let read =
            |url: &str| compressed.get(url).cloned().map_or_else(|| self.library.files.open(url)?.read_all(), Ok);
        let mut hasher = blake3::Hasher::new();
        for (url, path) in all.iter().zip(&paths) {
            hasher.update(inner(path).as_bytes()).update(blake3::hash(&read(url)?).as_bytes());
        }
        let folder = format!("{}.{}", plain(&stem(head)), &hasher.finalize().to_hex()[..DIGITS]);
        // Only a URL names the head, so the head can be renamed if its name is not safe in a URL.
        let own = inner(&paths[0]);
        let own = match own.rsplit_once('/') {
            _ if utf8_percent_encode(&own, UNSAFE).to_string() == own => own,
            split => format!(
                "{}index.{}",
                split.map_or(String::new(), |(folders, _)| format!("{folders}/")),
                plain(&extension(head))
            ),
        };
        let names = std::iter::once(own.clone()).chain(paths[1..].iter().map(inner));
        for (url, name) in all.iter().zip(names) {
            (self.sink)(&format!("{folder}/{name}"), &read(url)?)?;
        }
        Ok(format!("{folder}/{own}"))
    }
}

/// A model's buffer could begin as a picture does, so a picture beside a model must also be named as one.
fn is_named_as_picture(url: &str) -> bool {
    matches!(extension(url).as_str(), "bmp" | "jpeg" | "jpg" | "png" | "tga" | "webp")
}

/// The characters that mean one thing in a URL and another in a path.
const UNSAFE: &AsciiSet = &CONTROLS.add(b'#').add(b'?').add(b'%').add(b':').add(b'\\');

/// Reduces text to characters that mean the same in a path and in a URL, on any system.
fn plain(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain: String = Vec::from_iter(words).join("-").to_lowercase().chars().take(48).collect();
    if plain.is_empty() { "file".to_owned() } else { plain }
}

pub(super) fn is_hashed(name: &str) -> bool {
    name.split('.').nth(1).is_some_and(|hash| hash.len() == DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
