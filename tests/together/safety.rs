//! Tokens, origins, limits, and which files are served.

use std::io::{Read, Write};
use std::net::TcpStream;

use enfilade_messages::wire::{FromClient, FromServer, Hello};
use serde_json::json;
use tungstenite::Message;

use super::{abbey, sees};
use crate::support::plan::room;
use crate::support::shared::{ADMIN, Guest, Host, Wire, eventually, http};
use crate::support::stage::assert_alike;
use crate::support::{Product, read_picture, sample};

const UPGRADE: [&str; 4] = [
    "Connection: Upgrade",
    "Upgrade: websocket",
    "Sec-WebSocket-Version: 13",
    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
];

#[test]
fn another_version_of_the_protocol_is_refused_with_the_reason() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    for (version, older) in [(0, "the client"), (2, "the server")] {
        let mut wire = Wire::connect(&format!("{}/socket", host.address()));
        wire.socket.send(Message::binary(vec![0, version, 0xff, 0xff])).unwrap();
        assert_eq!(
            wire.close_reason(),
            (4001, format!("this server speaks protocol version 1, not {version}; upgrade {older}"))
        );
    }
}

#[test]
fn tokens_are_needed_and_reach_no_log_recording_or_store() {
    const INVITATION: &str = "invitation-for-tests";
    let product = abbey();
    let host =
        Host::start(&product, &[".", "--invite", INVITATION, "--record", "server.enfilog", "--store", "store.db"]);
    let status =
        |path, token: &str| http(host.address(), "GET", path, &[&format!("Authorization: Bearer {token}")], "").status;
    for path in ["/api/layers/hall", "/api/corridors/stairs", "/api/visitors", "/api/audit", "/api/actors", "/api/none"]
    {
        assert_eq!([http(host.address(), "GET", path, &[], "").status, status(path, INVITATION)], [401; 2], "{path}");
    }
    assert_eq!(["wrong", INVITATION, ADMIN].map(|token| status("/world.json", token)), [401, 200, 200]);
    assert_eq!(["/", "/healthz", "/metrics"].map(|path| status(path, "wrong")), [200; 3]);
    product.write("script.json", r#"[{"say": "hello"}]"#);
    let join = |more: &[&str]| product.run(&[&["run", "--script", "script.json", "--join"], more].concat());
    join(&[&host.url]).failed(1, &["E602", "needs an invitation"]);
    assert!(
        !join(&[&format!("{}#token=not-this-one", host.url)])
            .failed(1, &["E602", "neither"])
            .stderr
            .contains("not-this-one")
    );
    product.run(&["layer", "list", "-w", &host.url, "--token", INVITATION]).failed(1, &["E602", "admin token"]);
    join(&[&format!("{}#token={INVITATION}", host.url), "--record", "guest.enfilog"]).succeeded();
    let hello = Hello { token: ADMIN.into(), secret: "a-secret-for-tests".into(), ..Wire::hello("Gus\n\u{1b}[31m") };
    assert!(
        matches!(&Wire::greet(&host, hello).sync()[0], FromServer::Welcome(me) if me.is_guide && me.name == "Gus  [31m")
    );
    let metrics = http(host.address(), "GET", "/metrics", &[], "").text();
    assert!(
        metrics.contains("\nenfilade_joins_total 2\n") && metrics.contains("\nenfilade_turned_away_total 2\n"),
        "{metrics}"
    );
    host.stop();

    let dumps =
        ["server.enfilog", "guest.enfilog"].map(|log| product.run(&["replay", log, "--dump"]).succeeded().stdout);
    assert!(dumps.iter().all(|dump| dump.contains("hello")));
    let files = ["server.log", "store.db"].map(|name| String::from_utf8_lossy(&product.read(name)).into_owned());
    assert!(dumps.iter().chain(&files).all(|text| !text.contains("-for-tests")));
}

#[test]
fn a_server_makes_its_own_admin_token_which_commands_on_its_machine_find() {
    let product = abbey();
    let mut command = product.command(&["serve", ".", "--listen", "127.0.0.1:0"]);
    let mut server = crate::support::Running(command.stdout(std::process::Stdio::piped()).spawn().unwrap());
    let lines = std::io::BufRead::lines(std::io::BufReader::new(server.0.stdout.take().unwrap()));
    let lines = Vec::from_iter(lines.take(3).map(Result::unwrap));
    let url = &lines[0]["listening on ".len()..];
    let token = String::from_utf8(product.read("home/admin-token")).unwrap();
    assert!(token.trim().len() == 32 && lines[2].ends_with("admin-token") && !lines.concat().contains(token.trim()));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&product.path("home/admin-token").metadata().unwrap()) & 0o777,
        0o600
    );
    product.run(&["layer", "list", "-w", url]).succeeded();
    Product::new().run(&["layer", "list", "-w", url]).failed(1, &["admin token"]);
}

