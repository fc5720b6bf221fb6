//! Writes files so that each is either whole or untouched.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use enfilade_assets::draft::Texts;
use enfilade_messages::{Code, Problem, Result};
use tempfile::NamedTempFile;

pub(crate) fn unwritable(path: &Path, error: impl Display) -> Problem {
    Problem::new(Code::Unwritable, format!("it cannot be written: {error}")).in_file(path.display())
}

/// The folder that a file is in, or is to be in.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a file under another name and then renames it, so that a failure leaves what was there before.
pub(crate) fn write_file<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let (understudy, value) = write_beside(path, write)?;
    understudy.persist(path).map(|_| value).map_err(|error| unwritable(path, error))
}

/// [Writes](write_file) a file whose folder may not exist yet.
pub(crate) fn write_in_folder(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder_of(path)).map_err(|error| unwritable(path, error))?;
    write_file(&followed(path), write)
}

/// Writes files that belong together. None takes its place until all are on the disk. Of those that `is_precious`, any old one
/// that differs is first copied; this returns where to.
pub(crate) fn replace_together(files: &[(&Path, &[u8])], is_precious: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let prepare = |&(path, bytes): &(&Path, &[u8])| {
        let (path, failed) = (followed(path), |error| unwritable(path, error));
        let permissions = fs::metadata(&path).ok().map(|old| old.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(unwritable(&path, "it is read-only"));
        }
        let (understudy, ()) = write_beside(&path, |out| out.write_all(bytes).map_err(failed))?;
        let file = understudy.as_file();
        permissions.map_or(Ok(()), |old| file.set_permissions(old)).and_then(|()| file.sync_all()).map_err(failed)?;
        Ok((understudy, path))
    };
    let ready = files.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let differs = |path: &Path, new: &[u8]| fs::read(path).is_ok_and(|old| !old.is_empty() && old != new);
    let precious = files.iter().filter(|(path, new)| is_precious(path) && differs(path, new));
    let backups = precious.map(|(path, _)| back_up(path)).collect::<Result<_>>()?;
    for (understudy, path) in ready {
        understudy.persist(&path).map_err(|error| unwritable(&path, error))?;
    }
    Ok(backups)
}

/// The same for drafts.
pub(crate) fn write_texts(texts: &Texts, is_precious: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    replace_together(&Vec::from_iter(texts.iter().map(|(url, text)| (Path::new(url), text.as_bytes()))), is_precious)
}

/// The same for one file that a user may have typed in.
pub(crate) fn replace_keeping_backup(path: &Path, text: &str) -> Result<Option<PathBuf>> {
    Ok(replace_together(&[(path, text.as_bytes())], |_| true)?.pop())
}

/// Copies a file to a name that no other has, and returns that.
pub(crate) fn back_up(path: &Path) -> Result<PathBuf> {
    let backup = (1..).map(|number| path.with_added_extension(format!("{number}.bak"))).find(|backup| !backup.exists());
    let backup = backup.unwrap_or_default();
    fs::copy(path, &backup).map(|_| backup).map_err(|error| unwritable(path, error))
}

/// A path as it would be typed in the current folder, if it is under that.
pub(crate) fn from_here(path: &Path) -> &Path {
    std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}

/// A link, as into a repository of dotfiles, stays one.
fn followed(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.to_owned())
}

fn write_beside<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<(NamedTempFile, T)> {
    if path.exists() && !path.is_file() {
        return Err(unwritable(path, "it is a folder or a device"));
    }
    // Made by us, not by tempfile, so that it has the usual permissions.
    let understudy = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path));
    let mut out = BufWriter::new(understudy.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => unwritable(path, "its folder does not exist"),
        kind => unwritable(path, kind),
    })?);
    let value = write(&mut out)?;
    Ok((out.into_inner().map_err(|error| unwritable(path, error))?, value))
}
