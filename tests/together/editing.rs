//! `layer` and `waypoint`, on a file and on a server; and the API under them.

use serde_json::{Value, json};

use super::abbey;
use crate::support::plan::{assert_at, room, story};
use crate::support::shared::{ADMIN, Guest, Host, eventually};
use crate::support::{Product, Ran, events, outcomes};

fn order(product: &Product, line: &str) -> Ran {
    product.run(&Vec::from_iter(line.split(' ')))
}

fn keys(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["key"].as_str().unwrap()).collect()
}

#[test]
fn a_file_that_can_be_opened_can_be_served_and_edited() {
    let product = Product::with([("yard", room(json!([])))]);
    let layers = r#""layers": [{ "key": "hall", "map": "yard.json" }]"#;
    product.write("world.json", format!("# My note\n{{ {layers}, \"corridors\": [,] }} /* Unfinished"));
    Host::start(&product, &["."]).stop();
    order(&product, "layer waypoint add hall/well --at 2,0,2 -w .").succeeded();
    let edited = String::from_utf8(product.read("world.json")).unwrap();
    assert!(["// My note", "/* Unfinished", "well"].iter().all(|text| edited.contains(text)), "{edited}");
}

#[test]
fn a_file_is_edited_in_place_and_keeps_its_comments() {
    let product = Product::with([("maps/yard", room(json!([])))]);
    let typed = "{\r\n\t// The way in.\r\n\t\"layers\": [\r\n\t\t{ \"key\": \"hall\", \"map\": \"../maps/yard.json\" }, /* first */\r\n\t],\r\n}\r\n";
    product.write("tour/world.json", format!("\u{feff}{typed}"));
    for line in [
        "layer create attic maps/yard.json --name Grenier --tag high --spawn=-1,0,2 --yaw -90",
        "layer waypoint add attic/trunk --at 2,0,2 --global",
        "layer corridor add ladder --to attic --entry 0,0,3 --exit 1,0,1 --both-ways --mirror",
    ] {
        order(&product, &format!("{line} --world tour")).succeeded();
    }
    let run = product.walk("tour", json!([{ "walk": 1 }, { "walkTo": [2, 2.2] }, { "visit": "attic" }]), &["--strict"]);
    assert_eq!(
        story(&run, &["space:changed", "waypoint:"], &["through", "waypoint"]),
        ["space:changed ladder", "waypoint:unlocked trunk"]
    );
    assert_at(&run, [-1.0, 0.0, 2.0]);
    let listing = order(&product, "layer list -w tour").succeeded().stdout;
    assert!(
        listing.contains("attic  Grenier  ../maps/yard.json  #high") && listing.contains("both ways, mirrors"),
        "{listing}"
    );

    let unlocked = || product.json(&["waypoint", "list", "-w", "tour/world.json"])["waypoints"][0]["unlocked"].clone();
    assert_eq!(unlocked(), false);
    order(&product, "waypoint unlock trunk -w tour").succeeded();
    assert_eq!(unlocked(), true);

    let before = product.read("tour/world.json");
    for (line, status, words) in [
        ("layer create attic maps/yard.json", 1, &["E203", "already"][..]),
        ("layer create a/b maps/yard.json", 1, &["no slash"]),
        ("layer create shed maps/shed.json", 1, &["E100", "shed.json"]),
        ("layer create shed tour/world.json", 1, &["world.json"]),
        ("layer remove attic", 1, &["E202", "attic"]),
        ("layer remove atic", 1, &["E202", "attic"]),
        ("layer waypoint add well", 2, &["--at"]),
        ("layer waypoint add well --at 1,2,3 --requires waypoint:hall/none", 1, &["E202", "none"]),
        ("layer corridor add chute --entry 0,0,0 --exit 0,0,0 --to cellar", 1, &["E202", "cellar"]),
        ("waypoint tp trunk --visitor Ann", 2, &["only a server"]),
    ] {
        order(&product, &format!("{line} -w tour")).failed(status, words);
        assert_eq!(product.read("tour/world.json"), before, "{line}");
    }
    for line in ["layer corridor remove ladder", "layer waypoint remove trunk", "layer remove attic"] {
        order(&product, &format!("{line} -w tour")).succeeded();
    }
    let after = String::from_utf8(product.read("tour/world.json")).unwrap();
    assert!(after.starts_with(&typed[..typed.find("\t],").unwrap()]) && !after.contains("attic"), "{after}");
    product.write("empty.json", "");
    order(&product, "layer list -w empty.json").failed(1, &["E101"]);
    order(&product, "layer remove hall -w tour").failed(1, &["layers"]);
    order(&product, "layer create shed maps/yard.json -w maps/yard.json").failed(1, &["only a world file"]);
}

