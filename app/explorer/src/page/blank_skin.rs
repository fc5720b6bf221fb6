//! The skin of an explorer whose interface is painted by a web page.

use std::sync::Arc;

use egui::{Context, Painter, Rect};

use crate::Extensions;
use crate::skin::{Label, Loading, Notice, Reply, Skin, Window};

/// The extensions of a page's explorer. The default skin would bring egui into the download.
pub fn extensions() -> Extensions {
    Extensions {
        catalogue: Default::default(),
        repertoire: Default::default(),
        skin: Arc::new(Blank),
        messages: Vec::new(),
    }
}

struct Blank;

impl Skin for Blank {
    fn window(&self, _: &Context, _: &Window) -> Option<Reply> {
        None
    }

    fn label(&self, _: &Painter, _: &Label) -> Rect {
        Rect::NOTHING
    }

    fn prompts(&self, _: &Context, _: &[Notice]) -> Option<usize> {
        None
    }

    fn error(&self, _: &Context, _: &Notice) -> Option<usize> {
        None
    }

    fn loading(&self, _: &Context, _: &Loading) {}
}
