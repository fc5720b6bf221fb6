//! A server, its guests and its admin, each a real process or a real socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use enfilade_messages::wire::{Footing, FromClient, FromServer, Hello, VERSION, WirePose};
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use super::{Product, Ran, Running};

pub const ADMIN: &str = "admin-token-for-tests";
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        match look() {
            Some(found) => return found,
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }
    panic!("never saw {what}");
}

/// One that stays free until it is used, and between a server's death and its return. The system hands out none so low.
pub fn spare_port() -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 100) as u16 * 200;
    let mut ports = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

/// `enfilade serve`, with all that it can log going to `server.log`.
pub struct Host {
    pub url: String,
    pub process: Running,
}

impl Host {
    /// On any free port, unless the `args` name one.
    pub fn start(product: &Product, args: &[&str]) -> Self {
        let mut command = product.command(&[&["serve"], args].concat());
        if !args.contains(&"--listen") {
            command.args(["--listen", &spare_port().to_string()]);
        }
        let log = std::fs::File::options().create(true).append(true).open(product.path("server.log")).unwrap();
        command.env("ENFILADE_ADMIN_TOKEN", ADMIN).env("ENFILADE_LOG", "debug").stderr(log);
        Self::of(&mut command).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&product.read("server.log"))))
    }

    /// Runs a command that serves. The error is its process, if that ends without listening.
    pub fn of(command: &mut std::process::Command) -> Result<Self, Running> {
        let mut process = Running(command.stdout(Stdio::piped()).spawn().unwrap());
        match BufReader::new(process.0.stdout.take().unwrap()).lines().next() {
            Some(line) => Ok(Self { url: line.unwrap().strip_prefix("listening on ").unwrap().to_owned(), process }),
            None => Err(process),
        }
    }

    /// How a server ends that must refuse to start. One that starts fails the test at once.
    #[track_caller]
    pub fn refusal(product: &Product, args: &[&str]) -> Ran {
        let mut command = product.command(&[&["serve", "--listen=0"], args].concat());
        let Err(mut process) = Self::of(command.stderr(Stdio::piped())) else { panic!("it started with {args:?}") };
        let stderr = std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap();
        Ran { status: process.0.wait().unwrap().code(), stdout: String::new(), stderr }
    }

    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// Calls the API as an admin.
    pub fn api(&self, method: &str, path: &str, body: Value) -> Reply {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        http(self.address(), method, &format!("/api/{path}"), &[&format!("Authorization: Bearer {ADMIN}")], &body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, Value::Null).expect(200).json()
    }

    pub fn await_layers(&self) {
        let is_ready =
            || self.get("overview")["layers"].as_array().unwrap().iter().all(|layer| layer["state"] == "ready");
        eventually("every layer loaded", || is_ready().then_some(()));
    }

    /// The names of those who are here.
    pub fn names(&self) -> Vec<String> {
        self.get("visitors").as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Runs an editing command against it.
    pub fn order(&self, product: &Product, line: &str) -> Ran {
        product.run(&[&Vec::from_iter(line.split(' '))[..], &["--world", &self.url, "--token", ADMIN]].concat())
    }

    /// One of `/metrics`, less its prefix.
    #[cfg(feature = "cluster")]
    pub fn metric(&self, name: &str) -> u64 {
        let page = http(self.address(), "GET", "/metrics", &[], "").text();
        page.lines().find_map(|line| line.strip_prefix(&format!("enfilade_{name} "))?.parse().ok()).unwrap()
    }

    pub fn signal(&self, name: &str) {
        Ran::of(std::process::Command::new("sh").args(["-c", &format!("kill -{name} {}", self.process.0.id())]))
            .succeeded();
    }

    /// Sends SIGTERM, and checks that it ends well.
    pub fn stop(mut self) {
        self.signal("TERM");
        assert_eq!(eventually("its end", || self.process.0.try_wait().unwrap()).code(), Some(0));
    }
}

/// `enfilade run --join`, taking a step at a time.
pub struct Guest {
    pub process: Running,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The result of its last step, with all of its events so far.
    pub last: Value,
}

impl Guest {
    pub fn join(product: &Product, url: &str, name: &str, flags: &[&str]) -> Self {
        Self::of(product.command(&["run", "--join", url, "--name", name, "--script", "-"]).args(flags))
    }

    pub fn of(command: &mut std::process::Command) -> Self {
        let mut process =
            Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        let input = process.0.stdin.take().unwrap();
        let output = BufReader::new(process.0.stdout.take().unwrap());
        let mut guest = Self { process, input, output, last: json!({ "events": [] }) };
        guest.step(json!({ "wait": 0 }));
        guest
    }

    #[track_caller]
    pub fn step(&mut self, step: Value) -> &Value {
        let mut line = String::new();
        _ = writeln!(self.input, "{step}");
        if self.output.read_line(&mut line).unwrap() == 0 {
            panic!("{step} ended the run: {}", std::io::read_to_string(self.process.0.stderr.take().unwrap()).unwrap());
        }
        let before = std::mem::replace(&mut self.last, serde_json::from_str(&line).unwrap());
        self.last["events"].as_array_mut().unwrap().splice(..0, before["events"].as_array().unwrap().iter().cloned());
        &self.last
    }

    /// Stands until something is so.
    #[track_caller]
    pub fn until(&mut self, what: &str, is_so: impl Fn(&Value) -> bool) -> &Value {
        let start = Instant::now();
        while !is_so(self.step(json!({ "wait": 0.05 }))) {
            assert!(start.elapsed() < PATIENCE, "never saw {what} in {:#}", self.last);
        }
        &self.last
    }

