//! The folder of a training run, `outputs/EXPERIMENT/METHOD/TIMESTAMP`, which relates an export to its dataset.

use std::path::PathBuf;

use enfilade_messages::Result;
use glam::{DAffine3, DMat3, DVec3};
use serde::Deserialize;

use super::{Transforms, open_transforms, poses};
use crate::format::corrupt;
use crate::hints::sidecar::{Folder, Location, colmap};
use crate::hints::{CameraPose, Exporter, affine_from_rows};
use crate::source::Blob;
use crate::{json, limits};

const DATAPARSER_FILE: &str = "dataparser_transforms.json";
/// How many folders lie between a run and the folder that `ns-train` was started in.
const RUN_DEPTH: usize = 4;
/// The `applied_transform` of a dataset that was made from a COLMAP model before that key existed.
const LEGACY_SAVED_FROM_ORIGINAL: DMat3 = DMat3::from_cols(DVec3::Y, DVec3::X, DVec3::NEG_Z);

/// A `dataparser_transforms.json`. The scale is applied after the transform.
#[derive(Deserialize)]
struct Dataparser {
    transform: Vec<[f64; 4]>,
    scale: f64,
}

/// A folder that has a `dataparser_transforms.json`.
pub struct Run(Folder);

impl Run {
    /// The run that the capture was exported from.
    pub fn find(location: &Location, exporter: Option<Exporter>) -> Option<Self> {
        let is_run = |folder: &Folder| folder.has(DATAPARSER_FILE);
        if is_run(&location.folder) {
            return Some(Self(location.folder.clone()));
        }
        // Point clouds, and splats from before version 1.1.5, do not name their exporter.
        if exporter != Some(Exporter::Nerfstudio) && !location.has_default_name() {
            return None;
        }
        let nearby: Vec<Folder> = location.folder.ancestors().take(3).collect();
        if let Some(run) = nearby.iter().find(|folder| is_run(folder)) {
            return Some(Self(run.clone()));
        }
        // The viewer suggests `exports/KIND`, beside `outputs`. Nothing there names the run, so there must be just one.
        let exports = nearby.iter().find(|folder| folder.name() == "exports")?;
        let mut folders = vec![exports.parent()?.child("outputs")?];
        for _ in 1..RUN_DEPTH {
            folders = folders.iter().flat_map(Folder::children).collect();
        }
        folders.retain(is_run);
        let [only] = folders.try_into().ok()?;
        Some(Self(only))
    }

    /// The training cameras in the model frame, from a dataset in `beside`, in the run, or where the run says.
    pub fn cameras(&self, beside: &Folder) -> Result<Vec<CameraPose>> {
        let Some(model_from_original) = self.model_from_original()? else { return Ok(Vec::new()) };
        let configured = self.configured_dataset();
        for dataset in [beside, &self.0].into_iter().chain(&configured) {
            let cameras = model_cameras(dataset, model_from_original)?;
            if !cameras.is_empty() {
                return Ok(cameras);
            }
        }
        Ok(Vec::new())
    }

    /// Takes the poses in the `transforms.json` of a `dataset` to the model frame.
    pub fn model_from_saved(&self, dataset: &Folder, file: &Blob) -> Result<DAffine3> {
        let model_from_original = self.model_from_original()?.unwrap_or_default();
        model_from_saved(dataset, file, &json::read(file)?, model_from_original)
    }

    fn model_from_original(&self) -> Result<Option<DAffine3>> {
        let Some(file) = self.0.open(DATAPARSER_FILE)? else { return Ok(None) };
        let Dataparser { transform, scale } = json::read(&file)?;
        let transform = affine_from_rows(&transform)
            .filter(|transform| transform.matrix3.determinant().is_normal() && scale > 0.0)
            .ok_or_else(|| corrupt("it needs a 3×4 transform and a positive scale").in_file(file.name()))?;
        Ok(Some(DAffine3::from_scale(DVec3::splat(scale)) * transform))
    }

    /// The dataset that the run's `config.yml` names, if it is still there.
    fn configured_dataset(&self) -> Option<Folder> {
        let file = self.0.open("config.yml").ok()??;
        let config = json::text(&file.head(limits::MAX_TEXT_BYTES).ok()?).ok()?;
        let mut path = data_path(&config)?;
        if path.extension().is_some_and(|extension| extension == "json") {
            path.pop();
        }
        let base = if path.is_absolute() { self.0.clone() } else { self.0.ancestors().nth(RUN_DEPTH)? };
        base.join(&path)
    }
}

/// The first `data` path in a `config.yml`, where PyYAML has dumped it as a tagged list of its parts.
fn data_path(config: &str) -> Option<PathBuf> {
    let mut lines = config.lines().map(str::trim);
    lines.find(|line| line.starts_with("data:") && line.contains("pathlib") && !line.ends_with("[]"))?;
    let parts = lines.map_while(|line| line.strip_prefix("- "));
    let path: PathBuf = parts.map(|part| part.trim_matches(['\'', '"'])).collect();
    // Listing a network share would send the user's credentials to whichever host the file names.
    let is_share = path.to_str()?.replace('\\', "/").starts_with("//");
    (!is_share).then_some(path)
}

/// The cameras of `dataset`, in the model frame.
fn model_cameras(dataset: &Folder, model_from_original: DAffine3) -> Result<Vec<CameraPose>> {
    let Some(file) = open_transforms(dataset)? else {
        let cameras = colmap::cameras(dataset)?;
        return Ok(cameras.iter().filter_map(|camera| camera.transformed(model_from_original)).collect());
    };
    let transforms: Transforms = json::read(&file)?;
    poses(&file, &transforms.frames, model_from_saved(dataset, &file, &transforms, model_from_original)?)
}

fn model_from_saved(
    dataset: &Folder,
    file: &Blob,
    Transforms { applied_transform, applied_scale, .. }: &Transforms,
    model_from_original: DAffine3,
) -> Result<DAffine3> {
    let saved_from_original = match applied_transform {
        Some(rows) => affine_from_rows(rows)
            .ok_or_else(|| corrupt("it needs three rows").at("applied_transform").in_file(file.name()))?,
        None if dataset.child("colmap").is_some_and(|colmap| colmap.has("sparse")) => {
            DAffine3::from_mat3(LEGACY_SAVED_FROM_ORIGINAL)
        }
        None => DAffine3::IDENTITY,
    };
    // The dataparser's scale includes `applied_scale`, which the saved poses have already had.
    let unscale = DAffine3::from_scale(DVec3::splat(applied_scale.unwrap_or(1.0).recip()));
    Ok(unscale * model_from_original * saved_from_original.inverse())
}
