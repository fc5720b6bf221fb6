//! Writes a door between two spaces, on both sides.

use std::path::Path;

use enfilade_assets::collider::best_viewpoint;
use enfilade_assets::source::relative;
use enfilade_messages::definition::{Connector, Link, LinkKind, SpaceDef};
use enfilade_messages::geometry::{Pose, Transform, yaw_of};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Walkable;
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::align::Fit;
use enfilade_processing::doorway;
use glam::{DAffine3, DMat4, DQuat, DVec3};
use serde_json::{Value, json};

use super::reexport::is_file;
use super::{Joiner, precedence};
use crate::draft::{CONNECTORS, Drafts, list_at, reorient_space, rewritten, rounded, unbake, unused, value_at};

/// A space is reoriented if a door would otherwise change scale by more than this share, or tilt by more than this.
const MAX_STRETCH: f64 = 0.01;
const MAX_TILT_DEGREES: f64 = 1.0;
/// A door that the caller gives replaces an old one within this distance.
const SAME_DOOR_METRES: f64 = 1.5;
/// A space that is tilted by more degrees than this loses its spawn, since the floor is then another surface.
const MAX_TILT_KEEPING_SPAWN: f64 = 10.0;

/// One of two spaces that are joined.
#[derive(Clone, Debug)]
pub struct End {
    /// The URL of the space file.
    pub url: String,
    /// What links are to call the space. The default is its id.
    pub key: Option<SpaceId>,
}

/// How two captures meet.
#[derive(Clone, Copy, Debug)]
pub struct Seam {
    /// The transform from the first capture's file frame to the second's.
    pub b_from_a: DAffine3,
    /// What the first capture's colours must be multiplied by to match the second's.
    pub gain: DVec3,
    /// The door, in the first space's frame; by default, the best place for one is found.
    pub door: Option<Transform>,
}

impl From<Fit> for Seam {
    fn from(Fit { b_from_a, gain, .. }: Fit) -> Self {
        Self { b_from_a, gain, door: None }
    }
}

/// What was done to join two spaces.
#[derive(Clone, Copy, Debug)]
pub struct Joint {
    /// The transform of the door's connector in each space.
    pub doors: [Transform; 2],
    /// Which space was made to match the other. A space that has another door is never chosen.
    pub follower: Option<usize>,
    /// How the follower's frame was changed, if it was.
    pub new_from_old: Option<DAffine3>,
    /// The follower's new gain, if that changed.
    pub gain: Option<DVec3>,
}

/// How an attempt to join two spaces ended, if both could be loaded.
pub(super) enum Linking {
    Joined(Box<Joint>),
    /// The spaces share no place that can be walked in.
    NoDoorway(Problem),
}

/// A seamless link that was taken out of a space file, to be put back with new values.
struct RemovedLink {
    /// The index of the link's connector.
    connector: usize,
    /// The link's index in that connector.
    index: usize,
    json: Value,
}

impl Joiner {
    /// Joins two spaces by a seamless door, in place of one that they have there already. If that fails, nothing is drafted.
    pub fn link(&self, ends: [End; 2], seam: Seam) -> Result<Joint> {
        match self.try_link(&ends, seam)? {
            Linking::Joined(joint) => Ok(*joint),
            Linking::NoDoorway(problem) => Err(problem),
        }
    }

    /// Works as [`Self::link`] does, for a caller that can do without the door.
    pub(super) fn try_link(&self, ends: &[End; 2], seam: Seam) -> Result<Linking> {
        let before = self.drafts.texts();
        let linking = self.draft_door(ends, seam);
        if !matches!(linking, Ok(Linking::Joined(_))) {
            self.drafts.replace(before);
        }
        linking
    }

