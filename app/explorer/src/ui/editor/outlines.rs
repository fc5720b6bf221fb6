//! Draws the outlines and labels of the editor's items over the scene, and finds which item a click picks.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, vec2};
use enfilade_messages::geometry::{Bounds, Transform};
use glam::DVec3;

use super::super::ruler::measuring_line;
use super::super::theme::{alarm, ink, lamp, paper};
use super::super::viewport::{Viewport, circle};
use super::gizmo::distance_to;
use crate::editor::{Address, Editor, Item, Kind, Mark, ToolKind};
use crate::locale::Locale;

/// Only this many of the nearest items are drawn. The palette lists them all.
const MAX_DRAWN: usize = 200;
const MAX_LABELLED: usize = 24;
/// How near a click must be to a line, in points.
const PICK_POINTS: f32 = 7.0;

struct ItemLabel<'a> {
    item: &'a Item,
    rect: Rect,
    text: std::sync::Arc<egui::Galley>,
}

/// Draws the items. `dragged` is the selected item's transform while its gizmo is being dragged.
pub(super) fn show(
    painter: &Painter,
    editor: &Editor,
    locale: &Locale,
    viewport: &Viewport,
    dragged: Option<Transform>,
) {
    for item in nearest(editor, viewport) {
        let is_chosen = Some(&item.address) == editor.selection.as_ref();
        let item = with_transform(item, dragged.filter(|_| is_chosen));
        let colour = colour_of(item.address.kind);
        let strokes =
            [(2.0, ink().gamma_multiply(0.4)), (0.0, colour.gamma_multiply(if is_chosen { 1.0 } else { 0.8 }))];
        for (rim, colour) in strokes {
            let stroke = Stroke::new(rim + if is_chosen { 2.2_f32 } else { 1.2 }, colour);
            for line in lines(&item, editor) {
                viewport.line(painter, line, stroke);
            }
        }
    }
    for ItemLabel { item, rect, text } in labels(painter, editor, locale, viewport) {
        let is_chosen = Some(&item.address) == editor.selection.as_ref();
        if !is_chosen || dragged.is_none() {
            painter.rect_filled(rect, 7, if is_chosen { lamp() } else { ink().gamma_multiply(0.8) });
            painter.circle_filled(
                rect.left_center() + vec2(9.0, 0.0),
                3.0,
                if is_chosen { ink() } else { colour_of(item.address.kind) },
            );
            painter.galley(rect.min + vec2(17.0, 3.0), text, if is_chosen { ink() } else { paper() });
        }
    }
}

pub(super) fn with_transform(item: &Item, transform: Option<Transform>) -> Item {
    Item { transform: transform.or(item.transform), ..item.clone() }
}

/// Draws the tool's marks so far, and a preview of the `next` click.
pub(super) fn tool(painter: &Painter, locale: &Locale, editor: &Editor, viewport: &Viewport, next: Option<Mark>) {
    let tool = &editor.tool;
    let stroke = Stroke::new(2.0_f32, lamp());
    let next = next.filter(|_| tool.kind != ToolKind::Scale || tool.marks.len() < 2);
    let marks = Vec::from_iter(tool.marks.iter().filter(|mark| mark.layer == editor.layer).chain(&next));
    let ghosts = marks.iter().filter_map(|mark| tool.kind.ghost(mark));
    for edge in ghosts.flat_map(|ghost| edges(Bounds::UNIT, &ghost)) {
        viewport.line(painter, edge, stroke);
    }
    let is_on_floor = matches!(tool.kind, ToolKind::Boundary | ToolKind::Waypoint);
    let points = marks.iter().map(|mark| if is_on_floor { mark.floor } else { mark.point });
    let points = Vec::from_iter(points.chain(tool.views.iter().map(|view| view.position)));
    match tool.kind {
        ToolKind::Scale => return measuring_line(painter, viewport, locale, &points),
        ToolKind::Boundary | ToolKind::Path => {
            for ends in points.windows(2) {
                viewport.line(painter, [ends[0], ends[1]], stroke);
            }
        }
        _ => {}
    }
    for (number, at) in (1..).zip(points).filter_map(|(number, point)| Some((number, viewport.project(point)?))) {
        painter.circle(at, 4.5, lamp(), Stroke::new(1.5_f32, ink()));
        if tool.kind == ToolKind::Points && number <= 3 {
            painter.text(at + vec2(8.0, -4.0), Align2::LEFT_BOTTOM, number, FontId::proportional(18.0), lamp());
        }
    }
}

/// The item that a click picks: by its label, or else by its outline, or else the first box that the ray enters before
/// the `surface`.
pub(super) fn item_at(
    painter: &Painter,
    editor: &Editor,
    locale: &Locale,
    viewport: &Viewport,
    at: Pos2,
    surface: Option<DVec3>,
) -> Option<Address> {
    let labelled = labels(painter, editor, locale, viewport).into_iter().find(|label| label.rect.contains(at));
    let gap = |item: &Item| {
        let lines = lines(item, editor).into_iter().filter_map(|line| viewport.segment(line));
        lines.map(|line| distance_to(line, at)).fold(f32::MAX, f32::min)
    };
    let entry = |item: &Item| {
        let own_from_space = item.transform?.to_affine().inverse();
        let far = surface.unwrap_or(viewport.eye() + viewport.ray(at) * 500.0);
        let [from, to] =
            [viewport.eye(), far + viewport.ray(at) * 0.1].map(|point| own_from_space.transform_point3(point));
        item.bounds?
            .clip(from, to)
            .map(|(entry, _)| entry)
            .filter(|&entry| entry > 0.0 && item.address.kind != Kind::Crop)
    };
    let items = nearest(editor, viewport);
    let outlined =
        || items.iter().filter(|item| gap(item) < PICK_POINTS).min_by_key(|item| gap(item).to_bits()).copied();
    let entered = || {
        let hits = editor.items.iter().filter_map(|item| Some((entry(item)?.to_bits(), item)));
        hits.min_by_key(|&(entry, _)| entry).map(|(_, item)| item)
    };
    labelled.map(|label| label.item).or_else(outlined).or_else(entered).map(|item| item.address.clone())
}

