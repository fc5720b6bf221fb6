//! The textures of models, as they are drawn: their formats, their filters, and the maps and morphs of FBX files.

use enfilade_render::Picture;
use image::{GrayImage, RgbImage, RgbaImage};
use serde_json::json;

use super::square::{self, BACKGROUND, Gltf, draw, halves, quarters};
use super::{count, is_mostly, middle};
use crate::support::Product;

const BLENDER: &str = "Blender (stable FBX IO) - 4.2.0 - 5.12.4";
const MAYA: &str = "FBX SDK/FBX Plugins version 2020.3.4";
/// Each of these is a PNG of one pixel, in base 64.
const RED_PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const GREEN_PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNg+M8AAAICAQB7CYF4AAAAAElFTkSuQmCC";

/// An FBX file of a blue square. Its geometry has the id 1, and its material 3.
#[derive(Default)]
struct Fbx {
    layers: String,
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

    /// Repeats the first texture so many times across.
    fn tiled(mut self, times: f32) -> Self {
        let scaling =
            format!("Properties70: {{\nP: \"Scaling\", \"Vector\", \"\", \"A\",{times},1,1\n}}\nRelativeFilename");
        self.objects = self.objects.replacen("RelativeFilename", &scaling, 1);
        self
    }

    fn draw(&self, product: &Product, creator: &str) -> Picture {
        let Self { layers, properties, objects, connections } = self;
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
        {layers}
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
fn an_fbx_files_opacity_is_drawn() {
    let properties =
        "P: \"TransparencyFactor\", \"Number\", \"\", \"A\",0.75\nP: \"Opacity\", \"Number\", \"\", \"A\",0.25";
    let sheer = Fbx { properties: properties.to_owned(), ..Fbx::default() };
    let [sheer, solid] = [sheer, Fbx::default()].map(|fbx| middle(&fbx.draw(&Product::new(), BLENDER)));
    let expected = std::array::from_fn(|channel| solid[channel] / 4 + (0.75 * f32::from(BACKGROUND[channel])) as u8);
    assert!(square::is_near(sheer, expected, 3), "{sheer:?}, not {expected:?}");
}

#[test]
fn an_fbx_files_emission_is_drawn() {
    let properties =
        "P: \"EmissiveColor\", \"Color\", \"\", \"A\",1,0,0\nP: \"EmissiveFactor\", \"Number\", \"\", \"A\",1";
    let glowing = Fbx { properties: properties.to_owned(), ..Fbx::default() };
    let [glowing, plain] = [glowing, Fbx::default()].map(|fbx| middle(&fbx.draw(&Product::new(), BLENDER)));
    assert_eq!(glowing, [255, plain[1], plain[2]]);
}

#[test]
fn an_fbx_files_vertex_colours_are_drawn() {
    let product = Product::new();
    product.write_swatch("white.png", [255; 3]);
    let layers = r#"LayerElementColor: 0 {
        MappingInformationType: "ByPolygonVertex"
        ReferenceInformationType: "Direct"
        Colors: *16 { a: 1,0,0,1,1,0,0,1,1,0,0,1,1,0,0,1 }
    }"#;
    let painted = Fbx { layers: layers.to_owned(), ..Fbx::with_maps(&[("DiffuseColor", "white.png")]) };
    let found = middle(&painted.draw(&product, BLENDER));
    assert!(is_mostly(0, found), "{found:?}");
}

#[test]
fn an_fbx_files_tiling_is_drawn() {
    let product = Product::new();
    square::write_stripes(&product);
    square::assert_two_tiles(&Fbx::with_maps(&[("DiffuseColor", "stripes.png")]).tiled(2.0).draw(&product, BLENDER));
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
    square::write_stripes(&product);
    let draw_tiled = |times: f32| {
        Fbx::with_maps(&[("DiffuseColor", "stripes.png"), ("TransparentColor", "mask.png")])
            .tiled(times)
            .draw(&product, MAYA)
    };
    let is_warned = || {
        let ran = product.run(&["check", "hall.json"]);
        (ran.stdout + &ran.stderr).contains("W400")
    };
    let picture = draw_tiled(2.0);
    let [first, second, third, fourth] = quarters(&picture);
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
    let [png, tga, bmp] = ["a.png", "a.tga", "a.bmp"].map(|name| {
        RgbImage::from_fn(8, 8, |x, y| [32 * x as u8, 32 * y as u8, 0].into()).save(product.path(name)).unwrap();
        square::write_obj(&product, &format!("map_Kd {name}"));
        draw(&product, "a.obj", "cpu").pixels
    });
    assert!(tga == png && bmp == png);
}

#[test]
fn a_gltf_texture_with_the_nearest_filter_keeps_its_texels_sharp() {
    let product = Product::new();
    RgbImage::from_raw(2, 1, vec![255, 0, 0, 0, 0, 255]).unwrap().save(product.path("a.png")).unwrap();
    let mut gltf = Gltf::unlit_with_map("a.png");
    for (filter, is_sharp) in [(9728, true), (9729, false)] {
        gltf.document["samplers"] = json!([{ "magFilter": filter }]);
        gltf.write(&product, "a.gltf");
        for backend in ["cpu", "gpu"] {
            let picture = draw(&product, "a.gltf", backend);
            let beside_the_seam = [157, 162].map(|x| picture.pixels[90 * 320 + x]);
            assert_eq!(beside_the_seam == [[255, 0, 0], [0, 0, 255]], is_sharp, "{backend}: {beside_the_seam:?}");
        }
    }
}
