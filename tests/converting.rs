//! What `convert` and `pack` keep of a capture.

use enfilade_assets::hints::Hints;
use glam::DVec3;

use crate::support::{Product, decode, ply};

fn hints_of(product: &Product, name: &str) -> Hints {
    decode(product.path(name).to_str().unwrap()).0.hints
}

/// A row of 200 splats, 1 mm apart, each with some `others` of its properties.
fn row_of_splats<'a>(others: &[(&'a str, f32)]) -> Vec<Vec<(&'a str, f32)>> {
    (0..200_u8).map(|index| [&[("x", 0.001 * f32::from(index))], others].concat()).collect()
}

#[test]
fn ply_to_ply_keeps_comments_and_other_columns() {
    let product = Product::new();
    let row = |x: f32, label: f32| vec![("x", x), ("nx", 0.6), ("ny", 0.0), ("nz", 0.8), ("label", label)];
    let lines = "comment Offset: 609424.34 5412342.49 0\nobj_info surveyed\n";
    let file = ply::text(lines, &[row(1.0, -7.0), row(f32::NAN, 8.0), row(2.0, 300.0)]);
    product.write("a.ply", file.replace("float label", "short label"));
    product.run(&["convert", "a.ply", "b.ply"]).succeeded();

    let written = product.read("b.ply");
    let text = String::from_utf8_lossy(&written);
    assert!(text.contains(lines) && text.contains("property short label\nend_header"), "{text}");
    let rows = Vec::from_iter(written[text.find("end_header").unwrap() + 11..].chunks(17 * 4 + 2));
    let labels = Vec::from_iter(rows.iter().map(|row| i16::from_le_bytes(*row.last_chunk().unwrap())));
    assert_eq!(labels, [-7, 300]);
    assert_eq!(rows[1][12..24], [0.6_f32, 0.0, 0.8].map(f32::to_le_bytes).concat());

    product.run(&["convert", "b.ply", "c.ply"]).succeeded();
    assert_eq!(product.read("c.ply").len(), written.len());
    product.run(&["convert", "a.ply", "a.spz"]).failed(0, &["W101", "label"]);
}

#[test]
fn a_comment_is_copied_byte_for_byte_and_the_loss_of_a_georeference_is_named() {
    let product = Product::new();
    let comment = b"comment relev\xe9\tEPSG:2154  650000 6860000\n";
    let file = ply::text("@", &row_of_splats(&[]));
    let (before, after) = file.split_once('@').unwrap();
    product.write("a.ply", [before.as_bytes(), comment, after.as_bytes()].concat());
    assert_eq!(product.run(&["convert", "a.ply", "b.ply"]).succeeded().stderr, "");
    assert!(product.read("b.ply").windows(comment.len()).any(|line| line == comment));
    product.run(&["convert", "a.ply", "a.spz"]).failed(0, &["W101", "EPSG:2154"]);
}

#[test]
fn a_converted_capture_has_its_sources_up() {
    let product = Product::new();
    for (lines, up) in [("", DVec3::NEG_Y), ("comment Vertical Axis: z\n", DVec3::Z)] {
        product.write("a.ply", ply::text(lines, &row_of_splats(&[])));
        for (from, to) in [("a.ply", "b.spz"), ("b.spz", "c.ply"), ("c.ply", "d.spz")] {
            assert_eq!(product.run(&["convert", from, to]).succeeded().stderr, "");
            assert_eq!(hints_of(&product, to).up, up, "{to}");
        }
    }
    product.run(&["convert", "a.ply", "a.splat"]).failed(0, &["W101", "--up=0,0,1"]);
}

#[test]
fn a_mirrored_capture_stays_mirrored() {
    let product = Product::new();
    product.write("a.ply", ply::text("comment Enfilade placement: 1 0 0 0 1 0 0 0 -1 0 0 0\n", &row_of_splats(&[])));
    for (from, to) in [("a.ply", "b.spz"), ("b.spz", "c.ply")] {
        product.run(&["convert", from, to]).succeeded();
        let transform = hints_of(&product, to).space_from_file.unwrap();
        assert!(transform.to_affine().transform_vector3(DVec3::ONE).abs_diff_eq(DVec3::new(1.0, 1.0, -1.0), 1e-9));
    }
    product.run(&["convert", "a.ply", "a.splat"]).failed(1, &["mirrored", "--lossy"]);
    assert!(!product.path("a.splat").exists());
    product.run(&["convert", "a.ply", "a.splat", "--lossy"]).failed(0, &["W101", "mirrored"]);
}

#[test]
fn a_declared_unit_is_kept_by_ply_and_named_by_the_rest() {
    let product = Product::new();
    product.write("a.ply", ply::text("comment Enfilade unit: 1.25\n", &row_of_splats(&[])));
    product.run(&["convert", "a.ply", "b.ply"]).succeeded();
    assert_eq!(hints_of(&product, "b.ply").metres_per_unit, Some(1.25));
    product.run(&["convert", "a.ply", "b.spz"]).failed(0, &["W101", "--scale=1.25"]);
}

