//! [`Scene`], the API that a component is given, with its methods for visitors' poses, flags, captions, windows and
//! reports to the host. Sibling modules add the methods for object state, props, spares, cinematics and dialogue.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_assets::object::within;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Caption, ObjectDefs, ObjectId, VisitorUi, Window};
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Ray;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::protocol::{ComponentSlot, ComponentState, Occupant, OccupantState, SceneCheckpoint};
use enfilade_messages::snapshot::Flags;
use enfilade_messages::{Code, Problem, Result, ticks_in};
use glam::{DVec3, DVec4};

use super::ObjectLookup;
use super::repertoire::ComponentSet;
use crate::kernel::Outbox;
use crate::physics::CollisionWorld;

/// The most flags that may be set, and the most bytes in the name of one.
const MAX_FLAGS: usize = 4096;
const MAX_FLAG_BYTES: usize = 128;
const FLAG_PREFIX: &str = "flag:";
/// The most bytes in a window's text, and in any other string that is shown.
const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_LINE_BYTES: usize = 2048;
/// The most choices in a window: one for each number key.
const MAX_CHOICES: usize = 9;
/// The most reports from a space in one tick. The rest are dropped.
const MAX_REPORTS: usize = 64;

/// All that a [`Component`](crate::component::Component) can see and do. A call for a visitor who is not in the space
/// has no effect.
#[doc(alias = "ComponentContext")]
pub struct Scene<'a> {
    pub(super) space: &'a SpaceId,
    pub(super) collision_world: &'a CollisionWorld,
    pub(super) object_defs: &'a ObjectDefs,
    pub(super) component_set: &'a ComponentSet,
    pub(super) checkpoint: &'a mut SceneCheckpoint,
    /// The visitors in the space, sorted by id.
    pub(super) occupants: &'a [Occupant],
    pub(super) out: &'a mut Outbox,
    /// The component that is being cued.
    pub(super) slot: ComponentSlot,
    /// The world's flags at the start of the tick.
    flags: Flags,
    /// The flags that have been set or cleared in this tick. They override `flags`.
    pub(super) new_flags: BTreeMap<String, bool>,
    /// How many reports have been made in this tick.
    reports: usize,
}

impl<'a> Scene<'a> {
    pub(super) fn new(
        space: &'a SpaceId,
        collision_world: &'a CollisionWorld,
        component_set: &'a ComponentSet,
        checkpoint: &'a mut SceneCheckpoint,
        occupants: &'a [Occupant],
        flags: Flags,
        out: &'a mut Outbox,
    ) -> Self {
        let object_defs = collision_world.place.get().object_defs();
        let slot = (ObjectId(0), 0);
        let new_flags = BTreeMap::new();
        Self {
            space,
            collision_world,
            object_defs,
            component_set,
            checkpoint,
            occupants,
            out,
            slot,
            flags,
            new_flags,
            reports: 0,
        }
    }

    /// The number of ticks begun so far.
    pub fn tick(&self) -> u64 {
        self.checkpoint.scene_state.clock(self.out.tick())
    }

    /// The component's own object.
    pub fn object(&self) -> ObjectId {
        self.slot.0
    }

