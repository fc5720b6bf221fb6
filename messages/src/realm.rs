//! An opened world: its layers, and how far each has been loaded.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::atlas::Atlas;
use crate::definition::{Connector, LinkKind, Target};
use crate::event::Stage;
use crate::geometry::Pose;
use crate::id::{SpaceId, SpaceKey};
use crate::passage::{Aperture, BookmarkFrame, Door, Reason, Refusal, Standing};
use crate::place::{Place, PlaceHandle};
use crate::{Code, Problem};

/// How many doors deep spaces are loaded, so that they can be seen.
#[doc(hidden)]
pub const SIGHT_DOORS: u32 = 2;

/// An opened world, with the load state of each layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "LoadedWorld")]
pub struct Realm {
    /// Which opened world this is, counting from 1.
    pub generation: u32,
    /// The world's layers and corridors.
    pub atlas: Arc<Atlas>,
    /// How many times the runtime had been asked to revise a world when it last revised this one.
    pub revision: u32,
    /// The layers that have been asked for, and not retired.
    #[doc(hidden)]
    pub spaces: BTreeMap<SpaceId, Residency>,
}

/// The load state of a layer.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub enum Residency {
    /// The layer is being fetched and built.
    Loading {
        /// How far the load has got.
        progress: Progress,
        /// Whether an attempt has failed. From then on, other loads do not wait for this one.
        #[serde(rename = "is_limping")]
        is_retrying: bool,
    },
    /// The layer is waiting for its physics to start, and for the renderer to upload its splats.
    Warming(PlaceHandle),
    /// The layer can be entered.
    Ready(PlaceHandle),
    /// The layer kept crashing, and its actors have been stopped. It is still drawn for visitors who have yet to be
    /// moved out.
    Quarantined(PlaceHandle, ClosedBy),
    /// The layer's last attempt has failed, or it was quarantined and is now empty.
    Failed(ClosedBy),
}

/// What has closed a layer. A log holds only the problem, whose code tells the variant. So a value is made only by
/// [`Self::removal`] or from a problem, and a replay then reads back the variant that the run had.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, from = "Problem")]
#[doc(hidden)]
pub enum ClosedBy {
    /// The layer could not be loaded, or kept crashing.
    Failure(Problem),
    /// An edit has removed the layer, or given it another map.
    Removal(Problem),
}

impl ClosedBy {
    /// The removal of the layer `id` by an edit.
    pub fn removal(id: &SpaceId) -> Self {
        Self::Removal(Problem::new(Code::Dangling, "an edit has removed it").in_file(id))
    }

    /// The problem that visitors and the host are shown.
    pub fn problem(&self) -> &Problem {
        let (Self::Failure(problem) | Self::Removal(problem)) = self;
        problem
    }
}

impl From<Problem> for ClosedBy {
    fn from(problem: Problem) -> Self {
        if problem.code == Code::Dangling { Self::Removal(problem) } else { Self::Failure(problem) }
    }
}

/// How far a load has got. Neither field ever falls.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// The fraction of the whole load that is done, from 0 to 1.
    pub fraction: f32,
    /// The current stage.
    pub stage: Stage,
}

#[doc(hidden)]
impl Progress {
    /// The progress when the fraction `done` of `stage` is complete.
    pub fn at(stage: Stage, done: f32) -> Self {
        Self { fraction: stage.overall(done), stage }
    }
}

impl Residency {
    /// The layer's place, once it has loaded.
    pub fn handle(&self) -> Option<&PlaceHandle> {
        match self {
            Self::Warming(place) | Self::Ready(place) | Self::Quarantined(place, _) => Some(place),
            Self::Loading { .. } | Self::Failed(_) => None,
        }
    }

    /// The layer's place, for relinking.
    pub fn handle_mut(&mut self) -> Option<&mut PlaceHandle> {
        match self {
            Self::Warming(place) | Self::Ready(place) | Self::Quarantined(place, _) => Some(place),
            Self::Loading { .. } | Self::Failed(_) => None,
        }
    }

    /// The problem that keeps the layer closed until it is retried.
    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Quarantined(_, closed_by) | Self::Failed(closed_by) => Some(closed_by.problem()),
            Self::Loading { .. } | Self::Warming(_) | Self::Ready(_) => None,
        }
    }

    /// Whether the layer is closed because an edit has removed it.
    pub fn is_removed(&self) -> bool {
        matches!(self, Self::Quarantined(_, ClosedBy::Removal(_)) | Self::Failed(ClosedBy::Removal(_)))
    }

    /// Whether other loads wait for this one.
    pub fn blocks_loads(&self) -> bool {
        matches!(self, Self::Loading { is_retrying: false, .. } | Self::Warming(_))
    }

    /// How far the load has got, unless it has failed.
    pub fn progress(&self) -> Option<Progress> {
        match self {
            Self::Loading { progress, .. } => Some(*progress),
            Self::Warming(_) => Some(Progress::at(Stage::Warmup, 0.0)),
            Self::Ready(_) => Some(Progress::at(Stage::Ready, 1.0)),
            Self::Quarantined(..) | Self::Failed(_) => None,
        }
    }
}

