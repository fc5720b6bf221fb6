//! Each type of object, and how objects are loaded.

use serde_json::{Value, json};

use super::{count, furnished, hall, is_mostly, middle, object};
use crate::support::house::House;
use crate::support::plan::{hall_and_garden, story};
use crate::support::server::{Answer, Server};
use crate::support::{Product, Ran, ply};

/// An object 3 m ahead of the eyes, and turned to face them.
fn ahead(mut object: Value) -> Value {
    object["transform"] = json!({ "position": [0, 1.6, 3], "rotation": [0, 180, 0] });
    object
}

#[test]
fn a_picture_keeps_its_colours_and_a_sprite_faces_the_camera() {
    let product = furnished(
        json!([ahead(json!({ "type": "image", "url": "a.png" })), { "type": "sprite", "url": "b.png", "transform": { "position": [5, 1.6, 3] } }]),
    );
    product.write_swatch("a.png", [201, 77, 3]);
    product.write_swatch("b.png", [3, 77, 201]);
    assert_eq!(middle(&product.glance(&[])), [201, 77, 3]);
    assert_eq!(middle(&product.glance(&["--eye=9,1.6,3", "--target=0,1.6,3"])), [3, 77, 201]);
}

#[test]
fn text_in_any_script_is_set_and_a_character_that_no_font_has_is_named() {
    let set = |text: &str| {
        let product = furnished(json!([ahead(json!({ "type": "text", "text": text, "size": 0.6, "color": "#f00" }))]));
        (product.glance(&[]), product.run(&["check", "hall.json"]).succeeded().stderr)
    };
    let [latin, arabic, hindi, private] = ["Héllo", "مرحبا", "नमस्ते", "\u{10fffd}"].map(set);
    for (picture, warnings) in [&latin, &arabic, &hindi] {
        assert!(count(picture, |pixel| is_mostly(0, pixel)) > 150 && warnings.is_empty(), "{warnings}");
    }
    assert!(arabic.0 != hindi.0 && private.1.contains("W400") && private.1.contains("no font has"), "{}", private.1);
}

#[test]
fn a_lamp_lights_what_is_in_its_cone_and_a_sky_is_behind_everything() {
    let lit_by = |lamp: Value| {
        let mut space = hall(json!([ahead(json!({ "type": "shape" })), lamp]));
        space["baseLayer"]["lighting"] =
            json!({ "ambient": { "intensity": 0 }, "sun": { "intensity": 0 }, "background": "#000080" });
        Product::with([("hall", space)]).glance(&[])
    };
    let spot = |yaw| json!({ "type": "light", "color": "#0f0", "cone": 40, "transform": { "position": [0, 1.6, 0], "rotation": [0, yaw, 0] } });
    let [towards, away] = [0, 90].map(|yaw| lit_by(spot(yaw)));
    assert!(
        is_mostly(1, middle(&towards)) && middle(&away) == [0; 3] && away.pixels[0] == [0, 0, 128],
        "{:?}",
        middle(&towards)
    );
}

#[test]
fn particles_move_with_time_alone_and_a_capture_can_be_an_object() {
    let product = furnished(json!([ahead(json!({ "type": "particles", "color": "#f00", "size": 0.2 }))]));
    let [now, again, later] = ["1", "1", "1.2"].map(|time| product.glance(&["--time", time]));
    assert!(count(&now, |pixel| is_mostly(0, pixel)) > 200 && now == again && now != later);

    let product = furnished(json!([{ "type": "splat", "url": "house.ply" }]));
    product.write("house.ply", ply::splats(&House { spacing: 0.2, ..House::random(0) }.splats(), Default::default()));
    assert!(count(&product.glance(&[]), |pixel| pixel != [0; 3]) > 20_000);
}

#[test]
fn a_video_plays_and_without_ffmpeg_is_its_poster_and_a_hint() {
    let product = furnished(json!([ahead(json!({ "type": "video", "url": "clip.mp4", "poster": "poster.png" }))]));
    let clip = "color=red:s=64x48:d=1[a];color=blue:s=64x48:d=1[b];[a][b]concat";
    Ran::of(product.program("ffmpeg").args(["-filter_complex", clip, "-pix_fmt", "yuv420p", "clip.mp4"])).succeeded();
    product.write_swatch("poster.png", [0, 255, 0]);
    for (time, channel) in [("0.3", 0), ("1.5", 2), ("2.3", 0)] {
        assert!(is_mostly(channel, middle(&product.glance(&["--time", time]))), "at {time}");
    }
    let bare = Ran::of(product.command(&["render", "hall.json", "-o", "bare.png"]).env("PATH", "")).succeeded();
    assert!(
        bare.stderr.contains("install ffmpeg")
            && middle(&crate::support::read_picture(product.path("bare.png"))) == [0, 255, 0]
    );
}