    /// The space's objects, files and story.
    pub fn object_lookup(&self) -> ObjectLookup<'_> {
        ObjectLookup { object_defs: self.object_defs, scene_state: &self.checkpoint.scene_state, object: self.object() }
    }

    /// Everybody in the space.
    pub fn visitors(&self) -> impl Iterator<Item = VisitorId> + use<'a> {
        self.occupants.iter().map(|occupant| occupant.visitor)
    }

    /// Where a visitor's feet are, and which way they look.
    pub fn pose(&self, visitor: VisitorId) -> Option<Pose> {
        self.occupant(visitor).map(|occupant| occupant.pose)
    }

    /// Where a visitor's eyes are. In a 3D space, W is always 0.
    pub fn eye(&self, visitor: VisitorId) -> Option<DVec4> {
        self.pose(visitor).map(|pose| pose.point() + DVec4::Y * self.collision_world.body.eye_height)
    }

    /// A visitor's line of sight.
    pub fn gaze(&self, visitor: VisitorId) -> Option<Ray> {
        Some(Ray { from: self.eye(visitor)?, way: self.pose(visitor).map(|pose| pose.slice4.lift(pose.gaze()))? })
    }

    /// A visitor's intended speeds forward, to the right and ana (along the fourth axis), in metres a second; and
    /// whether they are on the ground.
    pub fn steering(&self, visitor: VisitorId) -> Option<(DVec3, bool)> {
        self.occupant(visitor).map(|occupant| (occupant.steering, occupant.is_grounded))
    }

    /// Whether a flag of the world is set. Its name may have `flag:` before it, as in a requirement.
    pub fn flag(&self, name: &str) -> bool {
        let name = name.trim_start_matches(FLAG_PREFIX);
        self.new_flags.get(name).copied().unwrap_or_else(|| self.flags.contains(name))
    }

    /// Sets or clears a flag of the world.
    pub fn set_flag(&mut self, name: &str, is_set: bool) -> Result<()> {
        let name = name.trim_start_matches(FLAG_PREFIX);
        check_length("a flag's name", name, MAX_FLAG_BYTES)?;
        if self.flag(name) != is_set {
            if is_set && self.flags.len() + self.new_flags.len() >= MAX_FLAGS {
                return Err(Problem::new(Code::TooLarge, format!("a world may have {MAX_FLAGS} flags set")));
            }
            self.new_flags.insert(name.to_owned(), is_set);
        }
        Ok(())
    }

    /// Changes the verb in the component's interaction prompt. An empty verb disables interaction, and `None` restores
    /// the component's own verb.
    pub fn set_verb(&mut self, verb: Option<&str>) -> Result<()> {
        check_length("a prompt", verb.unwrap_or_default(), MAX_LINE_BYTES)?;
        self.component_state_mut().verb = verb.map(str::to_owned);
        Ok(())
    }

    /// Puts text on a visitor's screen for a time, in place of any that is there.
    pub fn caption(&mut self, visitor: VisitorId, text: &str, seconds: f64) -> Result<()> {
        check_length("a caption", text, MAX_LINE_BYTES)?;
        within("seconds", seconds, 0.0..=86_400.0)?;
        if self.occupant(visitor).is_some() {
            let caption = Caption { text: text.to_owned(), until: self.tick() + ticks_in(seconds) };
            self.visitor_ui_mut(visitor).caption = Some(caption);
        }
        Ok(())
    }

    /// Opens a window for a visitor, in place of any other. The window closes if they leave the component's sensor.
    pub fn open_window(&mut self, visitor: VisitorId, window: Window) -> Result<()> {
        check_window(&window)?;
        if self.occupant(visitor).is_some() {
            self.close_window(visitor, None);
            let (space, object) = self.event_names(self.object());
            let Window { title, text, link, .. } = window.clone();
            self.out.emit(Event::WindowOpened { visitor, space, object, title, text, link });
            self.visit_mut(visitor).asker = Some(self.slot);
            self.visitor_ui_mut(visitor).window = Some(window);
        }
        Ok(())
    }

    /// The window that a visitor has open, if another component of the same object opened it.
    pub(crate) fn sibling_window(&self, visitor: VisitorId) -> Option<&Window> {
        self.checkpoint.visits.get(&visitor)?.asker.filter(|&asker| asker != self.slot && asker.0 == self.object())?;
        self.checkpoint.scene_state.visitor_uis.get(&visitor)?.window.as_ref()
    }

    /// Sends a value to the host in an `object:reported` event.
    pub fn report(&mut self, report: serde_json::Value) {
        self.reports += 1;
        if self.reports <= MAX_REPORTS {
            let (space, object) = self.event_names(self.object());
            self.out.emit(Event::ObjectReported { space, object, report });
        }
    }

    /// Closes a visitor's window, if one is open, and returns the component that opened it.
    pub(super) fn close_window(&mut self, visitor: VisitorId, choice: Option<u32>) -> Option<ComponentSlot> {
        let asker = self.visit_mut(visitor).asker.take()?;
        self.visitor_ui_mut(visitor).window = None;
        let (space, object) = self.event_names(asker.0);
        self.out.emit(Event::WindowClosed { visitor, space, object, choice });
        Some(asker)
    }

    /// The current tick as a float, which is how animations are sampled.
    pub(super) fn now(&self) -> f64 {
        self.tick() as f64
    }

    /// The values of the fields `space` and `object` in an event about an object.
    pub(super) fn event_names(&self, id: ObjectId) -> (SpaceId, String) {
        (self.space.clone(), self.object_name(id))
    }

    /// The id that the space's file gives an object.
    pub(super) fn object_name(&self, id: ObjectId) -> String {
        self.object_lookup().get(id).object.id.clone()
    }

    pub(super) fn occupant(&self, visitor: VisitorId) -> Option<&'a Occupant> {
        self.occupants.binary_search_by_key(&visitor, |occupant| occupant.visitor).ok().map(|at| &self.occupants[at])
    }

    pub(super) fn component_state_mut(&mut self) -> &mut ComponentState {
        Arc::make_mut(self.checkpoint.component_states.entry(self.slot).or_default())
    }

    pub(super) fn visit_mut(&mut self, visitor: VisitorId) -> &mut OccupantState {
        Arc::make_mut(self.checkpoint.visits.entry(visitor).or_default())
    }

    pub(super) fn visitor_ui_mut(&mut self, visitor: VisitorId) -> &mut VisitorUi {
        Arc::make_mut(self.checkpoint.scene_state.visitor_uis.entry(visitor).or_default())
    }
}

pub(super) fn check_window(Window { title, text, link, choices, .. }: &Window) -> Result<()> {
    check_length("a window's text", text, MAX_TEXT_BYTES)?;
    for line in choices.iter().chain([title]).chain(link) {
        check_length("a title, choice or link", line, MAX_LINE_BYTES)?;
    }
    if choices.len() > MAX_CHOICES {
        return Err(Problem::new(Code::TooLarge, format!("a window may have {MAX_CHOICES} choices")));
    }
    if let Some(link) = link
        && !Window::is_link(link)
    {
        return Err(Problem::new(
            Code::Invalid,
            format!("a link must begin with https:// or http:// and have no space, unlike {link:?}"),
        ));
    }
    Ok(())
}

fn check_length(what: &str, text: &str, most: usize) -> Result<()> {
    if text.len() > most {
        return Err(Problem::new(Code::TooLarge, format!("{what} may have {most} bytes, and this has {}", text.len())));
    }
    Ok(())
}