/// A door that is solid for now.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct ShutDoor {
    /// The opening.
    pub aperture: Aperture,
    /// The layer that the door would lead to.
    pub to: SpaceId,
    /// Why the door is shut.
    pub refusal: Refusal,
}

impl ShutDoor {
    fn boxed(aperture: Aperture, to: &SpaceId, refusal: Refusal) -> Box<Self> {
        Box::new(Self { aperture, to: to.clone(), refusal })
    }
}

impl Realm {
    /// A layer's place, if it can be entered.
    pub fn place(&self, id: &SpaceId) -> Option<&Arc<Place>> {
        match self.spaces.get(id)? {
            Residency::Ready(place) => Some(place.get()),
            _ => None,
        }
    }

    /// The problem that keeps a layer closed until it is retried.
    pub fn problem(&self, id: &SpaceId) -> Option<&Problem> {
        self.spaces.get(id)?.problem()
    }

    /// The name that visitors see for a layer.
    pub fn name_of<'a>(&'a self, id: &'a SpaceId) -> &'a str {
        let Some(layer) = self.atlas.layer(id) else { return &id.0 };
        let own = self.spaces.get(&layer.key).and_then(Residency::handle).map(|place| place.space_def.name.as_str());
        layer.display_name.as_deref().or(own).unwrap_or(&layer.key.0)
    }

    /// Where visitors arrive in a loaded layer.
    pub fn spawn(&self, id: &SpaceId) -> Option<Pose> {
        let place = self.spaces.get(id)?.handle()?.get();
        Some(self.atlas.layer(id).and_then(|layer| layer.spawn).unwrap_or(place.spawn))
    }

    #[doc(hidden)]
    pub fn handles(&mut self) -> impl Iterator<Item = &mut PlaceHandle> {
        self.spaces.values_mut().filter_map(Residency::handle_mut)
    }
}

#[doc(hidden)]
impl Realm {
    /// A world of which nothing is loaded.
    pub fn new(generation: u32, atlas: Atlas) -> Self {
        Self { generation, atlas: Arc::new(atlas), revision: 0, spaces: BTreeMap::new() }
    }

    /// The frame to record with a position in a layer.
    pub fn bookmark_frame(&self, id: &SpaceId) -> BookmarkFrame {
        let place = self.spaces.get(id).and_then(Residency::handle);
        place.map_or(BookmarkFrame::Unknown, |place| BookmarkFrame::of(place.get()))
    }

    /// The key that identifies a layer among the running spaces.
    pub fn key(&self, id: &SpaceId) -> SpaceKey {
        SpaceKey { generation: self.generation, id: id.clone() }
    }

    /// Records a layer's load state, and adds its linked spaces to the atlas.
    pub fn set_residency(&mut self, id: SpaceId, residency: Residency) {
        if let Some(place) = residency.handle().filter(|place| !self.atlas.has_discovered(&place.space_def)) {
            Arc::make_mut(&mut self.atlas).discover(&place.get().space_def);
        }
        self.spaces.insert(id, residency);
    }

    /// Gives a layer its space's own `id` as its key, if [`Atlas::adopt_id`] allows that, and returns whether it did.
    pub fn adopt_id(&mut self, key: &SpaceId, id: &SpaceId) -> bool {
        let is_adopted = Arc::make_mut(&mut self.atlas).adopt_id(key, id);
        if is_adopted && let Some(residency) = self.spaces.remove(key) {
            self.spaces.insert(id.clone(), residency);
        }
        is_adopted
    }

    /// Forgets which layers have failed. Makes the quarantined layers ready again, unless an edit removed them, and
    /// returns their keys.
    pub fn clear_failures(&mut self) -> Vec<SpaceKey> {
        self.spaces.retain(|_, residency| !matches!(residency, Residency::Failed(_)));
        let mut released = Vec::new();
        for (id, residency) in &mut self.spaces {
            if let Residency::Quarantined(place, ClosedBy::Failure(_)) = &*residency {
                *residency = Residency::Ready(place.clone());
                released.push(SpaceKey { generation: self.generation, id: id.clone() });
            }
        }
        released
    }

    /// The place that another layer has already loaded from this map. Layers with the same map share one place.
    pub fn shared_place(&self, map: &Target) -> Option<&PlaceHandle> {
        self.spaces.values().filter_map(Residency::handle).find(|place| place.space_def.target == *map)
    }

