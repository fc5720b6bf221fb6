//! Runs the real binary in a folder and a home of its own.

#[cfg(unix)]
pub mod browser;
#[cfg(all(unix, feature = "cluster"))]
pub mod cluster;
#[cfg(target_os = "linux")]
pub mod desktop;
pub mod flat;
pub mod house;
#[cfg(all(unix, feature = "cluster"))]
pub mod mongod;
pub mod pair;
pub mod plan;
pub mod ply;
#[allow(dead_code, unused_imports, reason = "the benchmark of cues uses the rest")]
pub mod scene;
pub mod server;
#[cfg(unix)]
pub mod shared;
pub mod stage;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};

use enfilade_assets::Library;
use enfilade_assets::format::{Batch, Header};
use enfilade_render::Picture;
use glam::{DVec3, UVec2};
use serde_json::{Value, json};

/// The path of a sample file. Without the samples it says so, and the test should return.
pub fn sample(name: &str) -> Option<String> {
    let path = std::env::var_os("ENFILADE_SAMPLES").map(|folder| Path::new(&folder).join(name).display().to_string());
    if path.is_none() {
        // Written directly, because the test harness hides what a passing test prints.
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        _ = writeln!(std::io::stderr(), "skipped {test}: ENFILADE_SAMPLES is not set");
    }
    path
}

/// A process that ends with the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Product {
    folder: tempfile::TempDir,
}

impl Product {
    /// The binary under test: the one just built, or the one that `ENFILADE_BINARY` names.
    pub fn binary() -> String {
        std::env::var("ENFILADE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_enfilade").to_owned())
    }

    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env("ENFILADE_HOME", self.path("home"))
            .env("XDG_RUNTIME_DIR", self.folder.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(&Self::binary());
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// What a command that must succeed prints with `--json`.
    pub fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).succeeded().json()
    }

    /// The result of a script that must run to its end.
    pub fn walk(&self, target: &str, steps: Value, flags: &[&str]) -> Value {
        self.write("script.json", steps.to_string());
        self.json(&[&["run", target, "--script", "script.json"], flags].concat())
    }

    /// Writes a space of boxes, each a centre and a size, on a floor of 20 by 20 m at height 0.
    pub fn write_yard(&self, name: &str, boxes: &[([f64; 3], [f64; 3])]) {
        let solid = |(position, scale): &([f64; 3], [f64; 3])| json!({ "type": "box", "transform": { "position": position, "scale": scale } });
        let colliders: Vec<Value> = [([0.0, -0.5, 0.0], [20.0, 1.0, 20.0])].iter().chain(boxes).map(solid).collect();
        self.write(name, json!({ "baseLayer": { "colliders": colliders } }).to_string());
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self
    }

    /// Checks for this exit status, and for each of `words` in the error.
    #[track_caller]
    pub fn failed(self, status: i32, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(status), "expected {words:?}, and got: {}", self.stderr);
        assert!(words.iter().all(|word| self.stderr.contains(word)), "expected {words:?} in: {}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

#[track_caller]
pub fn vector(value: &Value) -> DVec3 {
    serde_json::from_value(value.clone()).unwrap()
}

/// Where each step of a run ended.
pub fn stops(run: &Value) -> Vec<DVec3> {
    run["steps"].as_array().unwrap().iter().map(|step| vector(&step["position"])).collect()
}

/// How each step of a run ended.
pub fn outcomes(run: &Value) -> Vec<&str> {
    run["steps"].as_array().unwrap().iter().map(|step| step["outcome"].as_str().unwrap()).collect()
}

/// A run's events of one type.
pub fn events<'a>(run: &'a Value, kind: &str) -> Vec<&'a Value> {
    run["events"].as_array().unwrap().iter().filter(|event| event["type"] == kind).collect()
}

/// A whole file at full precision.
pub fn decode(path: &str) -> (Header, Batch) {
    let capture = Library::default().capture(path).unwrap();
    let mut all = Batch::new(capture.header.sh_degree);
    let keep = |batch: &Batch| {
        for (splat, sh) in batch.iter() {
            all.push(*splat).copy_from_slice(sh);
        }
        Ok(())
    };
    capture.decode(keep).unwrap();
    (capture.header, all)
}

pub fn read_picture(path: impl AsRef<Path>) -> Picture {
    let image = image::open(path).unwrap().to_rgb8();
    Picture { size: UVec2::from(image.dimensions()), pixels: image.pixels().map(|pixel| pixel.0).collect() }
}