    fn draft_door(&self, ends: &[End; 2], mut seam: Seam) -> Result<Linking> {
        if Drafts::name_of(&ends[0].url) == Drafts::name_of(&ends[1].url) {
            return Err(Problem::new(Code::Usage, "name two different spaces").in_file(&ends[0].url));
        }
        let original_texts = [self.drafts.text(&ends[0].url)?, self.drafts.text(&ends[1].url)?];
        self.compensate_for_new_export([&ends[0].url, &ends[1].url], seam.b_from_a)?;
        // Any old link between the two is taken out first, so that each space loads as if it had no such door.
        let is_there = |old: &Connector| {
            seam.door.is_none_or(|new| new.position.distance(old.transform.position) < SAME_DOOR_METRES)
        };
        let near = self.unlink(&ends[0], &ends[1], is_there)?;
        let is_its_far_side = |far: &Connector| match &near {
            Some(link) => link.json["connectorId"].as_str().is_none_or(|id| id == far.id),
            None => seam.door.is_none(),
        };
        let far = self.unlink(&ends[1], &ends[0], is_its_far_side)?;
        let old = [near, far];
        let slots = old.each_ref().map(|old| old.as_ref().map(|link| link.connector));
        let mut places = [self.load(&ends[0].url)?, self.load(&ends[1].url)?];
        // One space takes the other's scale, up and brightness, and is then loaded again.
        let follower = precedence::follower(&places);
        let mut new_from_old = None;
        let mut gain = None;
        if let Some(side) = follower {
            let b_from_a = there_from_here(&places, seam.b_from_a);
            let (from_leader, ratio) =
                if side == 1 { (b_from_a, seam.gain.recip()) } else { (b_from_a.inverse(), seam.gain) };
            new_from_old = self.reorient(&ends[side].url, from_leader)?;
            gain = self.apply_gain(&places[side], ratio)?;
            if side == 0
                && let Some(change) = new_from_old
            {
                seam.door = seam.door.map(|door| door.then(change));
            }
            places[side] = self.load(&ends[side].url)?;
        }
        let b_from_a = there_from_here(&places, seam.b_from_a);
        let floors = places.each_ref().map(|place| self.walkable(place));
        let Some(door) = seam.door.or_else(|| doorway::find(&places, &floors, b_from_a, &self.body)) else {
            let [a, b] = ends.each_ref().map(|end| &end.url);
            let message = format!(
                "{a} and {b} overlap, but nowhere that can be walked in both; click their door in `enfilade edit`"
            );
            return Ok(Linking::NoDoorway(Problem::new(Code::NoFit, message)));
        };
        let far = door.then(b_from_a);
        let doors = [door, far.with_turn(DQuat::from_rotation_y(yaw_of(far.turn() * DVec3::NEG_Z).to_radians()))];

        // Each side gets a connector and a link. An old connector keeps its id, and an old link keeps its other keys.
        let keys = [0, 1].map(|side| ends[side].key.clone().unwrap_or(places[side].space_def.id.clone()));
        let ids = [0, 1].map(|side| match slots[side] {
            Some(slot) => places[side].connectors()[slot].id.clone(),
            None => unused(&format!("to-{}", keys[1 - side]), |id| places[side].connector_named(id).is_some()),
        });
        let hashes = places.each_ref().map(|place| self.hash_of(&place.space_def));
        for (near, far, file_matrix, far_from_near) in
            [(0, 1, seam.b_from_a, b_from_a), (1, 0, seam.b_from_a.inverse(), b_from_a.inverse())]
        {
            let url = relative(&ends[far].url, Path::new(&ends[near].url))?;
            let link = Link {
                url: Some(url).filter(|url| *url != format!("{}.json", keys[far])),
                connector_id: Some(ids[far].clone()),
                transform: Some(DMat4::from(file_matrix).to_cols_array()),
                scans: hashes[near].clone().zip(hashes[far].clone()).map(Into::into),
                ..Link::new(LinkKind::Seamless, keys[far].clone())
            };
            let is_shared = floors[far].is_near(far_from_near.transform_point3(places[near].spawn.position), 0.3);
            let spawn = spawn_before(&doors[near], &places[near], &floors[near], &self.body).filter(|_| is_shared);
            self.drafts.change(&ends[near].url, |space| {
                unbake(space);
                if let Some(spawn) = spawn {
                    *value_at(space, "/baseLayer/spawnPoint") = rounded(json!(spawn), 2);
                }
                let connectors = list_at(space, CONNECTORS);
                if slots[near].is_none() {
                    connectors.push(json!({ "id": ids[near] }));
                }
                let index = slots[near].unwrap_or(connectors.len() - 1);
                connectors[index]["transform"] = rounded(json!(doors[near]), 3);
                let (at, mut fields) = old[near].as_ref().map(|old| (old.index, old.json.clone())).unwrap_or_default();
                for (key, new) in json!(link).as_object().into_iter().flatten() {
                    fields[key] = new.clone();
                }
                list_at(&mut connectors[index], "/connectorInfo/to").insert(at, fields);
            })?;
            // The original text is rewritten in one step, so that a link that was removed and put back keeps its
            // comments.
            self.drafts.put(&ends[near].url, rewritten(&original_texts[near], &self.drafts.tree(&ends[near].url)?)?);
        }
        Ok(Linking::Joined(Box::new(Joint { doors, follower, new_from_old, gain })))
    }

