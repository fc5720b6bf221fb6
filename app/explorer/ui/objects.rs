//! What objects show to the visitor: the one in focus, its window, captions, subtitles and a cinematic's bars.

use std::sync::{Arc, Weak};

use egui::load::SizedTexture;
use egui::{
    Align2, Color32, ColorImage, Context, Id, LayerId, Pos2, RichText, TextureHandle, TextureOptions, Vec2, vec2,
};
use enfilade_messages::furnishing::{Act, Attention, Focus, Gist, Payload, WareId};
use enfilade_messages::hyper::Region;
use enfilade_messages::model::Texture;

use super::lens::Lens;
use super::theme::{float, paper, pill, rubric, shortcut};
use crate::explorer::tour::Tour;
use crate::skin::{Choice, Label, Reply, Window};

/// The share of the screen's height that each of a cinematic's bars hides.
const BAR: f32 = 0.09;
/// A window's picture is shrunk to no more than this many texels a side.
const LARGEST_PICTURE: u32 = 1024;

pub(super) fn show(context: &Context, tour: &mut Tour, lens: &Lens) {
    let scroll = std::mem::take(&mut tour.panels.scroll);
    let Some(Attention { focus, caption, .. }) = tour.attention().cloned() else { return };
    let skin = tour.extensions.skin.clone();
    let has_pad = tour.panels.cursor.is_some();
    if tour.is_in_cinematic() {
        bars(context, tour, lens);
    }
    if let Some(caption) = caption {
        line(context, "caption", Align2::CENTER_TOP, lens, "", &tour.prose(&caption.text));
    }
    if let Some((speaker, text)) = tour.subtitle() {
        line(context, "subtitle", Align2::CENTER_BOTTOM, lens, &speaker, &text);
    }
    match (window(context, tour, scroll), focus) {
        (Some(window), _) => match skin.window(context, &window) {
            Some(Reply::Choose(number)) if number < window.choices.len() => tour.answer(number),
            Some(_) => _ = tour.tell(Act::Dismiss),
            None => {}
        },
        (None, Some(focus)) if !tour.is_in_cinematic() => {
            let at = over(tour, &focus, lens).unwrap_or(lens.screen.lerp_inside(vec2(0.5, 0.62)));
            let verb = match &*focus.verb {
                verb @ ("look" | "open" | "use" | "take" | "throw") => tour.words.get(&format!("verb-{verb}")),
                own => tour.translated(own),
            };
            let text = focus.label.map_or(verb.clone(), |name| format!("{verb} · {}", tour.translated(&name)));
            let key = Some(tour.words.get(if has_pad { "key-pad-use" } else { "key-use" }));
            skin.label(
                &context.layer_painter(LayerId::background()),
                &Label { at, text, key, strength: 1.0, is_enabled: true },
            );
        }
        _ => {}
    }
}

/// The point of the screen just over an object, unless that is at its edge or the object is being carried.
fn over(tour: &Tour, focus: &Focus, lens: &Lens) -> Option<Pos2> {
    let (place, tableau) = tour.snapshot.furnished(&tour.visitor()?.space.id).filter(|_| focus.verb != "throw")?;
    let object = place.furnishings().get(focus.object)?;
    let placement =
        lens.camera.slice_from_space * tableau.hyperplacement(focus.object, object, tableau.now(tour.rig.moment()));
    let own = match object.form.and_then(|ware| tableau.ware(ware)).map(|ware| &ware.gist) {
        Some(&Gist::Form { bounds: Some(bounds), half_depth, .. }) => Region::of(bounds, half_depth),
        _ => Region::default(),
    };
    let Region { centre, half_size } = own.under(placement);
    lens.project(centre.with_y(centre.y + half_size.y).truncate())
        .map(|at| at - vec2(0.0, 12.0))
        .filter(|&at| lens.screen.shrink2(vec2(140.0, 70.0)).contains(at))
}

fn bars(context: &Context, tour: &Tour, &Lens { screen, .. }: &Lens) {
    let painter = context.layer_painter(LayerId::background());
    let height = BAR * screen.height();
    for bar in [screen.with_max_y(screen.top() + height), screen.with_min_y(screen.bottom() - height)] {
        painter.rect_filled(bar, 0, Color32::BLACK);
    }
    let key = tour.words.get(if tour.panels.cursor.is_some() { "key-pad-use" } else { "key-space" });
    float(context, "skip", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
        _ = ui.horizontal(|ui| shortcut(ui, &key, &tour.words.get("hint-skip")))
    });
}

fn line(context: &Context, name: &str, edge: Align2, lens: &Lens, speaker: &str, text: &str) {
    // Each text is laid out afresh, since an area keeps to the width that it last had.
    float(context, &format!("{name} {text}"), edge, vec2(0.0, BAR * lens.screen.height()), |ui| {
        pill().show(ui, |ui| {
            ui.set_max_width(720.0_f32.min(lens.screen.width() - 90.0));
            ui.spacing_mut().item_spacing.y = 2.0;
            if !speaker.is_empty() {
                ui.label(rubric(speaker));
            }
            ui.label(RichText::new(text).size(18.0).color(paper()));
        });
    });
}

fn window(context: &Context, tour: &Tour, scroll: f32) -> Option<Window> {
    let window = tour.window()?;
    let tableau = tour.snapshot.tableau(&tour.visitor()?.space.id)?;
    let picture = |&ware: &WareId| match &tableau.ware(ware)?.payload {
        Some(Payload::Picture(picture)) => Some(upload(context, picture)),
        _ => None,
    };
    let choice = |(number, label)| Choice {
        number,
        label,
        note: None,
        is_enabled: true,
        is_highlighted: tour.panels.cursor == Some(number),
    };
    Some(Window {
        title: tour.translated(&window.title),
        text: tour.prose(&window.text),
        pictures: window.pictures.iter().filter_map(picture).collect(),
        link: window.link.clone(),
        choices: tour.answers().into_iter().enumerate().map(choice).collect(),
        close: tour.words.get("close"),
        scroll,
    })
}

/// The context keeps it until its space is unloaded.
fn upload(context: &Context, picture: &Arc<Texture>) -> SizedTexture {
    let id = Id::unique("pictures");
    let mut known: Vec<(Weak<Texture>, TextureHandle)> = context.data(|data| data.get_temp(id)).unwrap_or_default();
    known.retain(|(original, _)| original.strong_count() > 0);
    let index = known.iter().position(|(original, _)| original.as_ptr() == Arc::as_ptr(picture)).unwrap_or_else(|| {
        let (size, texels) = picture.levels()[0].clone();
        let smaller = Texture::new(size, texels).with_levels();
        let (size, texels) =
            &smaller.levels()[smaller.levels().partition_point(|(size, _)| size.max_element() > LARGEST_PICTURE)];
        let image = ColorImage::from_rgba_unmultiplied([size.x as usize, size.y as usize], texels.as_flattened());
        known.push((Arc::downgrade(picture), context.load_texture("picture", image, TextureOptions::LINEAR)));
        known.len() - 1
    });
    let texture = SizedTexture::from_handle(&known[index].1);
    context.data_mut(|data| data.insert_temp(id, known));
    texture
}
