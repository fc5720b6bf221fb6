//! One suite for both back ends: whatever a frame can hold, against the reference.

use enfilade_messages::splat::{Filter, Splat};
use enfilade_render::{Camera, CpuRenderer, Doorway, Frame, Instance, Reveal, reference};
use glam::{DAffine3, DQuat, DVec3, Quat, UVec2, Vec2, Vec3, dvec3};

use crate::support::house::{any_rotation, moved};
use crate::support::stage::{assert_alike, house, instance, on_each_backend, through_the_door};

/// Each back end must draw each frame as the reference does.
fn check(frames: &[(impl AsRef<str>, Frame)], least_db: f64) {
    let expected = Vec::from_iter(frames.iter().map(|(_, frame)| reference::draw(frame).picture));
    on_each_backend(|backend, draw| {
        for ((what, frame), expected) in frames.iter().zip(&expected) {
            assert_alike(&format!("{} by {backend}", what.as_ref()), &draw(frame), expected, least_db);
        }
    });
}

fn psnr(frame: &Frame, other: &Frame) -> f64 {
    reference::draw(frame).picture.psnr(&reference::draw(other).picture)
}

#[test]
fn every_degree_filter_and_placement() {
    let mut random = fastrand::Rng::with_seed(1);
    let cases = [
        (0, Filter::Antialiased, DVec3::ONE),
        (1, Filter::Classic, dvec3(-1.0, 1.0, 1.0)),
        (2, Filter::Antialiased, dvec3(1.5, 0.8, 1.0)),
        (3, Filter::Classic, DVec3::splat(0.6)),
        (4, Filter::Classic, DVec3::ONE),
    ];
    let frames = cases.map(|(degree, filter, stretch)| {
        let turn = any_rotation(&mut random).as_dquat();
        let scene_from_file = DAffine3::from_scale_rotation_translation(stretch, turn, dvec3(-2.0, 1.0, 0.0));
        let mut frame = through_the_door(vec![Instance { scene_from_file, ..instance(&house(), degree, filter) }]);
        frame.camera.centre += Vec2::new(random.f32(), random.f32()) * 90.0;
        (format!("degree {degree}"), frame)
    });
    check(&frames, 50.0);
}

#[test]
fn needles_giants_specks_and_opaque_cores_in_pictures_of_any_size() {
    let mut random = fastrand::Rng::with_seed(2);
    let frames = [(1, 1), (3, 70), (33, 31), (257, 65), (530, 9), (300, 200)].map(|(width, height)| {
        let mut splat = |_| {
            let rotation = any_rotation(&mut random);
            let mut vector = || Vec3::new(random.f32(), random.f32(), random.f32());
            let position = (vector() - 0.5) * 6.0 + Vec3::Z * 3.0;
            let scale = (vector() * 9.0 - 9.5).exp();
            Splat { position, scale, rotation, opacity: 4.0 * vector().x.powi(6), dc: Splat::dc_of(vector() * 1.3) }
        };
        let splats = Vec::from_iter((0..3001).map(&mut splat));
        let camera = Camera::looking(DVec3::ZERO, DVec3::Z, DVec3::Y, 60.0, UVec2::new(width, height));
        let camera = Camera { focal: Vec2::splat(200.0), ..camera };
        (format!("{width}x{height}"), Frame::new(camera, [instance(&splats, 0, Filter::Classic)]))
    });
    check(&frames, 44.0);
}

#[test]
fn a_reveal_starts_as_points_and_ends_as_the_picture() {
    for filter in [Filter::Classic, Filter::Antialiased] {
        let whole = through_the_door(vec![instance(&house(), 0, filter)]);
        let centre = whole.camera.scene_from_camera.translation;
        let frames = [0.0, 4.0, 1e9].map(|radius| {
            (format!("a wave of {radius} m"), Frame { reveal: Some(Reveal { centre, radius }), ..whole.clone() })
        });
        check(&frames, 45.0);
        let likenesses = frames.map(|(_, frame)| psnr(&frame, &whole));
        assert!(likenesses[0] < 20.0 && likenesses.is_sorted() && likenesses[2] > 60.0, "{likenesses:?}");
    }
}

