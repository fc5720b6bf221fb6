//! Changes that make a door between two layers, or that must keep both sides of one in step.

use std::collections::BTreeSet;

use enfilade_authoring::draft::{CONNECTORS, list_at, reorient_layer, reorient_space, rounded, value_at};
use enfilade_authoring::join::{End, Seam, trusted};
use enfilade_messages::definition::{BaseLayer, Connector, LinkKind, SpaceDef, Target};
use enfilade_messages::geometry::{Transform, yaw_of};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Aperture, Door};
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::align::{Fit, through};
use glam::{DAffine3, DQuat, DVec3, EulerRot};
use serde::Deserialize;
use serde_json::{Value, json};

use super::transaction::{mark_scale_as_measured, remove_at};
use super::{Candidate, Document, EditorNotice, Mark, Transaction};

/// The size of a new door, in metres.
pub(super) const DOOR: DVec3 = DVec3::new(1.0, 2.1, 0.6);
/// A fit that moves the clicked point by more than this has slipped, and is not used.
const MAX_SLIP_METRES: f64 = 0.5;
/// Clicked points that imply no more than this change of scale are taken to imply none.
const SCALE_TOLERANCE: f64 = 0.1;
/// Clicked points that imply no more than this tilt are taken to imply none.
const TILT_TOLERANCE_DEGREES: f64 = 10.0;

/// A change to a seam that is being tried. It moves the far side, about the door's sill and along the door's own axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Nudge {
    /// The translation, in centimetres.
    pub shift: DVec3,
    /// The rotation about X, Y and Z, in degrees.
    pub turn: DVec3,
    /// The change of scale, in percent.
    pub growth: f64,
    pub sides: Sides,
}

/// Which captures are shown while a seam is looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Sides {
    #[default]
    Both,
    Near,
    Far,
}

impl Sides {
    /// Returns those of `near` and `far` that are shown.
    pub(crate) fn pick<T>(self, near: Option<T>, far: Option<T>) -> Vec<T> {
        let near = near.filter(|_| self != Self::Far);
        let far = far.filter(|_| self != Self::Near);
        near.into_iter().chain(far).collect()
    }
}

impl Nudge {
    /// The nudged transform from the far space's frame to the near one's.
    pub(crate) fn here_from_there(&self, Door { aperture, there_from_here, .. }: &Door) -> DAffine3 {
        let sill = aperture.moved_by(DVec3::NEG_Y * aperture.half_size.y).space_from_own;
        let [x, y, z] = self.turn.to_array().map(f64::to_radians);
        let scale = DVec3::splat(1.0 + self.growth / 100.0);
        let turn = DQuat::from_euler(EulerRot::XYZ, x, y, z);
        sill * DAffine3::from_scale_rotation_translation(scale, turn, self.shift / 100.0)
            * sill.inverse()
            * there_from_here.inverse()
    }
}

/// The two layers being joined, with their space files and base layers.
struct Pair {
    keys: [SpaceId; 2],
    urls: [String; 2],
    layers: [BaseLayer; 2],
}

impl Pair {
    /// Converts a transform between the two space frames to one between the two file frames.
    fn in_files(&self, there_from_here: DAffine3) -> DAffine3 {
        self.layers[1].transform.to_affine().inverse() * there_from_here * self.layers[0].transform.to_affine()
    }

    /// Converts a transform between the two file frames to one between the two space frames.
    fn in_spaces(&self, b_from_a: DAffine3) -> DAffine3 {
        self.layers[1].transform.to_affine() * b_from_a * self.layers[0].transform.to_affine().inverse()
    }
}

fn join_notice(fit: Option<Fit>) -> EditorNotice {
    match fit.filter(Fit::is_trustworthy) {
        Some(fit) => EditorNotice::Info("edit-joined", format!("{:.2}", fit.confidence)),
        None => EditorNotice::Info("edit-joined-loosely", String::new()),
    }
}

fn is_nearly_level(there_from_here: DAffine3) -> bool {
    let up = there_from_here.matrix3.y_axis;
    (up.length() - 1.0).abs() <= SCALE_TOLERANCE && up.angle_between(DVec3::Y).to_degrees() <= TILT_TOLERANCE_DEGREES
}

