//! The best fit of two scans that alignment does not trust, which the user may accept after seeing it.

use enfilade_messages::geometry::Bounds;
use enfilade_messages::id::SpaceId;
use enfilade_messages::place::Place;
use enfilade_processing::align::Fit;
use enfilade_render::Instance;
use glam::DAffine3;

use super::{Editor, Sides};

/// A fit that is on offer. Nothing is changed until it is accepted.
pub(crate) struct Candidate {
    /// The layer that the edited layer would be joined to.
    pub other: SpaceId,
    /// The fit of the edited layer's capture on the other's.
    pub fit: Fit,
    /// The other layer, which the runtime need not have loaded.
    pub other_place: Place,
    pub sides: Sides,
}

impl Candidate {
    /// The other capture, where the fit puts it in the frame of the edited `place`.
    pub(crate) fn far_side(&self, place: &Place) -> Option<Instance> {
        Some(Instance::new(self.other_place.splats.clone()?, self.space_from_other_file(place)))
    }

    /// The box round both captures, in the frame of the edited `place`.
    pub(crate) fn bounds(&self, place: &Place) -> Bounds {
        let here_from_there = self.space_from_other_file(place) * self.other_place.transform.to_affine().inverse();
        let far_corners = self.other_place.bulk.corners().map(|corner| here_from_there.transform_point3(corner));
        Bounds::around(place.bulk.corners().into_iter().chain(far_corners))
    }

    fn space_from_other_file(&self, place: &Place) -> DAffine3 {
        place.transform.to_affine() * self.fit.b_from_a.inverse()
    }
}

impl Editor {
    /// Joins the two layers by the fit that is on offer.
    pub(crate) fn accept_candidate(&mut self) {
        let is_busy = self.is_busy();
        if let Some(Candidate { other, fit, .. }) = self.candidate.take_if(|_| !is_busy) {
            self.transact_in_background(move |transaction| transaction.join_by_fit(&other, fit));
        }
    }
}
