//! What servers and their clients have stored and said.

use enfilade_messages::event::Event;
use enfilade_messages::furnishing::Change;
use enfilade_messages::wire::FromServer;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Bytes, Message};

use super::{first, samples};
use crate::support::Product;
use crate::support::plan::assert_at;
use crate::support::shared::{Guest, Host, Wire, eventually};

/// Ann's identity, her progress, an edit, and the trail of both.
fn check_store(product: &Product, store: &str) {
    product.write("home/identities/1.json", product.read("identity.json"));
    let host = Host::start(product, &[".", "--store", store]);
    assert_eq!(host.get("layers/garden")["displayName"], "Cloister");
    let actions = Vec::from_iter(host.get("audit").as_array().unwrap().iter().map(|entry| entry["action"].clone()));
    assert_eq!(actions, ["layer:change", "waypoint:unlock"]);
    assert_eq!(host.get("visitors/1")["unlocked"], json!(["hall/font"]));
    let ann = Guest::join(product, &host.url, "Ann", &[]);
    assert_eq!(ann.last["space"], "garden");
    assert_at(&ann.last, [1.0, 0.0, 2.0]);
}

#[test]
fn a_sqlite_store_knows_its_visitor_and_its_edits() {
    check_store(&first(), "abbey.sqlite");
}

#[test]
fn a_store_that_records_its_world_is_refused_to_another_and_follows_its_own() {
    let product = first();
    let identified = samples("identified");
    product.write("abbey.sqlite", identified.read("abbey.sqlite"));
    product.write("home/identities/1.json", identified.read("identity.json"));
    let mut world = identified.tree("world.json");

    let own_id = world["worldId"].take();
    world["worldId"] = json!("another");
    product.write("world.json", world.to_string());
    Host::refusal(&product, &[".", "--store", "abbey.sqlite"]).failed(1, &["E305", "Abbey"]);

    world["worldId"] = own_id;
    world["name"] = json!("Priory");
    product.write("world.json", world.to_string());
    let host = Host::start(&product, &[".", "--store", "abbey.sqlite"]);
    assert_eq!(host.get("layers/garden")["displayName"], "Cloister");
    assert_eq!(host.get("visitors/1")["unlocked"], json!(["hall/font"]));
    assert_at(&Guest::join(&product, &host.url, "Ann", &[]).last, [3.0, 0.0, 0.0]);
}

#[cfg(feature = "cluster")]
#[test]
fn a_mongodb_store_knows_its_visitor_and_its_edits() {
    use mongodb::bson::Document;

    let product = first();
    let mongod = crate::support::mongod::Mongod::start();
    let database = mongod.client().database("abbey");
    for (name, documents) in Document::from_reader(&*product.read("abbey.bson")).unwrap() {
        let documents = documents.as_array().unwrap().iter().map(|it| it.as_document().unwrap());
        database.collection::<Document>(&name).insert_many(documents).run().unwrap();
    }
    check_store(&product, &mongod.url("abbey"));
}

/// In the sample, `>` is what a client sent, and `<` what it was told.
#[test]
fn a_client_is_answered_as_it_was() {
    let product = first();
    let host = Host::start(&product, &["."]);
    let sample = String::from_utf8(product.read("exchange.txt")).unwrap();
    let mut wire = Wire::connect(&format!("{}/socket", host.address()));
    let mut unclaimed = Vec::new();
    for line in sample.lines().filter(|line| !line.starts_with('#')) {
        let bytes = Vec::from_iter(line.split(' ').skip(1).map(|byte| u8::from_str_radix(byte, 16).unwrap()));
        if line.starts_with('>') {
            wire.socket.send(Message::binary(bytes)).unwrap();
            continue;
        }
        let expected = FromServer::decode(&bytes).unwrap();
        assert_eq!(expected.encode(), bytes);
        // Kinds may come in any order. A server pings, so this wait ends.
        let told = eventually(line, || {
            loop {
                if let Some(told) = unclaimed.extract_if(.., |it: &mut Bytes| it[0] == bytes[0]).next() {
                    break Some(FromServer::decode(&told).unwrap());
                }
                let Message::Binary(message) = wire.socket.read().unwrap() else { break None };
                unclaimed.push(message);
            }
        });
        if let (FromServer::World(told), FromServer::World(expected)) = (&told, &expected) {
            let [told, mut expected] = [told, expected].map(|text| serde_json::from_str::<Value>(text).unwrap());
            // Its URLs depend on where its files are.
            for layer in expected["layers"].as_array_mut().unwrap().iter_mut() {
                layer["map"] = json!({});
            }
            assert_has(&told, &expected);
        } else {
            assert_eq!(told, expected);
        }
    }
}

/// The sample has each thing that `SceneChanges` and `Happened` can carry.
#[test]
fn objects_are_told_of_in_the_same_words() {
    let sample: Value = serde_json::from_slice(&first().read("objects.json")).unwrap();
    let furniture = Vec::<Change>::deserialize(&sample["furniture"]).unwrap();
    let happened = Vec::<Event>::deserialize(&sample["happened"]).unwrap();
    assert_has(&json!({ "furniture": furniture, "happened": happened }), &sample);
}

/// JSON may gain keys, but must keep those that it had.
fn assert_has(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => {
            for (key, value) in fields.iter() {
                assert_has(&now[key], value);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                assert_has(&now[index], item);
            }
        }
        _ => assert_eq!(now, then),
    }
}
