//! What objects show to the visitor: the one in focus, its window, captions, subtitles and a cinematic's bars.

use std::sync::{Arc, Weak};

use egui::load::SizedTexture;
use egui::{
    Align2, Color32, ColorImage, Context, Id, LayerId, Pos2, RichText, TextureHandle, TextureOptions, Vec2, vec2,
};
use enfilade_messages::furnishing::{Act, AssetId, AssetInfo, Focus, Payload, VisitorUi};
use enfilade_messages::hyper::Region;
use enfilade_messages::model::Texture;

use super::theme::{float, paper, pill, rubric, shortcut};
use super::viewport::Viewport;
use crate::skin::{Choice, Label, Reply, Window};
use crate::state::Explorer;

/// The share of the screen's height that each of a cinematic's bars hides.
const BAR: f32 = 0.09;
/// A window's picture is shrunk to no more than this many texels a side.
const LARGEST_PICTURE: u32 = 1024;

pub(super) fn show(context: &Context, explorer: &mut Explorer, viewport: &Viewport) {
    let scroll = std::mem::take(&mut explorer.panels.scroll);
    let Some(VisitorUi { focus, caption, .. }) = explorer.visitor_ui().cloned() else { return };
    let skin = explorer.extensions.skin.clone();
    let has_pad = explorer.panels.cursor.is_some();
    if explorer.is_in_cinematic() {
        bars(context, explorer, viewport);
    }
    if let Some(caption) = caption {
        line(context, "caption", Align2::CENTER_TOP, viewport, "", &explorer.translated_lines(&caption.text));
    }
    if let Some((speaker, text)) = explorer.subtitle() {
        line(context, "subtitle", Align2::CENTER_BOTTOM, viewport, &speaker, &text);
    }
    match (window(context, explorer, scroll), focus) {
        (Some(window), _) => match skin.window(context, &window) {
            Some(Reply::Choose(number)) if number < window.choices.len() => explorer.answer(number),
            Some(_) => _ = explorer.send_act(Act::Dismiss),
            None => {}
        },
        (None, Some(focus)) if !explorer.is_in_cinematic() => {
            let at = over(explorer, &focus, viewport).unwrap_or(viewport.screen.lerp_inside(vec2(0.5, 0.62)));
            let verb = match &*focus.verb {
                verb @ ("look" | "open" | "use" | "take" | "throw") => explorer.locale.get(&format!("verb-{verb}")),
                own => explorer.translated(own),
            };
            let text = focus.label.map_or(verb.clone(), |name| format!("{verb} · {}", explorer.translated(&name)));
            let key = Some(explorer.locale.get(if has_pad { "key-pad-use" } else { "key-use" }));
            skin.label(
                &context.layer_painter(LayerId::background()),
                &Label { at, text, key, strength: 1.0, is_enabled: true },
            );
        }
        _ => {}
    }
}

/// The point of the screen just over an object, unless that is at its edge or the object is being carried.
fn over(explorer: &Explorer, focus: &Focus, viewport: &Viewport) -> Option<Pos2> {
    let (place, scene_state) =
        explorer.snapshot.place_and_scene(&explorer.visitor()?.space.id).filter(|_| focus.verb != "throw")?;
    let object = place.object_defs().get(focus.object)?;
    let placement = viewport.camera.slice_from_space
        * scene_state.hyperplacement(focus.object, object, scene_state.now(explorer.rig.moment()));
    let own = match object.form.and_then(|asset| scene_state.asset(asset)).map(|asset| &asset.info) {
        Some(&AssetInfo::Form { bounds: Some(bounds), half_depth, .. }) => Region::of(bounds, half_depth),
        _ => Region::default(),
    };
    let Region { centre, half_size } = own.under(placement);
    viewport
        .project(centre.with_y(centre.y + half_size.y).truncate())
        .map(|at| at - vec2(0.0, 12.0))
        .filter(|&at| viewport.screen.shrink2(vec2(140.0, 70.0)).contains(at))
}

fn bars(context: &Context, explorer: &Explorer, &Viewport { screen, .. }: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    let height = BAR * screen.height();
    for bar in [screen.with_max_y(screen.top() + height), screen.with_min_y(screen.bottom() - height)] {
        painter.rect_filled(bar, 0, Color32::BLACK);
    }
    let key = explorer.locale.get(if explorer.panels.cursor.is_some() { "key-pad-use" } else { "key-space" });
    float(context, "skip", Align2::RIGHT_BOTTOM, Vec2::ZERO, |ui| {
        _ = ui.horizontal(|ui| shortcut(ui, &key, &explorer.locale.get("hint-skip")))
    });
}

fn line(context: &Context, name: &str, edge: Align2, viewport: &Viewport, speaker: &str, text: &str) {
    // Each text is laid out afresh, since an area keeps to the width that it last had.
    float(context, &format!("{name} {text}"), edge, vec2(0.0, BAR * viewport.screen.height()), |ui| {
        pill().show(ui, |ui| {
            ui.set_max_width(720.0_f32.min(viewport.screen.width() - 90.0));
            ui.spacing_mut().item_spacing.y = 2.0;
            if !speaker.is_empty() {
                ui.label(rubric(speaker));
            }
            ui.label(RichText::new(text).size(18.0).color(paper()));
        });
    });
}

fn window(context: &Context, explorer: &Explorer, scroll: f32) -> Option<Window> {
    let window = explorer.window()?;
    let scene_state = explorer.snapshot.scene_state(&explorer.visitor()?.space.id)?;
    let picture = |&asset: &AssetId| match &scene_state.asset(asset)?.payload {
        Some(Payload::Picture(picture)) => Some(upload(context, picture)),
        _ => None,
    };
    let choice = |(number, label)| Choice {
        number,
        label,
        note: None,
        is_enabled: true,
        is_highlighted: explorer.panels.cursor == Some(number),
    };
    Some(Window {
        title: explorer.translated(&window.title),
        text: explorer.translated_lines(&window.text),
        pictures: window.pictures.iter().filter_map(picture).collect(),
        link: window.link.clone(),
        choices: explorer.answers().into_iter().enumerate().map(choice).collect(),
        close: explorer.locale.get("close"),
        scroll,
    })
}

/// The texture of a window's picture. The egui context keeps the texture until the picture's space is unloaded.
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
