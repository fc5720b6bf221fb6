//! What the explorer asks when detection is in doubt, and what becomes of the answer.

use enfilade_explorer::state_report::QuestionSubject;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Transform;
use enfilade_messages::splat::Splat;
use glam::{DVec3, Quat, Vec3, vec3};
use serde_json::{Value, json};

use crate::detection::doubts::boulders;
use crate::support::desktop::Desktop;
use crate::support::house::moved;
use crate::support::{Product, ply};

/// Places on the screen. The thumbnail is the last, whether there are two or three.
const LAST_THUMBNAIL: [f32; 2] = [860.0, 370.0];
const SLIDER_MIDDLE: [f32; 2] = [1076.0, 126.0];
const SLIDER_TOWARDS_LARGER: [f32; 2] = [1088.0, 126.0];
const SLIDER_SMALLEST: [f32; 2] = [913.0, 126.0];
const SLIDER_LARGEST: [f32; 2] = [1239.0, 126.0];
const ACCEPT_SCALE: [f32; 2] = [1180.0, 214.0];
const START_OVER: [f32; 2] = [1040.0, 280.0];

/// A folder with `box.ply`: a closed, grey, empty box on none of the file's axes, which says nothing of which way is up.
fn grey_box() -> Product {
    const CELLS: u8 = 48;
    let size = vec3(5.0, 2.7, 4.0);
    let mut splats = Vec::new();
    for axis in 0..3 {
        let [across, along] = [1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size / f32::from(CELLS));
        let splat = Splat {
            scale: 0.7 * (across + along) + 0.001 * size,
            rotation: Quat::IDENTITY,
            opacity: 0.95,
            dc: Splat::dc_of(Vec3::splat(0.6)),
            ..Splat::default()
        };
        for corner in [Vec3::ZERO, Vec3::AXES[axis] * size] {
            for (column, row) in (0..=CELLS).flat_map(|column| (0..=CELLS).map(move |row| (column, row))) {
                let position = corner + across * f32::from(column) + along * f32::from(row) - size / 2.0;
                splats.push(Splat { position, ..splat });
            }
        }
    }
    let askew = Quat::from_rotation_arc(Vec3::Y, vec3(0.8, 0.0, 0.6));
    let product = Product::new();
    product.write("box.ply", ply::splats(&moved(&splats, askew, 1.0, Vec3::ZERO), DVec3::ZERO));
    product
}

impl Desktop {
    /// How often the explorer has asked about something since its launch.
    fn times_asked(&self, about: QuestionSubject) -> usize {
        self.reports().iter().flat_map(|report| &report.questions).filter(|&&subject| subject == about).count()
    }

    fn await_question(&self, about: QuestionSubject) {
        self.until("the question", || (self.times_asked(about) > 0).then_some(()));
        if about == QuestionSubject::Up {
            self.until("the thumbnails", || {
                self.reports().iter().any(|report| report.rendered_thumbnails.contains(&1)).then_some(())
            });
        }
        self.picture();
    }

    /// Waits until the world has been opened again, and gives the one answer that is remembered.
    fn await_answer(&self) -> Value {
        self.until_world_changes(1);
        let answers = self.product.tree("home/answers.json");
        let [answer] = Vec::from_iter(answers.as_object().unwrap().values())[..] else { panic!("{answers}") };
        answer.clone()
    }

    /// Saves the capture as it stands, from the panel of corrections, and gives that file's `baseLayer`.
    pub fn save_as_space(&self, name: &str) -> Value {
        self.press(&["u"]);
        self.picture();
        self.click([1160.0, 280.0], 1);
        self.until("the space file", || self.product.path(name).exists().then_some(()));
        self.product.tree(name)["baseLayer"].take()
    }
}