pub(super) fn colour_of(kind: Kind) -> Color32 {
    match kind {
        Kind::Connector | Kind::Entry | Kind::Exit => Color32::from_rgb(120, 200, 255),
        Kind::Spawn | Kind::Waypoint => lamp(),
        Kind::Corner(_) | Kind::Collider => Color32::from_rgb(130, 220, 150),
        Kind::Crop | Kind::Erase => alarm(),
        Kind::Keyframe(_) => Color32::from_rgb(206, 160, 255),
        Kind::Layer | Kind::Space | Kind::Object => paper(),
    }
}

pub(super) fn name_of(item: &Item, locale: &Locale) -> String {
    format!("{} {}", locale.get(item.address.kind.title()), item.name).trim_end().to_owned()
}

/// The items to draw: the selected one, and then the others from the nearest.
fn nearest<'a>(editor: &'a Editor, viewport: &Viewport) -> Vec<&'a Item> {
    let rank = |item: &Item| {
        Some((
            Some(&item.address) != editor.selection.as_ref(),
            item.transform?.position.distance(viewport.eye()).to_bits(),
        ))
    };
    let is_apart = |transform: Transform| transform.position.distance(viewport.eye()) > 0.05;
    let mut items = Vec::from_iter(editor.items.iter().filter(|item| item.transform.is_some_and(is_apart)));
    items.sort_by_cached_key(|item| rank(item));
    items.truncate(MAX_DRAWN);
    items
}

/// Lays out the items' labels, leaving out any that would overlap an earlier one.
fn labels<'a>(painter: &Painter, editor: &'a Editor, locale: &Locale, viewport: &Viewport) -> Vec<ItemLabel<'a>> {
    let mut labels: Vec<ItemLabel<'a>> = Vec::new();
    for item in nearest(editor, viewport).into_iter().filter(|item| !matches!(item.address.kind, Kind::Corner(1..))) {
        let Some(transform) = item.transform.filter(|_| labels.len() < MAX_LABELLED) else { break };
        let corners =
            item.bounds.iter().flat_map(Bounds::corners).map(|corner| transform.to_affine().transform_point3(corner).y);
        let top = corners.fold(transform.position.y + 0.15, f64::max).min(transform.position.y + 1.5);
        let Some(at) = viewport.project(transform.position.with_y(top)).filter(|&at| viewport.screen.contains(at))
        else {
            continue;
        };
        let text = [name_of(item, locale), item.note.clone()].join("\n");
        let text = painter.layout(text.trim_end().to_owned(), FontId::proportional(12.5), Color32::PLACEHOLDER, 240.0);
        let rect = Align2::CENTER_BOTTOM.anchor_size(at - vec2(0.0, 12.0), text.size() + vec2(25.0, 6.0));
        if labels.iter().all(|other| !other.rect.intersects(rect)) {
            labels.push(ItemLabel { item, rect, text });
        }
    }
    labels
}

fn lines(item: &Item, editor: &Editor) -> Vec<[DVec3; 2]> {
    let Some(transform @ Transform { position: at, .. }) = item.transform else { return Vec::new() };
    let ahead = transform.turn() * DVec3::Z;
    let right = transform.turn() * DVec3::X;
    let arrow = |from: DVec3, length: f64| {
        let tip = from + ahead * length;
        [[from, tip], [tip, tip - (ahead + right * 0.6) * 0.15], [tip, tip - (ahead - right * 0.6) * 0.15]]
    };
    let sibling = |kind: Kind| {
        editor.items.iter().find(|it| it.address.kind == kind && it.address.pointer == item.address.pointer)?.transform
    };
    let mut lines = Vec::from_iter(item.bounds.iter().flat_map(|&bounds| edges(bounds, &transform)));
    match item.address.kind {
        Kind::Connector => lines.extend(arrow(at - DVec3::Y * transform.scale.per_axis().y / 2.0, 0.8)),
        Kind::Spawn => lines.extend(circle(at, 0.25).chain(arrow(at, 0.6))),
        Kind::Waypoint => {
            lines.extend(circle(at, transform.scale.per_axis().x / 2.0).chain(circle(at, 0.08)).chain(arrow(at, 0.4)))
        }
        Kind::Corner(index) => {
            let height = editor.record(&item.address).and_then(|it| it["height"].as_f64()).unwrap_or(3.0) * DVec3::Y;
            let next = sibling(Kind::Corner(index + 1)).or(sibling(Kind::Corner(0))).map_or(at, |next| next.position);
            lines.extend([[at, at + height], [at, next], [at + height, next + height]]);
        }
        Kind::Keyframe(index) => lines.extend(
            arrow(at, 0.4).into_iter().chain(sibling(Kind::Keyframe(index + 1)).map(|next| [at, next.position])),
        ),
        _ if lines.is_empty() => lines.extend(DVec3::AXES.map(|axis| [at - axis * 0.12, at + axis * 0.12])),
        _ => {}
    }
    lines
}

fn edges(bounds: Bounds, transform: &Transform) -> [[DVec3; 2]; 12] {
    let corners = bounds.corners().map(|corner| transform.to_affine().transform_point3(corner));
    Bounds::EDGES.map(|edge| edge.map(|corner| corners[corner]))
}
