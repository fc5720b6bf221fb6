//! [`Log`], the public reader of a log's file, with which a recorded run is verified or played back.

use std::path::{Path, PathBuf};

use enfilade_assets::Library;
use enfilade_core::Options;
use enfilade_core::journal::{Decoder, LogReader, Playback, Replay, StoredBlocks, verify};
use enfilade_messages::log::{Header, Record};
use enfilade_messages::{Code, Problem, Result};

use super::file::{Blocks, read_header};
use super::secrets::Secrets;

/// A log on disk, which can be [verified](Self::verify) or [played](Self::play). A log that was cut short is read up to
/// its last whole block.
#[derive(Clone, Debug)]
pub struct Log {
    /// The versions and settings that the log was recorded with.
    #[doc(hidden)]
    pub header: Header,
    path: PathBuf,
    /// The byte offset of the first block of records.
    start: u64,
    secrets: Secrets,
}

impl Log {
    /// Opens a log, and reads its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (header, start) = read_header(path)?;
        Ok(Self { header, path: path.to_owned(), start, secrets: Secrets::read(path) })
    }

    /// Runs the log again, on this thread, through tick `until` or to its end. Of the options, only the `library`, the
    /// `crew` and the `repertoire` are used, and they should be as they were in the recorded run. A panic that the log
    /// recorded happens again.
    ///
    /// Fails if the log is damaged or is of another simulation version, or if an asset is missing or has changed.
    pub fn verify(&self, options: &Options, until: Option<u64>) -> Result<Replay> {
        self.restore_signatures(&options.library);
        verify(self, options, until)
    }

    /// Reads the log through once, to find its checkpoints and events. Places are loaded from `library` as they are
    /// needed. This works for a log of any simulation version, and for a damaged log as far as the damage.
    pub fn play(&self, library: &Library) -> Result<Playback> {
        self.restore_signatures(library);
        Playback::new(Box::new(self.clone()), library)
    }

    /// The log's records, in order, with no password or signature in any URL. The iterator ends after the first error.
    #[doc(hidden)]
    pub fn records(&self) -> Result<Box<dyn Iterator<Item = Result<Record>> + Send>> {
        self.records_from(None)
    }

    /// Lets a library open the files that the recorded run opened with the signature of their folder.
    fn restore_signatures(&self, library: &Library) {
        if let Some(signatures) = library.files.folder_signatures() {
            self.secrets.restore_signatures(&signatures);
        }
    }
}

impl LogReader for Log {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn header(&self) -> &Header {
        &self.header
    }

    fn decoder(&self) -> Decoder {
        Decoder::instantiate()
    }

    fn blocks(&self, offset: Option<u64>) -> Result<StoredBlocks> {
        Ok(Box::new(Blocks::open(&self.path, offset.unwrap_or(self.start))?))
    }

    fn restore_secrets(&self, record: &mut Record) -> Result<()> {
        if self.secrets.restore(record) {
            return Ok(());
        }
        let secrets = Secrets::path_for(&self.path);
        let message = format!("the passwords and queries of its URLs are needed, and are not in {}", secrets.display());
        Err(Problem::new(Code::BadLog, message).in_file(self.path.display()))
    }
}
