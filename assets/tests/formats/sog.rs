//! What the SOG writer writes, the reader reads. It reorders splats and renames their axes, so they are matched by place.

use std::ops::Range;

use enfilade_assets::format::{Batch, Capture, Header, Rows};
use enfilade_messages::Result;
use enfilade_messages::splat::{Filter, Splat, sh_count};
use enfilade_processing::write::streamed::{Options, StreamedSet};
use enfilade_processing::write::{Destination, Output, convert};
use fastrand::Rng;
use glam::{Mat3, Quat, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Decoded, Folder};

struct Held(Batch);

impl Rows for Held {
    fn len(&self) -> usize {
        self.0.splats().len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for row in rows {
            batch.push(self.0.splats()[row]).copy_from_slice(self.0.sh(row));
        }
        Ok(())
    }
}

fn capture(batch: &Batch) -> Capture {
    Capture::generated(Header::new("test", batch.splats().len(), batch.sh_degree()), Held(batch.clone()))
}

fn bundled(capture: &Capture) -> Folder {
    let mut bytes = Vec::new();
    convert(capture, Output::LossySog, Destination { name: "a.sog", out: &mut bytes }, |_, _| {}).unwrap();
    Folder::of("a.sog", bytes)
}

fn streamed(capture: &Capture) -> Folder {
    let options = Options { name: "lod-meta.json", is_lossy: true, temporary_folder: None };
    let mut set = StreamedSet::encode(capture, options, &|_| Ok(())).unwrap().into_result().unwrap();
    let mut folder = Folder::of("lod-meta.json", set.index.clone());
    let add = |name: &str, bytes: &[u8]| {
        folder.0.push((name.to_owned().leak(), bytes.to_vec()));
        Ok(())
    };
    set.write_members(add).unwrap();
    folder
}

/// The splats stand on a lattice of this many points a side, 0.1 apart.
const SIDE: usize = 40;

fn index_at(position: Vec3) -> usize {
    let [x, y, z] = (10.0 * position + 20.0).round().to_array().map(|axis| axis as usize);
    (z * SIDE + y) * SIDE + x
}

/// Random splats, whose harmonics are of twenty kinds.
fn lattice(seed: u64, count: usize, degree: u8, greatest_opacity: f32) -> Batch {
    let mut random = Rng::with_seed(seed);
    let mut vector = || 2.0 * Vec3::new(random.f32(), random.f32(), random.f32()) - 1.0;
    let kinds = Vec::from_iter((0..20).map(|_| Vec::from_iter((0..sh_count(degree)).map(|_| vector()))));
    let mut batch = Batch::new(degree);
    for index in 0..count {
        let cell = Vec3::from([index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE].map(|axis| axis as f32));
        let splat = Splat {
            position: (cell - 20.0) / 10.0 + 0.01 * vector(),
            scale: 0.02 * vector().exp(),
            rotation: Quat::from_scaled_axis(3.0 * vector()),
            opacity: greatest_opacity * (0.6 + 0.4 * vector().x),
            dc: 1.7 * vector(),
        };
        batch.push(splat).copy_from_slice(&kinds[index % kinds.len()]);
    }
    batch
}

fn assert_alike(before: &Batch, after: &Decoded) {
    let mut indices = Vec::from_iter(after.splats.iter().map(|splat| index_at(splat.position)));
    let covariance = |splat: &Splat| -> Mat3 { splat.axes() * splat.axes().transpose() };
    let mut harmonic_error = 0.0;
    for ((b, harmonics), &index) in after.splats.iter().zip(&after.harmonics).zip(&indices) {
        let a = &before.splats()[index];
        assert!(a.position.abs_diff_eq(b.position, 0.003), "{a:?} {b:?}");
        assert!(covariance(a).abs_diff_eq(covariance(b), 0.12 * a.scale.max_element().powi(2)), "{a:?} {b:?}");
        assert!((a.opacity - b.opacity).abs() < 0.015 && a.colour().abs_diff_eq(b.colour(), 0.008), "{a:?} {b:?}");
        harmonic_error += before.sh(index).iter().zip(harmonics).map(|(a, b)| a.distance_squared(*b)).sum::<f32>();
    }
    assert!(harmonic_error < 0.02 * indices.len() as f32, "{harmonic_error}");
    indices.sort_unstable();
    assert!(indices.into_iter().eq(0..before.splats().len()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, max_shrink_iters: 16, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn every_splat_comes_back_once(
        seed: u64,
        count in prop_oneof![2 => 1..4_usize, 6 => 4..900_usize, 1 => Just(40_000)],
        degree in 0..=4_u8,
        greatest_opacity in prop::sample::select(vec![1.0, 1.5_f32]),
        is_antialiased: bool,
    ) {
        let before = lattice(seed, count, degree, greatest_opacity);
        let source = capture(&before).antialiased(Some(is_antialiased));
        for folder in [bundled(&source), streamed(&source)] {
            let after = folder.decode().unwrap();
            prop_assert_eq!((after.header.sh_degree, after.header.filter == Filter::Antialiased), (degree, is_antialiased));
            assert_alike(&before, &after);
        }
    }
}

#[test]
fn the_bytes_are_the_same_on_any_number_of_threads() {
    let source = capture(&lattice(0, 40_000, 1, 1.0));
    let [one, five] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| [bundled(&source).0, streamed(&source).0])
    });
    assert!(one == five);
}

#[test]
fn extreme_and_identical_splats_are_written_and_counted() {
    let mut random = Rng::with_seed(0);
    let mut extreme = || [0.0, 1e-40, 1e-9, 1.0, -1.0, 1e9, -1e18][random.usize(..7)];
    let mut extremes = Batch::new(1);
    let mut identical = Batch::new(1);
    for _ in 0..20_000 {
        let [position, scale, dc, sh] = [(); 4].map(|()| Vec3::new(extreme(), extreme(), extreme()));
        extremes.push(Splat { position, scale, dc, rotation: Quat::IDENTITY, opacity: extreme() }).fill(sh);
        identical.push(Splat::default());
    }
    for batch in [extremes, identical] {
        for folder in [bundled(&capture(&batch)), streamed(&capture(&batch))] {
            assert_eq!(folder.decode().unwrap().splats.len(), 20_000);
        }
    }
}

#[test]
fn a_capture_that_compresses_to_nothing_is_not_taken_for_a_bomb() {
    let mut batch = Batch::new(0);
    for _ in 0..20_000 {
        batch.push(Splat::default());
    }
    let decoded_bytes = 5 * 4 * 20_000;
    assert!(bundled(&capture(&batch)).0[0].1.len() as u64 * enfilade_assets::limits::MAX_EXPANSION >= decoded_bytes);
}

#[test]
fn the_coarsest_level_states_the_sets_degree_but_is_read_without_harmonics() {
    let mut folder = streamed(&capture(&lattice(0, 900, 2, 1.0)));
    folder.0.retain(|(name, _)| name.starts_with("1_") && !name.contains("shN"));
    let meta: serde_json::Value = serde_json::from_slice(&folder.0[0].1).unwrap();
    assert_eq!((&meta["shN"]["bands"], &meta["shN"]["count"]), (&2.into(), &1.into()));
    let Decoded { header, splats, .. } = folder.decode().unwrap();
    assert_eq!((header.sh_degree, splats.len()), (0, 300));
}
