//! A crowd on a real `enfilade serve`, over loopback: `cargo bench --bench crowd -- [VISITORS [SECONDS]]`.
//!
//! Each visitor walks a circle in one of ten layers, and sends a move twenty times a second. Their yaw counts their moves, so
//! whoever is told of one knows when it was due to be sent. A move that is overtaken by the next counts as received with that
//! one. Processor time and memory are read from Linux's `/proc`.

use std::cell::RefCell;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use enfilade_messages::wire::{
    Destination, Footing, FromClient, FromServer, Hello, Shift, UPDATES_PER_SECOND, VERSION, WirePose,
};
use futures_util::{SinkExt, StreamExt};
use glam::DVec3;
use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::{Instant, interval_at, sleep};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

const LAYERS: usize = 10;
const MAX_VISITORS: usize = 2000;
const WALKING_SPEED: f64 = 2.0;
const WARM_UP: Duration = Duration::from_secs(15);
/// The histogram has a bin for each tenth of a millisecond up to ten seconds.
const BINS: usize = 100_000;

struct Tally {
    /// For each visitor's id, the yaw of their last move, and when that was due.
    latest: Vec<(u8, Instant)>,
    delays: Vec<u64>,
    /// For each client, with WebSocket's framing.
    bytes: Vec<u64>,
    seated: usize,
    corrections: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<usize>().ok());
    let visitors = numbers.next().unwrap_or(1000).min(MAX_VISITORS);
    let secs = numbers.next().unwrap_or(600).clamp(10, 3600);
    #[cfg(unix)]
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let folder = tempfile::tempdir().unwrap();
    write_world(folder.path());
    let mut command = Command::new(env!("CARGO_BIN_EXE_enfilade"));
    command.args(["serve", ".", "--listen", "127.0.0.1:0"]).current_dir(&folder).env("ENFILADE_HOME", folder.path());
    let mut server = command.stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = line.trim_start_matches("listening on http://");

    let latest = vec![(0, Instant::now()); visitors + 1];
    let delays = vec![0; BINS];
    let bytes = vec![0; visitors];
    let tally = Rc::new(RefCell::new(Tally { latest, delays, bytes, seated: 0, corrections: 0 }));
    let tasks = tokio::task::LocalSet::new();
    let mut walks = Vec::new();
    let measured = tasks.run_until(async {
        for number in 0..visitors {
            walks.push(tokio::task::spawn_local(walk(address.to_owned(), number, tally.clone())));
            sleep(Duration::from_millis(5)).await;
        }
        sleep(WARM_UP).await;
        measure(&tally, server.id(), secs).await;
    });
    measured.await;
    let Tally { seated, delays, .. } = &*tally.borrow();
    let dropped = walks.iter().filter(|walk| walk.is_finished()).count();
    server.kill().and_then(|()| server.wait()).unwrap();
    let is_sound = *seated == visitors && dropped == 0 && delays.iter().any(|&count| count > 0);
    assert!(is_sound, "those figures mean nothing: {seated} of {visitors} were seated, and {dropped} were dropped");
}

/// A ring of ten halls with doors between them, so that each visitor's nearest are chosen from five halls. Pillars stand
/// round the walks.
fn write_world(folder: &std::path::Path) {
    let solid =
        |position: DVec3, scale| json!({ "type": "box", "transform": { "position": position, "scale": scale } });
    let pillars = (0..200).map(|index| solid(round(f64::from(index), 15.0).with_y(1.5), [0.3, 3.0, 0.3]));
    let colliders = Vec::from_iter(pillars.chain([solid(DVec3::Y * -0.5, [40.0, 1.0, 40.0])]));
    for index in 0..LAYERS {
        let doors = [("north", 16, 180, 1, "south"), ("south", -16, 0, LAYERS - 1, "north")].map(|(id, z, yaw, step, far)| {
            let to = json!({ "type": "seamless", "spaceId": format!("hall-{}", (index + step) % LAYERS), "connectorId": far });
            let transform = json!({ "position": [0, 1.1, z], "rotation": [0, yaw, 0], "scale": [1.2, 2.2, 1] });
            json!({ "id": id, "transform": transform, "connectorInfo": { "to": [to] } })
        });
        let hall = json!({ "baseLayer": { "colliders": colliders, "spawnPoint": {}, "connectors": doors } });
        std::fs::write(folder.join(format!("hall-{index}.json")), hall.to_string()).unwrap();
    }
    let layers =
        (0..LAYERS).map(|index| json!({ "key": format!("hall-{index}"), "map": format!("hall-{index}.json") }));
    std::fs::write(folder.join("world.json"), json!({ "layers": Vec::from_iter(layers) }).to_string()).unwrap();
}

fn round(radians: f64, radius: f64) -> DVec3 {
    DVec3::new(radians.cos(), 0.0, radians.sin()) * radius
}

