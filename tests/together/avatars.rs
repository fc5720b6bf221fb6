//! How avatars are drawn.

use enfilade_assets::Library;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::company::Figure;
use enfilade_messages::definition::Target;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::realm::Realm;
use enfilade_messages::splat::Filter;
use enfilade_render::{Avatar, CpuRenderer, Frame, Instance, Placed, reference};
use glam::{DAffine3, dvec3};

use crate::support::stage::{assert_alike, cloud, house, on_each_backend, through_the_door};

/// A house with levels of detail, and so many people in it who are going at this speed.
fn with_avatars(count: u32, speed: f64, secs: f64) -> Frame {
    let lod_tree = Library::default().with_levels(cloud(&house(), 0, Filter::Classic), &|_| Ok(())).unwrap();
    let mut frame = through_the_door(vec![Instance::new(lod_tree.into(), DAffine3::IDENTITY)]);
    frame.spaces.push(Placed {
        space: "house".into(),
        place: None,
        scene_from_space: DAffine3::IDENTITY,
        seen_through: None,
    });
    let avatar = |id: u32| {
        let position = dvec3(-1.2 + 0.2 * f64::from(id / 10), 0.0, -1.0 + 0.2 * f64::from(id % 10));
        let pose = Pose::new(position, 40.0 * f64::from(id), 0.0);
        let mut figure = Figure::new(VisitorId(id), "house".into(), pose);
        figure.speed = speed;
        Avatar { figure, is_guide: id == 0, eye_height: 1.2, model: None }
    };
    let realm = Realm::new(1, Atlas::new(Target::default(), String::new(), "house".into(), Vec::new()));
    frame.with_avatars(&realm, (0..count).map(avatar), secs)
}

#[test]
fn every_back_end_draws_them_alike_and_only_one_who_walks_is_animated() {
    let frame = with_avatars(8, 2.5, 0.3);
    let expected = reference::draw(&frame).picture;
    on_each_backend(|name, draw| assert_alike(name, &draw(&frame), &expected, 45.0));
    let mut renderer = CpuRenderer::new().unwrap();
    let [walking, standing] =
        [2.5, 0.0].map(|speed| [0.3, 0.6].map(|secs| renderer.picture(&with_avatars(8, speed, secs))));
    assert!(walking[0].psnr(&walking[1]) < 30.0 && standing[0] == standing[1]);
}

#[test]
fn a_crowd_takes_nothing_from_a_captures_budget() {
    let mut renderer = CpuRenderer::new().unwrap();
    let [alone, crowded] =
        [0, 50].map(|count| renderer.picture(&Frame { budget: Some(3000), ..with_avatars(count, 0.0, 0.0) }));
    let over_their_heads = ..40 * alone.size.x as usize;
    assert!(alone.pixels[over_their_heads] == crowded.pixels[over_their_heads] && alone.psnr(&crowded) < 25.0);
}
