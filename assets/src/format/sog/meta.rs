//! A SOG's `meta.json`, in all three versions.

use enfilade_messages::Result;
use enfilade_messages::splat::Filter;
use glam::DVec3;
use serde::Deserialize;
use serde_json::Value;

use super::GENERATOR;
use crate::format::corrupt;
use crate::hints::Hints;

#[derive(Deserialize)]
pub(super) struct Meta {
    pub version: Option<u32>,
    count: Option<u64>,
    model: Option<String>,
    #[serde(default)]
    antialias: bool,
    /// Any writer may put what it likes in these three, so their types are not enforced.
    #[serde(default)]
    asset: Value,
    #[serde(default)]
    comments: Value,
    #[serde(default)]
    extras: Value,
    pub means: Attribute,
    pub scales: Attribute,
    pub quats: Attribute,
    pub sh0: Attribute,
    #[serde(rename = "shN")]
    pub sh_n: Option<Attribute>,
}

impl Meta {
    pub(super) fn count(&self) -> Result<u64> {
        self.count.or(self.means.shape.first().copied()).ok_or_else(|| corrupt("it has no count of splats"))
    }

    pub(super) fn hints(&self) -> Hints {
        comment_hints(&self.asset, &self.comments)
    }

    /// Whether the file says that its splats were merged for a coarser level of detail.
    pub(super) fn is_merged(&self) -> bool {
        self.extras["merged"] == true
    }

    /// Whether the file says that its harmonics are all zero, and are there only to match the rest of its set.
    pub(super) fn has_blank_harmonics(&self) -> bool {
        self.extras["blankHarmonics"] == true
    }

    pub(super) fn filter(&self) -> Filter {
        if self.antialias || is_antialiased(self.model.as_deref()) { Filter::Antialiased } else { Filter::Classic }
    }
}

/// Whether the `model` of a `meta.json` or a `lod-meta.json` asks for the antialiased filter.
pub(super) fn is_antialiased(model: Option<&str>) -> bool {
    model == Some("antialiased")
}

/// The hints in the `comments` of a `meta.json` or a `lod-meta.json`. Another generator than Enfilade has only
/// copied them from its input.
pub(super) fn comment_hints(asset: &Value, comments: &Value) -> Hints {
    let mut hints = Hints::of_format(DVec3::NEG_Y);
    hints.read_comments(comments.as_array().into_iter().flatten().filter_map(Value::as_str));
    if asset["generator"] != GENERATOR {
        hints.mark_converted();
    }
    hints
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attribute {
    pub files: Vec<String>,
    /// For the higher harmonics, the size of the palette.
    pub count: Option<usize>,
    shape: Vec<u64>,
    mins: Option<Limit>,
    maxs: Option<Limit>,
    codebook: Option<Vec<Option<f32>>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a number or a list of numbers")]
enum Limit {
    Shared(f64),
    PerChannel(Vec<f64>),
}

/// What each value of a byte stands for.
pub(super) type Lookup = [f32; 256];

impl Attribute {
    /// The least and greatest value of a channel.
    pub(super) fn range(&self, channel: usize) -> Result<(f64, f64)> {
        let limit = |limit: &Option<Limit>| match limit.as_ref()? {
            Limit::Shared(value) => Some(*value),
            Limit::PerChannel(values) => values.get(channel).copied(),
        };
        limit(&self.mins).zip(limit(&self.maxs)).ok_or_else(|| corrupt("an attribute lacks its mins, maxs or codebook"))
    }

    /// A channel's codebook or, in version 1, its range in even steps.
    pub(super) fn lookup(&self, channel: usize) -> Result<Lookup> {
        if let Some(codebook) = &self.codebook {
            // An old writer left the first entry null; the next one is as good.
            return Ok(std::array::from_fn(|byte| {
                codebook.iter().skip(byte).find_map(|entry| *entry).unwrap_or(f32::NAN)
            }));
        }
        let (least, most) = self.range(channel)?;
        Ok(std::array::from_fn(|byte| (least + (most - least) * byte as f64 / 255.0) as f32))
    }

    pub(super) fn lookups(&self) -> Result<[Lookup; 3]> {
        Ok([self.lookup(0)?, self.lookup(1)?, self.lookup(2)?])
    }
}
