//! Objects in the real window: keys, a browser, a changed file, hands and a gamepad.

use std::net::TcpStream;

use enfilade_messages::event::Event;
use serde_json::{Value, json};
use tungstenite::WebSocket;
use tungstenite::client::IntoClientRequest;

use super::hands::reading;
use super::{count, furnished, hall, is_mostly, script, thing};
use crate::support::Product;
use crate::support::desktop::Desktop;

fn is_window_opening(event: &Event) -> bool {
    matches!(event, Event::WindowOpened { .. })
}

#[test]
fn a_browser_opens_only_when_the_visitor_has_said_so_and_a_changed_file_is_loaded_again() {
    let mut sign =
        json!({ "id": "sign", "type": "image", "url": "sign.png", "transform": { "position": [0, 1.6, 1.2] } });
    sign["components"] = json!([{ "name": "link", "url": "https://example.org/a?b=$(c)" }]);
    let product = furnished(json!([sign]));
    product.write_swatch("sign.png", [255, 0, 0]);
    let mut desktop = Desktop::show(product, "us", &["hall.json"], "hall");
    desktop.until_picture("the sign", |picture| count(picture, |pixel| is_mostly(0, pixel)) > 100_000);

    desktop.x(&["key", "e"]);
    desktop.until_events("the window", 1, is_window_opening);
    desktop.picture();
    desktop.x(&["key", "Escape"]);
    desktop.until_events("it dismissed", 1, |event| matches!(event, Event::WindowClosed { choice: None, .. }));
    desktop.picture();
    desktop.x(&["key", "e"]);
    desktop.until_events("it open again", 2, is_window_opening);
    desktop.picture();
    assert!(!desktop.product.path("browsed").exists());
    desktop.x(&["key", "1"]);
    let browsed = || std::fs::read_to_string(desktop.product.path("browsed")).ok().filter(|line| line.ends_with('\n'));
    assert_eq!(desktop.until("the browser", browsed), "https://example.org/a?b=$(c)\n");

    desktop.product.write_swatch("sign.png", [0, 0, 255]);
    desktop.until("the new sign", || (count(&desktop.glimpse(), |pixel| is_mostly(2, pixel)) > 100_000).then_some(()));
    desktop.close();
}

#[test]
fn a_tracker_on_loopback_pinches_and_a_gamepad_walks_answers_and_drives_the_menu() {
    let source = "function interact(visitor) ui.window(visitor, { title = 'Which?', choices = { 'One', 'Two' } }) end";
    let world = json!({ "layers": [{ "key": "hall", "map": "hall.json" }, { "key": "yard", "map": "yard.json" }] });
    let hall = hall(json!([thing("desk", [0.0, 1.6, 1.2], script(source))]));
    let product = Product::with([("hall", hall), ("yard", super::hall(json!([]))), ("world", world)]);
    let mut desktop = Desktop::show(product, "us", &[".", "--hands", "0"], "hall");
    let url = String::from_utf8(desktop.product.read("stdout")).unwrap().split_whitespace().last().unwrap().to_owned();
    let connect = |origin: &str| {
        let mut request = url.as_str().into_client_request().unwrap();
        request.headers_mut().insert("origin", origin.parse().unwrap());
        tungstenite::client(request, TcpStream::connect(url.trim_start_matches("ws://")).unwrap())
            .ok()
            .map(|(socket, _)| socket)
    };
    assert!(connect("https://example.org").is_none());
    let mut wordy = connect("http://localhost").unwrap();
    wordy.send(" ".repeat((64 << 10) + 1).into()).unwrap();
    desktop.until("the warning", || desktop.stderr().contains("a message may have 64 KiB").then_some(()));
    let mut socket: WebSocket<_> = connect("http://localhost:8000").unwrap();
    // A reading is sent again and again until the count has risen.
    let mut hold_until = |reading: Value, what: &str, count: &dyn Fn() -> usize| {
        let before = count();
        desktop.until(what, || socket.send(reading.to_string().into()).ok().filter(|()| count() > before));
    };
    hold_until(reading([0.5; 2], true), "the window", &|| desktop.count_events(is_window_opening));
    let mut hold = |reading: Value| hold_until(reading, "a frame", &|| desktop.frames_passed());

    let mut press = |button: usize| {
        let buttons = Vec::from_iter((0..16).map(|other| u8::from(other == button)));
        for _ in 0..3 {
            hold(json!({ "gamepad": { "buttons": buttons } }));
        }
        for _ in 0..3 {
            hold(json!({}));
        }
    };
    let south = 0;
    let start = 9;
    let down = 13;
    for button in [down, south] {
        press(button);
    }
    desktop.until_events("the second choice", 1, |event| matches!(event, Event::WindowClosed { choice: Some(1), .. }));
    // Past four tabs, the button that resumes, and the hall itself.
    for button in [start, down, down, down, down, down, down, down, south] {
        press(button);
    }
    desktop.find_window("yard - Enfilade");
    for _ in 0..20 {
        hold(json!({ "gamepad": { "axes": [0, -1, 1, 0] } }));
    }
    let last = desktop.close().pop().unwrap();
    assert!(last["pose"]["position"][2].as_f64() != Some(0.0) && last["pose"]["yaw"] != 0.0, "{last}");
}

#[test]
fn subtitles_are_shown_without_their_markup() {
    let mut space = hall(json!([]));
    space["voices"] = json!([{ "id": "guide", "speaker": "Guide", "subtitles": { "en": "guide.srt" } }]);
    space["dialogues"] = json!([{ "id": "welcome", "voice": "guide", "timecode": 0.1 }]);
    let mut desktop = Desktop::start(Product::with([("hall", space)]), "us");
    let [plain, marked] =
        ["Café ahead. Keep left", r##"{\an8}<font color="#ffff00">Café ahead.</font> <I>Keep left</I>"##].map(|cue| {
            desktop.product.write("guide.srt", format!("1\n00:00:00,000 --> 00:10:00,000\n{cue}\n"));
            desktop.launch(&["hall.json"], "hall");
            let width = subtitle_width(&desktop);
            desktop.quit();
            width
        });
    assert!(marked.abs_diff(plain) <= 4, "the subtitle is {marked} pixels wide, not {plain}");
}

/// How many pixels wide the subtitle's text is, once it has appeared.
fn subtitle_width(desktop: &Desktop) -> usize {
    desktop.until("a subtitle", || {
        let picture = desktop.glimpse();
        let is_bright = |x: usize, y: usize| picture.pixels[y * 1280 + x].iter().all(|&channel| channel > 150);
        let columns = Vec::from_iter((0..1280).filter(|&x| (608..628).any(|y| is_bright(x, y))));
        (columns.len() > 80).then(|| columns[columns.len() - 1] - columns[0])
    })
}
