//! How well `enfilade align` does, as the rows of a table: `cargo bench --bench alignment -- [FIRST_SEED]`.
//!
//! The rows of real captures need `ENFILADE_SAMPLES`. Each time is that of the whole command, from PLY files.
//! `tests/benches/registration` compares it with other programs, on independent real scans.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../support"]
mod support {
    pub mod flat;
    pub mod house;
    pub mod pair;
    pub mod ply;
}

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use enfilade_assets::Library;
use enfilade_assets::format::Batch;
use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{Vec3, vec3};
use serde_json::Value;
use support::flat::{Finish, Flat, Scanner};
use support::pair::Pair;

/// A fit is right within so many degrees and metres.
const RIGHT: (f64, f64) = (0.5, 0.03);
const REAL: [&str; 3] = ["places/kitchen.spz", "objects/pizza.sog", "objects/biker.spz"];

/// The error of a fit that was trusted, and how many seconds the command took.
struct Trial(Option<(f64, f64)>, f64);

fn main() {
    let first: u64 = std::env::args().find_map(|arg| arg.parse().ok()).unwrap_or(1000);
    let seeds = |count: u64| first..first + count;
    let dim = |seed: u64| vec3(0.7, 0.65, 0.6) + 0.7 * (seed % 2) as f32;
    println!("| Pairs | Tried | Right | Trusted, but further off | Refused | Median error | Worst trusted | Longest |");
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    row("Generated, 30–70% overlap", seeds(60).map(|seed| Pair::of_flat(seed, 0.3..0.7, Vec3::ONE)));
    row(
        "Generated, 5–15% overlap, exposure ×0.6–1.4",
        seeds(20).map(|seed| Pair::of_flat(seed, 0.05..0.15, dim(seed))),
    );
    row(
        "Generated, unrelated",
        seeds(20).map(|seed| {
            let [a, b] = [seed, seed + 15].map(|seed| Pair::of_flat(seed, 0.3..0.7, Vec3::ONE).splats[0].clone());
            Pair::scattered([a, b], &mut Rng::with_seed(seed))
        }),
    );
    row("Generated, 500,000 splats each", seeds(3).map(large));

    let Some(samples) = std::env::var_os("ENFILADE_SAMPLES") else { return println!("ENFILADE_SAMPLES is not set") };
    let real = REAL.map(|name| read(&Path::new(&samples).join(name)));
    let cuts = |count, overlap: std::ops::Range<f32>, gain: fn(u64) -> Vec3| {
        let cases = real.iter().flat_map(move |splats| seeds(count).map(move |seed| (splats, seed)));
        cases.map(move |(splats, seed)| Pair::cut_from(splats, seed, overlap.clone(), gain(seed)))
    };
    row("Real, cut, 30–70% overlap", cuts(6, 0.3..0.7, |_| Vec3::ONE));
    row("Real, cut, 5–15% overlap, exposure ×0.6–1.4", cuts(4, 0.05..0.15, dim));
    row(
        "Real, unrelated",
        (0..3).map(|it| Pair::scattered([it, (it + 1) % 3].map(|it| real[it].clone()), &mut Rng::with_seed(first))),
    );
    let cameras =
        ["camera-brush.ply", "camera-scaniverse.spz"].map(|name| Path::new(&samples).join("objects").join(name));
    let (result, seconds) = align([&cameras[0], &cameras[1]]);
    println!("\nThe two cameras, in {seconds:.1} s: {result}");
}

fn row(name: &str, pairs: impl Iterator<Item = Pair>) {
    let trials = Vec::from_iter(pairs.map(|pair| attempt(&pair)));
    let errors = Vec::from_iter(trials.iter().filter_map(|trial| trial.0));
    let right = errors.iter().filter(|(degrees, metres)| *degrees <= RIGHT.0 && *metres <= RIGHT.1).count();
    let quantile = |share: f64| {
        let [degrees, metres] = [|it: &(f64, f64)| it.0, |it: &(f64, f64)| it.1].map(|part| {
            let mut values = Vec::from_iter(errors.iter().map(part));
            values.sort_by(f64::total_cmp);
            values.get((share * values.len().saturating_sub(1) as f64) as usize).copied()
        });
        degrees
            .zip(metres)
            .map_or(String::new(), |(degrees, metres)| format!("{degrees:.2}°, {:.1} cm", 100.0 * metres))
    };
    let tried = trials.len();
    let longest = trials.iter().map(|trial| trial.1).fold(0.0, f64::max);
    let off = errors.len() - right;
    let refused = tried - errors.len();
    println!(
        "| {name} | {tried} | {right} | {off} | {refused} | {} | {} | {longest:.1} s |",
        quantile(0.5),
        quantile(1.0)
    );
}

fn attempt(pair: &Pair) -> Trial {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.ply", "b.ply"].map(|name| folder.path().join(name));
    for (path, bytes) in paths.iter().zip(pair.files()) {
        std::fs::write(path, bytes).unwrap();
    }
    let (result, seconds) = align([&paths[0], &paths[1]]);
    Trial(serde_json::from_value(result["transform"].clone()).ok().map(|transform| pair.error(transform)), seconds)
}

fn align(paths: [&Path; 2]) -> (Value, f64) {
    let start = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_enfilade")).args(["align", "--json"]).args(paths).output().unwrap();
    (serde_json::from_slice(&output.stdout).unwrap(), start.elapsed().as_secs_f64())
}

/// Two scans that share half of their length.
fn large(seed: u64) -> Pair {
    let flat = Flat::new(seed, 3, 6, Finish::Mottled);
    let scans = [0.0, 1.0].map(|side| {
        let is_seen = |at: Vec3| (at.x / flat.size.x - side).abs() < 2.0 / 3.0;
        let scanner = Scanner::random(seed + side as u64);
        let spacing = scanner.spacing * (flat.scan(scanner, is_seen).len() as f32 / 500_000.0).sqrt();
        flat.scan(Scanner { spacing, ..scanner }, is_seen)
    });
    Pair::scattered(scans, &mut Rng::with_seed(seed))
}

fn read(path: &Path) -> Vec<Splat> {
    let capture = Library::default().capture(&path.to_string_lossy()).unwrap();
    let mut splats = Vec::new();
    let keep = |batch: &Batch| {
        splats.extend(batch.iter().map(|(splat, _)| *splat));
        Ok(())
    };
    capture.decode(keep).unwrap();
    splats
}
