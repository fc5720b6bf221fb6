//! Reads a target's text, and says what is to be loaded or all that is wrong with it.

mod checked;
mod space;
mod world;

pub(crate) use checked::Checked;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{BaseLayer, Blueprint, SplatReference, Target};
use enfilade_messages::geometry::FARTHEST;
use enfilade_messages::{Code, Problem, Result};

use crate::format::sniff::{self, Kind};
use crate::source::{Blob, stem};

const SCALES: std::ops::RangeInclusive<f64> = 1e-6..=1e6;
const TOO_FAR: &str = "it is too far from the origin; keep it within 100,000 km";

/// The world that `file` is. What is wrong with a lone space or capture is left for [`blueprint`] to say.
pub(crate) fn atlas(file: &Blob, target: &Target) -> Result<Checked<Atlas>> {
    if kind(file)? == Some(Kind::World) {
        return world::read(file, target);
    }
    Ok(Checked::new(Atlas::lone(blueprint(file, target)?.value), file.name()))
}

/// The space that `file` is.
pub(crate) fn blueprint(file: &Blob, target: &Target) -> Result<Checked<Blueprint>> {
    let bare = Blueprint {
        target: target.clone(),
        id: stem(file.name()).as_str().into(),
        name: stem(file.name()),
        layer: BaseLayer { splat: Some(SplatReference::new(&target.url)), ..BaseLayer::default() },
        found_at: file.name().to_owned(),
        beside: Default::default(),
        bare: true,
        splat_budget: None,
        notes: Vec::new(),
    };
    let mut checked = match kind(file)? {
        Some(Kind::Space) => space::read(file, bare)?,
        Some(Kind::World) => {
            let message = "it is a world file, and a layer's map must be a space file or a splat file";
            return Err(Problem::new(Code::Invalid, message).in_file(file.name()));
        }
        _ => Checked::new(bare, file.name()),
    };
    let overrides = target.overrides;
    checked.require(overrides.up.is_none_or(|up| up.try_normalize().is_some()), "up", "it must be a direction");
    let has_scale = overrides.scale.is_none_or(|scale| SCALES.contains(&scale));
    checked.require(has_scale, "scale", "it must be from 0.000001 to 1000000");
    checked.require(overrides.spawn.is_none_or(|spawn| spawn.length() < FARTHEST), "spawn", TOO_FAR);
    Ok(checked)
}

/// None for a file that is no capture: that fails where its splats are read.
fn kind(file: &Blob) -> Result<Option<Kind>> {
    match sniff::kind(file) {
        Err(problem) if problem.code == Code::Syntax => Err(problem.in_file(file.name())),
        kind => Ok(kind.ok()),
    }
}

/// Advice for someone who wrote `wanted` and may have meant one of `known`.
pub(crate) fn suggest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 8;
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(wanted, known.iter().copied()) {
        Some(near) => format!("did you mean {near:?}?"),
        None if known.is_empty() => "there are none".to_owned(),
        None if known.len() > MOST_LISTED => format!("there are {}, such as {:?}", known.len(), &known[..MOST_LISTED]),
        None => format!("use one of {known:?}"),
    }
}

/// The word that `wanted` is most likely a slip for.
fn nearest<'a>(wanted: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes time with the product of the lengths.
    const LONGEST: usize = 64;
    let wanted = Some(wanted.to_lowercase()).filter(|wanted| wanted.len() <= LONGEST)?;
    let rated = known.filter(|word| word.len().abs_diff(wanted.len()) <= 2);
    let (distance, word) = rated.map(|word| (strsim::osa_distance(&wanted, &word.to_lowercase()), word)).min()?;
    (distance <= 2 && distance < word.len().div_ceil(2)).then_some(word)
}
