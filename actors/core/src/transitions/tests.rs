//! Doors, corridors, portals and waypoints, as [scenarios](crate::scenario).

use crate::scenario::check;

#[test]
fn a_door_carries_the_walk_over_and_back() {
    check(
        "space:changed",
        "walk 7; where; walk -7; where",
        &[
            "space:changed 1 hall garden seamless north",
            "in garden at 0 -3",
            "space:changed 1 garden hall seamless south",
            "in hall at 0 0",
        ],
    );
}

#[test]
fn touching_a_door_is_not_crossing_it() {
    check(
        "space:changed connector",
        "walk 4.8; walk -2",
        &["connector:enter 1 hall north", "connector:leave 1 hall north"],
    );
}

#[test]
fn a_door_is_solid_for_as_long_as_its_requirement_is_unmet() {
    check("space:changed", "walk -7; where", &["in hall at 0 -4.8"]);
    check(
        "space:changed",
        "set key; wait 2; walk -7; where",
        &["space:changed 1 hall vault seamless south", "in vault at 0 3"],
    );
    check("space:changed", "set key; wait 2; clear key; walk -7; where", &["in hall at 0 -4.8"]);
}

#[test]
fn a_corridor_keeps_the_place_in_its_box_and_does_not_fire_on_arrival() {
    check(
        "space:changed corridor",
        "walk 16; wait 400; where",
        &[
            "space:changed 1 hall garden seamless north",
            "space:changed 1 garden loft corridor stairs",
            "in loft at 0 21",
        ],
    );
}

#[test]
fn a_corridor_leads_back_only_after_its_cooldown() {
    check("corridor", "walk 18; walk -2; where", &["corridor:refused 1 stairs cooldown", "in loft at 0 21"]);
    check("corridor", "walk 18; wait 300; walk -2; where", &["in garden at 0 6"]);
}

#[test]
fn a_portal_is_offered_only_to_a_visitor_who_stands_in_it() {
    check("space:changed connector:portal travel", "choose tower", &["travel:refused 1 unknown"]);
    check("space:changed connector:portal travel", "place 5 -3; walk 3; choose garden", &["travel:refused 1 unknown"]);
    check(
        "space:changed connector:portal travel",
        "place 5 -3; walk 3; choose tower; where",
        &["connector:portal:select 1 hall lift tower", "space:changed 1 hall tower portal lift", "in tower at 0 0"],
    );
}

#[test]
fn a_waypoint_must_be_reached_before_it_can_be_warped_to() {
    check("waypoint travel", "warp well", &["travel:refused 1 locked"]);
    check("waypoint travel", "warp spring", &["travel:refused 1 unknown"]);
    check(
        "waypoint travel",
        "place -5 -3; walk 3; visit cellar; warp well; where",
        &["waypoint:unlocked 1 hall well", "waypoint:warped 1 hall well", "in hall at -5 0"],
    );
}

#[test]
fn a_visit_waits_for_its_layer_to_load() {
    check(
        "space:changed travel",
        "inject fail url=cellar.ply times=1; visit cellar; where; wait 70; where",
        &["in hall at 0 0", "space:changed 1 hall cellar layer", "in cellar at 0 0"],
    );
    check("space:changed travel", "visit ruin; where", &["travel:refused 1 ruin failed", "in hall at 0 0"]);
}
