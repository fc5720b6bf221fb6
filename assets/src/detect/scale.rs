//! Estimates the length of the file's unit in metres.
//!
//! Each [measurement](super::measure) gives a likelihood over the logarithm of the scale, from how tall such things
//! usually are. The prior is continuous, for captures trained in arbitrary units, with spikes at the usual units.

use std::f32::consts::TAU;

use enfilade_messages::detection::{Doubt, ScaleInterval};
use enfilade_messages::maths::{PortableMaths, sort_by_float};

use glam::FloatExt;

use super::measure::{Measured, Measurements};
use super::model::{Model, Network, logistic};
use super::prior::Unit;

/// The heights that a kind of thing has: a mixture of log-normal distributions.
type Heights = [Component];

struct Component {
    share: f32,
    metres: f32,
    /// The standard deviation of the logarithm, with the error of measuring it.
    deviation: f32,
}

const fn component(share: f32, metres: f32, deviation: f32) -> Component {
    Component { share, metres, deviation }
}

/// The components are homes, then offices and shops.
const ROOMS: &Heights = &[component(0.75, 2.65, 0.11), component(0.25, 3.1, 0.2)];
const TREES_AND_HOUSES: &Heights = &[component(0.65, 7.5, 0.5), component(0.35, 16.0, 0.85)];
const LOW_THINGS: &Heights = &[component(0.8, 1.5, 0.5), component(0.2, 0.7, 0.7)];
const DOORS: &Heights = &[component(0.75, 2.05, 0.06), component(0.25, 2.3, 0.15)];
/// The components are tables, then counters, then seats and beds.
const TABLES: &Heights = &[component(0.5, 0.75, 0.07), component(0.2, 0.9, 0.07), component(0.3, 0.5, 0.2)];
const CAMERAS: &Heights = &[component(1.0, 1.5, 0.18)];
/// The density of the logarithm of a height that was measured of the wrong thing. It is spread over a factor of about 30.
const MISTAKEN_DENSITY: f32 = 0.3;
/// Ground whose height varies by less than this share of its spread has nothing on it to measure.
const BARE_GROUND_RELIEF: f32 = 0.01;
const MOST_RELIABLE: f32 = 0.95;
/// The spreads, in its own units, that structure from motion gives a capture, whatever its real size.
const ARBITRARY_SPREADS: &Heights = &[component(0.85, 4.0, 1.2), component(0.15, 4.0, 4.0)];

/// The spreads that are tried run from 5 cm to 5 km, this far apart in the logarithm.
const SPACING: f32 = 0.01;
const SPREADS_TRIED: usize = 1150;
const LEAST_SPREAD_METRES: f32 = 0.05;
/// A scale is good enough within this factor of the truth.
const TOLERANCE: f32 = 1.5;
/// The scale is in doubt if the probability that it is good enough is under this. On real captures, estimates that
/// claim 0.8 to 0.9 are right about three times in four.
const SURE: f32 = 0.9;
/// A usual unit is kept if it is at least this share as likely to be close as the best estimate is.
const PLAUSIBLE: f32 = 0.45;

/// A scale in metres for each unit of the file.
pub(super) struct ScaleEstimate {
    pub scale: f64,
    interval: ScaleInterval,
    /// The probability that the scale is good enough.
    confidence: f32,
}

impl ScaleEstimate {
    /// The estimate for a capture that may not be a place. An object shows nothing of known size, and keeps its own.
    pub(super) fn unless_object(self, place_probability: f32) -> Self {
        let scale = if place_probability >= 0.5 { self.scale } else { 1.0 };
        let if_place = if scale == self.scale { self.confidence } else { 0.0 };
        let if_object = f32::from(scale == 1.0);
        let ScaleInterval { least, likeliest, greatest } = self.interval;
        Self {
            scale,
            interval: ScaleInterval { least: least.min(scale), likeliest, greatest: greatest.max(scale) },
            confidence: place_probability * if_place + (1.0 - place_probability) * if_object,
        }
    }

    pub(super) fn doubt(&self) -> Option<Doubt> {
        (self.confidence < SURE).then_some(Doubt::Scale(self.interval))
    }
}

/// One possible scale, with its posterior probability.
#[derive(Clone, Copy)]
struct Hypothesis {
    scale: f32,
    probability: f32,
}

/// `spread` is the measurements' unit, in the file's units.
pub(super) fn estimate(measurements: &Measurements, spread: f32, units: &[Unit], model: &Model) -> ScaleEstimate {
    let likelihood = Likelihood::new(measurements, model);
    let weigh = |scale: f32, prior: f32| Hypothesis { scale, probability: prior * likelihood.of(scale * spread) };
    let arbitrary_share = 1.0 - units.iter().map(|unit| unit.probability).sum::<f32>();
    let scales = (0..SPREADS_TRIED).map(|index| LEAST_SPREAD_METRES * (index as f32 * SPACING).portable_exp() / spread);
    let arbitrary = Vec::from_iter(
        scales.map(|scale| weigh(scale, arbitrary_share * density(ARBITRARY_SPREADS, spread) * SPACING)),
    );
    let usual = Vec::from_iter(units.iter().map(|unit| weigh(unit.metres, unit.probability)));
    let posterior = Posterior::new([&arbitrary[..], &usual].concat());

    let likeliest = Posterior::new(arbitrary).best();
    let closeness = |scale: f32| posterior.probability_within(scale, 1.3);
    let likeliest_unit = usual.iter().max_by(|a, b| a.probability.total_cmp(&b.probability));
    let is_plausible = |unit: &&Hypothesis| {
        closeness(unit.scale) >= PLAUSIBLE * closeness(likeliest)
            && posterior.probability_within(unit.scale, 1.02) >= 0.2
    };
    let scale = likeliest_unit.filter(is_plausible).map_or(rounded(likeliest), |unit| exact(unit.scale));

    // The estimate for arbitrary units means nothing if the unit that was kept is the likelier.
    let likeliest = if closeness(scale as f32) >= closeness(likeliest) { scale } else { rounded(likeliest) };
    let interval = ScaleInterval {
        least: rounded(posterior.quantile(0.05)).min(likeliest),
        likeliest,
        greatest: rounded(posterior.quantile(0.95)).max(likeliest),
    };
    ScaleEstimate { scale, interval, confidence: posterior.probability_within(scale as f32, TOLERANCE) }
}

