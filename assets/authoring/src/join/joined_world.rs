//! Makes a world of a folder of scans: aligns every pair, joins those that overlap by doors, and the rest by portals.

use std::path::Path;

use enfilade_assets::detect::ScanEvidence;
use enfilade_assets::source::{resolve, stem};
use enfilade_assets::suggest;
use enfilade_messages::definition::{FILE_VERSION, Overrides};
use enfilade_messages::geometry::Transform;
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::align::{Fit, Scan};
use glam::{DAffine3, DVec3};
use serde_json::json;

use super::door::Linking;
use super::{Correction, End, GroupDoubt, Joiner, Seam};
use crate::draft::{Drafts, rounded, unused};

/// The most scans that a folder may have, to be made a world. Each is tried against every other.
const MAX_SCANS: usize = 48;

/// Two scans are duplicates if each shares more than this with the other.
const DUPLICATE_OVERLAP: f64 = 0.93;

/// A report of the world that was made of some scans.
#[derive(Debug, Default)]
pub struct JoinedWorld {
    /// The world's layers, the main one first.
    pub rooms: Vec<JoinedScan>,
    /// The keys of each two layers that have a door between them, and how they fit.
    pub doors: Vec<([String; 2], Fit)>,
    /// The keys of the layers that are joined to the main one by a portal.
    pub portals: Vec<String>,
    /// Warnings about what was left out.
    pub notes: Vec<Problem>,
    /// What detection could not decide.
    pub doubts: Vec<GroupDoubt>,
}

/// One scan, as a layer.
#[derive(Clone, Debug)]
pub struct JoinedScan {
    /// The layer's key.
    pub key: String,
    /// The scan's URL.
    pub scan: String,
    /// The URL of the layer's space file.
    pub url: String,
    /// The transform from the scan's file frame to the space's frame.
    pub transform: Transform,
    /// The key of the layer that this one has its scale from, which may be its own.
    pub scale_from: String,
    /// What the scan's colours are multiplied by, to match its neighbours'.
    pub gain: DVec3,
}

/// A scan that has been read.
pub(super) struct FolderScan {
    pub room: JoinedScan,
    scan: Scan,
    pub evidence: ScanEvidence,
    /// The unit that the scan's file declares.
    pub metres_per_unit: Option<f64>,
    /// The up and the scale that the user has given for the scan.
    pub overrides: Overrides,
    pub is_walkable: bool,
    /// The area of the scan's plan, in square metres.
    pub area: f64,
}

/// Two members, by their indices, and how the first fits on the second.
type Overlap = (usize, usize, Fit);

