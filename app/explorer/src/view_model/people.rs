//! What marks other visitors in the scene: their name tags, and what they point at.

use std::time::Duration;

use enfilade_messages::realm::Realm;
use enfilade_render::{Avatar, Frame};
use glam::{DVec3, Vec3};

use crate::social::{PIN_LIFETIME, Pin, Social};
use crate::world::WorldView;

/// A tag is opaque within the first of these distances, and gone at the second. A guide's tag does not fade.
const TAG_OPAQUE_METRES: f64 = 12.0;
const TAG_GONE_METRES: f64 = 20.0;

pub(crate) struct People {
    /// The tags of guides and then of others, each from the nearest. Where two would overlap, the earlier is drawn.
    pub tags: Vec<NameTag>,
    pub pins: Vec<PinMark>,
    /// Whether a dot shows what the visitor would point at.
    pub has_crosshair: bool,
}

pub(crate) struct NameTag {
    pub anchor: DVec3,
    pub name: String,
    pub colour: Vec3,
    pub opacity: f32,
}

/// Something that has been pointed at. Its tag names whoever pointed.
pub(crate) struct PinMark {
    pub tag: NameTag,
    pub age_secs: f32,
}

impl People {
    pub(crate) fn of(
        world: &WorldView,
        social: &Social,
        frame: &Frame,
        eye_height: f64,
        has_mouse: bool,
        now: Duration,
    ) -> Option<Self> {
        let realm = world.realm()?;
        Some(Self {
            tags: name_tags(world, social, realm, frame, eye_height),
            pins: social.pins.iter().filter_map(|pin| pin_mark(world, social, frame, pin, now)).collect(),
            has_crosshair: has_mouse && world.is_shared(),
        })
    }
}

fn name_tags(world: &WorldView, social: &Social, realm: &Realm, frame: &Frame, eye_height: f64) -> Vec<NameTag> {
    let eye = frame.camera.scene_from_camera.translation;
    let gaze = frame.camera.scene_from_camera.z_axis;
    let located = Avatar::all_but(&world.snapshot, world.me, eye_height).filter_map(|avatar| {
        let crown = frame.locate(realm, &avatar.figure.space, avatar.crown().extend(avatar.figure.pose.slice4.w))?;
        Some((crown.distance(eye), crown + DVec3::Y * 0.08, avatar))
    });
    let mut ahead = Vec::from_iter(located.filter(|(_, anchor, _)| (anchor - eye).dot(gaze) > 0.0));
    ahead.sort_by(|(a, _, one), (b, _, other)| other.is_guide.cmp(&one.is_guide).then(a.total_cmp(b)));
    let mut tags = Vec::new();
    for (distance, anchor, Avatar { figure, is_guide, .. }) in ahead {
        let nearness =
            if is_guide { 1.0 } else { (TAG_GONE_METRES - distance) / (TAG_GONE_METRES - TAG_OPAQUE_METRES) };
        if nearness > 0.0 && distance > 0.5 {
            let (name, colour) = social.name_and_colour(world, figure.visitor);
            let name = if is_guide { world.locale.fill("guide-tag", [("name", name.into())]) } else { name };
            tags.push(NameTag { anchor, name, colour, opacity: nearness.min(1.0) as f32 });
        }
    }
    tags
}

/// A pin's mark, if it is in the visitor's own space or is seen through a door.
fn pin_mark(world: &WorldView, social: &Social, frame: &Frame, pin: &Pin, now: Duration) -> Option<PinMark> {
    let is_here = world.visitor().is_some_and(|me| me.space.id == pin.space);
    let anchor = frame.locate(world.realm()?, &pin.space, pin.position).or(is_here.then_some(pin.position))?;
    let age_secs = (now - pin.since).as_secs_f32();
    let (name, colour) = social.name_and_colour(world, pin.visitor);
    let opacity = (PIN_LIFETIME.as_secs_f32() - age_secs).clamp(0.0, 1.0);
    Some(PinMark { tag: NameTag { anchor, name, colour, opacity }, age_secs })
}