/// How well each size agrees with the measurements.
struct Likelihood {
    scene: Option<SceneKinds>,
    things: Vec<Term>,
}

/// A scene is a room, or else a landscape, or else a corner of either with nothing tall in it.
struct SceneKinds {
    room: Term,
    landscape: Term,
}

impl SceneKinds {
    fn likelihood(&self, spread_metres: f32) -> f32 {
        let Self { room, landscape } = self;
        let as_room = density(room.heights, room.height * spread_metres);
        let as_landscape = density(landscape.heights, landscape.height * spread_metres);
        let as_corner = density(LOW_THINGS, landscape.height * spread_metres);
        as_corner.lerp(as_landscape, landscape.reliability).lerp(as_room, room.reliability)
    }
}

/// A measurement, the heights that its thing has, and the probability that it is of that thing.
struct Term {
    height: f32,
    heights: &'static Heights,
    reliability: f32,
}

impl Likelihood {
    fn new(measurements: &Measurements, model: &Model) -> Self {
        let term = |measured: &Measured, heights, network: &Network| Term {
            height: measured.height,
            heights,
            reliability: logistic(network.apply(&measured.cues)).min(MOST_RELIABLE),
        };
        let door = measurements.door.as_ref().map(|door| term(door, DOORS, &model.is_door));
        let table = measurements.table.as_ref().map(|table| term(table, TABLES, &model.is_table));
        let camera = measurements.camera.map(|height| Term { height, heights: CAMERAS, reliability: 0.9 });
        // The heights on bare ground are only its noise.
        if measurements.landscape.height <= BARE_GROUND_RELIEF {
            return Self { scene: None, things: camera.into_iter().collect() };
        }
        let room = term(&measurements.room, ROOMS, &model.is_room);
        let landscape = term(&measurements.landscape, TREES_AND_HOUSES, &model.is_landscape);
        Self {
            scene: Some(SceneKinds { room, landscape }),
            things: [door, table, camera].into_iter().flatten().collect(),
        }
    }

    fn of(&self, spread_metres: f32) -> f32 {
        let mut likelihood = self.scene.as_ref().map_or(1.0, |scene| scene.likelihood(spread_metres));
        for Term { height, heights, reliability } in &self.things {
            likelihood *= reliability * density(heights, height * spread_metres) / MISTAKEN_DENSITY + 1.0 - reliability;
        }
        likelihood
    }
}

/// The probability density of the logarithm of a length. It is never quite zero.
fn density(heights: &Heights, metres: f32) -> f32 {
    let of_component = |component: &Component| {
        let deviations = (metres / component.metres).portable_ln() / component.deviation;
        component.share * (-0.5 * deviations * deviations).portable_exp() / (component.deviation * TAU.sqrt())
    };
    heights.iter().map(of_component).sum::<f32>() + 1e-9
}

/// Hypotheses in order of scale. Their probabilities are not normalised.
struct Posterior {
    hypotheses: Vec<Hypothesis>,
    total: f32,
}

impl Posterior {
    fn new(mut hypotheses: Vec<Hypothesis>) -> Self {
        sort_by_float(&mut hypotheses, |hypothesis| hypothesis.scale);
        Self { total: hypotheses.iter().map(|hypothesis| hypothesis.probability).sum(), hypotheses }
    }

    fn within(&self, scale: f32, factor: f32) -> &[Hypothesis] {
        let first = self.hypotheses.partition_point(|hypothesis| hypothesis.scale < scale / factor);
        let end = self.hypotheses.partition_point(|hypothesis| hypothesis.scale <= scale * factor);
        &self.hypotheses[first..end.max(first)]
    }

    fn probability_within(&self, scale: f32, factor: f32) -> f32 {
        self.within(scale, factor).iter().map(|hypothesis| hypothesis.probability).sum::<f32>() / self.total
    }

    /// The mean of the densest stretch.
    fn best(&self) -> f32 {
        let closeness = |scale: &f32| self.probability_within(*scale, 1.3);
        let scales = self.hypotheses.iter().map(|hypothesis| hypothesis.scale);
        let middle = scales.max_by(|a, b| closeness(a).total_cmp(&closeness(b))).unwrap_or(1.0);
        super::cues::mean(self.within(middle, 1.3).iter().map(|it| (it.scale.portable_ln(), it.probability)))
            .portable_exp()
    }

    fn quantile(&self, fraction: f32) -> f32 {
        let mut left = fraction * self.total;
        let is_reached = |hypothesis: &&Hypothesis| {
            left -= hypothesis.probability;
            left <= 0.0
        };
        self.hypotheses.iter().find(is_reached).map_or(1.0, |hypothesis| hypothesis.scale)
    }
}

/// A number to three figures, which is more than any estimate is good for.
fn rounded(scale: f32) -> f64 {
    format!("{:.2e}", scale.clamp(1e-6, 1e6)).parse().unwrap_or(1.0)
}

/// The `f64` that reads as an `f32` does, so that a millimetre is 0.001.
fn exact(scale: f32) -> f64 {
    scale.to_string().parse().unwrap_or(1.0)
}
