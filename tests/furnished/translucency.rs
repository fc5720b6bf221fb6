//! Many translucent surfaces, one behind another, with splats between them.

use enfilade_messages::model::{Alpha, Material, Mesh, Model};
use enfilade_messages::splat::{Filter, Splat};
use enfilade_render::{Backend, Camera, Frame, Gpu, MeshInstance, Picture, Renderer};
use glam::{DAffine3, DVec3, Quat, UVec2, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::{furnished, hall};
use crate::support::stage::{gpu, instance};
use crate::support::{Product, ply, read_picture};

/// Each channel is 0 or 1, so these are the same in linear light as in sRGB.
const COLOURS: [Vec3; 6] =
    [Vec3::X, Vec3::Y, Vec3::Z, Vec3::new(1.0, 1.0, 0.0), Vec3::new(0.0, 1.0, 1.0), Vec3::new(1.0, 0.0, 1.0)];

/// A pane, or a splat so wide that it is even, which crosses the Z axis at a depth and fills the picture.
#[derive(Clone, Copy)]
struct Sheet {
    depth: f32,
    /// The colour and the opacity.
    colour: Vec4,
}

impl Sheet {
    fn new(depth: f32, colour: usize, opacity: f32) -> Self {
        Self { depth, colour: COLOURS[colour % COLOURS.len()].extend(opacity) }
    }

    fn splat(&self) -> Splat {
        Splat {
            position: Vec3::Z * self.depth,
            scale: Vec3::new(2.0, 2.0, 0.001) * self.depth,
            opacity: self.colour.w,
            dc: Splat::dc_of(self.colour.truncate()),
            ..Splat::default()
        }
    }

    /// The corners of the pane's two triangles, when it is turned by `yaw` radians and its side is `size` times its
    /// depth.
    fn corners(&self, yaw: f32, size: f32) -> [Vec3; 6] {
        let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
        corners.map(|[x, y]| (Quat::from_rotation_y(yaw) * Vec3::new(x, y, 0.0) * size + Vec3::Z) * self.depth)
    }
}

/// `count` panes that are `gap` metres apart, and a splat half way behind each.
fn stack(count: usize, gap: f32, opacity: f32) -> [Vec<Sheet>; 2] {
    [(0.0, 0), (0.5, 2)].map(|(offset, first_colour)| {
        let sheet = |index| Sheet::new(2.0 + gap * (index as f32 + offset), first_colour + index, opacity);
        (0..count).map(sheet).collect()
    })
}

/// Composites sheets over black. Of two at one depth, the later is in front.
fn colour_through(sheets: &[Sheet]) -> Vec3 {
    let mut sheets = sheets.to_vec();
    sheets.sort_by(|a, b| b.depth.total_cmp(&a.depth));
    sheets.iter().fold(Vec3::ZERO, |under, sheet| under.lerp(sheet.colour.truncate(), sheet.colour.w)) * 255.0
}

/// Writes panes as one unlit mesh, in the order given, and returns its object. No two of the panes are of one size.
fn write_panes(product: &Product, name: &str, panes: &[Sheet], yaw: f32) -> Value {
    let mut numbers = Vec::new();
    for (index, pane) in panes.iter().enumerate() {
        for corner in pane.corners(yaw, 1.0 + 0.013 * index as f32 + 0.1 * pane.colour.x) {
            numbers.extend(corner.to_array());
            numbers.extend(pane.colour.to_array());
        }
    }
    product.write(&format!("{name}.bin"), Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())));
    let accessor = |offset: u8, kind: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 6 * panes.len(), "type": kind });
    let alpha_mode = if panes[0].colour.w < 1.0 { "BLEND" } else { "OPAQUE" };
    let document = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "COLOR_0": 1 }, "material": 0 }] }],
        "materials": [{ "alphaMode": alpha_mode, "doubleSided": true, "extensions": { "KHR_materials_unlit": {} } }],
        "accessors": [accessor(0, "VEC3"), accessor(12, "VEC4")],
        "bufferViews": [{ "byteLength": 4 * numbers.len(), "byteStride": 28 }],
        "buffers": [{ "uri": format!("{name}.bin") }],
    });
    product.write(&format!("{name}.gltf"), document.to_string());
    json!({ "type": "model", "url": format!("{name}.gltf") })
}

