//! Connects the editor to the explorer: opens and leaves it, and runs it for each key and each frame.

use std::path::Path;

use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Request, Teleport};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Look;
use glam::{DVec3, UVec2};

use super::Explorer;
use crate::camera::Mount;
use crate::editor::{Editor, EditorNotice, Mark, Transaction, owning_world};
use crate::input::Action;
use crate::state_report::NoticeText;
use crate::view_model::Prompt;
use crate::{HAS_TOOLS, ME};

/// How far ahead a file is put if nothing is there.
const AHEAD_METRES: f64 = 2.0;
/// How far under the camera a floor may be, for a walk to begin on it.
const MAX_DROP_METRES: f64 = 3.0;

impl Explorer {
    pub(super) fn is_editing(&self) -> bool {
        self.editor.as_ref().is_some_and(|editor| editor.is_open)
    }

    pub(super) fn may_edit(&self) -> bool {
        match self.snapshot_source.remote() {
            _ if self.edit_backend.is_none() => false,
            Some(remote) => remote.status().is_guide,
            None => self.world.realm().is_some_and(|realm| Path::new(&realm.atlas.target.url).is_absolute()),
        }
    }

    pub(super) fn open_editor(&mut self) {
        let Some((here, eye)) = self.world.visitor().map(|me| me.space.id.clone()).zip(self.eye()) else { return };
        let is_first_local_edit = self.editor.is_none() && self.may_edit() && !self.world.is_shared();
        let lone = self.world.realm().filter(|_| is_first_local_edit);
        if let Some(owning_world) = lone.and_then(|realm| owning_world(&self.library, &realm.atlas.target)) {
            self.launch.wants_editor = true;
            return self.open(owning_world);
        }
        match self.editor.take().map(Ok).or_else(|| self.new_editor()) {
            Some(Ok(mut editor)) => {
                editor.is_open = true;
                editor.layer = here;
                self.editor = Some(editor);
                self.movement.auto_walk = None;
                self.camera.rig.mount = Mount::Free { eye };
                self.panels.close();
                self.camera.effects.reveal(None, eye);
            }
            Some(Err(problem)) => self.panels.notices.push(self.world.problem_prompt(&problem)),
            None => {}
        }
    }

    fn new_editor(&self) -> Option<Result<Editor>> {
        let realm = self.world.realm()?;
        let opened = self.edit_backend.as_ref()?.open(realm);
        let target = realm.atlas.target.clone();
        Some(opened.map(|opened| Editor::new(self.platform.clone(), opened, target, self.settings.visitor)))
    }

    /// Leaves the editor for a walk, which begins under the camera if there is a floor there, and otherwise at the
    /// spawn.
    fn leave_editor(&mut self) {
        let camera = self.camera_pose();
        let eye = self.eye().unwrap_or_default();
        let Some((editor, (_, place))) = self.editor.as_mut().zip(self.world.snapshot.whereabouts(ME)) else { return };
        let floor =
            place.obstruction(eye, eye - DVec3::Y * MAX_DROP_METRES).map(|share| eye.y - MAX_DROP_METRES * share);
        let is_no_roof = |level: f64| level < place.bulk.max.y - 0.5 || (level - place.spawn.position.y).abs() < 1.0;
        let feet = if place.hyperspace.is_some() || floor.is_some_and(is_no_roof) { camera } else { place.spawn };
        self.camera.rig.look = Look { yaw: feet.yaw, pitch: feet.pitch };
        editor.submit_form();
        editor.is_open = false;
        editor.nudge = None;
        editor.preview = None;
        editor.candidate = None;
        editor.return_pose = editor.return_pose.and(Some(feet));
        self.camera.rig.mount = Mount::Visitor;
        self.snapshot_source.send(Command::Teleport(ME, feet));
    }

    /// The pose in which a visitor would stand to see what the camera does.
    fn camera_pose(&self) -> Pose {
        let Look { yaw, pitch } = self.camera.rig.look;
        let eye = self.eye().unwrap_or_default();
        Pose { position: eye - DVec3::Y * self.settings.visitor.eye_height, yaw, pitch, slice4: self.slice4() }
    }

    /// Takes the visitor, and so the editor, to another layer.
    pub(super) fn edit_layer(&mut self, key: SpaceId) {
        let spawn = self.world.realm().and_then(|realm| realm.spawn(&key)).unwrap_or_default();
        let request = match self.snapshot_source.remote() {
            Some(_) => Request::Layer(key),
            // A teleport ignores the layer's requirements.
            None => Request::Teleport(Box::new(Teleport::to(key, spawn))),
        };
        self.snapshot_source.send(Command::Travel(ME, request));
    }

    /// Does what a key asks of the editor, and returns whether the editor has consumed the key.
    pub(super) fn act_on_editor(&mut self, action: Action) -> bool {
        if !HAS_TOOLS {
            return false;
        }
        let place = self.world.place().cloned();
        let (eye, gaze) = self.viewpoint();
        let is_clear = self.panels.menu.is_none() && self.world.failure().is_none();
        match (action, self.editor.as_mut().zip(place)) {
            (Action::Save, Some((editor, _))) => editor.save(),
            (Action::Undo | Action::Redo, Some((editor, _))) => {
                editor.undo_or_redo(action == Action::Redo);
                self.world.dismiss_failure();
            }
            _ if !is_clear => return false,
            (Action::Edit, Some((editor, _))) if editor.is_open => self.leave_editor(),
            (Action::Edit, _) => self.open_editor(),
            (_, Some((editor, place))) if editor.is_open => match action {
                Action::Dismiss if self.panels.shows_help => return false,
                Action::Skip(way) => {
                    let next = editor.next_layer(way);
                    self.edit_layer(next);
                }
                Action::BackToSpawn => self.camera.rig.look_from(place.spawn, self.settings.visitor.eye_height),
                _ => return editor.act(action, &place, eye, gaze),
            },
            _ => return false,
        }
        true
    }