/// Removes the scale and tilt from a transform, keeping its yaw and where it takes `point`.
fn levelled(there_from_here: DAffine3, point: DVec3) -> DAffine3 {
    let turn = DQuat::from_rotation_y(yaw_of(there_from_here.matrix3.z_axis).to_radians());
    DAffine3::from_rotation_translation(turn, there_from_here.transform_point3(point) - turn * point)
}

impl Transaction {
    /// Joins this layer to another wherever they overlap. A fit that cannot be trusted is only offered.
    pub(crate) fn join_unaided(&mut self, other: &SpaceId) -> Result<()> {
        let maps = [self.map_of(&self.layer)?, self.map_of(other)?];
        match self.joiner.align([&maps[0], &maps[1]])? {
            Some(fit) if !fit.is_trustworthy() => self.offer(other, fit),
            fit => self.join_by_fit(other, trusted(fit, [&self.layer.0, &other.0])?),
        }
    }

    /// Joins this layer to another by a fit of its capture on the other's. Only a trusted fit evens out their exposure.
    pub(super) fn join_by_fit(&mut self, other: &SpaceId, fit: Fit) -> Result<()> {
        let pair = self.pair([&self.layer.clone(), other])?;
        let gain = if fit.is_trustworthy() { fit.gain } else { DVec3::ONE };
        self.join(pair, Seam { gain, ..fit.into() }, join_notice(Some(fit)))
    }

    fn offer(&mut self, other: &SpaceId, fit: Fit) -> Result<()> {
        let library = &self.joiner.library;
        // Any budget gives the capture levels of detail, so that the view stays smooth.
        let map = SpaceDef { splat_budget: Some(u64::MAX), ..library.space_def(&Target::new(self.map_of(other)?))? };
        let other_place = library.load(&map, &self.body, &|_, _| Ok(()))?;
        self.candidate = Some(Candidate { other: other.clone(), fit, other_place, sides: Sides::Both });
        Ok(())
    }

    /// Joins two layers at a door. Each mark is on the door's sill, as seen from its own layer.
    pub(super) fn join_by_doors(&mut self, near: &Mark, far: &Mark) -> Result<()> {
        let [here, there] = [near, far].map(|mark| Aperture::of(&mark.cube(DOOR)));
        let guess = there.space_from_reverse() * here.space_from_own.inverse();
        let pair = self.pair([&near.layer, &far.layer])?;
        // Two floors fit at any scale, so a fit that changes the scale is not believed here.
        let fit = self.confirmed(&pair, guess, near.floor)?.filter(|fit| is_nearly_level(pair.in_spaces(fit.b_from_a)));
        self.join_as_confirmed(pair, fit, guess, Some(near.cube(DOOR)))
    }

    /// Joins two layers by matching points. The second half of `marks` are the first half's points, in the other layer.
    pub(super) fn join_by_points(&mut self, marks: &[Mark]) -> Result<()> {
        let (near, far) = marks.split_at(marks.len() / 2);
        let pairs = Vec::from_iter(near.iter().zip(far).map(|(near, far)| [near.point, far.point]));
        let in_line =
            || Problem::new(Code::NoFit, "those points are nearly in a line; choose three that are well apart");
        let guess = through(&pairs).ok_or_else(in_line)?;
        let pair = self.pair([&near[0].layer, &far[0].layer])?;
        let fit = self.confirmed(&pair, guess, near[0].point)?;
        if fit.is_none() && !is_nearly_level(guess) {
            let up = guess.matrix3.y_axis;
            let message = format!(
                "those points would scale a space by {:.2} and tilt it by {:.0}°, and the scans do not confirm that; \
                 click them again, or first give both spaces their right scale and up",
                up.length(),
                up.angle_between(DVec3::Y).to_degrees()
            );
            return Err(Problem::new(Code::NoFit, message));
        }
        let middle = pairs.iter().map(|[near, _]| near).sum::<DVec3>() / pairs.len() as f64;
        self.join_as_confirmed(pair, fit, levelled(guess, middle), None)
    }

    /// Writes a nudged seam, either as given or after refining it against the scans.
    pub(crate) fn adjust_seam(&mut self, door: &Door, transform: Transform, nudge: Nudge, refines: bool) -> Result<()> {
        let guess = nudge.here_from_there(door).inverse();
        let pair = self.pair([&self.layer.clone(), &door.to])?;
        if refines {
            let fit = self.confirmed(&pair, guess, transform.position)?;
            return self.join_as_confirmed(pair, fit, guess, Some(transform));
        }
        let seam = Seam { b_from_a: pair.in_files(guess), gain: DVec3::ONE, door: Some(transform) };
        self.join(pair, seam, EditorNotice::Info("edit-joined-as-given", String::new()))
    }

