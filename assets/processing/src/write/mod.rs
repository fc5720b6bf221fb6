//! Writes captures as PLY, SPZ, `.splat`, SOG or streamed SOG, in their own file frame; and pictures, made smaller.

mod dot_splat;
pub mod picture;
mod ply;
mod sog;
mod spz;
pub mod streamed;
mod webp;

use std::io::{self, Write};

use enfilade_assets::format::{Batch, Capture, Header};
use enfilade_assets::hints::Hints;
use enfilade_assets::source::extension;
use enfilade_messages::splat::Filter;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
pub use sog::FILE_NAMES as SOG_FILE_NAMES;

use crate::summary::Summary;

const REVERSED: &str = "this format cannot say that the capture is mirrored, so it would open reversed";
const TOO_FAR_OUT: &str = "this format cannot hold positions so far out; write .ply";

/// A format that can be written as one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Binary PLY in the original trainer's layout, which keeps everything.
    Ply,
    /// SPZ version 3, unless that would visibly damage the capture.
    Spz,
    /// SPZ version 3, whatever it damages.
    LossySpz,
    /// 32 bytes a splat, with no higher harmonics, unless that would reverse the capture.
    DotSplat,
    /// 32 bytes a splat, whatever it damages.
    LossyDotSplat,
    /// SOG in a zip, unless that would visibly damage the capture.
    Sog,
    /// SOG in a zip, whatever it damages.
    LossySog,
}

impl Output {
    /// The format that a file's name asks for.
    pub fn for_name(name: &str) -> Result<Self> {
        match extension(name).as_str() {
            "ply" if !name.to_lowercase().ends_with(".compressed.ply") => Ok(Self::Ply),
            "spz" => Ok(Self::Spz),
            "splat" => Ok(Self::DotSplat),
            "sog" => Ok(Self::Sog),
            _ => {
                let message = "only plain .ply, .spz, .splat, .sog and lod-meta.json can be written";
                Err(Problem::new(Code::Usage, message).in_file(name))
            }
        }
    }

    /// The same format, written even if it visibly damages the capture.
    #[must_use]
    pub fn lossy(self) -> Self {
        match self {
            Self::Spz => Self::LossySpz,
            Self::DotSplat => Self::LossyDotSplat,
            Self::Sog => Self::LossySog,
            other => other,
        }
    }

    fn is_dot_splat(self) -> bool {
        matches!(self, Self::DotSplat | Self::LossyDotSplat)
    }

    fn is_sog(self) -> bool {
        matches!(self, Self::Sog | Self::LossySog)
    }

    /// Whether the format can say which way is up in a capture with these hints.
    fn keeps_up(self, hints: &Hints) -> bool {
        match self {
            Self::Ply | Self::Sog | Self::LossySog => true,
            Self::Spz | Self::LossySpz => spz::keeps_up(hints),
            Self::DotSplat | Self::LossyDotSplat => hints.up == DVec3::NEG_Y,
        }
    }

    /// Whether a capture with these hints is mirrored, and the format cannot say so.
    fn reverses(self, hints: &Hints) -> bool {
        let is_mirrored = hints.space_from_file.is_some_and(|it| it.scale.per_axis().element_product() < 0.0);
        is_mirrored && (self.is_dot_splat() || !self.keeps_up(hints))
    }

    /// Refuses damage that is visible, unless the format is lossy. Otherwise, warns of all that is lost.
    fn judge(self, damage: Vec<Damage>, header: &Header, summary: Summary, name: &str) -> Attempt {
        if let Some(Damage { message, .. }) = damage.iter().find(|damage| damage.is_visible && self != self.lossy()) {
            let format = if self.is_sog() { "SOG" } else { "SPZ" };
            let message = format!("{format} would visibly damage this capture: {message}; write .ply, or give --lossy");
            return Attempt::Unsuitable(Problem::new(Code::TooLarge, message).in_file(name));
        }
        let losses = damage.into_iter().map(|damage| damage.message).chain(losses(header, &summary, self));
        let warnings = losses.map(|loss| Problem::new(Code::Lossy, loss).in_file(name)).collect();
        Attempt::Written(Converted { summary, warnings })
    }
}

/// Where a capture is written.
pub struct Destination<'a> {
    /// The name that errors and warnings give.
    pub name: &'a str,
    /// The stream that takes the bytes.
    pub out: &'a mut dyn Write,
}

/// What was written, and warnings about what could not be.
#[derive(Debug)]
pub struct Converted {
    /// The figures of the splats that were written.
    pub summary: Summary,
    /// What was lost on the way.
    pub warnings: Vec<Problem>,
}

/// How an attempt to write a capture in one format ended, if its input and its output worked.
pub enum Attempt<T = Converted> {
    /// The capture was written.
    Written(T),
    /// The format cannot hold the capture, or would visibly damage it. PLY would not.
    Unsuitable(Problem),
}

impl<T> Attempt<T> {
    /// The outcome for a caller that has no other format to fall back on.
    pub fn into_result(self) -> Result<T> {
        match self {
            Self::Written(written) => Ok(written),
            Self::Unsuitable(problem) => Err(problem),
        }
    }
}

/// A change that a format makes to the splats, beyond its usual rounding.
struct Damage {
    message: String,
    is_visible: bool,
}

