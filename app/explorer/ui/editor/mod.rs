//! How the editor looks, and what the pointer does in it.

mod candidate;
mod form;
mod gizmo;
mod inspector;
mod outlines;
mod palette;
mod starters;
mod steps;

use egui::{Context, CursorIcon, LayerId, PointerButton, Pos2, Ui, vec2};
use enfilade_messages::place::Place;
use enfilade_render::Frame;
use gizmo::Gizmo;
pub(super) use gizmo::Grip;
use glam::{DVec2, DVec3};

use super::gesture::{Gesture, hover};
use super::lens::Lens;
use super::theme::raised;
use crate::explorer::controls::Action;
use crate::explorer::editor::{Editor, Mark, ToolKind};
use crate::explorer::prompt::Prompt;
use crate::explorer::tour::Tour;
use enfilade_messages::id::SpaceId;

/// How many degrees a drag across the height of the window turns the camera, and how many metres it pans it.
const TURN: f64 = 160.0;
const PAN: f64 = 6.0;

/// What a panel asks of the explorer, which is done once the editor is back in its place.
enum Wish {
    Act(Action),
    Layer(SpaceId),
    File(String, bool),
    /// Brings a point into view.
    Behold(DVec3),
}

pub(super) fn show(
    context: &Context,
    tour: &mut Tour,
    place: &Place,
    (scene, lens): (&Frame, &Lens),
    gestures: &[Gesture],
) {
    let Some(mut editor) = tour.editor.take() else { return };
    let painter = context.layer_painter(LayerId::background());
    let mut wishes = Vec::new();
    let mark_at = |editor: &Editor, at: Pos2| Mark::seen(&editor.layer, scene, place, lens.ray(at));
    palette::show(context, tour, &mut editor, place, &mut wishes);
    inspector::show(context, tour, &mut editor, &mut wishes);
    if editor.candidate.is_some() {
        candidate::show(context, tour, &mut editor);
    } else {
        steps::show(context, tour, &mut editor, &mut wishes);
    }

    let snaps = context.input(|input| input.modifiers.command);
    for &gesture in gestures {
        let gizmo = editor.selected().and_then(|item| Gizmo::of(item, lens));
        match (gesture, &mut tour.panels.grip) {
            (Gesture::Grab(PointerButton::Primary, at), grip) => {
                editor.submit_form();
                *grip = gizmo.and_then(|gizmo| gizmo.grab(lens, at));
            }
            (Gesture::Drag(_, [_, to]), Some(grip)) => grip.drag(lens.ray(to), snaps, || mark_at(&editor, to)),
            (Gesture::Drag(button, [from, to]), None) => {
                let across = DVec2::new((to - from).x.into(), (to - from).y.into()) / f64::from(lens.screen.height());
                match button {
                    PointerButton::Primary => tour.rig.turn(across * TURN),
                    _ => tour.rig.shift(DVec3::new(-across.x, across.y, 0.0) * PAN),
                }
            }
            (Gesture::Release, grip) => {
                if let Some((grip, address)) = grip.take().zip(editor.selection.clone()) {
                    editor.alter(|bench| bench.stand(&address, &grip.from, &grip.to));
                }
            }
            (Gesture::Click(PointerButton::Primary, at), _) if editor.tool.kind == ToolKind::Select => {
                let surface = scene.touch(place, lens.ray(at));
                editor.select(outlines::item_at(&painter, &editor, &tour.words, lens, at, surface));
            }
            (Gesture::Click(PointerButton::Primary, at), _) => match mark_at(&editor, at) {
                Some(mark) => editor.mark(mark, &tour.words.get("tool-sign")),
                None => tour.panels.notify(Prompt::notice(tour.words.get("edit-nothing-there"))),
            },
            _ => {}
        }
    }
    editor.relist(place, tour.snapshot.tableau(&editor.layer));

    if editor.rehearsal.is_none() {
        let pointer = hover(context);
        outlines::show(&painter, &editor, &tour.words, lens, tour.panels.grip.as_ref().map(|grip| grip.to));
        let next = pointer.filter(|_| !matches!(editor.tool.kind, ToolKind::Select | ToolKind::Path));
        next.iter().for_each(|_| context.set_cursor_icon(CursorIcon::Crosshair));
        outlines::tool(&painter, tour, &editor, lens, next.and_then(|at| mark_at(&editor, at)));
        let held = editor.selected().map(|item| outlines::as_held(item, tour.panels.grip.as_ref().map(|grip| grip.to)));
        held.and_then(|item| Gizmo::of(&item, lens)).into_iter().for_each(|gizmo| gizmo.paint(&painter, lens, pointer));
    }
    tour.editor = Some(editor);
    let clear = lens.screen.shrink2(lens.screen.size() * vec2(0.28, 0.1));
    for wish in wishes {
        match wish {
            Wish::Act(action) => tour.act(action),
            Wish::Behold(point) if lens.project(point).is_some_and(|at| clear.contains(at)) => {}
            Wish::Behold(point) => tour.behold(point),
            Wish::Layer(key) => tour.edit_layer(key),
            Wish::File(url, wants_object) => tour.add_file(url, wants_object),
        }
    }
}

/// The editor has more to show than the explorer, so all of it is a little smaller.
fn tighten(ui: &mut Ui) {
    let style = ui.style_mut();
    style.spacing.item_spacing = vec2(4.0, 4.0);
    style.spacing.button_padding = vec2(7.0, 3.0);
    style.visuals.text_edit_bg_color = Some(raised());
    style.spacing.interact_size = vec2(24.0, 20.0);
    for kind in [egui::TextStyle::Body, egui::TextStyle::Button] {
        style.text_styles.insert(kind, egui::FontId::proportional(13.0));
    }
}
