//! A server inside somebody else's service, and behind a proxy.

use std::net::{SocketAddr, TcpStream};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use enfilade_actors::server::{MAIN_ROOM, Pass, Server, ServerOptions};
use enfilade_actors::{Options, Role, Runtime};
use enfilade_messages::command::Command;
use enfilade_messages::company::Member;
use enfilade_messages::definition::Target;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::GuestProfile;
use serde_json::json;

use super::{abbey, sees};
use crate::support::plan::{assert_at, route, story};
use crate::support::shared::{Guest, Host, http, spare_port};
use crate::support::{Product, Running, events};

/// A service with the abbey under `/tours/abbey`, whose tokens are its users' names. It trusts `Gus`.
fn service(product: &Product, options: ServerOptions) -> (tokio::runtime::Runtime, Server, String) {
    let sign_in = async |mut request: Request, next: Next| {
        let token =
            request.headers().get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        match token.map(str::to_owned) {
            Some(user) => {
                _ = request.extensions_mut().insert(
                    Pass::default()
                        .with_is_admin(user == "Gus")
                        .with_name(Some(user.clone()))
                        .with_identity(Some(user)),
                )
            }
            None if request.uri().path() == "/socket" => return StatusCode::UNAUTHORIZED.into_response(),
            None => {}
        }
        next.run(request).await
    };
    let tokio = tokio::runtime::Runtime::new().unwrap();
    let (server, address) = tokio.block_on(async {
        let target = Target::new(product.path("world.json").to_str().unwrap());
        let server = Server::start(target, options).await.unwrap();
        let app = axum::Router::new().nest_service("/tours/abbey", server.router().layer(from_fn(sign_in)));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        tokio::spawn(axum::serve(listener, app).into_future());
        (server, address)
    });
    (tokio, server, address)
}

#[test]
fn a_service_mounts_it_under_a_prefix_with_its_own_authentication() {
    let product = abbey();
    let (tokio, server, address) = service(&product, ServerOptions::default());
    let url = format!("http://{address}/tours/abbey");
    product.write("script.json", "[]");
    product.run(&["run", "--join", &url, "--script", "script.json"]).failed(1, &["E602", "401", "token"]);
    let mut ann = Guest::join(&product, &url, "Anybody", &["--token", "Ann"]);
    ann.step(json!({ "walkTo": [1, 1] }));
    let mut gus = Guest::join(&product, &url, "Somebody", &["--token", "Gus"]);
    gus.until("her, by the service's name", |it| sees(it, "Ann", "hall", [1.0, 1.0]));
    ann.finish().succeeded();
    let elsewhere = Product::new();
    let mut ann = Guest::join(&elsewhere, &url, "On another machine", &["--token", "Ann"]);
    assert_at(&ann.last, [1.0, 0.0, 1.0]);

    let create = |user| {
        product.run(&["layer", "create", "shed", "yard.json", "--requires", "flag:open", "-w", &url, "--token", user])
    };
    create("Ann").failed(1, &["admin token"]);
    create("Gus").succeeded();
    assert_eq!(
        http(&address, "GET", "/tours/abbey/api/audit", &["Authorization: Bearer Gus"], "").json()[0]["by"],
        "Gus"
    );
    assert_eq!(ann.step(json!({ "visit": "shed" }))["outcome"], "refused");
    server.link(MAIN_ROOM).unwrap().send(Command::SetFlag("open".into(), true));
    assert_eq!(ann.step(json!({ "visit": "shed" }))["outcome"], "done");
    assert_eq!(http(&address, "GET", "/tours/abbey", &[], "").expect(307).header("location"), Some("./abbey/"));
    http(&address, "GET", "/tours/abbey/dashboard/main.js", &[], "").expect(200);
    tokio.block_on(server.shut_down()).unwrap();
}

#[test]
fn a_visit_goes_on_whichever_of_the_servers_actors_fails() {
    let product = abbey();
    let (_tokio, server, address) = service(&product, ServerOptions::default());
    let [mut ann, mut bob] =
        ["Ann", "Bob"].map(|name| Guest::join(&product, &format!("{address}/tours/abbey"), name, &["--token", name]));
    let actors = [
        "session/1",
        "physics/hall",
        "transitions",
        "space/hall",
        "world",
        "publisher",
        "store",
        "runtime",
        "sessions",
    ];
    for (number, actor) in (1..).zip(actors) {
        let fault = serde_json::from_value(json!({ "actor": actor, "fault": "panic" })).unwrap();
        assert!(server.inject(MAIN_ROOM, fault).unwrap());
        if actor.starts_with("session") {
            ann.until("her session again", |it| events(it, "session:resumed").len() == number.min(2));
        }
        let to = [-0.3 * number as f64, 1.0];
        ann.step(json!({ "walkTo": to }));
        assert_eq!(bob.until(actor, |it| sees(it, "Ann", "hall", to))["others"].as_array().unwrap().len(), 1);
    }
    assert_eq!(story(&bob.last, &["session:"], &[]), ["session:lost", "session:resumed"]);
    assert!(events(&ann.last, "visitor:corrected").is_empty());
}

