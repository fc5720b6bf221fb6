//! Triangles among splats, on every back end.

use std::sync::Arc;

use enfilade_messages::furnishing::Light;
use enfilade_messages::model::{Alpha, MapCoordinates, Material, Mesh, Model, Texture, Vertex, Wrap};
use enfilade_messages::splat::{Filter, Splat};
use enfilade_render::{Camera, Doorway, Frame, MeshInstance, Picture, PlacedLight, reference};
use glam::{DAffine3, DQuat, DVec3, UVec2, Vec2, Vec3, Vec4, dvec3};
use serde_json::json;

use super::square::{BACKENDS, Gltf, is_near};
use super::{count, hall, is_mostly, middle};
use crate::support::house::House;
use crate::support::stage::{assert_alike, house, instance, on_each_backend, through_the_door};
use crate::support::{Product, ply, read_picture};

fn mesh_instance(mesh: Mesh, material: Material, at: DVec3) -> MeshInstance {
    MeshInstance::new(Model::plain(mesh, material).unwrap().into(), DAffine3::from_translation(at))
}

fn pane(colour: Vec4, depth: f64) -> MeshInstance {
    let alpha = if colour.w < 1.0 { Alpha::Blend } else { Alpha::Opaque };
    mesh_instance(
        Mesh::rectangle(Vec2::ONE),
        Material::default().with_colour(colour).with_alpha(alpha).with_is_unlit(true).with_is_two_sided(true),
        DVec3::Z * depth,
    )
}

fn along_z() -> Camera {
    Camera::looking(DVec3::ZERO, DVec3::Z, DVec3::Y, 60.0, UVec2::new(65, 65))
}

/// What the binary draws of splats and of [panes](pane), each a colour and a depth, from the camera [`along_z`].
fn render_along_z(splats: &[Splat], panes: &[(Vec4, f64)], backend: &str) -> Picture {
    let product = Product::new();
    product.write("a.ply", ply::splats(splats, DVec3::ZERO));
    let mut objects = Vec::new();
    for (colour, depth) in panes {
        let url = format!("{depth}.gltf");
        let material = json!({
            "pbrMetallicRoughness": { "baseColorFactor": colour },
            "alphaMode": if colour.w < 1.0 { "BLEND" } else { "OPAQUE" },
            "doubleSided": true,
            "extensions": { "KHR_materials_unlit": {} },
        });
        Gltf::new(material).write(&product, &url);
        objects.push(json!({ "type": "model", "url": url, "transform": { "position": [0, 0, depth] } }));
    }
    let mut space = hall(objects.into());
    space["baseLayer"]["splat"] = json!({ "url": "a.ply" });
    space["baseLayer"]["lighting"] = json!({ "sun": { "shadows": false } });
    product.write("hall.json", space.to_string());
    let camera = ["--eye=0,0,0", "--target=0,0,1", "--fov=60", "--size=65x65"];
    product.run(&[&["render", "hall.json", "-o", "a.png", "--backend", backend], &camera[..]].concat()).succeeded();
    read_picture(product.path("a.png"))
}