/// Renders meshes of panes among splats on every back end, and checks each pixel of a narrow view along the Z axis.
/// The seams between the panes' triangles cross that view.
#[track_caller]
fn check(meshes: &[&[Sheet]], splats: &[Sheet], yaw: f32) {
    let product = furnished(json!([]));
    let write = |(index, panes): (usize, &&[Sheet])| write_panes(&product, &format!("panes{index}"), panes, yaw);
    let mut objects = Vec::from_iter(meshes.iter().enumerate().map(write));
    if !splats.is_empty() {
        product.write("haze.ply", ply::splats(&Vec::from_iter(splats.iter().map(Sheet::splat)), DVec3::ZERO));
        objects.push(json!({ "type": "splat", "url": "haze.ply" }));
    }
    product.write("hall.json", hall(objects.into()).to_string());
    let expected = colour_through(&[&meshes.concat(), splats].concat());
    for backend in ["cpu", "gpu", "reference"] {
        let view = ["--eye=0,0,0", "--target=0,0,1", "--fov=5", "--size=48x40", "--backend", backend];
        product.run(&[&["render", "hall.json", "-o", "panes.png"], &view[..]].concat()).succeeded();
        assert_even(backend, &read_picture(product.path("panes.png")), expected);
    }
}

fn is_near(pixel: [u8; 3], expected: Vec3) -> bool {
    Vec3::from(pixel.map(f32::from)).abs_diff_eq(expected, 2.0)
}

#[track_caller]
fn assert_even(what: &str, picture: &Picture, expected: Vec3) {
    for (index, found) in picture.pixels.iter().enumerate() {
        assert!(is_near(*found, expected), "{what}: pixel {index} is {found:?}, not {expected}");
    }
}

/// The panes in an order that is neither front to back nor back to front.
fn shuffled(panes: &[Sheet]) -> Vec<Sheet> {
    let mut panes = panes.to_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut panes);
    panes
}

#[test]
fn splats_show_between_eight_panes_that_are_separate_objects() {
    let [panes, splats] = stack(8, 0.5, 0.15);
    check(&Vec::from_iter(shuffled(&panes).chunks(1)), &splats, 0.0);
}

#[test]
fn splats_show_between_eight_panes_of_one_mesh_in_any_order() {
    let [panes, splats] = stack(8, 0.5, 0.15);
    check(&[&panes], &splats, 0.0);
    check(&[&shuffled(&panes)], &splats, 0.5);
}

#[test]
fn a_hundred_faint_panes_are_each_in_their_place() {
    let [panes, _] = stack(100, 0.05, 0.02);
    // The splats hide the last ten panes, and are tinted by all the others.
    let wall = [6.47, 6.475, 6.48].map(|depth| Sheet::new(depth, 3, 0.9));
    check(&[&shuffled(&panes)], &wall, 0.0);
}

#[test]
fn panes_that_leave_no_light_hide_what_is_behind_them() {
    let [panes, splats] = stack(30, 0.2, 0.6);
    check(&[&shuffled(&panes)], &splats, 0.0);
}

#[test]
fn panes_two_millimetres_apart_are_blended_in_order() {
    let [panes, splats] = stack(4, 0.002, 0.5);
    check(&[&panes], &splats, 0.0);
    check(&[&shuffled(&panes)], &[], 1.0);
}

#[test]
fn of_coplanar_panes_the_later_is_in_front_and_both_show_on_a_wall() {
    let wall = Sheet::new(2.0, 2, 1.0);
    let panes = [Sheet::new(2.0, 0, 0.5), Sheet::new(2.0, 1, 0.5)];
    check(&[&panes], &[], 1.0);
    check(&[&[wall], &panes[..1], &panes[1..]], &[], 0.0);
}

