//! Interest management: what a room's sessions read after each tick. It is the snapshot, with an index that quickly
//! finds the visitors and layers that one guest can see.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Standing;
use enfilade_messages::realm::{Realm, SIGHT_DOORS};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::{QuantisedPose, Tag};
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize};

use super::room::WorldRevision;
use crate::Term;

/// With more than this many figures in sight, a client's nearest are selected again only every `RESELECT_TICKS`.
const LARGE_CROWD: usize = 100;
const RESELECT_TICKS: u64 = 20;

pub(super) struct InterestIndex {
    /// In a cluster this is assembled by the node: its visitors are the node's own guests, and its scene states are
    /// those that they can see.
    pub snapshot: Arc<Snapshot>,
    pub world_revision: Arc<WorldRevision>,
    pub cluster_view: Option<ClusterView>,
    /// Every figure's pose, in order of tag.
    pub poses: Vec<QuantisedPose>,
    /// The figures in each layer.
    crowds: BTreeMap<SpaceId, Vec<CrowdMember>>,
    visible_layers: VisibleLayers,
}

struct CrowdMember {
    position: DVec3,
    /// The figure's index in `poses`.
    index: u32,
    is_guide: bool,
}

/// What a node of a cluster knows of the rest of its room.
pub(super) struct ClusterView {
    /// The layer of every visitor in the room.
    pub layers: Arc<BTreeMap<VisitorId, SpaceId>>,
    /// The fencing token of each layer's owner.
    pub terms: BTreeMap<SpaceId, Term>,
}

/// The figures that one client is told of.
#[derive(Default)]
pub(super) struct InterestSet {
    /// Each figure's index in [`InterestIndex::poses`], and the tag that was there.
    poses: Vec<(usize, Tag)>,
    /// The selection is reused until this tick, unless `frames` or `figure_count` changes.
    until_tick: u64,
    /// The visitor's count of arrivals and passages.
    frames: u32,
    /// How many figures the room had.
    figure_count: usize,
}

/// What can be seen from each layer.
pub(super) type VisibleLayers = Arc<BTreeMap<SpaceId, Vec<VisibleLayer>>>;

/// A layer that can be seen from another.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct VisibleLayer {
    /// The layer that it is seen from, then any that it is seen through, then the layer itself.
    #[serde(rename = "way")]
    path: Vec<SpaceId>,
    there_from_here: DAffine3,
}

impl VisibleLayer {
    pub(super) fn layer(&self) -> &SpaceId {
        &self.path[self.path.len() - 1]
    }
}

/// Keeps the visible layers until the realm changes.
#[derive(Default)]
pub(super) struct VisibilityCache {
    realm: Option<Arc<Realm>>,
    visible_layers: VisibleLayers,
}

impl VisibilityCache {
    pub(super) fn visible_layers(&mut self, Snapshot { realm, .. }: &Snapshot) -> VisibleLayers {
        if realm.as_ref().map(Arc::as_ptr) != self.realm.as_ref().map(Arc::as_ptr) {
            self.realm = realm.clone();
            self.visible_layers = realm.as_deref().map(visible_layers).unwrap_or_default().into();
        }
        self.visible_layers.clone()
    }
}

/// The poses of a visitor's figure, and of its mirror if it has one.
pub(super) fn poses_of(visitor: &VisitorView) -> impl Iterator<Item = QuantisedPose> + '_ {
    visitor
        .figures()
        .map(|figure| QuantisedPose::new(Tag::new(figure.visitor, figure.is_mirror), figure.space, figure.pose))
}

impl InterestIndex {
    pub(super) fn new(
        snapshot: Arc<Snapshot>,
        world_revision: Arc<WorldRevision>,
        poses: Vec<QuantisedPose>,
        visible_layers: VisibleLayers,
        cluster_view: Option<ClusterView>,
    ) -> Self {
        let guides = snapshot.company.roster.iter().filter(|(_, member)| member.is_guide);
        let guides = Vec::from_iter(guides.map(|(&id, _)| id));
        let mut crowds = BTreeMap::<_, Vec<_>>::new();
        for (index, pose) in (0..).zip(&poses) {
            let is_guide = guides.binary_search(&pose.tag.visitor()).is_ok();
            let member = CrowdMember { position: pose.position(), index, is_guide };
            crowds.entry(pose.layer.clone()).or_default().push(member);
        }
        Self { snapshot, world_revision, cluster_view, poses, crowds, visible_layers }
    }

    /// The layer that a visitor is in, whichever node has their session.
    pub(super) fn layer_of(&self, id: VisitorId) -> Option<&SpaceId> {
        self.snapshot.visitor(id).map(|view| &view.space.id).or_else(|| self.cluster_view.as_ref()?.layers.get(&id))
    }

