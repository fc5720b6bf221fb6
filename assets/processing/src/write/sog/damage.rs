//! Judges what SOG does to a capture, beyond its usual rounding.

use enfilade_assets::format::Batch;
use enfilade_messages::maths::PortableMaths;

use super::codebook::REACH_STEPS;
use super::positions::Grid;
use super::{LEAST_SCALE, Precision, sample};
use crate::write::Damage;

/// The grid of positions shows if its step is over this share of a typical splat's length.
const VISIBLE_STEP: f64 = 0.25;
/// Values that no codebook reaches show if over this share of the splats have one.
const VISIBLE_SHARE: f64 = 0.01;

/// Counts over the splats of one or more files.
#[derive(Default)]
pub(in crate::write) struct Tally {
    splats: usize,
    /// The sum over the splats of the logarithm of the grid's step over the splat's length.
    sum_of_log_steps: f64,
    out_of_range: usize,
}

impl Tally {
    /// Counts the splats of one file.
    pub(in crate::write) fn add(&mut self, batch: &Batch) {
        let splats = batch.splats();
        let grid = Grid::fit(splats, 0.0);
        let log_steps = Vec::from_iter(sample(splats).map(|splat| {
            let length = splat.scale.max_element().max(LEAST_SCALE);
            f64::from((grid.step_at(splat.position).max_element() / length).portable_ln())
        }));
        self.splats += splats.len();
        self.sum_of_log_steps += log_steps.iter().sum::<f64>() * splats.len() as f64 / log_steps.len() as f64;
        let precision = Precision::FULL;
        let greatest_dc = REACH_STEPS as f32 * precision.dc_step();
        let greatest_harmonic = REACH_STEPS as f32 * precision.harmonic_step;
        for (splat, sh) in batch.iter() {
            let is_too_glossy = sh.iter().any(|rgb| rgb.abs().max_element() > greatest_harmonic);
            self.out_of_range += usize::from(is_too_glossy || splat.dc.abs().max_element() > greatest_dc);
        }
    }

    pub(in crate::write) fn damage(&self) -> Vec<Damage> {
        let mut damage = Vec::new();
        let step = (self.sum_of_log_steps / self.splats as f64).portable_exp();
        if step > VISIBLE_STEP {
            let message = format!("its extent puts positions on a grid of {step:.1} times a typical splat's length");
            damage.push(Damage { message, is_visible: true });
        }
        if self.out_of_range > 0 {
            damage.push(Damage {
                message: format!("the colours of {} splats are too far out of range to keep", self.out_of_range),
                is_visible: self.out_of_range as f64 > VISIBLE_SHARE * self.splats as f64,
            });
        }
        damage
    }
}