#[test]
fn a_wall_among_the_panes_hides_those_behind_it() {
    let [panes, splats] = stack(8, 0.5, 0.15);
    check(&[&shuffled(&panes), &[Sheet::new(4.6, 4, 1.0)]], &splats, 0.0);
}

/// Twelve panes among splats. All but the first four cover only the top or the bottom of the picture.
fn uneven_frame() -> Frame {
    let [panes, splats] = stack(12, 0.5, 0.15);
    let camera = Camera::looking(DVec3::ZERO, DVec3::Z, DVec3::Y, 5.0, UVec2::new(64, 61));
    let mut frame =
        Frame::new(camera, [instance(&Vec::from_iter(splats.iter().map(Sheet::splat)), 0, Filter::Classic)]);
    for (index, pane) in panes.iter().enumerate() {
        let material = Material::default().with_colour(pane.colour).with_alpha(Alpha::Blend).with_is_two_sided(true);
        let model = Model::plain(Mesh::rectangle(Vec2::splat(2.0)), material).unwrap();
        let height = if index < 4 { 0.0 } else { [1.05, 0.95, -1.1][index % 3] };
        let position = DVec3::new(0.0, height, pane.depth.into());
        frame.mesh_instances.push(MeshInstance::new(model.into(), DAffine3::from_translation(position)));
    }
    frame
}

/// A device whose storage bindings hold so few fragments that [`uneven_frame`] takes several bands.
fn small_gpu() -> Gpu {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 128 << 10, ..wgpu::Limits::default() };
    pollster::block_on(Gpu::with_limits(limits, gpu().adapter)).unwrap()
}

#[test]
fn more_fragments_than_a_binding_holds_render_the_same() {
    let frame = uneven_frame();
    let picture = |gpu: &Gpu, backend| Renderer::with_backend(gpu, backend).unwrap().picture(&frame).unwrap();
    let whole = picture(&gpu(), Backend::Gpu);
    assert!(picture(&small_gpu(), Backend::Gpu) == whole);
    assert!(whole.psnr(&picture(&gpu(), Backend::Cpu)) > 45.0);
}

#[test]
fn a_frame_counts_as_drawn_only_once_every_pane_has_had_room() {
    let frame = uneven_frame();
    for gpu in [gpu(), small_gpu()] {
        let mut renderer = Renderer::with_backend(&gpu, Backend::Gpu).unwrap();
        let target = renderer.target(frame.camera.size).unwrap();
        renderer.hold(frame.clouds(), usize::MAX);
        let mut draws = 0;
        while !renderer.has_drawn(&frame) && draws < 10 {
            renderer.draw(&frame, &target, Renderer::PICTURE_FORMAT);
            gpu.wait().unwrap();
            draws += 1;
        }
        assert!((2..=3).contains(&draws), "{draws}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_window_at_rest_comes_to_show_every_pane() {
    use crate::support::desktop::Desktop;

    let [mut panes, _] = stack(7, 0.5, 0.15);
    panes.push(Sheet::new(6.0, 4, 0.9));
    let wall = [Sheet::new(7.0, 0, 1.0)];
    let product = furnished(json!([]));
    let mut objects = [write_panes(&product, "panes", &panes, 0.0), write_panes(&product, "wall", &wall, 0.0)];
    for object in &mut objects {
        object["transform"] = json!({ "position": [0, 1.6, 0], "scale": [3, 3, 1] });
    }
    product.write("hall.json", hall(json!(objects)).to_string());
    let expected = colour_through(&[&panes[..], &wall].concat());
    let args = ["hall.json", "--backend", "gpu", "--set", "graphics.governor=false"];
    let mut desktop = Desktop::show(product, "us", &args, "hall");
    desktop.until("every pane", || {
        let picture = desktop.glimpse();
        (10 * super::count(&picture, |pixel| is_near(pixel, expected)) > 9 * picture.pixels.len()).then_some(())
    });
    desktop.close();
}
