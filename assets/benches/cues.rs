//! Prints the evidence that detection finds in labelled captures, as JSON lines, for `tests/benches/detection/fit.py`.
//!
//! `cargo bench --bench cues -- [GENERATED_SCENES] [MANIFEST FOLDER]...`
//!
//! Each real place is printed as it is, and then cut down, stripped of colour and saved in other frames.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/support"]
mod support {
    pub mod flat;
    pub mod house;
    pub mod scene;
}

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use enfilade_assets::Library;
use enfilade_assets::detect::Evidence;
use enfilade_assets::format::{Batch, Header};
use enfilade_assets::hints::Hints;
use enfilade_assets::quantise::Packer;
use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{DVec3, Quat, Vec3};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;
use support::flat::{self, Finish, Flat};
use support::house::House;
use support::scene::{self, Interior, Outdoors, Scanner, between, chance};

/// How many altered copies of each real place are made.
const COPIES: u64 = 8;
const MAX_SPLATS: usize = 250_000;

#[derive(Deserialize)]
struct Manifest {
    places: Vec<Label>,
}

/// The truth about a capture.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    name: String,
    kind: String,
    /// The repository that it came from, as `owner/name`.
    repo: String,
    up: Vec3,
    metres_per_unit: Option<f32>,
}

#[derive(Clone)]
struct Example {
    label: Label,
    splats: Vec<Splat>,
    hints: Hints,
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    let Some((generated, sets)) = arguments.split_first() else { return };
    (0..generated.parse().expect("a number of scenes")).into_par_iter().for_each(|seed| {
        let random = &mut Rng::with_seed(seed);
        let example = if u64::is_multiple_of(seed, 6) { generate_unoccluded(random) } else { generate(random) };
        example.saved_anyhow(random).print("generated");
    });
    for [manifest, folder] in sets.as_chunks().0 {
        let manifest: Manifest = serde_json::from_slice(&std::fs::read(manifest).unwrap()).unwrap();
        manifest.places.into_par_iter().for_each(|label| print_copies(label, Path::new(folder)));
    }
}

fn print_copies(label: Label, folder: &Path) {
    let is_it = |path: &PathBuf| path.file_stem().is_some_and(|stem| *stem == *label.name);
    let mut files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let file = files.find(is_it).unwrap_or_else(|| panic!("{} is not in {}", label.name, folder.display()));
    let (cloud, hints) = Library::default().splats_to_stand_on(&file.to_string_lossy(), &mut Vec::new()).unwrap();
    print(&label, &Evidence::of(&cloud, &hints), "native");

    let random = &mut Rng::with_seed(cloud.splats.len() as u64);
    let all = cloud.chunks.iter().flat_map(|chunk| cloud.unpack(chunk));
    let splats = all.filter(|_| random.usize(..cloud.splats.len()) < MAX_SPLATS).collect();
    let whole = Example { label, splats, hints };
    for copy in 0..COPIES {
        let mut example = whole.clone();
        let is_cut = copy >= COPIES / 2 && example.label.kind != "object";
        if is_cut {
            example.cut_down(random);
        }
        if copy % 4 == 3 && example.label.kind != "object" {
            example.strip_to_points(copy % 8 == 7);
        }
        example.saved_anyhow(random).print(if is_cut { "cut" } else { "moved" });
    }
}

fn generate(random: &mut Rng) -> Example {
    let mut scanner = Scanner::random(random);
    let (kind, scene) = match random.u8(..11) {
        0..5 => ("interior", Interior::random(random).scene()),
        5..8 => {
            let outdoors = Outdoors::random(random);
            scanner.spacing *= 0.7;
            (if outdoors.is_aerial { "aerial" } else { "outdoor" }, outdoors.scene())
        }
        _ => {
            let fineness = between(random, 0.2..1.0);
            scanner = Scanner {
                spacing: scanner.spacing * fineness,
                noise: scanner.noise / 4.0,
                haze: scanner.haze / 8.0,
                ..scanner
            };
            let margin = between(random, 0.05..0.25);
            ("object", if chance(random, 0.45) { scene::car(random.u64(..), margin) } else { scene::object(random) })
        }
    };
    let is_lidar = ["interior", "outdoor"].contains(&kind) && chance(random, 0.2);
    let splats = match is_lidar {
        true if random.bool() => scanner.sweep(&scene, scene.viewpoints[0].eye, 110, -45.0..88.0),
        true => scanner.sweep(&scene, scene.viewpoints[0].eye, [16, 32, 64][random.usize(..3)], -30.0..12.0),
        false => scanner.capture(&scene),
    };
    let mut example = Example::generated(kind, splats, random);
    if is_lidar || chance(random, 0.15) {
        example.strip_to_points(!is_lidar && random.bool());
    }
    example
}

