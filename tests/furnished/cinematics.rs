//! Camera paths: in a walk, and as films.

use serde_json::{Value, json};

use super::{count, hall, is_mostly, middle, thing};
use crate::support::plan::story;
use crate::support::{Product, Ran, events, outcomes, read_picture};

/// A red box to the left of the spawn and a green one to its right, and a cinematic that pans from one to the other.
fn cinema(timecode: Option<f64>) -> Value {
    let coloured =
        |colour, x| json!({ "type": "shape", "material": { "color": colour }, "transform": { "position": [x, 1, 0] } });
    let mut space = hall(json!([
        coloured("#f00", 5),
        coloured("#0f0", -5),
        thing("mat", [0.0, 0.0, 3.0], json!({ "name": "trigger", "radius": 1, "cinematic": "pan" }))
    ]));
    let keyframe = |time, x| json!({ "time": time, "position": [0, 1, -3], "target": [x, 1, 0] });
    space["cinematics"] = json!([{ "id": "pan", "timecode": timecode, "cameraKeyframes": [keyframe(0, 5), keyframe(2, -5)], "dialogueCues": [{ "time": 1, "dialogueId": "hello" }] }]);
    space["voices"] = json!([{ "id": "guide" }]);
    space["dialogues"] = json!([{ "id": "hello", "voice": "guide" }]);
    space
}

#[test]
fn a_time_a_trigger_and_a_corridor_each_start_one_and_it_can_be_skipped() {
    let corridor = json!({
        "key": "hatch", "fromLayer": "yard", "toLayer": "hall", "style": "cinematic", "cinematic": "pan",
        "entryBox": { "min": [-1, 0, 1], "max": [1, 3, 2] }, "exitBox": { "min": [-1, 0, -3], "max": [1, 3, -2] },
    });
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "yard", "map": "yard.json" }], "corridors": [corridor] });
    let product = Product::with([("hall", cinema(Some(0.5))), ("yard", hall(json!([]))), ("world", world)]);
    let shot = |name| json!({ "screenshot": name, "size": [160, 90] });
    let steps = json!([
        { "wait": 0.6 }, shot("start.png"), { "wait": 1.8 }, shot("end.png"), { "wait": 1 }, { "skip": true },
        { "walkTo": [0, 3] }, { "skip": true }, { "visit": "yard" }, { "walkTo": [0, 3] }, { "wait": 0.1 },
    ]);
    let run = product.walk(".", steps, &["--strict"]);
    let started = "cinematic:started";
    let ended = "cinematic:ended false";
    assert_eq!(
        story(&run, &["cinematic:", "dialogue:started"], &["skipped"]),
        [started, "dialogue:started", ended, started, "cinematic:ended true", started]
    );
    let ticks =
        [started, "dialogue:started", "cinematic:ended"].map(|kind| events(&run, kind)[0]["tick"].as_u64().unwrap());
    assert_eq!((ticks.map(|tick| tick - ticks[0]), outcomes(&run)[5]), ([0, 60, 120], "refused"));
    assert!(
        is_mostly(0, middle(&read_picture(product.path("start.png"))))
            && is_mostly(1, middle(&read_picture(product.path("end.png"))))
    );
}

#[test]
fn a_path_is_written_as_frames_or_as_a_video() {
    let product = Product::with([
        ("hall", cinema(None)),
        ("paths", json!({ "version": 1, "cinematics": cinema(None)["cinematics"] })),
    ]);
    let film = |path, output| {
        product.run(&["render", "hall.json", "--path", path, "-o", output, "--fps", "2", "--size", "161x90"])
    };
    film("pan", "frames").succeeded();
    film("paths.json", "shot.png").succeeded();
    let frames = [1, 3, 5].map(|number| read_picture(product.path(&format!("frames/0000{number}.png"))));
    assert!(is_mostly(0, middle(&frames[0])) && middle(&frames[1]) == [0; 3] && is_mostly(1, middle(&frames[2])));
    assert!(read_picture(product.path("shot-00005.png")) == frames[2] && !product.path("frames/00006.png").exists());

    film("pan", "my film.mp4").succeeded();
    Ran::of(product.program("ffmpeg").args(["-i", "my film.mp4", "back-%d.png"])).succeeded();
    assert!(is_mostly(1, middle(&read_picture(product.path("back-5.png")))) && !product.path("back-6.png").exists());

    film("pam", "frames").failed(1, &["no cinematic \"pam\"", "\"pan\""]);
    film("hall.json", "film.txt").failed(2, &[".mp4"]);
    Ran::of(product.command(&["render", "hall.json", "--path", "pan", "-o", "film.mp4"]).env("PATH", ""))
        .failed(1, &["E503", "install ffmpeg"]);
}

#[test]
fn the_cameras_of_a_transforms_file_look_along_their_minus_z_through_their_own_lenses() {
    // From (0, 1, 0), one that looks along +X and one that looks along −X.
    let looking = |x: i32| json!({ "file_path": "a.jpg", "transform_matrix": [[0, 0, -x, 0], [0, 1, 0, 1], [x, 0, 0, 0], [0, 0, 0, 1]] });
    let transforms =
        json!({ "w": 120, "h": 80, "fl_x": 90, "fl_y": 90, "cx": 60, "cy": 40, "frames": [looking(1), looking(-1)] });
    let product = Product::with([("hall", cinema(None)), ("transforms", transforms)]);
    product.run(&["render", "hall.json", "--path", "transforms.json", "-o", "views"]).succeeded();
    for (channel, name) in ["views/00001.png", "views/00002.png"].into_iter().enumerate() {
        // A face 1 m wide and 4.5 m away is 20 pixels across.
        let picture = read_picture(product.path(name));
        assert_eq!((picture.size.to_array(), count(&picture, |pixel| is_mostly(channel, pixel))), ([120, 80], 400));
    }
}
