//! The explorer's interface as a web page sees it: a [`PageView`] to paint, and a [`PageInput`] for each gesture.
//!
//! Both travel as JSON, and `app/web/src/view.ts` has their types. A point on the screen is given as shares of its width
//! and its height, from the top left.

mod blank_skin;
mod input;
mod view;

pub use blank_skin::extensions;
pub use input::PageInput;
pub use view::*;

use crate::ui_action::UiAction;

/// Numbers the actions that a page is offered. A number keeps its meaning, so a click on a button that has just been
/// replaced does what that button said.
#[derive(Default)]
pub(crate) struct ActionTable(Vec<UiAction>);

impl ActionTable {
    pub(crate) fn id_of(&mut self, ui_action: UiAction) -> ActionId {
        self.0.iter().position(|known| *known == ui_action).unwrap_or_else(|| {
            self.0.push(ui_action);
            self.0.len() - 1
        })
    }

    pub(crate) fn get(&self, id: ActionId) -> Option<UiAction> {
        self.0.get(id).cloned()
    }
}