/// Folders whose `a.ply` SPZ would visibly damage, each with the words that say why.
fn unfit_for_spz() -> [(Product, &'static str); 2] {
    let mut with_stray = row_of_splats(&[]);
    with_stray.push(vec![("x", 90_000.0)]);
    let names = Vec::from_iter((0..9).map(|index| format!("f_rest_{index}")));
    let glossy = row_of_splats(&Vec::from_iter(names.iter().map(|name| (name.as_str(), 2.5))));
    [(with_stray, "grid of 1/64"), (glossy, "harmonics of 200 splats")].map(|(rows, cause)| {
        let product = Product::new();
        product.write("a.ply", ply::text("comment Taken at 1 Secret Street\n", &rows));
        (product, cause)
    })
}

#[test]
fn what_spz_would_visibly_damage_needs_a_flag() {
    for (product, cause) in unfit_for_spz() {
        product.run(&["convert", "a.ply", "a.spz"]).failed(1, &["E105", cause, "--lossy"]);
        assert!(!product.path("a.spz").exists());
        product.run(&["convert", "a.ply", "a.spz", "--lossy"]).failed(0, &["W101", cause]);
    }
}

#[test]
fn what_sog_would_visibly_damage_is_packed_as_spz_or_else_as_ply() {
    for (reach, extension) in [(2000.0, "spz"), (90_000.0, "ply")] {
        let mut rows = row_of_splats(&[("scale_0", -7.5), ("scale_1", -7.5), ("scale_2", -7.5)]);
        rows.extend([vec![("x", -reach)], vec![("x", reach)]]);
        let product = Product::new();
        product.write("a.ply", ply::text("comment Taken at 1 Secret Street\n", &rows));
        product.run(&["pack", "a.ply", "-o", "site", "--up=-y", "--scale=1"]).succeeded();
        let mut files = std::fs::read_dir(product.path("site/files")).unwrap().map(|entry| entry.unwrap().path());
        let packed = files.find(|path| path.extension().is_some_and(|own| own == extension));
        let packed = packed.unwrap_or_else(|| panic!("no {extension} file is packed"));
        assert!((decode(packed.to_str().unwrap()).1.splats()[1].position.x - 0.001).abs() < 1e-4);
        assert!(!String::from_utf8_lossy(&std::fs::read(packed).unwrap()).contains("Secret"));
    }
}

#[test]
fn ply_to_ply_keeps_lists_and_other_elements_from_every_encoding() {
    const POINTS: u16 = 9000;
    let header = |format: &str| {
        format!(
            "ply\nformat {format} 1.0\nelement vertex {POINTS}\nproperty float x\nproperty list uchar ushort views\n\
             property float y\nproperty float z\nelement camera 1\nproperty list uchar ushort size\nproperty float focal\nend_header\n"
        )
    };
    let views = |point: u16| Vec::from_iter(point..point + point % 3);
    let mut text = header("ascii");
    let mut big_endian = header("binary_big_endian").into_bytes();
    for point in 0..POINTS {
        let list = String::from_iter(views(point).iter().map(|view| format!(" {view}")));
        text += &format!("{point} {}{list} 1 2\n", views(point).len());
        big_endian.extend(f32::from(point).to_be_bytes());
        big_endian.push(views(point).len() as u8);
        big_endian.extend(views(point).into_iter().flat_map(u16::to_be_bytes));
        big_endian.extend([1.0, 2.0].into_iter().flat_map(f32::to_be_bytes));
    }
    text += "2 3 4 0.5\n";
    big_endian.extend([[2, 0, 3, 0, 4].as_slice(), &0.5_f32.to_be_bytes()].concat());

    let product = Product::new();
    product.write("text.ply", text);
    product.write("big.ply", big_endian);
    for (from, to) in [("text.ply", "a.ply"), ("big.ply", "b.ply"), ("b.ply", "c.ply")] {
        assert_eq!(product.run(&["convert", from, to]).succeeded().stderr, "");
        let written = product.read(to);
        let declared = "property list uchar ushort views\nelement camera 1\nproperty float focal\nproperty list uchar ushort size\nend_header\n";
        let mut body = &written[String::from_utf8_lossy(&written).find(declared).unwrap() + declared.len()..];
        for point in 0..POINTS {
            assert_eq!(body.split_off(..17 * 4).unwrap()[..4], f32::from(point).to_le_bytes());
            let mut list = vec![views(point).len() as u8];
            list.extend(views(point).into_iter().flat_map(u16::to_le_bytes));
            assert_eq!(body.split_off(..list.len()).unwrap(), list, "{from}: {point}");
        }
        assert_eq!(body, [0.5_f32.to_le_bytes().as_slice(), &[2, 3, 0, 4, 0]].concat());
    }
    product.run(&["convert", "a.ply", "a.splat"]).failed(0, &["W101", "views, camera"]);
}
