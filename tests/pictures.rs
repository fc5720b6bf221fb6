//! Pictures of real captures from both back ends, against other renderers' and against our own reference.
//!
//! Each comparison prints its figure; run with `--nocapture` to see them.

use enfilade_messages::splat::{Filter, Splat};
use enfilade_render::reference::Canvas;
use enfilade_render::{Camera, Picture};
use glam::{DAffine3, DVec3, Quat, UVec2, Vec3, dvec3};
use serde_json::Value;

use crate::support::house::{House, moved};
use crate::support::stage::assert_alike;
use crate::support::{Product, decode, ply, read_picture, sample, vector};

const BACKENDS: [&str; 2] = ["gpu", "cpu"];

/// A file drawn by the reference straight from its decoder, with nothing packed.
fn oracle(path: &str, camera: Camera) -> Picture {
    let (header, splats) = decode(path);
    let mut canvas = Canvas::new(camera);
    let mut add = canvas.instance(DAffine3::from_translation(header.origin), header.filter);
    for (splat, sh) in splats.iter() {
        add(splat, sh);
    }
    drop(add);
    canvas.finish(Vec3::ZERO).picture
}

/// One of the sample set's reference views.
struct View {
    scene: String,
    expected: String,
    values: Value,
}

impl View {
    fn all() -> Option<Vec<Self>> {
        let index: Value = serde_json::from_slice(&std::fs::read(sample("expected.json")?).unwrap()).unwrap();
        let view = |(name, values): (&String, &Value)| {
            Some(Self { scene: sample(values["scene"].as_str()?)?, expected: sample(name)?, values: values.clone() })
        };
        index["reference_images"].as_object()?.iter().map(view).collect()
    }

    /// What `render --raw` makes of `scene`, which is this view's moved by `offset`, and the camera that it used.
    fn render(&self, product: &Product, scene: &str, offset: DVec3, backend: &str) -> (Picture, Camera) {
        let [eye, target] = ["camera_position", "camera_target"].map(|key| vector(&self.values[key]) + offset);
        let up = vector(&self.values["camera_up"]);
        let size = serde_json::from_value::<UVec2>(self.values["size"].clone()).unwrap();
        let [fov, near] = ["vertical_fov_degrees", "near"].map(|key| self.values[key].as_f64().unwrap() as f32);
        let listed = |v: DVec3| format!("{},{},{}", v.x, v.y, v.z);
        let flags = format!(
            "--eye={} --target={} --up-vector={} --fov={fov} --near={near} --size={}x{} --backend={backend}",
            listed(eye),
            listed(target),
            listed(up),
            size.x,
            size.y
        );
        product
            .run(&Vec::from_iter(["render", scene, "--raw", "-o", "out.png"].into_iter().chain(flags.split(' '))))
            .succeeded();
        (read_picture(product.path("out.png")), Camera { near, ..Camera::looking(eye, target - eye, up, fov, size) })
    }
}

#[test]
fn real_captures_match_their_reference_pictures_and_our_own() {
    for (view, backend) in
        View::all().unwrap_or_default().iter().flat_map(|view| BACKENDS.map(|backend| (view, backend)))
    {
        let (picture, camera) = view.render(&Product::new(), &view.scene, DVec3::ZERO, backend);
        assert_alike(
            &format!("{} on the {backend} against ours", view.values["scene"]),
            &picture,
            &oracle(&view.scene, camera),
            45.0,
        );

        // Their renderer cuts each splat's tail short, which shows most at silhouettes; its figures are for the whole
        // frame, background included.
        let expected = read_picture(&view.expected);
        let covered =
            picture.pixels.iter().zip(&expected.pixels).filter(|(a, b)| **a != [0; 3] || **b != [0; 3]).count();
        let whole_frame = picture.psnr(&expected) + 10.0 * (picture.pixels.len() as f64 / covered as f64).log10();
        println!(
            "{} on the {backend} against theirs: {whole_frame:.1} dB ({:.1} over covered pixels)",
            view.values["scene"],
            picture.psnr(&expected)
        );
        assert!(whole_frame >= 42.0, "{}: {whole_frame:.1} dB", view.scene);
    }
}

