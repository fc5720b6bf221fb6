//! The textures of models, as they are drawn: their formats, their filters, and the maps and morphs of FBX files.

use enfilade_render::Picture;
use image::{GrayImage, RgbImage, RgbaImage};
use serde_json::json;

use super::{count, hall, is_mostly, middle};
use crate::support::Product;

const BLENDER: &str = "Blender (stable FBX IO) - 4.2.0 - 5.12.4";
const MAYA: &str = "FBX SDK/FBX Plugins version 2020.3.4";
const BACKGROUND: [u8; 3] = [0, 255, 0];
/// Each of these is a PNG of one pixel, in base 64.
const RED_PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const GREEN_PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNg+M8AAAICAQB7CYF4AAAAAElFTkSuQmCC";

/// Draws a model that is a square of 1 m round its origin, from the front. The square is about 100 pixels wide.
fn draw(product: &Product, url: &str, backend: &str) -> Picture {
    let model = json!({ "type": "model", "url": url, "transform": { "position": [0, 20, 0] } });
    product.write("hall.json", hall(json!([model])).to_string());
    product.glance(&["--eye=0,20,1.4", "--target=0,20,0", "--background=0,1,0", "--backend", backend])
}

/// The pixels in the middles of the square's left and right halves.
fn halves(picture: &Picture) -> [[u8; 3]; 2] {
    [135, 185].map(|x| picture.pixels[90 * 320 + x])
}

/// An FBX file of a blue square. Its geometry has the id 1, and its material 3.
#[derive(Default)]
struct Fbx {
    properties: String,
    objects: String,
    connections: String,
}

impl Fbx {
    /// Links each of these properties of the material to a texture of its own, with this file.
    fn with_maps(maps: &[(&str, &str)]) -> Self {
        let mut fbx = Self::default();
        for (id, (property, file)) in (10..).zip(maps) {
            fbx.objects += &format!("Texture: {id}, \"Texture::map\", \"\" {{\nRelativeFilename: \"{file}\"\n}}\n");
            fbx.connections += &format!("C: \"OP\",{id},3, \"{property}\"\n");
        }
        fbx
    }

    fn draw(&self, product: &Product, creator: &str) -> Picture {
        let Self { properties, objects, connections } = self;
        let text = format!(
            r#"; FBX 7.4.0 project file
FBXHeaderExtension: {{
    FBXVersion: 7400
    Creator: "{creator}"
}}
Objects: {{
    Geometry: 1, "Geometry::Square", "Mesh" {{
        Vertices: *12 {{ a: -50,-50,0,50,-50,0,50,50,0,-50,50,0 }}
        PolygonVertexIndex: *4 {{ a: 0,1,2,-4 }}
        LayerElementUV: 0 {{
            MappingInformationType: "ByPolygonVertex"
            ReferenceInformationType: "Direct"
            UV: *8 {{ a: 0,0,1,0,1,1,0,1 }}
        }}
    }}
    Model: 2, "Model::Square", "Mesh" {{
    }}
    Material: 3, "Material::Blue", "" {{
        ShadingModel: "phong"
        Properties70: {{
            P: "DiffuseColor", "Color", "", "A",0,0,1
            {properties}
        }}
    }}
    {objects}
}}
Connections: {{
    C: "OO",2,0
    C: "OO",1,2
    C: "OO",3,2
    {connections}
}}
"#
        );
        product.write("a.fbx", text);
        draw(product, "a.fbx", "cpu")
    }
}

#[test]
fn embedded_pictures_of_one_name_are_kept_apart() {
    let mut fbx = Fbx::default();
    for (id, (property, png)) in (10..).zip([("DiffuseColor", GREEN_PNG), ("EmissiveColor", RED_PNG)]) {
        let video = id + 10;
        fbx.objects += &format!(
            "Texture: {id}, \"Texture::base_color_texture\", \"\" {{\nRelativeFilename: \"{id}.png\"\n}}\n\
             Video: {video}, \"Video::Image\", \"Clip\" {{\nRelativeFilename: \"{id}.png\"\nContent: , \"{png}\"\n}}\n"
        );
        fbx.connections += &format!("C: \"OO\",{video},{id}\nC: \"OP\",{id},3, \"{property}\"\n");
    }
    let [red, green, blue] = middle(&fbx.draw(&Product::new(), BLENDER));
    assert!(red == 255 && (150..220).contains(&green) && blue < 80, "{red} {green} {blue}");
}

