//! Seeing each other, talking, pointing and following.

use enfilade_messages::wire::{Footing, FromServer, View};
use glam::DVec3;
use serde_json::json;

use super::{abbey, is_alone, sees};
use crate::support::house::House;
use crate::support::plan::{assert_at, route, story};
use crate::support::shared::{ADMIN, Guest, Host, Wire, eventually};
use crate::support::{Product, events, ply, read_picture, vector};

#[test]
fn two_visitors_meet_see_each_other_through_a_door_talk_and_part() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--record", "server.enfilog"]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &["--record", "ann.enfilog", "--strict"]);
    let mut bob = Guest::join(&product, &host.url, "Bob", &[]);
    bob.step(json!({ "walkTo": [0, 2] }));
    ann.until("Bob", |it| sees(it, "Bob", "hall", [0.0, 2.0]));
    assert_eq!(bob.step(json!({ "walkTo": [0, 9] }))["outcome"], "crossed");
    bob.step(json!({ "walkTo": [1, -3] }));
    ann.until("Bob in the garden", |it| sees(it, "Bob", "garden", [1.0, -3.0]));
    bob.until("Ann, back in the hall", |it| sees(it, "Ann", "hall", [0.0, 0.0]));

    assert_eq!(bob.step(json!({ "say": " <b>héllo</b>\u{1b}[2J\n" }))["outcome"], "done");
    bob.step(json!({ "point": [2, 1, 0] }));
    assert_eq!(story(&bob.last, &["visitor:corrected", "visitor:said"], &["visitor", "name"]), ["visitor:said 0 Bob"]);
    bob.finish().succeeded();
    ann.until("Bob go", |it| is_alone(it) && !events(it, "visitor:left").is_empty());
    assert_eq!(
        story(&ann.last, &["visitor:"], &["visitor", "space", "text", "position"]),
        [
            "visitor:spawned 0 hall",
            "visitor:joined 2 hall",
            "visitor:said 2 <b>héllo</b> [2J",
            "visitor:pointed 2 garden [2.0,1.0,0.0]",
            "visitor:left 2 garden"
        ]
    );
    ann.finish().succeeded();
    let client = product.json(&["replay", "ann.enfilog"]);
    host.stop();
    for log in [client, product.json(&["replay", "server.enfilog"])] {
        assert!(log["complete"] == true && log["diverged"].is_null() && log["messages"].as_u64() > Some(100), "{log}");
    }
}

#[test]
fn somebody_in_a_mirroring_corridor_is_seen_at_both_ends_until_they_leave_it() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| Guest::join(&product, &host.url, name, &[]));
    assert_eq!(bob.step(json!({ "walkTo": [7, 0] }))["space"], "loft");
    bob.step(json!({ "walkTo": [0.5, 3] }));
    assert_eq!(ann.until("his mirror", |it| sees(it, "Bob", "hall", [7.5, 0.0]))["others"][0]["mirror"], true);
    bob.step(json!({ "walkTo": [3, 3] }));
    ann.until("it go", is_alone);
    assert_eq!(story(&ann.last, &["mirror"], &["visitor", "space"]), ["mirror:shown 2 hall", "mirror:hidden 2 hall"]);

    assert_eq!(bob.step(json!({ "walkTo": [0, 3] }))["space"], "hall");
    bob.step(json!({ "walkTo": [7, 0.5] }));
    assert_eq!(ann.until("him again", |it| sees(it, "Bob", "hall", [7.0, 0.5]))["others"][0]["mirror"], false);
    assert!(events(&bob.last, "visitor:corrected").is_empty());
}

#[test]
fn rooms_are_separate_copies() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "server.rooms=2"]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    let mut bob = Guest::join(&product, &format!("{}?room=blue", host.url), "Bob", &[]);
    bob.step(json!({ "say": "anybody?" }));
    host.order(&product, "layer create shed yard.json --room blue").succeeded();
    assert_eq!(bob.step(json!({ "visit": "shed" }))["space"], "shed");
    assert_eq!(ann.step(json!({ "visit": "shed" }))["outcome"], "refused");
    assert!(story(&ann.last, &["visitor:joined", "visitor:said"], &[]).is_empty());

    let mut third = Wire::greet(&host, enfilade_messages::wire::Hello { room: "red".into(), ..Wire::hello("Cy") });
    assert_eq!(third.close_reason(), (4003, "all 2 of this server's rooms are in use".to_owned()));
    bob.finish().succeeded();
    for room in ["red", "blue"] {
        eventually(room, || (host.api("GET", &format!("layers?room={room}"), json!(null)).status == 200).then_some(()));
    }
    assert_eq!(Guest::join(&product, &host.url, "Bob", &["--room", "blue"]).last["space"], "shed");
}

