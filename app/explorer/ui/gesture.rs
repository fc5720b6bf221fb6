//! What the pointer does on the scene itself. Events are taken in order, so a slow frame loses none.

use egui::{Context, Event, Order, PointerButton, Popup, Pos2};

/// A press that has moved further than this many points is no click.
const CLICK_SLOP_POINTS: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gesture {
    Click(PointerButton, Pos2),
    /// A drag begins from here.
    Grab(PointerButton, Pos2),
    Drag(PointerButton, [Pos2; 2]),
    Release,
}

/// The button that is down, where it last was, and whether it has been dragged.
#[derive(Default)]
pub(super) struct Pointer(Option<(PointerButton, Pos2, bool)>);

impl Pointer {
    pub(super) fn gestures(&mut self, context: &Context) -> Vec<Gesture> {
        let mut gestures = Vec::new();
        for event in context.input(|input| input.events.clone()) {
            match (event, &mut self.0) {
                (Event::PointerButton { pos, button, pressed: true, .. }, held @ None) => {
                    *held = (is_on_scene(context, pos) && !Popup::is_any_open(context)).then_some((button, pos, false));
                }
                (Event::PointerMoved(to), Some((button, from, is_dragged)))
                    if *is_dragged || from.distance(to) > CLICK_SLOP_POINTS =>
                {
                    gestures.extend((!std::mem::replace(is_dragged, true)).then_some(Gesture::Grab(*button, *from)));
                    gestures.push(Gesture::Drag(*button, [std::mem::replace(from, to), to]));
                }
                (Event::PointerButton { pressed: false, .. }, held) => {
                    gestures.extend(held.take().map(|(button, at, is_dragged)| {
                        if is_dragged { Gesture::Release } else { Gesture::Click(button, at) }
                    }))
                }
                _ => {}
            }
        }
        gestures
    }
}

/// Where the pointer is, unless it is on a panel.
pub(super) fn hover(context: &Context) -> Option<Pos2> {
    context.pointer_hover_pos().filter(|&at| is_on_scene(context, at))
}

fn is_on_scene(context: &Context, at: Pos2) -> bool {
    context.layer_id_at(at).is_none_or(|layer| layer.order == Order::Background)
}
