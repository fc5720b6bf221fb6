//! `enfilade align`. `benches/alignment.rs` tries many more pairs.

use fastrand::Rng;
use glam::{Vec3, vec3};
use serde_json::Value;

use crate::support::flat::{Finish, Flat, Scanner};
use crate::support::pair::Pair;
use crate::support::{Product, Ran, decode, sample, vector};

fn align(pair: &Pair, flags: &[&str]) -> Ran {
    let product = Product::new();
    ["a.ply", "b.ply"].into_iter().zip(pair.files()).for_each(|(name, bytes)| product.write(name, bytes));
    product.run(&[&["align", "a.ply", "b.ply", "--json"], flags].concat())
}

#[track_caller]
fn assert_right(pair: &Pair) -> Value {
    let fit = align(pair, &[]).succeeded().json();
    let (degrees, metres) = pair.error(serde_json::from_value(fit["transform"].clone()).unwrap());
    assert!(degrees < 0.5 && metres < 0.03 && fit["confidence"].as_f64() >= Some(0.5), "{degrees}°, {metres} m: {fit}");
    fit
}

#[track_caller]
fn assert_refused(pair: &Pair) {
    let result = align(pair, &[]).failed(1, &["E204", "enfilade edit"]).json();
    assert!(result["transform"].is_null() && result["confidence"].as_f64() < Some(0.5), "{result}");
}

#[test]
fn overlapping_scans_are_fitted_at_any_turn_scale_and_exposure_on_any_number_of_threads() {
    (1..5).step_by(3).for_each(|seed| _ = assert_right(&Pair::of_flat(seed, 0.3..0.7, Vec3::ONE)));
    let pair = Pair::of_flat(0, 0.3..0.7, vec3(0.7, 0.8, 0.9));
    let fit = assert_right(&pair);
    assert!(vector(&fit["gain"]).abs_diff_eq([0.7, 0.8, 0.9].into(), 0.03), "{fit}");
    assert_eq!(align(&pair, &["--threads", "1"]).json(), fit);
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
    assert_refused(&Pair::scattered([scan(&bare, 1), scan(&bare, 2)], &mut Rng::with_seed(2)));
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
