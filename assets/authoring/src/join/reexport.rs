//! Keeps a space as it was when its capture has been exported again, perhaps in another frame.

use enfilade_messages::Result;
use enfilade_messages::definition::{Link, SpaceDef, Target};
use enfilade_messages::geometry::Transform;
use glam::{DAffine3, DMat4};
use serde_json::{Value, json};

use super::Joiner;
use crate::draft::{Drafts, rounded, unbake, value_at};
use crate::fingerprint::fingerprint;

impl Joiner {
    /// If just one of two linked captures has changed, their old fit and their new one tell how its file frame has
    /// moved. Its transform is then corrected, so that the space's frame and all that is placed in it stay as they
    /// were.
    pub(super) fn compensate_for_new_export(&self, urls: [&str; 2], b_from_a: DAffine3) -> Result<()> {
        let a = self.space_def(urls[0])?;
        let b = self.space_def(urls[1])?;
        let old = links(&a)
            .filter(|(_, _, url)| is_file(*url, urls[1]))
            .find_map(|(_, link, _)| link.matrix().zip(link.scans.clone()));
        let hashes = self.hash_of(&a).zip(self.hash_of(&b));
        let (Some((old, scans)), Some((hash_a, hash_b))) = (old, hashes) else { return Ok(()) };
        match (scans[0] != hash_a, scans[1] != hash_b) {
            (true, false) => self.reframe(&a, old.inverse() * b_from_a, &hash_a),
            (false, true) => self.reframe(&b, old * b_from_a.inverse(), &hash_b),
            _ => Ok(()),
        }
    }

    /// Whether a space's capture is not the one that its links were made with.
    pub(super) fn has_new_export(&self, space: &SpaceDef) -> bool {
        let mut hashes = links(space).filter_map(|(_, link, _)| link.scans.as_ref()).peekable();
        hashes.peek().is_some() && self.hash_of(space).is_some_and(|now| hashes.any(|[own, _]| *own != now))
    }

    pub(super) fn hash_of(&self, space: &SpaceDef) -> Option<String> {
        fingerprint(&self.library, &space.layer.splat.as_ref()?.url).ok()
    }

    /// Corrects a space's transform, each of its links and each link back, for a new file frame.
    fn reframe(&self, space: &SpaceDef, old_from_new: DAffine3, hash: &str) -> Result<()> {
        let update_link = |tree: &mut Value, pointer: &str, matrix: DAffine3, side: usize| {
            value_at(tree, pointer)["transform"] = json!(DMat4::from(matrix).to_cols_array());
            if let Some(old) = tree.pointer_mut(&format!("{pointer}/scans/{side}")) {
                *old = hash.into();
            }
        };
        self.drafts.change(&space.found_at, |tree| {
            unbake(tree);
            let transform = Transform::default().then(space.layer.transform.to_affine() * old_from_new);
            *value_at(tree, "/baseLayer/transform") = rounded(json!(transform), 6);
            let matrices = links(space).filter_map(|(pointer, link, _)| Some((pointer, link.matrix()?)));
            for (pointer, matrix) in matrices {
                update_link(tree, &pointer, matrix * old_from_new, 0);
            }
        })?;
        let mut neighbours = Vec::from_iter(links(space).filter_map(|(_, _, url)| self.space_def(url?).ok()));
        neighbours.sort_by(|a, b| a.found_at.cmp(&b.found_at));
        neighbours.dedup_by(|a, b| a.found_at == b.found_at);
        for neighbour in neighbours.iter().filter(|it| !it.bare) {
            let back = links(neighbour).filter(|(_, _, url)| is_file(*url, &space.found_at));
            for (pointer, matrix) in back.filter_map(|(pointer, link, _)| Some((pointer, link.matrix()?))) {
                self.drafts.change(&neighbour.found_at, |tree| {
                    update_link(tree, &pointer, old_from_new.inverse() * matrix, 1)
                })?;
            }
        }
        Ok(())
    }

    pub(super) fn space_def(&self, url: &str) -> Result<SpaceDef> {
        self.library.space_def(&Target::new(url))
    }
}

/// Each link of a space, with its JSON pointer and the file that it leads to.
fn links(SpaceDef { layer, beside, .. }: &SpaceDef) -> impl Iterator<Item = (String, &Link, Option<&String>)> {
    layer.connectors.iter().enumerate().flat_map(move |(slot, connector)| {
        connector.connector_info.to.iter().enumerate().map(move |(index, link)| {
            let pointer = format!("/baseLayer/connectors/{slot}/connectorInfo/to/{index}");
            (pointer, link, link.url.as_ref().or(beside.get(&link.space_id)))
        })
    })
}

pub(super) fn is_file(url: Option<&String>, other: &str) -> bool {
    url.is_some_and(|url| Drafts::name_of(url) == Drafts::name_of(other))
}
