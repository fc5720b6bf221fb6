//! All that has happened to a space's furnishings. It travels between actors, and from a server to its clients, as
//! [`Change`]s.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DAffine3;
use serde::{Deserialize, Serialize};

use super::{
    Asset, AssetId, AssetInfo, Form, ObjectDef, ObjectDefs, ObjectId, ObjectState, Payload, Prop, Subtitle, VisitorUi,
};
use crate::definition::{Dialogue, Keyframe};
use crate::hyper::Affine4;
use crate::id::VisitorId;
use crate::{Problem, Result};

/// How a space's furnishings stand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneState {
    /// What has been loaded, or has failed for good.
    #[serde(rename = "wares")]
    pub assets: BTreeMap<AssetId, Arc<Result<Asset>>>,
    /// The objects that no longer stand as their file has them.
    #[serde(rename = "stagings")]
    pub object_states: BTreeMap<ObjectId, Arc<ObjectState>>,
    /// The objects that physics moves.
    pub props: BTreeMap<ObjectId, Arc<Prop>>,
    /// What is being played, each under a number that is never used again.
    pub sounds: BTreeMap<u64, Arc<Playing>>,
    /// What each visitor is shown.
    #[serde(rename = "attentions")]
    pub visitor_uis: BTreeMap<VisitorId, Arc<VisitorUi>>,
    /// How far the ticks that these count in are ahead of this runtime's: a client's server's, or those of a layer's last owner.
    pub lead: i64,
}

/// One difference between two [`SceneState`]s. With no value, the entry has gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are the fields of a tableau")]
pub enum Change {
    #[serde(rename = "ware")]
    Asset(AssetId, Option<Arc<Result<Asset>>>),
    #[serde(rename = "staging")]
    ObjectState(ObjectId, Option<Arc<ObjectState>>),
    Prop(ObjectId, Option<Arc<Prop>>),
    Sound(u64, Option<Arc<Playing>>),
    #[serde(rename = "attention")]
    VisitorUi(VisitorId, Option<Arc<VisitorUi>>),
    Lead(i64),
}

/// A sound that is being played.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Playing {
    /// Its file.
    #[serde(rename = "ware")]
    pub asset: AssetId,
    /// The object that plays it.
    pub object: ObjectId,
    /// Which volume setting it follows.
    pub bus: Bus,
    /// What its samples are multiplied by.
    pub volume: f32,
    /// How far from its object it is heard, in metres. With none, it is everywhere in the space alike.
    pub range: Option<f32>,
    /// Whether it starts again at its end.
    pub is_looping: bool,
    /// The tick at which it began.
    pub since: u64,
}

/// A group of sounds with one volume setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it all")]
#[non_exhaustive]
pub enum Bus {
    Music,
    Ambience,
    #[default]
    Effects,
    Voice,
}

impl SceneState {
    /// The tick to look at it by, when a snapshot's is `tick`.
    pub fn now(&self, tick: f64) -> f64 {
        tick + self.lead as f64
    }

    /// The same for a whole tick.
    pub fn clock(&self, tick: u64) -> u64 {
        tick.saturating_add_signed(self.lead)
    }

    /// What has been loaded for an order.
    pub fn asset(&self, id: AssetId) -> Option<&Asset> {
        self.assets.get(&id)?.as_ref().as_ref().ok()
    }

    /// What an object looks like, or why it is a marked cube; none for a marker, and while it loads.
    pub fn form(&self, object: &ObjectDef) -> Option<Result<&Form, &Problem>> {
        match &**self.assets.get(&object.form?)? {
            Ok(Asset { payload: Some(Payload::Form(form)), .. }) => Some(Ok(form)),
            Ok(_) => None,
            Err(problem) => Some(Err(problem)),
        }
    }

    /// How an object stands.
    pub fn object_state<'a>(&'a self, id: ObjectId, object: &'a ObjectDef) -> &'a ObjectState {
        self.object_states.get(&id).map_or(&object.object_state, Arc::as_ref)
    }

