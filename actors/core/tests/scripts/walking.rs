//! How a body moves among authored colliders.

use enfilade_core::Options;
use glam::{DVec3, dvec3};
use serde_json::{Value, json};

use crate::support::plan::yard;
use crate::support::{Folder, outcomes, stops, vector};

/// Where a script leaves a visitor in a yard with these boxes.
fn end_of(boxes: &[([f64; 3], [f64; 3])], steps: Value) -> DVec3 {
    vector(&Folder::with([("yard", yard(boxes))]).walk("yard.json", steps)["position"])
}

#[track_caller]
fn assert_at(found: DVec3, expected: DVec3) {
    assert!(found.abs_diff_eq(expected, 0.03), "{found}, not {expected}");
}

#[test]
fn walking_keeps_its_speed_and_its_heading() {
    assert_at(end_of(&[], json!([{ "walk": 2 }, { "face": 90 }, { "walk": 1 }])), dvec3(2.5, 0.0, 5.0));
    let quarter_circle = json!([{ "move": { "forward": std::f64::consts::FRAC_PI_2, "turn": 90, "ticks": 60 } }]);
    assert_at(end_of(&[], quarter_circle), dvec3(1.0, 0.0, 1.0));
}

#[test]
fn a_step_is_climbed_and_a_ledge_needs_a_jump() {
    let ledge = |height: f64| [([0.0, height / 2.0, 3.0], [9.0, height, 4.0])];
    assert_at(end_of(&ledge(0.29), json!([{ "walk": 1 }])), dvec3(0.0, 0.29, 2.5));
    assert_at(end_of(&ledge(0.35), json!([{ "walk": 1 }])), dvec3(0.0, 0.0, 0.74));
    let mut high_stepping = Options::default();
    high_stepping.rules.visitor.step_height = 0.4;
    let run =
        Folder::with([("yard", yard(&ledge(0.35)))]).walk_with("yard.json", json!([{ "walk": 1 }]), high_stepping);
    assert_at(vector(&run["position"]), dvec3(0.0, 0.35, 2.5));
    let leap = json!([{ "walk": 1 }, { "jump": true }, { "walk": 1 }]);
    assert!((end_of(&ledge(0.5), leap.clone()).y - 0.5).abs() < 0.01);
    assert_at(end_of(&ledge(0.9), leap), dvec3(0.0, 0.0, 0.74));
    assert_at(
        end_of(&ledge(0.5), json!([{ "reset": { "position": [0, 0.5, 4] } }, { "walk": 1 }, { "wait": 1 }])),
        dvec3(0.0, 0.0, 6.5),
    );
}

#[test]
fn a_wall_stops_a_square_approach_and_turns_a_glancing_one() {
    let wall = [([0.0, 1.0, 2.5], [19.0, 2.0, 1.0])];
    assert_at(end_of(&wall, json!([{ "face": 5 }, { "walk": 9 }])), dvec3(0.15, 0.0, 1.74));
    assert_at(end_of(&wall, json!([{ "face": 45 }, { "walk": 4 }])), dvec3(10.0 / 2_f64.sqrt(), 0.0, 1.74));
}

#[test]
fn slopes_are_walked_up_to_the_limit_and_down_without_leaving_the_ground() {
    for (degrees, is_climbed) in [(20.0_f64, true), (48.0, true), (53.0, false), (75.0, false)] {
        let ramp = json!({ "type": "box", "transform": { "position": [0, 0, 2], "rotation": [-degrees, 0, 0], "scale": [4, 0.01, 30] } });
        let floor = json!({ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [20, 1, 20] } });
        let folder = Folder::with([("ramp", json!({ "baseLayer": { "colliders": [floor, ramp] } }))]);
        let run = folder.walk("ramp.json", json!([{ "walk": 2 }, { "wait": 1 }, { "face": 180 }, { "walk": 0.8 }]));
        let at = stops(&run);
        let gradient = degrees.to_radians().tan();
        assert_eq!(at[0], at[1], "{degrees}° is slippery");
        let expected = if is_climbed { [3.0 * gradient, gradient] } else { [0.0; 2] };
        assert!(
            (at[0].y - expected[0]).abs() < 0.2 && (at[3].y - expected[1]).abs() < 0.2 && run["grounded"] == true,
            "{degrees}°: {at:?}"
        );
    }
}

#[test]
fn go_to_finds_a_way_round_or_says_there_is_none() {
    let folder =
        Folder::with([("yard", yard(&[([0.0, 1.0, 2.0], [4.0, 2.0, 0.2]), ([6.0, 1.0, 6.0], [2.0, 2.0, 2.0])]))]);
    let run = folder.walk("yard.json", json!([{ "goTo": [0, 0, 4] }, { "goTo": [6, 2, 6] }]));
    assert_eq!(outcomes(&run), ["arrived", "unreachable"]);
    assert!((6.0..6.7).contains(&run["steps"][0]["length"].as_f64().unwrap()), "{}", run["steps"][0]);
}

#[test]
fn go_to_passes_round_a_low_table_but_climbs_a_long_kerb() {
    for (width, lengths) in [(1.5, 6.15..7.0), (30.0, 5.9..6.15)] {
        let folder = Folder::with([("yard", yard(&[([0.0, 0.1, 3.0], [width, 0.2, 1.5])]))]);
        let run = folder.walk("yard.json", json!([{ "goTo": [0, 6] }]));
        assert_eq!(outcomes(&run), ["arrived"]);
        assert!(lengths.contains(&run["steps"][0]["length"].as_f64().unwrap()), "{width} m wide: {}", run["steps"][0]);
    }
}

#[test]
fn go_to_climbs_a_kerb_that_is_far_away() {
    let boxes = [([0.0, -0.5, 150.0], [200.0, 1.0, 320.0]), ([0.0, 0.1, 300.0], [4.0, 0.2, 4.0])];
    let run = Folder::with([("yard", yard(&boxes))]).walk("yard.json", json!([{ "goTo": [0, 300] }]));
    assert_eq!(outcomes(&run), ["arrived"]);
}