trait Encoder {
    fn write(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()>;

    /// The damage that encoding has done to the batches so far.
    fn damage(&self) -> Vec<Damage> {
        Vec::new()
    }

    fn finish(&mut self, _out: &mut dyn Write) -> io::Result<()> {
        Ok(())
    }
}

/// Writes a capture. It is decoded twice, since headers need the count and the bounds; `progress` is told how many
/// splats have been written, and of how many.
pub fn convert(
    capture: &Capture,
    output: Output,
    destination: Destination<'_>,
    mut progress: impl FnMut(usize, usize),
) -> Result<Converted> {
    if output != output.lossy() && output.reverses(&capture.header.hints) {
        let message = format!("{REVERSED}; write .ply, or give --lossy");
        return Err(Problem::new(Code::TooLarge, message).in_file(destination.name));
    }
    try_convert(capture, output, destination, &mut progress)?.into_result()
}

/// Works as [`convert`] does, for a caller that can fall back on another format.
pub fn try_convert(
    capture: &Capture,
    output: Output,
    Destination { name, out }: Destination<'_>,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Attempt> {
    let header = &capture.header;
    let summary = Summary::of(capture, |_, _| {})?;
    let unwritable = |error: io::Error| Problem::new(Code::Unwritable, error.to_string()).in_file(name);
    let encoder: Option<Box<dyn Encoder>> = match output {
        Output::Ply => Some(Box::new(ply::Ply::begin(header, &summary, out).map_err(unwritable)?)),
        Output::Spz | Output::LossySpz => spz::Spz::new(header, &summary).map(|spz| Box::new(spz) as _),
        _ if header.origin != DVec3::ZERO => None,
        Output::DotSplat | Output::LossyDotSplat => Some(Box::new(dot_splat::DotSplat)),
        Output::Sog | Output::LossySog => {
            Some(Box::new(sog::Bundle::new(header, summary.count).map_err(|problem| problem.in_file(name))?))
        }
    };
    let Some(mut encoder) = encoder else {
        return Ok(Attempt::Unsuitable(Problem::new(Code::TooLarge, TOO_FAR_OUT).in_file(name)));
    };
    let mut written = 0;
    capture.decode_with_extras(|batch| {
        written += batch.splats().len();
        progress(written, summary.count);
        encoder.write(batch, out).map_err(unwritable)
    })?;
    if let Some(elements) = ply::kept_elements(header, &summary).filter(|_| output == Output::Ply) {
        elements.copy_rows(|row| out.write_all(row).map_err(unwritable))?;
    }
    let attempt = output.judge(encoder.damage(), header, summary, name);
    if let Attempt::Written(_) = attempt {
        encoder.finish(out).and_then(|()| out.flush()).map_err(unwritable)?;
    }
    Ok(attempt)
}

/// What a capture has that a format has no place for.
fn losses(header: &Header, summary: &Summary, output: Output) -> Vec<String> {
    let mut losses = Vec::new();
    if output.is_dot_splat() && header.sh_degree > 0 {
        losses.push("this format has no higher harmonics, so colours will not change with the view".to_owned());
    }
    if output.is_dot_splat() && header.filter == Filter::Antialiased {
        losses.push("this format cannot say that the capture is antialiased".to_owned());
    }
    if output.is_sog() && summary.greatest_opacity > sog::MAX_OPACITY {
        losses.push(format!("splats with an opacity above {} were widened instead", sog::MAX_OPACITY));
    }
    let has_comments = output == Output::Ply || output.is_sog();
    if !has_comments && summary.greatest_opacity > 1.0 {
        losses.push("opacities above 1 were written as 1".to_owned());
    }
    if !output.keeps_up(&header.hints) {
        let [x, y, z] = header.hints.up.to_array().map(|part| (1e4 * part).round() / 1e4 + 0.0);
        losses.push(format!("this format cannot say which way is up; if it opens wrongly, give --up={x},{y},{z}"));
    }
    if output.reverses(&header.hints) {
        losses.push(REVERSED.to_owned());
    }
    if let Some(metres) = header.hints.metres_per_unit.filter(|&metres| metres != 1.0 && !has_comments) {
        losses.push(format!("this format cannot say what the capture's unit is; open it with --scale={metres}"));
    }
    let properties = header.extras.properties.iter().map(|(_, name)| name.as_str());
    let lost = properties.filter(|name| output != Output::Ply && !ply::NORMALS.contains(name));
    let mut lost = Vec::from_iter(lost);
    if output != Output::Ply || ply::kept_elements(header, summary).is_none() {
        lost.extend(header.extras.elements.iter().flat_map(|elements| elements.names()));
    }
    if !lost.is_empty() {
        losses.push(format!("these parts of the PLY file are left out: {:.200}", lost.join(", ")));
    }
    if let Some(line) =
        ply::other_comments(header).find(|line| is_worth_keeping(line)).filter(|_| output != Output::Ply)
    {
        losses.push(format!(
            "the PLY file's comments are left out, such as \"{:.200}\"",
            line.escape_ascii().to_string()
        ));
    }
    losses
}

/// Whether a comment may be a georeference or a statement of rights. Nearly every file has one that only names its
/// exporter.
fn is_worth_keeping(comment: &[u8]) -> bool {
    let text = String::from_utf8_lossy(comment).to_lowercase();
    let has_long_number = comment.windows(4).any(|four| four.iter().all(u8::is_ascii_digit));
    let numbers = text.split([' ', '\t', ',', ';', '=', ':']).filter(|word| word.parse::<f64>().is_ok());
    let states_rights = ["copyright", "licen", "©", "(c)", "cc-", "cc by", "cc0"].iter().any(|it| text.contains(it));
    has_long_number || numbers.count() >= 2 || states_rights
}

/// The nearest byte.
fn byte(value: f32) -> u8 {
    value.round() as u8
}
