//! Gathers the view models into a `PageView`, with their points projected and their actions numbered.

use enfilade_render::{Camera, Frame};
use glam::{DVec3, Vec2};

use super::Explorer;
use crate::LANGUAGES;
use crate::input::{Action, Button as PadButton};
use crate::page::{ActionId, Button, Compass, Line, Mark, MarkKind, Menu, PageView, Progress, Prompt, Room, Window};
use crate::social::console::ConsoleEntry;
use crate::ui_action::UiAction;
use crate::view_model::{self, Choice, NameTag, ObjectOverlay, People, PlaceList, Placement, SceneMarks};

/// Where the label of a carried object is.
const CARRIED_AT: Vec2 = Vec2::new(0.5, 0.62);
/// How far into the screen the label of the object in focus is kept, so that it can always be tapped.
const OBJECT_MARGIN: Vec2 = Vec2::new(0.25, 0.22);
/// How far from the middle of the screen a pin that is out of view is shown.
const EDGE_REACH: Vec2 = Vec2::new(0.42, 0.3);

impl Explorer {
    /// What a page is to show over this frame.
    pub fn page_view(&mut self, frame: &Frame) -> PageView {
        let world = &self.world;
        let mut view = PageView {
            language: world.locale.language().to_owned(),
            world: world.realm().map(|realm| world.translated(&realm.atlas.name)),
            space: world.visitor().map(|visitor| world.name_of(&visitor.space.id)),
            loading: view_model::LoadProgress::of(world).map(|progress| {
                let [stage, _] = progress.stage;
                Progress { name: progress.name, stage, fraction: progress.fraction }
            }),
            is_cinematic: world.is_in_cinematic(),
            compass: view_model::Compass::of(world, &self.camera, &self.panels).map(|compass| Compass {
                w: compass.w,
                kata: compass.kata,
                ana: compass.ana,
            }),
            toggle_menu: self.offer(Action::Menu),
            prompts: self.page_prompts(),
            menu: self.page_menu(),
            menu_steps: self.input.menu_presses.drain(..).map(menu_step).collect(),
            ..PageView::default()
        };
        if self.is_in_world() && view.menu.is_none() {
            self.add_scene_marks(frame, &mut view);
            self.add_objects(frame, &mut view);
            self.add_people(frame, &mut view);
            let is_orbiting = self.mode() == Action::Orbit;
            view.overview = Some(Button { is_on: is_orbiting, ..self.button("page-overview", Action::Orbit) });
        }
        view
    }

    fn offer(&mut self, action: Action) -> ActionId {
        self.page_actions.id_of(UiAction::Act(action))
    }

    fn button(&mut self, message: &str, action: Action) -> Button {
        self.button_of(Choice {
            label: self.world.locale.get(message),
            note: None,
            ui_action: Some(UiAction::Act(action)),
        })
    }

    fn button_of(&mut self, Choice { label, note, ui_action }: Choice) -> Button {
        Button { label, note, action: ui_action.map(|ui_action| self.page_actions.id_of(ui_action)), is_on: false }
    }

    fn buttons_of(&mut self, choices: Vec<Choice>) -> Vec<Button> {
        choices.into_iter().map(|choice| self.button_of(choice)).collect()
    }

    fn page_prompts(&mut self) -> Vec<Prompt> {
        let stack = self.prompt_stack();
        let mut number = stack.first_number;
        let mut prompts = Vec::new();
        for view_model::Prompt { place, rubric, title, detail, choices } in stack.prompts {
            let mut buttons = Vec::new();
            for choice in choices {
                // A page has no list of worlds.
                if choice.ui_action != Some(UiAction::ShowWorlds) {
                    buttons.push(Button { is_on: stack.highlighted == Some(number), ..self.button_of(choice) });
                }
                number += 1;
            }
            prompts.push(Prompt { is_failure: place == Placement::Centre, rubric, title, detail, choices: buttons });
        }
        prompts
    }

    fn page_menu(&mut self) -> Option<Menu> {
        self.panels.menu.as_ref()?;
        let (layers, waypoints) = PlaceList::of(&self.world).map(|it| (it.layers, it.waypoints)).unwrap_or_default();
        let language = |(tag, name, _): (&'static str, &str, _)| Button {
            label: name.to_owned(),
            note: None,
            action: Some(self.page_actions.id_of(UiAction::SetLanguage(tag))),
            is_on: self.world.locale.language() == tag,
        };
        let languages = LANGUAGES.map(language).into();
        let label = self.world.locale.get("help-spawn");
        Some(Menu {
            languages,
            layers: self.buttons_of(layers),
            waypoints: self.buttons_of(waypoints),
            to_start: self.button_of(Choice { label, note: None, ui_action: Some(UiAction::LeaveMenuForSpawn) }),
        })
    }

    fn add_scene_marks(&mut self, frame: &Frame, view: &mut PageView) {
        let Some(marks) = SceneMarks::of(&self.world, &self.camera, frame, self.settings.visitor) else { return };
        view.darkness = marks.darkness;
        for label in marks.portals {
            let names = Vec::from_iter(label.targets.into_iter().map(|target| target.name));
            view.marks.extend(mark(MarkKind::Portal, &frame.camera, label.anchor).map(|mark| Mark {
                opacity: label.opacity,
                text: names.join("\n"),
                action: Some(self.page_actions.id_of(UiAction::WalkTo(label.foot))),
                ..mark
            }));
        }
        let goal = self.movement.walk_goal(&self.world);
        view.marks.extend(goal.and_then(|goal| mark(MarkKind::Goal, &frame.camera, goal)));
    }