#[test]
fn an_fbx_files_map_of_opacity_cuts_holes_or_is_blended() {
    let product = Product::new();
    GrayImage::from_fn(64, 1, |x, _| [if x < 32 { 0 } else { 255 }].into()).save(product.path("mask.png")).unwrap();
    RgbaImage::from_pixel(8, 8, [255, 0, 0, 102].into()).save(product.path("sheer.png")).unwrap();
    for (creator, property) in [(BLENDER, "TransparencyFactor"), (MAYA, "TransparentColor")] {
        let [left, right] = halves(&Fbx::with_maps(&[(property, "mask.png")]).draw(&product, creator));
        assert!(left == BACKGROUND && is_mostly(2, right), "{creator}: {left:?} and {right:?}");

        let sheer = Fbx::with_maps(&[("DiffuseColor", "sheer.png"), (property, "sheer.png")]);
        let [red, green, _] = middle(&sheer.draw(&product, creator));
        assert!((55..110).contains(&red) && (150..190).contains(&green), "{creator}: {red} and {green}");
    }
}

#[test]
fn an_opaque_picture_as_an_fbx_files_map_of_opacity_hides_nothing() {
    let product = Product::new();
    RgbaImage::from_pixel(8, 8, [255, 0, 0, 255].into()).save(product.path("red.png")).unwrap();
    for (creator, property) in [(BLENDER, "TransparencyFactor"), (MAYA, "TransparentColor")] {
        let mut embedded = Fbx::with_maps(&[("DiffuseColor", "a.png"), (property, "a.png")]);
        for id in [10, 11] {
            let video = id + 10;
            embedded.objects +=
                &format!("Video: {video}, \"Video::Image\", \"Clip\" {{\nContent: , \"{RED_PNG}\"\n}}\n");
            embedded.connections += &format!("C: \"OO\",{video},{id}\n");
        }
        assert!(is_mostly(0, middle(&embedded.draw(&product, creator))), "{creator}");
        assert!(is_mostly(2, middle(&Fbx::with_maps(&[(property, "red.png")]).draw(&product, creator))), "{creator}");
    }
}

#[test]
fn a_mask_and_a_colour_map_each_keep_their_own_tiling_or_get_a_warning() {
    let product = Product::new();
    GrayImage::from_fn(64, 1, |x, _| [if x < 32 { 0 } else { 255 }].into()).save(product.path("mask.png")).unwrap();
    let stripes = RgbImage::from_fn(64, 1, |x, _| if x < 32 { [255, 0, 0] } else { [0, 0, 255] }.into());
    stripes.save(product.path("stripes.png")).unwrap();
    let draw_tiled = |times: f32| {
        let mut fbx = Fbx::with_maps(&[("DiffuseColor", "stripes.png"), ("TransparentColor", "mask.png")]);
        let scaling =
            format!("Properties70: {{\nP: \"Scaling\", \"Vector\", \"\", \"A\",{times},1,1\n}}\nRelativeFilename");
        fbx.objects = fbx.objects.replacen("RelativeFilename", &scaling, 1);
        fbx.draw(&product, MAYA)
    };
    let is_warned = || {
        let ran = product.run(&["check", "hall.json"]);
        (ran.stdout + &ran.stderr).contains("W400")
    };
    let picture = draw_tiled(2.0);
    let [first, second, third, fourth] = [123, 147, 172, 197].map(|x| picture.pixels[90 * 320 + x]);
    assert_eq!([first, second], [BACKGROUND; 2]);
    assert!(is_mostly(0, third) && is_mostly(2, fourth), "{third:?} and {fourth:?}");
    assert!(!is_warned());
    draw_tiled(1.5);
    assert!(is_warned());
}