#[test]
fn only_the_guides_and_the_nearest_are_told_of() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "server.nearest=3"]);
    let mut guide = Wire::greet(&host, enfilade_messages::wire::Hello { token: ADMIN.into(), ..Wire::hello("Gus") });
    guide.sync();
    guide.claim("hall", [-8.0, 0.0, -8.0], Footing::Standing);
    guide.sync();
    let _crowd = [2.0, 0.5, 1.5, 1.0].map(|z| {
        let mut wire = Wire::join(&host, &format!("at {z}"));
        wire.claim("hall", [0.0, 0.0, z], Footing::Standing);
        wire.sync();
        wire
    });
    let mut view = View::default();
    let all = Wire::greet(&host, Wire::hello("Ann")).sync();
    assert_eq!(all.iter().filter(|it| matches!(it, FromServer::Joined { .. })).count(), 5);
    for message in all {
        if let FromServer::Crowd(crowd) = message {
            view.apply(crowd).unwrap();
        }
    }
    assert_eq!(Vec::from_iter(view.spots().iter().map(|spot| spot.at.z)), [-800, 50, 100]);
}

#[test]
fn a_follower_walks_after_the_guide_through_a_door_and_is_brought_along_from_a_warp() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    assert_eq!(ann.step(json!({ "follow": 1 }))["outcome"], "refused");
    let mut gus = Guest::join(&product, &host.url, "Gus", &["--token", ADMIN]);
    ann.until("the guide", |it| !is_alone(it));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for to in [[2, 2], [0, 4], [0, 6], [0, -2], [-3, 0]] {
                gus.step(json!({ "walkTo": to }));
            }
        });
        ann.step(json!({ "follow": 9 }));
    });
    assert_eq!(
        story(&ann.last, &["space:changed", "visitor:corrected"], &["to", "via"]),
        ["space:changed garden seamless"]
    );
    assert!((1.0..2.0).contains(&vector(&ann.last["position"]).distance(DVec3::new(-3.0, 0.0, 0.0))), "{}", ann.last);

    gus.step(json!({ "visit": "loft" }));
    gus.step(json!({ "walkTo": [-1, -1] }));
    eventually("her arrive", || (ann.step(json!({ "follow": 2 }))["space"] == "loft").then_some(()));
    assert_at(&ann.last, [-1.0, 0.0, -1.0]);
    assert_eq!(route(&ann.last), ["garden", "loft"]);
}

#[test]
fn an_avatar_is_drawn_in_a_capture_and_is_hidden_by_its_walls() {
    let product = Product::new();
    let house = House { spacing: 0.06, has_ceiling: true, has_sky: false, floaters: 0, ..House::random(0) };
    product.write("house.ply", ply::splats(&house.splats(), DVec3::ZERO));
    // With a correction, which guests must be given too.
    let host = Host::start(&product, &["house.ply", "--spawn=-3.5,0,-1.5"]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &["--backend", "cpu"]);
    assert!((vector(&ann.last["position"]).x + 3.5).abs() < 0.1);
    ann.step(json!({ "face": 90 }));
    let look = |ann: &mut Guest| {
        ann.step(json!({ "screenshot": "view.png", "size": [320, 180] }));
        read_picture(product.path("view.png"))
    };
    let empty = look(&mut ann);
    let mut gus = Guest::join(&product, &host.url, "Gus", &["--token", ADMIN]);
    let changed = [-1.0, 1.0].map(|x| {
        let at = vector(&gus.step(json!({ "reset": { "position": [x, -1.5] } }))["position"]);
        ann.until("him there", |it| !is_alone(it) && vector(&it["others"][0]["position"]).distance(at) < 0.02);
        ann.step(json!({ "wait": 0.6 }));
        let differs = |(a, b): &(&[u8; 3], &[u8; 3])| (0..3).any(|i| a[i].abs_diff(b[i]) > 40);
        look(&mut ann).pixels.iter().zip(&empty.pixels).filter(differs).count()
    });
    assert!(changed[0] > 1000 && changed[1] < 30, "{changed:?}");
}

#[test]
fn a_server_with_no_memory_to_spare_still_lets_visitors_in_and_about() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "loading.memory_budget_mb=0"]);
    let run = product.walk(".", json!([{ "walkTo": [0, 6] }, { "visit": "loft" }]), &["--join", &host.url]);
    assert_eq!((route(&run), events(&run, "visitor:corrected").len()), (vec!["garden", "loft"], 0));
}
