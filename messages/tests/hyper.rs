//! The geometry of four dimensions.

use std::collections::BTreeMap;

use enfilade_messages::geometry::{Pose, Scale, Transform};
use enfilade_messages::hyper::{Affine4, Angles, Hypermesh, Hypershape, Plane, Ray, Rotor, Slice4, Solid, SolidShape};
use glam::{DMat4, DVec2, DVec3, DVec4};
use proptest::array::{uniform3, uniform4, uniform6};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

fn vector() -> impl Strategy<Value = DVec4> {
    uniform4(-9.0..9.0).prop_map(DVec4::from)
}

/// Any rotation, and the matrix that the same six turns make with no rotor's help.
fn rotation() -> impl Strategy<Value = (Rotor, DMat4)> {
    uniform6(-360.0..360.0_f64).prop_map(|angles| {
        let turns = Plane::ALL.into_iter().zip([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)]).zip(angles);
        turns.fold((Rotor::IDENTITY, DMat4::IDENTITY), |(rotor, matrix), ((plane, (first, second)), degrees)| {
            let (sine, cosine) = degrees.to_radians().sin_cos();
            let mut turn = DMat4::IDENTITY;
            *turn.col_mut(first) = DVec4::AXES[first] * cosine + DVec4::AXES[second] * sine;
            *turn.col_mut(second) = DVec4::AXES[second] * cosine - DVec4::AXES[first] * sine;
            (rotor * Rotor::in_plane(plane, degrees), matrix * turn)
        })
    })
}

