//! What is seen of a 4D solid, on the CPU and from the compute shader.

use std::collections::BTreeSet;
use std::sync::Arc;

use enfilade_messages::hyper::{Affine4, Angles, Hypermesh, Hypershape, Plane, Rotor, Slice4};
use enfilade_render::{Section, Slicer};
use glam::{DMat4, DVec2, DVec3, DVec4, Vec3};
use serde_json::json;

use super::{hall, solid};
use crate::support::stage::{assert_alike, gpu};
use crate::support::{Product, read_picture};

type Triangles = Vec<[Vec3; 3]>;

fn on_the_cpu(section: &Section) -> Triangles {
    let mesh = section.to_mesh().unwrap();
    mesh.triangles().iter().map(|corners| corners.map(|index| mesh.vertices()[index as usize].position)).collect()
}

/// The triangles of each, from both slicers.
fn cut(sections: &[Section]) -> [Vec<Triangles>; 2] {
    let mut slicer = Slicer::new(&gpu());
    slicer.cut(sections).unwrap();
    [sections.iter().map(on_the_cpu).collect(), slicer.read().unwrap()]
}

/// It is only right if they are closed and face outwards.
fn volume(triangles: &Triangles) -> f32 {
    triangles.iter().map(|[a, b, c]| a.dot(b.cross(*c)) / 6.0).sum()
}

/// How many planes they lie in.
fn faces(triangles: &Triangles) -> usize {
    let normals = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a)).filter(|normal| normal.length() > 1e-4);
    BTreeSet::from_iter(normals.map(|normal| (normal.normalize() * 20.0).round().as_ivec3().to_array())).len()
}

#[test]
fn the_shader_gives_the_same_triangles_as_the_cpu() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut within = |most: f64| DVec4::from([(); 4].map(|()| most * (2.0 * random.f64() - 1.0)));
    let sections = Vec::from_iter(Hypershape::ALL.into_iter().cycle().take(40).map(|shape| {
        let turn =
            Rotor::from_angles(Angles { spatial: within(180.0).truncate(), through_w: within(180.0).truncate() });
        Section {
            mesh: shape.mesh(if shape.details().0 > 3 { 7 } else { 1 }).into(),
            space_from_mesh: Affine4::new(within(1.0) + 2.0, turn, within(0.1)),
            slice_from_space: Slice4::default()
                .turned(20.0, DVec2::new(within(90.0).x, 30.0))
                .slice_from_space(DVec3::Y),
            level: within(0.05).w,
        }
    }));
    let [cpu, gpu] = cut(&sections);
    for (cpu, gpu) in cpu.iter().zip(&gpu) {
        let is_alike = |one: &[Vec3; 3], other: &[Vec3; 3]| (0..3).all(|at| one[at].abs_diff_eq(other[at], 1e-3));
        assert!(cpu.len() == gpu.len() && volume(cpu) > 0.0, "{} and {}", cpu.len(), gpu.len());
        assert!(cpu.iter().all(|one| gpu.iter().any(|other| is_alike(one, other))));
    }
}

#[test]
fn a_slice_of_a_hypersphere_is_a_sphere_of_the_radius_that_is_left() {
    let mesh = Arc::new(Hypershape::Hypersphere.mesh(4));
    let radius = 2.0;
    let levels = [0.0, 0.5, -1.2, 1.8, 2.0, -2.1];
    let space_from_mesh = Affine4::new(DVec4::splat(2.0 * radius), Rotor::IDENTITY, DVec4::ZERO);
    for all in cut(&levels.map(|level| Section { space_from_mesh, ..Section::new(mesh.clone(), level) })) {
        for (triangles, w) in all.iter().zip(levels) {
            let left = (radius * radius - w * w).max(0.0).sqrt() as f32;
            assert_eq!(triangles.is_empty(), left == 0.0);
            assert!(triangles.as_flattened().iter().all(|corner| (corner.length() - left).abs() <= 0.02), "{w}");
            assert!((volume(triangles) - 4.189 * left.powi(3)).abs() <= 0.05 * 4.189 * left.powi(3), "{w}");
        }
    }
}

