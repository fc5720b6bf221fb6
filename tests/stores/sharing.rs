//! Several servers of one world, on one MongoDB database.

use mongodb::bson::{Document, doc};
use serde_json::{Value, json};

use crate::support::mongod::{Mongod, PASSWORD};
use crate::support::plan::{assert_at, room};
use crate::support::shared::{Guest, Host, eventually};
use crate::support::{Product, events};

/// A server with its own copy of a world, in which `vault` needs the waypoint at x = 3 in `hall`.
fn node(mongod: &Mongod) -> (Host, Product) {
    let layers = json!([
        { "key": "hall", "map": "hall.json", "waypoints": [{ "key": "font", "position": [3, 0, 0], "radius": 0.5 }] },
        { "key": "vault", "map": "vault.json", "requirements": ["waypoint:hall/font"] },
    ]);
    let product = Product::with([
        ("hall", room(json!([]))),
        ("vault", room(json!([]))),
        ("world", json!({ "name": "Abbey", "layers": layers })),
    ]);
    (Host::start(&product, &[".", "--store", &mongod.url("abbey")]), product)
}

#[test]
fn a_database_is_refused_to_another_world() {
    let mongod = Mongod::start();
    let (_host, product) = node(&mongod);
    product.write("barn/hall.json", room(json!([])).to_string());
    let barn = json!({ "name": "Barn", "layers": [{ "key": "hall", "map": "hall.json" }] });
    product.write("barn/world.json", barn.to_string());
    product.run(&["serve", "barn", "--listen=0", "--store", &mongod.url("abbey")]).failed(1, &["E305", "\"Abbey\""]);
}

fn add_waypoint(host: &Host, key: &str) -> u16 {
    host.api("POST", "layers/vault/waypoints", json!({ "key": key, "position": [5, 0, 5] })).status
}

fn waypoints(host: &Host) -> Vec<Value> {
    host.get("layers/vault/waypoints").as_array().unwrap().iter().map(|waypoint| waypoint["key"].clone()).collect()
}

#[test]
fn edits_made_at_once_on_any_server_reach_all_in_one_order_and_go_on_doing_so_after_the_database_is_killed() {
    let mut mongod = Mongod::start();
    let nodes = [(); 3].map(|()| node(&mongod));
    let hosts = nodes.each_ref().map(|(host, _)| host);
    let mut rivals = std::thread::scope(|scope| {
        let edit = |(number, host)| {
            scope.spawn(move || {
                for index in 0..3 {
                    assert_eq!(add_waypoint(host, &format!("{number}-{index}")), 201);
                }
                add_waypoint(host, "rival")
            })
        };
        Vec::from_iter(Vec::from_iter((0..).zip(hosts).map(edit)).into_iter().map(|thread| thread.join().unwrap()))
    });
    rivals.sort_unstable();
    assert_eq!(rivals, [201, 409, 409]);
    let agree = |count: usize| {
        let all = || hosts.map(waypoints);
        eventually("the same waypoints", || {
            Some(all()).filter(|all| all.iter().all(|own| own.len() == count && *own == all[0]))
        });
    };
    agree(10);

    mongod.kill();
    assert_eq!(add_waypoint(hosts[0], "lost") / 100, 5);
    mongod.revive();
    eventually("an edit taken", || (add_waypoint(hosts[1], "after") == 201).then_some(()));
    agree(11);
    assert_eq!(waypoints(&node(&mongod).0), waypoints(hosts[0]));
    hosts[2].api("DELETE", "edits", Value::Null).expect(204);
    agree(0);
}

