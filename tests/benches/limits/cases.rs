//! Files with any number of each thing that has a limit.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::{Value, json};

pub struct Case {
    pub what: &'static str,
    pub limit: usize,
    /// Writes files with so many in a folder, and names the one to open.
    pub write: fn(&Path, usize) -> &'static str,
}

const fn case(limit: usize, what: &'static str, write: fn(&Path, usize) -> &'static str) -> Case {
    Case { what, limit, write }
}

pub const CASES: &[Case] = &[
    case(250_000_000, "splats", |at, n| sized(at, "a.splat", &SPLAT.repeat(256), 32 * n)),
    case(2, "zips within zips", |at, n| put(at, "a.zip", (1..n).fold(zip("a.ply", ply("")), |it, _| zip("a.zip", it)))),
    case(1 << 20, "bytes of PLY header", |at, n| {
        let least = ply("").len() - 12;
        let line = "comment\n";
        put(at, "a.ply", ply(&format!("comment{}\n", " ".repeat(n - least - line.len()))))
    }),
    case(1024, "PLY properties", |at, n| {
        let more = String::from_iter((3..n).map(|i| format!("property float p{i}\n")));
        put(at, "a.ply", [ply(&more), vec![0; 4 * n]].concat())
    }),
    case(20_000, "glTF primitives", |at, n| splats_in_gltf(at, n, 1)),
    case(512, "glTF buffers", |at, n| splats_in_gltf(at, 1, n)),
    case(4 << 20, "bytes of space file", |at, n| put(at, "a.json", padded(&json!({ "baseLayer": floor() }), n))),
    case(32 << 20, "bytes of other JSON", |at, n| put(at, "a.gltf", padded(&splat_gltf(at, 1, 1), n))),
    case(256, "connectors, of 64 targets each", |at, n| portals(at, n, 64)),
    case(64, "targets of a connector", |at, n| portals(at, 1, n)),
    case(4096, "boundary points", |at, n| {
        let points = many(n, |i| json!((glam::DVec2::from_angle(i as f64 / n as f64 * std::f64::consts::TAU) * 60.0)));
        base(at, json!({ "boundaries": [{ "points": points, "height": 3 }] }))
    }),
    case(256, "erased boxes", |at, n| {
        put(at, "a.splat", SPLAT.repeat(200_000));
        base(at, json!({ "splat": { "url": "a.splat", "erase": many(n, spot) } }))
    }),
    case(4096, "4D colliders", |at, n| {
        let boxes = (1..n).map(|i| json!({ "type": "box", "transform": spot(i) }));
        let colliders = Vec::from_iter([json!({ "type": "plane" })].into_iter().chain(boxes));
        base(at, json!({ "dimensions": 4, "colliders": colliders }))
    }),
    case(4096, "layers", |at, n| world(at, many(n, |i| json!({ "key": format!("l{i}"), "map": "a.json" })), json!([]))),
    case(4096, "waypoints", |at, n| {
        let waypoints = many(n, |i| json!({ "key": format!("w{i}"), "position": feet(i) }));
        world(at, json!([{ "key": "l0", "map": "a.json", "waypoints": waypoints }]), json!([]))
    }),
    case(4096, "corridors", |at, n| {
        let corridor = |i| {
            let mouth = json!({ "min": feet(i), "max": feet(i) + 0.5 });
            json!({ "key": format!("c{i}"), "fromLayer": "l0", "toLayer": "l1", "entryBox": mouth, "exitBox": mouth })
        };
        world(at, json!([{ "key": "l0", "map": "a.json" }, { "key": "l1", "map": "a.json" }]), many(n, corridor))
    }),
    case(20_000, "objects", |at, n| objects(at, many(n, |i| json!({ "type": "shape", "transform": spot(i) })))),
    case(4096, "components", |at, n| doing(at, n, json!({ "name": "detail", "text": "Blue." }))),
    case(256, "bodies", |at, n| doing(at, n, json!({ "name": "body" }))),
    case(256, "scripts", |at, n| {
        doing(at, n, json!({ "name": "script", "source": "function tick() while true do end end" }))
    }),
    case(1024, "cinematics", |at, n| {
        let shots = many(2, |time| json!({ "time": time, "position": [0, 2, 0], "target": [0, 1, 5] }));
        space(at, json!({ "cinematics": many(n, |i| json!({ "id": format!("c{i}"), "cameraKeyframes": shots })) }))
    }),
    case(1024, "voices and dialogues", |at, n| {
        put(at, "a.srt", "1\n00:00:00,000 --> 00:00:01,000\nHello\n");
        let voices = many(n, |i| json!({ "id": format!("v{i}"), "subtitles": { "en": "a.srt" } }));
        let dialogues = many(n, |i| json!({ "id": format!("d{i}"), "voice": format!("v{i}"), "timecode": 0 }));
        space(at, json!({ "voices": voices, "dialogues": dialogues }))
    }),
    case(512 << 20, "bytes of model", |at, n| {
        let face = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n#";
        object(at, json!({ "type": "model", "url": put(at, "a.obj", face.to_owned() + &" ".repeat(n - face.len())) }))
    }),
    case(10_000, "nodes of 2,000 triangles", |at, n| {
        let corners = (0..6000).flat_map(|i| [(i % 3 % 2) as f32, (i % 3 / 2) as f32, i as f32 / 1000.0]);
        put(at, "a.bin", Vec::from_iter(corners.flat_map(f32::to_le_bytes)));
        let mut gltf = gltf(n, json!([{ "attributes": { "POSITION": 0 } }]), 72_000, 1);
        gltf["accessors"] = json!([{ "bufferView": 0, "componentType": 5126, "count": 6000, "type": "VEC3" }]);
        object(at, json!({ "type": "model", "url": put(at, "a.gltf", gltf.to_string()) }))
    }),
    case(11_184_810, "faces of OBJ, which take 1 GiB", |at, n| {
        object(at, json!({ "type": "model", "url": put(at, "a.obj", obj(n)) }))
    }),
    case(6_666_666, "triangles of collider", |at, n| {
        base(at, json!({ "colliders": [{ "type": "model", "url": put(at, "a.obj", terrain(n)) }] }))
    }),
    case(1 << 20, "bytes of script", |at, n| {
        let code = "x = 1\n".repeat(1 << 14);
        doing(at, 1, json!({ "name": "script", "url": put(at, "a.lua", code.clone() + &" ".repeat(n - code.len())) }))
    }),
    case(16_384, "pixels by 8,192", |at, n| {
        image::GrayImage::new(n as u32, 8192).save(at.join("a.png")).unwrap();
        object(at, json!({ "type": "image", "url": "a.png" }))
    }),
    case(2 << 30, "bytes of video", |at, n| object(at, json!({ "type": "video", "url": sized(at, "a.gif", GIF, n) }))),
    case(128 << 20, "bytes of sound", |at, n| sound(at, 96_000, (n - 44) / 2, n)),
    case(1200, "seconds of sound", |at, n| sound(at, 48_000, 48_000 * n, 44 + 96_000 * n)),
    case(4000, "characters of text", |at, n| object(at, json!({ "type": "text", "text": "W".repeat(n) }))),
    case(5000, "particles", |at, n| object(at, json!({ "type": "particles", "count": n }))),
    case(16 << 10, "bytes in a window", |at, n| doing(at, 1, json!({ "name": "detail", "text": "W".repeat(n) }))),
];

