//! Writes a capture as a streamed SOG: regions at several levels of detail, the coarsest of which is one small file.
//!
//! The capture is never held whole. One pass over it samples the centres, from which the `partition` into regions is
//! made. A second pass sorts the splats into `buckets` on the disk. Each region is then read back, merged into its
//! coarser `levels`, and added to the set's `members`.

mod buckets;
mod index;
mod levels;
mod members;
mod partition;
mod spool;

use std::ops::Range;
use std::path::Path;

use buckets::Buckets;
use enfilade_assets::format::Capture;
use enfilade_assets::merged_levels;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use index::Region;
use members::Members;
pub use members::is_member_name;
use partition::Partition;
use serde_json::json;
use spool::Spool;

use super::sog::Description;
use super::{Attempt, Converted, Output, TOO_FAR_OUT};
use crate::summary::Summary;

/// The regions are chosen from about this many centres.
const SAMPLES: usize = 1 << 17;
/// A region has at most one part in this many of a large capture. More regions would lengthen the index, which a
/// visitor waits for.
const LEAST_REGIONS: usize = 128;
/// A region with this many splats is never divided.
const SMALL_REGION: usize = 16_384;
/// The share of the work that each of the two passes is taken to be.
const PASS_SHARE: f32 = 0.08;

/// How to write a streamed set.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The name that errors and warnings give.
    pub name: &'a str,
    /// Whether to write the set even if that visibly damages the capture.
    pub is_lossy: bool,
    /// Where temporary files go, in place of the system's folder for them.
    pub temporary_folder: Option<&'a Path>,
}

/// A streamed set that has been encoded, and has yet to be written out.
pub struct StreamedSet {
    /// The text of the index, which names each member by a hash of its contents.
    pub index: String,
    /// What the finest level has, and what was lost on the way.
    pub converted: Converted,
    files: Vec<(String, Range<u64>)>,
    spool: Spool,
}

impl StreamedSet {
    /// The name of the index's file, by which viewers know a streamed set.
    pub const INDEX_NAME: &str = "lod-meta.json";

    /// Encodes a capture. `progress` is told the share that is done, and cancels the work by returning an error.
    pub fn encode(
        capture: &Capture,
        Options { name, is_lossy, temporary_folder }: Options<'_>,
        progress: &dyn Fn(f32) -> Result<()>,
    ) -> Result<Attempt<Self>> {
        let header = &capture.header;
        if header.origin != DVec3::ZERO {
            return Ok(Attempt::Unsuitable(Problem::new(Code::TooLarge, TOO_FAR_OUT).in_file(name)));
        }
        let (summary, partition) = survey(capture)?;
        let share_of = |splats: usize| splats as f32 / summary.count as f32;
        let mut done = 0;
        let mut buckets = Buckets::fill(capture, &partition, Spool::new(temporary_folder), |splats| {
            done += splats;
            progress(PASS_SHARE * (1.0 + share_of(done)))
        })?;

        let plan = levels::plan(&buckets.counts(), &partition.areas);
        let merged_counts = (0..plan[0].len()).map(|level| plan.iter().map(|region| region[level]).sum());
        let planned = Vec::from_iter(std::iter::once(summary.count).chain(merged_counts));
        let mut members = Members::new(header, &planned, Spool::new(temporary_folder));
        let mut counts = vec![0; planned.len()];
        let mut regions = Vec::new();
        for (region, region_counts) in plan.iter().enumerate() {
            let finest = buckets.take(region)?;
            let merged = merged_levels(&finest, region_counts);
            let mut lods = serde_json::Map::new();
            for (level, batch) in std::iter::once(&finest).chain(&merged).enumerate() {
                if !batch.splats().is_empty() {
                    counts[level] += batch.splats().len();
                    lods.insert(level.to_string(), members.add(level, batch)?);
                }
            }
            regions.push(Region { bounds: index::bounds_of(finest.splats()), lods });
            progress(2.0 * PASS_SHARE + (1.0 - 2.0 * PASS_SHARE) * share_of(counts[0]))?;
        }
        members.finish()?;

        let output = if is_lossy { Output::LossySog } else { Output::Sog };
        let converted = match output.judge(members.tally.damage(), header, summary, name) {
            Attempt::Written(converted) => converted,
            Attempt::Unsuitable(problem) => return Ok(Attempt::Unsuitable(problem)),
        };
        let mut index = json!({
            "version": 1,
            "count": counts.iter().sum::<usize>(),
            "counts": counts,
            "lodLevels": counts.len(),
            "extras": { "shDegree": header.sh_degree },
            "filenames": members.filenames,
        });
        Description { filter: header.filter, comments: header.hints.as_comments(), is_merged: false }
            .add_to(&mut index);
        index["tree"] = index::tree(&partition.root, &regions).map(|(tree, _)| tree).unwrap_or_default();
        Ok(Attempt::Written(Self { index: index.to_string(), converted, files: members.files, spool: members.spool }))
    }

    /// Hands `sink` each file but the index: its path relative to the index, and its bytes.
    pub fn write_members(&mut self, mut sink: impl FnMut(&str, &[u8]) -> Result<()>) -> Result<()> {
        self.files.iter().try_for_each(|(path, range)| sink(path, &self.spool.read(range.clone())?))
    }
}

/// Decodes a capture for its summary and its regions.
fn survey(capture: &Capture) -> Result<(Summary, Partition)> {
    let mut samples = Vec::new();
    let mut stride = 1;
    let summary = Summary::of(capture, |index, splat| {
        if index.is_multiple_of(stride) {
            samples.push(splat.position);
        }
        // A crop leaves the count unknown until the end, so the sample is thinned whenever it is full.
        if samples.len() == SAMPLES {
            samples = samples.iter().copied().step_by(2).collect();
            stride *= 2;
        }
    })?;
    let capacity =
        (summary.count / LEAST_REGIONS).clamp(SMALL_REGION, members::file_capacity(capture.header.sh_degree));
    Ok((summary, Partition::new(samples, capacity / stride)))
}
