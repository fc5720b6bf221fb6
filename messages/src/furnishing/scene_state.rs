//! The dynamic state of a space's objects. The state travels between actors, and from a server to its clients, as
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

/// The dynamic state of a space's objects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SceneState {
    /// The assets that have loaded, or have failed for good.
    #[serde(rename = "wares")]
    pub assets: BTreeMap<AssetId, Arc<Result<Asset>>>,
    /// The objects whose state has been changed from what their file gives.
    #[serde(rename = "stagings")]
    pub object_states: BTreeMap<ObjectId, Arc<ObjectState>>,
    /// The objects that physics moves.
    pub props: BTreeMap<ObjectId, Arc<Prop>>,
    /// The sounds that are playing, each under a number that is never reused.
    pub sounds: BTreeMap<u64, Arc<Playing>>,
    /// The UI that each visitor is shown.
    #[serde(rename = "attentions")]
    pub visitor_uis: BTreeMap<VisitorId, Arc<VisitorUi>>,
    /// How many ticks the clock of this state is ahead of this runtime's. On a client, the state uses the server's
    /// clock. In a cluster, it uses the clock of the layer's previous owner.
    pub lead: i64,
}

/// One difference between two [`SceneState`]s. A value of `None` removes the entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are the fields of a scene state")]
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

/// A sound that is playing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Playing {
    /// The sound's file.
    #[serde(rename = "ware")]
    pub asset: AssetId,
    /// The object that plays the sound.
    pub object: ObjectId,
    /// The volume setting that the sound follows.
    pub bus: Bus,
    /// The gain that the samples are multiplied by.
    pub volume: f32,
    /// How far from its object the sound is heard, in metres. With `None`, it is equally loud throughout the space.
    pub range: Option<f32>,
    /// Whether the sound starts again at its end.
    pub is_looping: bool,
    /// The tick at which the sound began.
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
    /// Converts a snapshot's tick, which may be fractional, to this state's clock.
    pub fn now(&self, tick: f64) -> f64 {
        tick + self.lead as f64
    }

    /// Converts a whole tick to this state's clock.
    pub fn clock(&self, tick: u64) -> u64 {
        tick.saturating_add_signed(self.lead)
    }

    /// An asset, if it has loaded successfully.
    pub fn asset(&self, id: AssetId) -> Option<&Asset> {
        self.assets.get(&id)?.as_ref().as_ref().ok()
    }

    /// An object's form, or the problem that makes it a placeholder cube. A marker, or an object that is still loading,
    /// has neither.
    pub fn form(&self, object: &ObjectDef) -> Option<Result<&Form, &Problem>> {
        match &**self.assets.get(&object.form?)? {
            Ok(Asset { payload: Some(Payload::Form(form)), .. }) => Some(Ok(form)),
            Ok(_) => None,
            Err(problem) => Some(Err(problem)),
        }
    }

    /// An object's current state.
    pub fn object_state<'a>(&'a self, id: ObjectId, object: &'a ObjectDef) -> &'a ObjectState {
        self.object_states.get(&id).map_or(&object.object_state, Arc::as_ref)
    }

    /// The transform from an object's frame to its space's, at the tick `now` of this state's clock.
    pub fn placement(&self, id: ObjectId, object: &ObjectDef, now: f64) -> DAffine3 {
        let transform = self.object_state(id, object).at(now);
        match self.props.get(&id) {
            Some(prop) => prop.placement(now) * DAffine3::from_scale(transform.scale.per_axis()),
            None => transform.to_affine(),
        }
    }

    /// The 4D form of [`placement`](Self::placement).
    pub fn hyperplacement(&self, id: ObjectId, object: &ObjectDef, now: f64) -> Affine4 {
        let transform = self.object_state(id, object).at(now);
        match self.props.get(&id) {
            Some(prop) => prop.hyperplacement(transform.scale.with_w(), now),
            None => transform.to_affine4(),
        }
    }

    /// The camera of the cinematic that a visitor is watching.
    pub(crate) fn shot(&self, object_defs: &ObjectDefs, visitor: VisitorId, now: f64) -> Option<Keyframe> {
        let playback = self.visitor_uis.get(&visitor)?.cinematic?;
        object_defs.cinematics.get(playback.index)?.at(playback.seconds(now))
    }

    /// A dialogue's cues in each language that has been loaded.
    pub fn subtitles<'a>(
        &'a self,
        object_defs: &'a ObjectDefs,
        dialogue: &'a Dialogue,
    ) -> impl Iterator<Item = (&'a str, impl Iterator<Item = &'a Subtitle>)> {
        let files = object_defs.voice_of(dialogue).into_iter().flat_map(|voice| &voice.subtitles);
        files.filter_map(move |(language, url)| {
            let asset = self.asset(*object_defs.files.get(url)?)?;
            let AssetInfo::Subtitles(cues) = &asset.info else { return None };
            Some((language.as_str(), cues.iter().filter(move |cue| dialogue.has_cue(cue.number))))
        })
    }

    /// The changes that turn `before` into this state.
    pub fn since(&self, before: &Self) -> Vec<Change> {
        let mut changes =
            Vec::from_iter(differences(&self.assets, &before.assets).map(|(id, new)| Change::Asset(id, new)));
        changes.extend(self.scene_since(before));
        changes.extend(differences(&self.visitor_uis, &before.visitor_uis).map(|(id, new)| Change::VisitorUi(id, new)));
        if self.lead != before.lead {
            changes.push(Change::Lead(self.lead));
        }
        changes
    }

    /// The changes since `before` that every guest of a shared world receives: those to objects, props and sounds.
    pub fn scene_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = Change> + 'a {
        (differences(&self.object_states, &before.object_states).map(|(id, new)| Change::ObjectState(id, new)))
            .chain(differences(&self.props, &before.props).map(|(id, new)| Change::Prop(id, new)))
            .chain(differences(&self.sounds, &before.sounds).map(|(id, new)| Change::Sound(id, new)))
    }

    /// Applies a change. An implausible prop is removed instead of stored.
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

/// The entries that are new or different, and then the keys that have been removed.
fn differences<'a, K: Ord + Copy, V: PartialEq>(
    now: &'a BTreeMap<K, Arc<V>>,
    before: &'a BTreeMap<K, Arc<V>>,
) -> impl Iterator<Item = (K, Option<Arc<V>>)> + 'a {
    let changed =
        now.iter().filter(|(key, new)| before.get(key).is_none_or(|old| !Arc::ptr_eq(old, new) && old != *new));
    let gone = before.keys().filter(|key| !now.contains_key(key));
    changed.map(|(key, new)| (*key, Some(new.clone()))).chain(gone.map(|key| (*key, None)))
}
