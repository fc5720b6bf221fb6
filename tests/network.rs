//! Worlds from a real HTTP server on loopback that stalls, cuts, fails, redirects and gzips.

use enfilade_actors::{Web, WebOptions};
use enfilade_assets::source::Files;
use enfilade_messages::settings::Loading;
use glam::DVec3;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::plan::{connector, hall_and_garden, north, room, route, seamless, story};
use crate::support::server::{Answer, Server};
use crate::support::{Product, Ran, events, outcomes, ply};

const IMPATIENT: [&str; 4] = ["--set", "loading.watchdog_seconds=2", "--set", "loading.backoff_seconds=0.05"];

/// Serves these spaces, each with a capture of its own name.
fn serve(spaces: impl IntoIterator<Item = (&'static str, Value)>) -> (Product, Server) {
    let product = Product::new();
    let splats = House::random(0).splats();
    for (index, (name, mut space)) in spaces.into_iter().enumerate() {
        space["baseLayer"]["splat"] = json!({ "url": format!("{name}.ply") });
        product.write(&format!("{name}.json"), space.to_string());
        product.write(&format!("{name}.ply"), ply::splats(&splats[index..2000], DVec3::ZERO));
    }
    let server = Server::of(product.path(""));
    (product, server)
}

fn yard() -> (Product, Server) {
    serve([("yard", room(json!([])))])
}

fn errors(run: &Value) -> String {
    story(run, &["space:error"], &["space", "code", "attempt", "willRetry"]).join(", ").replace("space:error ", "")
}

fn attempt(product: &Product, url: &str) -> Ran {
    product.write("script.json", "[]");
    product.run(&[&["run", url, "--script", "script.json", "--json"], &IMPATIENT[..]].concat())
}

#[test]
fn each_file_is_fetched_once_then_revalidated_and_fetched_again_only_if_it_has_changed() {
    let (product, server) = serve(hall_and_garden());
    let steps = json!([{ "walkTo": [0, 6] }, { "walkTo": [0, -6] }, { "walkTo": [0, 6] }]);
    let visit = || {
        // Before it replaces a log, a run makes one more request, to see that its target is there.
        _ = std::fs::remove_file(product.path("run.log"));
        let run = product.walk(&server.at("hall.json"), steps.clone(), &["--strict", "--record", "run.log"]);
        assert_eq!((route(&run), errors(&run)), (vec!["garden", "hall", "garden"], String::new()));
        server.requests()
    };
    assert_eq!(visit(), ["hall.json 200", "hall.ply 200", "garden.json 200", "garden.ply 200"]);
    assert_eq!(visit(), ["hall.json 304", "hall.ply 304", "garden.json 304", "garden.ply 304"]);
    product.write("garden.ply", ply::splats(&House::random(1).splats()[..90], DVec3::ZERO));
    assert_eq!(visit(), ["hall.json 304", "hall.ply 304", "garden.json 304", "garden.ply 200"]);
    assert_eq!(product.json(&["replay", "run.log"])["complete"], true);
}

#[test]
fn a_download_that_is_cut_or_stalls_is_taken_up_where_it_stopped() {
    use Answer::{Cut, Gzipped, GzippedAndCut, Plainly, QuietlyCut, Silence, Stall, Status, Well};
    for (answers, requests, expected) in [
        (
            &[Cut(30_000), Stall(20_000), Status(503), Well][..],
            &["200", "from 30000 206", "from 50000 503", "from 50000 206"][..],
            "yard E304 1 true, yard E300 2 true, yard E304 3 true",
        ),
        (&[QuietlyCut(30_000), Well], &["200", "200"], ""),
        (&[Silence, Well], &["200", "200"], "yard E300 1 true"),
        (&[Cut(30_000), Plainly], &["200", "from 30000 200"], "yard E304 1 true"),
        (&[GzippedAndCut(9000), Gzipped], &["200", "from 9000 206"], "yard E304 1 true"),
        (&[GzippedAndCut(9000), Well], &["200", "from 9000 200"], "yard E304 1 true"),
    ] {
        let (product, server) = yard();
        server.answer("yard.ply", answers.to_vec());
        let run = attempt(&product, &server.at("yard.json")).succeeded().json();
        assert_eq!(errors(&run), expected);
        let fetched = requests.iter().map(|request| format!("yard.ply {request}"));
        assert_eq!(server.requests(), Vec::from_iter(["yard.json 200".to_owned()].into_iter().chain(fetched)));
        let progress = Vec::from_iter(events(&run, "space:progress").iter().map(|event| event["progress"].as_f64()));
        assert!(progress.is_sorted() && progress.last() == Some(&Some(1.0)), "{progress:?}");
        assert_eq!(product.json(&["info", &server.at("yard.ply")]), product.json(&["info", "yard.ply"]));
    }
}

#[test]
fn retries_back_off_and_end_and_what_cannot_pass_is_not_retried() {
    let (product, server) = yard();
    server.answer("yard.ply", [Answer::Status(500)]);
    let run = attempt(&product, &server.at("yard.json")).failed(1, &["E304", "yard.ply", "500"]).json();
    assert_eq!(errors(&run), "yard E304 1 true, yard E304 2 true, yard E304 3 true, yard E304 4 false");
    let ticks = Vec::from_iter(events(&run, "space:error").iter().map(|event| event["tick"].as_u64().unwrap()));
    assert!(ticks.windows(2).zip([3, 6, 12]).all(|(pair, backoff)| pair[1] - pair[0] >= backoff), "{ticks:?}");

    server.answer("yard.ply", [Answer::Silence]);
    let impatient = ["run", &server.at("yard.json"), "--script", "script.json", "--set", "loading.retries=0"];
    product.run(&[&impatient, &IMPATIENT[..]].concat()).failed(1, &["E300", "yard.ply"]);

    for (answer, code) in
        [(Answer::Status(404), "E100"), (Answer::Status(403), "E109"), (Answer::Redirect("yard.json"), "E109")]
    {
        server.answer("yard.json", [answer]);
        let run = attempt(&product, &server.at("yard.json")).failed(1, &[code, "yard.json"]).json();
        assert_eq!(errors(&run), format!("yard {code} 1 false"));
    }
    server.answer("yard.json", [Answer::Redirect("file:///etc/hostname")]);
    attempt(&product, &server.at("yard.json")).failed(1, &["E109"]);
}

#[test]
fn a_redirect_moves_what_is_relative_and_gzip_and_accents_are_read() {
    let (product, server) = yard();
    let mut space = room(json!([]));
    space["baseLayer"]["splat"] = json!({ "url": "la cour d'été.ply?signed=1" });
    product.write("v2/yard.json", format!("\u{feff}// Moved\r\n{space}"));
    product.write("v2/la cour d'été.ply", product.read("yard.ply"));
    server.answer("yard.json", [Answer::Redirect("/v2/yard.json")]);
    for path in ["v2/yard.json", "v2/la cour d'été.ply"] {
        server.answer(path, [Answer::Gzipped]);
    }
    assert_eq!(errors(&attempt(&product, &server.at("yard.json")).succeeded().json()), "");
    assert_eq!(server.requests(), ["yard.json 302", "v2/yard.json 200", "v2/la cour d'été.ply 200"]);
}

#[test]
fn a_dead_neighbour_never_disturbs_the_walk_or_keeps_another_door_shut() {
    let hall = room([
        north([seamless("garden", "south")]),
        connector("crypt", [-4.0, 0.0], 90.0, [seamless("crypt", "south")]),
    ]);
    let steps = json!([{ "walkTo": [0.5, 2] }, { "walkTo": [0, 6] }, { "walkTo": [1, -4] }]);
    for (dead, answer) in [("crypt.json", Answer::Silence), ("crypt.ply", Answer::Stall(999))] {
        let (product, server) =
            serve([("hall", hall.clone()), hall_and_garden()[1].clone(), ("crypt", room(json!([])))]);
        server.answer(dead, [answer]);
        let run = product.walk(&server.at("hall.json"), steps.clone(), &["--strict"]);
        assert_eq!(outcomes(&run), ["arrived", "crossed", "arrived"]);
        assert_eq!(run["steps"][0], product.walk("hall.json", steps.clone(), &[])["steps"][0]);
        assert_eq!(server.requests()[..3], ["hall.json 200", "hall.ply 200", "crypt.json 200"]);
    }
}

#[test]
fn a_neighbour_that_is_retrying_or_is_right_beside_the_door_keeps_nobody_waiting() {
    for (x, answer, expected) in [
        (-1.8, Answer::Silence, ""),
        (-4.0, Answer::Status(500), "crypt E304 1 true, crypt E304 2 true, crypt E304 3 true, crypt E304 4 false"),
    ] {
        let crypt = connector("crypt", [x, if x < -2.0 { 0.0 } else { 5.0 }], 180.0, [seamless("crypt", "south")]);
        let mut hall = room([north([seamless("garden", "south")]), crypt]);
        hall["baseLayer"]["spawnPoint"] = json!({ "position": [-1.8, 0, 3.0 + x / 2.0] });
        let (product, server) = serve([("hall", hall), hall_and_garden()[1].clone()]);
        server.answer("crypt.json", [answer]);
        let steps = json!([{ "walkTo": [0, 4] }, { "walkTo": [0, 6], "timeout": 10 }, { "wait": if x < -2.0 { 9 } else { 0 } }]);
        let run = product.walk(&server.at("hall.json"), steps, &["--set", "loading.backoff_seconds=0.3"]);
        assert_eq!((outcomes(&run)[1], errors(&run).as_str()), ("crossed", expected));
    }
}

#[test]
fn a_file_with_no_validator_is_fetched_from_its_start_and_a_folder_opens_as_its_world() {
    let (product, server) = yard();
    server.answer("yard.ply", [Answer::NamelesslyCut(50_000), Answer::Well]);
    attempt(&product, &server.at("yard.ply")).succeeded();
    assert_eq!(server.requests(), ["yard.ply 200", "yard.ply 200"]);

    product.write("abbey/world.json", json!({ "layers": [{ "key": "cloister", "map": "../yard.json" }] }).to_string());
    server.answer("yard.ply", [Answer::Well]);
    for folder in ["abbey/", "abbey"] {
        assert_eq!(attempt(&product, &server.at(folder)).succeeded().json()["space"], "cloister");
    }
    server.answer("abbey", [Answer::Status(403)]);
    assert_eq!(attempt(&product, &server.at("abbey")).succeeded().json()["space"], "cloister");
}

#[test]
fn a_link_back_finds_a_first_space_that_was_reached_by_a_redirect() {
    let [(_, mut hall), garden] = hall_and_garden();
    hall["id"] = json!("great-hall");
    let (product, server) = serve([("hall", hall), garden]);
    server.answer("short", [Answer::Redirect("/hall.json")]);
    let run = product.walk(
        &server.at("short"),
        json!([{ "walkTo": [0, 6] }, { "walkTo": [0, 0] }, { "walkTo": [0, -6] }]),
        &[],
    );
    assert_eq!((route(&run), server.requests().len()), (vec!["garden", "great-hall"], 5));
}

#[test]
fn a_collider_model_is_fetched_side_by_side_with_the_capture() {
    let floor = json!({ "baseLayer": { "colliders": [{ "type": "model", "url": "floor.obj" }], "spawnPoint": {} } });
    let (product, server) = serve([("yard", floor)]);
    product.write("floor.obj", "v -9 0 -9\nv 9 0 -9\nv 9 0 9\nv -9 0 9\nf 1 2 3 4\n");
    for path in ["floor.obj", "yard.ply"] {
        server.answer(path, [Answer::Stall(9), Answer::Well]);
    }
    // One after the other, each would have cost an attempt.
    assert_eq!(errors(&attempt(&product, &server.at("yard.json")).succeeded().json()), "yard E300 1 true");
}

#[test]
fn a_file_from_the_network_cannot_name_a_local_path() {
    let (product, server) = yard();
    let secret = product.path("yard.ply").display().to_string();
    for (url, code) in [(format!("file://{secret}"), "E109"), (secret, "E100"), ("C:\\yard.ply".to_owned(), "E109")] {
        let link = json!({ "type": "portal", "spaceId": "secret", "url": url });
        for file in [
            json!({ "baseLayer": { "splat": { "url": url } } }),
            json!({ "baseLayer": { "colliders": [{ "type": "model", "url": url }] } }),
            json!({ "layers": [{ "key": "secret", "map": url }] }),
            room([north([link])]),
        ] {
            product.write("prying.json", file.to_string());
            product.run(&["check", &server.at("prying.json")]).failed(1, &[code]);
        }
    }
}

#[test]
fn a_world_that_does_not_open_leaves_the_live_one_and_a_bare_capture_opens_by_url() {
    let (product, server) = yard();
    server.answer("gone.json", [Answer::Status(503)]);
    let steps =
        json!([{ "walk": 1 }, { "open": server.at("gone.json") }, { "walk": 1 }, { "open": server.at("yard.ply") }]);
    let run = product.walk("yard.json", steps, &IMPATIENT);
    assert_eq!(outcomes(&run), ["done", "failed", "done", "done"]);
    assert!((run["steps"][2]["position"][2].as_f64().unwrap() - 5.0).abs() < 1e-3);
    assert_eq!(server.requests(), [&["gone.json 503"; 4][..], &["yard.ply 200"]].concat());
}

#[test]
#[cfg(target_os = "linux")]
fn https_is_spoken_and_a_strange_certificate_is_refused() {
    let (product, _) = yard();
    let (server, certificate) = Server::secure(product.path(""));
    product.write("trusted.pem", certificate);
    product.run(&["check", &server.at("yard.json")]).failed(1, &["E109", "certificate"]);
    Ran::of(product.command(&["check", &server.at("yard.json")]).env("SSL_CERT_FILE", "trusted.pem")).succeeded();
    assert_eq!(server.requests(), ["yard.json 200", "yard.ply 200"]);
}

#[test]
fn a_hosts_impossible_patience_is_refused_before_anything_is_fetched() {
    let (_product, server) = yard();
    let web = Web::new(WebOptions::default().with_patience(Loading::default().with_backoff_seconds(-1.0)));
    assert_eq!(web.open(&server.at("yard.json")).err().unwrap().path, "loading.backoff_seconds");
    assert!(server.requests().is_empty());
}

fn downloads(product: &Product) -> impl Iterator<Item = std::path::PathBuf> {
    std::fs::read_dir(product.path("home/cache/downloads")).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn a_password_reaches_the_files_beside_and_no_secret_reaches_a_referer_an_error_or_the_cache() {
    let (product, server) = yard();
    let secret = |path: &str| server.at(path).replace("://", "://ann:hunter2@") + "?signature=hunter2";
    server.answer("short", [Answer::Redirect("/yard.json?signature=hunter2")]);
    attempt(&product, &secret("short")).succeeded();
    assert_eq!(server.values_of("authorization"), ["Basic YW5uOmh1bnRlcjI="; 3]);
    assert_eq!(server.values_of("referer"), [""; 0]);

    for url in [secret("gone.ply"), secret("long gone.ply"), secret("gone.ply").replace("ann:", "ann:a b/")] {
        let failed = product.run(&["info", &url]).failed(1, &["E100", "gone.ply"]);
        assert!(!failed.stderr.contains("hunter2"), "{}", failed.stderr);
    }
    for file in downloads(&product) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("hunter2"), "{}", file.display());
    }
}

