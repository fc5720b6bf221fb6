//! The timeline and buttons for playing a log, and markers for its visitors when the camera has left them.

use egui::{
    Align2, Button, Color32, Context, LayerId, Pos2, Rect, Response, RichText, Sense, Shape, Stroke, Ui, Vec2, pos2,
    vec2,
};
use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::settings::Body;
use glam::DVec3;

use super::theme::{GUTTER, alarm, float, ink, lamp, muted, paper, pill, raised};
use super::viewport::Viewport;
use crate::input::Action;
use crate::log_player::{LogPlayer, SPEEDS};
use crate::ui_action::UiAction;
use crate::world::WorldView;

/// How near the pointer must be to a mark to show its event, and how many events are shown at once.
const HOVER_POINTS: f32 = 4.0;
const MAX_HOVERED: usize = 8;

pub(crate) fn show(context: &Context, world: &WorldView, player: &mut LogPlayer, mode: Action) -> Option<UiAction> {
    let locale = &world.locale;
    let has_others = world.snapshot.visitors.len() > 1;
    let mut asked = None;
    float(context, "timeline", Align2::CENTER_BOTTOM, Vec2::ZERO, |ui| {
        pill().fill(ink().gamma_multiply(0.9)).show(ui, |ui| {
            ui.set_width(context.content_rect().width() - 2.0 * GUTTER - 30.0);
            ui.spacing_mut().item_spacing = vec2(2.0, 4.0);
            track(ui, player);
            let transport = |ui: &mut Ui| {
                let toggle = if player.is_playing { Glyph::Pause } else { Glyph::Play };
                let buttons =
                    [(Glyph::Back, Action::Step(-1)), (toggle, Action::Pause), (Glyph::Forward, Action::Step(1))];
                let pressed = buttons.into_iter().filter(|(glyph, _)| glyph.button(ui).clicked()).last();
                ui.add_space(10.0);
                ui.monospace(format!("{} / {}", clock(player.tick()), clock(*player.ticks.end())));
                ui.add_space(10.0);
                let tick = locale.fill("replay-tick", [("tick", player.tick().to_string().into())]);
                let note = if player.is_loading() { locale.get("replay-loading") } else { tick };
                ui.label(RichText::new(note).monospace().color(muted()));
                pressed.map(|(_, action)| action)
            };
            let mut speed = player.speed;
            let choices = |ui: &mut Ui| {
                let cameras = [
                    (Action::Help, "panel-help", false),
                    (Action::Orbit, "mode-orbit", mode == Action::Orbit),
                    (Action::FreeCamera, "debug-free-camera", mode == Action::FreeCamera),
                    (Action::Walk, "replay-visitor", matches!(mode, Action::Walk | Action::Fly)),
                ];
                let all = cameras.into_iter().chain(has_others.then_some((Action::NextVisitor, "replay-next", false)));
                let pressed =
                    all.filter(|(_, id, is_on)| ui.add(Button::selectable(*is_on, locale.get(id))).clicked()).last();
                ui.add_space(16.0);
                for choice in SPEEDS.into_iter().rev().take_while(|_| context.content_rect().width() > 900.0) {
                    ui.selectable_value(&mut speed, choice, locale.fill("replay-speed", [("times", choice.into())]));
                }
                pressed.map(|(action, ..)| action)
            };
            let (left, right) = egui::Sides::new().height(28.0).show(ui, transport, choices);
            asked = left.or(right);
            player.speed = speed;
        });
    });
    asked.map(UiAction::Act)
}

/// Draws the whole log as a line, with a mark at each change of space and each failure. Pressing on it moves the
/// playhead.
fn track(ui: &mut Ui, player: &mut LogPlayer) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 26.0), Sense::click_and_drag());
    let line = area.shrink2(vec2(7.0, 11.5));
    let ticks = *player.ticks.start() as f64..=*player.ticks.end() as f64;
    let length = (ticks.end() - ticks.start()).max(1.0);
    let x_of = |tick: u64| line.left() + line.width() * ((tick as f64 - ticks.start()) / length) as f32;
    if let Some(pointer) = response.interact_pointer_pos() {
        player.go_to((ticks.start() + length * f64::from((pointer.x - line.left()) / line.width())).round());
    }
    let painter = ui.painter();
    let head = pos2(x_of(player.tick()), line.center().y);
    painter.rect_filled(line, 2, raised().lerp_to_gamma(muted(), 0.25));
    painter.rect_filled(line.with_max_x(head.x), 2, lamp());
    let marks = || player.events.iter().filter_map(|timed| Some((x_of(timed.tick), mark(&timed.event)?, timed)));
    let mut last = None;
    for (x, colour, _) in marks() {
        // A run of marks of one colour at one point is drawn once.
        let mark = Some((x.round(), colour));
        if mark == last {
            continue;
        }
        last = mark;
        let side = if colour == alarm() { 1.0 } else { -1.0 };
        painter.vline(x, egui::Rangef::new(head.y + 7.5 * side - 3.0, head.y + 7.5 * side + 3.0), (2.0, colour));
    }
    painter.circle(head, 6.0, paper(), (2.0, ink()));

    let is_near = |x: f32| response.hover_pos().is_some_and(|pointer| (pointer.x - x).abs() <= HOVER_POINTS);
    let near = Vec::from_iter(marks().filter(|(x, ..)| is_near(*x)).take(MAX_HOVERED));
    if !near.is_empty() {
        response.clone().on_hover_ui_at_pointer(|ui| {
            for (_, colour, timed) in near {
                ui.add(egui::Label::new(RichText::new(describe(timed)).monospace().color(colour)).extend());
            }
        });
    }
}