#[test]
fn a_mesh_is_sorted_in_among_splats_whether_it_is_solid_or_sheer() {
    let haze = |depth, colour| Splat {
        position: Vec3::Z * depth,
        scale: Vec3::splat(2.0),
        opacity: 0.5,
        dc: Splat::dc_of(colour),
        ..Splat::default()
    };
    let hazes = [haze(2.0, Vec3::X), haze(4.0, Vec3::Z)];
    let splats = instance(&hazes, 0, Filter::Classic);
    let solid = Vec4::new(0.0, 1.0, 0.0, 1.0);
    let sheer = Vec4::new(0.0, 1.0, 0.0, 0.5);
    let white_sheer = Vec4::ONE.with_w(0.5);
    let cases = [
        (vec![(solid, 1.0)], [0, 255, 0]),
        (vec![(solid, 3.0)], [128, 128, 0]),
        (vec![(solid, 5.0)], [128, 64, 64]),
        (vec![(sheer, 3.0)], [128, 64, 32]),
        (vec![(sheer, 1.0), (Vec4::ONE, 3.0)], [128, 191, 64]),
        (vec![(sheer, 1.0), (white_sheer, 3.0)], [96, 159, 48]),
        (vec![(white_sheer, 5.0), (sheer, 1.0), (sheer, 3.0)], [72, 167, 24]),
    ];
    let check = |backend: &str, picture: Picture, expected: [u8; 3]| {
        assert!(is_near(middle(&picture), expected, 2), "{backend}: {:?}, not {expected:?}", middle(&picture));
    };
    for backend in BACKENDS {
        for (panes, expected) in &cases {
            check(backend, render_along_z(&hazes, panes, backend), *expected);
        }
    }
    on_each_backend(|backend, draw| {
        for (panes, expected) in &cases {
            let mesh_instances = Vec::from_iter(panes.iter().map(|&(colour, depth)| pane(colour, depth)));
            check(backend, draw(&Frame { mesh_instances, ..Frame::new(along_z(), [splats.clone()]) }), *expected);
        }
    });
    let depth =
        reference::draw(&Frame { mesh_instances: vec![pane(solid, 1.5)], ..Frame::new(along_z(), [splats]) }).depth;
    assert!((depth[depth.len() / 2] - 1.5).abs() < 1e-3);
}

#[test]
fn a_mesh_beyond_a_doorway_is_seen_only_through_it() {
    let scene_from_opening = DAffine3::from_scale_rotation_translation(
        dvec3(0.2, 0.2, 1.0),
        DQuat::from_rotation_y(std::f64::consts::PI),
        DVec3::Z,
    );
    let [near, far] = [(Vec4::new(1.0, 0.0, 0.0, 1.0), None), (Vec4::new(0.0, 1.0, 0.0, 1.0), Some(0))]
        .map(|(colour, seen_through)| MeshInstance { seen_through, ..pane(colour, 1.5) });
    let doorways = vec![Doorway { seen_through: None, scene_from_opening, door_plug_depths: [0.0; 2] }];
    let frame = Frame { mesh_instances: vec![near, far], doorways, ..Frame::new(along_z(), None) };
    // The opening is 23 pixels wide, and each pane 37.
    on_each_backend(|backend, draw| {
        let picture = draw(&frame);
        assert_eq!(
            [[0, 255, 0], [255, 0, 0]].map(|colour| count(&picture, |pixel| pixel == colour)),
            [23 * 23, 37 * 37 - 23 * 23],
            "{backend}"
        );
    });
}

#[test]
fn every_sort_of_material_is_drawn_alike() {
    let checks = |[a, b]: [[u8; 4]; 2]| {
        Some(Arc::new(
            Texture::new(
                UVec2::splat(32),
                (0..1024).map(|at| if (at / 4 + at / 128) % 2 == 0 { a } else { b }).collect(),
            )
            .with_levels(),
        ))
    };
    let plain = Material::default().with_colour(Vec4::new(0.9, 0.5, 0.2, 1.0));
    let materials = [
        plain.clone().with_metallic(1.0).with_roughness(0.3).with_surface_map(checks([[255; 4], [0, 120, 0, 255]])),
        plain.clone().with_normal_map(checks([[190, 128, 240, 255], [128, 60, 240, 255]])),
        plain.clone().with_colour_map(checks([[255; 4], [0; 4]])).with_alpha(Alpha::Mask(0.5)).with_is_two_sided(true),
        plain.clone().with_colour(Vec4::new(0.1, 0.3, 1.0, 0.5)).with_alpha(Alpha::Blend),
        plain.clone().with_emission(Vec3::Y).with_emission_map(checks([[200; 4], [0; 4]])),
    ];
    let mut frame = through_the_door(vec![instance(&house(), 0, Filter::Classic)]);
    for (index, material) in (0..).zip(materials) {
        let mut ball = mesh_instance(Mesh::ball(24), material, dvec3(-1.5, 1.1, 0.5 * f64::from(index) - 0.8));
        ball.scene_from_model.matrix3 *=
            glam::DMat3::from_diagonal(dvec3(0.45, 0.6, if index % 2 == 0 { 0.45 } else { -0.45 }));
        frame.mesh_instances.push(ball);
    }
    frame.mesh_instances.push(mesh_instance(Mesh::cuboid(Vec3::new(9.0, 0.1, 2.5)), plain, dvec3(-1.5, 0.7, 0.2)));
    frame.lights.push(PlacedLight {
        light: Light::default(),
        scene_from_light: DAffine3::from_translation(dvec3(-2.5, 2.0, 1.5)),
        seen_through: None,
    });
    let expected = reference::draw(&frame).picture;
    on_each_backend(|backend, draw| assert_alike(backend, &draw(&frame), &expected, 36.0));
}

