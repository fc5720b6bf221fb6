//! The real window in a world of several spaces: prompts, the menu, and what is there at the next launch.

use enfilade_messages::event::Event;
use serde_json::{Value, json};

use crate::support::desktop::Desktop;
use crate::support::plan::{connector, north, portal, room, seamless};
use crate::support::{Product, Running};

/// A hall whose door, at a slant, leads to a garden. All of the garden beyond that is a portal to an attic.
fn abbey() -> Product {
    let mut lawn = connector("lawn", [0.0, 20.0], 0.0, [portal("hall", None), portal("attic", None)]);
    lawn["transform"]["scale"] = json!([80, 2.2, 44]);
    let mut garden = room([connector("gate", [0.0, -5.0], 30.0, [seamless("hall", "north")]), lawn]);
    garden["baseLayer"]["boundaries"] = json!([{ "points": [[-9, -9], [9, -9], [9, 9], [-9, 9]] }]);
    let mut attic = room([connector("bed", [0.0, 4.0], 0.0, json!([]))]);
    attic["baseLayer"]["boundaries"] = garden["baseLayer"]["boundaries"].clone();
    Product::with([("hall", room([north([seamless("garden", "gate")])])), ("garden", garden), ("attic", attic)])
}

fn click(desktop: &Desktop, at: [u16; 2]) {
    desktop.picture();
    desktop.click(at.map(f32::from), 1);
}

fn is_load(event: &Event) -> bool {
    matches!(event, Event::SpaceInitialized { .. })
}

fn is_entry_to(id: &str) -> impl Fn(&Event) -> bool {
    move |event| matches!(event, Event::ConnectorEnter { connector, .. } if connector == id)
}

fn recent(product: &Product) -> Vec<String> {
    let worlds: Vec<Value> = serde_json::from_slice(&product.read("home/recent.json")).unwrap();
    worlds.iter().map(|world| world["name"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_held_key_walks_on_through_a_door_and_a_picker_and_the_next_launch_starts_where_it_ended() {
    let mut desktop = Desktop::show(abbey(), "us", &["hall.json"], "hall");
    desktop.until_events("the garden", 2, is_load);
    desktop.x(&["keydown", "w"]);
    desktop.until_events("the picker", 1, is_entry_to("lawn"));
    desktop.until_events("the attic", 3, is_load);
    desktop.picture();
    desktop.x(&["key", "2"]);
    desktop.until_events("the far end of the attic", 1, is_entry_to("bed"));
    desktop.x(&["keyup", "w"]);
    let motions = desktop.close();
    let mut yaws = Vec::from_iter(motions.iter().map(|motion| motion["pose"]["yaw"].as_f64().unwrap().round() as i32));
    yaws.dedup();
    assert_eq!(yaws, [0, 30, 0]);
    let end = motions[motions.len() - 1]["pose"].clone();

    desktop.launch(&[], "attic");
    assert_eq!(desktop.close()[0]["pose"], end);
}

#[test]
fn the_menu_pauses_switches_worlds_and_keeps_settings_and_only_a_success_becomes_the_default() {
    let product = abbey();
    product.write("home/config.toml", "# Mine\n[controls]\ninvert_y = false # so far\nrun_factor = 3\n");
    let mut desktop = Desktop::show(product, "us", &["hall.json", "--start-paused"], "hall");
    desktop.x(&["key", "Escape"]);
    click(&desktop, [492, 202]);
    click(&desktop, [700, 382]);
    let english = desktop.picture();
    click(&desktop, [770, 445]);
    desktop.until_picture("French", |now| now.psnr(&english) < 30.0);

    click(&desktop, [404, 202]);
    let open = |name: &str| {
        click(&desktop, [600, 258]);
        desktop.picture();
        desktop.x(&["key", "End", "key", "--repeat", "12", "BackSpace", "type", name]);
        desktop.x(&["key", "Return"]);
    };
    open("gone.json");
    desktop.until_events("the failure", 1, |event| matches!(event, Event::SpaceError { .. }));
    desktop.picture();
    desktop.x(&["key", "2"]);
    assert_eq!(recent(&desktop.product), ["hall"]);
    open("attic.json");
    desktop.find_window("attic - Enfilade");
    desktop.close();

    assert_eq!(recent(&desktop.product), ["attic", "hall"]);
    assert_eq!(desktop.product.json(&["replay", "visit.log"])["ticks"], 0);
    let config = String::from_utf8(desktop.product.read("home/config.toml")).unwrap();
    assert_eq!(
        config,
        "# Mine\n[controls]\ninvert_y = true # so far\nrun_factor = 3\n\n[interface]\nlanguage = \"fr\"\n"
    );
}

#[test]
fn a_path_is_pasted_into_the_menu() {
    let mut desktop = Desktop::show(abbey(), "us", &["hall.json", "--start-paused"], "hall");
    desktop.product.write("copied.txt", "attic.json");
    let mut copy = desktop.product.program("xclip");
    let copy = copy.args(["-display", &desktop.display, "-quiet", "-selection", "clipboard", "copied.txt"]);
    let _owner = Running(copy.stderr(std::process::Stdio::null()).spawn().unwrap());
    desktop.x(&["key", "Escape"]);
    click(&desktop, [404, 202]);
    click(&desktop, [600, 258]);
    desktop.picture();
    desktop.press(&["ctrl+a", "ctrl+v", "Return"]);
    desktop.find_window("attic - Enfilade");
    desktop.close();
}

#[test]
fn no_tick_runs_while_the_menu_is_open() {
    let mut desktop = Desktop::show(abbey(), "us", &["hall.json"], "hall");
    let walking = desktop.picture();
    desktop.x(&["key", "Escape"]);
    desktop.until_picture("the menu", |now| *now != walking);
    desktop.picture();
    desktop.close();
    // A held clock goes on publishing, so the last tick has many snapshots, where any other has one.
    let dump = desktop.product.run(&["replay", "visit.log", "--dump"]).succeeded().stdout;
    let tick_of = |line| serde_json::from_str::<Value>(line).unwrap()["tick"].as_u64().unwrap();
    let ticks = Vec::from_iter(dump.lines().filter(|line| line.contains("\"Publish\"")).map(tick_of));
    assert!(ticks[ticks.len() - 1] > 0 && ticks[ticks.len() - 5] == ticks[ticks.len() - 1]);
}

#[test]
fn the_pixel_ratio_cap_lowers_the_resolution() {
    let view = |scale: &str, cap: &str| {
        let settings = [format!("graphics.render_scale={scale}"), format!("graphics.max_pixel_ratio={cap}")];
        Desktop::open("us", &["--set", &settings[0], "--set", &settings[1]]).picture()
    };
    assert!(view("0.5", "0.25") == view("0.125", "2"));
}
