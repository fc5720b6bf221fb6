//! `enfilade init FOLDER`: finds the scans in a folder, joins them into a world, and writes its files and a floor plan.

use std::fs;
use std::path::{Path, PathBuf};

use enfilade_assets::source::{extension, stem};
use enfilade_authoring::join::{Correction, GroupDoubt, JoinedScan, JoinedWorld};
use enfilade_explorer::joiner;
use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use serde_json::json;

use super::{Args, display_paths, doubts};
use crate::app_context::AppContext;
use crate::commands::plan;
use crate::headless_renderer::encode_png;
use crate::known_worlds::give_id;
use crate::output::{ProgressBar, folder_of, relative_to_cwd, replace_together, say, unwritable, warn};

/// A folder that has one of these files is itself one capture.
const INDEX_FILES: [&str; 2] = ["meta.json", "lod-meta.json"];
/// How many folders deep a scan is looked for.
const MAX_DEPTH: u8 = 3;
const PLAN_FILE: &str = "plan.png";

fn extensions() -> impl Iterator<Item = &'static str> {
    enfilade_assets::format::extensions().chain(["zip"])
}

/// Whether a path is a folder that is not itself a capture.
pub(super) fn has_scans(path: &Path) -> bool {
    path.is_dir() && !INDEX_FILES.iter().any(|index| path.join(index).is_file())
}

pub(super) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    let corrections = corrections(args)?;
    let folder = Path::new(&args.splat);
    let joiner = joiner(&app_context.library, app_context.settings.visitor);
    let scans = scans_in(folder)?;
    let world = args.output.clone().unwrap_or(folder.join("world.json"));
    fs::create_dir_all(folder_of(&world)).map_err(|error| unwritable(&world, error))?;
    let url = world.to_string_lossy();
    let bar = ProgressBar::new();
    let joined_world = joiner.joined_world(&scans, &url, &corrections, &|done| bar.show("Joining scans", done));
    let joined_world = joined_world.map_err(|problem| problem.in_file(&args.splat))?;
    drop(bar);
    give_id(&joiner.library, &joiner.drafts, &url)?;
    warn(&joined_world.notes);
    warn(&Vec::from_iter(joined_world.doubts.iter().map(GroupDoubt::note)));

    // The plan is drawn from the drafts in memory, so that it can be written together with them.
    let plan_path = world.with_file_name(PLAN_FILE);
    let drafted = app_context.with_library(joiner.library.clone());
    let (picture, _) = plan::draw(&drafted, &Target::new(&*url), None, plan::DEFAULT_SIDE)?;
    let plan_png = encode_png(&picture);
    let texts = joiner.drafts.texts();
    let files = texts.iter().map(|(url, text)| (Path::new(url), text.as_bytes())).chain([(&*plan_path, &*plan_png)]);
    let backups = replace_together(&Vec::from_iter(files), |_| true)?;
    if args.json {
        let describe = |GroupDoubt { scan, doubt }: &GroupDoubt| {
            let mut described = doubts::to_json(doubt);
            described["scan"] = json!(scan);
            described
        };
        let doubts = Vec::from_iter(joined_world.doubts.iter().map(describe));
        return say(json!({ "file": url, "backups": display_paths(backups), "doubts": doubts }));
    }
    report(&joined_world).iter().try_for_each(say)?;
    for backup in backups {
        say(format_args!(
            "kept the old file as {}; none of its edits is in the new one",
            relative_to_cwd(&backup).display()
        ))?;
    }
    say(format_args!("wrote {url}, a space file for each scan, and {}", plan_path.display()))
}

