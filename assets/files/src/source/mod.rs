//! Abstracts where bytes come from. Decoders read a [`Blob`] range by range, and ask [`Files`] for its siblings.

mod archive;
mod blob;
mod disk;
mod fallbacks;
mod signatures;
mod url;

pub use blob::{Blob, ReadAt};
pub use disk::Disk;
#[doc(hidden)]
pub use disk::{files_by_use, set_used};
use enfilade_messages::Result;
pub use signatures::FolderSignatures;

#[doc(hidden)]
pub use self::{
    archive::Archive,
    disk::relative,
    fallbacks::first_of,
    url::{extension, is_folder, is_remote, resolve, sibling, stem, unsigned, world_file_in},
};

/// A callback for a fetch's progress. It is told, several times a second, how many bytes have come and, if known, how
/// many there are. An error from it ends the fetch.
pub type Watcher<'a> = &'a dyn Fn(u64, Option<u64>) -> Result<()>;

/// What a folder holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// Where the folder was found. Its files are opened, and the folders around it listed, by paths made from this.
    pub folder: String,
    /// The names of its files and folders, in any order.
    pub names: Vec<String>,
}

/// A source of files, such as the disk or the network.
#[doc(alias = "AssetSource")]
pub trait Files: Send + Sync {
    /// Opens the file at `url`. The blob's name is where it was found, which relative URLs in it start from.
    fn open(&self, url: &str) -> Result<Blob>;

    /// Makes one attempt at opening the file, for a caller who does its own waiting and retrying.
    fn fetch(&self, url: &str, _watcher: Watcher<'_>) -> Result<Blob> {
        self.open(url)
    }

    /// Says that a file is about to be opened, so that a source may fetch several at once.
    fn expect(&self, _url: &str) {}

    /// Lists a folder, if this source can. A capture's cameras are looked for only in folders that can be listed.
    fn list(&self, _folder: &str) -> Option<Listing> {
        None
    }

    /// Reports that the file at `url` could not be decoded, so that the source can invalidate its copy. Returns whether
    /// the download may have been cut short, in which case it is worth trying again at once.
    fn doubt(&self, _url: &str) -> bool {
        false
    }

    /// Reports that a world is being opened, so that the source revalidates whatever it fetched for an earlier one.
    fn renew(&self) {}

    /// The signatures of whole folders that this source opens files with. They are kept beside a log, for its replay. A
    /// source that wraps another returns that one's.
    fn folder_signatures(&self) -> Option<FolderSignatures> {
        None
    }
}