/// Rooms that have every surface, even those that no camera could see, as a capture that was converted from a model has.
fn generate_unoccluded(random: &mut Rng) -> Example {
    let seed = random.u64(..);
    let splats = if random.bool() {
        let house = House::random(seed);
        House { height: if chance(random, 0.15) { between(random, 4.0..7.0) } else { house.height }, ..house }.splats()
    } else {
        let flat = Flat::new(seed, random.usize(1..4), random.usize(2..8), Finish::Painted);
        flat.scan(flat::Scanner { spacing: 0.06, ..flat::Scanner::random(seed) }, |_| true)
    };
    Example::generated("interior", splats, random)
}

impl Example {
    fn generated(kind: &str, splats: Vec<Splat>, random: &mut Rng) -> Self {
        let name = format!("{kind}-{:08x}", random.u32(..));
        let label =
            Label { name, kind: kind.into(), repo: "generated".into(), up: Vec3::Y, metres_per_unit: Some(1.0) };
        Self { label, splats, hints: Hints::of_format(DVec3::NEG_Y) }
    }

    /// Keeps the part of the plan round one splat.
    fn cut_down(&mut self, random: &mut Rng) {
        let turn = Quat::from_rotation_y(between(random, 0.0..TAU)) * self.upright();
        let centre = self.splats[random.usize(..self.splats.len())].position;
        let distance = |splat: &Splat| (turn * (splat.position - centre)).with_y(0.0).abs().max_element();
        self.splats.sort_by_cached_key(|splat| distance(splat).to_bits());
        self.splats.truncate((self.splats.len() as f32 * between(random, 0.45..0.8)) as usize);
    }

    /// Makes a plain point cloud, with colours or without.
    fn strip_to_points(&mut self, keeps_colour: bool) {
        let scale = Vec3::splat(self.splats.first().map_or(0.0, |splat| splat.scale.min_element()));
        self.splats.retain(|splat| splat.opacity > 0.2);
        for splat in &mut self.splats {
            *splat = Splat { scale, opacity: 1.0, dc: if keeps_colour { splat.dc } else { Vec3::ZERO }, ..*splat };
        }
    }

    /// Turns and scales the capture, rather more often than real files are, so that their geometry must carry the weight.
    fn saved_anyhow(mut self, random: &mut Rng) -> Self {
        let usual = self.hints.up.as_vec3();
        let any = |random: &mut Rng| Vec3::from_array([(); 3].map(|()| between(random, -1.0..1.0)));
        let up = match random.f32() {
            // An object's up rests on its format's convention, which about one real file in eight reverses.
            ..0.12 if self.label.kind == "object" => -usual,
            _ if self.label.kind == "object" => usual,
            ..0.33 => usual,
            ..0.45 => (usual + 0.4 * any(random)).normalize(),
            ..0.7 => [Vec3::Y, Vec3::NEG_Y, Vec3::Z][random.usize(..3)],
            ..0.85 => [Vec3::NEG_Z, Vec3::X, Vec3::NEG_X][random.usize(..3)],
            _ => any(random).normalize(),
        };
        let yaw = Quat::from_rotation_y(if chance(random, 0.3) { 0.0 } else { between(random, 0.0..TAU) });
        let turn = Quat::from_rotation_arc(Vec3::Y, up) * yaw * self.upright();
        let old_unit = self.label.metres_per_unit.unwrap_or(1.0);
        let growth = if random.bool() { old_unit } else { old_unit * between(random, -2.0..1.5).exp() };
        for splat in &mut self.splats {
            splat.position = turn * splat.position * growth;
            splat.rotation = turn * splat.rotation;
            splat.scale *= growth;
        }
        self.label.up = up;
        self.label.metres_per_unit = self.label.metres_per_unit.map(|unit| unit / growth);
        self.hints = Hints::of_format(self.hints.up);
        self
    }

    fn upright(&self) -> Quat {
        Quat::from_rotation_arc(self.label.up.normalize(), Vec3::Y)
    }

    fn print(&self, variant: &str) {
        let mut batch = Batch::new(0);
        for &splat in &self.splats {
            batch.push(splat);
        }
        let mut packer = Packer::new(&Header::new("example", self.splats.len(), 0)).unwrap();
        packer.add(&batch);
        print(&self.label, &Evidence::of(&packer.finish().unwrap(), &self.hints), variant);
    }
}

fn print(label: &Label, evidence: &Evidence, variant: &str) {
    let up = label.up.normalize().as_dvec3();
    let line = json!({
        "name": label.name,
        "kind": label.kind,
        "source": label.repo.split('/').next(),
        "variant": variant,
        "up": up,
        "metresPerUnit": label.metres_per_unit,
        "spread": evidence.spread(),
        "candidates": evidence.candidates(),
        "measurements": evidence.measurements(up),
    });
    println!("{line}");
}
