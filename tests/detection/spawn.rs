//! Where a visitor arrives, and where they can walk from there.

use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{DVec3, Vec3, vec3};
use serde_json::json;

use super::{Opened, Saved};
use crate::support::scene::{Interior, Material, Scanner, between};
use crate::support::{Product, events, outcomes, ply};

#[track_caller]
fn assert_indoors(opened: &Opened, interior: &Interior) {
    opened.assert_right(interior);
    let feet = opened.feet();
    let length = f32::from(interior.rooms) * (interior.room_size.x + 0.12);
    assert!((0.0..length).contains(&feet.x) && (0.0..interior.room_size.z).contains(&feet.z), "{feet}");
}

#[test]
fn the_spawn_is_not_on_the_lawn_under_the_window() {
    let interior = Interior { backdrop_depth: Some(6.0), ..Interior::plain(1) };
    let mut splats = Scanner::clean(1).capture(&interior.scene());
    splats.extend(sheet(vec3(-15.0, -6.0, 6.0), 40.0, 0.6, 0.9));
    assert_indoors(&Opened::splats(&splats, Saved::as_usual()), &interior);
}

#[test]
fn the_spawn_is_on_a_small_terrace_and_not_on_the_field_that_is_seen_from_it() {
    let terrace = sheet(vec3(-2.0, 0.0, -2.0), 4.0, 0.025, 0.95);
    let field = sheet(vec3(-12.0, -5.5, 3.0), 24.0, 0.11, 0.95);
    let file = ply::splats(&Saved::as_usual().apply(&Vec::from_iter(terrace.chain(field))), DVec3::ZERO);
    let opened = Opened::file(Product::new(), "scan.ply", &file, Saved::as_usual(), &["--up=-y", "--scale=1"]);
    opened.assert_right("terrace");
}

#[test]
fn the_spawn_is_not_on_fog_under_the_floor_or_on_the_roof() {
    let interior = Interior::plain(2);
    let mut splats = Scanner::clean(2).capture(&interior.scene());
    splats.extend(sheet(vec3(-4.0, -2.6, -5.0), 16.0, 0.3, 0.4));
    assert_indoors(&Opened::splats(&splats, Saved::as_usual()), &interior);
}

#[test]
fn the_spawn_is_not_on_a_table_that_is_larger_than_the_clear_floor() {
    let interior = Interior { rooms: 1, things_per_room: 0, ..Interior::plain(3) };
    let mut scene = interior.scene();
    scene.add_table(
        vec3(2.7, 0.0, 2.1),
        vec3(3.4, 0.75, 3.6),
        Default::default(),
        Material::matt(vec3(0.5, 0.3, 0.1), 1.0),
    );
    assert_indoors(&Opened::scene(&scene, Saved::as_usual()), &interior);
}

#[test]
fn the_first_view_is_of_the_furniture_and_not_of_a_blank_wall() {
    let interior = Interior { rooms: 1, things_per_room: 0, room_size: vec3(6.0, 2.7, 5.0), ..Interior::plain(4) };
    let random = &mut Rng::with_seed(4);
    for wall in [vec3(0.3, 0.0, 2.5), vec3(5.7, 0.0, 2.5)] {
        let mut scene = interior.scene();
        for _ in 0..30 {
            let centre = wall + vec3(0.0, between(random, 0.2..1.6), between(random, -1.2..1.2));
            scene.add_ball(
                centre,
                Vec3::splat(0.45),
                Material::matt(vec3(random.f32(), random.f32(), random.f32()), 0.8),
            );
        }
        let opened = Opened::scene(&scene, Saved::as_usual());
        let to_things = wall - opened.feet();
        assert!(to_things.length() > 1.8, "{}", opened.feet());
        assert!(opened.gaze().angle_between(to_things).to_degrees() < 35.0, "{} at {}", opened.gaze(), opened.feet());
    }
}

#[test]
fn the_floor_between_a_lidars_rings_can_be_walked() {
    let hall = Interior { rooms: 1, things_per_room: 8, room_size: vec3(16.0, 3.0, 10.0), ..Interior::plain(5) };
    let sensor = hall.middle_of(0);
    let sweep = Scanner::clean(5).sweep(&hall.scene(), sensor.with_y(1.6), 32, -30.0..12.0);
    let opened = Opened::points(&sweep, Saved::with_up(Vec3::Z));
    opened.assert_right(hall);

    let stops = [-6.5, 0.0, 6.5].map(|along| json!({ "goTo": opened.in_space(sensor + Vec3::X * along) }));
    let run = opened.product.walk("scan.ply", json!(stops), &[]);
    assert_eq!(outcomes(&run), ["arrived"; 3]);
    assert!(events(&run, "visitor:respawned").is_empty());
}

#[test]
fn go_to_passes_every_door_that_the_body_passes() {
    let product = Product::new();
    // The body is 0.5 m wide, and routes are searched on a lattice of 0.1 m that starts at the origin.
    for (width, outcome) in [(0.48, "unreachable"), (0.54, "arrived"), (0.58, "arrived"), (0.62, "arrived")] {
        for middle in [1.0, 1.03, 1.05, 1.08] {
            let jamb = |side: f64| ([middle + side * (width / 2.0 + 10.0), 1.5, 3.0], [20.0, 3.0, 0.3]);
            product.write_yard("yard.json", &[jamb(-1.0), jamb(1.0)]);
            let run = product.walk("yard.json", json!([{ "goTo": [-2, 0, 6] }]), &[]);
            assert_eq!(outcomes(&run), [outcome], "{width} m wide at {middle}");
        }
    }
}

#[test]
fn a_captured_door_that_is_as_wide_as_the_body_can_be_passed_and_a_slit_cannot() {
    for (width, outcome) in [(0.56, "arrived"), (0.3, "unreachable")] {
        let cells = (0..100_u8).flat_map(|x| (0..60_u8).map(move |y| vec3(f32::from(x) - 50.0, y.into(), 0.0) * 0.04));
        let wall = cells.map(|cell| Splat {
            position: cell.with_x(cell.x + (width / 2.0_f32).copysign(cell.x)),
            scale: vec3(0.04, 0.04, 0.03),
            opacity: 0.9,
            ..Splat::default()
        });
        let product = Product::new();
        let splats = Vec::from_iter(sheet(vec3(-2.0, 0.0, -2.0), 4.0, 0.04, 0.9).chain(wall));
        product.write("bath.ply", ply::splats(&splats, DVec3::ZERO));
        let layer = json!({ "splat": { "url": "bath.ply" }, "spawnPoint": { "position": [1, 0, -1] } });
        product.write("bath.json", json!({ "baseLayer": layer }).to_string());
        assert_eq!(outcomes(&product.walk("bath.json", json!([{ "goTo": [1, 1] }]), &[])), [outcome], "{width} m wide");
    }
}

/// A level square of splats from a corner.
fn sheet(corner: Vec3, side: f32, spacing: f32, opacity: f32) -> impl Iterator<Item = Splat> {
    let count = (side / spacing) as u16;
    (0..count).flat_map(move |x| {
        (0..count).map(move |z| Splat {
            position: corner + vec3(x.into(), 0.0, z.into()) * spacing,
            scale: vec3(spacing, 0.02, spacing),
            opacity,
            ..Splat::default()
        })
    })
}
