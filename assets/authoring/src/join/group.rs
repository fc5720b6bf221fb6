//! Gives scans that have been fitted together one up and one scale, from the evidence of them all.

use std::path::Path;

use enfilade_assets::detect::Evidence;
use enfilade_assets::source::relative;
use enfilade_messages::definition::{Overrides, SpaceFile, Target};
use enfilade_messages::detection::{Doubt, ScaleSource};
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem, Result};
use glam::DAffine3;
use serde_json::json;

use super::Joiner;
use super::joined_world::FolderScan;

/// What the user knows of one scan in a folder. It holds for all the scans that are joined to that one.
#[derive(Clone, Debug)]
pub struct Correction {
    /// The scan's key or file name.
    pub scan: String,
    /// The scan's up and scale.
    pub overrides: Overrides,
}

/// What detection could not decide about some scans that fit together.
#[derive(Clone, Debug)]
pub struct GroupDoubt {
    /// The key of the scan in whose file frame the doubt is given.
    pub scan: String,
    /// The doubt.
    pub doubt: Doubt,
}

impl GroupDoubt {
    /// The warning that names the doubt, and the flags for each alternative.
    pub fn note(&self) -> Problem {
        let mut note = self.doubt.note().in_file(&self.scan);
        note.message += &format!("; give the flag together with --scan={:?}", self.scan);
        note
    }
}

impl Joiner {
    /// Drafts the space files of a group. Each of its members comes with the transform from its file frame to the
    /// first one's.
    pub(super) fn orient_group(
        &self,
        members: &mut [FolderScan],
        group: &[(usize, DAffine3)],
    ) -> Result<Vec<GroupDoubt>> {
        let first = group[0].0;
        if group.len() == 1 {
            let place = self.load_with(&members[first], members[first].overrides)?;
            self.draft_space(&mut members[first], &place, place.scale_source)?;
            return Ok(doubts_about(&members[first], place.doubts));
        }

        let mut scaled =
            group.iter().map(|&(index, _)| &members[index]).filter(|member| member.overrides.scale.is_some());
        if let Some((one, other)) = scaled.next().zip(scaled.next()) {
            let message = format!(
                "{} and {} overlap, so they share one scale; give it for only one of them",
                one.room.key, other.room.key
            );
            return Err(Problem::new(Code::Usage, message));
        }

        // Whatever is known of one scan is expressed in the first scan's frame, where detection runs on them all.
        let scale_factor = |first_from_file: DAffine3| first_from_file.matrix3.x_axis.length();
        let given_up = group.iter().find_map(|&(index, first_from_file)| {
            members[index].overrides.up.map(|up| first_from_file.transform_vector3(up))
        });
        let scale_by = |source: ScaleSource, scale_of: fn(&FolderScan) -> Option<f64>| {
            let in_first = |&(index, frame): &(usize, DAffine3)| {
                Some((index, scale_of(&members[index])? / scale_factor(frame), source))
            };
            group.iter().find_map(in_first)
        };
        let given_scale = scale_by(ScaleSource::Measured, |member| member.overrides.scale)
            .or_else(|| scale_by(ScaleSource::Declared, |member| member.metres_per_unit));

        let scans = Vec::from_iter(group.iter().map(|&(index, frame)| (&members[index].evidence, frame)));
        let detection = Evidence::pooled(&scans).detect(given_up, given_scale.map(|(_, scale, _)| scale));
        let scale_of = |first_from_file: DAffine3| to_six_figures(detection.scale * scale_factor(first_from_file));
        let in_metres = group.iter().find(|&&(_, frame)| scale_of(frame) == 1.0).map(|&(index, _)| index);
        let scale_from = given_scale.map(|(index, ..)| index).or(in_metres).unwrap_or(first);
        let scale_from = members[scale_from].room.key.clone();
        let source = given_scale.map_or(ScaleSource::Estimated, |(.., source)| source);

        for &(index, first_from_file) in group {
            let up = first_from_file.inverse().transform_vector3(detection.up);
            let overrides = Overrides::default().with_up(Some(up)).with_scale(Some(scale_of(first_from_file)));
            let place = self.load_with(&members[index], overrides)?;
            self.draft_space(&mut members[index], &place, Some(source))?;
            members[index].room.scale_from.clone_from(&scale_from);
        }
        Ok(doubts_about(&members[first], detection.doubts))
    }

    fn load_with(&self, member: &FolderScan, overrides: Overrides) -> Result<Place> {
        let target = Target::new(&member.room.scan).with_overrides(overrides);
        self.library.load(&self.library.space_def(&target)?, &self.body, &|_, _| Ok(()))
    }

    fn draft_space(&self, member: &mut FolderScan, place: &Place, scale_source: Option<ScaleSource>) -> Result<()> {
        let room = &mut member.room;
        let mut space = place.to_space_file(relative(&room.scan, Path::new(&room.url))?);
        space.base_layer.scale_source = scale_source;
        self.drafts.create(&room.url, &json!(SpaceFile { name: Some(room.key.clone()), ..space }));
        room.transform = place.transform;
        member.is_walkable = place.walkable;
        member.area = place.bulk.size().x * place.bulk.size().z;
        Ok(())
    }
}

fn doubts_about(member: &FolderScan, doubts: Vec<Doubt>) -> Vec<GroupDoubt> {
    doubts.into_iter().map(|doubt| GroupDoubt { scan: member.room.key.clone(), doubt }).collect()
}

fn to_six_figures(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}
