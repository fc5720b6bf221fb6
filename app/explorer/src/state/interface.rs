//! Shows the panels in order. Each one's actions are performed before the next is shown, so that it sees their effects.

use egui::Context;

use super::Explorer;
use crate::input::Action;
use crate::ui::editor::EditorInputs;
use crate::ui::{self, Scene, Viewport};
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
            let scene = Scene { place: &place, frame: stats.scene, viewport: &viewport, gestures: &gestures };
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
        if let Some(view) = self.menu_view()
            && let Some(menu) = &mut self.panels.menu
        {
            let actions = ui::menu::show(context, &self.world.locale, &view, menu, &mut self.settings);
            self.perform_all(actions);
        }
        if let Some(view) = self.loading_view() {
            ui::opening::show(context, &*self.extensions.skin, &view);
        }
        if context.input(|input| !input.raw.hovered_files.is_empty()) {
            ui::opening::show_drop_hint(context, &self.drop_hint());
        }
        self.perform_all(ui::prompts::show(context, &*self.extensions.skin, self.prompt_stack(), &viewport));
        if self.input.has_mouse {
            context.set_cursor_icon(egui::CursorIcon::None);
        }
    }

    /// Shows the panels that need a place, and that the menu hides.
    fn show_over_scene(&mut self, context: &Context, scene: &Scene<'_>, stats: &RenderStats<'_>) {
        if let Some(people) = self.people(scene.frame) {
            ui::people::show(context, &people, scene.viewport);
        }
        if let Some(overlay) = self.debug_overlay(stats) {
            self.perform_all(ui::debug::show(context, &overlay, scene.place, scene.viewport));
        }
        if self.is_editing() {
            self.show_editor(context, scene);
        } else {
            self.show_visitor_panels(context, scene);
        }
        let is_shared = self.is_shared();
        let entered = ui::console::show(context, &self.world.locale, &mut self.social.console, is_shared, self.now);
        self.perform_all(entered);
        if let Some(help) = self.help() {
            ui::help::show(context, &help);
        }
    }

    fn show_editor(&mut self, context: &Context, scene: &Scene<'_>) {
        let inputs = EditorInputs { world: &self.world, extensions: &self.extensions, cutaway: self.cutaway() };
        let Some(editor) = &mut self.editor else { return };
        let actions = ui::editor::show(context, &inputs, editor, &mut self.camera.rig, &mut self.pointer.grip, scene);
        self.perform_all(actions);
    }

    fn show_visitor_panels(&mut self, context: &Context, scene: &Scene<'_>) {
        if let Some(marks) = self.scene_marks(&scene.frame.camera) {
            ui::marks::show(context, &*self.extensions.skin, &marks, scene.viewport);
        }
        let walk_goal = self.walk_goal();
        let actions = ui::ruler::show(context, &self.world.locale, &mut self.panels.ruler, walk_goal, scene);
        self.perform_all(actions);
        let scroll = std::mem::take(&mut self.panels.scroll);
        if let Some(overlay) = self.object_overlay(&scene.frame.camera) {
            self.perform_all(ui::objects::show(context, &*self.extensions.skin, overlay, scroll, scene.viewport));
        }
        if let Some(hud) = self.hud() {
            self.perform_all(ui::hud::show(context, &hud));
        }
        if let Some(marks) = self.minimap_marks() {
            self.perform_all(ui::minimap::show(context, &self.world.locale, &self.panels.minimap, &marks));
        }
        if let Some(compass) = self.compass() {
            ui::compass::show(context, &compass);
        }
        // The panel of corrections hides a question.
        let action = match (&mut self.panels.adjustment, &mut self.panels.question) {
            (Some(adjustment), _) => ui::adjust::show(context, &self.world.locale, adjustment, &self.camera.rig, scene),
            (None, Some(question)) => {
                ui::question::show(context, &self.world.locale, question, self.panels.ruler.is_some(), scene)
            }
            (None, None) => None,
        };
        self.perform_all(action);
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
