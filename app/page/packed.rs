//! Adds the page to a folder that `pack` has written a world into.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files, resolve};
use enfilade_authoring::PackedSite;
use enfilade_core::{InlineRuntime, Options};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::{Command, FrameReport};
use enfilade_messages::definition::Target;
use enfilade_messages::settings::Rules;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};

use super::html::PageContents;
use super::{CLIENT_FILES, poster};
use crate::app_context::{AppContext, ME};
use crate::output::{unwritable, warn, write_in_folder};

/// The names that the page may have. The second is for when the first is somebody else's.
const PAGE_NAMES: [&str; 2] = ["index.html", "enfilade.html"];
/// If the first space needs more than this, a phone may want a lighter level of it, and so nothing is preloaded.
const MAX_PRELOAD_BYTES: u64 = 6 << 20;

/// Writes the page, the client and a poster beside `world.json`, and returns the page's name.
pub(crate) fn write_packed_page(
    app_context: &AppContext,
    folder: &Path,
    base_url: Option<&str>,
) -> Result<&'static str> {
    let write = |name: &str, contents: &[u8]| {
        let path = folder.join(name);
        write_in_folder(&path, |out| out.write_all(contents).map_err(|error| unwritable(&path, error)))
    };
    let name = free_page_name(folder)?;
    let library = &app_context.library;
    let rules = app_context.settings.rules();
    let target = Target::new(folder.join("world.json").to_string_lossy());
    let atlas = library.atlas(&target)?;
    let mut spaces = atlas.layers().iter().flat_map(|layer| library.space_def(&atlas.map_of(layer)));
    let has_scripts = spaces.any(|space_def| space_def.object_defs.has_scripts_or_props());
    let poster = first_snapshot(library, rules, &target).and_then(|it| poster::draw(&it, library, rules.visitor));
    match &poster {
        Ok(jpeg) => write(poster::PATH, jpeg)?,
        Err(problem) => {
            // An older poster may show what has since been erased.
            _ = fs::remove_file(folder.join(poster::PATH));
            warn([&Problem::new(Code::Degraded, format!("the page has no poster: {}", problem.message))]);
        }
    }
    // A file is written after those that it names, so that a folder which is being served is whole at every moment.
    for (path, contents) in CLIENT_FILES.iter().rev() {
        write(path, contents)?;
    }
    let preloads = &first_files(library, rules, &atlas).unwrap_or_default();
    let contents = PageContents {
        title: &atlas.name,
        is_shared: false,
        has_poster: poster.is_ok(),
        has_scripts,
        base_url,
        preloads,
    };
    write(name, sealed(&contents.to_html()).as_bytes())?;
    remove_older_clients(folder)?;
    Ok(name)
}

/// The page with a last line that has its hash, by which a later `pack` knows that nobody has changed it.
fn sealed(html: &str) -> String {
    let hash = blake3::hash(html.replace("\r\n", "\n").as_bytes()).to_hex();
    format!(
        "{html}<!-- `enfilade pack` wrote this page, and will not replace it once it is edited. {} -->\n",
        &hash[..16]
    )
}

fn is_sealed(page: &str) -> bool {
    let page = page.replace("\r\n", "\n");
    page.rfind("<!--").is_some_and(|seal| sealed(&page[..seal]) == page)
}

/// The first of the page's names that no file has, or that only an earlier `pack` has written.
fn free_page_name(folder: &Path) -> Result<&'static str> {
    let is_free = |name: &&str| {
        let path = folder.join(name);
        !path.is_symlink() && (!path.exists() || fs::read_to_string(path).is_ok_and(|page| is_sealed(&page)))
    };
    let taken = || unwritable(&folder.join(PAGE_NAMES[1]), "it and index.html are not as `pack` wrote them; move one");
    PAGE_NAMES.into_iter().find(is_free).ok_or_else(taken)
}

/// Deletes the code of other releases. Their style sheets stay, since a page that has been edited names one.
fn remove_older_clients(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder.join("enfilade")).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_code = PackedSite::is_own(&name) && !name.ends_with(".css");
        if is_code && CLIENT_FILES.iter().all(|(path, _)| !path.ends_with(&name)) {
            fs::remove_file(entry.path()).map_err(|error| unwritable(&entry.path(), error))?;
        }
    }
    Ok(())
}

/// Opens the packed world as a visitor does, with the neighbours that they can see.
fn first_snapshot(library: &Library, rules: Rules, target: &Target) -> Result<Arc<Snapshot>> {
    let mut runtime = InlineRuntime::start(Options::default().with_library(library.clone()).with_rules(rules))?;
    runtime.link().send(Command::Report(FrameReport::default().with_splat_budget(Some(poster::SPLAT_BUDGET))));
    runtime.link().send(Command::Join(ME));
    runtime.open(target.clone())?;
    runtime.step()?;
    Ok(runtime.link().snapshot())
}

/// The files that loading the first space opens, by their paths from the page. The smallest come first, since they are
/// the ones that name the others.
fn first_files(library: &Library, rules: Rules, atlas: &Atlas) -> Result<Vec<String>> {
    let Some(layer) = atlas.layer(&atlas.main) else { return Ok(Vec::new()) };
    let files = Arc::new(NotingFiles { source: library.files.clone(), opened: Mutex::default() });
    let library = library.clone().with_files(files.clone());
    library.load(&library.space_def(&atlas.map_of(layer))?, &rules.visitor, &|_, _| Ok(()))?;

    let mut opened = files.opened.lock().unwrap_or_else(PoisonError::into_inner);
    opened.sort_by_key(|(url, bytes)| (*bytes, url.clone()));
    opened.dedup();
    if opened.iter().map(|(_, bytes)| bytes).sum::<u64>() > MAX_PRELOAD_BYTES {
        return Ok(Vec::new());
    }
    let root = resolve(&atlas.target.url, PackedSite::FOLDER)?;
    let in_site = |(url, _): &(String, u64)| Some(format!("{}{}", PackedSite::FOLDER, url.strip_prefix(&root)?));
    Ok(opened.iter().filter_map(in_site).collect())
}

/// Notes the URL and the size of each file that is opened.
struct NotingFiles {
    source: Arc<dyn Files>,
    opened: Mutex<Vec<(String, u64)>>,
}

impl Files for NotingFiles {
    fn open(&self, url: &str) -> Result<Blob> {
        let file = self.source.open(url)?;
        self.opened.lock().unwrap_or_else(PoisonError::into_inner).push((url.to_owned(), file.size()));
        Ok(file)
    }
}
