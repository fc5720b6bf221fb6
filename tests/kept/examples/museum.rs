//! The whole of Enfilade, with a type of object, a component, a look and some words of a host's own.
//!
//! ```sh
//! cargo run --release --example museum -- examples/museum.json
//! ```

use std::process::ExitCode;
use std::sync::Arc;

use enfilade::Extensions;
use enfilade::egui::{self, Align2, Color32, Context, FontId, Painter, Rect, vec2};
use enfilade::skin::{Choice, Label, Loading, Notice, Palette, Reply, Skin, Window};
use enfilade_actors::component::{Component, Cue, Scene};
use enfilade_assets::object::{Kit, ObjectType, within};
use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::Form;
use enfilade_messages::model::{Material, Mesh, Model};
use glam::{Affine3A, Vec3};
use serde::Deserialize;

fn main() -> ExitCode {
    let mut extensions = Extensions::default();
    extensions.catalogue.register::<Ziggurat>("ziggurat");
    extensions.repertoire.register::<Turnstile>("turnstile");
    extensions.skin = Arc::new(Daylight);
    extensions.messages.push(("en".to_owned(), "product = The Small Museum\nverb-look = Read about it".to_owned()));
    enfilade::main_with(extensions)
}

/// `{"type": "ziggurat", "steps": 5}`
#[derive(Deserialize)]
struct Ziggurat {
    steps: u8,
}

impl ObjectType for Ziggurat {
    fn starter() -> Starter {
        Starter::default().with("steps", 5)
    }

    fn load(self, _: &mut Kit<'_>) -> Result<Form> {
        within("steps", self.steps, 1..=50)?;
        let rise = f32::from(self.steps).recip();
        let steps = (0..self.steps).map(|step| f32::from(step) * rise).map(|floor| {
            (
                Mesh::cuboid(Vec3::new(1.0 - floor, rise, 1.0 - floor)),
                Affine3A::from_translation(Vec3::Y * (floor + rise / 2.0)),
            )
        });
        let clay = Material::default().with_colour([0.7, 0.4, 0.2, 1.0].into());
        Ok(Form::Model(Model::plain(Mesh::join(steps), clay)?.into()))
    }
}

/// `{"name": "turnstile", "radius": 1}`
#[derive(Deserialize)]
struct Turnstile {}

impl Component for Turnstile {
    type State = u32;

    fn starter() -> Starter {
        Starter::default().with("radius", 1.0)
    }

    fn senses(&self) -> bool {
        true
    }

    fn handle(&self, cue: Cue, count: &mut u32, scene: &mut Scene<'_>) -> Result<()> {
        let Cue::Enter(visitor) = cue else { return Ok(()) };
        *count += 1;
        scene.report((*count).into());
        scene.caption(visitor, &format!("You are visitor number {count}."), 3.0)
    }
}

/// Whatever is left out of a skin stays as Enfilade has it.
struct Daylight;

const CARD: Color32 = Color32::from_rgb(250, 248, 242);
const PRINT: Color32 = Color32::from_rgb(30, 34, 44);

impl Skin for Daylight {
    fn palette(&self) -> Palette {
        let (muted, lamp, raised) = (Color32::from_gray(100), Color32::from_rgb(20, 90, 170), Color32::from_gray(222));
        Palette::LAMPLIGHT.with_ink(CARD).with_paper(PRINT).with_muted(muted).with_lamp(lamp).with_raised(raised)
    }

    fn dress(&self, context: &Context) {
        context.all_styles_mut(|style| style.visuals.window_fill = CARD);
    }

    fn window(&self, context: &Context, window: &Window) -> Option<Reply> {
        panel(context, "window", Align2::LEFT_CENTER, |ui| {
            ui.heading(&window.title);
            window.pictures.iter().for_each(|&picture| _ = ui.add(egui::Image::new(picture).max_width(300.0)));
            ui.label(&window.text);
            window.link.iter().for_each(|link| _ = ui.monospace(link));
            buttons(ui, &window.choices)
                .map(Reply::Choose)
                .or(ui.button(&window.close).clicked().then_some(Reply::Close))
        })
    }

    fn label(&self, painter: &Painter, label: &Label) -> Rect {
        let text = label.key.as_ref().map_or(label.text.clone(), |key| format!("[{key}] {}", label.text));
        let line = painter.layout_no_wrap(text, FontId::proportional(16.0), PRINT);
        let plate = Align2::CENTER_BOTTOM.anchor_size(label.at, line.size() + vec2(16.0, 8.0));
        painter.rect_filled(plate, 0, CARD.gamma_multiply(label.strength));
        painter.galley(plate.min + vec2(8.0, 4.0), line, PRINT);
        plate
    }

    fn prompts(&self, context: &Context, notices: &[Notice]) -> Option<usize> {
        notices.first()?;
        panel(context, "prompts", Align2::RIGHT_TOP, |ui| {
            notices.iter().map(|it| notice(ui, it)).fold(None, Option::or)
        })
    }

    fn error(&self, context: &Context, it: &Notice) -> Option<usize> {
        panel(context, "error", Align2::CENTER_CENTER, |ui| notice(ui, it))
    }

    fn loading(&self, context: &Context, loading: &Loading) {
        panel(context, "loading", Align2::CENTER_CENTER, |ui| {
            ui.heading(&loading.product);
            ui.add(egui::ProgressBar::new(loading.fraction));
        });
    }
}

fn panel<T>(context: &Context, name: &str, anchor: Align2, contents: impl FnOnce(&mut egui::Ui) -> T) -> T {
    let area = egui::Area::new(egui::Id::unique(name)).anchor(anchor, -30.0 * anchor.to_sign()).default_width(340.0);
    area.show(context, |ui| egui::Frame::new().fill(CARD).inner_margin(20).show(ui, contents).inner).inner
}

fn notice(ui: &mut egui::Ui, notice: &Notice) -> Option<usize> {
    ui.strong(&notice.title);
    notice.detail.iter().for_each(|detail| _ = ui.weak(detail));
    buttons(ui, &notice.choices)
}

fn buttons(ui: &mut egui::Ui, choices: &[Choice]) -> Option<usize> {
    let button = |choice: &Choice| {
        egui::Button::new(format!("{}. {}", choice.number + 1, choice.label)).selected(choice.is_highlighted)
    };
    choices
        .iter()
        .filter(|choice| ui.add_enabled(choice.is_enabled, button(choice)).clicked())
        .last()
        .map(|choice| choice.number)
}