#[test]
fn a_download_that_was_damaged_in_the_cache_is_fetched_again() {
    let (product, server) = yard();
    let whole = product.json(&["info", &server.at("yard.ply")]);
    let body = downloads(&product).find(|path| path.extension().unwrap() == "body").unwrap();
    let mut bytes = std::fs::read(&body).unwrap();
    bytes[5000..6000].fill(0x41);
    std::fs::write(body, bytes).unwrap();
    assert_eq!(product.json(&["info", &server.at("yard.ply")]), whole);
    assert_eq!(server.requests(), ["yard.ply 200"; 2]);
}

#[test]
fn a_server_that_is_busy_is_left_alone_for_as_long_as_it_asks() {
    let (product, server) = yard();
    server.answer("yard.ply", [Answer::Busy(500), Answer::Well]);
    let flags = ["--set", "loading.retries=1"];
    product.run(&[&["info", &server.at("yard.ply")], &IMPATIENT[..], &flags].concat()).failed(1, &["E300"]);
    assert_eq!(server.requests(), ["yard.ply 503"]);

    server.answer("yard.ply", [Answer::Busy(1), Answer::Well]);
    attempt(&product, &server.at("yard.json")).succeeded();
}

#[test]
fn a_log_has_no_secret_and_replays_with_those_beside_it() {
    let (product, server) = yard();
    let url = server.at("yard.json?X-Amz-Signature=hunter2").replace("://", "://ann:hunter2@");
    let run = product.walk(&url, json!([{ "walk": 0.2 }]), &["--record", "walk.log"]);
    let dump = product.run(&["replay", "walk.log", "--dump"]).succeeded().stdout;
    assert!(dump.contains("yard.json") && !dump.contains("hunter2"));
    assert_eq!(product.json(&["replay", "walk.log"])["hash"], run["hash"]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&product.path("walk.log.secrets").metadata().unwrap()) & 0o77, 0);

    std::fs::remove_file(product.path("walk.log.secrets")).unwrap();
    product.run(&["replay", "walk.log"]).failed(1, &["E400", "walk.log.secrets"]);
}