    /// Adds a file at the point that has been clicked, or else at what is in the middle of the view.
    pub(super) fn add_file(&mut self, url: String, wants_object: bool) {
        let Some(place) = self.world.place().cloned() else { return };
        let (eye, gaze) = self.viewpoint();
        let scene = self.frame(UVec2::splat(256));
        let Some(editor) = self.editor.as_mut().filter(|_| HAS_TOOLS) else { return };
        let clicked = std::mem::take(&mut editor.tool).marks.pop().filter(|mark| mark.layer == editor.layer);
        let mark = clicked.or_else(|| Mark::seen(&editor.layer, &scene, &place, gaze));
        let mark = mark.unwrap_or_else(|| Mark::at(&editor.layer, &place, eye + gaze * AHEAD_METRES, eye));
        editor.transact_in_background(move |transaction: &mut Transaction| {
            transaction.add_file(&url, &mark, wants_object)
        });
    }

    /// Keeps the camera in place when the editor reopens the world, and follows the visitor to another layer. `before`
    /// is `None` in a newly opened world. Returns whether the visitor's move has been fully dealt with.
    pub(super) fn follow_editor(&mut self, before: Option<&VisitorView>, visitor: &VisitorView) -> bool {
        let target = self.world.realm().map(|realm| realm.atlas.target.clone());
        self.editor.take_if(|editor| Some(&editor.target) != target.as_ref());
        let camera = self.camera_pose();
        let here = visitor.space.id.clone();
        let spawn = self.world.realm().and_then(|realm| realm.spawn(&here)).unwrap_or(visitor.arrival);
        let Some(editor) = &mut self.editor else { return false };
        let return_pose = editor.return_pose.take_if(|_| before.is_none());
        if let Some(pose) = return_pose {
            self.snapshot_source
                .send(Command::Travel(ME, Request::Teleport(Box::new(Teleport::to(editor.layer.clone(), pose)))));
            self.movement.sent = None;
        } else if editor.layer != here && before.is_none_or(|before| before.space.id != here) {
            editor.select(None);
            editor.candidate = None;
            editor.cameras.insert(std::mem::replace(&mut editor.layer, here.clone()), camera);
            if editor.is_open {
                let camera = editor.cameras.get(&here).copied().unwrap_or(Pose { pitch: -10.0, ..spawn });
                self.camera.rig.look_from(camera, self.settings.visitor.eye_height);
                // The layer's spawn was not known until the layer had loaded.
                self.snapshot_source.send(Command::Teleport(ME, spawn));
            }
        }
        self.is_editing() || return_pose.is_some()
    }

    /// Runs the editor for one frame: takes in finished work, updates the runtime and the camera, and shows notices.
    pub(super) fn advance_editor(&mut self, secs: f64) {
        let snapshot = self.world.snapshot.clone();
        let mut feet = self.camera_pose();
        let (Some((visitor, place)), Some(realm)) = (snapshot.whereabouts(ME), &snapshot.realm) else { return };
        let Some(editor) = &mut self.editor else { return };
        editor.advance(realm);
        editor.relist(place, snapshot.scene_state(&visitor.space.id));
        editor.follow_candidate(&mut self.camera.rig, &mut self.panels.notices, place);
        if let Some(new_from_old) = editor.frame_change.take() {
            feet.position = new_from_old.transform_point3(feet.position);
            self.camera.rig.look_from(feet, self.settings.visitor.eye_height);
        }
        if editor.is_local() && !self.world.is_opening() && editor.return_pose.is_none() {
            let return_pose = if self.camera.rig.mount == Mount::Visitor { feet } else { place.spawn };
            editor.sync_runtime(realm, &self.snapshot_source, return_pose);
        }
        if self.world.failure().is_some() {
            editor.return_pose = None;
        }
        editor.advance_preview(secs);
        if let Some(view) = editor.preview.as_ref().and_then(|preview| preview.path.at(preview.elapsed_secs)) {
            self.camera.rig.look_at(view.target, view.position);
        } else if editor.is_open && self.camera.rig.mount == Mount::Visitor {
            self.camera.rig.look_from(feet, self.settings.visitor.eye_height);
        }
        for editor_notice in editor.notices.drain(..) {
            let notice = match editor_notice {
                EditorNotice::Info(id, it) => Prompt::notice(self.world.locale.fill(id, [("it", it.into())])),
                EditorNotice::Problem(id, problem) => self.world.problem_prompt_titled(id, &problem),
            };
            if let Some(report) = &mut self.next_report {
                report.editor_notices.push(NoticeText { title: notice.title.clone(), detail: notice.detail.clone() });
            }
            self.panels.notices.push(notice);
        }
    }
}