#[test]
fn an_object_casts_a_shadow_on_a_captured_floor_unless_shadows_are_off() {
    let ball = json!({ "type": "shape", "shape": "ball", "transform": { "position": [-2.5, 1, -1], "scale": 0.7 } });
    let product = Product::new();
    product.write(
        "house.ply",
        ply::splats(&House { spacing: 0.06, floaters: 0, ..House::random(0) }.splats(), DVec3::ZERO),
    );
    let floor = |shadows: bool, backend| -> Picture {
        let mut space = hall(json!([ball]));
        space["baseLayer"] = json!({ "splat": { "url": "house.ply" }, "lighting": { "sun": { "direction": [0, -1, 0], "shadows": shadows } } });
        product.write("hall.json", space.to_string());
        product.glance(&["--eye=-2.5,1.2,0.4", "--target=-2.5,0,-1", "--backend", backend])
    };
    for backend in ["cpu", "gpu"] {
        let lit = floor(false, backend);
        let shaded = floor(true, backend);
        let share = f32::from(middle(&shaded)[0]) / f32::from(middle(&lit)[0]);
        assert!((share - 0.55).abs() < 0.03 && lit.pixels.last() == shaded.pixels.last(), "{backend}: {share}");
    }
}

#[test]
fn a_sky_of_one_huge_splat_is_drawn_at_its_size() {
    for scale in [3e3, 1e4, 1e6] {
        let sky = Splat {
            position: Vec3::Z * 5.0 * scale,
            scale: Vec3::splat(scale),
            opacity: 0.9,
            dc: Splat::dc_of(Vec3::ONE),
            ..Splat::default()
        };
        let frame = Frame::new(along_z(), [instance(&[sky], 0, Filter::Classic)]);
        // One sigma is 11.26 pixels.
        let expected = 255.0 * 0.9 * (-0.5 * (11.0_f32 / 11.26).powi(2)).exp();
        let check = |backend: &str, picture: Picture| {
            let found = picture.pixels[32 * 65 + 43][0];
            assert!((f32::from(found) - expected).abs() < 4.0, "{backend} at {scale}: {found}, not {expected}");
        };
        for backend in BACKENDS {
            check(backend, render_along_z(&[sky], &[], backend));
        }
        on_each_backend(|backend, draw| check(backend, draw(&frame)));
    }
}

