//! The steps of an agent's script, and how each is parsed from JSON and validated.

use std::path::PathBuf;

use enfilade_messages::furnishing::Act;
use enfilade_messages::geometry::{FARTHEST, Pose};
use enfilade_messages::passage::Request;
use enfilade_messages::ticks_in;
use enfilade_messages::visitor::Look;
use glam::{DVec2, DVec3, DVec4, UVec2};
use serde::Deserialize;

use super::{MAX_SIDE, Screenshot, check_picture_names};

/// No step may last longer than a day.
const MAX_SECS: f64 = 86_400.0;

/// One step of a script. It is made only by deserialising, which validates it.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub struct Step(pub(super) Verb);

#[derive(Debug)]
pub(super) enum Verb {
    WalkTo {
        point: Point,
        timeout_ticks: u64,
    },
    GoTo {
        point: Point,
        timeout_ticks: Option<u64>,
    },
    Move(Move),
    Walk {
        ticks: u64,
    },
    Face(Look),
    /// Moves along W: ana if `sign` is 1, and kata if it is −1.
    MoveW {
        ticks: u64,
        sign: f64,
    },
    /// Turns the slice by so many degrees in the ZW and XW planes.
    TurnW(DVec2),
    Jump,
    Reset(Reset),
    Open(String),
    Screenshot(Screenshot),
    Travel(Request),
    Interact,
    Act(Act),
    Hands(String),
    Reload,
    SetFlag(String, bool),
    Say(String),
    Point(DVec3),
    Follow {
        ticks: u64,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a point such as [x, z], [x, y, z] or [x, y, z, w]")]
pub(super) enum Point {
    OnPlan([f64; 2]),
    InSpace(DVec3),
    WithW(DVec4),
}

impl Point {
    /// Returns the point, with the coordinates that it lacks taken from `other`.
    pub(super) fn completed_from(self, other: DVec4) -> DVec4 {
        match self {
            Self::OnPlan([x, z]) => other.with_x(x).with_z(z),
            Self::InSpace(point) => point.extend(other.w),
            Self::WithW(point) => point,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Move {
    pub forward: f64,
    pub right: f64,
    pub ana: f64,
    /// The rate of turning, in degrees of yaw a second.
    pub turn: f64,
    pub ticks: Option<u64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reset {
    position: Option<Point>,
    yaw: Option<f64>,
}

impl Reset {
    /// The pose asked for. What is left out is as at the spawn.
    pub(super) fn pose(&self, spawn: Pose) -> Pose {
        let position = self.position.map_or(spawn.point(), |point| point.completed_from(spawn.point()));
        Pose::new(position, self.yaw.unwrap_or(spawn.yaw), 0.0)
    }
}

/// A step as it is written: one action, and its options beside it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a step such as {\"walk\": 2}")]
struct Fields {
    walk_to: Option<Point>,
    go_to: Option<Point>,
    walk: Option<f64>,
    face: Option<f64>,
    move_w: Option<f64>,
    turn_w: Option<DVec2>,
    jump: Option<bool>,
    wait: Option<f64>,
    r#move: Option<Move>,
    reset: Option<Reset>,
    choose: Option<String>,
    interact: Option<bool>,
    drop: Option<bool>,
    answer: Option<u32>,
    dismiss: Option<bool>,
    skip: Option<bool>,
    press: Option<u8>,
    hands: Option<String>,
    reload: Option<bool>,
    warp: Option<String>,
    visit: Option<String>,
    flag: Option<String>,
    open: Option<String>,
    say: Option<String>,
    point: Option<DVec3>,
    follow: Option<f64>,
    screenshot: Option<PathBuf>,
    timeout: Option<f64>,
    pitch: Option<f64>,
    set: Option<bool>,
    depth: Option<PathBuf>,
    size: Option<UVec2>,
}

impl TryFrom<Fields> for Step {
    type Error = String;

    fn try_from(fields: Fields) -> Result<Self, String> {
        let moving_secs =
            fields.r#move.and_then(|step| step.ticks).map(|ticks| ticks as f64 * enfilade_messages::TICK_SECS);
        let durations =
            [fields.walk, fields.move_w.map(f64::abs), fields.wait, fields.follow, fields.timeout, moving_secs];
        if durations.iter().flatten().any(|secs| !(0.0..=MAX_SECS).contains(secs)) {
            return Err(format!("a duration must be from 0 to {MAX_SECS} seconds"));
        }
        let points = [
            fields.walk_to,
            fields.go_to,
            fields.point.map(Point::InSpace),
            fields.reset.and_then(|reset| reset.position),
        ];
        if points.iter().flatten().any(|point| point.completed_from(DVec4::ZERO).length() >= FARTHEST) {
            return Err("the point is too far from the origin".to_owned());
        }
        let size = fields.size.unwrap_or(UVec2::new(1280, 720));
        if size.min_element() == 0 || size.max_element() > MAX_SIDE {
            return Err(format!("a picture's sides must be from 1 to {MAX_SIDE}"));
        }
        if let Some(picture) = &fields.screenshot {
            check_picture_names(picture, fields.depth.as_deref()).map_err(|problem| problem.message)?;
        }

        if fields.press.is_some_and(|digit| digit > 9) || fields.pitch.is_some_and(|pitch| pitch.abs() > 89.0) {
            return Err("a key to press must be from 0 to 9, and a pitch from -89 to 89".to_owned());
        }

        let timeout_ticks = fields.timeout.map(ticks_in);
        let wait = |ticks| Verb::Move(Move { ticks: Some(ticks), ..Move::default() });
        // A step such as `{"jump": false}` is valid, and does nothing.
        let unless_false =
            |is_wanted: Option<bool>, verb| is_wanted.map(|is_wanted| if is_wanted { verb } else { wait(0) });
        let actions = [
            fields.walk_to.map(|point| Verb::WalkTo { point, timeout_ticks: timeout_ticks.unwrap_or(ticks_in(20.0)) }),
            fields.go_to.map(|point| Verb::GoTo { point, timeout_ticks }),
            fields.walk.map(|secs| Verb::Walk { ticks: ticks_in(secs) }),
            fields.face.map(|yaw| Verb::Face(Look { yaw, pitch: fields.pitch.unwrap_or(0.0) })),
            fields.move_w.map(|secs| Verb::MoveW { ticks: ticks_in(secs.abs()), sign: secs.signum() }),
            fields.turn_w.map(|degrees| Verb::TurnW(degrees % 360.0)),
            unless_false(fields.jump, Verb::Jump),
            fields.wait.map(|secs| wait(ticks_in(secs))),
            fields.r#move.map(Verb::Move),
            fields.reset.map(Verb::Reset),
            fields.choose.map(|space| Verb::Travel(Request::Portal(space.as_str().into()))),
            fields.warp.map(|waypoint| Verb::Travel(Request::Waypoint(waypoint))),
            fields.visit.map(|layer| Verb::Travel(Request::Layer(layer.as_str().into()))),
            unless_false(fields.interact, Verb::Interact),
            unless_false(fields.drop, Verb::Act(Act::Drop)),
            unless_false(fields.dismiss, Verb::Act(Act::Dismiss)),
            unless_false(fields.skip, Verb::Act(Act::Skip)),
            unless_false(fields.reload, Verb::Reload),
            fields.answer.map(|choice| Verb::Act(Act::Answer(choice))),
            fields.press.map(|digit| Verb::Act(Act::Press(digit))),
            fields.hands.map(Verb::Hands),
            fields.flag.map(|name| Verb::SetFlag(name, fields.set.unwrap_or(true))),
            fields.open.map(Verb::Open),
            fields.say.map(Verb::Say),
            fields.point.map(Verb::Point),
            fields.follow.map(|secs| Verb::Follow { ticks: ticks_in(secs) }),
            fields.screenshot.map(|picture| Verb::Screenshot(Screenshot { picture, depth: fields.depth, size })),
        ];
        let mut actions = actions.into_iter().flatten();
        match (actions.next(), actions.next()) {
            (Some(verb), None) => Ok(Self(verb)),
            _ => Err("a step must have exactly one action, such as {\"walk\": 2}".to_owned()),
        }
    }
}
