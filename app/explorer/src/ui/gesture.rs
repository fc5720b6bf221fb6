//! Turns pointer events on the scene itself into clicks and drags. Events are taken in order, so a slow frame loses
//! none.

use egui::{Context, Event, Order, PointerButton, Popup, Pos2};

/// A press that has moved further than this is a drag and not a click.
const CLICK_SLOP_POINTS: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Gesture {
    Click(PointerButton, Pos2),
    /// A drag begins from here.
    Grab(PointerButton, Pos2),
    Drag(PointerButton, [Pos2; 2]),
    Release,
}

/// The state of the pointer between frames.
#[derive(Default)]
pub(crate) struct Pointer(Option<Press>);

/// A button that went down on the scene and is still held.
struct Press {
    button: PointerButton,
    /// Where the button went down or, once the press is a drag, where the pointer last was.
    at: Pos2,
    is_drag: bool,
}

impl Pointer {
    pub(crate) fn gestures(&mut self, context: &Context) -> Vec<Gesture> {
        let mut gestures = Vec::new();
        for event in context.input(|input| input.events.clone()) {
            match (event, &mut self.0) {
                (Event::PointerButton { pos, button, pressed: true, .. }, held @ None) => {
                    let is_for_scene = is_on_scene(context, pos) && !Popup::is_any_open(context);
                    *held = is_for_scene.then_some(Press { button, at: pos, is_drag: false });
                }
                (Event::PointerMoved(to), Some(press))
                    if press.is_drag || press.at.distance(to) > CLICK_SLOP_POINTS =>
                {
                    if !press.is_drag {
                        press.is_drag = true;
                        gestures.push(Gesture::Grab(press.button, press.at));
                    }
                    gestures.push(Gesture::Drag(press.button, [press.at, to]));
                    press.at = to;
                }
                (Event::PointerButton { pressed: false, .. }, held) => {
                    if let Some(Press { button, at, is_drag }) = held.take() {
                        gestures.push(if is_drag { Gesture::Release } else { Gesture::Click(button, at) });
                    }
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