#[test]
fn edits_at_the_same_moment_are_all_kept() {
    let product = abbey();
    std::thread::scope(|scope| {
        for number in 0..6 {
            let product = &product;
            scope.spawn(move || order(product, &format!("layer create shed{number} yard.json")).succeeded());
        }
    });
    assert_eq!(keys(&product.json(&["layer", "list"])["layers"]).len(), 10);
}

#[test]
fn a_live_edit_reaches_a_visitor_with_no_restart() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let file = product.read("world.json");
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    product.write("late/shed.json", room(json!([])).to_string());
    for line in [
        "layer create shed late/shed.json",
        "layer waypoint add shed/bench --at 0,0,-2 --global",
        "layer corridor add path --to shed --entry 0,0,3 --exit 0,0,-5",
    ] {
        host.order(&product, line).succeeded();
    }
    ann.until("the edits", |it| events(it, "space:initialized").iter().any(|event| event["space"] == "shed"));
    assert_eq!(ann.step(json!({ "walkTo": [0, 3] }))["space"], "shed");
    ann.step(json!({ "walkTo": [0, -2] }));
    assert_eq!(
        story(&ann.last, &["waypoint:", "visitor:corrected", "session:"], &["waypoint"]),
        ["waypoint:unlocked bench"]
    );

    host.order(&product, "layer remove shed").failed(1, &["E202", "shed"]);
    host.order(&product, "layer corridor remove path").succeeded();
    host.order(&product, "layer remove shed").succeeded();
    ann.until("her moved out", |it| it["space"] == "hall");
    assert_eq!(ann.step(json!({ "walkTo": [0, 3] }))["outcome"], "arrived");

    host.order(&product, "waypoint unlock font --visitor Ann").succeeded();
    host.order(&product, "waypoint unlock font --visitor Bob").failed(1, &["no visitor is called \"Bob\""]);
    assert!(host.order(&product, "waypoint list --visitor 1").succeeded().stdout.contains("unlocked"));
    assert_eq!(ann.step(json!({ "visit": "vault" }))["outcome"], "done");
    host.order(&product, "waypoint tp hall/font --visitor Ann").succeeded();
    assert_at(ann.until("her taken", |it| it["space"] == "hall"), [3.0, 0.0, 0.0]);
    assert_eq!(
        Vec::from_iter(host.get("audit?limit=4").as_array().unwrap().iter().map(|it| it["action"].clone())),
        ["visitor:teleport", "waypoint:unlock", "waypoint:grant", "layer:remove"]
    );
    host.api("DELETE", "visitors/Ann", Value::Null).expect(204);
    eventually("her gone", || host.names().is_empty().then_some(()));
    ann.finish().failed(1, &["E602", "an admin has sent you away"]);
    assert_eq!(product.read("world.json"), file);
}

#[test]
fn the_api_says_what_is_wrong_and_changes_nothing() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let elsewhere = Product::with([("private", room(json!([])))]);
    for (method, path, body, status) in [
        ("GET", "layers/cellar", Value::Null, 404),
        ("DELETE", "corridors/chute", Value::Null, 404),
        ("POST", "layers", json!({ "key": "hall", "map": "yard.json" }), 409),
        ("POST", "layers", json!({ "map": "yard.json" }), 400),
        ("PUT", "layers/shed", json!([1]), 400),
        ("PUT", "layers/shed", json!({ "map": "none.json" }), 422),
        ("PUT", "layers/shed", json!({ "map": elsewhere.path("private.json") }), 422),
        ("PATCH", "layers/hall", json!({ "displayNam": "Hall" }), 422),
        ("PATCH", "layers/hall", json!({ "tags": 3 }), 422),
        ("PATCH", "layers/hall", json!({ "key": "foyer" }), 422),
        ("PATCH", "corridors/stairs", json!({ "toLayer": "cellar" }), 422),
        ("PATCH", "layers/hall", json!({ "displayName": "a".repeat(70_000) }), 413),
        ("DELETE", "layers/garden", Value::Null, 422),
        ("GET", "layers?room=a%20b", Value::Null, 422),
    ] {
        assert_eq!(host.api(method, path, body).status, status, "{method} {path}");
    }
    assert_eq!((host.get("audit"), &host.get("overview")["edits"]), (json!([]), &json!(0)));
    assert_eq!(
        host.api("PUT", "layers/%C3%A9t%C3%A9%201", json!({ "map": "yard.json" })).expect(201).json()["key"],
        "été 1"
    );
    assert_eq!(
        host.api("PATCH", "corridors/stairs", json!({ "mirrorPlayers": null })).expect(200).json()["mirrorPlayers"],
        false
    );
}

