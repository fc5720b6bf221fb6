//! A streamed set: regions, each at several levels, whose splats are runs of rows in loose SOGs.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use enfilade_messages::Result;
use glam::Vec3;
use serde::Deserialize;

use super::meta::{comment_hints, is_antialiased};
use super::{Sog, combine};
use crate::format::{BATCH_SPLATS, Batch, Capture, Header, corrupt, unsupported};
use crate::hints::Hints;
use crate::json;
use crate::source::{Blob, Files, resolve};

/// What a `lod-meta.json` says.
pub(crate) struct Set {
    pub urls: Vec<String>,
    pub environment: Option<String>,
    pub regions: Vec<Region>,
    /// Whether the index says that all the files were trained with antialiasing.
    pub is_antialiased: bool,
    /// The degree of the finest level's harmonics, if the index gives it.
    pub sh_degree: Option<u8>,
    pub hints: Hints,
}

/// The part of an index that every version has. The earliest files state no version.
#[derive(Deserialize)]
struct Versioned {
    version: Option<u32>,
}

#[derive(Deserialize)]
struct Index {
    model: Option<String>,
    filenames: Vec<String>,
    environment: Option<String>,
    tree: Region,
    #[serde(default)]
    asset: serde_json::Value,
    #[serde(default)]
    comments: serde_json::Value,
    #[serde(default)]
    extras: serde_json::Value,
}

#[derive(Deserialize)]
pub(crate) struct Region {
    pub bound: Option<Bound>,
    /// The region's run at each level. Level 0 is the finest.
    #[serde(default)]
    pub lods: BTreeMap<u32, Run>,
    #[serde(default)]
    children: Vec<Region>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Bound {
    pub min: Vec3,
    pub max: Vec3,
}

#[derive(Deserialize)]
pub(crate) struct Run {
    /// An index into the set's URLs.
    pub file: usize,
    offset: Option<u32>,
    count: Option<u32>,
}

impl Run {
    pub(crate) fn rows(&self) -> Option<Range<u32>> {
        Some(self.offset?..self.offset?.checked_add(self.count?)?)
    }
}

impl Set {
    pub(crate) fn read(index: &Blob) -> Result<Self> {
        if let Versioned { version: Some(version @ 2..) } = json::read(index)? {
            return Err(unsupported(format!("it is streamed SOG version {version}, and version 1 is read")));
        }
        let Index { model, filenames, environment, tree, asset, comments, extras } = json::read(index)?;
        let mut regions = Vec::new();
        let mut pending = vec![tree];
        while let Some(mut region) = pending.pop() {
            pending.extend(region.children.drain(..).rev());
            if let Some(Run { file, .. }) = region.lods.values().find(|run| run.file >= filenames.len()) {
                return Err(corrupt(format!("its tree names file {file}, which it does not list")));
            }
            if !region.lods.is_empty() {
                regions.push(region);
            }
        }
        let url_of = |name: String| resolve(index.name(), &name);
        let urls: Vec<String> = filenames.into_iter().map(url_of).collect::<Result<_>>()?;
        // Without this check, one file that is within every limit could be loaded any number of times.
        let mut seen = BTreeSet::new();
        if let Some(url) = urls.iter().find(|url| !seen.insert(*url)) {
            return Err(corrupt(format!("it lists {url} twice")));
        }
        Ok(Self {
            urls,
            environment: environment.map(url_of).transpose()?,
            regions,
            is_antialiased: is_antialiased(model.as_deref()),
            sh_degree: extras["shDegree"].as_u64().map(|degree| degree.min(4) as u8),
            hints: comment_hints(&asset, &comments),
        })
    }

    /// How many splats each level has, finest first.
    pub(crate) fn levels(&self) -> BTreeMap<u32, u64> {
        let mut levels = BTreeMap::new();
        for (level, run) in self.regions.iter().flat_map(|region| &region.lods) {
            *levels.entry(*level).or_default() += u64::from(run.count.unwrap_or(0));
        }
        levels
    }

    /// Opens one level, then the environment.
    pub(crate) fn open(&self, files: &Arc<dyn Files>, level: u32) -> Result<Capture> {
        // A file belongs to one level and is exactly covered by its regions' runs, so whole files are enough.
        let wanted = BTreeSet::from_iter(self.regions.iter().filter_map(|region| Some(region.lods.get(&level)?.file)));
        let urls = wanted.into_iter().map(|file| &self.urls[file]).chain(&self.environment);
        let pieces = urls.map(|url| Sog::open(files.clone(), &files.open(url)?)).collect::<Result<_>>()?;
        Ok(combine("streamed-sog", self.hints.clone(), pieces)?.antialiased(self.is_antialiased.then_some(true)))
    }
}

/// One file of a set, whose runs can be decoded apart.
pub(crate) struct Member {
    pub header: Header,
    sog: Sog,
}

impl Member {
    pub(crate) fn open(files: &Arc<dyn Files>, url: &str) -> Result<Self> {
        let sog = Sog::open(files.clone(), &files.open(url)?)?;
        Ok(Self { header: super::header("sog", std::slice::from_ref(&sog))?, sog })
    }

    /// Whether the file says that its splats were merged for a coarser level of detail.
    pub(crate) fn is_merged(&self) -> bool {
        self.sog.is_merged
    }

    /// Hands each run's usable splats to `sink`, and says with each batch whether it is the last of its run.
    pub(crate) fn decode(&self, runs: &[Range<u32>], mut sink: impl FnMut(&Batch, bool)) -> Result<()> {
        let count = self.header.rows;
        if runs.iter().any(|run| run.end as usize > count) || runs.iter().map(Range::len).sum::<usize>() > count {
            return Err(corrupt(format!("the set's index gives it more than its {count} splats")));
        }
        let rows = self.sog.load()?;
        let mut batch = Batch::new(self.header.sh_degree);
        for run in runs {
            let start = run.start as usize;
            let end = run.end as usize;
            for first in (start..end.max(start + 1)).step_by(BATCH_SPLATS) {
                batch.clear();
                rows.decode(first..end.min(first + BATCH_SPLATS), &mut batch)?;
                batch.clean();
                sink(&batch, first + BATCH_SPLATS >= end);
            }
        }
        Ok(())
    }
}
