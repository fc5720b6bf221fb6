//! The window, in a shared world and with its console.

use serde_json::{Value, json};

use super::{abbey, sees};
use crate::support::desktop::Desktop;
use crate::support::shared::{ADMIN, Guest, Host};
use crate::support::{events, vector};

impl Desktop {
    fn enter(&self, key: &str, line: &str) {
        self.x(&["key", key]);
        self.x(&["type", "--delay", "3", line]);
        self.x(&["key", "Return"]);
        self.pass_frames();
    }

    /// Types a slash command, and returns the text of its answer.
    fn command(&self, command: &str) -> String {
        let answers = || Vec::from_iter(self.reports().iter().flat_map(|report| report.console_answers.clone()));
        let count = answers().len();
        self.enter("slash", command);
        self.until(command, || answers().get(count).cloned())
    }
}

#[test]
fn a_guide_in_the_window_talks_points_and_edits_from_where_they_stand() {
    let product = abbey();
    // All of it must go to the server that he is with, which is not the first that he names.
    let gone = Host::start(&product, &["."]);
    let nowhere = gone.url.clone();
    gone.stop();
    let host = Host::start(&product, &["."]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    let mut desktop = Desktop::start(product, "us");
    desktop.launch_with(&["join", &nowhere, &host.url, "--name", "Gus", "--token", ADMIN], "hall");

    // Its letters would walk, were they taken as keys.
    desktop.enter("t", "we walk sadly");
    let said = ann.until("his line", |it| !events(it, "visitor:said").is_empty());
    assert!(events(said, "visitor:said")[0]["text"] == "we walk sadly" && sees(said, "Gus", "hall", [0.0, 0.0]));

    desktop.x(&["keydown", "s"]);
    ann.until("him at the wall", |it| sees(it, "Gus", "hall", [0.0, -2.69]));
    desktop.x(&["keyup", "s"]);
    assert!(desktop.command("layer waypoint add nook --name 'The nook'").contains("added"));
    let nook = host.get("layers/hall/waypoints/nook");
    assert!(nook["name"] == "The nook" && (vector(&nook["position"]).z + 2.69).abs() < 0.05, "{nook}");
    assert!(desktop.command("waypoint tp nook --visitor Ann").contains("going to"));
    ann.until("her taken", |it| vector(&it["position"]).z < -2.5);

    desktop.x(&["keydown", "Left"]);
    desktop.until("him point at the wall", || {
        desktop.x(&["key", "g"]);
        events(ann.step(json!({ "wait": 0.2 })), "visitor:pointed").first().map(|event| vector(&event["position"]))
    });
    desktop.x(&["keyup", "Left"]);
    assert!((vector(&events(&ann.last, "visitor:pointed")[0]["position"]).z + 2.95).abs() < 0.01);
    desktop.quit();
    ann.until("him go", |it| it["others"] == json!([]));
}

#[test]
fn a_guest_in_the_window_follows_the_guide_and_may_not_edit() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let mut gus = Guest::join(&product, &host.url, "Gus", &["--token", ADMIN]);
    let mut desktop = Desktop::start(product, "us");
    desktop.launch_with(&["join", &host.url, "--name", "Ann"], "hall");
    assert!(desktop.command("layer remove loft").contains("only a guide"));
    assert!(desktop.command("waypoint list").contains("hall/font"));

    let is_amber =
        |[red, green, blue]: &&[u8; 3]| *red > 150 && *green > 100 && u32::from(*blue) * 2 < u32::from(*green);
    let ambers = |picture: &enfilade_render::Picture| picture.pixels.iter().filter(is_amber).count();
    let before = ambers(&desktop.glimpse());
    gus.step(json!({ "walkTo": [0, 2.5] }));
    desktop.until("his coat", || (ambers(&desktop.glimpse()) > before + 5000).then_some(()));

    desktop.x(&["key", "l", "Escape"]);
    for to in [[0, 6], [0, 0]] {
        gus.step(json!({ "walkTo": to }));
    }
    desktop.find_window("garden - Enfilade");
    desktop.quit();
}

#[test]
fn alone_the_console_edits_the_file_and_the_third_person_view_shows_the_visitor() {
    let mut desktop = Desktop::show(abbey(), "us", &["world.json"], "hall");
    let lit = |picture: &enfilade_render::Picture| picture.pixels.iter().filter(|pixel| pixel[2] > 100).count();
    let before = lit(&desktop.picture());
    desktop.x(&["key", "v"]);
    desktop.until_picture("an avatar", |picture| lit(picture) > before + 5000);

    assert!(desktop.command("layer corridor add").contains("<KEY>"));
    assert!(desktop.command("layer create shed yard.json --name Shed").contains("added"));
    assert!(desktop.command("layer corridor add path --to shed --entry 0,0,2 --exit 0,0,0").contains("added"));
    let file: Value = serde_json::from_slice(&desktop.product.read("world.json")).unwrap();
    assert_eq!(file["corridors"][1]["entryBox"], json!({ "min": [-1, 0, 1], "max": [1, 3, 3] }));
    desktop.x(&["keydown", "w"]);
    desktop.find_window("Shed - Enfilade");
    desktop.x(&["keyup", "w"]);
    desktop.close();
}
