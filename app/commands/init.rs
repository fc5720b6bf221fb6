//! `enfilade init`

use std::fs;
use std::path::{Path, PathBuf};

use enfilade_assets::source::is_remote;
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem, Result};

use crate::cli::Corrections;
use crate::output::{folder_of, replace_keeping_backup, say, unwritable};
use crate::session::Session;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file
    splat: String,
    /// The space file to write. One that is already there is kept, as a numbered backup [default: beside the capture]
    #[arg(short, long, value_name = "SPACE.json")]
    output: Option<PathBuf>,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(session: &Session, args: &Args) -> Result<()> {
    if session.library.atlas(&args.corrections.of(&args.splat))?.layers()[0].map != args.splat {
        return Err(Problem::new(Code::NotACapture, "it is a world already; name a splat file").in_file(&args.splat));
    }
    let place = session.load(&args.corrections.of(&args.splat), None)?;
    let path = args.output.clone().unwrap_or_else(|| default_path(&place));
    let backup = save(&place, &path)?;
    backup.iter().try_for_each(|backup| say(format_args!("kept the old file as {}", backup.display())))?;
    say(format_args!("wrote {}", path.display()))
}

/// Named after the capture, and beside it unless it is on the network.
pub(crate) fn default_path(place: &Place) -> PathBuf {
    let url = &place.blueprint.target.url;
    folder_of(Path::new(if is_remote(url) { "" } else { url })).join(format!("{}.json", place.blueprint.id))
}

/// Writes the space file of a bare capture. Returns where a different file of that name was copied to.
pub(crate) fn save(place: &Place, path: &Path) -> Result<Option<PathBuf>> {
    let url = &place.blueprint.target.url;
    if !place.blueprint.bare {
        return Err(Problem::new(Code::NotACapture, "it is a space already; name a splat file").in_file(url));
    }
    if fs::canonicalize(path).is_ok_and(|path| fs::canonicalize(url).is_ok_and(|capture| capture == path)) {
        return Err(
            Problem::new(Code::Usage, "that is the capture itself; choose another name").in_file(path.display())
        );
    }
    let space = place.to_space_file(if is_remote(url) { url.clone() } else { relative(url, path)? });
    let text = serde_json::to_string_pretty(&space).expect("a space file is plain data") + "\n";
    replace_keeping_backup(path, &text)
}

/// How a file at `path` names the capture at `url`.
pub(super) fn relative(url: &str, path: &Path) -> Result<String> {
    let failed = |error: std::io::Error| unwritable(path, error);
    // Only folders are resolved, so that a capture that is a link keeps its own name.
    let capture = Path::new(url)
        .file_name()
        .map(|name| fs::canonicalize(folder_of(Path::new(url))).map(|folder| folder.join(name)));
    let capture = capture.unwrap_or_else(|| fs::canonicalize(url)).map_err(failed)?;
    let relative =
        pathdiff::diff_paths(&capture, fs::canonicalize(folder_of(path)).map_err(failed)?).unwrap_or(capture);
    Ok(relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}
