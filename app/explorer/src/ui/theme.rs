//! The interface's theme: the palette's colours, egui's style, and the few widgets that every panel is made of.

use std::cell::Cell;

use egui::{
    Align2, Atom, AtomExt, Atoms, Button, Color32, Context, CornerRadius, FontId, Frame, Margin, Response, RichText,
    Stroke, TextStyle, Ui, Vec2, vec2,
};

use crate::skin::Palette;

thread_local! {
    /// The palette of the window that this thread draws.
    static PALETTE: Cell<Palette> = const { Cell::new(Palette::LAMPLIGHT) };
}

macro_rules! colours {
    ($($name:ident),*) => {$(
        pub(crate) fn $name() -> Color32 {
            PALETTE.get().$name
        }
    )*};
}

colours!(ink, paper, muted, lamp, alarm, raised);

/// The distance in points from the edge of the window to a panel.
pub(super) const GUTTER: f32 = 18.0;

/// Sets this thread's palette, and gives an egui context its fonts and style.
pub(crate) fn dress(context: &Context, palette: Palette) {
    PALETTE.set(palette);
    #[cfg(feature = "system-fonts")]
    fall_back_to_system_fonts(context);
    context.set_theme(egui::Theme::Dark);
    context.all_styles_mut(|style| {
        for (kind, size) in
            [(TextStyle::Heading, 22.0), (TextStyle::Body, 15.0), (TextStyle::Button, 14.0), (TextStyle::Small, 12.5)]
        {
            style.text_styles.insert(kind, FontId::proportional(size));
        }
        style.text_styles.insert(TextStyle::Monospace, FontId::monospace(12.0));
        style.interaction.selectable_labels = false;
        style.animation_time = 0.0;
        style.spacing.item_spacing = vec2(8.0, 8.0);
        style.spacing.button_padding = vec2(12.0, 5.0);
        style.spacing.slider_width = 150.0;
        style.spacing.slider_rail_height = 3.0;

        let visuals = &mut style.visuals;
        visuals.selection.bg_fill = lamp();
        visuals.selection.stroke = Stroke::new(1.0_f32, ink());
        visuals.extreme_bg_color = ink();
        visuals.weak_text_color = Some(muted());
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0_f32, raised());
        let lit = raised().lerp_to_gamma(lamp(), 0.25);
        for (widget, fill) in [
            (&mut widgets.noninteractive, raised()),
            (&mut widgets.inactive, raised()),
            (&mut widgets.hovered, lit),
            (&mut widgets.active, lit),
        ] {
            widget.bg_fill = fill;
            widget.weak_bg_fill = fill;
            widget.corner_radius = CornerRadius::same(7);
            widget.fg_stroke = Stroke::new(1.2_f32, paper());
        }
        widgets.hovered.bg_stroke = Stroke::NONE;
        widgets.active.bg_stroke = Stroke::new(1.0_f32, lamp());
    });
}

#[cfg(feature = "system-fonts")]
fn fall_back_to_system_fonts(context: &Context) {
    use std::sync::Arc;

    use egui::epaint::text::{FallbackRequest, FontData, FontInsert};
    use enfilade_assets::object::system_font_with;

    context.add_font_provider(Arc::new(|request: &FallbackRequest<'_>| {
        let (name, file, face) = system_font_with(request.cluster)?;
        Some(FontInsert::new(&name, FontData::from_blob(Arc::new(file), face), Vec::new()))
    }));
}

/// Shows contents that float at a corner, an edge or the middle of the window.
pub(super) fn float(context: &Context, name: &str, anchor: Align2, inset: Vec2, contents: impl FnOnce(&mut Ui)) {
    let offset = -anchor.to_sign() * (inset + Vec2::splat(GUTTER));
    egui::Area::new(egui::Id::unique(name)).anchor(anchor, offset).fade_in(false).show(context, contents);
}

pub(super) fn card() -> Frame {
    Frame::new()
        .fill(ink().gamma_multiply(0.93))
        .stroke(Stroke::new(1.0_f32, paper().gamma_multiply(0.1)))
        .corner_radius(14)
        .inner_margin(20)
}

pub(super) fn pill() -> Frame {
    card().fill(ink().gamma_multiply(0.82)).corner_radius(11).inner_margin(Margin::symmetric(14, 8))
}

/// A small, spaced heading.
pub(super) fn rubric(text: &str) -> RichText {
    RichText::new(text.to_uppercase()).size(11.0).extra_letter_spacing(2.0).color(lamp())
}

/// Shows keys, which are separated by spaces in `keys`, and what they do.
pub(super) fn shortcut(ui: &mut Ui, keys: &str, does: &str) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        for key in keys.split(' ') {
            Frame::new()
                .fill(raised())
                .corner_radius(5)
                .inner_margin(Margin::symmetric(7, 3))
                .show(ui, |ui| ui.monospace(key));
        }
    });
    ui.label(RichText::new(does).size(14.0).color(muted()));
}

/// A line of a list that can be clicked: its key if it has one, what it is, and a note at its far end.
pub(super) fn row(ui: &mut Ui, key: Option<&str>, label: &str, note: Option<&str>, is_enabled: bool) -> Response {
    let key = key.map(|key| RichText::new(format!("{key} ")).monospace().color(lamp()));
    let note = RichText::new(note.unwrap_or_default()).small().color(muted());
    let mut atoms = Atoms::new((label.atom_shrink(true), Atom::grow(), note));
    if let Some(key) = key {
        atoms.push_left(key);
    }
    ui.add_enabled(is_enabled, Button::new(atoms).truncate().min_size(vec2(ui.available_width(), 34.0)))
}