/// A grey one, 1/128 m across, at the origin.
const SPLAT: &[u8; 32] = b"\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x3c\0\0\0\x3c\0\0\0\x3c\x80\x80\x80\xff\xff\x80\x80\x80";

/// One white pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\xff\xff\xff\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";

fn put(folder: &Path, name: &'static str, bytes: impl AsRef<[u8]>) -> &'static str {
    fs::write(folder.join(name), bytes).unwrap();
    name
}

/// The rest is zeros, which take no room on disk.
fn sized(folder: &Path, name: &'static str, head: &[u8], size: usize) -> &'static str {
    File::options().append(true).open(folder.join(put(folder, name, head))).unwrap().set_len(size as u64).unwrap();
    name
}

fn zip(name: &str, contents: Vec<u8>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&contents).unwrap();
    zip.finish().unwrap().into_inner()
}

fn padded(tree: &Value, size: usize) -> String {
    let text = tree.to_string();
    text.clone() + &" ".repeat(size - text.len())
}

fn many(count: usize, one: impl Fn(usize) -> Value) -> Value {
    (0..count).map(one).collect()
}

/// A point of a grid on the floor, ahead of the spawn.
fn feet(index: usize) -> glam::DVec3 {
    [(index % 150) as f64 - 75.0, 0.0, (index / 150) as f64 + 5.0].into()
}

fn spot(index: usize) -> Value {
    json!({ "position": feet(index).with_y(0.5), "scale": 0.3 })
}

fn floor() -> Value {
    let slab = json!({ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [300, 1, 300] } });
    json!({ "colliders": [slab], "spawnPoint": { "position": [0, 0, 0] } })
}