fn solid() -> impl Strategy<Value = Solid> {
    let contour = prop_oneof![
        (0.1..4.0).prop_map(SolidShape::Ball),
        uniform4(0.1..4.0).prop_map(|half| SolidShape::Box(half.into())),
        Just(SolidShape::Plane)
    ];
    (contour, rotation(), vector()).prop_map(|(contour, (turn, _), centre)| Solid {
        contour,
        space_from_own: Affine4::new(DVec4::ONE, turn, centre / 3.0),
        friction: 0.0,
        bounce: 0.0,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_rotor_turns_as_its_matrix_does_and_keeps_lengths((rotor, matrix) in rotation(), vector in vector()) {
        prop_assert!(rotor.to_matrix().abs_diff_eq(matrix, 1e-12));
        prop_assert!(((rotor * vector).length() - vector.length()).abs() < 1e-12);
        prop_assert!((rotor.reverse() * (rotor * vector)).abs_diff_eq(vector, 1e-12));
    }

    #[test]
    fn a_rotor_is_found_again_from_its_angles_and_from_rounded_numbers((rotor, matrix) in rotation()) {
        let transform = Transform::new(DVec3::ZERO, rotor.to_angles(), Scale::default());
        prop_assert!(Rotor::from_angles(transform.angles()).to_matrix().abs_diff_eq(matrix, 1e-7));
        prop_assert!(transform.to_affine4().matrix.abs_diff_eq(matrix, 1e-7));
        let mended = Rotor::from_array(rotor.to_array().map(|field| (field * 100.0).round() / 50.0)).normalised().unwrap().to_matrix();
        prop_assert!(mended.abs_diff_eq(matrix, 0.05) && (mended * mended.transpose()).abs_diff_eq(DMat4::IDENTITY, 1e-12));
    }

    #[test]
    fn a_transform_with_no_w_is_what_it_is_in_three_dimensions(degrees in uniform3(-180.0..180.0), at in vector(), point in vector()) {
        let transform = Transform::new(at.truncate(), DVec3::from(degrees), Scale::PerAxis(DVec3::new(1.0, 2.0, 3.0)));
        let affine = transform.to_affine4();
let flat = transform.to_affine().transform_point3(point.truncate());
        prop_assert!((affine * point).abs_diff_eq(flat.extend(point.w), 1e-12));
        prop_assert!((affine.inverse() * affine * point).abs_diff_eq(point, 1e-12));
    }

    #[test]
    fn no_turn_tilts_a_slice_and_no_walk_in_it_morphs_anything(turns in uniform6(-180.0..180.0), step in vector(), point in vector()) {
        let slice4 = turns.chunks(3).fold(Slice4::at(1.0), |slice4, turn| slice4.turned(turn[0], DVec2::new(turn[1], turn[2])));
        prop_assert!(slice4.lift(DVec3::Y) == DVec4::Y && slice4.ana().y == 0.0);
        let before = Pose { slice4, ..Pose::default() };
        let after = before.moved_to(before.point() + slice4.lift(step.truncate()));
        let [was, is] = [before, after].map(|pose| pose.slice4.slice_from_space(pose.position) * point - pose.position.extend(0.0));
        prop_assert!((was - is).abs_diff_eq(step.with_w(0.0), 1e-9));
    }

    #[test]
    fn a_ray_ends_on_the_surface_that_a_gap_is_measured_to(solid in solid(), from in vector(), aim in vector()) {
        let ray = Ray::towards(from, aim / 4.0).unwrap();
let gap = solid.gap_to_ball(from, 0.0);
        prop_assert!(solid.gap_to_ball(from - gap.normal * gap.width, 0.0).width.abs() < 1e-9);
        match solid.entry(&ray) {
            Some((0.0, _)) => prop_assert!(gap.width <= 0.0),
            Some((distance, normal)) => {
                prop_assert!(solid.gap_to_ball(ray.at(distance), 0.0).width.abs() < 1e-9);
                prop_assert!(distance >= gap.width - 1e-9 && normal.dot(ray.way) < 0.0 && normal.is_normalized());
            }
            None => prop_assert!((0..400).all(|step| solid.gap_to_ball(ray.at(f64::from(step) / 10.0), 0.0).width > 0.0)),
        }
    }

    #[test]
    fn a_solid_that_is_moved_out_by_its_overlap_just_touches(one in solid(), mut other in solid()) {
        prop_assume!(one.contour != SolidShape::Plane || other.contour != SolidShape::Plane);
        let gap = one.gap_to(&other);
        other.space_from_own.translation -= gap.normal * gap.width.min(0.0);
        prop_assert!((one.gap_to(&other).width - gap.width.max(0.0)).abs() < 1e-9);
    }
}

#[test]
fn rotors_give_the_three_rows_of_the_reference_table() {
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let none = Rotor::from_array([0.0; 8]);
    let double = Rotor { s: 0.5, b_xy: -0.5, b_zw: -0.5, p: 0.5, ..none };
    for (rotor, image) in [
        (Rotor { s: half, b_xy: -half, ..none }, [-2.0, 1.0, 3.0, 4.0]),
        (Rotor { s: half, b_zw: -half, ..none }, [1.0, 2.0, -4.0, 3.0]),
        (double, [-2.0, 1.0, -4.0, 3.0]),
    ] {
        assert!((rotor * DVec4::new(1.0, 2.0, 3.0, 4.0)).abs_diff_eq(image.into(), 1e-12), "{rotor:?}");
    }
    assert_eq!([none.normalised(), Rotor { s: 1.0, p: 1.0, ..none }.normalised()], [None; 2]);
}

#[test]
fn turning_in_zw_faces_ana_and_in_xw_puts_it_on_the_right() {
    let pose = Pose { yaw: 70.0, ..Pose::default() };
    let turned = |degrees: [f64; 2], way| Slice4::default().turned(pose.yaw, degrees.into()).lift(way);
    assert!(turned([90.0, 0.0], pose.forward()).abs_diff_eq(DVec4::W, 1e-12));
    assert!(turned([0.0, 90.0], pose.right()).abs_diff_eq(DVec4::W, 1e-12));
}

/// Whether each triangle is the face of just two cells, which go round it in opposite ways.
fn is_closed(mesh: &Hypermesh) -> bool {
    let mut faces = BTreeMap::<[[i64; 4]; 3], Vec<bool>>::new();
    for cell in mesh.cells() {
        let [a, b, c, d] =
            cell.map(|index| (mesh.corners()[index as usize].position * 1e5).round().as_i64vec4().to_array());
        for mut face in [[b, c, d], [a, d, c], [a, b, d], [a, c, b]] {
            let is_even = [face[0] > face[1], face[0] > face[2], face[1] > face[2]]
                .into_iter()
                .fold(true, |even, swap| even ^ swap);
            face.sort_unstable();
            faces.entry(face).or_default().push(is_even);
        }
    }
    faces.values().all(|ways| matches!(ways[..], [one, other] if one != other))
}

#[test]
fn each_shape_is_closed_and_has_its_count_of_cells_and_its_volume() {
    use std::f64::consts::PI;

    use Hypershape::*;
    let root_5 = 5_f64.sqrt();
    // Each with its detail, its cells, and the volume of the true solid, which a round one falls a little short of.
    let shapes = [
        (Tesseract, 0, 48, 1.0),
        (Hyperplane, 5, 24 * 5 * 6, 1.0),
        (Hypersphere, 4, 16 * 8 * 8 * 8 * 8, PI * PI / 32.0),
        (Pentachoron, 0, 5, root_5 / 96.0 * (2.5_f64 / 4.0).powi(2)),
        (Hexadecachoron, 0, 16, 1.0 / 24.0),
        (Icositetrachoron, 0, 96, 1.0 / 8.0),
        (Hexacosichoron, 0, 600, 25.0 / 4.0 * (2.0 + root_5) / (1.0 + root_5).powi(4)),
        (Spherinder, 3, 5 * 20 * 4 * 4 * 4, PI / 6.0),
        (Cubinder, 24, 18 * 24, PI / 4.0),
        (Duocylinder, 32, 6 * 32 * 32, PI * PI / 16.0),
    ];
    assert_eq!(shapes.map(|(shape, ..)| shape), Hypershape::ALL);
    for (shape, detail, cells, volume) in shapes {
        let mesh = shape.mesh(detail);
        let cones = mesh.cells().iter().map(|cell| {
            let [a, b, c, d] = cell.map(|index| mesh.corners()[index as usize].position.as_dvec4());
            DMat4::from_cols(a, b, c, d).determinant() / 24.0
        });
        let share = cones.sum::<f64>() / volume;
        let least = if detail == 0 { 0.999_99 } else { 0.96 };
        assert!(mesh.cells().len() == cells && (least..1.000_01).contains(&share), "{shape:?}: {mesh:?}, {share}");
        assert!(is_closed(&mesh) && is_closed(&shape.mesh(0)), "{shape:?}");
    }
}

#[test]
fn the_fourth_dimension_is_written_only_where_there_is_one() {
    let flat = json!({ "position": [1.0, 2.0, 3.0], "rotation": [4.0, 5.0, 6.0], "scale": 2.0 });
    let deep = json!({ "position": [1.0, 2.0, 3.0, 4.0], "rotation": [0.0, 0.0, 0.0, 7.0, 8.0, 9.0], "scale": [1.0, 2.0, 3.0, 4.0] });
    for text in [flat, deep] {
        assert_eq!(json!(serde_json::from_value::<Transform>(text.clone()).unwrap()), text);
    }
    assert!(serde_json::from_value::<Angles>(json!([1, 2, 3, 4])).unwrap_err().to_string().contains("6 with XW"));
}
