//! The maths of a crossing, over random similarity transforms.

use enfilade_messages::definition::{BaseLayer, Connector, Link, LinkKind, SpaceDef, Target};
use enfilade_messages::geometry::{Bounds, Pose, Scale, Transform};
use enfilade_messages::passage::{Door, carry};
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Motion;
use glam::{DAffine3, DMat4, DVec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn point(reach: f64) -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-reach..reach).prop_map(DVec3::from)
}

fn similarity() -> impl Strategy<Value = Transform> {
    (point(1000.0), point(180.0), -4.0..4.0_f64)
        .prop_map(|(position, rotation, log)| Transform::new(position, rotation, Scale::Uniform(log.exp())))
}

/// An upright door of any size, anywhere, facing any way.
fn doorway() -> impl Strategy<Value = Transform> {
    (point(100.0), -180.0..180.0, 0.8..3.0, 0.01..2.0).prop_map(|(position, yaw, width, depth)| {
        Transform::new(position, DVec3::Y * yaw, Scale::PerAxis(DVec3::new(width, 2.2, depth)))
    })
}

fn motion() -> impl Strategy<Value = Motion> {
    (point(100.0), -180.0..180.0, -80.0..80.0, point(5.0)).prop_map(|(position, yaw, pitch, velocity)| Motion {
        pose: Pose::new(position, yaw, pitch),
        velocity,
        ..Motion::default()
    })
}

fn place(transform: Transform, doorway: Transform) -> Place {
    let connectors = vec![Connector { id: "door".to_owned(), transform: doorway, ..Connector::default() }];
    let space_def = SpaceDef {
        object_defs: Default::default(),
        target: Target::default(),
        id: "room".into(),
        name: String::new(),
        layer: BaseLayer { connectors, ..BaseLayer::default() },
        found_at: String::new(),
        beside: Default::default(),
        bare: false,
        splat_budget: None,
        notes: Vec::new(),
    };
    Place {
        file_hashes: Vec::new(),
        space_def,
        splats: None,
        transform,
        hyperspace: None,
        colliders: Default::default(),
        spawn: Pose::default(),
        walkable: true,
        bulk: Bounds::EMPTY,
        door_plug_depths: vec![0.0],
        walls: Vec::new(),
        notes: Vec::new(),
        doubts: Vec::new(),
        scale_source: None,
        hash: Default::default(),
    }
}

fn door(here: &Place, matrix: Option<DAffine3>, there: &Place) -> Door {
    let link = Link {
        kind: LinkKind::Seamless,
        space_id: "there".into(),
        url: None,
        connector_id: Some("door".to_owned()),
        transform: matrix.map(|matrix| DMat4::from(matrix).to_cols_array()),
        label: None,
        scans: None,
    };
    Door::between(here, 0, &link, "there".into(), there).unwrap()
}

fn is_near(one: DVec3, other: DVec3) -> bool {
    one.distance(other) <= 1e-6 * (1.0 + one.length())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_splat_that_both_files_have_is_drawn_in_one_place(
        [source, target, matrix, viewer] in prop::array::uniform4(similarity()), opening in doorway(), splat in point(10.0),
    ) {
        let here = place(source, opening);
let there = place(target, opening);
let matrix = matrix.to_affine();
        let placement = viewer.to_affine() * door(&here, Some(matrix), &there).there_from_here.inverse();
        let from_here = (viewer.to_affine() * source.to_affine()).transform_point3(splat);
        let from_there = (placement * target.to_affine()).transform_point3(matrix.transform_point3(splat));
        prop_assert!(is_near(from_here, from_there), "{from_here}, {from_there}");
    }

    #[test]
    fn there_and_back_restores_a_placement_by_either_way_back(
        [source, target, matrix] in prop::array::uniform3(similarity()), opening in doorway(), before in motion(),
    ) {
        let here = place(source, opening);
let there = place(target, opening);
let matrix = matrix.to_affine();
        let out = door(&here, Some(matrix), &there);
        for back in [door(&there, Some(matrix.inverse()), &here), out.reversed("here".into())] {
            let after = carry(carry(before, out.there_from_here), back.there_from_here);
            prop_assert!(after.pose.position.distance(before.pose.position) < 1e-4);
            prop_assert!((back.there_from_here * out.there_from_here).matrix3.abs_diff_eq(Default::default(), 1e-9));
        }
    }

    #[test]
    fn a_visitor_keeps_their_speed_and_uprightness_through_any_link(link in similarity(), before in motion()) {
        let after = carry(before, link.to_affine());
        prop_assert!((after.velocity.length() - before.velocity.length()).abs() < 1e-9);
        prop_assert!((after.velocity.y - before.velocity.y).abs() < 1e-9 && after.pose.pitch == before.pose.pitch);
        prop_assert!((after.velocity.dot(after.pose.forward()) - before.velocity.dot(before.pose.forward())).abs() < 1e-9);
    }

    #[test]
    fn a_level_link_of_any_scale_keeps_the_heading_and_gives_it_back(link in similarity(), before in motion()) {
        let link = Transform { rotation: link.rotation * DVec3::Y, ..link }.to_affine();
        let after = carry(before, link);
let restored = carry(carry(before, link), link.inverse());
        prop_assert!(is_near(after.pose.gaze(), link.transform_vector3(before.pose.gaze()).normalize()));
        prop_assert!(is_near(restored.pose.gaze(), before.pose.gaze()) && is_near(restored.velocity, before.velocity));
    }

    #[test]
    fn connectors_laid_on_each_other_are_crossed_once_and_only_within_the_opening(
        [source, target] in prop::array::uniform2(similarity()), [near, far] in prop::array::uniform2(doorway()),
        across in -2.0..2.0_f64, start in 0.01..1.0_f64,
    ) {
        let out = door(&place(source, near), None, &place(target, far));
let body = Body::default();
        let feet = |depth: f64| out.aperture.space_from_own.transform_point3(DVec3::new(across, -1.1, depth));
        let strides = Vec::from_iter((0..60).map(|tick| feet(start - f64::from(tick) / 24.0)));
        let crossings = Vec::from_iter(strides.windows(2).filter(|pair| out.aperture.crossing(pair[0], pair[1], &body).is_some()));
        prop_assert_eq!(crossings.len(), usize::from(across.abs() <= out.aperture.half_size.x));
        prop_assert!(strides.windows(2).all(|pair| out.aperture.crossing(pair[1], pair[0], &body).is_none()));
        for pair in crossings {
            let [before, after] = [pair[0], pair[1]].map(|feet| out.there_from_here.transform_point3(feet));
            let arrival = enfilade_messages::passage::Aperture::of(&far);
            prop_assert!(arrival.local(after).z > 0.0 && is_near(arrival.local(after).with_z(0.0), DVec3::new(-across, -1.1, 0.0)));
            prop_assert!(out.reversed("here".into()).aperture.crossing(after, before + (before - after), &body).is_some());
        }
    }
}
