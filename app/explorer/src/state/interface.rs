//! Shows the panels in order. Each one's actions are performed before the next is shown, so that it sees their effects.

use egui::Context;
use enfilade_messages::geometry::yaw_of;

use super::Explorer;
use crate::input::Action;
use crate::ui::editor::EditorInputs;
use crate::ui::{self, SceneInputs, Viewport};
use crate::view_model::{
    Compass, Cutaway, DebugOverlay, Help, Hud, HudInputs, LoadingView, MenuView, MinimapMarks, ObjectOverlay, People,
    PromptStack, SceneMarks,
};
use crate::{RenderStats, SnapshotSource};

impl Explorer {
    /// Gives a new egui context the skin's palette, fonts and style.
    pub fn dress(&self, context: &Context) {
        ui::dress(context, self.extensions.skin.palette());
        self.extensions.skin.dress(context);
    }

    /// Takes the key events that stand for a gamepad's presses in the menu. They belong in egui's next input.
    pub fn take_key_events(&mut self) -> Vec<egui::Event> {
        self.input.menu_presses.drain(..).filter_map(ui::key_events).flatten().collect()
    }

    /// Draws the interface, and does what is clicked in it.
    pub fn show(&mut self, context: &Context, stats: &RenderStats<'_>) {
        let viewport = Viewport { camera: stats.scene.camera, screen: context.content_rect() };
        let gestures = self.pointer.press.gestures(context);
        if let Some(place) = self.world.place().cloned().filter(|_| self.panels.menu.is_none()) {
            let scene = SceneInputs { place: &place, frame: stats.scene, viewport: &viewport, gestures: &gestures };
            self.show_over_scene(context, &scene, stats);
        }
        if let Some(link) = self.snapshot_source.link()
            && self.panels.shows_debug
            && self.panels.menu.is_none()
            && self.panels.adjustment.is_none()
        {
            let actions = ui::actors::show(context, &self.world.locale, &link.vitals());
            self.perform_all(actions);
        }
        self.show_timeline(context, &viewport);
        if let Some(menu) = &mut self.panels.menu {
            let view = MenuView::of(&self.world, &self.history, menu.tab);
            let actions = ui::menu::show(context, &self.world.locale, &view, &self.settings, &mut menu.address);
            self.perform_all(actions);
        }
        if let Some(view) = LoadingView::of(&self.world, &self.panels) {
            ui::opening::show(context, &*self.extensions.skin, &view);
        }
        if context.input(|input| !input.raw.hovered_files.is_empty()) {
            let hint = self.world.locale.get(if self.is_editing() { "drop-to-add" } else { "drop-here" });
            ui::opening::show_drop_hint(context, &hint);
        }
        self.perform_all(ui::prompts::show(context, &*self.extensions.skin, self.prompt_stack(), &viewport));
        if self.input.has_mouse {
            context.set_cursor_icon(egui::CursorIcon::None);
        }
    }

    pub(crate) fn prompt_stack(&self) -> PromptStack {
        let eye_height = self.settings.visitor.eye_height;
        PromptStack::of(&self.world, &self.panels, &self.social, &self.snapshot_source, self.is_editing(), eye_height)
    }

    pub(crate) fn help(&self) -> Option<Help> {
        Help::of(&self.world, &self.panels, self.is_editing())
    }

    /// Shows the panels that need a place, and that the menu hides.
    fn show_over_scene(&mut self, context: &Context, scene: &SceneInputs<'_>, stats: &RenderStats<'_>) {
        let eye_height = self.settings.visitor.eye_height;
        let people = People::of(&self.world, &self.social, scene.frame, eye_height, self.input.has_mouse, self.now);
        if let Some(people) = people {
            ui::people::show(context, &people, scene.viewport);
        }
        let repertoire = &self.extensions.repertoire;
        if let Some(overlay) = DebugOverlay::of(&self.world, &self.camera, &self.panels, repertoire, stats) {
            self.perform_all(ui::debug::show(context, &overlay, scene.place, scene.viewport));
        }
        if self.is_editing() {
            self.show_editor(context, scene);
        } else {
            self.show_visitor_panels(context, scene);
        }
        let action = ui::console::show(context, self.social.console.view(&self.world, self.now));
        self.perform_all(action);
        if let Some(help) = self.help() {
            ui::help::show(context, &help);
        }
    }

    fn show_editor(&mut self, context: &Context, scene: &SceneInputs<'_>) {
        let cutaway = Cutaway::of(&self.world, &self.camera.rig);
        let inputs = EditorInputs { world: &self.world, extensions: &self.extensions, cutaway };
        let Some(editor) = &mut self.editor else { return };
        let actions = ui::editor::show(context, &inputs, editor, &mut self.camera.rig, &mut self.pointer.grip, scene);
        self.perform_all(actions);
    }

    fn show_visitor_panels(&mut self, context: &Context, scene: &SceneInputs<'_>) {
        if let Some(marks) = SceneMarks::of(&self.world, &self.camera, scene.frame, self.settings.visitor) {
            ui::marks::show(context, &*self.extensions.skin, &marks, scene.viewport);
        }
        let walk_goal = self.movement.walk_goal(&self.world);
        self.perform_all(ui::ruler::clicks(scene, self.panels.ruler.is_some()));
        ui::ruler::show(context, &self.world.locale, self.panels.ruler.as_deref(), walk_goal, scene);
        let scroll = std::mem::take(&mut self.panels.scroll);
        let moment = self.camera.rig.moment();
        let subtitles = &self.settings.interface.subtitles;
        if let Some(overlay) = ObjectOverlay::of(&self.world, &self.panels, &scene.frame.camera, moment, subtitles) {
            self.perform_all(ui::objects::show(context, &*self.extensions.skin, overlay, scroll, scene.viewport));
        }
        let inputs = HudInputs {
            editor: self.editor.as_ref(),
            has_mouse: self.input.has_mouse,
            is_following: self.snapshot_source.followed_guide().is_some(),
            now: self.now,
            offers: &|action| self.offers(action),
        };
        if let Some(hud) = Hud::of(&self.world, &self.camera, &self.panels, &inputs) {
            self.perform_all(ui::hud::show(context, &hud));
        }
        if let Some(marks) = MinimapMarks::of(&self.world, &self.panels.minimap, &self.camera.rig, &self.movement) {
            self.perform_all(ui::minimap::show(context, &self.world.locale, &self.panels.minimap, &marks));
        }
        if let Some(compass) = Compass::of(&self.world, &self.camera, &self.panels) {
            ui::compass::show(context, &compass);
        }
        let locale = &self.world.locale;
        if let Some(adjustment) = &mut self.panels.adjustment {
            adjustment.face(yaw_of(self.camera.rig.gaze()));
            let actions = ui::adjust::show(context, locale, *adjustment, self.camera.rig.look.pitch, scene);
            self.perform_all(actions);
        } else if let Some(question) = self.panels.question() {
            self.perform_all(ui::question::show(context, locale, question, self.panels.ruler.is_some(), scene));
        }
    }

    fn show_timeline(&mut self, context: &Context, viewport: &Viewport) {
        let mode = self.mode();
        let SnapshotSource::Recorded(player) = &mut self.snapshot_source else { return };
        if matches!(mode, Action::Orbit | Action::FreeCamera) {
            ui::timeline::figures(context, &self.world, self.settings.visitor, viewport);
        }
        let action = ui::timeline::show(context, &self.world, player, mode);
        self.perform_all(action);
    }
}