#[test]
fn a_map_is_repeated_clamped_or_mirrored_along_each_axis() {
    let red = [255, 0, 0, 255];
    let green = [0, 255, 0, 255];
    let blue = [0, 0, 255, 255];
    let white = [255; 4];
    let map = Arc::new(Texture::new(UVec2::splat(2), vec![red, green, blue, white]));
    let cases = [
        ([Wrap::Repeat; 2], [1.25, 1.75], blue),
        ([Wrap::Clamp, Wrap::Repeat], [1.25, 1.25], green),
        ([Wrap::Repeat, Wrap::Mirror], [1.25, 1.75], red),
        ([Wrap::Mirror, Wrap::Clamp], [-0.75, 1.25], white),
    ];
    let product = Product::new();
    let texels = image::RgbaImage::from_raw(2, 2, [red, green, blue, white].concat()).unwrap();
    texels.save(product.path("a.png")).unwrap();
    for (wrap, uv, expected) in cases {
        let [wrap_s, wrap_t] = wrap.map(|wrap| match wrap {
            Wrap::Repeat => 10497,
            Wrap::Clamp => 33071,
            Wrap::Mirror => 33648,
        });
        let mut gltf = Gltf::unlit_with_map("a.png");
        gltf.document["samplers"] = json!([{ "wrapS": wrap_s, "wrapT": wrap_t }]);
        gltf.set_attribute("TEXCOORD_0", &[uv; 4]);
        for picture in gltf.pictures(&product) {
            assert_eq!(middle(&picture), expected[..3], "{wrap:?}");
        }
    }
    on_each_backend(|backend, draw| {
        for (wrap, uv, expected) in cases {
            let square = Mesh::rectangle(Vec2::ONE);
            let vertices = square.vertices().iter().map(|it| Vertex::new(it.position, it.normal, uv.into()));
            let mesh = Mesh::new(vertices.collect(), square.triangles().to_vec()).unwrap();
            let plain = Material::default().with_is_unlit(true).with_is_two_sided(true);
            let mesh_instances =
                vec![mesh_instance(mesh, plain.with_colour_map(Some(map.clone())).with_wrap(wrap), DVec3::Z)];
            let found = middle(&draw(&Frame { mesh_instances, ..Frame::new(along_z(), []) }));
            assert_eq!(found, expected[..3], "{backend}: {wrap:?}");
        }
    });
}

#[test]
fn a_map_has_its_own_coordinates_and_transform() {
    let map = Arc::new(Texture::new(UVec2::new(2, 1), vec![[255, 0, 0, 255], [0, 255, 0, 255]]));
    let glowing = Material::default().with_colour(Vec4::W).with_emission(Vec3::ONE).with_emission_map(Some(map));
    on_each_backend(|backend, draw| {
        // The rectangle's middle is at 0.5 in its first coordinates, and at 0 in its second.
        for (uses_second_uv, shift, channel) in [(false, -0.25, 0), (false, 0.25, 1), (true, 0.25, 0), (true, 0.75, 1)]
        {
            let map_from_uv = glam::Affine2::from_translation(Vec2::X * shift);
            let moved = glowing.clone().with_emission_map_coordinates(MapCoordinates {
                uses_second_uv,
                map_from_uv,
                wrap: None,
            });
            let mesh_instances =
                vec![mesh_instance(Mesh::rectangle(Vec2::ONE), moved.with_is_two_sided(true), DVec3::Z)];
            let found = middle(&draw(&Frame { mesh_instances, ..Frame::new(along_z(), []) }));
            assert!(is_mostly(channel, found), "{backend}: {found:?}");
        }
    });
}

#[test]
fn an_occlusion_map_dims_ambient_light_and_has_its_own_wrap() {
    let map = Arc::new(Texture::new(UVec2::new(2, 1), vec![[0, 0, 0, 255], [255; 4]]));
    let map_from_uv = glam::Affine2::from_translation(Vec2::X * 0.75);
    on_each_backend(|backend, draw| {
        let mut brightness = |wrap: Wrap, strength: f32| {
            let coordinates = MapCoordinates { uses_second_uv: false, map_from_uv, wrap: Some([wrap; 2]) };
            let material = Material::default()
                .with_colour(Vec4::new(0.3, 0.3, 0.3, 1.0))
                .with_occlusion_map(Some(map.clone()))
                .with_occlusion_map_coordinates(coordinates)
                .with_occlusion_strength(strength)
                .with_is_two_sided(true);
            let mesh_instances = vec![mesh_instance(Mesh::rectangle(Vec2::ONE), material, DVec3::Z)];
            middle(&draw(&Frame { mesh_instances, ..Frame::new(along_z(), []) }))[0]
        };
        let open = brightness(Wrap::Clamp, 1.0);
        assert_eq!(brightness(Wrap::Repeat, 0.0), open, "{backend}");
        assert!(brightness(Wrap::Repeat, 1.0) + 20 < open, "{backend}");
    });
}