#[test]
fn another_sites_pages_are_refused() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--origin", "https://tours.example/"]);
    for (origin, is_allowed) in
        [(&*host.url, true), ("https://tours.example", true), ("https://other.example", false), ("null", false)]
    {
        let origin = format!("Origin: {origin}");
        let token = format!("Authorization: Bearer {ADMIN}");
        let socket = http(host.address(), "GET", "/socket", &[&UPGRADE[..], &[&origin]].concat(), "").status;
        let api = http(host.address(), "GET", "/api/layers", &[&origin, &token], "").status;
        let world = http(host.address(), "GET", "/world.json", &[&origin], "").status;
        assert_eq!([socket, api, world], if is_allowed { [101, 200, 200] } else { [403; 3] }, "{origin}");
    }
}

#[test]
fn an_allowed_origin_can_read_the_answers() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--origin", "https://tours.example/"]);
    for (origin, allowed) in [("https://tours.example", Some("https://tours.example")), ("https://other.example", None)]
    {
        let origin = format!("Origin: {origin}");
        let asking = [&origin, "Access-Control-Request-Method: PATCH", "Access-Control-Request-Headers: authorization"];
        let preflight = http(host.address(), "OPTIONS", "/api/layers", &asking, "").expect(200);
        let world = http(host.address(), "GET", "/world.json", &[&origin], "");
        for reply in [preflight, world] {
            assert_eq!(reply.header("access-control-allow-origin"), allowed);
        }
    }
}

#[test]
fn a_server_on_loopback_answers_only_to_names_that_it_was_given() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--origin", "https://tours.example"]);
    let map = http(host.address(), "GET", "/world.json", &[], "").json()["layers"][0]["map"].take();
    for (name, status) in [("localhost:1", 200), ("[::1]", 200), ("Tours.example", 200), ("rebound.example:1", 403)] {
        for path in ["world.json", map.as_str().unwrap()] {
            let mut stream = TcpStream::connect(host.address()).unwrap();
            write!(stream, "GET /{path} HTTP/1.1\r\nHost: {name}\r\nConnection: close\r\n\r\n").unwrap();
            let mut reply = String::new();
            stream.read_to_string(&mut reply).unwrap();
            assert!(reply.starts_with(&format!("HTTP/1.1 {status}")), "{name}: {reply}");
        }
    }
}

#[test]
fn a_client_that_breaks_a_limit_loses_only_its_own_session() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "server.handshake_seconds=2", "--set", "server.visitors=3"]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    let hello = FromClient::Hello(Wire::hello("Twice")).encode();
    let flood = vec![Message::binary(FromClient::Mark(1).encode()); 2000];
    for (messages, code, words) in [
        (vec![Message::text("hello")], 4004, "must be binary"),
        (vec![Message::binary(vec![99])], 4004, "unknown tag"),
        (vec![Message::binary(vec![3; 5000])], 4004, "over 4096 bytes"),
        (vec![Message::binary(hello)], 4004, "hello twice"),
        (flood, 4005, "over 120 messages a second"),
    ] {
        eventually("a free seat", || (host.names().len() == 1).then_some(()));
        let mut wire = Wire::join(&host, "Pest");
        for message in messages {
            _ = wire.socket.send(message);
        }
        let (found, reason) = wire.close_reason();
        assert!(found == code && reason.contains(words), "{found} {reason}");
    }
    eventually("a free seat", || (host.names().len() == 1).then_some(()));
    assert_eq!(
        Wire::connect(&format!("{}/socket", host.address())).close_reason(),
        (4006, "no hello came in time".to_owned())
    );
    let mut dawdler = TcpStream::connect(host.address()).unwrap();
    dawdler.write_all(b"GET / HTTP/1.1\r\n").unwrap();
    assert!(dawdler.read_to_end(&mut Vec::new()).is_ok());

    let mut chatty = Wire::join(&host, "Chatty");
    let _third = Wire::join(&host, "Third");
    assert_eq!(http(host.address(), "GET", "/socket", &UPGRADE, "").status, 503);
    for _ in 0..40 {
        chatty.send(FromClient::Say("é".repeat(2000)));
    }
    let answers = chatty.sync();
    assert!(answers.iter().filter(|it| **it == FromServer::Throttled).count() > 20);
    assert!(answers.iter().any(|it| matches!(it, FromServer::Said { text, .. } if text.chars().count() == 500)));
    ann.until("those who are left", |it| sees(it, "Chatty", "hall", [0.0, 0.0]));
    assert!(crate::support::events(&ann.last, "session:lost").is_empty());
}