#[test]
fn a_click_on_a_thumbnail_is_remembered_through_a_rename_and_only_by_the_explorer() {
    let product = grey_box();
    let run = |product: &Product| product.walk("box.ply", json!([{ "walk": 0.5 }]), &[])["hash"].take();
    let hash_before = run(&product);
    let mut desktop = Desktop::show(product, "us", &["box.ply"], "box");
    desktop.await_question(QuestionSubject::Up);
    desktop.click(LAST_THUMBNAIL, 1);
    let up: DVec3 = serde_json::from_value(desktop.await_answer()["up"].take()).unwrap();
    desktop.close();
    assert_eq!(desktop.times_asked(QuestionSubject::Up), 1);
    assert_eq!(run(&desktop.product), hash_before);

    std::fs::rename(desktop.product.path("box.ply"), desktop.product.path("crate.ply")).unwrap();
    desktop.launch(&["crate.ply"], "crate");
    let transform: Transform = serde_json::from_value(desktop.save_as_space("crate.json")["transform"].take()).unwrap();
    assert!((transform.turn() * up).abs_diff_eq(DVec3::Y, 1e-3), "{transform:?} does not have {up} up");
    assert_eq!(desktop.times_asked(QuestionSubject::Up), 0);

    desktop.click(START_OVER, 1);
    desktop.await_question(QuestionSubject::Up);
    assert_eq!(desktop.product.tree("home/answers.json"), json!({}));
    desktop.close();
}

#[test]
fn a_dismissed_question_changes_nothing_and_a_damaged_file_of_answers_is_kept() {
    let product = grey_box();
    product.write("home/answers.json", "{ cut short");
    let mut desktop = Desktop::show(product, "us", &["box.ply"], "box");
    desktop.await_question(QuestionSubject::Up);
    let asking = desktop.picture();
    desktop.press(&["Escape"]);
    desktop.until_picture("no question", |now| now.psnr(&asking) < 25.0);
    desktop.press(&["2"]);
    desktop.close();
    assert!(desktop.stderr().contains("answers.json"));
    assert_eq!(desktop.count_events(|event| matches!(event, Event::WorldChanged { .. })), 0);
    assert_eq!(desktop.product.read("home/answers.json"), b"{ cut short");

    desktop.launch(&["box.ply"], "box");
    desktop.await_question(QuestionSubject::Up);
    desktop.press(&["2"]);
    assert!(desktop.await_answer()["up"].is_array());
    assert_eq!(desktop.product.read("home/answers.json.1.bak"), b"{ cut short");
    desktop.close();
}

#[test]
fn the_slider_resizes_the_person_and_the_scale_is_then_saved_as_measured() {
    let product = Product::new();
    product.write("boulders.ply", boulders());
    let mut desktop = Desktop::show(product, "us", &["boulders.ply"], "boulders");
    desktop.await_question(QuestionSubject::Scale);
    // Left of the card and above the buttons, only the person's coat is amber.
    let coat_pixels = || {
        let picture = desktop.picture();
        let left_of_card = picture.pixels.chunks(1280).take(650).flat_map(|row| &row[..880]);
        left_of_card.filter(|[red, _, blue]| red.saturating_sub(*blue) > 60).count()
    };
    let at_first = coat_pixels();
    assert!(at_first > 2000, "only {at_first} pixels show a person");
    desktop.drag(SLIDER_MIDDLE, SLIDER_TOWARDS_LARGER);
    desktop.until("a larger person", || (coat_pixels() > at_first * 3 / 2).then_some(()));
    // The largest person's legs hide what is straight ahead, which the smallest person does not reach.
    let ahead = |desktop: &Desktop| desktop.picture().pixels[200 * 1280..][400..880].to_vec();
    desktop.drag(SLIDER_TOWARDS_LARGER, SLIDER_SMALLEST);
    let lod_tree = ahead(&desktop);
    desktop.drag(SLIDER_SMALLEST, SLIDER_LARGEST);
    let hidden = ahead(&desktop).iter().zip(lod_tree).filter(|(now, before)| now[0].abs_diff(before[0]) > 20).count();
    assert!(hidden > 100, "the largest person hides only {hidden} pixels");
    desktop.drag(SLIDER_LARGEST, SLIDER_TOWARDS_LARGER);

    desktop.click(ACCEPT_SCALE, 1);
    let scale = desktop.await_answer()["scale"].take();
    let layer = desktop.save_as_space("boulders.json");
    assert_eq!([&layer["transform"]["scale"], &layer["scaleSource"]], [&scale, &json!("measured")]);
    assert_eq!(desktop.times_asked(QuestionSubject::Scale), 1);
    desktop.close();
}