fn mark(event: &Event) -> Option<Color32> {
    match event {
        Event::ActorFailed { .. } | Event::SpaceError { .. } | Event::SpaceQuarantined { .. } => Some(alarm()),
        Event::SpaceChanged { .. } | Event::WorldChanged { .. } | Event::VisitorSpawned { .. } => Some(paper()),
        _ => None,
    }
}

/// An event's tick, type and words, as `--dump` would have them.
fn describe(timed: &TimedEvent) -> String {
    let fields = serde_json::to_value(&timed.event).unwrap_or_default();
    let texts = fields.as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    format!("{}  {:.100}", timed.tick, Vec::from_iter(texts).join("  ").replace(char::is_control, " "))
}

fn clock(ticks: u64) -> String {
    let tenths = 10 * ticks / u64::from(TICKS_PER_SECOND);
    format!("{}:{:02}.{}", tenths / 600, tenths / 10 % 60, tenths % 10)
}

#[derive(Clone, Copy)]
enum Glyph {
    Play,
    Pause,
    Back,
    Forward,
}

impl Glyph {
    fn button(self, ui: &mut Ui) -> Response {
        let response = ui.add(Button::new("").frame_when_inactive(false).min_size(vec2(32.0, 28.0)));
        let painter = ui.painter();
        let centre = response.rect.center();
        let arrow = |reach: f32| {
            let corners = [vec2(-reach, -1.2 * reach.abs()), vec2(reach, 0.0), vec2(-reach, 1.2 * reach.abs())];
            painter.add(Shape::convex_polygon(corners.map(|corner| centre + corner).into(), paper(), Stroke::NONE));
        };
        let bar = |x: f32, size: Vec2| {
            _ = painter.rect_filled(Rect::from_center_size(centre + vec2(x, 0.0), size), 0, paper())
        };
        match self {
            Self::Play => arrow(6.0),
            Self::Pause => {
                bar(-3.5, vec2(4.0, 14.0));
                bar(3.5, vec2(4.0, 14.0));
            }
            Self::Back | Self::Forward => {
                let way = if matches!(self, Self::Forward) { 1.0 } else { -1.0 };
                arrow(4.0 * way);
                bar(5.0 * way, vec2(2.0, 10.0));
            }
        }
        response
    }
}

/// Draws each visitor in this space as a ring on the floor, a line up to their eyes, and one along their gaze.
pub(crate) fn figures(context: &Context, world: &WorldView, body: Body, viewport: &Viewport) {
    let Some(me) = world.visitor() else { return };
    let painter = context.layer_painter(LayerId::background());
    for visitor in world.snapshot.visitors.iter().filter(|visitor| visitor.space == me.space) {
        let pose = visitor.current.pose;
        let eye = visitor.current.eye(body.eye_height);
        let round = |step| f64::from(step) * std::f64::consts::TAU / 32.0;
        let ring =
            (0..=32).map(|step| pose.position + DVec3::new(round(step).cos(), 0.0, round(step).sin()) * body.radius);
        let colour = if visitor.id == me.id { lamp() } else { paper() };
        for line in [Vec::from_iter(ring), vec![pose.position, eye, eye + pose.gaze() * 0.5]] {
            if let Some(points) = line.into_iter().map(|point| viewport.project(point)).collect::<Option<Vec<Pos2>>>() {
                painter.line(points.clone(), Stroke::new(5.0_f32, ink().gamma_multiply(0.6)));
                painter.line(points, Stroke::new(2.0_f32, colour));
            }
        }
        if let Some(eye) = viewport.project(eye) {
            painter.circle(eye, 6.0, colour, (2.0, ink()));
        }
    }
}
