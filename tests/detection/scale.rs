//! How large a capture is.

use enfilade_messages::detection::ScaleSource;
use enfilade_messages::geometry::Scale;
use glam::{DVec3, vec3};

use super::{Opened, Saved};
use crate::support::scene::{Interior, Material, Outdoors, Scanner, Scene, Viewpoint};
use crate::support::{Product, ply};

fn at_scale(scale: f32) -> Saved {
    Saved { scale, ..Saved::as_usual() }
}

#[test]
fn a_room_in_any_unit_is_brought_to_life_size() {
    let splats = Scanner::clean(1).capture(&Interior::plain(1).scene());
    for scale in [0.13, 0.55, 1.9, 4.3, 17.0] {
        let opened = Opened::splats(&splats, at_scale(scale));
        assert!((opened.metre() - 1.0).abs() < 0.1, "a metre is {} at {scale}", opened.metre());
        assert_eq!(opened.layer.scale_source, Some(ScaleSource::Estimated));
    }
}

#[test]
fn a_usual_unit_is_taken_exactly() {
    let splats = Scanner::clean(2).capture(&Interior::plain(2).scene());
    for (scale, unit) in [(1.0, 1.0), (100.0, 0.01), (1000.0, 0.001)] {
        assert_eq!(Opened::splats(&splats, at_scale(scale)).layer.transform.scale, Scale::Uniform(unit));
    }
}

#[test]
fn a_tall_hall_is_told_from_an_enlarged_room_by_its_furniture() {
    let hall = Interior { room_size: vec3(9.0, 5.5, 8.0), things_per_room: 14, ..Interior::plain(3) };
    Opened::scene(&hall.scene(), Saved::as_usual()).assert_right(hall);
}

#[test]
fn a_landscape_is_scaled_by_its_trees_and_houses() {
    let landscape = Outdoors {
        seed: 4,
        radius: 60.0,
        is_aerial: true,
        slope_degrees: 0.0,
        trees: 120,
        buildings: 9,
        has_table: false,
    };
    let opened = Opened::scene(&landscape.scene(), at_scale(0.03));
    assert!((0.5..2.0).contains(&opened.metre()), "a metre is {}", opened.metre());
}

#[test]
fn a_garden_is_scaled_by_its_table_or_else_the_doubt_holds_the_truth() {
    let mut scaled_right = 0;
    for seed in 0..6 {
        let garden = Outdoors {
            seed,
            radius: 2.5,
            is_aerial: false,
            slope_degrees: 0.0,
            trees: 12,
            buildings: 0,
            has_table: true,
        };
        let opened = Opened::scene(&garden.scene(), at_scale(0.25));
        if (0.8..1.25).contains(&opened.metre()) {
            scaled_right += 1;
        } else {
            let doubts = opened.doubts();
            let bound = |index: usize| doubts[0]["alternatives"][index]["scale"].as_f64().unwrap();
            assert!((bound(1)..bound(2)).contains(&4.0), "{doubts:?} in {garden:?}");
        }
    }
    assert!(scaled_right >= 3, "{scaled_right}");
}

#[test]
fn bare_ground_keeps_its_scale() {
    let mut lawn = Scene::default();
    lawn.add_box(vec3(-9.0, -1.0, -9.0), vec3(9.0, 0.0, 9.0), Material::matt(vec3(0.2, 0.5, 0.2), 0.7));
    lawn.viewpoints = [-2.0, 2.0].map(|along| Viewpoint::all_round(vec3(along, 1.5, 0.0))).into();
    let opened = Opened::scene(&lawn, Saved::as_usual());
    assert_eq!(opened.layer.transform.scale, Scale::Uniform(1.0));
}

#[test]
fn a_scale_that_was_given_is_recorded_as_measured() {
    let file = ply::splats(&at_scale(0.5).apply(&Scanner::clean(5).capture(&Interior::plain(5).scene())), DVec3::ZERO);
    let opened = Opened::file(Product::new(), "scan.ply", &file, at_scale(0.5), &["--scale=2"]);
    opened.assert_right("given");
    assert_eq!(opened.layer.scale_source, Some(ScaleSource::Measured));
}