#[test]
fn a_tesseract_cut_across_its_long_diagonal_is_a_tetrahedron_and_then_an_octahedron() {
    let rows = [[1.0, 1.0, -1.0, -1.0], [1.0, -1.0, 1.0, -1.0], [-1.0, 1.0, 1.0, -1.0], [1.0; 4]];
    let matrix = DMat4::from_cols_array_2d(&rows).transpose() / 2.0;
    let mesh = Arc::new(Hypershape::Tesseract.mesh(0));
    let space_from_mesh = Affine4 { matrix, translation: DVec4::ZERO };
    // Its corners are at −1, −½, 0, ½ and 1.
    let sections = [0.75, 0.5, 0.25, 0.0].map(|level| Section { space_from_mesh, ..Section::new(mesh.clone(), level) });
    for all in cut(&sections) {
        assert_eq!(Vec::from_iter(all.iter().map(faces)), [4, 4, 8, 8]);
        // Of edge √2, a regular tetrahedron holds a third, and a regular octahedron four times that.
        let thirds = all
            .iter()
            .map(|triangles| (3.0 * volume(triangles) * matrix.determinant() as f32 * 1000.0).round() / 1000.0);
        assert_eq!(Vec::from_iter(thirds), [0.125, 1.0, 2.875, 4.0]);
    }
}

#[test]
fn only_what_has_changed_is_uploaded_again() {
    let mut slicer = Slicer::new(&gpu());
    let mesh = Arc::new(Hypershape::Hexacosichoron.mesh(0));
    let at = |x: u32| Section {
        space_from_mesh: Affine4::from_translation(DVec4::X * f64::from(x)),
        ..Section::new(mesh.clone(), 0.1)
    };
    let mut upload = |sections: &[Section]| {
        let before = slicer.uploaded();
        slicer.cut(sections).unwrap();
        assert!(slicer.read().unwrap().iter().zip(sections).all(|(cut, section)| {
            cut[0][0].distance(section.space_from_mesh.translation.truncate().as_vec3()) < 0.5
        }));
        slicer.uploaded() - before
    };
    let mut sections = Vec::from_iter((0..20).map(at));
    let first = upload(&sections);
    let each = 160;
    assert_eq!(first, 120 * 32 + 600 * 16 + 20 * each);
    for section in &mut sections {
        section.slice_from_space = Affine4::from_translation(DVec4::W * 0.2);
    }
    assert_eq!([upload(&sections), upload(&sections[3..])], [0, 0]);
    for x in 100..300 {
        sections[7] = at(x);
        assert_eq!(upload(&sections), each);
    }
}

#[test]
fn there_is_room_even_if_every_cell_gives_two_triangles_and_more_cells_are_refused() {
    let whole = Hypershape::Pentachoron.mesh(0);
    let turn = Rotor::in_plane(Plane::Xw, 90.0);
    // Cut across X, its base has two corners on either side.
    let base = *whole.cells().iter().find(|cell| !cell.contains(&4)).unwrap();
    let mesh = Arc::new(Hypermesh::new(whole.corners().to_vec(), vec![base; Hypermesh::MOST / 2]).unwrap());
    let section = Section { space_from_mesh: Affine4::new(DVec4::ONE, turn, DVec4::ZERO), ..Section::new(mesh, 0.0) };
    let mut slicer = Slicer::new(&gpu());
    slicer.cut(&[section.clone(), section.clone()]).unwrap();
    let all = slicer.read().unwrap();
    assert!(all.iter().all(|triangles| triangles.len() == Hypermesh::MOST));
    assert!(all.concat().iter().all(|&[a, b, c]| (b - a).cross(c - a).length() > 0.01));
    assert!(slicer.cut(&[section.clone(), section.clone(), section]).is_err());
}

#[test]
fn a_solid_is_tinted_by_w_and_leaves_a_ghost_alike_on_both_back_ends() {
    let seen = |w: f64, backend: &str| {
        let mut cube = solid("cube", "tesseract", [0.0, 1.6, 1.6, w], json!([]));
        cube["transform"]["rotation"] = json!([20, 30, 0]);
        let product = Product::with([(
            "hall",
            hall(json!([]), json!([cube, solid("ball", "hypersphere", [1.2, 1.6, 2.0, 0.1], json!([]))])),
        )]);
        product
            .run(&["render", "hall.json", "-o", "seen.png", "--size", "320x180", "--ghosts", "--backend", backend])
            .succeeded();
        read_picture(product.path("seen.png"))
    };
    let [middle, from_kata, from_ana, ghost, gone] = [0.0, 0.45, -0.45, 1.0, 9.0].map(|w| {
        let picture = seen(w, "cpu");
        if w < 9.0 {
            assert_alike(&format!("at {w}"), &seen(w, "gpu"), &picture, 40.0);
        }
        picture.pixels[90 * 320 + 160].map(i32::from)
    });
    assert!(middle[0] > 120 && middle[0] == middle[2], "{middle:?}");
    assert!(from_kata[2] > from_kata[0] + 40 && from_ana[0] > from_ana[2] + 40, "{from_kata:?} {from_ana:?}");
    assert!((15..80).contains(&ghost[0]) && ghost[0] > ghost[2] && gone == [0; 3], "{ghost:?} {gone:?}");
}
