//! Tells what a file is by its content, and says what it is instead when it is no capture.

use std::collections::BTreeMap;

use enfilade_messages::{Code, Problem, Result};
use serde::de::IgnoredAny;

use super::known::{FORMATS, Format, Signature};
use super::unsupported;
use crate::json;
use crate::parse::rust4d;
use crate::source::{Blob, extension};

/// The kinds of file that can be opened.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Capture(&'static Format),
    /// The index of a set of captures.
    StreamedSog,
    Zip,
    Space,
    World,
    /// A La-Fabrik map.
    Fabrik,
    /// A scene of Rust4D's.
    Rust4d,
}

const LCC: &str = "it is an XGRIDS LCC capture; convert it with `npx @playcanvas/splat-transform meta.lcc out.ply`";
const RAD: &str = "it is a Spark RAD file; open the capture that it was built from, or convert that with \
                   `npx @playcanvas/splat-transform in.sog out.ply`";
const TILES: &str =
    "it is a 3D Tiles tileset; open one of the GLB files that it names, or the capture that it was built from";
const USD: &str = "it is an OpenUSD file; export its splats as PLY or SPZ";

pub(crate) fn kind(file: &Blob) -> Result<Kind> {
    let head = file.head(4096)?;
    let starts = |magics: &[&[u8]]| magics.iter().any(|magic| head.starts_with(magic));
    // A character may be cut in two at the end, so a few bad ones do not make a file binary.
    let text = enfilade_files::text::lossy(&head);
    let oddities = text.chars().filter(|&c| c == char::REPLACEMENT_CHARACTER).count();
    let is_text = oddities * 16 <= text.len() && !text.chars().any(|c| c.is_control() && !c.is_whitespace());
    let extension = extension(file.name());
    let is_marked = |_: &Format, signature: &Signature| match *signature {
        Signature::Magic(magic) => head.starts_with(magic),
        Signature::FirstLine(line) => text.lines().next().map(str::trim_end) == Some(line),
        Signature::Key(_) | Signature::Heuristic(_) => false,
    };
    let is_like = |format: &Format, signature: &Signature| matches!(signature, Signature::Heuristic(resembles) if resembles(&head, format.extensions.contains(&&*extension)));
    if head.is_empty() {
        Err(Problem::new(Code::Empty, "the file is empty; copy or download it again"))
    } else if let Some(kind) = capture_with(is_marked) {
        Ok(kind)
    } else if starts(&[b"#usda", b"PXR-USDC"]) || extension == "usdz" {
        Err(unsupported(USD))
    } else if starts(&[b"PK\x03\x04", b"PK\x05\x06"]) {
        Ok(Kind::Zip)
    } else if starts(&[b"RAD0", b"RADC"]) {
        Err(unsupported(RAD))
    } else if matches!(extension.as_str(), "lcc" | "lcc2") {
        Err(unsupported(LCC))
    } else if is_text {
        kind_of_text(file, text.trim_start())
    } else if starts(&[b"\x89PNG", b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"RIFF"]) {
        Err(not_a_capture("it is a picture, not a capture; for a loose SOG, open its meta.json"))
    } else {
        capture_with(is_like).ok_or_else(unknown)
    }
}

/// Whether a file is a world file. It is an error if the file is of no kind that can be opened.
pub fn is_world_file(file: &Blob) -> Result<bool> {
    Ok(matches!(kind(file)?, Kind::World))
}

/// The first format with a sign that `is_shown` accepts.
fn capture_with(is_shown: impl Fn(&Format, &Signature) -> bool) -> Option<Kind> {
    FORMATS
        .iter()
        .find(|format| format.signatures.iter().any(|signature| is_shown(format, signature)))
        .map(Kind::Capture)
}

fn unknown() -> Problem {
    let names = Vec::from_iter(FORMATS.iter().map(|format| format.name)).join(", ");
    not_a_capture(&format!("it is not in a known format ({names}, space or world), or it was damaged or cut short"))
}

fn kind_of_text(file: &Blob, text: &str) -> Result<Kind> {
    if text.starts_with("version https://git-lfs") {
        Err(not_a_capture("it is a Git LFS pointer, not the capture; run `git lfs pull`"))
    } else if text.starts_with('<') {
        Err(not_a_capture("it is a web page (HTML or XML), not a capture; download the raw file instead"))
    } else if text.starts_with("```") {
        Err(not_a_capture("it is in a Markdown code fence; delete the ``` lines"))
    } else if (extension(file.name()) == "ron" && !text.starts_with('{')) || rust4d::resembles(text) {
        // A `.ron` file that starts with a brace is no scene: a server hands a scene out as a space file, under the
        // scene's name.
        Ok(Kind::Rust4d)
    } else if text.starts_with('[') && ["\"name\"", "\"position\""].iter().all(|key| text.contains(key)) {
        Ok(Kind::Fabrik)
    } else if text.starts_with(['{', '/']) || (text.starts_with('#') && extension(file.name()) == "json") {
        kind_of_json(file)
    } else {
        Err(unknown())
    }
}

fn kind_of_json(file: &Blob) -> Result<Kind> {
    let keys: BTreeMap<String, Option<IgnoredAny>> = json::read(file)?;
    let has = |key: &str| keys.get(key).is_some_and(Option::is_some);
    if has("baseLayer") {
        Ok(Kind::Space)
    } else if let Some(kind) = capture_with(|_, signature| matches!(signature, Signature::Key(key) if has(key))) {
        Ok(kind)
    } else if has("filenames") {
        Ok(Kind::StreamedSog)
    } else if has("layers") {
        Ok(Kind::World)
    } else if has("name") && has("position") {
        Ok(Kind::Fabrik)
    } else if has("root") && has("geometricError") {
        Err(unsupported(TILES))
    } else if has("totalSplats") {
        Err(unsupported(LCC))
    } else {
        Err(not_a_capture(
            "it is JSON, but not a capture's index, a space file, which has a \"baseLayer\" key, or a world file, which has \"layers\"",
        ))
    }
}

fn not_a_capture(message: &str) -> Problem {
    Problem::new(Code::NotACapture, message)
}
