//! Draws the editor's panels and outlines, and turns pointer gestures into selections, drags and tool clicks.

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
use super::theme::raised;
use super::viewport::Viewport;
use crate::controls::Action;
use crate::editor::{Editor, Mark, ToolKind};
use crate::prompt::Prompt;
use crate::state::Explorer;
use enfilade_messages::id::SpaceId;

/// How far a drag across the height of the window turns or pans the camera.
const TURN_DEGREES: f64 = 160.0;
const PAN_METRES: f64 = 6.0;

/// What a panel asks of the explorer. `show` takes the editor out of the explorer, so these wait until it is back.
enum EditorAction {
    Act(Action),
    Layer(SpaceId),
    File {
        url: String,
        wants_object: bool,
    },
    /// Brings a point into view.
    BringIntoView(DVec3),
}

pub(super) fn show(
    context: &Context,
    explorer: &mut Explorer,
    place: &Place,
    scene: &Frame,
    viewport: &Viewport,
    gestures: &[Gesture],
) {
    let Some(mut editor) = explorer.editor.take() else { return };
    let painter = context.layer_painter(LayerId::background());
    let mut actions = Vec::new();
    let mark_at = |editor: &Editor, at: Pos2| Mark::seen(&editor.layer, scene, place, viewport.ray(at));
    palette::show(context, explorer, &mut editor, place, &mut actions);
    inspector::show(context, explorer, &mut editor, &mut actions);
    if editor.candidate.is_some() {
        candidate::show(context, explorer, &mut editor);
    } else {
        steps::show(context, explorer, &mut editor, &mut actions);
    }

    let snaps = context.input(|input| input.modifiers.command);
    for &gesture in gestures {
        let gizmo = editor.selected().and_then(|item| Gizmo::of(item, viewport));
        match (gesture, &mut explorer.panels.grip) {
            (Gesture::Grab(PointerButton::Primary, at), grip) => {
                editor.submit_form();
                *grip = gizmo.and_then(|gizmo| gizmo.grab(viewport, at));
            }
            (Gesture::Drag(_, [_, to]), Some(grip)) => grip.drag(viewport.ray(to), snaps, || mark_at(&editor, to)),
            (Gesture::Drag(button, [from, to]), None) => {
                let across =
                    DVec2::new((to - from).x.into(), (to - from).y.into()) / f64::from(viewport.screen.height());
                match button {
                    PointerButton::Primary => explorer.rig.turn(across * TURN_DEGREES),
                    _ => explorer.rig.shift(DVec3::new(-across.x, across.y, 0.0) * PAN_METRES),
                }
            }
            (Gesture::Release, grip) => {
                if let Some((grip, address)) = grip.take().zip(editor.selection.clone()) {
                    editor.transact(|transaction| transaction.set_transform(&address, &grip.from, &grip.to));
                }
            }
            (Gesture::Click(PointerButton::Primary, at), _) if editor.tool.kind == ToolKind::Select => {
                let surface = scene.touch(place, viewport.ray(at));
                editor.select(outlines::item_at(&painter, &editor, &explorer.locale, viewport, at, surface));
            }
            (Gesture::Click(PointerButton::Primary, at), _) => match mark_at(&editor, at) {
                Some(mark) => editor.mark(mark, &explorer.locale.get("tool-sign")),
                None => explorer.panels.notify(Prompt::notice(explorer.locale.get("edit-nothing-there"))),
            },
            _ => {}
        }
    }
    editor.relist(place, explorer.snapshot.scene_state(&editor.layer));

    if editor.preview.is_none() {
        let pointer = hover(context);
        let dragged = explorer.panels.grip.as_ref().map(|grip| grip.to);
        outlines::show(&painter, &editor, &explorer.locale, viewport, dragged);
        let next = pointer.filter(|_| !matches!(editor.tool.kind, ToolKind::Select | ToolKind::Path));
        if next.is_some() {
            context.set_cursor_icon(CursorIcon::Crosshair);
        }
        outlines::tool(&painter, explorer, &editor, viewport, next.and_then(|at| mark_at(&editor, at)));
        if let Some(item) = editor.selected()
            && let Some(gizmo) = Gizmo::of(&outlines::with_transform(item, dragged), viewport)
        {
            gizmo.paint(&painter, viewport, pointer);
        }
    }
    explorer.editor = Some(editor);
    // A point in the part of the screen that no panel covers is in view already.
    let clear = viewport.screen.shrink2(viewport.screen.size() * vec2(0.28, 0.1));
    for action in actions {
        match action {
            EditorAction::Act(action) => explorer.act(action),
            EditorAction::BringIntoView(point) if viewport.project(point).is_some_and(|at| clear.contains(at)) => {}
            EditorAction::BringIntoView(point) => explorer.bring_into_view(point),
            EditorAction::Layer(key) => explorer.edit_layer(key),
            EditorAction::File { url, wants_object } => explorer.add_file(url, wants_object),
        }
    }
}

/// Makes text and spacing smaller, since the editor has more to show than the explorer.
fn use_compact_style(ui: &mut Ui) {
    let style = ui.style_mut();
    style.spacing.item_spacing = vec2(4.0, 4.0);
    style.spacing.button_padding = vec2(7.0, 3.0);
    style.visuals.text_edit_bg_color = Some(raised());
    style.spacing.interact_size = vec2(24.0, 20.0);
    for kind in [egui::TextStyle::Body, egui::TextStyle::Button] {
        style.text_styles.insert(kind, egui::FontId::proportional(13.0));
    }
}
