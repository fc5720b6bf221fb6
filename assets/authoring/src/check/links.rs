//! Checks each link between two spaces: that its target exists, and that both sides of a door agree.

use enfilade_assets::suggest;
use enfilade_messages::definition::{Link, LinkKind};
use enfilade_messages::passage::Door;
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem};
use glam::DVec3;

use super::{CheckedMap, WorldCheck, named_at};

/// How far a link may change scale, and by how many degrees it may tilt, before a visitor would notice.
const MAX_STRETCH: f64 = 0.02;
const MAX_TILT: f64 = 2.0;
/// How far going there and back may move anything within a metre of the door, in metres.
const MAX_DRIFT: f64 = 0.02;

pub(super) fn check(check: &mut WorldCheck<'_>) {
    for map in 0..check.maps.len() {
        let CheckedMap { parsed, place, .. } = &check.maps[map];
        let mut problems = Vec::new();
        for (here, connector) in place.iter().flat_map(|here| (0..here.connectors().len()).map(move |at| (here, at))) {
            let is_placed = parsed.is_valid(&format!("baseLayer.connectors[{connector}].transform"));
            for (index, link) in here.connectors()[connector].connector_info.to.iter().enumerate() {
                let path = format!("baseLayer.connectors[{connector}].connectorInfo.to[{index}]");
                if is_placed && parsed.is_valid(&path) {
                    problems.extend(LinkCheck { check, map, here, connector, link, path }.problems());
                }
            }
        }
        for problem in problems {
            check.maps[map].parsed.note(problem);
        }
    }
}

/// One link that is being checked, with the map and the connector that it belongs to.
struct LinkCheck<'a> {
    check: &'a WorldCheck<'a>,
    map: usize,
    here: &'a Place,
    connector: usize,
    link: &'a Link,
    path: String,
}

