//! Where a capture lies, and whether the files around it can be taken for its own.

use std::path::Path;
use std::sync::Arc;

use super::Folder;
use crate::format;
use crate::source::{Archive, Files, extension};

/// The files that stand for the folder of a streamed set or a loose SOG.
const SET_INDEXES: [&str; 2] = ["lod-meta.json", "meta.json"];
/// The stems that trainers, COLMAP and viewers give a capture, less the number of a checkpoint.
const DEFAULT_STEMS: [&str; 6] = ["point_cloud", "splat", "export", "fused", "scene", "index"];

/// A folder in which a capture is a file or, if it is a set of files, a subfolder.
pub(super) struct Location {
    pub folder: Folder,
    name: String,
    /// Whether sidecars in the folder are this capture's: it has a tool's default name, or is the only scan there.
    pub owns_folder: bool,
}

impl Location {
    /// The locations of the capture at `url`, from the innermost: in its zip, in its set's folder, and beside those.
    pub(super) fn all(files: &Arc<dyn Files>, url: &str) -> Vec<Self> {
        let outside = Self::in_source(files, url);
        // A source that lists nothing is not asked for the zip a second time.
        let is_listed_zip = !outside.is_empty() && extension(url) == "zip";
        let mut locations = if is_listed_zip { Self::in_zip(files, url).unwrap_or_default() } else { Vec::new() };
        locations.extend(outside);
        locations
    }

    fn in_zip(files: &Arc<dyn Files>, url: &str) -> Option<Vec<Self>> {
        let archive = Archive::new(files.open(url).ok()?).ok()?;
        let capture = format::capture_in(&archive).ok()?.to_owned();
        let archive: Arc<dyn Files> = Arc::new(archive);
        Some(Self::in_source(&archive, &capture))
    }

    fn in_source(files: &Arc<dyn Files>, url: &str) -> Vec<Self> {
        let path = Path::new(url);
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        if let Some(set) = Folder::at(files, path) {
            return Self::of_set(set);
        }
        match path.parent().and_then(|parent| Folder::at(files, parent)) {
            Some(set) if SET_INDEXES.contains(&name) => Self::of_set(set),
            Some(folder) => vec![Self::new(folder, name)],
            None => Vec::new(),
        }
    }

    fn of_set(set: Folder) -> Vec<Self> {
        let beside = set.parent().map(|parent| {
            let mut location = Self::new(parent, set.name());
            let is_other_set = |other: Folder| other.name() != set.name() && is_set(&other);
            location.owns_folder &= location.has_default_name() || !location.folder.children().any(is_other_set);
            location
        });
        let inside = Self { folder: set, name: String::new(), owns_folder: true };
        std::iter::once(inside).chain(beside).collect()
    }

    fn new(folder: Folder, name: &str) -> Self {
        let mut location = Self { folder, name: name.to_owned(), owns_folder: true };
        let has_other_scans = location.folder.names.iter().any(|other| location.is_other_scan(other));
        location.owns_folder = !has_other_scans || location.has_default_name() || location.is_sparse_cloud();
        location
    }

    pub(super) fn has_default_name(&self) -> bool {
        let stem = stem(&self.name);
        let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let unnumbered = stem.rsplit_once('_').filter(|(_, suffix)| is_number(suffix)).map_or(stem, |(start, _)| start);
        DEFAULT_STEMS.contains(&unnumbered)
    }

    /// Whether the capture is a dataset's own point cloud, and so is in the dataset's frame.
    pub(super) fn is_sparse_cloud(&self) -> bool {
        format::is_sparse_cloud(&self.name)
    }

    /// Whether the file `name` is another scan, rather than this one in another format or its dataset's point cloud.
    fn is_other_scan(&self, name: &str) -> bool {
        let kind = extension(name);
        let is_capture = format::extensions().any(|known| known == kind);
        let is_zip_like_this = kind == "zip" && extension(&self.name) == "zip";
        (is_capture || is_zip_like_this)
            && !name.starts_with('.')
            && !format::is_sparse_cloud(name)
            && stem(name) != stem(&self.name)
    }
}

fn is_set(folder: &Folder) -> bool {
    SET_INDEXES.iter().any(|index| folder.has(index))
}

/// A name without any of its extensions, such as `.compressed.ply`. A dot before a digit, as in a date, begins none.
fn stem(name: &str) -> &str {
    let begins_extension = |dot: &usize| name[dot + 1..].starts_with(char::is_alphabetic);
    let first = name.match_indices('.').map(|(dot, _)| dot).find(begins_extension);
    &name[..first.unwrap_or(name.len())]
}
