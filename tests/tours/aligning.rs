//! `enfilade align`. `tests/benches/alignment.rs` tries many more pairs.

use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{DAffine3, DVec3, Quat, Vec3, vec3};
use serde_json::Value;

use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::house::moved;
use crate::support::pair::{Pair, Sensor};
use crate::support::{Product, Ran, decode, sample, vector};

fn align(pair: &Pair, flags: &[&str]) -> Ran {
    let product = Product::new();
    for (name, bytes) in ["a.ply", "b.ply"].into_iter().zip(pair.files()) {
        product.write(name, bytes);
    }
    product.run(&[&["align", "a.ply", "b.ply", "--json"], flags].concat())
}

#[track_caller]
fn assert_right(pair: &Pair) -> Value {
    let fit = align(pair, &[]).succeeded().json();
    let (degrees, metres) = pair.error(serde_json::from_value(fit["transform"].clone()).unwrap());
    assert!(degrees < 0.5 && metres < 0.03 && fit["confidence"].as_f64() >= Some(0.5), "{degrees}°, {metres} m: {fit}");
    assert!(fit["candidate"].is_null(), "{fit}");
    fit
}

#[track_caller]
fn assert_refused(pair: &Pair) -> Value {
    let result = align(pair, &[]).failed(1, &["E204", "enfilade edit"]).json();
    assert!(result["transform"].is_null() && result["confidence"].as_f64() < Some(0.5), "{result}");
    result
}

/// Two sensors in opposite corners of a one-room flat, each facing its middle.
fn opposite_corners(flat: &Flat, half_angle: f32, ring_spacing: Option<f32>) -> [Sensor; 2] {
    [vec3(0.25, 0.65, 0.3), vec3(0.75, 0.65, 0.7)].map(|share| {
        let position = flat.size * share;
        Sensor { position, forward: flat.size * vec3(0.5, 0.4, 0.5) - position, half_angle, ring_spacing }
    })
}

fn remove_colour(splats: &mut [Splat]) {
    for splat in splats {
        splat.dc = Vec3::ZERO;
    }
}

#[test]
fn overlapping_scans_are_fitted_at_any_turn_scale_and_exposure_on_any_number_of_threads() {
    for seed in [1, 4] {
        assert_right(&Pair::of_flat(seed, 0.3..0.7, Vec3::ONE));
    }
    let pair = Pair::of_flat(0, 0.3..0.7, vec3(0.7, 0.8, 0.9));
    let fit = assert_right(&pair);
    assert!(vector(&fit["gain"]).abs_diff_eq([0.7, 0.8, 0.9].into(), 0.03), "{fit}");
    assert_eq!(align(&pair, &["--threads", "1"]).json(), fit);
}

#[test]
fn what_was_hidden_from_one_scanner_does_not_count_against_a_fit() {
    for (seed, finish, half_angle) in [(1, Finish::Grey, 75.0), (2, Finish::Painted, 120.0)] {
        let flat = Flat::new(seed, 1, 12, finish);
        assert_right(&Pair::observed(&flat, opposite_corners(&flat, half_angle, None), seed));
    }
}

#[test]
fn colourless_lidar_rings_are_fitted() {
    let flat = Flat::new(2, 1, 12, Finish::Grey);
    let mut pair = Pair::observed(&flat, opposite_corners(&flat, 180.0, Some(2.0)), 2);
    for splats in &mut pair.splats {
        remove_colour(splats);
    }
    assert_right(&pair);
}

#[test]
fn a_colourless_cloud_is_fitted_to_a_coloured_one_and_gives_it_no_gain() {
    let mut pair = Pair::of_flat(0, 0.5..0.7, Vec3::ONE);
    remove_colour(&mut pair.splats[0]);
    assert_eq!(vector(&assert_right(&pair)["gain"]), DVec3::ONE);
}

#[test]
fn scans_in_uneven_light_and_in_units_a_thousand_times_apart_are_fitted() {
    let mut pair = Pair::of_flat(2, 0.3..0.7, Vec3::ONE);
    for splat in &mut pair.splats[0] {
        let light = 0.8 + 0.4 * splat.position.element_sum().sin();
        splat.dc = Splat::dc_of(splat.colour() * light);
    }
    pair.splats[1] = moved(&pair.splats[1], Quat::IDENTITY, 1000.0, Vec3::ZERO);
    pair.frames[1] = DAffine3::from_scale(DVec3::splat(1000.0)) * pair.frames[1];
    assert_right(&pair);
}

#[test]
fn a_real_capture_cut_in_two_is_put_back_together() {
    let Some(kitchen) = sample("places/kitchen.spz") else { return };
    let splats = Vec::from_iter(decode(&kitchen).1.iter().map(|(splat, _)| *splat));
    assert_right(&Pair::cut_from(&splats, 1, 0.3..0.7, Vec3::ONE));
}

#[test]
fn unrelated_scans_are_refused_and_so_is_a_room_that_fits_either_way_round() {
    let scan = |flat: &Flat, seed| flat.scan(Scanner::random(seed), |_| true);
    let [one, other] = [1, 2].map(|seed| Flat::new(seed, 1, 6, Finish::Painted));
    assert_refused(&Pair::scattered([scan(&one, 1), scan(&other, 2)], &mut Rng::with_seed(1)));
    let bare = Flat::new(3, 1, 0, Finish::Grey);
    let pair = Pair::scattered([scan(&bare, 1), scan(&bare, 2)], &mut Rng::with_seed(2));
    let candidate = serde_json::from_value(assert_refused(&pair)["candidate"].take()).unwrap();
    let (degrees, _) = pair.error(candidate);
    assert!(!(1.0..179.0).contains(&degrees), "the candidate is {degrees}° off, which is no symmetry of the room");
}

#[test]
fn next_to_nothing_is_refused_and_what_is_no_capture_is_named() {
    let splats = Flat::new(1, 1, 6, Finish::Mottled).scan(Scanner::random(1), |_| true);
    for few in [splats[..1].to_vec(), vec![splats[0]; 500]] {
        assert_refused(&Pair::scattered([few, splats.clone()], &mut Rng::with_seed(1)));
    }
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    product.run(&["align", "yard.json", "yard.json"]).failed(1, &["yard.json", "no capture"]);
}
