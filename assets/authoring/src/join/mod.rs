//! Joins spaces by doors, and makes a world of a folder of scans. All that it does is [drafted](crate::draft).

mod door;
mod group;
mod joined_world;
mod portals;
mod precedence;
mod reexport;

use std::path::Path;
use std::sync::Arc;

pub use door::{End, Joint, Seam};
use enfilade_assets::built_in::is_built_in;
use enfilade_assets::source::{is_remote, relative, resolve, stem};
use enfilade_assets::{Library, quantise};
use enfilade_messages::definition::{SpaceDef, Target};
use enfilade_messages::geometry::Transform;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Walkable;
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::align::{Fit, Scan};
pub use group::{Correction, GroupDoubt};
pub use joined_world::{JoinedScan, JoinedWorld};
use serde_json::json;

use crate::draft::{Drafts, unused};

/// Finds all that can be walked to from a place's spawn. The caller supplies this, since this crate has no physics.
pub type Walk = fn(&Place, Body) -> Walkable;

/// Drafts doors and worlds.
pub struct Joiner {
    /// The files that have been drafted so far.
    pub drafts: Arc<Drafts>,
    /// A library that reads through the drafts.
    pub library: Library,
    body: Body,
    walk: Walk,
}

impl Joiner {
    /// Makes a joiner for visitors with this `body`.
    pub fn new(library: &Library, body: Body, walk: Walk) -> Self {
        let (drafts, library) = Drafts::over(library);
        Self { drafts, library, body, walk }
    }

    /// Prepares a capture for alignment. If `url` is a space file, its crop, erased boxes and gain are applied.
    pub fn scan(&self, url: &str) -> Result<Scan> {
        let library = &self.library;
        let space = self.space_def(url)?;
        let has_new_export = self.has_new_export(&space);
        let layer = space.layer;
        let mut splat = layer.splat.ok_or_else(|| Problem::new(Code::NotACapture, "it has no capture").in_file(url))?;
        if has_new_export {
            // Until the new export has been fitted, there is no telling what these boxes would remove.
            splat.crop = None;
            splat.erase = Vec::new();
        }
        let cloud = if splat.is_retouched() {
            let capture = library.capture(&splat.url)?.cropped_and_adjusted(&splat, &layer.transform);
            quantise::pack(&capture, &|_, _| Ok(()))?.0
        } else {
            library.floor(&splat.url)?.cloud
        };
        Ok(Scan::of(&cloud))
    }

    /// The best fit of one capture on another, if they have anything alike.
    pub fn align(&self, urls: [&str; 2]) -> Result<Option<Fit>> {
        let (a, b) = rayon::join(|| self.scan(urls[0]), || self.scan(urls[1]));
        Ok(a?.align(&b?))
    }

    /// The URL of a space file for a map. For a bare capture or another program's scene, that is a space file beside it
    /// that already uses it, or else a new draft.
    pub fn space_for(&self, url: &str) -> Result<String> {
        self.space_for_pinned(url, None)
    }

    /// Works as [`Self::space_for`] does, but gives a new draft the layer's `capture_transform`, if there is one.
    pub fn space_for_pinned(&self, url: &str, capture_transform: Option<Transform>) -> Result<String> {
        let refuse = |message| Err(Problem::new(Code::Unwritable, message).in_file(url));
        let space_def = self.space_def(url)?;
        if is_remote(url) || is_built_in(&space_def.found_at) {
            return refuse("only files on this machine can be changed; `enfilade pack` makes a copy of a world");
        } else if !space_def.bare && self.drafts.tree(url).is_ok_and(|tree| tree.get("baseLayer").is_some()) {
            return Ok(space_def.found_at);
        }
        let beside = |name: &str| resolve(url.trim_end_matches('/'), &format!("{name}.json")).unwrap_or_default();
        let has_it = |other: SpaceDef| {
            other.layer.splat.is_some_and(|splat| Drafts::name_of(&splat.url) == Drafts::name_of(url))
        };
        let is_own = |name: &str| self.space_def(&beside(name)).is_ok_and(has_it);
        let name = unused(&stem(url), |name| {
            name == "world" || (self.library.files.open(&beside(name)).is_ok() && !is_own(name))
        });
        let file = beside(&name);
        let named = relative(url, Path::new(&beside(&name)))?;
        if is_own(&name) {
            return Ok(file);
        }
        if space_def.bare {
            let capture = self.library.space_def(&Target::new(url).pinned(capture_transform))?;
            let place = self.library.load(&capture, &self.body, &|_, _| Ok(()))?;
            self.drafts.create(&file, &json!(place.to_space_file(named)));
        } else {
            self.drafts.create(&file, &json!({ "baseLayer": {}, "import": { "url": named } }));
        }
        Ok(file)
    }

    fn load(&self, url: &str) -> Result<Place> {
        self.library.load(&self.space_def(url)?, &self.body, &|_, _| Ok(()))
    }

    fn walkable(&self, place: &Place) -> Walkable {
        if place.walkable { (self.walk)(place, self.body) } else { Walkable::default() }
    }
}

/// A fit that can be trusted, or else why there is none between these two files.
pub fn trusted(fit: Option<Fit>, [a, b]: [&str; 2]) -> Result<Fit> {
    let doubt = fit.map_or(enfilade_processing::align::Doubt::Scant, |fit| fit.doubt);
    let message =
        format!("{a} and {b} have no fit that can be trusted: {doubt}. Join them by hand, in `enfilade edit`");
    fit.filter(Fit::is_trustworthy).ok_or_else(|| Problem::new(Code::NoFit, message))
}
