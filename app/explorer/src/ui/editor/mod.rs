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
use gizmo::Gizmo;
pub(crate) use gizmo::Grip;
use glam::{DVec2, DVec3};

use super::SceneInputs;
use super::gesture::{Gesture, hover};
use super::theme::raised;
use crate::Extensions;
use crate::camera::{PAN_METRES, Rig, TURN_DEGREES};
use crate::editor::{Editor, Mark, ToolKind};
use crate::ui_action::UiAction;
use crate::view_model::Cutaway;
use crate::world::WorldView;

/// What the editor's panels show besides the editor itself.
pub(crate) struct EditorInputs<'a> {
    pub world: &'a WorldView,
    pub extensions: &'a Extensions,
    pub cutaway: Option<Cutaway>,
}

/// Shows the editor. A drag that has no gizmo's handle in its `grip` moves the camera's `rig`.
pub(crate) fn show(
    context: &Context,
    inputs: &EditorInputs<'_>,
    editor: &mut Editor,
    rig: &mut Rig,
    grip: &mut Option<Grip>,
    scene: &SceneInputs<'_>,
) -> Vec<UiAction> {
    let &SceneInputs { place, frame, viewport, gestures } = scene;
    let world = inputs.world;
    let locale = &world.locale;
    let painter = context.layer_painter(LayerId::background());
    let mut actions = Vec::new();
    let mark_at = |editor: &Editor, at: Pos2| Mark::seen(&editor.layer, frame, place, viewport.ray(at));
    palette::show(context, world, editor, place, &mut actions);
    inspector::show(context, inputs, editor, &mut actions);
    if editor.candidate.is_some() {
        candidate::show(context, world, editor);
    } else {
        steps::show(context, locale, editor, &mut actions);
    }

    let snaps = context.input(|input| input.modifiers.command);
    for &gesture in gestures {
        let gizmo = editor.selected().and_then(|item| Gizmo::of(item, viewport));
        match (gesture, &mut *grip) {
            (Gesture::Grab(PointerButton::Primary, at), grip) => {
                editor.submit_form();
                *grip = gizmo.and_then(|gizmo| gizmo.grab(viewport, at));
            }
            (Gesture::Drag(_, [_, to]), Some(grip)) => grip.drag(viewport.ray(to), snaps, || mark_at(editor, to)),
            (Gesture::Drag(button, [from, to]), None) => {
                let across =
                    DVec2::new((to - from).x.into(), (to - from).y.into()) / f64::from(viewport.screen.height());
                match button {
                    PointerButton::Primary => rig.turn(across * TURN_DEGREES),
                    _ => rig.shift(DVec3::new(-across.x, across.y, 0.0) * PAN_METRES),
                }
            }
            (Gesture::Release, grip) => {
                if let Some((grip, address)) = grip.take().zip(editor.selection.clone()) {
                    editor.transact(|transaction| transaction.set_transform(&address, &grip.from, &grip.to));
                }
            }
            (Gesture::Click(PointerButton::Primary, at), _) if editor.tool.kind == ToolKind::Select => {
                let surface = frame.touch(place, viewport.ray(at));
                editor.select(outlines::item_at(&painter, editor, locale, viewport, at, surface));
            }
            (Gesture::Click(PointerButton::Primary, at), _) => match mark_at(editor, at) {
                Some(mark) => editor.mark(mark, &locale.get("tool-sign")),
                None => actions.push(UiAction::Notify("edit-nothing-there")),
            },
            _ => {}
        }
    }
    editor.relist(place, world.snapshot.scene_state(&editor.layer));

    if editor.preview.is_none() {
        let pointer = hover(context);
        let dragged = grip.as_ref().map(|grip| grip.to);
        outlines::show(&painter, editor, locale, viewport, dragged);
        let next = pointer.filter(|_| !matches!(editor.tool.kind, ToolKind::Select | ToolKind::Path));
        if next.is_some() {
            context.set_cursor_icon(CursorIcon::Crosshair);
        }
        outlines::tool(&painter, locale, editor, viewport, next.and_then(|at| mark_at(editor, at)));
        if let Some(item) = editor.selected()
            && let Some(gizmo) = Gizmo::of(&outlines::with_transform(item, dragged), viewport)
        {
            gizmo.paint(&painter, viewport, pointer);
        }
    }
    // A point in the part of the screen that no panel covers is in view already.
    let clear = viewport.screen.shrink2(viewport.screen.size() * vec2(0.28, 0.1));
    let is_in_view = |point| viewport.project(point).is_some_and(|at| clear.contains(at));
    actions.retain(|action| !matches!(action, &UiAction::BringIntoView(point) if is_in_view(point)));
    actions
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