#[test]
fn a_log_has_no_password_with_a_hash_sign() {
    let map = "http://ann:p#hunter2@127.0.0.1/crypt.ply";
    let layers = json!([{ "key": "yard", "map": "yard.json" }, { "key": "crypt", "map": map }]);
    let product = Product::with([("yard", room(json!([]))), ("world", json!({ "layers": layers }))]);
    product.walk("world.json", json!([{ "walk": 0.2 }]), &["--record", "walk.log"]);
    let dump = product.run(&["replay", "walk.log", "--dump"]).succeeded().stdout;
    assert!(dump.contains("crypt.ply") && !dump.contains("hunter2"));
}

#[test]
fn a_file_that_may_not_be_stored_is_not_kept() {
    let (product, server) = yard();
    server.answer("yard.ply", [Answer::Confidentially]);
    attempt(&product, &server.at("yard.ply")).succeeded();
    assert_eq!(server.requests(), ["yard.ply 200"]);
    assert!(downloads(&product).all(|file| file.metadata().unwrap().len() < 1000));
}

#[test]
fn a_renewed_signature_finds_the_cache_and_a_signed_folder_opens_as_its_world() {
    let (product, server) = yard();
    product.write("world.json", json!({ "layers": [{ "key": "yard", "map": "yard.json" }] }).to_string());
    for (signature, status) in [("first", 200), ("second", 304)] {
        attempt(&product, &server.at(&format!("?se=2027&sig={signature}"))).succeeded();
        assert_eq!(server.requests()[0], format!("world.json {status}"));
    }
}