async fn walk(address: String, number: usize, tally: Rc<RefCell<Tally>>) -> Option<()> {
    let stream = TcpStream::connect(&address).await.ok()?;
    stream.set_nodelay(true).ok()?;
    let config = Some(WebSocketConfig::default().read_buffer_size(4096));
    let (mut socket, _) =
        tokio_tungstenite::client_async_with_config(format!("ws://{address}/socket"), stream, config).await.ok()?;
    let secret = format!("{number:032}");
    let name = format!("Visitor {number}");
    let layer = format!("hall-{}", number % LAYERS);
    let hello = FromClient::Hello(Hello { version: VERSION, secret, name, room: String::new(), token: String::new() });
    socket.send(Message::binary(hello.encode())).await.ok()?;

    let mut random = fastrand::Rng::with_seed(number as u64);
    let period = Duration::from_secs(1) / UPDATES_PER_SECOND;
    let radius = 2.0 + 12.0 * random.f64();
    let sense = if random.bool() { 1.0 } else { -1.0 };
    let mut angle = 7.0 * random.f64();
    let mut clock = interval_at(Instant::now() + period.mul_f64(random.f64()), period);
    let stride = WALKING_SPEED * period.as_secs_f64();
    let mut yaws = [0; MAX_VISITORS + 1];
    let mut id = 0;
    let mut place = None::<(u32, DVec3)>;
    let mut moves = 0_u8;
    loop {
        let message = tokio::select! {
                    biased;
                    due = clock.tick() => {
                        let Some((epoch, position)) = &mut place else { continue };
                        angle += if position.distance(round(angle, radius)) < stride { sense * stride / radius } else { 0.0 };
                        *position = position.move_towards(round(angle, radius), stride);
        moves = moves.wrapping_add(1);
                        tally.borrow_mut().latest[id] = (moves, due);
                        let yaw = f32::from(moves) * 360.0 / 256.0;
                        let wire_pose = WirePose { layer: layer.clone(), position: *position, yaw, pitch: 0.0, footing: Footing::Standing, slice4: None };
                        socket.send(Message::binary(FromClient::Move { epoch: *epoch, wire_pose }.encode())).await.ok()?;
                        continue;
                    }
                    message = socket.next() => message?.ok()?,
                };
        tally.borrow_mut().bytes[number] += message.len() as u64 + if message.len() < 126 { 2 } else { 4 };
        let Message::Binary(bytes) = message else { continue };
        match FromServer::decode(&bytes).unwrap() {
            FromServer::Welcome(welcome) => id = welcome.visitor as usize,
            FromServer::Place { wire_pose, .. } if wire_pose.layer != layer => {
                socket
                    .send(Message::binary(FromClient::Travel(Destination::Layer(layer.clone())).encode()))
                    .await
                    .ok()?;
            }
            FromServer::Place { epoch, wire_pose, .. } => match place.replace((epoch, wire_pose.position)) {
                Some(_) => tally.borrow_mut().corrections += 1,
                None => tally.borrow_mut().seated += 1,
            },
            FromServer::Crowd(crowd) => {
                let now = Instant::now();
                let Tally { latest, delays, .. } = &mut *tally.borrow_mut();
                for spot in &crowd.come {
                    yaws[spot.tag.visitor().0 as usize] = spot.yaw;
                }
                for Shift { tag, yaw, .. } in crowd.moved {
                    let id = tag.visitor().0 as usize;
                    let before = std::mem::replace(&mut yaws[id], yaw);
                    let (last_yaw, last_due) = latest[id];
                    for yaw in (1..=yaw.wrapping_sub(before)).map(|step| before.wrapping_add(step)) {
                        let delay = now - last_due + period * u32::from(last_yaw.wrapping_sub(yaw));
                        delays[(delay.as_micros() as usize / 100).min(BINS - 1)] += 1;
                    }
                }
            }
            _ => {}
        }
    }
}

async fn measure(tally: &RefCell<Tally>, server: u32, secs: usize) {
    let read = |process: u32, file: &str| std::fs::read_to_string(format!("/proc/{process}/{file}")).unwrap();
    let field = |text: &str, index: usize| text.split_whitespace().nth(index).unwrap().parse::<f64>().unwrap();
    let busy_secs =
        || [server, std::process::id()].map(|id| (field(&read(id, "stat"), 13) + field(&read(id, "stat"), 14)) / 100.0);
    let megabytes = || field(read(server, "status").split("VmRSS:").nth(1).unwrap(), 0) * 1024.0 / 1e6;
    let began = Instant::now();
    let busy_before = busy_secs();
    let mut memory = vec![megabytes()];
    tally.borrow_mut().delays.fill(0);
    tally.borrow_mut().bytes.fill(0);
    for _ in 0..10 {
        sleep(Duration::from_secs(secs as u64) / 10).await;
        memory.push(megabytes());
    }
    let secs = began.elapsed().as_secs_f64();
    let busy = busy_secs();
    let Tally { delays, bytes, corrections, .. } = &*tally.borrow();
    let total = delays.iter().sum::<u64>() as f64;
    let running = Vec::from_iter(delays.iter().scan(0, |sum, count| Some(*sum + count).inspect(|&next| *sum = next)));
    let [median, p99, p999, worst] = [0.5, 0.99, 0.999, 1.0]
        .map(|share| (running.partition_point(|&sum| (sum as f64) < share * total) + 1) as f64 / 10.0);
    println!("{:.0} receipts a second: median {median} ms, p99 {p99}, p99.9 {p999}, worst {worst}", total / secs);
    let rates = bytes.iter().map(|&bytes| bytes as f64 / secs / 1000.0);
    println!(
        "kB/s to a client: mean {:.2}, most {:.2}",
        rates.clone().sum::<f64>() / bytes.len() as f64,
        rates.fold(0.0, f64::max)
    );
    println!(
        "cores: the server {:.2}, the crowd {:.2}",
        (busy[0] - busy_before[0]) / secs,
        (busy[1] - busy_before[1]) / secs
    );
    println!("the server's MB, at each tenth of {secs:.0} s: {memory:.1?}\n{corrections} corrections");
}
