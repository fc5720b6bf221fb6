//! What speaks for a fit, and what against it.
//!
//! Any two floors can be laid on each other, so plain surface counts for little. Edges, of shape or of colour, count
//! for a fit if the other scan has them too. Against it count colours that differ, surfaces that just miss each other,
//! and things that stand where the other scan has bare floor or wall.

use glam::{Vec3, Vec4};

use super::contact::{self, Contact};
use super::motion::Motions;
use super::similarity::{Similarity, energy};
use super::surface::{Surface, Surfel};

/// What a plain surfel counts for, where a salient one counts for 1.
const PLAIN: f32 = 0.1;

/// What one scan has to say.
#[derive(Clone, Copy, Debug)]
pub(super) struct Evidence {
    /// How many surfels it has.
    pub surfels: f32,
    /// Those that agree, each by what it counts for; and the same for those that do not.
    pub support: f32,
    pub objections: f32,
    /// The share of them that agree.
    pub overlap: f32,
    /// About how many resist the move that fewest do.
    pub grip: f32,
    /// The mean colours of what agrees: in this scan, and in the other.
    pub colours: [Vec3; 2],
}

impl Evidence {
    /// From about so many of the first surface's `surfels`. `wider` is the second scan, about three times coarser.
    pub(super) fn of([a, b]: [&Surface; 2], wider: &Surface, fit: Similarity, surfels: usize) -> Self {
        let (mut contacts, mut objections, mut looked_at) = (Vec::new(), 0.0, 0.0_f32);
        for surfel in contact::moved(a, fit, surfels) {
            looked_at += 1.0;
            match Contact::of(surfel, b) {
                Some(contact) if is_touching(&contact) => contacts.push(contact),
                _ if is_clear_of(&surfel, b) && stands_on(&surfel, b, wider) => objections += 1.0,
                Some(_) => objections += 0.4,
                None => {}
            }
        }
        let exposure = contact::exposure(&contacts);
        for Contact { moved, fixed, .. } in contacts.extract_if(.., |contact| is_clash(contact, exposure)) {
            objections += 0.5 + 0.5 * moved.salience.max(fixed.salience);
        }
        let (count, each) = (contacts.len() as f32, a.surfels.len() as f32 / looked_at.max(1.0));
        let colour = |of: fn(&Contact<'_>) -> Vec3| contacts.iter().map(of).sum::<Vec3>() / count.max(1.0);
        Self {
            surfels: a.surfels.len() as f32,
            support: contacts.iter().map(|it| it.moved.salience.min(it.fixed.salience).max(PLAIN)).sum::<f32>() * each,
            objections: objections * each,
            overlap: count / looked_at.max(1.0),
            grip: grip(&contacts) * each,
            colours: [colour(|it| it.moved.colour), colour(|it| it.fixed.colour)],
        }
    }
}

fn grip(contacts: &[Contact<'_>]) -> f32 {
    let mut motions = Motions::of(contacts.iter().map(|contact| contact.moved.position));
    for contact @ Contact { moved, fixed, .. } in contacts {
        motions.hold(moved.position, [moved.normal, fixed.normal], 1.0 - contact.roughness().min(1.0));
        let weight = (0.01 + energy(moved.slopes).midpoint(energy(fixed.slopes))).recip();
        (0..3).for_each(|tone| motions.hold(moved.position, [moved.slopes.col(tone), fixed.slopes.col(tone)], weight));
    }
    motions.least_stiffness()
}

fn is_touching(contact: &Contact<'_>) -> bool {
    contact.gap.dot(contact.normal()).abs() < 0.35 + 0.5 * contact.roughness() && contact.is_parallel()
}

fn is_clash(contact @ Contact { moved, fixed, .. }: &Contact<'_>, exposure: Vec3) -> bool {
    // Light changes from scan to scan more than hue does.
    let difference = (contact.tone_gap() - exposure) * Vec3::new(0.6, 1.0, 1.0);
    let contrast = energy(moved.slopes).min(energy(fixed.slopes)).sqrt();
    difference.length() > 0.08 + 0.5 * contrast + 1.2 * moved.noise.hypot(fixed.noise)
}

fn is_clear_of(surfel: &Surfel, surface: &Surface) -> bool {
    surface.around(surfel.position).all(|other| other.position.distance(surfel.position) > 0.8 * surface.cell)
}

/// Whether a surfel is over some surface, well within its edge; and not parallel to it, as the far face of a wall is.
fn stands_on(surfel: &Surfel, surface: &Surface, wider: &Surface) -> bool {
    let is_surrounded = |foot: Vec3, normal: Vec3| {
        let offsets = surface.around(foot).map(|other| (other.position - foot) / surface.cell);
        let weighed = offsets.map(|offset| offset.extend(1.0) * (-offset.length_squared()).exp());
        let sum: Vec4 = weighed.sum();
        sum.w > 1.5 && sum.truncate().reject_from_normalized(normal).length() < 0.25 * sum.w
    };
    wider.around(surfel.position).any(|&Surfel { position, normal, roughness, .. }| {
        let aside = (surfel.position - position).reject_from_normalized(normal);
        let is_across = roughness < 0.3 && normal.dot(surfel.normal).abs() < 0.9;
        is_across && aside.length() < wider.cell && is_surrounded(position + aside, normal)
    })
}
