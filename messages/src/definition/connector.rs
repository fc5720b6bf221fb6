//! Connectors, the doors and portals of a space file, and their links to other spaces.

use glam::{DAffine3, DMat4};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::Transform;
use crate::id::SpaceId;
use crate::passage::Aperture;

/// A box that leads elsewhere, or that others lead to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", expecting = "a connector such as {\"id\": \"door\", \"transform\": {}}")]
pub struct Connector {
    /// Its name in events, and in links to it; by default, its place in the list, from 0.
    pub id: String,
    /// Takes a unit cube to the space frame. The cube's +Z points into this space.
    pub transform: Transform,
    /// Where it leads.
    pub connector_info: ConnectorInfo,
}

/// Where a connector leads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, expecting = "an object such as {\"to\": []}")]
pub struct ConnectorInfo {
    /// Its targets. Of several seamless ones, the first that a visitor may enter is the one that they see.
    pub to: Vec<Link>,
}

impl Connector {
    /// A cheap conservative test: returns false only if the connector's whole box is further than `reach` from `point`.
    pub fn may_be_within(&self, reach: f64, point: glam::DVec3) -> bool {
        self.transform.position.distance(point) <= reach + self.transform.scale.per_axis().length() / 2.0
    }

    /// Whether a visitor at this W can use the connector. A doorway extends through all of W, and a portal a metre each
    /// way.
    pub fn reaches(&self, w: f64) -> bool {
        (self.transform.w - w).abs() <= 1.0 || self.is_doorway()
    }

    /// The connector's oriented box.
    pub fn aperture(&self) -> Aperture {
        Aperture::of(&self.transform)
    }

    /// The connector's links of one kind.
    pub fn links(&self, kind: LinkKind) -> impl Iterator<Item = &Link> {
        self.connector_info.to.iter().filter(move |link| link.kind == kind)
    }

    /// The first seamless link that satisfies `leads_there` and that arrives at the connector `id` or names no
    /// connector.
    pub fn link_back(&self, id: Option<&str>, leads_there: impl Fn(&Link) -> bool) -> Option<&Link> {
        let comes_out = |link: &Link| link.connector_id.as_deref().is_none_or(|named| Some(named) == id);
        self.links(LinkKind::Seamless).find(|link| comes_out(link) && leads_there(link))
    }

    /// Whether the connector has a seamless link.
    pub fn is_door(&self) -> bool {
        self.links(LinkKind::Seamless).next().is_some()
    }

    /// Whether the connector is an opening: a seamless door, or a connector with no links, which a one-way door may
    /// lead to.
    pub fn is_doorway(&self) -> bool {
        self.connector_info.to.is_empty() || self.is_door()
    }
}

/// One target of a connector.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a target such as {\"type\": \"portal\", \"spaceId\": \"attic\"}")]
pub struct Link {
    /// How it is passed through.
    #[serde(rename = "type")]
    pub kind: LinkKind,
    /// A layer of the world, or else `<spaceId>.json` beside this file.
    pub space_id: SpaceId,
    /// The space's file, if it is not `<spaceId>.json`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The connector arrived at. A portal without one leads to the spawn point.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connector_id: Option<String>,
    /// For a seamless link: the matrix from this space's file frame to the target's, column by column. Without it, the
    /// two connectors are laid on each other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transform: Option<[f64; 16]>,
    /// What a portal's picker calls it; by default, the space's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The hashes of this space's capture and of the target's, as they were when the matrix was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scans: Option<[String; 2]>,
}

impl Link {
    /// A link with no optional fields.
    pub fn new(kind: LinkKind, space_id: SpaceId) -> Self {
        Self { kind, space_id, url: None, connector_id: None, transform: None, label: None, scans: None }
    }

    /// The transform from this space's file frame to the target's, if the link gives one.
    pub fn matrix(&self) -> Option<DAffine3> {
        self.transform.map(|columns| DAffine3::from_mat4(DMat4::from_cols_array(&columns)))
    }
}

/// The ways through a connector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    /// The target is seen through the opening, and walked into.
    Seamless,
    /// The target is picked from a list.
    Portal,
}