/// Turns `--metric`, `--scan`, `--up` and `--scale` into corrections of single scans.
fn corrections(args: &Args) -> Result<Vec<Correction>> {
    let overrides = args.corrections.of("").overrides;
    if overrides.spawn.is_some() {
        return Err(Problem::new(Code::Usage, "--spawn is for one capture, and not for a folder"));
    } else if overrides.antialiased {
        let message = "--antialiased is for one capture; first mark each scan with `enfilade convert --antialiased`";
        return Err(Problem::new(Code::Usage, message));
    } else if args.scan.is_some() == (overrides == Overrides::default()) {
        let message = "for a folder, --scan names the scan that --up or --scale describes, so each needs the other; see --metric too";
        return Err(Problem::new(Code::Usage, message));
    }
    let in_metres = Overrides::default().with_scale(Some(1.0));
    let metric = args.metric.clone().map(|scan| Correction { scan, overrides: in_metres });
    let described = args.scan.clone().map(|scan| Correction { scan, overrides });
    Ok(metric.into_iter().chain(described).collect())
}

/// Lists the name and the path of each scan in a folder, sorted by name. A subfolder counts as a scan if it has just
/// one capture, which a trainer may leave some folders down.
fn scans_in(folder: &Path) -> Result<Vec<(String, String)>> {
    fs::read_dir(folder)
        .map_err(|error| Problem::new(Code::Unreadable, error.to_string()).in_file(folder.display()))?;
    let mut scans = Vec::new();
    for entry in entries(folder) {
        let url = entry.to_string_lossy();
        let is_folder = entry.is_dir();
        let name =
            if is_folder { entry.file_name().unwrap_or_default().to_string_lossy().into_owned() } else { stem(&url) };
        match &captures_at(&entry, MAX_DEPTH)[..] {
            [] => {}
            [one] => scans.push((name, one.to_string_lossy().into_owned())),
            several => {
                let message =
                    format!("it is left out, since it has {} captures; move the one to use out of it", several.len());
                warn([&Problem::new(Code::NotACapture, message).in_file(url).into_warning()]);
            }
        }
    }
    scans.sort_by_key(|(name, url)| (name.to_lowercase(), url.clone()));
    if scans.is_empty() {
        let message = format!("it has no scans: no name in it ends in .{}", Vec::from_iter(extensions()).join(", ."));
        return Err(Problem::new(Code::Empty, message).in_file(folder.display()));
    }
    Ok(scans)
}

/// Finds the captures at a path, or up to `depth` folders under it. The folder of another world is skipped.
fn captures_at(path: &Path, depth: u8) -> Vec<PathBuf> {
    if !has_scans(path) {
        let is_capture = path.is_dir() || extensions().any(|known| known == extension(&path.to_string_lossy()));
        return if is_capture { vec![path.to_owned()] } else { Vec::new() };
    }
    if depth == 0 || path.join("world.json").is_file() {
        return Vec::new();
    }
    entries(path).flat_map(|entry| captures_at(&entry, depth - 1)).collect()
}

/// Lists a folder without its hidden files, which include the `._` files that a Mac leaves on other disks.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path())
}

/// The lines that say how each scan was oriented, and which doors and portals join the scans.
fn report(JoinedWorld { rooms, doors, portals, .. }: &JoinedWorld) -> Vec<String> {
    let scan_lines = rooms.iter().map(|JoinedScan { key, transform, scale_from, gain, .. }| {
        let up = (transform.turn().inverse() * DVec3::Y * 100.0).round() / 100.0 + 0.0;
        let scale = transform.scale.per_axis().x;
        let source = if scale_from == key { "by itself".to_owned() } else { format!("to match {scale_from}") };
        let gain =
            if *gain == DVec3::ONE { String::new() } else { format!("; a gain of {gain:.2} evens out the exposure") };
        format!("{key}: up is {up:.2}, and the scale {scale:.3}, {source}{gain}")
    });
    let door_lines = doors.iter().map(|([a, b], fit)| {
        let share = 100.0 * fit.overlap[0].max(fit.overlap[1]);
        format!("a door joins {a} and {b}, which overlap by {share:.0}% (confidence {:.2})", fit.confidence)
    });
    let portal_lines =
        portals.iter().map(|key| format!("a portal leads from {} to {key}, for want of a way on foot", rooms[0].key));
    scan_lines.chain(door_lines).chain(portal_lines).collect()
}
