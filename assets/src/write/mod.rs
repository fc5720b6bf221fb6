//! Writes captures as PLY, SPZ or `.splat`, in their own file frame.

mod dot_splat;
mod ply;
mod spz;

use std::io::{self, Write};

use enfilade_messages::splat::Filter;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;

use crate::format::{Batch, Capture, Header};
use crate::source::extension;
use crate::summary::Summary;

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Binary PLY in the original trainer's layout, which keeps everything.
    Ply,
    /// SPZ version 3.
    Spz,
    /// 32 bytes a splat, with no higher harmonics.
    DotSplat,
}

impl Output {
    /// The format that a file's name asks for.
    pub fn for_name(name: &str) -> Result<Self> {
        match extension(name).as_str() {
            "ply" if !name.to_lowercase().ends_with(".compressed.ply") => Ok(Self::Ply),
            "spz" => Ok(Self::Spz),
            "splat" => Ok(Self::DotSplat),
            _ => Err(Problem::new(Code::Usage, "only plain .ply, .spz and .splat can be written").in_file(name)),
        }
    }
}

/// What was written, and warnings about what could not be.
#[derive(Debug)]
pub struct Converted {
    /// The figures of the splats that were written.
    pub summary: Summary,
    /// What was lost on the way.
    pub warnings: Vec<Problem>,
}

trait Encoder {
    fn write(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()>;

    fn finish(&mut self, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}

/// Writes `capture` to `out`, which errors call `name`. It is decoded twice, since headers need the count and
/// the bounds; `progress` is told how many splats have been written, and of how many.
pub fn convert(
    capture: &Capture,
    output: Output,
    (name, out): (&str, &mut dyn Write),
    mut progress: impl FnMut(usize, usize),
) -> Result<Converted> {
    let header = &capture.header;
    let summary = Summary::of(capture, |_, _| {})?;
    let unwritable = |error: io::Error| Problem::new(Code::Unwritable, error.to_string()).in_file(name);
    let too_far =
        || Problem::new(Code::TooLarge, "this format cannot hold positions so far out; write .ply").in_file(name);
    let mut encoder: Box<dyn Encoder> = match output {
        Output::Ply => Box::new(ply::Ply::begin(header, &summary, out).map_err(unwritable)?),
        Output::Spz => Box::new(spz::Spz::new(header, &summary).ok_or_else(too_far)?),
        Output::DotSplat if header.origin == DVec3::ZERO => Box::new(dot_splat::DotSplat),
        Output::DotSplat => return Err(too_far()),
    };
    let mut written = 0;
    capture.decode(|batch| {
        written += batch.splats().len();
        progress(written, summary.count);
        encoder.write(batch, out).map_err(unwritable)
    })?;
    encoder.finish(out).and_then(|()| out.flush()).map_err(unwritable)?;
    let warnings = losses(header, &summary, output).map(|loss| Problem::new(Code::Lossy, loss).in_file(name)).collect();
    Ok(Converted { summary, warnings })
}

fn losses(header: &Header, summary: &Summary, output: Output) -> impl Iterator<Item = &'static str> {
    let is_bare = output == Output::DotSplat;
    [
        (
            is_bare && header.sh_degree > 0,
            "this format has no higher harmonics, so colours will not change with the view",
        ),
        (is_bare && header.filter == Filter::Antialiased, "this format cannot say that the capture is antialiased"),
        (output != Output::Ply && summary.greatest_opacity > 1.0, "opacities above 1 were written as 1"),
    ]
    .into_iter()
    .filter_map(|(applies, loss)| applies.then_some(loss))
}

/// The nearest byte.
fn byte(value: f32) -> u8 {
    value.round() as u8
}