#[test]
fn a_client_that_reads_nothing_holds_nobody_up() {
    let product = abbey();
    let host = Host::start(&product, &[".", "--set", "server.silence_seconds=2"]);
    let mut ann = Guest::join(&product, &host.url, "Ann", &[]);
    let mut deaf = Wire::join(&host, "Deaf");
    // It goes on talking, while each edit sends it the world again, until its socket's buffers are full.
    for (round, layer) in (0..).zip(["hall", "garden", "loft", "vault"].iter().cycle()) {
        deaf.send(FromClient::Mark(1));
        host.api("PATCH", &format!("layers/{layer}"), json!({ "displayName": format!("{round:60000}") })).expect(200);
        assert_eq!(ann.step(json!({ "face": round % 360 }))["outcome"], "done");
        if host.names() == ["Ann"] {
            break;
        }
        assert!(round < 1000);
    }
    assert!(String::from_utf8_lossy(&product.read("server.log")).contains("has read nothing for too long"));
    assert!(crate::support::events(&ann.last, "session:lost").is_empty());
}

#[test]
fn only_the_files_that_the_world_names_are_served_with_ranges_and_validators() {
    let mut yard = room(json!([]));
    yard["baseLayer"]["colliders"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "type": "model", "url": "../parts/ramp é.obj" }));
    let product = Product::with([("tour/yard", yard), ("tour/private", json!({}))]);
    let ramp = "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n";
    product.write("parts/ramp é.obj", ramp);
    let host = Host::start(&product, &["tour/yard.json", "--allow=parts", "--store", "tour/store.db"]);
    let get = |path: &str, headers: &[&str]| http(host.address(), "GET", path, headers, "");
    let world = get("/world.json", &[]).expect(200);
    let map = format!("/{}", world.json()["layers"][0]["map"].as_str().unwrap());
    let space = get(&map, &[]).expect(200);
    assert!(![world.text(), space.text()].concat().contains(product.path("").to_str().unwrap()));
    let model = space.json()["baseLayer"]["colliders"][1]["url"].as_str().unwrap().replace("..", "/files");

    let whole = get(&model, &[]).expect(200);
    let tag = whole.header("etag").unwrap();
    let modified = whole.header("last-modified").unwrap();
    for (headers, status, body) in [
        (vec![], 200, ramp),
        (vec!["Range: bytes=2-6".to_owned()], 206, "5 0 5"),
        (vec!["Range: bytes=-8".to_owned()], 206, "f 1 2 3\n"),
        (vec!["Range: bytes=-999".to_owned()], 200, ramp),
        (vec!["Range: bytes=999-".to_owned()], 416, ""),
        (vec!["Range: bytes=24-999".to_owned(), format!("If-Range: {tag}")], 206, "f 1 2 3\n"),
        (vec!["Range: bytes=24-".to_owned(), "If-Range: \"old\"".to_owned()], 200, ramp),
        (vec![format!("If-None-Match: {tag}")], 304, ""),
        (vec![format!("If-Modified-Since: {modified}")], 304, ""),
    ] {
        let reply = get(&model, &Vec::from_iter(headers.iter().map(String::as_str)));
        assert_eq!((reply.status, &*reply.text()), (status, body), "{headers:?}");
    }
    get("/world.json?room=blue", &[]).expect(404);
    let folder = map.trim_end_matches("yard.json");
    for name in [
        "private.json",
        "store.db",
        "",
        "../../tour/private.json",
        "%2e%2e/tour/private.json",
        "yard.json/../private.json",
    ] {
        assert_eq!(get(&format!("{folder}{name}"), &[]).status, 404, "{name}");
    }
    assert_eq!(Guest::join(&Product::new(), &host.url, "Ann", &[]).last["grounded"], true);
}

#[test]
fn a_streamed_capture_is_served_whole() {
    let Some(playbot) = sample("streamed/playbot") else { return };
    let product = Product::new();
    let host = Host::start(&product, &[&playbot]);
    for (target, picture) in [(&playbot, "near.png"), (&format!("{}/world.json", host.url), "far.png")] {
        let camera = ["--raw", "--eye=0.5,-0.9,1.1", "--target=0,-0.35,0", "--up-vector=0,-1,0", "--size=320x180"];
        product.run(&[&["render", target, "-o", picture][..], &camera].concat()).succeeded();
    }
    let [far, near] = ["far.png", "near.png"].map(|name| read_picture(product.path(name)));
    assert_alike("the served capture", &far, &near, 90.0);
    assert_eq!(Guest::join(&product, &host.url, "Ann", &[]).last["grounded"], true);
}

#[test]
fn a_visitor_joins_a_server_on_loopback_by_any_name() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    // With the server as its proxy, the client reaches it under a name that nothing needs to resolve.
    let mut command = product.command(&["run", "--join", "http://abbey.invalid", "--name", "Ann", "--script", "-"]);
    command.env("HTTP_PROXY", &host.url).env("http_proxy", &host.url).env_remove("NO_PROXY").env_remove("no_proxy");
    assert_eq!(Guest::of(&mut command).step(json!({ "walkTo": [0, 9] }))["space"], "garden");
}