impl Joiner {
    /// Drafts a world file at `url`, and a space file beside it for each scan, which is a name and a URL.
    /// `progress` is told what share of the work is done.
    pub fn joined_world(
        &self,
        scans: &[(String, String)],
        url: &str,
        corrections: &[Correction],
        progress: &dyn Fn(f32),
    ) -> Result<JoinedWorld> {
        if scans.len() > MAX_SCANS {
            let message =
                format!("there are {} scans, and {MAX_SCANS} are the most; part them into folders", scans.len());
            return Err(Problem::new(Code::TooLarge, message));
        }
        let mut joined_world = JoinedWorld::default();
        let mut members = Vec::new();
        for (index, (name, scan)) in scans.iter().enumerate() {
            progress(0.3 * index as f32 / scans.len() as f32);
            match self.member(name, scan, url, &members, &mut joined_world.notes) {
                Ok(member) => members.push(member),
                Err(problem) => joined_world.notes.push(problem.into_warning()),
            }
        }
        if members.is_empty() {
            let why =
                joined_world.notes.first().map(|note| format!("; {}: {}", note.file, note.message)).unwrap_or_default();
            return Err(Problem::new(Code::Empty, format!("there is no scan in it that can be read{why}")));
        }
        for Correction { scan, overrides } in corrections {
            let index = find(&members, scan)?;
            let known = &mut members[index].overrides;
            known.up = overrides.up.or(known.up);
            known.scale = overrides.scale.or(known.scale);
        }
        let mut overlaps = overlaps(&members, &|done| progress(0.3 + 0.5 * done));
        joined_world.notes.extend(drop_duplicates(&mut members, &mut overlaps));
        let mut order = Vec::new();
        while let Some(first) = (0..members.len()).find(|index| order.iter().all(|(member, _)| member != index)) {
            let group = group_of(first, &overlaps);
            joined_world.doubts.extend(self.orient_group(&mut members, &group)?);
            order.extend(group);
        }

        // Doors are made in the order in which the scans were reached, so that each scan has no door yet when it is
        // matched to its neighbour.
        let rank = |index: usize| order.iter().position(|&(member, _)| member == index);
        let mut overlaps = Vec::from_iter(
            overlaps.iter().map(|&(a, b, fit)| if rank(a) < rank(b) { (a, b, fit) } else { (b, a, fit.reversed()) }),
        );
        overlaps.sort_by_key(|&(_, b, _)| rank(b));
        // Each scan is labelled with the least index in its connected component, as doors join the components.
        let mut components = Vec::from_iter(0..members.len());
        let mut doorless = Vec::new();
        for (done, &(a, b, fit)) in overlaps.iter().enumerate() {
            progress(0.8 + 0.2 * done as f32 / overlaps.len() as f32);
            let ends = [a, b].map(|side| End { url: members[side].room.url.clone(), key: None });
            let seam = Seam { gain: fit.gain * members[b].room.gain / members[a].room.gain, ..fit.into() };
            match self.try_link(&ends, seam)? {
                Linking::Joined(joint) => {
                    if let Some((side, gain)) = joint.follower.zip(joint.gain) {
                        members[[a, b][side]].room.gain = gain;
                    }
                    let kept = components[a].min(components[b]);
                    let merged = components[a].max(components[b]);
                    for component in components.iter_mut().filter(|component| **component == merged) {
                        *component = kept;
                    }
                    joined_world.doors.push(([a, b].map(|side| members[side].room.key.clone()), fit));
                }
                Linking::NoDoorway(problem) => doorless.push((a, b, problem.into_warning())),
            }
        }
        joined_world
            .notes
            .extend(doorless.into_iter().filter(|&(a, b, _)| components[a] != components[b]).map(|(.., note)| note));
        // The main layer is the first scan of the best component. Portals join it to the first scan of each other one.
        let rooms_in = |component: usize| components.iter().filter(|&&other| other == component).count();
        let worth = |&component: &usize| {
            (members[component].is_walkable, rooms_in(component), members[component].area.round() as u64)
        };
        let main = components.iter().rev().copied().max_by_key(worth).unwrap_or(0);
        let heads = Vec::from_iter(
            (0..members.len()).filter(|&it| components[it] == it && it != main).map(|it| &members[it].room),
        );
        self.add_portals(&members[main].room, &heads)?;
        joined_world.portals = heads.iter().map(|room| room.key.clone()).collect();
        joined_world.rooms = members.into_iter().map(|member| member.room).collect();
        joined_world.rooms[..=main].rotate_right(1);
        self.write_world(&joined_world.rooms, url).map(|()| joined_world)
    }

    fn member(
        &self,
        name: &str,
        scan: &str,
        world: &str,
        others: &[FolderScan],
        notes: &mut Vec<Problem>,
    ) -> Result<FolderScan> {
        let (cloud, hints) = self.library.splats_to_stand_on(scan, notes)?;
        let is_taken = |key: &str| {
            let is_world =
                resolve(world, &format!("{key}.json")).is_ok_and(|url| Drafts::name_of(&url) == Drafts::name_of(world));
            is_world || others.iter().any(|other| other.room.key.to_lowercase() == key.to_lowercase())
        };
        // A key is also a file's name and a part of a URL.
        let key = unused(&name.trim().replace(|c: char| c.is_control() || "/\\#?%:".contains(c), "-"), is_taken);
        let url = resolve(world, &format!("{key}.json"))?;
        let room = JoinedScan {
            scale_from: key.clone(),
            key,
            scan: scan.to_owned(),
            url,
            transform: Transform::default(),
            gain: DVec3::ONE,
        };
        Ok(FolderScan {
            room,
            scan: Scan::of(&cloud),
            evidence: ScanEvidence::of(&cloud, &hints),
            metres_per_unit: hints.metres_per_unit,
            overrides: Overrides::default(),
            is_walkable: false,
            area: 0.0,
        })
    }