#[test]
fn a_file_on_a_public_host_cannot_name_one_on_this_machine() {
    let (_product, server) = yard();
    let web = Web::new(WebOptions::default());
    let named_by = |base: &str| web.open(&enfilade_assets::source::resolve(base, &server.at("yard.ply")).unwrap());
    // Nothing is fetched from either base.
    assert_eq!(named_by("http://203.0.113.7/world.json").err().unwrap().code, enfilade_messages::Code::Refused);
    assert_eq!(server.requests(), [""; 0]);
    assert!(named_by("http://localhost/world.json").is_ok());
}

#[test]
fn a_download_is_resumed_by_date_only_from_the_same_version_of_the_same_file() {
    let (product, server) = serve(hall_and_garden());
    let whole = |day| Answer::Dated(day, usize::MAX);
    server.answer("hall.ply", [Answer::Dated(1, 30_000), whole(8)]);
    attempt(&product, &server.at("hall.ply")).succeeded();
    assert_eq!(server.requests(), ["hall.ply 200", "hall.ply from 30000 206", "hall.ply 200"]);

    product.write("copy.ply", product.read("garden.ply"));
    server.answer("garden.ply", [Answer::Dated(1, 30_000)]);
    server.answer("copy.ply", [whole(1)]);
    server.answer("latest.ply", [Answer::Redirect("/garden.ply"), Answer::Redirect("/copy.ply")]);
    attempt(&product, &server.at("latest.ply")).succeeded();
    assert_eq!(server.requests()[3..6], ["copy.ply from 30000 206", "latest.ply 302", "copy.ply 200"]);
}

