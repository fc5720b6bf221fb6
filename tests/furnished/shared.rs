//! Objects in a shared world.

use serde_json::json;

use super::{count, hall, is_mostly, position_of, script, thing};
use crate::support::plan::story;
use crate::support::shared::{Guest, Host, eventually, http};
use crate::support::{Product, events, read_picture, vector};

#[test]
fn everybody_sees_props_and_flags_alike_and_scripts_stay_on_the_server() {
    let lever = thing("lever", [4.0, 1.6, 1.0], json!({ "name": "script", "url": "lever.lua" }));
    let product = Product::with([(
        "hall",
        hall(json!([
            thing("crate", [0.0, 0.2, 1.2], json!({ "name": "body" })),
            lever,
            thing("idle", [9.0; 3], script("-- secret"))
        ])),
    )]);
    product.write("lever.lua", "function interact() flags.set('pulled') end");
    let host = Host::start(&product, &["hall.json", "--record", "server.log"]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| Guest::join(&product, &host.url, name, &["--strict"]));
    bob.step(json!({ "walkTo": [4, 0] }));
    assert_eq!(ann.step(json!({ "interact": true }))["outcome"], "done");
    ann.step(json!({ "wait": 0.5 }));
    ann.step(json!({ "interact": true }));
    assert_eq!(story(&ann.last, &["prop:taken", "prop:released"], &["thrown"]), ["prop:taken", "prop:released true"]);
    bob.step(json!({ "face": 0 }));
    bob.step(json!({ "interact": true }));
    ann.until("the flag", |it| story(it, &["flag:"], &["flag"]) == ["flag:changed pulled"]);

    product.write("lever.lua", "function init() flags.set('mended') end");
    ann.until("the script reloaded", |it| events(it, "flag:changed").len() == 2);
    let latecomer =
        |name: &str| product.walk("hall.json", json!([{ "wait": 0.5 }]), &["--join", &host.url, "--name", name]);
    let seen = eventually("the crate at rest", || {
        Some([latecomer("Cy"), latecomer("Di")]).filter(|[a, b]| a["objects"] == b["objects"])
    });
    assert!(position_of(&seen[0], "crate").z > 3.0 && seen[0]["flags"] == json!(["mended", "pulled"]), "{}", seen[0]);
    assert!(bob.step(json!({ "walkTo": [4, -1] }))["outcome"] == "arrived" && vector(&bob.last["position"]).z < -0.8);
    let fetch = |path: &str| http(host.address(), "GET", &format!("/{path}"), &[], "");
    let map = fetch("world.json").json()["layers"][0]["map"].as_str().unwrap().to_owned();
    assert!(!fetch(&map).expect(200).text().contains("secret"));
    fetch(&map.replace("hall.json", "lever.lua")).expect(404);
    for guest in [ann, bob] {
        guest.finish().succeeded();
    }
    host.stop();
    assert_eq!(product.json(&["replay", "server.log"])["complete"], true);
}

#[test]
fn a_visitor_is_seen_as_the_avatar_that_they_have_chosen() {
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json" }], "avatars": { "flag": "flag.obj" } });
    let product = Product::with([("hall", hall(json!([]))), ("world", world)]);
    product.write("flag.obj", "mtllib flag.mtl\nusemtl cloth\nv -1 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\nf 3 2 1\n");
    product.write("flag.mtl", "newmtl cloth\nKd 0 1 0\n");
    let host = Host::start(&product, &["."]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    let mut bob = Guest::join(&product, &host.url, "Bob", &["--avatar", "flag"]);
    bob.step(json!({ "walkTo": [0, 3] }));
    eventually("him in green", || {
        ann.step(json!({ "wait": 0.2 }));
        ann.step(json!({ "screenshot": "bob.png", "size": [320, 180] }));
        (count(&read_picture(product.path("bob.png")), |pixel| is_mostly(1, pixel)) > 2000).then_some(())
    });
}