#[test]
fn each_object_that_cannot_be_had_is_a_marked_cube_and_the_space_opens() {
    let objects = [
        ("model", "gone.glb"),
        ("image", "hall.json"),
        ("splat", "hall.json"),
        ("video", "hall.json"),
        ("hologram", "a"),
    ];
    let product = furnished(objects.map(|(kind, url)| ahead(json!({ "id": kind, "type": kind, "url": url }))).into());
    let run = product.stroll(json!([{ "walk": 0.2 }]));
    let mut cubes = story(&run, &["object:fallback"], &["object"]);
    cubes.sort();
    assert_eq!(cubes, ["hologram", "image", "model", "splat", "video"].map(|id| format!("object:fallback {id}")));
    let edges = count(&product.glance(&[]), |[red, _, blue]| blue > red && red > 40);
    assert!((200..2000).contains(&edges), "{edges}");
}

#[test]
fn a_file_is_fetched_once_only_when_its_space_is_entered_and_one_that_stalls_holds_up_no_other() {
    let [hall, (_, mut garden)] = hall_and_garden();
    let model = |id, url| json!({ "id": id, "type": "model", "url": url });
    garden["customLayers"] =
        json!([{ "objects": [model("slow", "slow.obj"), model("a", "leaf.obj"), model("b", "./leaf.obj")] }]);
    let product = Product::with([hall, ("garden", garden)]);
    for name in ["slow.obj", "leaf.obj"] {
        product.write(name, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    }
    let server = Server::of(product.path(""));
    server.answer("slow.obj", [Answer::Silence]);
    let fetches = || server.requests().iter().filter(|request| request.contains("leaf.obj")).count();

    product.walk(&server.at("hall.json"), json!([{ "walkTo": [0, 3] }, { "wait": 0.3 }]), &[]);
    assert_eq!(fetches(), 0);
    let run = product.walk(
        &server.at("hall.json"),
        json!([{ "walkTo": [0, 4] }, { "wait": 0.5 }, { "walkTo": [0, 6] }, { "wait": 1 }]),
        &[],
    );
    assert_eq!(
        (["slow", "a", "b"].map(|id| object(&run, id)["state"].as_str().unwrap()), fetches()),
        (["loading", "ready", "ready"], 1)
    );
}

#[test]
fn a_grey_picture_is_refused_for_the_room_that_it_would_take_in_colour() {
    let product = furnished(json!([ahead(json!({ "type": "image", "url": "a.png" }))]));
    image::GrayImage::new(1, 1).save(product.path("a.png")).unwrap();
    // Its header claims 16,384 pixels a side.
    let mut file = product.read("a.png");
    let mut checksum = flate2::Crc::new();
    file[16..24].copy_from_slice(&16_384_u32.to_be_bytes().repeat(2));
    checksum.update(&file[12..29]);
    file[29..33].copy_from_slice(&checksum.sum().to_be_bytes());
    product.write("a.png", file);
    product.run(&["check", "hall.json"]).failed(1, &["E105", "a.png", "512 MiB"]);
}

/// A hall with a video that was written live: a second of red and one of blue, in pixels twice as wide as high.
fn live_anamorphic_video() -> Product {
    let product = furnished(json!([ahead(json!({ "type": "video", "url": "clip.webm" }))]));
    let clip = "color=red:s=48x48:d=1[a];color=blue:s=48x48:d=1[b];[a][b]concat,setsar=2";
    let live = ["-filter_complex", clip, "-c:v", "libvpx", "-live", "1", "clip.webm"];
    Ran::of(product.program("ffmpeg").args(live)).succeeded();
    product
}

#[test]
fn a_video_that_was_written_live_loops() {
    let product = live_anamorphic_video();
    // A video that does not loop shows its first frame, which is red, once it has ended.
    let [first, again] = ["1.3", "3.3"].map(|time| count(&product.glance(&["--time", time]), |it| is_mostly(2, it)));
    assert!(first > 200 && again == first, "{first} blue pixels, and then {again}");
}

#[test]
fn an_anamorphic_video_keeps_its_shape() {
    let picture = live_anamorphic_video().glance(&["--time", "1.3"]);
    let width = picture.pixels[90 * 320..][..320].iter().filter(|&&pixel| is_mostly(2, pixel)).count();
    let height = count(&picture, |pixel| is_mostly(2, pixel)) / width.max(1);
    assert!(width > 20 && width.abs_diff(2 * height) <= 2, "{width} by {height}");
}