#[test]
fn the_store_wins_over_the_file_until_it_has_been_exported() {
    let product = abbey();
    let retype = |old: &str, new: &str| {
        let text = String::from_utf8(product.read("world.json")).unwrap();
        assert!(text.contains(old), "{text}");
        product.write("world.json", text.replace(old, new));
    };
    let host = Host::start(&product, &["."]);
    host.api("PATCH", "layers/garden", json!({ "displayName": "Stored" })).expect(200);
    host.order(&product, "layer corridor add chute --from loft --to vault --entry 5,0,5 --exit 0,0,0").succeeded();
    host.stop();
    retype(r#""garden.json""#, r#""garden.json","displayName":"Typed","tags":["green"]"#);
    let host = Host::start(&product, &["."]);
    let garden = host.get("layers/garden");
    assert_eq!([&garden["displayName"], &garden["tags"][0]], ["Stored", "green"]);
    host.stop();

    retype(r#""loft""#, r#""garret""#);
    product.run(&["serve", ".", "--listen", "0"]).failed(1, &["loft", "--forget-edits"]);
    retype(r#""garret""#, r#""loft""#);
    let host = Host::start(&product, &["."]);
    assert!(host.order(&product, "layer export -o world.json").succeeded().stdout.contains("world.json.1.bak"));
    assert_eq!(outcomes(&product.walk(".", json!([{ "visit": "loft" }]), &["--strict"])), ["done"]);
    host.stop();
    Host::start(&product, &["."]).stop();
    retype("Stored", "Retyped");
    let host = Host::start(&product, &["."]);
    assert_eq!(
        (&host.get("layers/garden")["displayName"], keys(&host.get("corridors"))),
        (&json!("Retyped"), vec!["stairs", "chute"])
    );

    host.order(&product, "layer create shed yard.json").succeeded();
    host.order(&product, "layer revert").succeeded();
    host.order(&product, "layer create barn yard.json").succeeded();
    assert_eq!(keys(&host.get("layers"))[3..], ["vault", "barn"]);
    host.stop();
    assert_eq!(keys(&Host::start(&product, &[".", "--forget-edits"]).get("layers")).len(), 4);
}

#[test]
fn a_layer_gets_another_map_only_if_its_visitors_have_somewhere_to_go() {
    let world = json!({ "layers": [{ "key": "hall", "map": "a.json" }] });
    let product = Product::with([("a", room(json!([]))), ("b", room(json!([]))), ("world", world)]);
    let host = Host::start(&product, &["."]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    assert!(host.api("PATCH", "layers/hall", json!({ "map": "b.json" })).expect(422).text().contains("nowhere to be"));
    host.order(&product, "layer create porch a.json").succeeded();
    host.api("PATCH", "layers/hall", json!({ "map": "b.json" })).expect(200);
    ann.until("her moved out", |it| it["space"] == "porch");
    host.await_layers();
    eventually("her let back in", || (ann.step(json!({ "visit": "hall" }))["space"] == "hall").then_some(()));
}

#[test]
fn a_revert_finds_a_file_that_was_missing_and_frees_a_room_whose_edits_no_longer_fit() {
    let product = abbey();
    let mut yard = room(json!([]));
    yard["baseLayer"]["colliders"].as_array_mut().unwrap().push(json!({ "type": "model", "url": "ramp.obj" }));
    product.write("yard.json", yard.to_string());
    let host = Host::start(&product, &["."]);
    eventually("it fail", || (host.get("overview")["layers"][2]["state"] == "failed").then_some(()));
    product.write("ramp.obj", "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n");
    product.run(&["layer", "revert", "-w", &format!("{}#token={ADMIN}", host.address())]).succeeded();
    assert_eq!(product.walk(".", json!([{ "visit": "loft" }]), &["--join", &host.url])["space"], "loft");

    host.order(&product, "layer corridor add chute --from loft --entry 5,0,5 --exit 0,0,0 --room blue").succeeded();
    host.stop();
    product.write("world.json", String::from_utf8(product.read("world.json")).unwrap().replace("loft", "garret"));
    let host = Host::start(&product, &["."]);
    host.order(&product, "layer list --room blue").failed(1, &["loft", "layer revert"]);
    host.order(&product, "layer revert --room blue").succeeded();
    host.order(&product, "layer list --room blue").succeeded();
}

#[test]
fn a_damaged_edit_can_be_forgotten() {
    let product = abbey();
    let flags = [".", "--store=store.db"];
    Host::start(&product, &flags).api("PATCH", "layers/garden", json!({ "displayName": "Stored" })).expect(200);
    rusqlite::Connection::open(product.path("store.db")).unwrap().execute("UPDATE edits SET edit = '{'", []).unwrap();
    let refusal = Host::refusal(&product, &flags);
    Host::start(&product, &[&flags[..], &["--forget-edits"]].concat()).stop();
    refusal.failed(1, &["E305", "--forget-edits"]);
    assert_eq!(Host::start(&product, &flags).get("layers/garden")["displayName"], Value::Null);
}