#[test]
fn a_redirect_to_another_file_of_the_same_date_is_not_answered_from_the_cache() {
    let (product, server) = serve(hall_and_garden());
    for (file, path) in [("hall.ply", "/hall.ply"), ("garden.ply", "/garden.ply")] {
        server.answer(file, [Answer::Dated(1, usize::MAX)]);
        server.answer("latest.ply", [Answer::Redirect(path)]);
        assert_eq!(product.json(&["info", &server.at("latest.ply")])["count"], product.json(&["info", file])["count"]);
    }
    server.requests();
    product.json(&["info", &server.at("latest.ply")]);
    assert_eq!(server.requests(), ["latest.ply 302", "garden.ply 304"]);

    server.answer("get", [Answer::Dated(1, usize::MAX)]);
    for (file, path) in [("hall.ply", "/get?id=1&sig=a"), ("garden.ply", "/get?id=2&sig=a")] {
        product.write("get", product.read(file));
        server.answer("latest.ply", [Answer::Redirect(path)]);
        assert_eq!(product.json(&["info", &server.at("latest.ply")])["count"], product.json(&["info", file])["count"]);
    }
    server.requests();
    server.answer("latest.ply", [Answer::Redirect("/get?id=2&sig=renewed")]);
    product.json(&["info", &server.at("latest.ply")]);
    assert_eq!(server.requests(), ["latest.ply 302", "get 304"]);
}

