//! Which way is up.

use enfilade_messages::splat::Splat;
use glam::{DVec3, Vec3, vec3};

use super::{Opened, Saved};
use crate::support::scene::{self, Interior, Outdoors, Scanner};
use crate::support::{Product, ply};

#[track_caller]
fn check_every_way(interior: Interior, scanner: Scanner) {
    let splats = scanner.capture(&interior.scene());
    for saved in Saved::every_way() {
        Opened::splats(&splats, saved).assert_right((interior, saved));
    }
}

#[test]
fn a_dropped_ceiling_is_not_taken_for_tables() {
    let interior = Interior { room_size: vec3(4.6, 3.2, 4.2), ceiling_drop: 0.55, ..Interior::plain(1) };
    check_every_way(interior, Scanner::clean(1));
}

#[test]
fn a_long_flat_with_a_canopy_and_a_view_does_not_lie_on_its_side() {
    let interior =
        Interior { rooms: 5, ceiling_drop: 0.3, backdrop_depth: Some(6.0), has_canopy: true, ..Interior::plain(2) };
    check_every_way(interior, Scanner::clean(2));
}

#[test]
fn mirrors_reflections_and_haze_do_not_mislead() {
    let interior = Interior { has_mirror: true, has_glossy_floor: true, ..Interior::plain(3) };
    check_every_way(interior, Scanner { haze: 0.05, ..Scanner::clean(3) });
}

#[test]
fn a_room_with_no_ceiling_and_one_with_only_its_lower_half_stand_up() {
    check_every_way(Interior { has_ceiling: false, ..Interior::plain(4) }, Scanner::clean(4));
    check_every_way(Interior { captured_up_to: 1.7, is_kitchen: true, ..Interior::plain(5) }, Scanner::clean(5));
}

#[test]
fn one_corner_of_a_room_stands_up_in_its_cameras_frame() {
    let interior = Interior { is_partial: true, things_per_room: 10, ..Interior::plain(6) };
    let opened = Opened::scene(&interior.scene(), Saved::with_up(vec3(0.1, -0.9, -0.4)));
    assert!(opened.tilt_degrees() < 1.5, "{}", opened.tilt_degrees());
}

#[test]
fn a_street_on_a_slope_is_levelled_by_its_walls() {
    let street = Outdoors {
        seed: 7,
        radius: 12.0,
        is_aerial: false,
        slope_degrees: 9.0,
        trees: 10,
        buildings: 8,
        has_table: false,
    };
    let opened = Opened::scene(&street.scene(), Saved::as_usual());
    assert!(opened.tilt_degrees() < 1.5, "{}", opened.tilt_degrees());
}

#[test]
fn the_answer_is_the_same_at_any_level_of_detail_and_in_any_format() {
    let saved = Saved::with_up(Vec3::Z);
    let splats = Scanner::clean(8).capture(&Interior { ceiling_drop: 0.3, ..Interior::plain(8) }.scene());
    for keep_one_in in [1, 4] {
        let enlarged = |splat: &Splat| Splat { scale: splat.scale * (keep_one_in as f32).sqrt(), ..*splat };
        let level = Vec::from_iter(splats.iter().step_by(keep_one_in).map(enlarged));
        Opened::splats(&level, saved).assert_right(keep_one_in);
    }
    Opened::points(&splats, saved).assert_right("points");

    for name in ["scan.spz", "scan.splat"] {
        let product = Product::new();
        product.write("scan.ply", ply::splats(&saved.apply(&splats), DVec3::ZERO));
        product.run(&["convert", "scan.ply", name]).succeeded();
        let converted = product.read(name);
        Opened::file(product, name, &converted, saved, &[]).assert_right(name);
    }
}

#[test]
fn a_hollow_car_is_not_a_room() {
    for seed in 8..14 {
        let splats = Scanner { spacing: 0.03, ..Scanner::clean(seed) }.capture(&scene::car(seed, 0.15));
        let opened = Opened::splats(&splats, Saved::as_usual());
        assert!(opened.tilt_degrees() < 1.0, "{} in {seed}", opened.tilt_degrees());
        assert_eq!(opened.layer.transform.scale, Default::default(), "{seed}");
        assert_eq!(opened.layer.spawn_point, None, "{seed}");
    }
}