#[test]
fn a_visitor_whose_server_dies_carries_on_with_the_next_as_who_and_where_they_were() {
    let mongod = Mongod::start();
    let [(dead, _), (first, _first), (second, _second)] = [(); 3].map(|()| node(&mongod));
    let home = Product::new();
    let nowhere = dead.url.clone();
    dead.stop();
    let mut ann = Guest::join(&home, &nowhere, "Ann", &["--join", &first.url, "--join", &second.url]);
    ann.step(json!({ "walkTo": [3, 0] }));
    ann.step(json!({ "walkTo": [1, 2] }));
    assert_eq!((first.names(), second.names().len()), (vec!["Ann".to_owned()], 0));

    drop(first);
    ann.until("the next server", |it| !events(it, "session:resumed").is_empty());
    assert_at(&ann.last, [1.0, 0.0, 2.0]);
    assert_eq!(second.get("visitors/1")["name"], "Ann");
    assert_eq!(ann.step(json!({ "visit": "vault" }))["space"], "vault");
    assert!(
        events(&ann.last, "world:revised").is_empty() && events(&ann.last, "space:error").is_empty(),
        "{}",
        ann.last
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_certificate_is_checked_against_the_systems_roots() {
    let mongod = Mongod::guarded();
    let url = mongod.url("abbey");
    let (_, option) = url.split_once("&tlsCAFile=").unwrap();
    let roots = option.split('&').next().unwrap();
    let url = url.replace(&format!("&tlsCAFile={roots}"), "");
    let product = Product::new();
    let copy = crate::support::Ran::of(product.command(&["copy-store", &url, "copy.db"]).env("SSL_CERT_FILE", roots));
    // The command has connected, if it finds that the database is empty.
    copy.failed(1, &["nothing in it to copy"]);
}

#[test]
fn tls_and_a_password_come_from_the_url_which_is_never_printed() {
    let mongod = Mongod::guarded();
    let (host, product) = node(&mongod);
    assert_eq!(add_waypoint(&host, "well"), 201);
    host.stop();
    assert!(!String::from_utf8(product.read("server.log")).unwrap().contains(PASSWORD));
    let url = mongod.url("abbey");
    let copied = product.run(&["copy-store", &url, "copy.db"]).succeeded().stdout;
    assert!(copied.contains("edits: 1"), "{copied}");

    for (url, status, cause) in [
        (url.replace(PASSWORD, "hush-wrong"), 1, "Authentication failed"),
        (url.replace(PASSWORD, "hush/hush?@"), 2, "escaped"),
        (
            url.replace("tlsCAFile", "serverSelectionTimeoutMS=2000&replicaSet=set&appName")
                .replace("appName=test&", ""),
            1,
            "certificate",
        ),
    ] {
        let ran = product.run(&["serve", ".", "--listen", "0", "--store", &url]).failed(status, &[cause]);
        assert!(!ran.stderr.contains("hush"), "{}", ran.stderr);
    }
}

#[test]
fn a_server_with_no_transactions_and_a_database_from_a_later_release_are_refused() {
    let product = Product::new();
    let lone = Mongod::lone(Product::new(), &[], String::new());
    let set = Mongod::start();
    product.run(&["copy-store", &lone.url("abbey"), "copy.db"]).failed(1, &["--replSet"]);
    let database = set.client().database("abbey");
    database.collection::<Document>("counts").insert_one(doc! { "_id": "version", "value": 99_i64 }).run().unwrap();
    product.run(&["copy-store", &set.url("abbey"), "copy.db"]).failed(1, &["version 99", "upgrade"]);
    assert_eq!(database.list_collection_names().run().unwrap(), ["counts"]);
}

/// One that a dead server had left open would lock its documents for a minute.
#[test]
fn a_server_begins_no_transaction() {
    let mongod = Mongod::start();
    let (host, product) = node(&mongod);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    assert_eq!(events(ann.step(json!({ "walkTo": [3, 0] })), "waypoint:unlocked").len(), 1);
    assert_eq!(add_waypoint(&host, "well"), 201);
    host.api("DELETE", "edits", Value::Null).expect(204);
    host.stop();
    let status = mongod.client().database("admin").run_command(doc! { "serverStatus": 1 }).run().unwrap();
    assert_eq!(status.get_document("transactions").unwrap().get_i64("totalStarted").unwrap(), 0);
}

#[test]
fn a_room_with_nine_megabytes_of_edits_takes_another() {
    let mongod = Mongod::start();
    let product = crate::together::abbey();
    let rename =
        |host: &Host, name: &str| host.api("PATCH", "layers/garden", json!({ "displayName": name })).expect(200);
    let host = Host::start(&product, &[".", "--store=store.db"]);
    for name in ["Long 1", "Long 2", "Long 3"] {
        rename(&host, name);
    }
    host.stop();
    // A request is limited to 64 KiB, so the edits are lengthened in the store. A world file is limited to 4 MiB.
    let store = rusqlite::Connection::open(product.path("store.db")).unwrap();
    assert_eq!(store.execute("UPDATE edits SET edit = replace(edit, 'Long', ?1)", ["a".repeat(3_000_000)]), Ok(3));
    drop(store);
    let url = mongod.url("abbey");
    product.run(&["copy-store", "store.db", &url]).succeeded();

    let host = Host::start(&product, &[".", "--store", &url]);
    assert_eq!(host.get("layers/garden")["displayName"].as_str().map(str::len), Some(3_000_002));
    rename(&host, "Short");
    host.stop();
    assert_eq!(Host::start(&product, &[".", "--store", &url]).get("layers/garden")["displayName"], "Short");
}