    /// Takes one more step, and then leaves.
    pub fn finish(self) -> Ran {
        let Self { mut process, mut input, output, .. } = self;
        _ = writeln!(input, r#"{{"wait": 0.1}}"#);
        drop(input);
        let stdout = std::io::read_to_string(output).unwrap();
        let stderr = std::io::read_to_string(process.0.stderr.take().unwrap()).unwrap();
        Ran { status: process.0.wait().unwrap().code(), stdout, stderr }
    }
}

/// A client that says just what it is told to.
pub struct Wire {
    pub socket: WebSocket<TcpStream>,
    pub epoch: u32,
}

impl Wire {
    /// Takes the URL of a server's socket, less its scheme.
    pub fn connect(path: &str) -> Self {
        let stream = TcpStream::connect(path.split('/').next().unwrap()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.set_nodelay(true)).unwrap();
        Self { socket: tungstenite::client(format!("ws://{path}"), stream).unwrap().0, epoch: 0 }
    }

    pub fn hello(name: &str) -> Hello {
        let secret = format!("{name:-<16}");
        let name = name.to_owned();
        Hello { version: VERSION, secret, name, room: String::new(), token: String::new() }
    }

    pub fn greet(host: &Host, hello: Hello) -> Self {
        let mut wire = Self::connect(&format!("{}/socket", host.address()));
        wire.send(FromClient::Hello(hello));
        wire
    }

    pub fn join(host: &Host, name: &str) -> Self {
        let mut wire = Self::greet(host, Self::hello(name));
        wire.sync();
        wire
    }

    pub fn send(&mut self, message: FromClient) {
        _ = self.socket.send(Message::binary(message.encode()));
    }

    /// The next message, or the code and the reason that it was closed with.
    pub fn read(&mut self) -> Result<FromServer, (u16, String)> {
        loop {
            match self.socket.read().unwrap() {
                Message::Binary(bytes) => break Ok(FromServer::decode(&bytes).unwrap()),
                Message::Close(frame) => break Err(frame.map(|it| (it.code.into(), it.reason.to_string())).unwrap()),
                _ => {}
            }
        }
    }

    /// All that comes up to the answer to a mark.
    pub fn sync(&mut self) -> Vec<FromServer> {
        self.send(FromClient::Mark(0));
        let all =
            Vec::from_iter(std::iter::from_fn(|| Some(self.read().unwrap()).filter(|it| *it != FromServer::Marked(0))));
        let place =
            all.iter().rev().find_map(|it| if let FromServer::Place { epoch, .. } = it { Some(*epoch) } else { None });
        self.epoch = place.unwrap_or(self.epoch);
        all
    }

    pub fn claim(&mut self, layer: &str, position: [f64; 3], footing: Footing) {
        let wire_pose = WirePose {
            layer: layer.to_owned(),
            position: position.into(),
            yaw: 0.0,
            pitch: 0.0,
            footing,
            slice4: None,
        };
        self.send(FromClient::Move { epoch: self.epoch, wire_pose });
    }

    pub fn close_reason(&mut self) -> (u16, String) {
        std::iter::repeat_with(|| self.read()).find_map(Result::err).unwrap()
    }
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut fields = self.head.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text());
        self
    }
}

/// One request, with its path just as it is given.
pub fn http(address: &str, method: &str, path: &str, headers: &[&str], body: &str) -> Reply {
    let mut stream = TcpStream::connect(address).unwrap_or_else(|error| panic!("{address}: {error}"));
    let headers = String::from_iter(headers.iter().map(|it| format!("{it}\r\n")));
    stream.set_read_timeout(Some(2 * PATIENCE)).unwrap();
    let request =
        format!("{method} {path} HTTP/1.1\r\nHost: {address}\r\nContent-Length: {}\r\n{headers}\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();
    let mut stream = BufReader::new(stream);
    let mut head = String::new();
    while stream.read_line(&mut head).unwrap() > 2 {}
    let mut reply = Reply { status: head[9..12].parse().unwrap(), head, body: Vec::new() };
    let length =
        reply.header("content-length").filter(|_| method != "HEAD").map_or(0, |length| length.parse().unwrap());
    stream.take(length).read_to_end(&mut reply.body).unwrap();
    reply
}

/// A stretch of network that can be cut.
pub struct Relay {
    pub url: String,
    /// The clients' ends, and the server's.
    streams: Arc<Mutex<Vec<[TcpStream; 2]>>>,
    is_down: Arc<AtomicBool>,
}

impl Relay {
    pub fn to(host: &Host) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = host.address().to_owned();
        let relay = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            streams: Arc::default(),
            is_down: Arc::default(),
        };
        let streams = relay.streams.clone();
        let is_down = relay.is_down.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten().filter(|_| !is_down.load(Ordering::Relaxed)) {
                let ends = [near, TcpStream::connect(&address).unwrap()];
                for [mut from, mut to] in [[0, 1], [1, 0]].map(|way| way.map(|end| ends[end].try_clone().unwrap())) {
                    std::thread::spawn(move || std::io::copy(&mut from, &mut to));
                }
                streams.lock().unwrap().push(ends);
            }
        });
        relay
    }

    /// Clients find that their connections have gone. The server is told nothing.
    pub fn cut(&self) {
        self.is_down.store(true, Ordering::Relaxed);
        for [near, _] in self.streams.lock().unwrap().iter() {
            _ = near.shutdown(Shutdown::Both);
        }
    }

    pub fn mend(&self) {
        self.is_down.store(false, Ordering::Relaxed);
    }
}
