//! The help panel, which lists the controls.

use egui::{Align2, Context, RichText, Vec2};

use super::theme::{card, float, rubric, shortcut};
use crate::state::Explorer;

/// The message ids of a heading, and of keys and what they do. A key that has no message is shown as it is written.
type Section = (&'static str, &'static [(&'static str, &'static str)]);

const SECTIONS: [Section; 2] = [
    (
        "help-getting-about",
        &[
            ("key-move", "help-move"),
            ("key-arrows", "help-arrows"),
            ("key-click", "help-look"),
            ("key-right-click", "help-walk-there"),
            ("key-shift", "help-run"),
            ("key-space", "help-jump"),
            ("C", "help-down"),
            ("F", "help-fly"),
            ("O", "help-orbit"),
            ("V", "help-third-person"),
            ("R", "help-spawn"),
            ("key-use", "help-use"),
            ("key-drop", "help-drop"),
            ("1–9", "help-choose"),
        ],
    ),
    (
        "help-the-rest",
        &[
            ("key-escape", "help-menu"),
            ("Tab", "help-pointer"),
            ("H", "help-help"),
            ("/", "help-console"),
            ("M", "help-map"),
            ("K", "help-ruler"),
            ("X", "help-cutaway"),
            ("U", "help-adjust"),
            ("F6", "help-edit"),
            ("P", "help-pause"),
            ("F3", "help-debug"),
            ("F4", "debug-free-camera"),
            ("F11", "help-full-screen"),
            ("Ctrl Q", "help-quit"),
        ],
    ),
];

const GAMEPAD: Section = (
    "help-gamepad",
    &[
        ("key-pad-sticks", "help-sticks"),
        ("key-pad-run", "help-run"),
        ("key-pad-confirm", "help-confirm"),
        ("key-pad-use", "help-use"),
        ("key-pad-back", "help-back"),
        ("key-pad-cross", "help-cross"),
        ("key-pad-view", "help-third-person"),
        ("key-pad-menu", "help-menu"),
    ],
);

const TOGETHER: Section = ("help-together", &[("T", "help-talk"), ("G", "help-point"), ("L", "follow-guide")]);

const HYPER: [Section; 2] = [
    (
        "help-hyper",
        &[
            ("key-ana", "help-ana"),
            ("key-ana-too", "help-ana-too"),
            ("key-right-drag", "help-turn-w"),
            ("key-wheel", "help-slice"),
            ("B", "help-straighten"),
        ],
    ),
    (
        "help-hyper",
        &[("key-pad-shoulders", "help-ana"), ("key-pad-right", "help-pad-turn-w"), ("key-pad-left", "help-straighten")],
    ),
];

const EDITING: [Section; 2] = [
    (
        "help-getting-about",
        &[
            ("key-move", "help-move"),
            ("E Q", "help-rise"),
            ("key-drag", "help-look"),
            ("key-wheel", "help-nearer"),
            ("O", "help-orbit"),
            ("X", "help-cutaway"),
            ("key-pages", "help-layers"),
            ("F6", "help-try"),
        ],
    ),
    (
        "panel-edit",
        &[
            ("0–9", "help-tools"),
            ("key-escape", "help-put-down"),
            ("Ctrl", "help-snap"),
            ("key-delete", "edit-delete"),
            ("Ctrl D", "edit-duplicate"),
            ("Ctrl Z", "edit-undo"),
            ("Ctrl Y", "edit-redo"),
            ("Ctrl S", "edit-save"),
        ],
    ),
];

const WATCHING: [Section; 2] = [
    (
        "help-the-log",
        &[
            ("key-space", "help-play"),
            (", .", "help-step"),
            ("key-pages", "help-skip"),
            ("key-ends", "help-ends"),
            ("N", "replay-next"),
        ],
    ),
    (
        "help-the-rest",
        &[
            ("F4", "debug-free-camera"),
            ("key-move", "help-move"),
            ("key-drag", "help-look"),
            ("O", "help-orbit"),
            ("V", "help-third-person"),
            ("F3", "help-debug"),
            ("Ctrl Q", "help-quit"),
        ],
    ),
];

pub(super) fn show(context: &Context, explorer: &Explorer) {
    let locale = &explorer.locale;
    let sections = match explorer.panels.cursor {
        _ if explorer.is_watching_log() => WATCHING,
        _ if explorer.is_editing() => EDITING,
        Some(_) => [GAMEPAD, SECTIONS[1]],
        None => SECTIONS,
    };
    float(context, "help", Align2::CENTER_CENTER, Vec2::ZERO, |ui| {
        card().inner_margin(26).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                let hyper = (explorer.has_w() && !explorer.is_watching_log())
                    .then(|| HYPER[usize::from(explorer.panels.cursor.is_some())]);
                let extras =
                    Vec::from_iter(hyper.into_iter().chain(explorer.snapshot_source.remote().map(|_| TOGETHER)));
                for column in [&sections[..1], &sections[1..], &extras].into_iter().filter(|column| !column.is_empty())
                {
                    ui.vertical(|ui| {
                        for &(title, rows) in column {
                            ui.label(rubric(&locale.get(title)));
                            ui.add_space(4.0);
                            egui::Grid::new(title).spacing([16.0, 7.0]).show(ui, |ui| {
                                for (keys, does) in rows {
                                    shortcut(ui, &locale.get(keys), &locale.get(does));
                                    ui.end_row();
                                }
                            });
                            ui.add_space(4.0);
                        }
                    });
                    ui.add_space(22.0);
                }
            });
            if !explorer.is_watching_log() && !explorer.is_editing() {
                ui.add_space(10.0);
                ui.label(RichText::new(locale.get("help-note")).small().weak());
            }
        });
    });
}
