//! The effects that play over the camera's picture: the reveal of a new world, and the fade after a passage.

use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_render::Reveal;
use glam::{DVec3, Vec3Swizzles};

const REVEAL_SECS: f64 = 3.0;
const FADE_SECS: f64 = 0.5;

/// The reveal and the fade. They run on wall time and never touch the simulation.
#[derive(Default)]
pub(crate) struct Effects {
    reveal: Option<RevealWave>,
    fade_secs_left: f64,
}

/// The wave that uncovers a capture when a world opens.
#[derive(Clone, Copy)]
struct RevealWave {
    /// The wave's centre, in the frame of the first space.
    centre: DVec3,
    /// About the radius of that space, in metres.
    size: f64,
    elapsed_secs: f64,
}

impl Effects {
    pub(crate) fn reveal(&mut self, place: Option<&Place>, centre: DVec3) {
        self.reveal = place.map(|place| {
            let centre = if place.walkable { centre } else { place.bulk.centre() };
            let size = (place.bulk.size().xz().length() / 2.0).clamp(0.5, 15.0);
            RevealWave { centre, size, elapsed_secs: 0.0 }
        });
    }

    pub(crate) fn fade_in(&mut self) {
        self.reveal = None;
        self.fade_secs_left = FADE_SECS;
    }

    pub(crate) fn advance(&mut self, secs: f64) {
        self.fade_secs_left = (self.fade_secs_left - secs).max(0.0);
        if let Some(wave) = &mut self.reveal {
            wave.elapsed_secs += secs;
        }
        self.reveal.take_if(|wave| wave.elapsed_secs >= REVEAL_SECS);
    }

    pub(crate) fn is_playing(&self) -> bool {
        self.reveal.is_some() || self.fade_secs_left > 0.0
    }

    /// The wave, if there is one, in the frame of the space that a visitor is in.
    pub(crate) fn reveal_around(&self, visitor: &VisitorView) -> Option<Reveal> {
        self.reveal.map(|wave| Reveal {
            centre: visitor.placement.inverse().transform_point3(wave.centre),
            radius: wave_radius(wave.size, wave.elapsed_secs),
        })
    }

    /// How much of the picture a fade hides, from 0 to 1.
    pub(crate) fn darkness(&self) -> f32 {
        (self.fade_secs_left / FADE_SECS).powi(2) as f32
    }
}

/// The reveal wave's radius. The wave quickly leaves the unseen floor underfoot, crosses the space in about half its
/// time, and then runs out to the sky.
fn wave_radius(size: f64, secs: f64) -> f32 {
    let time = secs / REVEAL_SECS;
    (size * time.sqrt() / (1.0 - time.powi(3)).powi(2)).min(1e9) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wave_shows_in_a_small_room_within_a_second_and_has_passed_its_top_shelf_in_two() {
        assert!(wave_radius(2.0, 1.0) > 1.2 && wave_radius(2.0, 2.0) > 3.0);
        assert!(wave_radius(2.0, REVEAL_SECS - 0.01) > 1000.0);
    }
}