impl LinkCheck<'_> {
    fn problems(&self) -> Vec<Problem> {
        let Link { space_id, url, connector_id, .. } = self.link;
        let atlas = &self.check.world.value;
        let Some(layer) = atlas.layer(atlas.key_of(self.link)) else {
            return vec![self.at("spaceId", Code::TooLarge, "the world has too many layers".to_owned())];
        };
        let is_implied = url.is_none();
        let mut problems = Vec::new();
        if url.as_ref().is_some_and(|url| !atlas.is_map(layer, url)) {
            let message = format!("it is not used, since the world has \"{space_id}\" as {}; rename one", layer.map);
            problems.push(self.at("url", Code::Shadowed, message));
        }
        let there = match self.check.layers.get(&layer.key) {
            Some(Err(problem)) if !atlas.declares(&layer.key) => {
                let mut problem = named_at(self.path_of(if is_implied { "spaceId" } else { "url" }), problem);
                if problem.code == Code::Unreadable && is_implied {
                    let read = self.check.layers.iter().filter(|(_, map)| map.is_ok());
                    let advice = suggest(&space_id.0, read.map(|(key, _)| &*key.0));
                    problem.message =
                        format!("no layer has the key \"{space_id}\" ({advice}), and {}", problem.message);
                }
                return problems.into_iter().chain([problem]).collect();
            }
            Some(Ok(map)) => &self.check.maps[*map],
            _ => return problems,
        };
        let Some(place) = &there.place else { return problems };
        if let Some(id) = connector_id.as_ref().filter(|id| place.connector_named(id).is_none()) {
            let advice = suggest(id, place.connectors().iter().map(|connector| connector.id.as_str()));
            let message = format!("\"{space_id}\" has no connector {id:?}; {advice}");
            problems.push(self.at("connectorId", Code::Dangling, message));
        }
        problems.extend(self.staleness(there));
        let door = Door::between(self.here, self.connector, self.link, layer.key.clone(), place);
        if let Some(door) = door.filter(|_| self.link.kind == LinkKind::Seamless) {
            problems.extend([self.distortion(&door), self.mismatch(&door, there, place)].into_iter().flatten());
        }
        problems
    }

    /// Reports a capture that has changed since the link was made.
    fn staleness(&self, there: &CheckedMap) -> Option<Problem> {
        let maps = [&self.check.maps[self.map], there];
        let (_, changed) = self
            .link
            .scans
            .as_ref()?
            .iter()
            .zip(maps)
            .find(|(then, map)| map.fingerprint.as_ref().is_some_and(|now| now != *then))?;
        let message = format!(
            "{} has changed since this link was made, so the two may no longer meet; run `enfilade link` on {} and {} again",
            changed.parsed.value.layer.splat.as_ref()?.url,
            maps[0].parsed.file,
            maps[1].parsed.file
        );
        Some(self.at("scans", Code::Rescanned, message))
    }

    /// Reports a link that mirrors, scales or tilts the far side.
    fn distortion(&self, door: &Door) -> Option<Problem> {
        let (stretch, tilt) = door.distortion();
        let fault = if door.there_from_here.matrix3.determinant() < 0.0 {
            "mirrors the far side".to_owned()
        } else if (stretch - 1.0).abs() > MAX_STRETCH {
            format!("changes scale by {:.1}%", 100.0 * (stretch - 1.0))
        } else if tilt > MAX_TILT {
            format!("tilts by {tilt:.1}°")
        } else {
            return None;
        };
        let message = format!(
            "this link {fault}, so the view will jump at the door; make both spaces level and in metres with their \
             baseLayer.transform"
        );
        Some(self.at_transform(Code::Distorting, message))
    }

    /// Reports a far side that disagrees with the link, by its link back or by where its connector is.
    fn mismatch(&self, door: &Door, there: &CheckedMap, place: &Place) -> Option<Problem> {
        let far = self.link.connector_id.as_deref().and_then(|id| place.connector_named(id)).or(door.far_connector)?;
        let far_path = format!("baseLayer.connectors[{far}]");
        let far_connector = Some(&place.connectors()[far]).filter(|_| there.parsed.is_valid(&far_path))?;
        let own = &self.here.connectors()[self.connector];
        let back = far_connector.link_back(Some(&own.id), |back| self.map_of(back) == Some(self.map));
        let back = back.and_then(|back| Door::between(place, far, back, door.to.clone(), self.here));
        let drift = back.map_or(0.0, |back| {
            let probes = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|offset| door.aperture.centre() + offset);
            let round_trip = back.there_from_here * door.there_from_here;
            probes.into_iter().map(|probe| round_trip.transform_point3(probe).distance(probe)).fold(0.0, f64::max)
        });
        let message = if drift > MAX_DRIFT {
            let here_from_there = self.here.transform.to_affine().inverse() * door.there_from_here.inverse();
            let inverse = glam::DMat4::from(here_from_there * place.transform.to_affine()).to_cols_array();
            format!(
                "the link back, from {:?} in {}, does not invert this one: there and back is off by {drift:.2} m. \
                 If this one is right, give that one the transform {:?}",
                far_connector.id,
                there.parsed.file,
                inverse.map(|number| (number * 1e6).round() / 1e6 + 0.0)
            )
        } else if door.far_connector != Some(far) {
            let exit = door.there_from_here.transform_point3(door.aperture.centre());
            format!(
                "it does not come out at {:?}, but {:.1} m from it or facing into it; move that connector, or turn it \
                 so that its +Z points into its own space",
                far_connector.id,
                exit.distance(far_connector.transform.position)
            )
        } else if place.hyperspace.is_some() && far_connector.transform.w != own.transform.w {
            format!(
                "a door keeps a visitor's W, so they will come out at {} and not at {:?}'s {}; give both connectors \
                 the same W, or use a portal",
                own.transform.w, far_connector.id, far_connector.transform.w
            )
        } else {
            return None;
        };
        Some(self.at_transform(Code::Mismatched, message))
    }

    fn map_of(&self, link: &Link) -> Option<usize> {
        self.check.layers.get(self.check.world.value.key_of(link))?.as_ref().ok().copied()
    }

    fn path_of(&self, key: &str) -> String {
        format!("{}.{key}", self.path)
    }

    fn at(&self, key: &str, code: Code, message: String) -> Problem {
        Problem::new(code, message).at(self.path_of(key))
    }

    /// Makes a problem at whichever key of the link places the far side.
    fn at_transform(&self, code: Code, message: String) -> Problem {
        self.at(if self.link.transform.is_some() { "transform" } else { "connectorId" }, code, message)
    }
}
