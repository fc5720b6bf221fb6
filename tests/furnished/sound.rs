//! What `run --audio` hears.

use serde_json::{Value, json};

use super::{furnished, hall, thing};
use crate::support::{Product, Ran};

/// That of the tone, played as it is.
const FULL: f32 = 0.5 * std::f32::consts::FRAC_1_SQRT_2;

/// How loud the left and the right are in each quarter of a second, as shares of the tone's own loudness.
fn listen(product: &Product, target: &str, steps: Value, flags: &[&str]) -> Vec<[f32; 2]> {
    product.walk(target, steps, &[&["--strict", "--audio", "heard.wav"], flags].concat());
    let samples: Vec<i16> =
        hound::WavReader::open(product.path("heard.wav")).unwrap().into_samples().map(Result::unwrap).collect();
    let loudness = |quarter: &[i16], ear: usize| {
        let squares = quarter.iter().skip(ear).step_by(2).map(|&sample| (f32::from(sample) / 32_768.0).powi(2));
        (squares.sum::<f32>() / 12_000.0).sqrt() / FULL
    };
    samples.as_chunks::<24_000>().0.iter().map(|quarter| [0, 1].map(|ear| loudness(quarter, ear))).collect()
}

#[test]
fn a_source_that_moves_from_left_to_right_is_heard_to() {
    // To somebody who faces +Z, +X is on the left.
    let mut bee = thing("bee", [4.0, 1.6, 2.0], json!({ "name": "sound", "url": "tone.wav" }));
    bee["components"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": "animate", "to": { "position": [-4, 1.6, 2] }, "seconds": 4, "ease": "linear" }));
    let product = furnished(json!([bee]));
    product.write_tone("tone.wav", 1.0);
    let heard = listen(&product, "hall.json", json!([{ "wait": 4 }]), &[]);
    let balances = Vec::from_iter(heard.iter().map(|[left, right]| (right - left) / (right + left)));
    assert!(heard.len() == 16 && balances.is_sorted() && balances[0] < -0.4 && balances[15] > 0.4, "{balances:?}");
    assert!(heard[8][0] + heard[8][1] > 1.3 * (heard[0][0] + heard[0][1]), "it is louder as it passes: {heard:?}");
}

#[test]
fn one_space_fades_into_the_next_each_bus_has_its_volume_and_a_corridor_has_its_cue() {
    let playing = |bus| hall(json!([{ "components": [{ "name": "sound", "url": "tone.wav", "bus": bus }] }]));
    let corridor = json!({
        "key": "hatch", "fromLayer": "hall", "toLayer": "yard", "sound": "cue.wav",
        "entryBox": { "min": [-1, 0, 0.5], "max": [1, 3, 2] }, "exitBox": { "min": [-1, 0, -1], "max": [1, 3, 1] },
    });
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "yard", "map": "yard.json" }], "corridors": [corridor] });
    let product = Product::with([("hall", playing("music")), ("yard", playing("ambience")), ("world", world)]);
    product.write_tone("tone.wav", 1.0);
    product.write_tone("cue.wav", 0.6);
    let alone = |bus: &str| {
        let muted = Vec::from_iter(
            ["music", "ambience", "effects"]
                .map(|other| format!("--set=sound.{other}={}", if other == bus { 0.5 } else { 0.0 })),
        );
        let heard = listen(
            &product,
            ".",
            json!([{ "wait": 2 }, { "walk": 0.25 }, { "wait": 2 }]),
            &Vec::from_iter(muted.iter().map(String::as_str)),
        );
        Vec::from_iter(heard.iter().map(|[left, _]| (100.0 * left).round() as u32))
    };
    let [music, ambience, cue] = ["music", "ambience", "effects"].map(alone);
    assert!(music[0] < 10 && music[7] == 50 && (1..45).contains(&music[11]) && music[16] == 0, "{music:?}");
    assert!(ambience[7] == 0 && (1..45).contains(&ambience[11]) && ambience[16] == 50, "{ambience:?}");
    assert!(cue[7] == 0 && cue[9] == 50 && cue[12] == 0, "{cue:?}");
}

#[test]
fn dialogues_are_said_one_at_a_time_and_one_can_be_skipped() {
    let mut space = hall(json!([]));
    let said = |id: &str, cue: u32| json!({ "id": id, "voice": "guide", "audio": "tone.wav", "timecode": 0.5, "subtitleCueIndex": cue });
    space["dialogues"] = json!([said("first", 1), said("second", 2), said("third", 2)]);
    space["voices"] = json!([{ "id": "guide", "subtitles": { "en": "guide.srt" } }]);
    let product = Product::with([("hall", space)]);
    product.write_tone("tone.wav", 1.0);
    product.write(
        "guide.srt",
        "\u{feff}1\r\n00:00:00,000 --> 00:00:02,000\r\nLong\r\n\r\n2\r\n00:00:00,000 --> 00:00:00,500\r\nShort\r\n",
    );
    let heard = listen(&product, "hall.json", json!([{ "wait": 4 }, { "skip": true }, { "wait": 1 }]), &[]);
    let pattern = String::from_iter(heard.iter().map(|[left, _]| if *left > 0.6 { '#' } else { '.' }));
    assert_eq!(pattern, "..####....######....");
}

#[test]
fn surround_sound_is_mixed_down() {
    let product = furnished(json!([{ "components": [{ "name": "sound", "url": "surround.wav", "bus": "music" }] }]));
    product.write_tone("tone.wav", 1.0);
    let to_back_left = ["-i", "tone.wav", "-af", "pan=5.1|BL=c0", "surround.wav"];
    Ran::of(product.program("ffmpeg").args(to_back_left)).succeeded();
    let [left, right] = listen(&product, "hall.json", json!([{ "wait": 2 }]), &["--set=sound.music=1"])[7];
    assert!((left - 0.707).abs() < 0.02 && right < 0.01, "{left} and {right}");
}