#[test]
fn a_folders_signature_opens_the_files_in_it_and_is_not_packed() {
    let (product, server) = yard();
    let mut space = product.tree("yard.json");
    space["customLayers"] = json!([{ "id": "things", "objects": [{ "type": "model", "url": "a.obj" }] }]);
    product.write("yard.json", space.to_string());
    product.write("a.obj", "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n");
    product.write("world.json", json!({ "layers": [{ "key": "yard", "map": "yard.json" }] }).to_string());
    for file in ["world.json", "yard.json", "yard.ply", "a.obj"] {
        server.answer(file, [Answer::IfSigned]);
    }
    let url = server.at("?sr=c&sig=hunter2");
    assert_eq!(errors(&attempt(&product, &url).succeeded().json()), "");
    product.run(&["pack", &url, "-o", "site"]).succeeded();
    let files = std::fs::read_dir(product.path("site/files")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.chain([product.path("site/world.json")]) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("hunter2"), "{}", file.display());
    }
}

#[test]
fn a_log_of_a_signed_folder_verifies_with_the_signature_beside_it() {
    for target in ["world.json?sr=c&sig=hunter2", "?sr=c&sig=hunter2", "yard.json?sr=c&sig=hunter2", "short"] {
        let (product, server) = yard();
        product.write("world.json", json!({ "layers": [{ "key": "yard", "map": "yard.json" }] }).to_string());
        server.answer("short", [Answer::Redirect("/world.json?sr=c&sig=hunter2")]);
        for file in ["world.json", "yard.json", "yard.ply"] {
            server.answer(file, [Answer::IfSigned]);
        }
        let run = product.walk(&server.at(target), json!([{ "walk": 0.2 }]), &["--record", "walk.log"]);
        assert!(!product.run(&["replay", "walk.log", "--dump"]).succeeded().stdout.contains("hunter2"));
        std::fs::remove_dir_all(product.path("home")).unwrap();
        assert_eq!(product.json(&["replay", "walk.log"])["hash"], run["hash"], "{target}");
    }
}