    fn add_objects(&mut self, frame: &Frame, view: &mut PageView) {
        let moment = self.camera.rig.moment();
        let subtitles = &self.settings.interface.subtitles;
        let Some(overlay) = ObjectOverlay::of(&self.world, &self.panels, &frame.camera, moment, subtitles) else {
            return;
        };
        view.caption = overlay.caption;
        view.subtitle = overlay.subtitle.map(|it| Line { speaker: Some(it.speaker), colour: None, text: it.text });
        if view.is_cinematic {
            view.actions.push(self.button("page-skip", Action::Interact));
        } else if self.world.is_holding() {
            view.actions.push(self.button("help-drop", Action::Drop));
        }
        if let Some(focus) = overlay.focus {
            let seen_at = focus.anchor.and_then(|anchor| project(&frame.camera, anchor));
            let at = seen_at.map_or(CARRIED_AT, |at| at.clamp(OBJECT_MARGIN, 1.0 - OBJECT_MARGIN));
            let action = Some(self.offer(Action::Interact));
            view.marks.push(Mark { kind: MarkKind::Object, at, opacity: 1.0, text: focus.text, colour: None, action });
        }
        if let Some(window) = overlay.window {
            let answer = |choice: crate::skin::Choice| Button {
                label: choice.label,
                note: None,
                action: Some(self.page_actions.id_of(UiAction::AnswerWindow(choice.number))),
                is_on: choice.is_highlighted,
            };
            let choices = window.choices.into_iter().map(answer).collect();
            let close =
                self.button_of(Choice { label: window.close, note: None, ui_action: Some(UiAction::CloseWindow) });
            let link = window.link.filter(|link| enfilade_messages::furnishing::Window::is_link(link));
            view.window = Some(Window {
                title: window.title,
                text: window.text,
                pictures: window.pictures,
                link,
                choices,
                close,
            });
        }
    }

    fn add_people(&mut self, frame: &Frame, view: &mut PageView) {
        let eye_height = self.settings.visitor.eye_height;
        let people = People::of(&self.world, &self.social, frame, eye_height, false, self.now);
        let Some(People { tags, pins, .. }) = people.filter(|_| self.world.is_shared()) else { return };
        let tags = tags.into_iter().map(|tag| (MarkKind::Person, tag));
        for (kind, NameTag { anchor, name, colour, opacity }) in
            tags.chain(pins.into_iter().map(|it| (MarkKind::Pin, it.tag)))
        {
            let at_edge = matches!(kind, MarkKind::Pin).then(|| mark_at(kind, edge_towards(&frame.camera, anchor)));
            let marked = mark(kind, &frame.camera, anchor).or(at_edge);
            view.marks.extend(marked.map(|mark| Mark { opacity, text: name, colour: Some(colour), ..mark }));
        }

        let status = view_model::RoomStatus::of(&self.world, self.snapshot_source.followed_guide().is_some());
        if let Some(follow) = status.follow {
            let action = Some(self.page_actions.id_of(follow.ui_action));
            view.actions.push(Button { label: follow.label, note: None, action, is_on: follow.is_on });
        }
        let is_chat_open = self.is_console_open();
        let toggle = if is_chat_open { UiAction::CloseConsole } else { UiAction::Act(Action::OpenConsole("")) };
        view.room = Some(Room {
            head_count: status.head_count,
            is_connected: self.social.session.as_ref().is_some_and(|session| session.is_connected),
            chat: self.social.console.view(&self.world, self.now).entries.into_iter().map(chat_line).collect(),
            is_chat_open,
            toggle_chat: self.page_actions.id_of(toggle),
        });
    }
}

fn menu_step(button: PadButton) -> i8 {
    match button {
        PadButton::Up | PadButton::Left => -1,
        PadButton::Down | PadButton::Right => 1,
        _ => 0,
    }
}

fn chat_line(entry: &ConsoleEntry) -> Line {
    match entry {
        ConsoleEntry::Said { name, colour, text } => {
            Line { speaker: Some(name.clone()), colour: Some(*colour), text: text.clone() }
        }
        ConsoleEntry::Notice(text) | ConsoleEntry::Answer(text) | ConsoleEntry::Failure(text) => {
            Line { speaker: None, colour: None, text: text.clone() }
        }
    }
}

/// A plain mark at a point of the visitor's space, if that is on the screen.
fn mark(kind: MarkKind, camera: &Camera, point: DVec3) -> Option<Mark> {
    let at = project(camera, point).filter(|at| at.clamp(Vec2::ZERO, Vec2::ONE) == *at)?;
    Some(mark_at(kind, at))
}

fn mark_at(kind: MarkKind, at: Vec2) -> Mark {
    Mark { kind, at, opacity: 1.0, text: String::new(), colour: None, action: None }
}

/// The point near the screen's edge on the side that the visitor must turn to, to see a point that is out of view.
fn edge_towards(camera: &Camera, point: DVec3) -> Vec2 {
    let seen = camera.scene_from_camera.inverse().transform_point3(point).as_vec3();
    let offset = project(camera, point).map_or(Vec2::X.copysign(seen.truncate()), |at| at - 0.5);
    0.5 + offset * (EDGE_REACH / offset.abs()).min_element()
}

/// Where a point is seen, as shares of the screen. A point behind the camera is not.
fn project(camera: &Camera, point: DVec3) -> Option<Vec2> {
    let seen = camera.scene_from_camera.inverse().transform_point3(point).as_vec3();
    (seen.z > 0.0).then(|| camera.project(seen) / camera.size.as_vec2())
}