#[test]
fn doorways_side_by_side_and_within_each_other() {
    let doorway = |seen_through, position: DVec3, yaw: f64, door_plug_depths| {
        let size = dvec3(0.4, 0.8, 1.0);
        let turn = DQuat::from_rotation_y(yaw);
        Doorway {
            seen_through,
            scene_from_opening: DAffine3::from_scale_rotation_translation(size, turn, position),
            door_plug_depths,
        }
    };
    let house = instance(&house(), 0, Filter::Classic);
    let copy = |seen_through: Option<usize>| {
        let turn = DAffine3::from_rotation_y(seen_through.map_or(0.0, |index| 1.0 + index as f64));
        Instance { seen_through, scene_from_file: turn, ..house.clone() }
    };
    let doorways = vec![
        doorway(None, dvec3(-1.5, 1.2, 0.7), -1.6, [0.0; 2]),
        doorway(None, dvec3(-1.2, 1.2, -0.4), -1.2, [0.3, 0.4]),
        doorway(Some(0), dvec3(-0.7, 1.0, 1.1), -1.5, [0.0; 2]),
    ];
    let frame = Frame { doorways, ..through_the_door([None, Some(0), Some(1), Some(2)].map(copy).into()) };
    for left_out in 1..4 {
        let mut less = frame.clone();
        less.instances.remove(left_out);
        assert!(psnr(&less, &frame) < 35.0, "view {left_out} does not show");
    }
    check(&[("three doorways", frame)], 45.0);
}

#[test]
fn a_clip_volume_hides_the_splats_outside_it() {
    let plain = through_the_door(vec![instance(&house(), 0, Filter::Classic)]);
    let mut clipped = plain.clone();
    let half_size = dvec3(2.0, 1.2, 3.0);
    let turn = DQuat::from_rotation_y(0.6);
    clipped.instances[0].scene_from_clip = Some(DAffine3::from_scale_rotation_translation(half_size, turn, DVec3::Y));
    assert!(psnr(&clipped, &plain) < 25.0);
    check(&[("a clip volume", clipped)], 45.0);
}

#[test]
fn a_scene_split_into_two_instances_renders_like_the_whole() {
    let splats = house();
    let whole = through_the_door(vec![instance(&splats, 0, Filter::Classic)]);
    // Interleaved, so that drawing one half and then the other would be wrong everywhere; and each in its own frame.
    let half = |first: usize, turn: Quat| {
        let splats = moved(&Vec::from_iter(splats.iter().skip(first).step_by(2).copied()), turn, 2.0, Vec3::X * 7.0);
        let file_from_scene =
            DAffine3::from_scale_rotation_translation(DVec3::splat(2.0), turn.as_dquat(), DVec3::X * 7.0);
        Instance { scene_from_file: file_from_scene.inverse(), ..instance(&splats, 0, Filter::Classic) }
    };
    let halves = through_the_door(vec![half(0, Quat::IDENTITY), half(1, Quat::from_rotation_z(2.0))]);
    on_each_backend(|backend, draw| {
        assert_alike(&format!("two instances by {backend}"), &draw(&halves), &draw(&whole), 45.0)
    });
}

#[test]
fn a_frame_gives_the_same_bytes_again_and_on_any_number_of_threads() {
    let frame = through_the_door(vec![instance(&house(), 2, Filter::Classic)]);
    let empty = Frame { background: Vec3::Y, ..through_the_door(Vec::new()) };
    on_each_backend(|backend, draw| {
        let first = draw(&frame);
        assert!(draw(&empty).pixels.iter().all(|pixel| *pixel == [0, 255, 0]) && draw(&frame) == first, "{backend}");
    });
    let [one, three, eight] = [1, 3, 8].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| CpuRenderer::new().unwrap()).picture(&frame)
    });
    assert!(one == three && one == eight);
}