#[test]
fn a_visitor_who_has_loaded_a_layer_before_the_server_is_not_sent_back() {
    let check = |map: &str, yaw: i32, layer: &str| {
        let product = abbey();
        let mut options = ServerOptions::default();
        options
            .runtime
            .faults
            .push(serde_json::from_value(json!({ "url": map, "fault": "stall", "times": 1 })).unwrap());
        options.runtime.rules.loading.watchdog_seconds = 6.0;
        let (_tokio, _server, address) = service(&product, options);
        let steps = json!([{ "face": yaw }, { "walk": 4 }]);
        let run = product.walk(".", steps, &["--join", &format!("{address}/tours/abbey"), "--token", "Ann"]);
        assert_eq!((route(&run), events(&run, "visitor:corrected").len()), (vec![layer], 0));
    };
    std::thread::scope(|scope| {
        scope.spawn(|| check("*garden.json", 0, "garden"));
        check("*yard.json", 90, "loft");
    });
}

#[test]
fn the_manuals_tls_proxy_carries_a_visit() {
    let product = abbey();
    let host = Host::start(&product, &["."]);
    let rcgen::CertifiedKey { cert, signing_key } =
        rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    product.write("tours.example.pem", cert.pem());
    product.write("tours.example.key", signing_key.serialize_pem());
    let address = SocketAddr::from(([127, 0, 0, 1], spare_port()));
    let folder = product.path("").display().to_string();
    let site = include_str!("../../docs/server.md").split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let site = site
        .replace("443", &address.to_string())
        .replace("/etc/ssl/", &folder)
        .replace("127.0.0.1:7420", host.address());
    let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {folder}{kind};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch} {site} }}"
    );
    product.write("nginx.conf", config);
    let mut nginx = product.program("nginx");
    let _nginx = Running(
        nginx
            .args(["-p", &folder, "-c", "nginx.conf", "-e", "stderr"])
            .spawn()
            .expect("nginx is missing; use tests/run"),
    );
    crate::support::shared::eventually("nginx", || TcpStream::connect(address).ok());

    let url = format!("wss://{address}/abbey");
    let mut command = product.command(&["run", "--join", &url, "--name", "Ann", "--script", "-"]);
    crate::support::Ran::of(&mut command).failed(1, &["certificate"]);
    let mut ann = Guest::of(command.env("SSL_CERT_FILE", product.path("tours.example.pem")));
    assert_eq!(ann.step(json!({ "walkTo": [0, 9] }))["space"], "garden");
    assert_eq!(host.get("visitors")[0]["layer"], "garden");
}

#[tokio::test]
async fn a_thronged_room_keeps_no_last_minute_and_a_sound_one_again_afterwards() {
    let product = abbey();
    let mut options = Options::default();
    options.role = Role::Server;
    let runtime = Runtime::start(options).await.unwrap();
    runtime.open(Target::new(product.path("world.json").to_str().unwrap())).await.unwrap();
    let profile = GuestProfile { member: Member::new("Ann", false), body: Default::default(), run_factor: 2.0 };
    let arrivals = Vec::from_iter((1..=101).map(|id| Command::AdmitGuest(VisitorId(id), Box::new(profile.clone()))));
    for (commands, is_kept) in [(arrivals, false), (vec![Command::Leave(VisitorId(1))], true)] {
        for command in commands {
            assert!(runtime.link().send(command));
        }
        for _ in 0..20 {
            runtime.step().await.unwrap();
        }
        let saved = runtime.save_last_minute(product.path("minute.log")).await;
        assert_eq!([saved.is_ok(), product.path("minute.log").exists()], [is_kept; 2], "{saved:?}");
    }
    let dump = product.run(&["replay", "minute.log", "--dump", "--message", "Tick"]).succeeded().stdout;
    assert!(dump.lines().count() > 10);
    assert_eq!(product.json(&["replay", "minute.log"])["complete"], true);
}
