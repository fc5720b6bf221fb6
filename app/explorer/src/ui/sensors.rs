//! The debug overlay's outlines of sensors.

use std::f64::consts::FRAC_PI_2;

use egui::{Color32, Context, LayerId, Stroke};
use enfilade_core::component::Volume;
use glam::{DVec2, DVec3};

use super::viewport::Viewport;

const SENSOR: Color32 = Color32::from_rgb(120, 180, 255);
/// Sensors further from the camera than this many metres are left out.
const REACH: f64 = 25.0;
/// How many lines each corner, and each side, is made of.
const STEPS: u32 = 8;

pub(super) fn outline(context: &Context, sensors: &[Volume], viewport: &Viewport) {
    let painter = context.layer_painter(LayerId::background());
    let sliced =
        sensors.iter().map(|&sensor| Volume { core: sensor.core.under(viewport.camera.slice_from_space), ..sensor });
    let is_near = |&Volume { core, margin }: &Volume| {
        core.centre.w.abs() <= core.half_size.w + margin
            && core.distance_to(viewport.eye().extend(0.0)) < REACH + margin
    };
    for sensor in sliced.filter(is_near) {
        for ring in rings(sensor) {
            // A ring is drawn in short segments, so that it loses only those that go behind the camera.
            let sides = ring.iter().zip(ring.iter().cycle().skip(1));
            let points =
                sides.flat_map(|(from, to)| (0..STEPS).map(|step| from.lerp(*to, f64::from(step) / f64::from(STEPS))));
            let points = Vec::from_iter(points.chain([ring[0]]).map(|point| viewport.project(point)));
            for run in points.split(Option::is_none) {
                painter.line(run.iter().flatten().copied().collect(), Stroke::new(1.2_f32, SENSOR));
            }
        }
    }
}

/// The outline of each face of a volume's core, pushed out by its margin. For a point, these are three circles.
fn rings(Volume { core, margin }: Volume) -> impl Iterator<Item = Vec<DVec3>> {
    let centre = core.centre.truncate();
    let half = core.half_size.truncate();
    (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]).map(move |(axis, side)| {
        let [normal, across, up] = [0, 1, 2].map(|next| DVec3::AXES[(axis + next) % 3]);
        let arc = |quarter: u32| {
            let way = move |share: f64| DVec2::from_angle((f64::from(quarter) + share) * FRAC_PI_2);
            let corner = centre + half * (normal * side + across * way(0.5).x.signum() + up * way(0.5).y.signum());
            (0..=STEPS)
                .map(move |step| way(f64::from(step) / f64::from(STEPS)) * margin)
                .map(move |out| corner + across * out.x + up * out.y)
        };
        (0..4).flat_map(arc).collect()
    })
}
