//! What the explorer and its editor keep between launches.

use glam::dvec3;

use super::first;
use crate::support::desktop::Desktop;
use crate::support::vector;

#[test]
fn the_last_world_opens_with_its_corrections() {
    let product = first();
    product.write("home/recent.json", product.read("recent.json"));
    let motions = Desktop::show(product, "us", &[], "garden").close();
    assert!(vector(&motions[0]["pose"]["position"]).abs_diff_eq(dvec3(3.0, 0.0, 2.0), 0.05));
}

/// A draft has whole paths, so the sample has `FOLDER` in the place of its own.
#[test]
fn unsaved_work_is_brought_back() {
    let product = first();
    let folder = product.path("").canonicalize().unwrap().display().to_string();
    let name = blake3::hash(format!("{folder}/world.json").as_bytes()).to_hex();
    let draft = String::from_utf8(product.read("draft.json")).unwrap().replace("FOLDER", &folder);
    product.write(&format!("home/drafts/{}.json", &name[..32]), draft);
    let mut desktop = Desktop::start(product, "us");
    desktop.launch_with(&["edit", "."], "Nave");
    desktop.quit();
}
