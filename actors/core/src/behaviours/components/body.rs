//! The component `body`, which makes its object a prop: a rigid body that physics moves.

use enfilade_assets::json;
use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::Shape;
use enfilade_messages::hyper::Hypershape;
use serde::Deserialize;

use crate::component::{Component, Cue, ObjectLookup, RigidBodyDesc, Scene};

/// A prop of up to this mass can be picked up, unless its key `grab` says otherwise.
const MAX_LIFTABLE_KG: f32 = 20.0;
/// The default restitution of a ball. Other shapes do not bounce by default, because rapier bounces a box one corner at
/// a time, which sends it off to one side.
const BALL_BOUNCE: f32 = 0.4;

#[derive(Deserialize)]
pub(in crate::behaviours) struct Body {
    shape: Option<Shape>,
    mass: Option<f32>,
    bounce: Option<f32>,
    friction: Option<f32>,
    grab: Option<bool>,
}

impl Body {
    /// The body's parameters, with defaults filled in. An object of the type `shape` or `hypersolid` collides by
    /// default as the shape that it is drawn as.
    fn rigid_body_desc(&self, lookup: &ObjectLookup<'_>) -> RigidBodyDesc {
        let defaults = RigidBodyDesc::default();
        let drawn_shape = lookup.get(lookup.object).object.settings.get("shape");
        let ball_if_round = || json::from_tree::<Hypershape>(drawn_shape?).ok()?.is_round().then_some(Shape::Ball);
        let shape =
            self.shape.or_else(|| json::from_tree(drawn_shape?).ok()).or_else(ball_if_round).unwrap_or(defaults.shape);
        RigidBodyDesc {
            shape,
            mass: self.mass.unwrap_or(defaults.mass),
            bounce: self.bounce.unwrap_or(if shape == Shape::Ball { BALL_BOUNCE } else { defaults.bounce }),
            friction: self.friction.unwrap_or(defaults.friction),
        }
    }
}

impl Component for Body {
    type State = ();

    const MAX_PER_SPACE: usize = 256;

    fn starter() -> Starter {
        Starter::default()
            .offering("mass", 1.0)
            .offering("bounce", 0.4)
            .offering("friction", 0.6)
            .offering("grab", true)
    }

    fn verb(&self) -> Option<&str> {
        self.grab.unwrap_or(self.mass.is_none_or(|mass| mass <= MAX_LIFTABLE_KG)).then_some("take")
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        self.rigid_body_desc(lookup).check()
    }

    fn handle(&self, cue: Cue, (): &mut (), scene: &mut Scene<'_>) -> Result<()> {
        match cue {
            Cue::Init => scene.make_prop(self.rigid_body_desc(&scene.object_lookup()))?,
            Cue::Interact(visitor) => scene.hand_to(visitor),
            _ => {}
        }
        Ok(())
    }
}
