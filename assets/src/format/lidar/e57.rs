//! E57 point clouds. Each scan in a file is moved into place by its own pose.

use std::io::BufReader;

use e57::{CartesianCoordinate, E57Reader, SphericalCoordinate};
use enfilade_messages::{Problem, Result};
use glam::{DQuat, DVec2, DVec3, U16Vec3, Vec3};

use super::{Points, catch_decoder_panic};
use crate::format::{Capture, corrupt};
use crate::hints::{Hints, UpSource};
use crate::source::Blob;

pub(in crate::format) fn open(file: &Blob) -> Result<Capture> {
    // The standard has metres and +Z up. A scan that was exported in its scanner's own frame need not be level.
    let hints = Hints { up_source: UpSource::Exporter, ..Hints::declared(DVec3::Z, 1.0) };
    Ok(catch_decoder_panic(|| read(file))?.into_capture("e57", hints))
}

fn read(file: &Blob) -> Result<Points> {
    let mut reader = E57Reader::new(BufReader::new(file.clone())).map_err(damaged)?;
    let scans = reader.pointclouds();
    let count = scans.iter().map(|scan| scan.records).fold(0, u64::saturating_add);
    Points::read(count, file.stored(), |points| {
        for scan in &scans {
            let e57::Transform { rotation: turn, translation: shift } = scan.transform.clone().unwrap_or_default();
            let turn = DQuat::from_xyzw(turn.x, turn.y, turn.z, turn.w).normalize();
            let shift = DVec3::new(shift.x, shift.y, shift.z);
            let mut records = reader.pointcloud_simple(scan).map_err(damaged)?;
            // The crate's own conversion uses the platform's sine.
            records.spherical_to_cartesian(false);
            records.apply_pose(false);
            // Where other scans of the file have colours, one that has none is shown in shades of grey.
            records.intensity_to_color(scans.iter().any(e57::PointCloud::has_color));
            for record in records {
                let record = record.map_err(damaged)?;
                let Some(position) = position_of(&record) else { continue };
                let colour = record.color.map_or(Vec3::ZERO, |it| Vec3::new(it.red, it.green, it.blue));
                let intensity = record.intensity.unwrap_or(0.0) * f32::from(u16::MAX);
                points.push(turn * position + shift, (colour * U16Vec3::MAX.as_vec3()).as_u16vec3(), intensity as u16);
            }
        }
        Ok(())
    })
}

/// A beam that hit nothing has no position.
fn position_of(record: &e57::Point) -> Option<DVec3> {
    match (&record.cartesian, &record.spherical) {
        (&CartesianCoordinate::Valid { x, y, z }, _) => Some(DVec3::new(x, y, z)),
        (_, &SphericalCoordinate::Valid { range, azimuth, elevation }) => {
            let elevation_cos_sin = DVec2::from_angle(elevation);
            Some(range * (DVec2::from_angle(azimuth) * elevation_cos_sin.x).extend(elevation_cos_sin.y))
        }
        _ => None,
    }
}

fn damaged(error: e57::Error) -> Problem {
    corrupt(format!("it is not a valid E57 file, or it was cut short: {error}"))
}
