//! Finds the connectors, waypoints and corridors that cannot be walked to.

use enfilade_assets::parse::Checked;
use enfilade_messages::atlas::is_same_file;
use enfilade_messages::definition::SpaceDef;
use enfilade_messages::geometry::{Bounds, Scale, Transform};
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_messages::walkable::{Goal, Walkable};
use enfilade_messages::{Code, Problem};
use glam::DVec3;

use super::{Field, WorldCheck};

/// Checks one space. A visitor starts from a spawn, or from the exit of a corridor.
pub(super) fn check(check: &mut WorldCheck<'_>, parsed: &mut Checked<SpaceDef>, place: &Place) {
    let atlas = &check.world.value;
    let radius = check.body.radius;
    let mut starts = vec![place.spawn.position];
    let mut goals = Vec::new();
    for (index, connector) in place.connectors().iter().enumerate().filter(|(_, it)| !it.connector_info.to.is_empty()) {
        let aperture = connector.aperture();
        // To touch a portal is enough, but the eye must get to the mid-plane of a door.
        let goal = if connector.is_door() {
            Goal {
                aperture: Aperture { half_size: aperture.half_size.with_z(0.0), ..aperture },
                margin: 1.5 * Walkable::SPACING,
            }
        } else {
            Goal { aperture, margin: radius + 0.1 }
        };
        goals.push((Field::Map(format!("baseLayer.connectors[{index}]")), goal));
    }
    let layers = atlas.layers().iter().enumerate();
    for (index, layer) in layers.filter(|(_, layer)| is_same_file(&layer.map, &place.space_def.target.url)) {
        starts.extend(layer.spawn.map(|spawn| spawn.position));
        for (at, waypoint) in layer.waypoints.iter().enumerate() {
            goals.push((
                Field::World(format!("layers[{index}].waypoints[{at}]")),
                Goal::around(waypoint.position.xyz(), waypoint.radius.max(0.1)),
            ));
        }
        for (at, corridor) in atlas.corridors.iter().enumerate() {
            let floor_of = |bounds: Bounds| bounds.centre().with_y(bounds.centre().y.min(bounds.min.y + 1.0));
            if corridor.to_layer == layer.key {
                starts.push(floor_of(corridor.exit_box));
            }
            let Bounds { min, max } = corridor.entry_box;
            let cube = Transform::new(min.midpoint(max), DVec3::ZERO, Scale::PerAxis(max - min));
            let goal = Goal { aperture: Aperture::of(&cube), margin: 0.1 };
            if corridor.from_layer == layer.key {
                goals.push((Field::World(format!("corridors[{at}].entryBox")), goal));
            }
        }
    }
    // A goal that is inside a wall has been reported already.
    let has_note = |path: &str| check.world.problems.iter().any(|problem| problem.path.starts_with(path));
    goals.retain(|(field, _)| match field {
        Field::Map(path) => parsed.is_valid(path),
        Field::World(path) => !has_note(path),
    });
    let cut_off = (check.checker.cut_off)(place, &starts, &Vec::from_iter(goals.iter().map(|&(_, goal)| goal)));
    for ((field, _), _) in goals.into_iter().zip(cut_off).filter(|(_, is_cut_off)| *is_cut_off) {
        let message =
            "no way to it is found on foot, with no jump; move it, or clear the way with a \"clear\" collider";
        let problem = Problem::new(Code::OutOfReach, message).at(field.path());
        check.note_in_file_of(&field, parsed, problem);
    }
}
