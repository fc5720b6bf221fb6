//! Improves a fit that is nearly right: each piece of surface is drawn onto the other scan's, and along it until the
//! colours match.

use super::contact::{self, Contact};
use super::motion::Motions;
use super::similarity::Similarity;
use super::surface::Surface;

/// The gap, in cells, and the difference of tone at which a contact has half its say.
const GAP_SLACK: f32 = 0.3;
const TONE_SLACK: f32 = 0.06;
/// A step shorter than this many cells is the last.
const STILL: f32 = 0.01;

/// Takes up to so many `steps`, with about so many of the first surface's `surfels`.
pub(super) fn settle([a, b]: [&Surface; 2], mut fit: Similarity, surfels: usize, steps: usize) -> Similarity {
    for _ in 0..steps {
        let contacts = contact::moved(a, fit, surfels).filter_map(|surfel| Contact::of(surfel, b));
        let contacts = Vec::from_iter(contacts.filter(Contact::is_parallel));
        let (exposure, mut motions) =
            (contact::exposure(&contacts), Motions::of(contacts.iter().map(|it| it.moved.position)));
        for contact @ Contact { moved, fixed, gap } in &contacts {
            let (normal, tone_gap, slopes) = (contact.normal(), contact.tone_gap() - exposure, contact.slopes());
            let slack = GAP_SLACK + contact.roughness();
            motions.ask(moved.position, normal, normal.dot(*gap) * b.cell, say(normal.dot(*gap), slack));
            let weight = say(tone_gap.length(), TONE_SLACK + 0.5 * slopes.x_axis.length());
            for channel in (0..3).filter(|&it| moved.slopes.col(it).dot(fixed.slopes.col(it)) > 1e-4) {
                motions.ask(moved.position, slopes.col(channel), tone_gap[channel] * b.cell, weight);
            }
        }
        let Some((step, length)) = motions.solve(5.0).filter(|_| contacts.len() > 10) else { break };
        fit = fit.then(&step);
        if length < STILL * b.cell {
            break;
        }
    }
    fit
}

/// Cauchy's weight, under which a large error has next to no pull.
fn say(error: f32, slack: f32) -> f32 {
    (slack * slack + error * error).recip()
}
