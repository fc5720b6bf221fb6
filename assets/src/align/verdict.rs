//! How far a fit can be trusted.
//!
//! The bounds here part the right fits from the wrong ones in `cargo bench --bench alignment`, with some to spare.

use std::fmt;

use super::evidence::Evidence;
use super::similarity::Similarity;

/// A fit is on the edge of trust with this much support or grip, or this lead over its best rival.
const LEAST_SUPPORT: f32 = 120.0;
const LEAST_GRIP: f32 = 6.0;
const LEAST_LEAD: f32 = 2.0;
/// The same for objections for each supporter: with no more than that lead, and with any.
const MOST_DISCORD: (f32, f32) = (0.11, 0.4);
/// Some wrong fit always scores about this, whether or not it has been found.
const LEAST_RIVAL: f32 = 0.3;

/// Why a fit may be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Doubt {
    /// The two have little in common.
    Scant,
    /// They differ in too much of what they share.
    Unlike,
    /// What they share is so plain that one could slide along the other.
    Loose,
    /// They fit about as well in another way.
    Ambiguous,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scant => "they have too little in common",
            Self::Unlike => "however they are laid together, too much differs",
            Self::Loose => "what they share is so plain that one could slide along the other",
            Self::Ambiguous => "they fit about as well in more than one way",
        })
    }
}

/// A fit, and what each scan has to say of it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trial {
    pub fit: Similarity,
    pub evidence: [Evidence; 2],
}

impl Trial {
    /// A wrong fit often lays more together than the right one, so how much counts for less than how well.
    pub(super) fn score(&self) -> f32 {
        let shares = self.evidence.map(|it| it.support / it.surfels.max(1.0));
        (shares[0] * shares[1]).powf(0.25) / (0.02 + self.discord())
    }

    /// Its confidence, against a rival of this score, and what most holds that down.
    pub(super) fn judge(&self, rival: f32) -> (f64, Doubt) {
        let lead = self.score() / rival.max(LEAST_RIVAL) / LEAST_LEAD;
        let discord = (MOST_DISCORD.0 * lead).clamp(MOST_DISCORD.0, MOST_DISCORD.1) / self.discord();
        let grip = self.evidence[0].grip.midpoint(self.evidence[1].grip);
        // Each is 1 at its bound. The first to fail is the most telling.
        let margins = [
            (self.support() / LEAST_SUPPORT, Doubt::Scant),
            (discord, Doubt::Unlike),
            (lead, Doubt::Ambiguous),
            (grip / LEAST_GRIP, Doubt::Loose),
        ];
        let least = margins.into_iter().fold(margins[0], |least, next| if next.0 < least.0 { next } else { least });
        let doubt = margins.into_iter().find(|(margin, _)| *margin < 1.0).unwrap_or(least).1;
        let odds = f64::from(least.0).powi(3);
        (odds / (1.0 + odds), doubt)
    }

    fn support(&self) -> f32 {
        self.evidence[0].support.min(self.evidence[1].support)
    }

    fn discord(&self) -> f32 {
        (self.evidence[0].objections.midpoint(self.evidence[1].objections) + 2.0) / (self.support() + 1.0)
    }
}
