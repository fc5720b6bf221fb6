//! The PLY encoder, in the layout that the most readers accept.

use std::io::{self, Write};

use enfilade_assets::format::{Batch, Extras, Header, OtherElements};
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::{Filter, sh_count};
use glam::DVec3;

use super::Encoder;
use crate::summary::Summary;

/// Logarithms and logits stop here, because other readers choke on infinities.
const LOG_LIMIT: f32 = 40.0;
pub(super) const NORMALS: [&str; 3] = ["nx", "ny", "nz"];
const NORMAL_BYTES: usize = 12;

/// Where a capture's normals are among its extra properties. The original trainer's follow the position, and are zero.
#[derive(Clone, Copy, PartialEq)]
enum Normals {
    Absent,
    /// The normals are the first three, and are floats, so they go where the trainer has them.
    First,
    Elsewhere,
}

impl Normals {
    fn among(properties: &[(String, String)]) -> Self {
        let first = properties.iter().take(NORMALS.len()).map(|(kind, name)| (kind.as_str(), name.as_str()));
        if first.eq(NORMALS.map(|name| ("float", name))) {
            Self::First
        } else if properties.iter().any(|(_, name)| NORMALS.contains(&name.as_str())) {
            Self::Elsewhere
        } else {
            Self::Absent
        }
    }
}

pub(super) struct Ply {
    /// Unless the origin is zero, positions are written as doubles.
    origin: DVec3,
    /// Whether some opacity is above 1, which a logit cannot say.
    has_linear_opacity: bool,
    normals: Normals,
}

impl Ply {
    pub(super) fn begin(header: &Header, summary: &Summary, out: &mut dyn Write) -> io::Result<Self> {
        let Extras { properties, .. } = &header.extras;
        let ply = Self {
            origin: header.origin,
            has_linear_opacity: summary.greatest_opacity > 1.0,
            normals: Normals::among(properties),
        };
        writeln!(out, "ply\nformat binary_little_endian 1.0")?;
        for line in other_comments(header).chain(&own_comments(header)) {
            out.write_all(line)?;
            writeln!(out)?;
        }
        writeln!(out, "element vertex {}", summary.count)?;
        for axis in ["x", "y", "z"] {
            writeln!(out, "property {} {axis}", if ply.origin == DVec3::ZERO { "float" } else { "double" })?;
        }
        let numbered = |stem: &'static str, count| (0..count).map(move |index| format!("{stem}_{index}"));
        let names = (NORMALS.map(String::from).into_iter().filter(|_| ply.normals != Normals::Elsewhere))
            .chain(numbered("f_dc", 3))
            .chain(numbered("f_rest", 3 * sh_count(header.sh_degree)))
            .chain(["opacity".to_owned()])
            .chain(numbered("scale", 3))
            .chain(numbered("rot", 4))
            .chain(ply.has_linear_opacity.then(|| "opacity_linear".to_owned()));
        for name in names {
            writeln!(out, "property float {name}")?;
        }
        for (kind, name) in &properties[if ply.normals == Normals::First { NORMALS.len() } else { 0 }..] {
            writeln!(out, "property {kind} {name}")?;
        }
        for line in kept_elements(header, summary).iter().flat_map(|elements| elements.declarations()) {
            writeln!(out, "{line}")?;
        }
        writeln!(out, "end_header").map(|()| ply)
    }
}

/// The comment lines that say what the header's own fields do.
fn own_comments(header: &Header) -> Vec<Vec<u8>> {
    let mut comments = vec!["Written by Enfilade".to_owned()];
    if header.filter == Filter::Antialiased {
        comments.push("SplatRenderMode: mip".to_owned());
    }
    comments.extend(header.hints.as_comments());
    comments.iter().map(|comment| format!("comment {comment}").into_bytes()).collect()
}

/// The source's `comment` and `obj_info` lines, less any that are written anyway.
pub(super) fn other_comments(header: &Header) -> impl Iterator<Item = &Vec<u8>> {
    let own = own_comments(header);
    header.extras.lines.iter().filter(move |line| !own.contains(line))
}

/// The other elements of the source, which follow the vertices. They may refer to vertices by their index, so they
/// cannot be kept once a vertex has been dropped.
pub(super) fn kept_elements<'a>(header: &'a Header, summary: &Summary) -> Option<&'a OtherElements> {
    header.extras.elements.as_ref().filter(|_| summary.count == header.rows)
}

impl Encoder for Ply {
    fn write(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
        let limited = |log: f32| log.clamp(-LOG_LIMIT, LOG_LIMIT);
        let mut bytes = Vec::new();
        for (index, (splat, sh)) in batch.iter().enumerate() {
            if self.origin == DVec3::ZERO {
                bytes.extend(splat.position.to_array().map(f32::to_le_bytes).as_flattened());
            } else {
                bytes.extend((self.origin + splat.position.as_dvec3()).to_array().map(f64::to_le_bytes).as_flattened());
            }
            let opacity = splat.opacity.min(1.0);
            let [x, y, z, w] = splat.rotation.to_array();
            let (normal, extra) = match self.normals {
                Normals::Absent => (&[0; NORMAL_BYTES][..], batch.extra(index)),
                Normals::First => batch.extra(index).split_at(NORMAL_BYTES),
                Normals::Elsewhere => (&[][..], batch.extra(index)),
            };
            bytes.extend(normal);
            let values = (splat.dc.to_array().into_iter())
                .chain((0..3).flat_map(|channel| sh.iter().map(move |coefficient| coefficient[channel])))
                .chain([limited((opacity / (1.0 - opacity)).portable_ln())])
                .chain(splat.scale.to_array().map(|scale| limited(scale.portable_ln())))
                .chain([w, x, y, z])
                .chain(self.has_linear_opacity.then_some(splat.opacity));
            values.for_each(|value| bytes.extend(value.to_le_bytes()));
            bytes.extend(extra);
        }
        out.write_all(&bytes)
    }
}