    /// Refines a guess against the scans (ICP). Returns the fit if it is trustworthy and leaves `anchor`, a point of
    /// the first layer, about where the guess put it.
    fn confirmed(&self, pair: &Pair, guess: DAffine3, anchor: DVec3) -> Result<Option<Fit>> {
        if pair.layers.iter().any(|layer| layer.splat.is_none()) {
            return Ok(None);
        }
        let (a, b) = rayon::join(|| self.joiner.scan(&pair.urls[0]), || self.joiner.scan(&pair.urls[1]));
        let slip =
            |fit: &Fit| pair.in_spaces(fit.b_from_a).transform_point3(anchor).distance(guess.transform_point3(anchor));
        Ok(a?.refine(&b?, pair.in_files(guess)).filter(|fit| fit.is_trustworthy() && slip(fit) < MAX_SLIP_METRES))
    }

    /// Joins a pair by a confirmed fit, or else as it was `placed`.
    fn join_as_confirmed(
        &mut self,
        pair: Pair,
        fit: Option<Fit>,
        placed: DAffine3,
        door: Option<Transform>,
    ) -> Result<()> {
        let unconfirmed = Seam { b_from_a: pair.in_files(placed), gain: DVec3::ONE, door };
        self.join(pair, fit.map_or(unconfirmed, |fit| Seam { door, ..fit.into() }), join_notice(fit))
    }

    /// Writes the door. If the joiner has given one layer a new frame to match the other, what the world's file puts in
    /// that layer moves too.
    fn join(&mut self, Pair { keys, urls, .. }: Pair, seam: Seam, notice: EditorNotice) -> Result<()> {
        let joint = self
            .joiner
            .link([0, 1].map(|side| End { url: urls[side].clone(), key: Some(keys[side].clone()) }), seam)?;
        let Some((side, change)) = joint.follower.zip(joint.new_from_old) else {
            self.notice = Some(notice);
            return Ok(());
        };
        let up = change.matrix3.y_axis;
        let how = format!("{} × {:.2}, {:.1}°", keys[side], up.length(), up.angle_between(DVec3::Y).to_degrees());
        self.notice = Some(EditorNotice::Info("edit-joined-and-matched", how));
        self.reorient_in_world(&keys[side], change)
    }

    /// Scales this layer and every layer that its doors lead on to, so that they still meet.
    pub(super) fn rescale(&mut self, factor: f64) -> Result<()> {
        let growth = DAffine3::from_scale(DVec3::splat(factor));
        let mut waiting = vec![self.layer.clone()];
        let mut done = BTreeSet::new();
        while let Some(key) = waiting.pop() {
            let url = self.space_file(&key)?;
            if done.insert(url.clone()) {
                let connectors = self.base_layer(&url)?.connectors;
                let links = connectors
                    .iter()
                    .flat_map(|it| it.links(LinkKind::Seamless))
                    .filter(|link| link.transform.is_some());
                waiting.extend(links.map(|link| self.atlas.key_of(link).clone()));
                self.joiner.drafts.change(&url, |space| {
                    reorient_space(space, growth);
                    mark_scale_as_measured(space);
                })?;
                self.reorient_in_world(&key, growth)?;
            }
        }
        self.notice = Some(EditorNotice::Info("edit-scaled", format!("{factor:.3}")));
        Ok(())
    }

    /// Moves what the world's file has put in a layer, and in any other with the same map.
    fn reorient_in_world(&mut self, key: &SpaceId, new_from_old: DAffine3) -> Result<()> {
        let map = self.atlas.layer(key).map(|layer| &layer.map);
        for twin in self.atlas.layers().iter().filter(|layer| Some(&layer.map) == map) {
            self.frame_changes.insert(twin.key.clone(), new_from_old);
            self.joiner.drafts.change(&self.world, |world| reorient_layer(world, &twin.key.0, new_from_old))?;
        }
        Ok(())
    }

