//! A 4D space that is served.

use serde_json::json;

use super::{assert_near, block, hall, point, solid};
use crate::support::shared::{Guest, Host};
use crate::support::{Product, events, read_picture, sample};

#[test]
fn a_guest_goes_round_a_wall_uncorrected_is_sliced_for_the_others_and_keeps_their_w() {
    let mut cube = solid("cube", "tesseract", [9.0, 0.5, 0.0, 1.0], json!([{ "name": "body" }]));
    cube["spares"] = json!(2);
    let product =
        Product::with([("hall", hall(json!([block([0.0, 1.0, 1.0, 0.0], [9.0, 2.0, 0.1, 1.0])]), json!([cube])))]);
    let host = Host::start(&product, &["hall.json"]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| Guest::join(&product, &host.url, name, &["--strict"]));
    ann.step(json!({ "moveW": 1 }));
    let mut brightness = |bob: &mut Guest, w: f64| {
        ann.step(json!({ "walkTo": [0, 0, 2, w] }));
        bob.until("Ann there", |it| {
            it["others"][0].is_object() && point(&it["others"][0]).abs_diff_eq([0.0, 0.0, 2.0, w].into(), 0.006)
        });
        bob.step(json!({ "screenshot": "seen.png", "size": [160, 90] }));
        let seen = read_picture(product.path("seen.png")).pixels;
        seen.as_flattened().iter().map(|&byte| u32::from(byte)).sum::<u32>()
    };
    let [gone, whole, sliver] = [2.5, 0.0, 0.2].map(|w| brightness(&mut bob, w));
    assert!(gone == 0 && (1..whole * 3 / 4).contains(&sliver), "{gone} {whole} {sliver}");
    assert!(events(&ann.last, "visitor:corrected").is_empty() && events(&ann.last, "space:changed").is_empty());
    ann.step(json!({ "moveW": 1 }));
    ann.finish().succeeded();
    let mut again = Guest::join(&product, &host.url, "Ann", &[]);
    assert_near(point(again.step(json!({ "wait": 0.1 }))), [0.0, 0.0, 2.0, 2.7], 0.01);
}

#[test]
fn a_guest_enters_a_rust4d_scene() {
    let Some(scene) = sample("rust4d/default.ron") else { return };
    let product = Product::new();
    let host = Host::start(&product, &[&scene]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &["--strict"]);
    assert!((point(ann.step(json!({ "moveW": 0.4 }))).w - 1.0).abs() < 0.05);
}
