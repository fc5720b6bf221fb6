//! Runs the real binary in a folder and a home of its own.

#[cfg(unix)]
pub mod browser;
#[cfg(all(unix, feature = "cluster"))]
pub mod cluster;
#[cfg(target_os = "linux")]
pub mod desktop;
pub mod flat;
pub mod furnishing;
pub mod house;
pub mod hyperspace;
#[cfg(all(unix, feature = "cluster"))]
pub mod mongod;
pub mod pair;
pub mod plan;
pub mod ply;
mod report;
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
pub use report::{events, outcomes, stops, vector};
use serde_json::Value;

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

    /// A folder with each of these as `<name>.json`.
    pub fn with<'a>(files: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let product = Self::new();
        for (name, contents) in files {
            product.write(&format!("{name}.json"), contents.to_string());
        }
        product
    }

    /// The result of a script, and the `world` position at each tick.
    pub fn trace(&self, target: &str, steps: Value) -> (Value, Vec<DVec3>) {
        let run = self.walk(target, steps, &["--trace", "trace.jsonl", "--strict"]);
        let lines = String::from_utf8(self.read("trace.jsonl")).unwrap();
        let lines: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!((0..).zip(&lines).all(|(index, line)| line["tick"] == lines[0]["tick"].as_u64().unwrap() + index));
        (run, lines.iter().map(|line| vector(&line["world"])).collect())
    }

    /// Writes a [`plan::yard`] with these boxes.
    pub fn write_yard(&self, name: &str, boxes: &[([f64; 3], [f64; 3])]) {
        self.write(name, plan::yard(boxes).to_string());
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