    /// A layer's place, or why a visitor may not go there now.
    pub fn way_into(&self, key: &SpaceId, standing: &Standing) -> Result<&Arc<Place>, Refusal> {
        if let Some(requirement) = standing.barred.get(key) {
            return Err(requirement.into());
        }
        Ok(self.ready(key)?)
    }

    /// A layer's place, or why nobody may go there now.
    pub fn ready(&self, key: &SpaceId) -> Result<&Arc<Place>, Reason> {
        self.atlas.layer(key).ok_or(Reason::Unknown)?;
        let has_failed = self.problem(key).is_some();
        self.place(key).ok_or(if has_failed { Reason::Failed } else { Reason::Loading })
    }

    /// The layers that a loaded layer's seamless doors lead to, whether or not they are open.
    pub fn seen_from<'a>(&'a self, key: &SpaceId) -> impl Iterator<Item = &'a SpaceId> + use<'a> {
        let connectors =
            self.spaces.get(key).and_then(Residency::handle).into_iter().flat_map(|place| place.get().connectors());
        connectors.flat_map(|connector| connector.links(LinkKind::Seamless)).map(|link| self.atlas.key_of(link))
    }

    /// The seamless doors of a ready layer, as its file defines them.
    pub fn doors<'a>(
        &'a self,
        space: &SpaceId,
        standing: &'a Standing,
    ) -> impl Iterator<Item = Result<Door, Box<ShutDoor>>> + use<'a> {
        self.doors_except(space, standing, |_, _| false)
    }

    /// The seamless doors of the layer that a visitor is in, including the way back through the door that they came by.
    pub fn doors_around<'a>(
        &'a self,
        space: &SpaceId,
        standing: &'a Standing,
    ) -> impl Iterator<Item = Result<Door, Box<ShutDoor>>> + use<'a> {
        self.doors_near(space, standing, DVec3::ZERO, f64::INFINITY)
    }

    /// Like [`doors_around`](Self::doors_around), but may skip doors that are out of `reach` of `point`, to save
    /// working them out.
    pub fn doors_near<'a>(
        &'a self,
        space: &SpaceId,
        standing: &'a Standing,
        point: DVec3,
        reach: f64,
    ) -> impl Iterator<Item = Result<Door, Box<ShutDoor>>> + use<'a> {
        let way_back = standing.way_back.as_ref().map(|way_back| &way_back.door);
        let opened = |door: &Door| match self.ready(&door.to) {
            Ok(_) => Ok(door.clone()),
            Err(reason) => Err(ShutDoor::boxed(door.aperture, &door.to, reason.into())),
        };
        let is_left_out = move |index, connector: &Connector| {
            Some(index) == way_back.and_then(|door| door.connector) || !connector.may_be_within(reach, point)
        };
        way_back.map(opened).into_iter().chain(self.doors_except(space, standing, is_left_out))
    }

    fn doors_except<'a, F: Fn(usize, &Connector) -> bool + Copy + 'a>(
        &'a self,
        space: &SpaceId,
        standing: &'a Standing,
        is_left_out: F,
    ) -> impl Iterator<Item = Result<Door, Box<ShutDoor>>> + use<'a, F> {
        self.place(space).into_iter().flat_map(move |here| {
            let indices =
                (0..here.connectors().len()).filter(move |&index| !is_left_out(index, &here.connectors()[index]));
            indices.filter_map(move |index| self.door(here, index, standing))
        })
    }

    /// The door that a connector makes for a visitor: its first seamless link that is not barred, or else its first.
    fn door(&self, here: &Place, index: usize, standing: &Standing) -> Option<Result<Door, Box<ShutDoor>>> {
        let connector = &here.connectors()[index];
        let links = connector.links(LinkKind::Seamless).map(|link| (link, self.atlas.key_of(link)));
        let (link, to) = links.min_by_key(|(_, to)| standing.barred.contains_key(to))?;
        let door = self
            .way_into(to, standing)
            .and_then(|there| Door::between(here, index, link, to.clone(), there).ok_or(Reason::Unknown.into()));
        Some(door.map_err(|refusal| ShutDoor::boxed(connector.aperture(), to, refusal)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::Cbor;

    #[test]
    fn what_closed_a_layer_is_stored_as_its_problem_alone() {
        let crash = ClosedBy::Failure(Problem::new(Code::Crashed, "it keeps failing"));
        for closed_by in [crash, ClosedBy::removal(&"attic".into())] {
            let problem = closed_by.problem();
            assert_eq!(Cbor::of(&closed_by).0, Cbor::of(problem).0);
            assert_eq!(postcard::to_stdvec(&closed_by).unwrap(), postcard::to_stdvec(problem).unwrap());
            assert_eq!(Cbor::of(problem).decode::<ClosedBy>().unwrap(), closed_by);
        }
    }
}
