//! The editor's side of its connection to the explorer: what keys do in it, what it shows, and what it asks of the
//! runtime.

use enfilade_messages::command::Command;
use enfilade_messages::definition::Layer;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceId;
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_render::Instance;
use glam::DVec3;

use super::{Editor, ToolKind};
use crate::SnapshotSource;
use crate::camera::{Mount, Rig};
use crate::input::Action;
use crate::panels::Notices;

impl Editor {
    /// Does what a key asks of the tool or the selection, and returns whether it has consumed the key. The camera is at
    /// `eye`, and looks along `gaze`.
    pub(crate) fn act(&mut self, action: Action, place: &Place, eye: DVec3, gaze: DVec3) -> bool {
        match (action, self.selected().map(|item| item.address.clone())) {
            (Action::Dismiss, _) if self.candidate.is_some() => self.candidate = None,
            (Action::Confirm, _) if self.candidate.is_some() => self.accept_candidate(),
            (Action::Dismiss, _) if self.preview.is_some() => self.preview = None,
            // Escape finishes the tool, because a change can be undone and discarded clicks cannot be brought back.
            (Action::Dismiss, _) if self.can_finish() && self.tool.kind != ToolKind::Scale => self.finish(),
            (Action::Dismiss, chosen) if chosen.is_some() || self.tool.kind != ToolKind::Select => {
                self.select_tool(ToolKind::Select, place)
            }
            (Action::Digit(digit), _) => self.select_tool(ToolKind::ALL[(usize::from(digit) + 9) % 10], place),
            (Action::Interact | Action::Drop | Action::Jump | Action::Map | Action::Ruler | Action::Fly, _) => {}
            (Action::Confirm, _) if self.tool.kind == ToolKind::Path => self.tool.add_view(eye, gaze.normalize()),
            (Action::Confirm, _) => self.finish(),
            (Action::Delete, None) => {
                self.tool.marks.pop();
                self.tool.views.pop();
            }
            (Action::Delete, Some(address)) => {
                self.select(None);
                self.transact(|transaction| transaction.remove(&address));
            }
            (Action::Duplicate, Some(address)) => self.transact(|transaction| transaction.duplicate(&address)),
            _ => return false,
        }
        true
    }

    /// The layer that is so many `steps` round the world's list from the one being edited.
    pub(crate) fn next_layer(&self, steps: i32) -> SpaceId {
        let layers = self.documents.parsed.atlas.layers();
        let at = layers.iter().position(|layer| layer.key == self.layer).unwrap_or(0);
        layers[(at as i32 + steps).rem_euclid(layers.len() as i32) as usize].key.clone()
    }

    /// Plays `secs` more of a camera path, or ends one that has run out.
    pub(crate) fn advance_preview(&mut self, secs: f64) {
        self.preview.take_if(|preview| preview.elapsed_secs > preview.path.seconds());
        if let Some(preview) = &mut self.preview {
            preview.elapsed_secs += secs;
        }
    }

    /// Shows all of a fit from above for as long as it is on offer, and then puts the camera back.
    pub(crate) fn follow_candidate(&mut self, rig: &mut Rig, notices: &mut Notices, place: &Place) {
        match &self.candidate {
            Some(candidate) if self.rig_before_candidate.is_none() => {
                self.rig_before_candidate = Some(rig.clone());
                rig.look_down_into(candidate.bounds(place));
                // The offer is made where notices are shown.
                notices.clear();
            }
            Some(_) => {}
            None => match self.rig_before_candidate.take() {
                Some(before) if matches!(rig.mount, Mount::Orbit { .. }) => *rig = before,
                // The camera has been taken elsewhere since, perhaps to another layer, and stays there.
                Some(before) => rig.cut = before.cut,
                None => {}
            },
        }
    }

    /// Gives the runtime the current documents. If only the world's file has changed, and no layer's map or frame with
    /// it, the live world is revised. Otherwise the world is opened again, and the visitor is put at `return_pose`.
    pub(crate) fn sync_runtime(&mut self, realm: &Realm, source: &SnapshotSource, return_pose: Pose) {
        let mut texts = self.documents.texts();
        let world = &self.documents.parsed.world;
        if self.synced_texts.as_ref() == Some(&texts) {
            return;
        }
        let mut atlas = self.documents.parsed.atlas.clone();
        atlas.target = self.target.clone();
        let mut before = self.synced_texts.replace(texts.clone());
        texts.remove(world);
        if let Some(before) = &mut before {
            before.remove(world);
        }
        let has_same_spaces =
            before.is_some_and(|before| before.iter().all(|(name, old)| texts.get(name) == Some(old)));
        let keeps_maps =
            realm.atlas.layers().iter().all(|old| atlas.layer(&old.key).is_some_and(|new| atlas.is_map(new, &old.map)));
        let keeps_frames = atlas.layers().iter().all(|layer| keeps_frame(realm, layer));
        if has_same_spaces && keeps_maps && keeps_frames {
            source.send(Command::Revise(Box::new(atlas)));
        } else {
            let is_still_there = atlas.layer(&self.layer).is_some();
            atlas.main = if is_still_there { self.layer.clone() } else { atlas.main };
            self.return_pose = is_still_there.then_some(return_pose);
            source.send(Command::OpenAtlas(Box::new(atlas)));
        }
    }

    /// The captures to draw in place of the scene: both sides, unclipped, of the fit on offer or of the seam being
    /// nudged.
    pub(crate) fn overlay(&self, realm: &Realm, place: &Place) -> Option<Vec<Instance>> {
        if let Some(candidate) = &self.candidate {
            return Some(candidate.sides.pick(Instance::of(place), candidate.far_side(place)));
        }
        let nudge = self.nudge?;
        let door = self.chosen_door(realm)?;
        let far = Instance::of(realm.place(&door.to)?)
            .map(|far| Instance { scene_from_file: nudge.here_from_there(&door) * far.scene_from_file, ..far });
        Some(nudge.sides.pick(Instance::of(place), far))
    }
}

/// Whether a layer, if it is loaded, has the frame that its `captureTransform` or the lack of one would now give it.
fn keeps_frame(realm: &Realm, layer: &Layer) -> bool {
    let Some(place) = realm.place(&layer.key).filter(|place| place.space_def.is_capture()) else { return true };
    layer.capture_transform.map_or(place.space_def.bare, |pin| pin == place.transform)
}
