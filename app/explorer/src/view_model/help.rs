//! The help panel, which lists the controls.

use super::Shortcut;
use crate::panels::Panels;
use crate::world::WorldView;

pub(crate) struct Help {
    pub columns: Vec<Vec<HelpSection>>,
    pub note: Option<String>,
}

pub(crate) struct HelpSection {
    /// The id of the title's message.
    pub id: &'static str,
    pub title: String,
    pub shortcuts: Vec<Shortcut>,
}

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

impl Help {
    pub(crate) fn of(world: &WorldView, panels: &Panels, is_editing: bool) -> Option<Self> {
        if !panels.shows_help {
            return None;
        }
        let has_pad = panels.cursor.is_some();
        let [first, second] = match has_pad {
            _ if world.is_watching_log() => WATCHING,
            _ if is_editing => EDITING,
            true => [GAMEPAD, SECTIONS[1]],
            false => SECTIONS,
        };
        let hyper = (world.has_w() && !world.is_watching_log()).then(|| HYPER[usize::from(has_pad)]);
        let extras = Vec::from_iter(hyper.into_iter().chain(world.is_shared().then_some(TOGETHER)));
        let section = |(title, rows): Section| HelpSection {
            id: title,
            title: world.locale.get(title),
            shortcuts: rows.iter().map(|(keys, effect)| Shortcut::new(&world.locale, keys, effect)).collect(),
        };
        let columns = [vec![first], vec![second], extras].into_iter().filter(|column| !column.is_empty());
        Some(Self {
            columns: columns.map(|column| column.into_iter().map(section).collect()).collect(),
            note: (!world.is_watching_log() && !is_editing).then(|| world.locale.get("help-note")),
        })
    }
}
