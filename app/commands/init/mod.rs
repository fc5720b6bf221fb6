//! `enfilade init`: writes a space file for one capture, with its detected up, scale and spawn. For a folder of scans,
//! see [`folder`].

mod doubts;
mod folder;

use std::fs;
use std::path::{Path, PathBuf};

use enfilade_assets::source::{is_remote, relative};
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem, Result};
use serde_json::json;

use crate::app_context::AppContext;
use crate::cli::Corrections;
use crate::output::{folder_of, relative_to_cwd, replace_keeping_backup, say};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder of scans, or one splat file
    #[arg(value_name = "FOLDER|SPLAT")]
    splat: String,
    /// The world file or space file to write. One that is already there is kept, as a numbered backup [default: beside the scans]
    #[arg(short, long, value_name = "FILE.json")]
    output: Option<PathBuf>,
    /// The scan of that folder which is in metres [default: the likeliest]
    #[arg(long, value_name = "SCAN")]
    metric: Option<String>,
    /// The scan of that folder which --up and --scale describe. Those that are joined to it follow
    #[arg(long, value_name = "SCAN")]
    scan: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    if folder::has_scans(Path::new(&args.splat)) {
        return folder::run(app_context, args);
    } else if args.metric.is_some() || args.scan.is_some() {
        return Err(Problem::new(
            Code::Usage,
            "--metric and --scan are for a folder of scans; give one capture a --scale",
        ));
    } else if app_context.library.atlas(&args.corrections.of(&args.splat))?.layers()[0].map != args.splat {
        return Err(Problem::new(Code::NotACapture, "it is a world already; name a splat file").in_file(&args.splat));
    }
    let place = app_context.load(&args.corrections.of(&args.splat), None)?;
    let path = args.output.clone().unwrap_or_else(|| default_path(&place));
    let backup = save(&place, &path)?;
    if args.json {
        let doubts = Vec::from_iter(place.doubts.iter().map(doubts::to_json));
        return say(json!({ "file": path.to_string_lossy(), "backups": display_paths(backup), "doubts": doubts }));
    }
    if let Some(backup) = backup {
        say(format_args!("kept the old file as {}", backup.display()))?;
    }
    say(format_args!("wrote {}", path.display()))
}

fn display_paths(paths: impl IntoIterator<Item = PathBuf>) -> Vec<String> {
    paths.into_iter().map(|path| relative_to_cwd(&path).display().to_string()).collect()
}

/// The default path of a capture's space file: beside the capture, or in the current folder if the capture is remote.
pub(crate) fn default_path(place: &Place) -> PathBuf {
    let url = &place.space_def.target.url;
    folder_of(Path::new(if is_remote(url) { "" } else { url })).join(format!("{}.json", place.space_def.id))
}

/// Writes the space file of a bare capture. Returns the path of the backup, if a different file had that name.
pub(crate) fn save(place: &Place, path: &Path) -> Result<Option<PathBuf>> {
    let url = &place.space_def.target.url;
    if !place.space_def.bare {
        return Err(Problem::new(Code::NotACapture, "it is a space already; name a splat file").in_file(url));
    }
    if fs::canonicalize(path).is_ok_and(|path| fs::canonicalize(url).is_ok_and(|capture| capture == path)) {
        return Err(
            Problem::new(Code::Usage, "that is the capture itself; choose another name").in_file(path.display())
        );
    }
    let space = place.to_space_file(relative(url, path)?);
    let text = serde_json::to_string_pretty(&space).expect("a space file is plain data") + "\n";
    replace_keeping_backup(path, &text)
}
