//! Implements `enfilade check`: finds every problem with a world by loading all of it. Layers are loaded one at a time,
//! and only what their links need is kept.

mod links;
mod objects;
mod reach;

use std::collections::BTreeMap;

use enfilade_assets::parse::{self, Checked};
use enfilade_assets::place::uses_splat_colliders;
use enfilade_assets::{Library, Progress};
use enfilade_messages::atlas::{Atlas, is_same_file};
use enfilade_messages::definition::{ColliderKind, Layer, SpaceDef, Target};
use enfilade_messages::furnishing::{ObjectDefs, SceneState};
use enfilade_messages::id::SpaceId;
use enfilade_messages::place::{Colliders, Place};
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Goal;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;

use crate::fingerprint::fingerprint;
use crate::layer_walk::{LayerWalk, WalkedLayer};
use crate::pinning_warning;

/// Says of each point whether a body fits with its feet there. The caller supplies this, since this crate has no
/// physics.
pub type Fits<'a> = &'a dyn Fn(&Place, &[DVec3]) -> Vec<bool>;

/// Says of each goal whether it is certain that it cannot be walked to from any of some points.
pub type CutOff<'a> = &'a dyn Fn(&Place, &[DVec3], &[Goal]) -> Vec<bool>;

/// Lists what is wrong with the components of a space's objects, once their files have been loaded.
pub type ValidateComponents<'a> = &'a dyn Fn(&ObjectDefs, &SceneState) -> Vec<Problem>;

/// The checks of a space that only the runtime can make.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    /// Checks whether a body fits.
    pub fits: Fits<'a>,
    /// Finds what cannot be reached.
    pub cut_off: CutOff<'a>,
    /// Validates components.
    pub validate_components: ValidateComponents<'a>,
}

/// Finds every problem with a target, and with all that it leads to.
pub fn check(
    library: &Library,
    target: &Target,
    body: &Body,
    checker: Checker<'_>,
    progress: Progress<'_>,
) -> Vec<Problem> {
    let world = match library.open(&target.url).and_then(|file| parse::atlas(library, &file, target)) {
        Ok(world) => world,
        Err(problem) => return vec![problem],
    };
    let mut check = WorldCheck { library, body, checker, progress, world, maps: Vec::new(), layers: BTreeMap::new() };
    let mut walk = LayerWalk::default();
    while let Some(walked) = walk.step(&check.world.value) {
        check.visit(&walked);
    }
    links::check(&mut check);
    objects::check_world(&mut check);
    check.world.problems.into_iter().chain(check.maps.into_iter().flat_map(|map| map.parsed.problems)).collect()
}

struct WorldCheck<'a> {
    library: &'a Library,
    body: &'a Body,
    checker: Checker<'a>,
    progress: Progress<'a>,
    world: Checked<Atlas>,
    maps: Vec<CheckedMap>,
    /// Each layer's index in `maps`, or why its file cannot be read.
    layers: BTreeMap<SpaceId, Result<usize>>,
}

struct CheckedMap {
    parsed: Checked<SpaceDef>,
    /// The loaded place, without its splats and colliders.
    place: Option<Place>,
    fingerprint: Option<String>,
}

/// A field that is checked against a loaded map, by its path in the file that has it.
enum Field {
    Map(String),
    World(String),
}

impl Field {
    fn path(&self) -> &str {
        let (Self::Map(path) | Self::World(path)) = self;
        path
    }
}