#[test]
fn a_capture_a_kilometre_from_the_origin_is_as_sharp() {
    // The first two have no higher harmonics, so this file loses nothing of them.
    for view in View::all().unwrap_or_default().iter().take(2) {
        let product = Product::new();
        let splats = decode(&view.scene).1.splats().to_vec();
        let far = dvec3(1000.0, -1000.0, 1000.0);
        let survey = dvec3(512_345.678, 5_412_345.678, 312.5);
        for (file, offset) in [
            (ply::splats(&moved(&splats, Quat::IDENTITY, 1.0, far.as_vec3()), DVec3::ZERO), far),
            (ply::splats(&splats, survey), survey),
        ] {
            product.write("far.ply", file);
            let pictures = BACKENDS.map(|backend| view.render(&product, "far.ply", offset, backend));
            let expected = oracle(&product.path("far.ply").to_string_lossy(), pictures[0].1);
            for ((picture, _), backend) in pictures.iter().zip(BACKENDS) {
                assert_alike(
                    &format!("{} at {offset} on the {backend}", view.values["scene"]),
                    picture,
                    &expected,
                    45.0,
                );
            }
        }
    }
}

#[test]
fn our_reference_matches_gsplat() {
    for name in ["reference/gsplat-tiny.safetensors", "reference/gsplat-basic.safetensors"] {
        let Some(path) = sample(name) else { return };
        let bytes = std::fs::read(path).unwrap();
        let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
        let floats = |name| {
            Vec::from_iter(
                tensors.tensor(name).unwrap().data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)),
            )
        };
        let triples = |name| Vec::from_iter(floats(name).chunks(3).map(Vec3::from_slice));
        let size = UVec2::new(123, 82);
        let harmonics = triples("coeffs");
        let camera = Camera::looking(dvec3(0.123, 0.456, -8.0), DVec3::Z, DVec3::NEG_Y, 90.0, size);
        let mut canvas = Canvas::new(Camera { focal: glam::Vec2::splat(61.5), ..camera });
        for (index, sh) in harmonics.chunks(harmonics.len() / triples("means").len()).enumerate() {
            let [w, x, y, z] = floats("quats").as_chunks().0[index];
            let splat = Splat {
                position: triples("means")[index],
                scale: triples("scales")[index].exp(),
                rotation: Quat::from_xyzw(x, y, z, w).normalize(),
                opacity: 1.0 / (1.0 + (-floats("opacities")[index]).exp()),
                dc: sh[0],
            };
            canvas.instance(DAffine3::IDENTITY, Filter::Classic)(&splat, &sh[1..]);
        }
        let pixels =
            floats("out_img").chunks(4).map(|rgba| (Vec3::from_slice(rgba) * 255.0 + 0.5).as_u8vec3().into()).collect();
        let psnr = canvas.finish(Vec3::ZERO).picture.psnr(&Picture { size, pixels });
        assert!(psnr > 70.0, "{name}: {psnr:.1} dB");
    }
}

#[test]
fn depth_is_the_distance_to_the_wall_in_both_formats() {
    let product = Product::new();
    product.write(
        "house.ply",
        ply::splats(
            &House { noise: 0.003, floaters: 0, has_round_splats: false, ..House::random(5) }.splats(),
            DVec3::ZERO,
        ),
    );
    for depth in ["depth.npy", "depth.png"] {
        let view = ["--raw", "--eye=-2,1.5,-1", "--target=-9,1.5,-1", "--intrinsics=100,100,20,10", "--size=40x20"];
        product.run(&[&["render", "house.ply", "-o", "out.png", "--depth", depth], &view[..]].concat()).succeeded();
    }
    let bytes = product.read("depth.npy");
    let array = npyz::NpyFile::new(bytes.as_slice()).unwrap();
    assert_eq!(array.shape(), [20, 40]);
    let metres = array.into_vec::<f32>().unwrap();
    let millimetres = image::open(product.path("depth.png")).unwrap().into_luma16();
    assert!(metres.iter().all(|metres| (metres - 2.5).abs() < 0.02));
    assert!(
        metres
            .iter()
            .zip(millimetres.iter())
            .all(|(metres, millimetres)| (metres * 1000.0).round() == f32::from(*millimetres))
    );
}
