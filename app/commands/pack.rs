//! `enfilade pack`: writes a world as a folder that any static web host can serve.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use enfilade_authoring::{PackedSite, PublishRules, WorldSource};
use enfilade_messages::definition::Target;
use enfilade_messages::{Code, Problem, Result};
use url::Url;

use crate::app_context::AppContext;
use crate::cli::{AllowedFolders, Corrections};
use crate::output::{PendingFile, ProgressBar, say, unwritable, warn, write_in_folder};
use crate::page;

/// The file that lists what `pack` has written in its folder. Nothing else is ever deleted from there.
const LIST_FILE: &str = "packed.txt";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// The folder to write, which has no world.json unless it was packed before
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// The address that the folder will have, such as https://tours.example/abbey/, for a link's preview picture
    #[arg(long, value_name = "URL", value_parser = folder_url)]
    base_url: Option<Url>,
    #[command(flatten)]
    allowed: AllowedFolders,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    let world_file = args.output.join("world.json");
    let files_folder = args.output.join(PackedSite::FOLDER);
    let target = args.corrections.of(&args.target);
    refuse_to_overwrite(app_context, &target, &world_file)?;
    let components = app_context.extensions.repertoire.starters().map(|(name, _)| name.to_owned()).collect();
    let rules = PublishRules { allowed_folders: args.allowed.folders()?, components };
    app_context.library.atlas(&target)?;
    fs::create_dir_all(&args.output).map_err(|error| unwritable(&args.output, error))?;
    // This file is never finished. Its lock keeps a second `pack` out of the folder.
    let _lock = PendingFile::create(&args.output.join("pack"))
        .map_err(|problem| problem.with_file(args.output.display().to_string()))?;
    let mut names = BTreeSet::new();
    let mut bytes = 0;
    let mut space_texts = String::new();
    let bar = ProgressBar::new();
    let mut written = BTreeSet::from_iter(
        fs::read_to_string(files_folder.join(LIST_FILE)).unwrap_or_default().lines().map(str::to_owned),
    );
    let mut sink = |name: &str, contents: &[u8]| {
        if names.insert(PathBuf::from(name)) {
            bytes += contents.len();
            if name.ends_with(".json") {
                space_texts.push_str(&String::from_utf8_lossy(contents));
            }
        }
        // An entry is listed before it is written, so that a later run can remove what an interrupted one left.
        if written.insert(name.split('/').next().unwrap_or(name).to_owned()) {
            write_list(&files_folder, &written)?;
        }
        write_bytes(&files_folder.join(name), contents)
    };
    let progress = |stage, done| bar.show_stage(stage, done);
    let PackedSite { world, notes } =
        PackedSite::new(&app_context.library, &target, &rules, &app_context.settings.visitor, &mut sink, &progress)?;
    drop(bar);
    warn(&notes);
    app_context.warn_of_folder_signatures(|folder| world.contains(folder) || space_texts.contains(folder));
    // The world file is written after all that it names, so that a folder which is being served is whole at every
    // moment.
    write_bytes(&world_file, world.as_bytes())?;
    remove_stale(&files_folder, written, &names)?;
    let count = names.len() + 1;
    let megabytes = (bytes + world.len()) as f64 / 1e6;
    say(format_args!("wrote {count} files, {megabytes:.1} MB in all, to {}", args.output.display()))?;
    add_page(app_context, args)
}

fn add_page(app_context: &AppContext, Args { output, base_url, .. }: &Args) -> Result<()> {
    if !page::has_client() {
        return say(page::NO_CLIENT);
    }
    let name = page::write_packed_page(app_context, output, base_url.as_ref().map(Url::as_str))?;
    if name != "index.html" {
        say("index.html is not as `pack` wrote it, and has been left alone")?;
    }
    say(format_args!("the page is {}; put the folder on any web host", output.join(name).display()))?;
    if base_url.as_ref().is_some_and(|url| url.scheme() == "http" && url.host_str() != Some("localhost")) {
        say(page::NO_WEBGPU)?;
    }
    Ok(())
}

/// Reads the address of a folder, however it was typed: with no scheme, with no last slash, or as that of its page.
fn folder_url(typed: &str) -> Result<Url, String> {
    let typed = typed.trim();
    let whole = if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
    let mut url = Url::parse(&whole).map_err(|error| error.to_string())?;
    let is_plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
    if !matches!(url.scheme(), "http" | "https") || !is_plain {
        return Err("expected an address such as https://tours.example/abbey/, with no password or query".to_owned());
    }
    url.set_fragment(None);
    url.set_path(&format!("{}/", url.path().trim_end_matches("/index.html").trim_end_matches('/')));
    Ok(url)
}

/// Fails if the output folder has a world file that `pack` did not write, or that is the one being packed.
fn refuse_to_overwrite(app_context: &AppContext, target: &Target, world_file: &Path) -> Result<()> {
    let Ok(existing) = world_file.canonicalize() else { return Ok(()) };
    let is_hashed = |map: &str| PackedSite::is_own(&Path::new(map).file_name().unwrap_or_default().to_string_lossy());
    let old = app_context.library.atlas(&Target::new(world_file.to_string_lossy()));
    let is_packed = old.is_ok_and(|atlas| atlas.layers().iter().all(|layer| is_hashed(&layer.map)));
    let is_source = Path::new(&WorldSource::open(&app_context.library, target)?.url)
        .canonicalize()
        .is_ok_and(|source| source == existing);
    if is_source || !is_packed {
        let message = "it is the world being packed, or one that `pack` did not write; name another folder";
        return Err(Problem::new(Code::Unwritable, message).in_file(world_file.display()));
    }
    Ok(())
}

fn write_bytes(path: &Path, contents: &[u8]) -> Result<()> {
    write_in_folder(path, |out| out.write_all(contents).map_err(|error| unwritable(path, error)))
}

fn write_list(files_folder: &Path, names: &BTreeSet<String>) -> Result<()> {
    write_bytes(
        &files_folder.join(LIST_FILE),
        String::from_iter(names.iter().map(|name| format!("{name}\n"))).as_bytes(),
    )
}

/// Removes what was `written` before and is needed no more, since it may have splats that have now been erased.
fn remove_stale(files_folder: &Path, mut written: BTreeSet<String>, needed: &BTreeSet<PathBuf>) -> Result<()> {
    let stale = BTreeSet::from_iter(written.extract_if(.., |name| !needed.iter().any(|file| file.starts_with(name))));
    let entries = fs::read_dir(files_folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| stale.contains(&*entry.file_name().to_string_lossy())) {
        let path = entry.path();
        let removed = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.map_err(|error| unwritable(&path, error))?;
    }
    write_list(files_folder, &written)
}