    /// Keeps the far sides of a changed connector in step: links back to it follow its id, and a door's far side moves
    /// with it.
    pub(super) fn update_return_links(&mut self, before: &Value, after: &Value) -> Result<()> {
        let Ok(moved) = Connector::deserialize(after) else { return Ok(()) };
        self.on_far_sides(before, |far, return_link, there_from_here| {
            if let Some(there_from_here) = there_from_here.filter(|_| before["transform"] != after["transform"]) {
                let door = moved.transform.then(there_from_here);
                let reverse = DQuat::from_rotation_y(yaw_of(door.turn() * DVec3::NEG_Z).to_radians());
                far["transform"] = rounded(json!(door.with_turn(reverse)), 3);
            }
            if let Some(at) = return_link {
                *value_at(far, &format!("/connectorInfo/to/{at}/connectorId")) = json!(moved.id);
            }
        })
    }

    /// Removes the links that lead back to a connector, and any connector that then leads nowhere.
    pub(super) fn remove_return_links(&mut self, connector: &Value) -> Result<()> {
        self.on_far_sides(connector, |far, return_link, _| match return_link {
            Some(_) if list_at(far, "/connectorInfo/to").len() == 1 => *far = Value::Null,
            Some(at) => _ = list_at(far, "/connectorInfo/to").remove(at),
            None => {}
        })
    }

    /// Removes every link to this layer, since a link would bring the layer back into the world.
    pub(super) fn remove_links_to_layer(&mut self) -> Result<()> {
        let others = self.atlas.layers().iter().filter(|layer| !self.is_served && layer.key != self.layer);
        for layer in Vec::from_iter(others.cloned()) {
            let connectors = self.base_layer(&layer.map).map(|base| base.connectors).unwrap_or_default();
            // Connectors are visited last to first, so that removing one does not renumber the rest.
            for (slot, Connector { connector_info, .. }) in connectors.iter().enumerate().rev() {
                let leads_here =
                    Vec::from_iter(connector_info.to.iter().map(|link| *self.atlas.key_of(link) == self.layer));
                let cut = |space: &mut Value| {
                    if leads_here.iter().all(|&it| it) {
                        remove_at(space, &format!("{CONNECTORS}/{slot}"));
                    } else {
                        let mut leads_here = leads_here.iter();
                        list_at(space, &format!("{CONNECTORS}/{slot}/connectorInfo/to"))
                            .retain(|_| leads_here.next() != Some(&true));
                    }
                };
                if leads_here.contains(&true) {
                    self.change(Document::Space, &layer.key, cut)?;
                }
            }
        }
        Ok(())
    }

    /// Calls `visit` on each connector in another file that `near` leads to. It is also given the index of that
    /// connector's link back, and `there_from_here` if the link states one. A connector that `visit` sets to null is
    /// removed.
    fn on_far_sides(
        &mut self,
        near: &Value,
        mut visit: impl FnMut(&mut Value, Option<usize>, Option<DAffine3>),
    ) -> Result<()> {
        let own = self.space_file(&self.layer.clone())?;
        let Ok(near) = Connector::deserialize(near) else { return Ok(()) };
        for link in &near.connector_info.to {
            let key = self.atlas.key_of(link).clone();
            let Some((id, url)) = link.connector_id.as_ref().zip(self.space_file(&key).ok().filter(|url| *url != own))
            else {
                continue;
            };
            let here = self.base_layer(&own)?;
            let there = self.base_layer(&url)?;
            let Some(index) = there.connectors.iter().position(|far| far.id == *id) else { continue };
            let mut links = there.connectors[index].connector_info.to.iter();
            let return_link = links.position(|back| {
                *self.atlas.key_of(back) == self.layer && back.connector_id.as_ref() == Some(&near.id)
            });
            let frames =
                link.matrix().map(|it| there.transform.to_affine() * it * here.transform.to_affine().inverse());
            self.change(Document::Space, &key, |space| {
                let connectors = list_at(space, CONNECTORS);
                visit(&mut connectors[index], return_link, frames);
                connectors.retain(|connector| !connector.is_null());
            })?;
        }
        Ok(())
    }

    fn pair(&mut self, keys: [&SpaceId; 2]) -> Result<Pair> {
        for key in keys {
            self.declare(key)?;
        }
        let urls = [self.space_file(keys[0])?, self.space_file(keys[1])?];
        Ok(Pair {
            keys: keys.map(SpaceId::clone),
            layers: [self.base_layer(&urls[0])?, self.base_layer(&urls[1])?],
            urls,
        })
    }

    pub(super) fn base_layer(&self, url: &str) -> Result<BaseLayer> {
        Ok(self.joiner.library.space_def(&Target::new(url))?.layer)
    }
}