    /// Takes an object to its space's frame.
    pub fn placement(&self, id: ObjectId, object: &ObjectDef, now: f64) -> DAffine3 {
        let transform = self.object_state(id, object).at(now);
        match self.props.get(&id) {
            Some(prop) => prop.placement(now) * DAffine3::from_scale(transform.scale.per_axis()),
            None => transform.to_affine(),
        }
    }

    /// The same in four dimensions.
    pub fn hyperplacement(&self, id: ObjectId, object: &ObjectDef, now: f64) -> Affine4 {
        let transform = self.object_state(id, object).at(now);
        self.props
            .get(&id)
            .map_or_else(|| transform.to_affine4(), |prop| prop.hyperplacement(transform.scale.with_w(), now))
    }

    /// Where the cinematic that a visitor is watching has its camera.
    pub(crate) fn shot(&self, object_defs: &ObjectDefs, visitor: VisitorId, now: f64) -> Option<Keyframe> {
        let showing = self.visitor_uis.get(&visitor)?.cinematic?;
        object_defs.cinematics.get(showing.index)?.at(showing.seconds(now))
    }

    /// A dialogue's cues in each language that has been loaded.
    pub fn subtitles<'a>(
        &'a self,
        object_defs: &'a ObjectDefs,
        dialogue: &'a Dialogue,
    ) -> impl Iterator<Item = (&'a str, impl Iterator<Item = &'a Subtitle>)> {
        object_defs.voice_of(dialogue).into_iter().flat_map(|voice| &voice.subtitles).filter_map(
            move |(language, url)| {
                let AssetInfo::Subtitles(cues) = &self.asset(*object_defs.files.get(url)?)?.info else { return None };
                Some((language.as_str(), cues.iter().filter(move |cue| dialogue.has_cue(cue.number))))
            },
        )
    }

    /// What makes this of `before`.
    pub fn since(&self, before: &Self) -> Vec<Change> {
        let mut changes =
            Vec::from_iter(differences(&self.assets, &before.assets).map(|(id, new)| Change::Asset(id, new)));
        changes.extend(self.scene_since(before));
        changes.extend(differences(&self.visitor_uis, &before.visitor_uis).map(|(id, new)| Change::VisitorUi(id, new)));
        changes.extend((self.lead != before.lead).then_some(Change::Lead(self.lead)));
        changes
    }

    /// Those of the changes that are the same for everybody in a shared world.
    pub fn scene_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = Change> + 'a {
        (differences(&self.object_states, &before.object_states).map(|(id, new)| Change::ObjectState(id, new)))
            .chain(differences(&self.props, &before.props).map(|(id, new)| Change::Prop(id, new)))
            .chain(differences(&self.sounds, &before.sounds).map(|(id, new)| Change::Sound(id, new)))
    }

    /// Takes in a change.
    pub fn apply(&mut self, change: Change) {
        fn set<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
            _ = match value {
                Some(value) => map.insert(key, value),
                None => map.remove(&key),
            };
        }
        match change {
            Change::Asset(id, asset) => set(&mut self.assets, id, asset),
            Change::ObjectState(id, object_state) => set(&mut self.object_states, id, object_state),
            Change::Prop(id, prop) => set(&mut self.props, id, prop.filter(|prop| prop.is_plausible())),
            Change::Sound(number, sound) => set(&mut self.sounds, number, sound),
            Change::VisitorUi(visitor, visitor_ui) => set(&mut self.visitor_uis, visitor, visitor_ui),
            Change::Lead(lead) => self.lead = lead,
        }
    }
}

/// The entries that are new or different, and then the keys that have gone.
fn differences<'a, K: Ord + Copy, V: PartialEq>(
    now: &'a BTreeMap<K, Arc<V>>,
    before: &'a BTreeMap<K, Arc<V>>,
) -> impl Iterator<Item = (K, Option<Arc<V>>)> + 'a {
    let changed =
        now.iter().filter(|(key, new)| before.get(key).is_none_or(|old| !Arc::ptr_eq(old, new) && old != *new));
    let gone = before.keys().filter(|key| !now.contains_key(key));
    changed.map(|(key, new)| (*key, Some(new.clone()))).chain(gone.map(|key| (*key, None)))
}
