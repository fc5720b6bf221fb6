//! LAS point clouds, and LAZ, which is their compressed form.

use std::io::BufReader;

use enfilade_messages::{Code, Problem, Result};
use glam::{DVec3, U16Vec3};
use las::crs::GeoTiffData;
use laz::LazItemType;

use super::{Points, catch_decoder_panic};
use crate::bytes::u32_at;
use crate::format::{BATCH_SPLATS, Capture, corrupt, unsupported};
use crate::hints::{Hints, UpSource};
use crate::source::Blob;

/// The keys of GeoTIFF that a LAS file states its coordinate system by.
const MODEL_TYPE_KEY: u16 = 1024;
const GEOGRAPHIC_MODEL: u16 = 2;
const LINEAR_UNITS_KEY: u16 = 3076;

pub(in crate::format) fn open(file: &Blob) -> Result<Capture> {
    let (points, header) = catch_decoder_panic(|| read(file))?;
    let format = if header.point_format().is_compressed { "laz" } else { "las" };
    let metres_per_unit = metres_per_unit(&header)?;
    Ok(points
        .into_capture(format, Hints { up_source: UpSource::Exporter, metres_per_unit, ..Hints::of_format(DVec3::Z) }))
}

fn read(file: &Blob) -> Result<(Points, las::Header)> {
    check_sizes(file)?;
    let mut reader = las::Reader::new(BufReader::new(file.clone())).map_err(damaged)?;
    let header = reader.header().clone();
    let points = Points::read(header.number_of_points(), file.stored(), |points| {
        loop {
            let run = reader.read_points(BATCH_SPLATS as u64).map_err(damaged)?;
            if run.is_empty() {
                return Ok(());
            }
            for point in run.points() {
                let las::Point { x, y, z, color, intensity, is_withheld, .. } = point.map_err(damaged)?;
                // The specification has a withheld point count as deleted.
                if !is_withheld {
                    let colour = color.map_or(U16Vec3::ZERO, |it| U16Vec3::new(it.red, it.green, it.blue));
                    points.push(DVec3::new(x, y, z), colour, intensity);
                }
            }
        }
    })?;
    Ok((points, header))
}

/// The `las` and `laz` crates allocate whatever a file's lengths ask for, so those are first compared with its size.
fn check_sizes(file: &Blob) -> Result<()> {
    const EVLR_LENGTH_OFFSET: u64 = 20;
    let raw = las::raw::Header::read_from(file.clone()).map_err(damaged)?;
    // Each slice below is taken only to check that its range is within the file.
    if let Some(evlr) = raw.evlr {
        let start = evlr.start_of_first_evlr.saturating_add(EVLR_LENGTH_OFFSET);
        file.slice(start, u64_in(file, start)?)?;
    }
    let header = las::Header::new(BufReader::new(file.clone())).map_err(damaged)?;
    let start = u64::from(raw.offset_to_point_data);
    let record_bytes = u64::from(raw.point_data_record_length);
    if !header.point_format().is_compressed {
        return file.slice(start, header.number_of_points().saturating_mul(record_bytes)).map(drop);
    }
    let layout = header.laz_vlr().map_err(damaged)?;
    // The crate's own sum of these can overflow.
    if layout.items().iter().map(|item| u64::from(item.size())).sum::<u64>() != record_bytes {
        return Err(corrupt("its compressed points are not of the size that its header says"));
    }
    // A writer that could not seek puts the offset of the chunk table at the very end of the file.
    let stated = u64_in(file, start)?;
    let table = if stated as i64 > start as i64 { stated } else { u64_in(file, file.size() - 8)? };
    let chunks = u32_at(&file.read_range(table.saturating_add(4), 4)?, 0);
    file.slice(start, u64::from(chunks) * record_bytes)?;

    // In LAZ 1.4 a chunk is one plain point, a count, the size of each layer, and the layers.
    let layers: u64 = layout.items().iter().map(|item| layers_of(item.item_type())).sum();
    let mut chunk = start + 8;
    let mut count = 0;
    while layers > 0 && count < header.number_of_points() {
        let numbers = file.read_range(chunk + record_bytes, 4 + 4 * layers)?;
        let sizes = (4..numbers.len()).step_by(4).map(|at| u64::from(u32_at(&numbers, at)));
        count += u64::from(u32_at(&numbers, 0));
        chunk += record_bytes + numbers.len() as u64 + sizes.sum::<u64>();
        file.slice(0, chunk)?;
    }
    Ok(())
}

fn layers_of(item: LazItemType) -> u64 {
    match item {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::Byte14(bytes) => bytes.into(),
        _ => 0,
    }
}

fn u64_in(file: &Blob, offset: u64) -> Result<u64> {
    let bytes = file.read_range(offset, 8)?;
    Ok(u64::from(u32_at(&bytes, 0)) | u64::from(u32_at(&bytes, 4)) << 32)
}

/// The unit that the coordinate system states, if there is one. Degrees are refused.
fn metres_per_unit(header: &las::Header) -> Result<Option<f64>> {
    let keys = header.get_geotiff_crs().ok().flatten().map(|system| system.entries).unwrap_or_default();
    let key = |id: u16| match keys.iter().find(|entry| entry.id == id)?.data {
        GeoTiffData::U16(value) => Some(value),
        _ => None,
    };
    let wkt = String::from_utf8_lossy(header.get_wkt_crs_bytes().unwrap_or_default());
    if key(MODEL_TYPE_KEY) == Some(GEOGRAPHIC_MODEL) || (wkt.contains("GEOGC") && !wkt.contains("PROJC")) {
        return Err(unsupported(
            "its positions are degrees of longitude and latitude; project it first, as with \
             `pdal translate in.las out.laz reprojection --filters.reprojection.out_srs=EPSG:CODE` and the code of its UTM zone",
        ));
    }
    let from_key = key(LINEAR_UNITS_KEY).and_then(|unit| match unit {
        9001 => Some(1.0),
        9002 => Some(0.3048),
        9003 => Some(1200.0 / 3937.0),
        _ => None,
    });
    Ok(projected_unit_in(&wkt).or(from_key))
}

/// The last unit of a projected system in WKT is that of its axes: `UNIT["foot",0.3048]`. A vertical system may follow.
fn projected_unit_in(wkt: &str) -> Option<f64> {
    let projected = wkt.split_once("PROJC")?.1.split("VERT").next()?;
    let after_name = projected.rsplit_once("UNIT[")?.1.split_once("\",")?.1;
    after_name.split([',', ']']).next()?.trim().parse().ok().filter(|metres| (1e-3..=1e3).contains(metres))
}

fn damaged(error: las::Error) -> Problem {
    match error {
        las::Error::Io(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
            Problem::new(Code::Truncated, "it ends before its points do; it was cut short, or a count in it is wrong")
        }
        error => corrupt(format!("it is not a valid LAS or LAZ file: {error}")),
    }
}
