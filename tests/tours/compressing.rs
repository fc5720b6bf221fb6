//! The pictures and models that `enfilade pack` makes smaller.

use std::io::Cursor;

use image::{DynamicImage, ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::support::Product;
use crate::support::furnishing::hall;

/// Smooth colours with a little grain, as a photograph has.
fn photo(width: u32, height: u32, alpha: u8) -> RgbaImage {
    let mut random = fastrand::Rng::with_seed(0);
    RgbaImage::from_fn(width, height, |x, y| {
        let wave = |period: f32| (120.0 + 90.0 * (x as f32 / period).sin() * (y as f32 / 37.0).cos()) as u8;
        let [red, green, blue] = [23.0, 41.0, 67.0].map(|period| wave(period) + random.u8(..5));
        Rgba([red, green, blue, alpha])
    })
}

fn file(image: &RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let image = DynamicImage::from(image.clone());
    let image = if format == ImageFormat::Jpeg { image.into_rgb8().into() } else { image };
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn pixels(bytes: &[u8]) -> RgbaImage {
    image::load_from_memory(bytes).unwrap().into_rgba8()
}

fn psnr(a: &RgbaImage, b: &RgbaImage) -> f64 {
    let squared_error: f64 = a.iter().zip(b.iter()).map(|(&a, &b)| f64::from(a.abs_diff(b)).powi(2)).sum();
    10.0 * (255.0 * 255.0 * 0.75 * a.len() as f64 / squared_error).log10()
}

/// Packs a hall with one object, checks the site, and returns the path of the object's file.
fn pack(product: &Product, kind: &str, url: &str) -> String {
    product.write("hall.json", hall(json!([{ "type": kind, "url": url }])).to_string());
    product.run(&["pack", "hall.json", "-o", "site"]).succeeded();
    assert_eq!(product.codes("site"), product.codes("hall.json"), "{url}");
    let space =
        product.tree(&format!("site/{}", product.tree("site/world.json")["layers"][0]["map"].as_str().unwrap()));
    format!("site/files/{}", space["customLayers"][0]["objects"][0]["url"].as_str().unwrap())
}

#[test]
fn a_picture_is_made_smaller_only_as_far_as_is_safe() {
    let product = Product::new();
    for (name, image, format, extension, least_psnr) in [
        ("photo.png", photo(400, 300, 255), ImageFormat::Png, ".jpg", 38.0),
        ("veil.bmp", photo(400, 300, 128), ImageFormat::Bmp, ".webp", f64::INFINITY),
        ("icon.tga", photo(64, 64, 255), ImageFormat::Tga, ".webp", f64::INFINITY),
    ] {
        product.write(name, file(&image, format));
        let path = pack(&product, "image", name);
        let packed = product.read(&path);
        assert!(path.ends_with(extension) && packed.len() < product.read(name).len() * 2 / 3, "{path}");
        assert!(psnr(&image, &pixels(&packed)) >= least_psnr, "{path}");
    }
    for (name, image, format) in
        [("small.jpg", photo(400, 300, 255), ImageFormat::Jpeg), ("dot.png", photo(4, 4, 255), ImageFormat::Png)]
    {
        product.write(name, file(&image, format));
        assert!(product.read(&pack(&product, "sprite", name)) == product.read(name), "{name}");
    }
    product.write("wide.png", file(&photo(8200, 40, 255), ImageFormat::Png));
    assert_eq!(pixels(&product.read(&pack(&product, "image", "wide.png"))).dimensions(), (2050, 10));
}

#[test]
fn a_texture_beside_a_model_keeps_its_name_and_its_texels() {
    let product = Product::new();
    let texture = photo(400, 300, 255);
    product
        .write("a.obj", "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
    product.write("a.mtl", "newmtl m\nmap_Kd wall.bmp\n");
    product.write("wall.bmp", file(&texture, ImageFormat::Bmp));
    let packed = product.read(&pack(&product, "model", "a.obj").replace("a.obj", "wall.bmp"));
    assert!(packed.len() < product.read("wall.bmp").len() / 2 && pixels(&packed) == texture);
}

fn glb(document: &Value, buffer: &[u8]) -> Vec<u8> {
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [version, total, text_size, buffer_size] =
        [2, 28 + text.len() + buffer.len(), text.len(), buffer.len()].map(|number| (number as u32).to_le_bytes());
    [b"glTF".as_slice(), &version, &total, &text_size, b"JSON", &text, &buffer_size, b"BIN\0", buffer].concat()
}

#[test]
fn a_glb_keeps_its_geometry_and_its_normal_map_exactly() {
    let texture = photo(400, 300, 255);
    let picture = file(&texture, ImageFormat::Bmp);
    let corners = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    let mut buffer = Vec::new();
    let views = [&picture, &picture, &corners].map(|bytes| {
        let view = json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len() });
        buffer.extend(bytes);
        buffer.resize(buffer.len().next_multiple_of(4), 0);
        view
    });
    let accessor = |kind: &str| json!({ "bufferView": 2, "componentType": 5126, "count": 3, "type": kind });
    let mut document = json!({
        "asset": { "version": "2.0" },
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } }, "normalTexture": { "index": 1 } }],
        "textures": [{ "source": 0 }, { "source": 1 }],
        "images": [{ "bufferView": 0 }, { "bufferView": 1 }],
        "accessors": [accessor("VEC3"), accessor("VEC2")],
        "bufferViews": views,
        "buffers": [{ "byteLength": buffer.len() }],
    });
    let product = Product::new();
    product.write("a.glb", glb(&document, &buffer));
    let packed = product.read(&pack(&product, "model", "a.glb"));
    let (text, rest) = packed[20..].split_at(u32::from_le_bytes(packed[12..16].try_into().unwrap()) as usize);
    let written: Value = serde_json::from_slice(text).unwrap();
    let [colours, normals, geometry] = [0, 1, 2].map(|view| {
        let number = |key: &str| written["bufferViews"][view][key].as_u64().unwrap() as usize;
        &rest[8 + number("byteOffset")..][..number("byteLength")]
    });
    assert!(geometry == corners && pixels(normals) == texture && psnr(&pixels(colours), &texture) > 38.0);
    assert_eq!(
        [0, 1].map(|image| written["images"][image]["mimeType"].as_str().unwrap()),
        ["image/jpeg", "image/webp"]
    );
    assert_eq!(
        written["textures"],
        json!([{ "source": 0 }, { "extensions": { "EXT_texture_webp": { "source": 1 } } }])
    );
    assert_eq!(written["extensionsRequired"], json!(["EXT_texture_webp"]));

    // A view that nothing reads may be damaged, and the model is then copied as it is.
    document["bufferViews"].as_array_mut().unwrap().push(json!({ "byteOffset": 1 << 30, "byteLength": 4 }));
    product.write("a.glb", glb(&document, &buffer));
    assert!(product.read(&pack(&product, "model", "a.glb")) == product.read("a.glb"));
}