#[test]
fn an_fbx_files_maps_of_metalness_roughness_and_shininess_draw_as_their_values_do() {
    let product = Product::new();
    product.write_swatch("white.png", [255; 3]);
    product.write_swatch("dark.png", [51; 3]);
    product.write_swatch("light.png", [204; 3]);
    let number = |name: &str, value: f32| format!("P: \"{name}\", \"Number\", \"\", \"A\",{value}\n");
    // A shininess of 64 is a roughness of 0.2.
    let glossy = number("ShininessExponent", 64.0);
    let metal = number("ReflectionFactor", 1.0) + &glossy;
    for (creator, properties, maps) in [
        (BLENDER, metal, &[("ReflectionFactor", "white.png"), ("ShininessExponent", "dark.png")][..]),
        (MAYA, glossy, &[("ShininessExponent", "light.png")]),
    ] {
        let expected = Fbx { properties, ..Fbx::default() }.draw(&product, creator);
        let mapped = Fbx::with_maps(maps).draw(&product, creator).psnr(&expected);
        let plain = Fbx::default().draw(&product, creator).psnr(&expected);
        assert!(mapped > 55.0 && plain < 55.0, "{creator}: {mapped} dB with the maps, and {plain} without");
    }
}

#[test]
fn an_fbx_files_morph_target_has_its_default_weight() {
    let objects = r#"Geometry: 5, "Geometry::Wide", "Shape" {
        Indexes: *2 { a: 1,2 }
        Vertices: *6 { a: 100,0,0,100,0,0 }
    }
    Deformer: 6, "Deformer::Keys", "BlendShape" {
    }
    Deformer: 7, "SubDeformer::Wide", "BlendShapeChannel" {
        DeformPercent: 50
        FullWeights: *1 { a: 100 }
    }"#;
    let connections = "C: \"OO\",6,1\nC: \"OO\",7,6\nC: \"OO\",5,7\n";
    let morphed = Fbx { objects: objects.to_owned(), connections: connections.to_owned(), ..Fbx::default() };
    let product = Product::new();
    let [plain, wide] =
        [Fbx::default(), morphed].map(|fbx| count(&fbx.draw(&product, BLENDER), |pixel| is_mostly(2, pixel)) as f32);
    assert!((wide / plain - 1.5).abs() < 0.05, "{plain} and {wide} pixels");
}

#[test]
fn a_texture_may_be_tga_or_bmp() {
    let product = Product::new();
    let corners = "v -.5 -.5 0\nv .5 -.5 0\nv .5 .5 0\nv -.5 .5 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    product.write("a.obj", format!("mtllib a.mtl\n{corners}usemtl m\nf 1/1 2/2 3/3 4/4\n"));
    let [png, tga, bmp] = ["a.png", "a.tga", "a.bmp"].map(|name| {
        RgbImage::from_fn(8, 8, |x, y| [32 * x as u8, 32 * y as u8, 0].into()).save(product.path(name)).unwrap();
        product.write("a.mtl", format!("newmtl m\nmap_Kd {name}\n"));
        draw(&product, "a.obj", "cpu").pixels
    });
    assert!(tga == png && bmp == png);
}

#[test]
fn a_gltf_texture_with_the_nearest_filter_keeps_its_texels_sharp() {
    let product = Product::new();
    RgbImage::from_raw(2, 1, vec![255, 0, 0, 0, 0, 255]).unwrap().save(product.path("a.png")).unwrap();
    let positions = [-0.5, -0.5, 0.0, 0.5, -0.5, 0.0, -0.5, 0.5, 0.0, 0.5, 0.5, 0.0_f32];
    let uvs = [0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0_f32];
    product.write("a.bin", Vec::from_iter(positions.into_iter().chain(uvs).flat_map(f32::to_le_bytes)));
    let accessor = |offset: u8, shape: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 4, "type": shape });
    let mut document = json!({
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "mode": 5, "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } },
            "extensions": { "KHR_materials_unlit": {} },
        }],
        "textures": [{ "source": 0, "sampler": 0 }],
        "images": [{ "uri": "a.png" }],
        "accessors": [accessor(0, "VEC3"), accessor(48, "VEC2")],
        "bufferViews": [{ "byteLength": 80 }],
        "buffers": [{ "uri": "a.bin" }],
    });
    for (filter, is_sharp) in [(9728, true), (9729, false)] {
        document["samplers"] = json!([{ "magFilter": filter }]);
        product.write("a.gltf", document.to_string());
        for backend in ["cpu", "gpu"] {
            let picture = draw(&product, "a.gltf", backend);
            let beside_the_seam = [157, 162].map(|x| picture.pixels[90 * 320 + x]);
            assert_eq!(beside_the_seam == [[255, 0, 0], [0, 0, 255]], is_sharp, "{backend}: {beside_the_seam:?}");
        }
    }
}
