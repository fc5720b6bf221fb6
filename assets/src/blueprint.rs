//! Reads a target, and says what is to be loaded or what is wrong with it.

use std::path::Path;

use enfilade_messages::definition::{
    BaseLayer, Blueprint, Collider, ColliderKind, DEMO, SPACE_FILE_VERSION, SpaceFile, SplatReference, Target,
};
use enfilade_messages::geometry::{FARTHEST, Transform};
use enfilade_messages::{Code, Problem, Result};

use crate::format::sniff::{self, Kind};
use crate::source::{Files, resolve};
use crate::{demo, json, limits};

const SCALES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;

/// Every key that a space file has, for suggestions.
const KEYS: [&str; 15] = [
    "version",
    "id",
    "name",
    "baseLayer",
    "splat",
    "url",
    "transform",
    "position",
    "rotation",
    "scale",
    "spawnPoint",
    "yaw",
    "pitch",
    "colliders",
    "type",
];

/// A target that has been read, and all that is wrong with it short of loading its assets.
#[derive(Debug)]
pub struct Checked {
    /// What is to be loaded.
    pub blueprint: Blueprint,
    /// Errors and warnings, in the order of the file.
    pub problems: Vec<Problem>,
}

pub(crate) fn check(files: &dyn Files, target: &Target) -> Result<Checked> {
    let stem = stem(&target.url);
    let bare =
        |layer| Blueprint { target: target.clone(), id: stem.as_str().into(), name: stem.clone(), layer, bare: true };
    let mut problems = check_overrides(target);
    if target.url == DEMO {
        return Ok(Checked {
            blueprint: Blueprint { name: demo::NAME.to_owned(), bare: false, ..bare(demo::layer()) },
            problems,
        });
    }
    let file = files.open(&target.url)?;
    // A file that is no capture fails in the loader instead, where its errors become events.
    let kind = sniff::kind(&file);
    if !matches!(kind, Ok(Kind::Space) | Err(Problem { code: Code::Syntax, .. })) {
        let layer = BaseLayer { splat: Some(SplatReference { url: target.url.clone() }), ..BaseLayer::default() };
        return Ok(Checked { blueprint: bare(layer), problems });
    }

    limits::file_size(file.size(), limits::MAX_SPACE_BYTES, "a space file")
        .map_err(|problem| problem.in_file(file.name()))?;
    let space: SpaceFile = json::read_noting(&file, |path| problems.push(unknown_key(path)))?;
    problems.extend(check_space(&space));
    let mut layer = space.base_layer;
    let urls = layer.colliders.iter_mut().flatten().filter_map(|collider| collider.url.as_mut());
    urls.chain(layer.splat.as_mut().map(|splat| &mut splat.url)).for_each(|url| *url = resolve(file.name(), url));
    let id = space.id.unwrap_or_else(|| stem.clone());
    let blueprint = Blueprint { id: id.as_str().into(), name: space.name.unwrap_or(id), bare: false, ..bare(layer) };
    Ok(Checked { blueprint, problems: problems.into_iter().map(|problem| problem.in_file(file.name())).collect() })
}

/// A file's name without its extension; for the index of a loose SOG, its folder's name.
fn stem(url: &str) -> String {
    let path = Path::new(url);
    let is_index = path.file_name().is_some_and(|name| name == "meta.json" || name == "lod-meta.json");
    let folder = path.parent().and_then(Path::file_name).filter(|_| is_index);
    folder.or(path.file_stem()).map_or("space".into(), |stem| stem.to_string_lossy().into_owned())
}

fn unknown_key(path: String) -> Problem {
    let key = path.rsplit('.').next().unwrap_or_default().to_lowercase();
    let nearest = KEYS.into_iter().map(|known| (strsim::damerau_levenshtein(&key, &known.to_lowercase()), known)).min();
    let message = match nearest {
        Some((distance, known)) if distance <= 2 && !path.ends_with(known) => {
            format!("this key is ignored; did you mean \"{known}\"?")
        }
        _ => "this key is ignored".to_owned(),
    };
    Problem::new(Code::UnknownKey, message).at(path)
}

fn invalid(unless: bool, path: impl Into<String>, message: &str) -> Option<Problem> {
    (!unless).then(|| Problem::new(Code::Invalid, message).at(path))
}

fn check_overrides(Target { overrides, .. }: &Target) -> Vec<Problem> {
    [
        invalid(overrides.up.is_none_or(|up| up.try_normalize().is_some()), "up", "it must be a direction"),
        invalid(
            overrides.scale.is_none_or(|scale| SCALES.contains(&scale)),
            "scale",
            "it must be from 0.000001 to 1000000",
        ),
        invalid(
            overrides.spawn.is_none_or(|spawn| spawn.length() < FARTHEST),
            "spawn",
            "it is too far from the origin",
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn check_space(space: &SpaceFile) -> Vec<Problem> {
    let layer = &space.base_layer;
    let mut problems = Vec::new();
    if let Some(version) = space.version.filter(|&version| version > SPACE_FILE_VERSION) {
        let message =
            format!("version {version} is newer than this Enfilade reads ({SPACE_FILE_VERSION}); upgrade Enfilade");
        problems.push(Problem::new(Code::Unsupported, message).at("version"));
    }
    problems.extend(invalid(space.id.as_ref().is_none_or(|id| !id.trim().is_empty()), "id", "it must not be empty"));
    problems.extend(check_transform(&layer.transform, "baseLayer.transform"));
    let is_spawn_near = layer.spawn_point.is_none_or(|spawn| spawn.is_plausible());
    problems.extend(invalid(is_spawn_near, "baseLayer.spawnPoint.position", "it is too far from the origin"));
    for (index, Collider { kind, url, transform }) in layer.colliders.iter().flatten().enumerate() {
        let path = format!("baseLayer.colliders[{index}]");
        problems.extend(invalid(
            *kind != ColliderKind::Model || url.is_some(),
            &path,
            "a model collider needs a \"url\"",
        ));
        let has_splat = *kind != ColliderKind::Splat || layer.splat.is_some();
        problems.extend(invalid(has_splat, &path, "a splat collider needs \"baseLayer.splat\""));
        problems.extend(check_transform(transform, &format!("{path}.transform")));
    }
    problems
}

fn check_transform(transform: &Transform, path: &str) -> impl Iterator<Item = Problem> + use<> {
    let has_size = transform.scale.per_axis().abs().to_array().iter().all(|factor| SCALES.contains(factor));
    [
        invalid(transform.position.length() < FARTHEST, format!("{path}.position"), "it is too far from the origin"),
        invalid(has_size, format!("{path}.scale"), "each factor's size must be from 0.000001 to 1000000"),
    ]
    .into_iter()
    .flatten()
}
