//! Atomic writes: a file is written under a temporary name, and is renamed into place only once it is whole.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use enfilade_messages::Result;

use super::commit::Commit;
use super::files::{back_up, folder_of, resolve_links, unwritable};
use super::{inputs, interrupt};

/// An output that is not yet in its place. Dropping it, or Ctrl+C, leaves whatever was there before.
pub(crate) struct PendingFile {
    /// The path as it was given, for messages.
    name: PathBuf,
    /// The path with its symbolic links followed, so that the rename replaces a link's target and not the link.
    path: PathBuf,
    /// The temporary path. Every writer of one output uses the same temporary path, so its lock keeps a second writer
    /// out.
    partial: PathBuf,
    file: BufWriter<File>,
    /// Whether the partial file has been renamed or left to a [`Commit`], and so must not be deleted on drop.
    is_released: bool,
    /// Whether the output is a device or a pipe, which is written to directly.
    is_stream: bool,
}

impl PendingFile {
    /// Begins a file, which will have the permissions of any that it replaces.
    pub(crate) fn create(name: &Path) -> Result<Self> {
        let path = resolve_links(name);
        let old = fs::metadata(&path).ok();
        if name.is_dir() {
            return Err(unwritable(name, "it is a folder"));
        }
        if is_stream(name) {
            let file =
                BufWriter::new(File::options().append(true).open(name).map_err(|error| unwritable(name, error))?);
            let partial = PathBuf::new();
            return Ok(Self { name: name.to_owned(), path, partial, file, is_released: true, is_stream: true });
        }
        // A log is locked while it is recorded.
        if File::open(&path).is_ok_and(|old| matches!(old.try_lock_shared(), Err(TryLockError::WouldBlock))) {
            return Err(unwritable(name, "it is being written already"));
        }
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(unwritable(name, "it is read-only"));
        }
        let hash = blake3::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
        let partial = folder_of(&path).join(format!(".enfilade-{}.partial", &hash.to_hex()[..16]));

        let mut partials = interrupt::partial_files();
        let file = create_locked(&partial).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => unwritable(name, "its folder does not exist"),
            io::ErrorKind::WouldBlock | io::ErrorKind::AlreadyExists => unwritable(name, "it is being written already"),
            kind => unwritable(name, kind),
        })?;
        partials.insert(partial.clone());
        drop(partials);

        let pending = Self {
            name: name.to_owned(),
            path,
            partial,
            file: BufWriter::new(file),
            is_released: false,
            is_stream: false,
        };
        if let Some(old) = old {
            pending.file.get_ref().set_permissions(old.permissions()).map_err(|error| unwritable(name, error))?;
        }
        Ok(pending)
    }

    pub(crate) fn name(&self) -> &Path {
        &self.name
    }

    /// Opens a second handle to the partial file, for a writer that takes ownership of its file.
    pub(crate) fn handle(&self) -> Result<File> {
        self.file.get_ref().try_clone().map_err(|error| unwritable(&self.name, error))
    }

    /// Renames the file into place. If it replaces one of the command's inputs, that input is backed up first.
    pub(crate) fn finish(self) -> Result<()> {
        if !self.is_stream && inputs::contains(&self.path) {
            let backup = back_up(&self.name)?;
            tracing::warn!("{} was an input, so it is kept as {}", self.name.display(), backup.display());
        }
        Self::replace_together(vec![self])
    }

    /// Renames some files into place. None moves until all are written, and Ctrl+C waits until all have moved. If the
    /// process is killed between two renames, the next command [does the rest](super::commit).
    pub(super) fn replace_together(mut files: Vec<Self>) -> Result<()> {
        let are_several = files.len() > 1;
        for pending in &mut files {
            pending.file.flush().map_err(|error| unwritable(&pending.name, error))?;
            // A power cut must not leave an empty file where there was a whole one.
            if !pending.is_stream && (are_several || pending.path.exists()) {
                pending.file.get_ref().sync_all().map_err(|error| unwritable(&pending.name, error))?;
            }
        }
        files.retain(|pending| !pending.is_stream);
        let mut partials = interrupt::partial_files();
        // A failure to write the list of renames is ignored, so that a user with no state folder can still write files.
        let renames = files.iter().map(|pending| (&*pending.partial, &*pending.path));
        let commit = if are_several { Commit::begin(renames).ok() } else { None };
        let mut outcome = Ok(());
        let mut has_begun = false;
        for pending in &mut files {
            outcome = outcome.and_then(|()| {
                fs::rename(&pending.partial, &pending.path).map_err(|error| unwritable(&pending.name, error))
            });
            // Once one file is in its place, those that cannot follow now are left for the next command.
            has_begun |= outcome.is_ok();
            pending.is_released = outcome.is_ok() || (has_begun && commit.is_some());
            if pending.is_released {
                partials.remove(&pending.partial);
            }
        }
        drop(partials);
        // The list stays on the disk only if some renames were done and others were not.
        if let Some(commit) = commit.filter(|_| outcome.is_ok() || !has_begun) {
            commit.end();
        }
        outcome
    }
}

/// Whether an output is a device or a pipe. Standard output counts even when it is redirected to a file, since
/// replacing that file would lose what is printed.
fn is_stream(name: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|start| name.starts_with(start))
        || fs::metadata(name).is_ok_and(|file| !file.is_file())
}

/// Creates a file and locks it. One that a process left behind when it was killed is no longer locked, and is replaced.
fn create_locked(path: &Path) -> io::Result<File> {
    if let Ok(leftover) = File::open(path) {
        leftover.try_lock_shared()?;
        fs::remove_file(path)?;
    }
    let file = File::create_new(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::ErrorKind::WouldBlock.into()),
        // A file system with no locks can still be written to.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

impl Write for PendingFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for PendingFile {
    fn drop(&mut self) {
        if !self.is_released {
            let mut partials = interrupt::partial_files();
            _ = fs::remove_file(&self.partial);
            partials.remove(&self.partial);
        }
    }
}
