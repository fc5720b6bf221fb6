//! Models of a square of 1 m round the origin, facing +Z, and what the binary draws of them.

use enfilade_render::Picture;
use image::RgbImage;
use serde_json::{Value, json};

use super::{hall, is_mostly};
use crate::support::Product;

pub const BACKGROUND: [u8; 3] = [0, 255, 0];
pub const BACKENDS: [&str; 2] = ["cpu", "gpu"];

/// Draws such a model from the front. The square is about 100 pixels wide.
pub fn draw(product: &Product, url: &str, backend: &str) -> Picture {
    let model = json!({ "type": "model", "url": url, "transform": { "position": [0, 20, 0] } });
    product.write("hall.json", hall(json!([model])).to_string());
    product.glance(&["--eye=0,20,1.4", "--target=0,20,0", "--background=0,1,0", "--backend", backend])
}

/// The pixels in the middles of the square's left and right halves.
pub fn halves(picture: &Picture) -> [[u8; 3]; 2] {
    [135, 185].map(|x| picture.pixels[90 * 320 + x])
}

/// The pixels in the middles of the square's four columns, from the left.
pub fn quarters(picture: &Picture) -> [[u8; 3]; 4] {
    [123, 147, 172, 197].map(|x| picture.pixels[90 * 320 + x])
}

pub fn is_near(found: [u8; 3], expected: [u8; 3], tolerance: u8) -> bool {
    (0..3).all(|channel| found[channel].abs_diff(expected[channel]) <= tolerance)
}

/// Writes `stripes.png`, whose left half is red and whose right half is blue.
pub fn write_stripes(product: &Product) {
    let stripes = RgbImage::from_fn(64, 1, |x, _| if x < 32 { [255, 0, 0] } else { [0, 0, 255] }.into());
    stripes.save(product.path("stripes.png")).unwrap();
}

/// Checks that the square shows `stripes.png` twice across.
#[track_caller]
pub fn assert_two_tiles(picture: &Picture) {
    let found = quarters(picture);
    assert!([0, 2, 0, 2].into_iter().zip(found).all(|(channel, pixel)| is_mostly(channel, pixel)), "{found:?}");
}

/// Writes `a.obj`, whose material has these lines.
pub fn write_obj(product: &Product, lines: &str) {
    let corners = "v -.5 -.5 0\nv .5 -.5 0\nv .5 .5 0\nv -.5 .5 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    product.write("a.obj", format!("mtllib a.mtl\n{corners}usemtl m\nf 1/1 2/2 3/3 4/4\n"));
    product.write("a.mtl", format!("newmtl m\n{lines}\n"));
}

/// A glTF file of the square, with one set of texture coordinates.
pub struct Gltf {
    pub document: Value,
    buffer: Vec<u8>,
}

impl Gltf {
    pub fn new(material: Value) -> Self {
        let document = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "mode": 5, "attributes": {}, "material": 0 }] }],
            "materials": [material],
            "accessors": [],
        });
        let mut gltf = Self { document, buffer: Vec::new() };
        gltf.set_attribute("POSITION", &[[-0.5, -0.5, 0.0], [0.5, -0.5, 0.0], [-0.5, 0.5, 0.0], [0.5, 0.5, 0.0]]);
        gltf.set_attribute("TEXCOORD_0", &[[0.0, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 0.0]]);
        gltf
    }

    /// Makes this picture texture 0, with sampler 0.
    pub fn with_texture(mut self, picture: &str) -> Self {
        self.document["textures"] = json!([{ "source": 0, "sampler": 0 }]);
        self.document["samplers"] = json!([{}]);
        self.document["images"] = json!([{ "uri": picture }]);
        self
    }

    pub fn unlit_with_map(picture: &str) -> Self {
        let material = json!({
            "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
            "extensions": { "KHR_materials_unlit": {} },
        });
        Self::new(material).with_texture(picture)
    }

    /// Adds an accessor of these vectors, and returns its index.
    pub fn add_accessor<const N: usize>(&mut self, vectors: &[[f32; N]]) -> usize {
        let accessors = self.document["accessors"].as_array_mut().unwrap();
        accessors.push(json!({
            "bufferView": 0, "byteOffset": self.buffer.len(), "componentType": 5126, "count": vectors.len(),
            "type": format!("VEC{N}"),
        }));
        self.buffer.extend(vectors.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        accessors.len() - 1
    }

    /// The corners go from left to right, with the bottom two first.
    pub fn set_attribute<const N: usize>(&mut self, name: &str, corners: &[[f32; N]; 4]) {
        self.document["meshes"][0]["primitives"][0]["attributes"][name] = json!(self.add_accessor(corners));
    }

    pub fn write(&self, product: &Product, name: &str) {
        let buffer_name = format!("{name}.bin");
        let mut document = self.document.clone();
        document["bufferViews"] = json!([{ "buffer": 0, "byteLength": self.buffer.len() }]);
        document["buffers"] = json!([{ "uri": buffer_name, "byteLength": self.buffer.len() }]);
        product.write(&buffer_name, &self.buffer);
        product.write(name, document.to_string());
    }

    /// Writes the file, and draws it with each of the [`BACKENDS`].
    pub fn pictures(&self, product: &Product) -> [Picture; 2] {
        self.write(product, "a.gltf");
        BACKENDS.map(|backend| draw(product, "a.gltf", backend))
    }
}
