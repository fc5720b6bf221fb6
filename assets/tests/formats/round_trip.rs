//! What our writers write, our readers read, to within each format's steps.

use enfilade_messages::splat::{Filter, sh_count};
use enfilade_processing::write::{Destination, Output, convert};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Folder;

/// A text PLY of random splats.
pub fn random_ply(seed: u64, count: usize, degree: u8, reach: f32, is_antialiased: bool) -> Folder {
    let mut random = fastrand::Rng::with_seed(seed);
    let ranges = [
        ("", 3, -reach, reach),
        ("scale_", 3, -9.0, 2.0),
        ("rot_", 4, -1.0, 1.0),
        ("f_dc_", 3, -1.7, 1.7),
        ("f_rest_", 3 * sh_count(degree), -0.99, 0.99),
        ("opacity", 1, -8.0, 8.0),
    ];
    let columns = || {
        ranges.iter().flat_map(|&(stem, count, least, most)| (0..count).map(move |index| (stem, index, least, most)))
    };
    let mut text = format!(
        "ply\nformat ascii 1.0\ncomment SplatRenderMode: {}\nelement vertex {count}\n",
        if is_antialiased { "mip" } else { "default" }
    );
    text.extend(columns().map(|(stem, index, ..)| match stem {
        "" => format!("property float {}\n", ["x", "y", "z"][index]),
        "opacity" => "property float opacity\n".to_owned(),
        _ => format!("property float {stem}{index}\n"),
    }));
    text += "end_header\n";
    for _ in 0..count {
        text.extend(columns().map(|(.., least, most)| format!("{} ", least + (most - least) * random.f32())));
        text += "\n";
    }
    Folder::of("source.ply", text)
}

pub fn converted(source: &Folder, name: &'static str) -> Folder {
    let mut bytes = Vec::new();
    convert(
        &source.open().unwrap(),
        Output::for_name(name).unwrap().lossy(),
        Destination { name, out: &mut bytes },
        |_, _| {},
    )
    .unwrap();
    Folder::of(name, bytes)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, max_shrink_iters: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn splats_come_back_in_order(
        seed: u64,
        count in prop_oneof![8 => 1..300_usize, 1 => 8190..8195_usize, 1 => Just(17_000)],
        degree in 0..=4_u8,
        reach in prop::sample::select(vec![0.2, 30.0, 5000.0_f32]),
        is_antialiased: bool,
    ) {
        let source = random_ply(seed, count, degree, reach, is_antialiased);
        let before = source.decode().unwrap();
        // Position, relative scale, rotation, opacity, colour and harmonics.
        for (name, [position, scale, rotation, opacity, colour, harmonic]) in [
            ("out.ply", [0.0, 1e-5, 1e-6, 1e-6, 0.0, 0.0]),
            ("out.spz", [(reach / 8e6).max(1.0 / 8192.0) * 1.01, 0.032, 0.003, 0.002, 0.004, 0.004]),
            ("out.splat", [0.0, 0.0, 0.01, 0.002, 0.002, 0.0]),
        ] {
            let after = converted(&source, name).decode().unwrap();
            prop_assert_eq!(after.splats.len(), count);
            if name != "out.splat" {
                prop_assert_eq!((after.header.sh_degree, after.header.filter == Filter::Antialiased), (degree, is_antialiased));
            }
            for (a, b) in before.splats.iter().zip(&after.splats) {
                prop_assert!(a.position.abs_diff_eq(b.position, position), "{name}: {a:?} {b:?}");
                prop_assert!((b.scale / a.scale).abs_diff_eq(glam::Vec3::ONE, scale), "{name}: {a:?} {b:?}");
                prop_assert!(a.rotation.abs_diff_eq(b.rotation * a.rotation.dot(b.rotation).signum(), rotation), "{name}: {a:?} {b:?}");
                prop_assert!((a.opacity - b.opacity).abs() <= opacity && a.colour().abs_diff_eq(b.colour(), colour), "{name}: {a:?} {b:?}");
            }
            for (a, b) in before.harmonics.iter().flatten().zip(after.harmonics.iter().flatten()) {
                prop_assert!(a.abs_diff_eq(*b, harmonic), "{name}: {a} {b}");
            }
        }
    }
}
