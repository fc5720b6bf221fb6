//! The order in which neighbouring spaces are loaded, and what they may do before they are entered.

use serde_json::json;

use crate::support::Folder;
use crate::support::plan::{connector, north, portal, room, story};

#[test]
fn neighbours_load_one_at_a_time_after_the_first_and_nearest_door_first() {
    let doors = [("far", 8.0), ("near", 3.5), ("middle", -6.0)];
    let hall = room(doors.map(|(name, x)| connector(name, [x, 0.0], 0.0, [portal(name, None)])));
    let rooms = doors.map(|(name, _)| (name, room([north([portal("beyond", None)])])));
    let run = Folder::with([("hall", hall)].into_iter().chain(rooms)).walk("hall.json", json!([]));
    let mut order = story(&run, &["space:progress", "space:initialized", "space:error"], &["space"]);
    for line in &mut order {
        *line = line.rsplit(' ').next().unwrap().to_owned();
    }
    order.dedup();
    assert_eq!(order, ["hall", "near", "middle", "far"]);
}

#[test]
fn a_neighbour_has_no_live_sensors() {
    let layers = json!([
        { "key": "hall", "map": "hall.json" },
        { "key": "attic", "map": "attic.json", "waypoints": [{ "key": "here", "position": [0, 0, 0] }] },
    ]);
    let attic = room([connector("here", [0.0, 0.0], 0.0, [portal("hall", None)])]);
    let folder = Folder::with([
        ("hall", room([north([portal("attic", None)])])),
        ("attic", attic),
        ("world", json!({ "layers": layers })),
    ]);
    let run = folder.walk(".", json!([{ "wait": 1 }]));
    assert_eq!(
        story(&run, &["space:initialized", "connector", "waypoint"], &["space"]),
        ["space:initialized hall", "space:initialized attic"]
    );
}
