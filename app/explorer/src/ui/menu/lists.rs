//! The menu's lists: where to go in this world, and which world to open.

use egui::{Key, RichText, TextEdit, Ui};
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::passage::{Reason, Refusal, Request};

use crate::state::{Explorer, UiAction};
use crate::ui::theme::{muted, raised, row, rubric};

/// Shows the layers that are listed for the visitor, and the visitor's waypoints.
pub(super) fn places(ui: &mut Ui, explorer: &Explorer) -> Option<UiAction> {
    let atlas = &explorer.realm()?.atlas;
    let visitor = explorer.visitor()?;
    let locale = &explorer.locale;
    let here = &visitor.space.id;
    let standing = &*visitor.standing;
    let mut request = None;
    ui.spacing_mut().item_spacing = egui::vec2(22.0, 5.0);
    ui.columns_const(|[left, right]| {
        left.label(rubric(&locale.get("menu-layers")));
        for layer in atlas.listed(standing) {
            // A layer that is still loading can be chosen, and the visitor then waits for it.
            let refusal = explorer.refusal_at(&layer.key).filter(|refusal| refusal.reason != Reason::Loading);
            let note = match &refusal {
                _ if layer.key == *here => Some(locale.get("you-are-here")),
                Some(Refusal { reason: Reason::Requirement, .. }) => Some(locale.get("locked")),
                refusal => refusal.as_ref().map(|refusal| explorer.why(refusal, &layer.key)),
            };
            if row(left, None, &explorer.name_of(&layer.key), note.as_deref(), true).clicked() {
                let has_failed = refusal.is_some_and(|refusal| refusal.reason == Reason::Failed);
                request = Some(if has_failed {
                    UiAction::Retry
                } else {
                    UiAction::Travel(Request::Layer(layer.key.clone()))
                });
            }
        }

        right.label(rubric(&locale.get("menu-waypoints")));
        let (unlocked, locked): (Vec<_>, Vec<_>) =
            atlas.waypoints_from(here).partition(|(id, _)| atlas.is_unlocked(id, standing));
        for (id, waypoint) in &unlocked {
            let name = explorer.translated(waypoint.name.as_ref().unwrap_or(&id.key));
            let elsewhere = (id.space != *here).then(|| explorer.name_of(&id.space));
            if row(right, None, &name, elsewhere.as_deref(), true).clicked() {
                request = Some(UiAction::Travel(Request::Waypoint(id.to_string())));
            }
        }
        if unlocked.is_empty() || !locked.is_empty() {
            right.label(
                RichText::new(locale.fill("waypoints-left", [("count", locked.len().into())])).small().color(muted()),
            );
        }
    });
    request
}

/// Shows the recent worlds, the built-in one, and a field for typing another.
pub(super) fn worlds(ui: &mut Ui, explorer: &Explorer, address: &mut String) -> Option<UiAction> {
    let locale = &explorer.locale;
    let mut chosen = None;
    let field = |ui: &mut Ui| {
        let field = TextEdit::singleline(address)
            .hint_text(locale.get("menu-address"))
            .margin(egui::vec2(10.0, 6.0))
            .background_color(raised());
        ui.add(field.desired_width(f32::INFINITY)).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
    };
    let (is_entered, open) = egui::Sides::new().shrink_left().show(ui, field, |ui| ui.button(locale.get("open")));
    // A file manager's "copy as path" puts quotes round it.
    let typed = address.trim().trim_matches('"');
    if (is_entered || open.clicked()) && !typed.is_empty() {
        chosen = Some(Target::new(typed));
    }
    ui.add_space(6.0);
    ui.spacing_mut().item_spacing.y = 5.0;
    ui.label(rubric(&locale.get("menu-recent")));
    for visit in explorer.history.worlds.iter().filter(|visit| visit.target.url != DEMO) {
        if row(ui, None, &visit.name, Some(&tail(&visit.target.url)), true).clicked() {
            chosen = Some(visit.target.clone());
        }
    }
    if row(ui, None, &locale.get("menu-demo"), Some(&locale.get("built-in")), true).clicked() {
        chosen = Some(Target::new(DEMO));
    }
    chosen.map(UiAction::Open)
}

/// The end of a long URL, which is the part that tells it from others.
fn tail(url: &str) -> String {
    const LETTERS: usize = 48;
    url.char_indices().rev().nth(LETTERS).map_or(url.to_owned(), |(start, _)| format!("…{}", &url[start..]))
}