    /// Whether another node has a visitor's session.
    pub(super) fn is_elsewhere(&self, id: VisitorId) -> bool {
        self.snapshot.visitor(id).is_none() && self.layer_of(id).is_some()
    }

    /// The figures that a visitor could see, in their own layer and through the doors that are open to them. Guides are
    /// selected first and then the nearest, up to `limit` in all. The result is in order of tag.
    pub(super) fn nearest<'a>(
        &'a self,
        visitor: &VisitorView,
        limit: usize,
        interest_set: &'a mut InterestSet,
    ) -> impl Iterator<Item = &'a QuantisedPose> + use<'a> {
        let is_there = |&(index, tag): &(usize, Tag)| self.poses.get(index).is_some_and(|pose| pose.tag == tag);
        let is_fresh = self.snapshot.tick < interest_set.until_tick
            && interest_set.frames == visitor.frames
            && interest_set.figure_count == self.poses.len();
        if !is_fresh || !interest_set.poses.iter().all(is_there) {
            *interest_set = self.select(visitor, limit);
        }
        interest_set.poses.iter().map(|&(index, _)| &self.poses[index])
    }

    /// A visitor's own layer, and those beyond the doors that are open to them.
    pub(super) fn layers_seen_by(&self, visitor: &VisitorView) -> impl Iterator<Item = &SpaceId> {
        self.visible_layers_of(visitor).map(VisibleLayer::layer)
    }

    fn visible_layers_of(&self, visitor: &VisitorView) -> impl Iterator<Item = &VisibleLayer> {
        let is_open = |visible_layer: &&VisibleLayer| {
            visible_layer.path[1..].iter().all(|layer| !visitor.standing.barred.contains_key(layer))
        };
        self.visible_layers.get(&visitor.space.id).into_iter().flatten().filter(is_open)
    }

    fn select(&self, visitor: &VisitorView, limit: usize) -> InterestSet {
        // Poses are sorted by visitor, so the visitor's own figures, which are left out, form one range.
        let first = |id: u64| self.poses.partition_point(|pose| u64::from(pose.tag.visitor().0) < id) as u32;
        let own = first(visitor.id.0.into())..first(u64::from(visitor.id.0) + 1);
        // A rank has the squared distance in its high half and the index in its low half. The bits of a float that is
        // not negative rise with its value, so ranks compare as distances do.
        let mut ranks = Vec::with_capacity(self.poses.len());
        for visible_layer in self.visible_layers_of(visitor) {
            let feet = visible_layer.there_from_here.transform_point3(visitor.current.pose.position);
            let crowd = self.crowds.get(visible_layer.layer()).into_iter().flatten();
            ranks.extend(crowd.filter(|member| !own.contains(&member.index)).map(|member| {
                let distance = if member.is_guide { 0.0 } else { member.position.distance_squared(feet) as f32 };
                u64::from(distance.to_bits()) << 32 | u64::from(member.index)
            }));
        }
        let until_tick = self.snapshot.tick + if ranks.len() > LARGE_CROWD { RESELECT_TICKS } else { 0 };
        if ranks.len() > limit {
            ranks.select_nth_unstable(limit);
            ranks.truncate(limit);
        }
        // Sorting by index restores the order of tags.
        ranks.sort_unstable_by_key(|&rank| rank as u32);
        let poses =
            ranks.iter().map(|&rank| rank as u32 as usize).map(|index| (index, self.poses[index].tag)).collect();
        InterestSet { poses, until_tick, frames: visitor.frames, figure_count: self.poses.len() }
    }
}

/// Finds the layers that can be seen from each layer, by a breadth-first search through up to `SIGHT_DOORS` doors.
fn visible_layers(realm: &Realm) -> BTreeMap<SpaceId, Vec<VisibleLayer>> {
    let anybody = Standing::default();
    let seen_from = |here: &SpaceId| {
        let mut all = vec![VisibleLayer { path: vec![here.clone()], there_from_here: DAffine3::IDENTITY }];
        let mut next = 0;
        while let Some(near) = all.get(next).filter(|near| near.path.len() <= SIGHT_DOORS as usize) {
            let path = near.path.clone();
            let near_from_here = near.there_from_here;
            for door in realm.doors(&path[path.len() - 1], &anybody).flatten() {
                if all.iter().all(|visible_layer| *visible_layer.layer() != door.to) {
                    let path = [&path[..], &[door.to]].concat();
                    all.push(VisibleLayer { path, there_from_here: door.there_from_here * near_from_here });
                }
            }
            next += 1;
        }
        (here.clone(), all)
    };
    realm.spaces.keys().map(seen_from).collect()
}
