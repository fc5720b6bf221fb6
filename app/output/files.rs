//! Helpers that write files atomically, make backups and resolve the paths of outputs.

use std::fmt::Display;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use enfilade_authoring::draft::Texts;
use enfilade_messages::{Code, Problem, Result};

use super::PendingFile;

pub(crate) fn unwritable(path: &Path, error: impl Display) -> Problem {
    Problem::new(Code::Unwritable, format!("it cannot be written: {error}")).in_file(path.display())
}

/// The folder that a file is in, or is to be in.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a file that the user has named. A failure leaves what was there before, and an input is backed up.
pub(crate) fn write_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut file = PendingFile::create(path)?;
    let value = write(&mut file)?;
    file.finish().map(|()| value)
}

/// Writes a new version of a file, with no backup. Its folder need not exist yet.
pub(crate) fn write_in_folder(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder_of(path)).map_err(|error| unwritable(path, error))?;
    let mut file = PendingFile::create(path)?;
    write(&mut file)?;
    PendingFile::replace_together(vec![file])
}

/// Writes a file as [`write_in_folder`] does, but so that only its owner can read it.
pub(crate) fn write_private(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder_of(path)).map_err(|error| unwritable(path, error))?;
    let mut file = PendingFile::create(path)?;
    #[cfg(unix)]
    {
        let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o600);
        file.handle()?.set_permissions(owner_only).map_err(|error| unwritable(path, error))?;
    }
    write(&mut file)?;
    PendingFile::replace_together(vec![file])
}

/// Writes files that belong together. None takes its place until all are on the disk. An old file that `needs_backup`
/// and differs from the new one is copied first. Returns the paths of those copies.
pub(crate) fn replace_together(files: &[(&Path, &[u8])], needs_backup: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut ready = Vec::new();
    for &(path, bytes) in files {
        let mut file = PendingFile::create(path)?;
        file.write_all(bytes).map_err(|error| unwritable(path, error))?;
        ready.push(file);
    }
    let differs = |path: &Path, new: &[u8]| fs::read(path).is_ok_and(|old| !old.is_empty() && old != new);
    let to_back_up = files.iter().filter(|(path, new)| needs_backup(path) && differs(path, new));
    let backups = to_back_up.map(|(path, _)| back_up(path)).collect::<Result<_>>()?;
    PendingFile::replace_together(ready).map(|()| backups)
}

/// Writes drafted texts as [`replace_together`] does.
pub(crate) fn write_texts(texts: &Texts, needs_backup: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    replace_together(&Vec::from_iter(texts.iter().map(|(url, text)| (Path::new(url), text.as_bytes()))), needs_backup)
}

/// Replaces one file that a user may have edited by hand. Returns the path of its backup, if one was made.
pub(crate) fn replace_keeping_backup(path: &Path, text: &str) -> Result<Option<PathBuf>> {
    Ok(replace_together(&[(path, text.as_bytes())], |_| true)?.pop())
}

/// Copies a file to the first free name of the form `NAME.N.bak`, and returns that path.
pub(crate) fn back_up(path: &Path) -> Result<PathBuf> {
    let backup = (1..).map(|number| path.with_added_extension(format!("{number}.bak"))).find(|backup| !backup.exists());
    let backup = backup.unwrap_or_default();
    fs::copy(path, &backup).map(|_| backup).map_err(|error| unwritable(path, error))
}

/// Whether two paths name one file, which need not exist yet.
pub(crate) fn is_same_output(one: &Path, other: &Path) -> bool {
    let canonical = |path: &Path| {
        let path = resolve_links(path);
        Some(folder_of(&path).canonicalize().ok()?.join(path.file_name()?))
    };
    // A device or a pipe can take several outputs.
    let is_device = one.exists() && !one.is_file();
    !is_device && canonical(one).is_some_and(|one| Some(one) == canonical(other))
}

/// Makes a path relative to the current folder, if it is under that folder.
pub(crate) fn relative_to_cwd(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// Follows a path's symbolic links, even to a file that does not exist yet.
pub(crate) fn resolve_links(path: &Path) -> PathBuf {
    const MAX_LINKS: usize = 40;
    let targets =
        std::iter::successors(Some(path.to_owned()), |link| Some(folder_of(link).join(link.read_link().ok()?)));
    path.canonicalize().ok().or_else(|| targets.take(MAX_LINKS).last()).unwrap_or_default()
}