#[test]
#[cfg(unix)]
fn a_servers_log_of_a_signed_folder_verifies() {
    let (product, server) = yard();
    product.write("world.json", json!({ "layers": [{ "key": "yard", "map": "yard.json" }] }).to_string());
    for file in ["world.json", "yard.json", "yard.ply"] {
        server.answer(file, [Answer::IfSigned]);
    }
    let url = server.at("world.json?sr=c&sig=hunter2");
    let host = crate::support::shared::Host::start(&product, &[&url, "--record", "served.log"]);
    host.await_layers();
    host.stop();
    assert_eq!(product.json(&["replay", "served.log"])["complete"], true);
}

#[test]
fn a_replay_says_that_a_file_has_changed_only_if_it_has() {
    let mut space = room(json!([]));
    let ramp = json!({ "type": "model", "url": "ramp.obj", "optional": true });
    space["baseLayer"]["colliders"].as_array_mut().unwrap().push(ramp);
    let (product, server) = serve([("yard", space)]);
    product.write("ramp.obj", "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n");
    product.walk(&server.at("yard.json"), json!([{ "walk": 0.2 }]), &["--record", "walk.log"]);
    let replay = || product.run(&["replay", "walk.log", "--set", "loading.retries=0"]);
    for file in ["yard.ply", "ramp.obj"] {
        for (status, code) in [(403, "E109"), (404, "E100"), (503, "E304")] {
            server.answer(file, [Answer::Status(status)]);
            let failed = replay().failed(1, &[&format!("error[{code}]"), file, &format!("answered {status}")]);
            assert!(!failed.stderr.contains("changed"), "{}", failed.stderr);
        }
        server.answer(file, [Answer::Well]);
    }

    std::fs::remove_dir_all(product.path("home")).unwrap();
    server.answer("yard.ply", [Answer::QuietlyCut(30_000)]);
    replay().failed(1, &["E304", "yard.ply", "cut short"]);
    server.answer("yard.ply", [Answer::Well]);
    replay().succeeded();
    product.write("ramp.obj", "");
    replay().failed(1, &["E401", "ramp.obj", "has changed"]);
}

#[test]
fn a_download_of_no_stated_length_is_whole_even_if_its_format_cannot_tell() {
    use Answer::QuietlyCut;
    let (product, server) = yard();
    product.run(&["convert", "yard.ply", "yard.splat", "--lossy"]).succeeded();
    let info = ["info", &server.at("yard.splat"), "--set", "loading.retries=0"];
    server.answer("yard.splat", [QuietlyCut(32 * 100), QuietlyCut(usize::MAX)]);
    assert_eq!(product.json(&info), product.json(&["info", "yard.splat"]));
    server.answer("yard.splat", [400, 100, 100, 100].map(|rows| QuietlyCut(32 * rows)));
    product.run(&info).failed(1, &["E304", "yard.splat", "another amount each time"]);
}

#[test]
fn a_fallback_is_used_when_a_bucket_refuses_a_missing_file() {
    let mut space = room(json!([]));
    let model = json!({ "type": "model", "url": "gone.obj", "fallbacks": ["a.obj"] });
    space["customLayers"] = json!([{ "id": "things", "objects": [model] }]);
    let product = Product::with([("yard", space)]);
    product.write("a.obj", "v 5 0 5\nv 6 0 5\nv 6 1 6\nf 1 2 3\n");
    let server = Server::of(product.path(""));
    server.answer("gone.obj", [Answer::Status(403)]);
    let checked = product.run(&["check", &server.at("yard.json")]).succeeded();
    assert!(!checked.stderr.contains("E109") && server.requests().contains(&"a.obj 200".to_owned()), "{checked:?}");
}
