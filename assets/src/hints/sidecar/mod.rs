//! Sidecars: the files that other tools leave near a capture, with its training cameras or its first view.
//!
//! The search goes through folder listings and opens only files that are listed. A source that cannot list a folder,
//! such as a web server, is therefore never asked for a file that may not exist.

mod colmap;
mod folder;
mod location;
mod nerfstudio;
mod supersplat;
mod trainer;

use std::path::Path;

use enfilade_messages::{Code, Problem, Result};
use folder::Folder;
use glam::DAffine3;
use location::Location;

use super::{CameraPose, Exporter, Hints, UpSource};
use crate::Library;
use crate::format::corrupt;
use crate::source::{Blob, extension};

impl Library {
    /// Adds what the files beside the capture at `url` say to the hints that its own file gave. A sidecar that is
    /// damaged adds a warning to `notes` instead.
    pub fn with_sidecars(&self, url: &str, embedded: Hints, notes: &mut Vec<Problem>) -> Hints {
        // Converters to glTF or to a left-handed frame move the splats out of the frame that any sidecar is in.
        let is_reframed = embedded.space_from_file.is_some() || matches!(extension(url).as_str(), "glb" | "gltf");
        let is_single_photo = embedded.first_view.is_some();
        if is_reframed || is_single_photo {
            return embedded;
        }
        let mut hints = embedded;
        for location in Location::all(&self.files, url) {
            if hints.cameras.is_empty() {
                hints.cameras = or_warn(training_cameras(&location, hints.exporter), notes);
            }
            if hints.first_view.is_none() && location.owns_folder {
                hints.first_view = or_warn(supersplat::first_view(&location.folder), notes);
            }
        }
        // Whoever chose that view saw the capture in a viewer with a fixed up, and published it so.
        if hints.first_view.is_some() && hints.up_source < UpSource::Declared {
            hints.up = supersplat::UP;
            hints.up_source = UpSource::Exporter;
        }
        hints
    }

    /// Takes the poses in a dataset's `transforms.json` to the file frame of a capture that was trained from it. Only
    /// nerfstudio changes frame, and if its record of that is missing, a warning is added to `notes`.
    pub fn file_from_dataset(&self, capture: &str, transforms: &Blob, notes: &mut Vec<Problem>) -> Result<DAffine3> {
        let exporter = self.capture(capture)?.header.hints.exporter;
        let locations = Location::all(&self.files, capture);
        let mut own =
            locations.iter().filter(|location| !location.is_sparse_cloud() && exporter != Some(Exporter::Brush));
        let run = own.find_map(|location| nerfstudio::Run::find(location, exporter));
        let dataset = Path::new(transforms.name()).parent().and_then(|folder| Folder::at(&self.files, folder));
        if let Some((run, dataset)) = run.zip(dataset) {
            return run.model_from_saved(&dataset, transforms);
        }
        if exporter == Some(Exporter::Nerfstudio) {
            let message = "nerfstudio moves and scales a dataset, so these cameras may be in another frame than the \
                           capture; put its run's dataparser_transforms.json beside the capture";
            notes.push(Problem::new(Code::Mismatched, message).in_file(transforms.name()));
        }
        Ok(DAffine3::IDENTITY)
    }
}

/// The cameras of the first sidecar that is found. What a trainer wrote comes before the dataset that it read.
fn training_cameras(location: &Location, exporter: Option<Exporter>) -> Result<Vec<CameraPose>> {
    let cameras = trainer::cameras(location)?;
    if !cameras.is_empty() || !location.owns_folder {
        return Ok(cameras);
    }
    let folder = &location.folder;
    if exporter == Some(Exporter::Brush) {
        return brush_cameras(folder);
    }
    if !location.is_sparse_cloud() {
        let exported = nerfstudio::exported_cameras(folder)?;
        if !exported.is_empty() {
            return Ok(exported);
        }
        if let Some(run) = nerfstudio::Run::find(location, exporter) {
            return run.cameras(folder);
        }
    }
    if exporter == Some(Exporter::Nerfstudio) {
        // Without the run's own transform, nothing relates the dataset's frame to the export's.
        return Ok(Vec::new());
    }
    let cameras = nerfstudio::dataset_cameras(folder)?;
    if cameras.is_empty() { colmap::cameras(folder) } else { Ok(cameras) }
}

/// Brush keeps its dataset's frame, prefers COLMAP's model to a `transforms.json`, and exports to `DATASET_exports`.
fn brush_cameras(exports: &Folder) -> Result<Vec<CameraPose>> {
    let sibling = exports.name().strip_suffix("_exports").and_then(|name| exports.parent()?.child(name));
    let dataset = sibling.as_ref().unwrap_or(exports);
    let cameras = colmap::cameras(dataset)?;
    if cameras.is_empty() { nerfstudio::dataset_cameras(dataset) } else { Ok(cameras) }
}

/// Returns what was read. An error becomes a warning in `notes`, and gives the default.
fn or_warn<T: Default>(read: Result<T>, notes: &mut Vec<Problem>) -> T {
    read.unwrap_or_else(|problem| {
        let message = format!("{}; the capture is opened without these cameras", problem.message);
        notes.push(problem.with_message(message).into_warning());
        T::default()
    })
}

/// The error for a camera whose numbers are no pose.
fn invalid_pose(field: String) -> Problem {
    corrupt("it is not a camera's pose").at(field)
}