    /// Takes out the first seamless link from `near` to `far` whose connector `is_meant` accepts.
    fn unlink(&self, near: &End, far: &End, is_meant: impl Fn(&Connector) -> bool) -> Result<Option<RemovedLink>> {
        let SpaceDef { layer, beside, .. } = self.space_def(&near.url)?;
        let leads_there = |link: &Link| {
            let url = link.url.as_ref().or(beside.get(&link.space_id));
            link.kind == LinkKind::Seamless && (is_file(url, &far.url) || far.key.as_ref() == Some(&link.space_id))
        };
        let found = layer
            .connectors
            .iter()
            .enumerate()
            .filter(|(_, connector)| is_meant(connector))
            .find_map(|(slot, connector)| Some((slot, connector.connector_info.to.iter().position(leads_there)?)));
        let Some((slot, index)) = found else { return Ok(None) };
        let remove = |space: &mut Value| list_at(space, &format!("{CONNECTORS}/{slot}/connectorInfo/to")).remove(index);
        self.drafts.change(&near.url, remove).map(|json| Some(RemovedLink { connector: slot, index, json }))
    }

    /// Gives a space its neighbour's scale and up, unless it nearly has them.
    fn reorient(&self, url: &str, own_from_neighbour: DAffine3) -> Result<Option<DAffine3>> {
        let up = own_from_neighbour.matrix3.y_axis;
        let tilt = up.angle_between(DVec3::Y).to_degrees();
        if (up.length() - 1.0).abs() <= MAX_STRETCH && tilt <= MAX_TILT_DEGREES {
            return Ok(None);
        }
        let new_from_old = Transform::upright(up, up.length().recip()).to_affine();
        self.drafts.change(url, |space| {
            reorient_space(space, new_from_old);
            if let Some(layer) = space["baseLayer"].as_object_mut()
                && tilt > MAX_TILT_KEEPING_SPAWN
            {
                layer.shift_remove("spawnPoint");
            }
            Some(new_from_old)
        })
    }

    /// Multiplies a space's gain by `ratio`, unless that is nearly 1. A streamed set is left alone, so that it still
    /// streams.
    fn apply_gain(&self, place: &Place, ratio: DVec3) -> Result<Option<DVec3>> {
        let is_streamed = place.splats.as_ref().is_some_and(|lod_tree| lod_tree.piece_refs().next().is_some());
        let splat =
            place.space_def.layer.splat.as_ref().filter(|_| !is_streamed && !ratio.abs_diff_eq(DVec3::ONE, 0.015));
        let Some(splat) = splat else { return Ok(None) };
        let gain = (splat.gain.unwrap_or(DVec3::ONE) * ratio).clamp(DVec3::splat(0.2), DVec3::splat(5.0));
        let write = |space: &mut Value| *value_at(space, "/baseLayer/splat/gain") = rounded(json!(gain), 3);
        self.drafts.change(&place.space_def.found_at, write).map(|()| Some(gain))
    }
}

/// Turns a transform between two file frames into one from the first space's frame to the second's.
fn there_from_here([a, b]: &[Place; 2], b_from_a: DAffine3) -> DAffine3 {
    b.transform.to_affine() * b_from_a * a.transform.to_affine().inverse()
}

/// A new spawn with a good view on the near side of a door, if the place's own is in the door or behind it.
fn spawn_before(door: &Transform, place: &Place, floor: &Walkable, body: &Body) -> Option<Pose> {
    const CLEAR: f64 = 0.7;
    const MAX_SPOTS: usize = 4000;
    const RATED_SPOTS: usize = 96;
    let door = Some(Aperture::of(door)).filter(|door| door.local(place.spawn.position).z < CLEAR)?;
    let is_clear = |point: &DVec3| {
        let is_before = |other: Aperture| other.local(*point).z > CLEAR;
        let others = || place.connectors().iter().map(|other| (other.aperture(), other.is_doorway()));
        // What lies behind an earlier door belongs to the space beyond that.
        is_before(door)
            && others().all(|(other, is_door)| other.distance_to(*point) > 0.2 && (!is_door || is_before(other)))
    };
    let mut spots = Vec::from_iter(floor.points().iter().copied().filter(is_clear));
    if spots.is_empty() {
        spots.extend(floor.points().iter().filter(|&&point| door.local(point).z > CLEAR));
    }
    let ideal = door.centre() + door.inward() * 2.5;
    spots.sort_by_cached_key(|spot| spot.distance(ideal).to_bits());
    spots.truncate(MAX_SPOTS);
    let roomy = Vec::from_iter(spots.iter().copied().filter(|&spot| floor.has_room(spot, 0.3)));
    let spots = if roomy.is_empty() { spots } else { roomy };

    let rated = Vec::from_iter(spots.iter().copied().step_by(spots.len() / RATED_SPOTS + 1));
    let facing_door = || rated.first().map(|&spot| Pose::new(spot, yaw_of(door.centre() - spot).round(), 0.0));
    best_viewpoint(place, &rated, body).or_else(facing_door)
}