    fn write_world(&self, rooms: &[JoinedScan], url: &str) -> Result<()> {
        let layer = |JoinedScan { key, url, .. }: &JoinedScan| {
            let place = self.load(url)?;
            let waypoint = json!({
                "key": key, "name": place.space_def.name, "position": place.spawn.position, "yaw": place.spawn.yaw,
                "unlockedByDefault": true, "global": true,
            });
            Ok(json!({ "key": key, "map": format!("{key}.json"), "waypoints": [rounded(waypoint, 3)] }))
        };
        let layers = rooms.iter().map(layer).collect::<Result<Vec<_>>>()?;
        let name = stem(&Drafts::name_of(url));
        self.drafts
            .create(url, &json!({ "version": FILE_VERSION, "name": name, "main": rooms[0].key, "layers": layers }));
        Ok(())
    }
}

/// The member that has this key or this file name.
fn find(members: &[FolderScan], name: &str) -> Result<usize> {
    let is_it = |FolderScan { room, .. }: &FolderScan| {
        room.key == name || Path::new(&room.scan).file_name() == Path::new(name).file_name()
    };
    members.iter().position(is_it).ok_or_else(|| {
        let advice = suggest(name, members.iter().map(|member| &*member.room.key));
        Problem::new(Code::Usage, format!("no scan is called {name:?}; {advice}"))
    })
}

/// Every pair of scans with a fit that can be trusted. The pairs that share most come first.
fn overlaps(members: &[FolderScan], progress: &dyn Fn(f32)) -> Vec<Overlap> {
    let pairs = Vec::from_iter((0..members.len()).flat_map(|b| (0..b).map(move |a| (a, b))));
    let align = |(done, &(a, b)): (usize, &(usize, usize))| {
        progress(done as f32 / pairs.len() as f32);
        Some((a, b, members[a].scan.align(&members[b].scan).filter(Fit::is_trustworthy)?))
    };
    let mut overlaps = Vec::from_iter(pairs.iter().enumerate().filter_map(align));
    overlaps.sort_by(|(.., a), (.., b)| (b.overlap[0] + b.overlap[1]).total_cmp(&(a.overlap[0] + a.overlap[1])));
    overlaps
}

/// Leaves out each scan that duplicates another, and returns a warning for each.
fn drop_duplicates(members: &mut Vec<FolderScan>, overlaps: &mut Vec<Overlap>) -> Vec<Problem> {
    let mut notes = Vec::new();
    while let Some(&(a, b, _)) =
        overlaps.iter().find(|(.., fit)| fit.overlap.iter().all(|&share| share > DUPLICATE_OVERLAP))
    {
        let (kept, copy) = if members[b].overrides != Overrides::default() { (b, a) } else { (a, b) };
        let message = format!("it is left out, since it shows the same as {}", members[kept].room.scan);
        notes.push(Problem::new(Code::NoFit, message).in_file(members.remove(copy).room.scan).into_warning());
        overlaps.retain(|&(a, b, _)| a != copy && b != copy);
        for index in overlaps.iter_mut().flat_map(|(a, b, _)| [a, b]) {
            *index -= usize::from(*index > copy);
        }
    }
    notes
}

/// The scans that overlaps connect to scan `first`, each with the transform from its file frame to that of `first`.
fn group_of(first: usize, overlaps: &[Overlap]) -> Vec<(usize, DAffine3)> {
    let mut group = vec![(first, DAffine3::IDENTITY)];
    loop {
        let frame_of = |index| group.iter().find(|&&(member, _)| member == index).map(|&(_, frame)| frame);
        let next = overlaps.iter().find_map(|&(a, b, fit)| match (frame_of(a), frame_of(b)) {
            (Some(first_from_a), None) => Some((b, first_from_a * fit.b_from_a.inverse())),
            (None, Some(first_from_b)) => Some((a, first_from_b * fit.b_from_a)),
            _ => None,
        });
        let Some(next) = next else { return group };
        group.push(next);
    }
}