fn with(mut tree: Value, more: Value) -> Value {
    tree.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    tree
}

fn space(folder: &Path, keys: Value) -> &'static str {
    put(folder, "a.json", with(json!({ "baseLayer": floor() }), keys).to_string())
}

fn base(folder: &Path, keys: Value) -> &'static str {
    space(folder, json!({ "baseLayer": with(floor(), keys) }))
}

fn world(folder: &Path, layers: Value, corridors: Value) -> &'static str {
    space(folder, json!({}));
    put(folder, "world.json", json!({ "layers": layers, "corridors": corridors }).to_string())
}

fn portals(folder: &Path, count: usize, targets: usize) -> &'static str {
    let to = many(targets, |_| json!({ "type": "portal", "spaceId": "a" }));
    let connector = |i| json!({ "id": format!("c{i}"), "transform": spot(i), "connectorInfo": { "to": to } });
    base(folder, json!({ "connectors": many(count, connector) }))
}

fn objects(folder: &Path, objects: Value) -> &'static str {
    space(folder, json!({ "customLayers": [{ "id": "all", "awaited": true, "objects": objects }] }))
}

fn object(folder: &Path, keys: Value) -> &'static str {
    objects(folder, json!([with(json!({ "transform": spot(75) }), keys)]))
}

fn doing(folder: &Path, count: usize, component: Value) -> &'static str {
    objects(folder, many(count, |i| json!({ "type": "shape", "transform": spot(i), "components": [component] })))
}

/// Mono and silent, in a file of this size.
fn sound(folder: &Path, sample_rate: u32, samples: usize, size: usize) -> &'static str {
    let spec =
        hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format: hound::SampleFormat::Int };
    let mut head = spec.into_header_for_infinite_file();
    head[4..8].copy_from_slice(&(36 + 2 * samples as u32).to_le_bytes());
    head[40..].copy_from_slice(&(2 * samples as u32).to_le_bytes());
    doing(folder, 1, json!({ "name": "sound", "url": sized(folder, "a.wav", &head, size) }))
}

/// One small triangle, again and again.
fn obj(faces: usize) -> String {
    "v 0 0 0\nv 0.01 0 0\nv 0 0.01 0\n".to_owned() + &"f 1 2 3\n".repeat(faces)
}

/// An OBJ of level ground, in triangles 10 cm wide.
fn terrain(faces: usize) -> String {
    const ROW: usize = 2000;
    let metres = |index: usize| (index as f64 - 1000.0) / 10.0;
    let vertices = (0..ROW * ROW).map(|i| format!("v {} 0 {}\n", metres(i % ROW), metres(i / ROW)));
    let squares = (1..).filter(|first| first % ROW != 0);
    let triangles = squares.flat_map(|a| [[a, a + ROW, a + 1], [a + 1, a + ROW, a + ROW + 1]]).take(faces);
    vertices.chain(triangles.map(|[a, b, c]| format!("f {a} {b} {c}\n"))).collect()
}

/// One point, with more lines in its header.
fn ply(lines: &str) -> Vec<u8> {
    let xyz = "property float x\nproperty float y\nproperty float z\n";
    format!("ply\nformat binary_little_endian 1.0\nelement vertex 1\n{xyz}{lines}end_header\n{}", "\0".repeat(12))
        .into()
}

fn gltf(nodes: usize, primitives: Value, bytes: usize, buffers: usize) -> Value {
    json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": Vec::from_iter(0..nodes) }],
        "nodes": many(nodes, |_| json!({ "mesh": 0 })),
        "meshes": [{ "primitives": primitives }],
        "bufferViews": [{ "buffer": 0, "byteLength": bytes }],
        "buffers": many(buffers, |_| json!({ "uri": "a.bin", "byteLength": bytes })),
    })
}

fn splat_gltf(folder: &Path, primitives: usize, buffers: usize) -> Value {
    put(folder, "a.bin", 0.5_f32.to_le_bytes().repeat(4));
    let primitive = json!({ "mode": 0, "attributes": { "POSITION": 0, "_SCALE": 0, "_ROTATION": 1, "COLOR_0": 1 } });
    let accessors =
        ["VEC3", "VEC4"].map(|of| json!({ "bufferView": 0, "componentType": 5126, "count": 1, "type": of }));
    with(gltf(1, many(primitives, |_| primitive.clone()), 16, buffers), json!({ "accessors": accessors }))
}

fn splats_in_gltf(folder: &Path, primitives: usize, buffers: usize) -> &'static str {
    put(folder, "a.gltf", splat_gltf(folder, primitives, buffers).to_string())
}
