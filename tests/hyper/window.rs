//! A 4D space in the real window.

use enfilade_render::Picture;
use serde_json::json;

use super::hall;
use crate::support::Product;
use crate::support::desktop::Desktop;

/// Whether a channel far outshines the others in the middle of a picture, through any ghost.
fn shows(picture: &Picture, channel: usize) -> bool {
    let pixel = picture.pixels[(picture.size.y / 2 * picture.size.x + picture.size.x / 2) as usize];
    pixel[channel] > 200 && (1..3).all(|other| pixel[(channel + other) % 3] < 100)
}

#[test]
fn keys_step_along_w_a_right_drag_turns_through_it_and_the_wheel_moves_the_slice() {
    let slab = |colour: &str, position: [f64; 4], scale: [f64; 4]| json!({ "type": "hypersolid", "material": { "color": "#000", "emissive": colour }, "transform": { "position": position, "scale": scale } });
    // Ahead, a red one in this slice and a blue one in all those that are ana of it; and far kata, a green one.
    let objects = json!([
        slab("#f00", [0.0, 1.6, 3.0, 0.0], [2.0, 2.0, 1.0, 0.5]),
        slab("#00f", [0.0, 1.6, 3.0, 50.3], [2.0, 2.0, 1.0, 100.0]),
        slab("#0f0", [0.0, 1.6, 0.0, -8.0], [99.0, 9.0, 99.0, 1.0]),
    ]);
    let mut desktop = Desktop::show(Product::with([("hall", hall(json!([]), objects))]), "us", &["hall.json"], "hall");
    let see = |desktop: &Desktop, channel: usize| {
        desktop.until("a colour", || shows(&desktop.glimpse(), channel).then_some(()))
    };
    see(&desktop, 0);
    desktop.x(&["mousemove", "700", "400", "click", "--repeat", "5", "4"]);
    see(&desktop, 2);
    desktop.x(&["key", "b"]);
    see(&desktop, 0);
    desktop.x(&["mousedown", "3", "mousemove", "600", "400", "mousemove", "400", "400", "mouseup", "3"]);
    see(&desktop, 1);
    desktop.x(&["key", "b", "keydown", "q"]);
    see(&desktop, 2);
    desktop.x(&["keyup", "q", "key", "r"]);
    see(&desktop, 0);
    desktop.close();
}