impl WorldCheck<'_> {
    /// Adds a problem to those of the file that has `field`: the world's, or the map's that is being checked.
    fn note_in_file_of(&mut self, field: &Field, parsed: &mut Checked<SpaceDef>, problem: Problem) {
        match field {
            Field::Map(_) => parsed.note(problem),
            Field::World(_) => self.world.note(problem),
        }
    }

    fn visit(&mut self, walked: &WalkedLayer) {
        let WalkedLayer { index, layer } = walked;
        if self.layers.contains_key(&layer.key) || !self.world.is_valid(&format!("layers[{index}].map")) {
            return;
        }
        let already_read = self.maps.iter().position(|map| is_map_of(layer, &map.parsed.value));
        let map = already_read.map_or_else(|| self.read(&self.world.value.map_of(layer)), Ok);
        if let Err(problem) = &map
            && self.world.value.declares(&layer.key)
        {
            self.world.note(named_at(format!("layers[{index}].map"), problem));
        }
        if let Ok(map) = map
            && let Some(warning) = pinning_warning(&self.world.value, layer, &self.maps[map].parsed.value)
        {
            self.world.note(warning);
        }
        let key = match map.as_ref().ok().and_then(|&map| self.maps[map].place.as_ref()) {
            Some(place) => walked.discover(&mut self.world.value, &place.space_def),
            None => layer.key.clone(),
        };
        self.layers.insert(key, map);
    }

    fn read(&mut self, map: &Target) -> Result<usize> {
        let mut parsed = parse::space_def(self.library, &self.library.open(&map.url)?, map)?;
        let place = self.load(&mut parsed);
        objects::check_space(self.library, self.checker.validate_components, &mut parsed);
        let place = place.map(|place| Place { splats: None, colliders: Colliders::default(), ..place });
        let splat = place.as_ref().and_then(|place| place.space_def.layer.splat.as_ref());
        let fingerprint = splat.and_then(|splat| fingerprint(self.library, &splat.url).ok());
        self.maps.push(CheckedMap { parsed, place, fingerprint });
        Ok(self.maps.len() - 1)
    }

    /// Loads the valid part of a map, and notes the problems that loading shows.
    fn load(&mut self, parsed: &mut Checked<SpaceDef>) -> Option<Place> {
        let mut valid = self.valid_part(parsed)?;
        let mut is_whole = parsed.is_valid("baseLayer.colliders") && parsed.is_valid("baseLayer.spawnPoint");
        let loaded = self.library.load(&valid, self.body, self.progress).or_else(|problem| {
            if valid.is_capture() || valid.layer.splat.take().is_none() {
                return Err(problem);
            }
            // The capture failed to load, but the space's links and any colliders of its own can still be checked.
            let rest = self.library.load(&valid, self.body, self.progress);
            if rest.as_ref().err() != Some(&problem) {
                parsed.note(named_at("baseLayer.splat.url".to_owned(), &problem));
            }
            rest
        });
        let place = loaded.map_err(|problem| parsed.problems.push(problem.in_file(&valid.target.url))).ok()?;
        is_whole &= parsed.is_valid("baseLayer.splat") || !uses_splat_colliders(&parsed.value);
        // Problems with the spawn or with reach would be spurious if some collider had been left out.
        if is_whole {
            parsed.problems.extend(place.notes.iter().cloned());
            self.check_clearance(parsed, &place);
            let has_footing =
                parsed.problems.iter().all(|it| !matches!(it.code, Code::InsideWall | Code::SpawnOverNothing));
            if place.walkable && has_footing && place.hyperspace.is_none() {
                reach::check(self, parsed, &place);
            }
        }
        Some(place)
    }

    /// The space's definition without whatever is at fault in it, or in the files that it names besides its capture.
    fn valid_part(&self, parsed: &mut Checked<SpaceDef>) -> Option<SpaceDef> {
        let mut valid = parsed.value.clone();
        let layer = &mut valid.layer;
        for (index, collider) in layer.colliders.iter().flatten().enumerate() {
            let path = format!("baseLayer.colliders[{index}]");
            if collider.kind == ColliderKind::Splat
                && parsed.is_valid(&path)
                && let Some(url) = &collider.url
                && let Err(problem) = self.library.baked_colliders(url)
            {
                parsed.note(named_at(format!("{path}.url"), &problem));
            }
            if collider.kind == ColliderKind::Model
                && !collider.optional
                && parsed.is_valid(&path)
                && let Err(problem) = self.library.model(collider)
            {
                parsed.note(named_at(format!("{path}.url"), &problem));
            }
        }
        for (index, level) in layer.splat.iter().flat_map(|splat| &splat.levels).enumerate() {
            let path = format!("baseLayer.splat.levels[{index}].url");
            if parsed.is_valid(&path)
                && let Err(problem) = self.library.splats(&level.url, self.progress)
            {
                parsed.note(named_at(path, &problem));
            }
        }
        layer.splat = layer.splat.take().filter(|_| parsed.is_valid("baseLayer.splat.url"));
        if let Some(splat) = &mut layer.splat {
            retain_valid(&mut splat.levels, parsed, "baseLayer.splat.levels");
        }
        if let Some(colliders) = &mut layer.colliders {
            retain_valid(colliders, parsed, "baseLayer.colliders");
        }
        retain_valid(&mut layer.boundaries, parsed, "baseLayer.boundaries");
        layer.spawn_point = layer.spawn_point.filter(|_| parsed.is_valid("baseLayer.spawnPoint"));
        for (index, connector) in layer.connectors.iter_mut().enumerate() {
            if !parsed.is_valid(&format!("baseLayer.connectors[{index}].transform")) {
                connector.transform = Default::default();
            }
        }
        if !parsed.is_valid("baseLayer.transform") {
            layer.transform = Default::default();
            layer.splat = None;
        }
        ["up", "scale", "spawn"].into_iter().all(|path| parsed.is_valid(path)).then_some(valid)
    }

    /// Checks that a body fits at the map's spawn, and at the spawns and waypoints of the map's layers.
    fn check_clearance(&mut self, parsed: &mut Checked<SpaceDef>, place: &Place) {
        let own = place.space_def.layer.spawn_point.filter(|spawn| *spawn == place.spawn);
        let mut points =
            Vec::from_iter(own.map(|spawn| (Field::Map("baseLayer.spawnPoint".to_owned()), spawn.point())));
        let layers = self.world.value.layers().iter().enumerate();
        for (index, layer) in layers.filter(|(_, layer)| is_map_of(layer, &place.space_def)) {
            points.extend(layer.spawn.map(|spawn| (Field::World(format!("layers[{index}].spawn")), spawn.point())));
            for (at, waypoint) in layer.waypoints.iter().enumerate() {
                points.push((Field::World(format!("layers[{index}].waypoints[{at}]")), waypoint.position.0));
            }
        }
        if place.hyperspace.is_none() {
            for (field, _) in points.iter().filter(|(_, point)| point.w != 0.0) {
                let message = "its layer has three dimensions, so its W means nothing; take that out";
                self.world.note(Problem::new(Code::Invalid, message).at(format!("{}.position", field.path())));
            }
        }
        points.retain(|(field, point)| {
            place.walkable && self.world.is_valid(field.path()) && point.w == place.spawn.slice4.w
        });
        let fitting = (self.checker.fits)(place, &Vec::from_iter(points.iter().map(|&(_, point)| point.truncate())));
        for ((field, _), _) in points.into_iter().zip(fitting).filter(|(_, fits)| !fits) {
            let message = "it is inside a wall or under the floor; move it to where a visitor fits. \
                           Until then they are set down at the nearest such place";
            let problem = Problem::new(Code::InsideWall, message).at(format!("{}.position", field.path()));
            self.note_in_file_of(&field, parsed, problem);
        }
    }
}

/// Whether a layer opens as this definition: with the same file and, if that is a capture, the same pin.
fn is_map_of(layer: &Layer, space_def: &SpaceDef) -> bool {
    let has_same_frame =
        !space_def.is_capture() || space_def.target.capture_transform.as_deref() == layer.capture_transform.as_ref();
    has_same_frame && is_same_file(&space_def.target.url, &layer.map)
}

fn retain_valid<T>(items: &mut Vec<T>, parsed: &Checked<SpaceDef>, path: &str) {
    let mut indices = 0..;
    items.retain(|_| indices.next().is_some_and(|index| parsed.is_valid(&format!("{path}[{index}]"))));
}

/// Moves a file's problem to the field at `path`, which names that file.
fn named_at(path: String, problem: &Problem) -> Problem {
    let parts = [&problem.file, &problem.path, &problem.message].into_iter().filter(|part| !part.is_empty());
    Problem::new(problem.code, Vec::from_iter(parts.map(String::as_str)).join(": ")).at(path)
}
