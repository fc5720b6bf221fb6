//! [`LogReader`], the trait through which verification and playback read a stored log.

use enfilade_messages::Result;
use enfilade_messages::log::{Header, Record};

use super::Decoder;

/// A stored log.
pub trait LogReader: Send {
    /// The log's name, for error messages.
    fn name(&self) -> String;

    /// The versions and settings that the log was recorded with.
    fn header(&self) -> &Header;

    /// The decoder of the values in the records.
    fn decoder(&self) -> Decoder;

    /// The blocks from the one at this offset, or else from the first. The iterator ends after the first error.
    fn blocks(&self, offset: Option<u64>) -> Result<StoredBlocks>;

    /// Puts back the passwords and queries that were withheld from a record's URLs. Fails if any is not known.
    fn restore_secrets(&self, record: &mut Record) -> Result<()>;

    /// The records of [`Self::blocks`].
    fn records_from(&self, offset: Option<u64>) -> Result<Box<dyn Iterator<Item = Result<Record>> + Send>> {
        Ok(Box::new(self.blocks(offset)?.flat_map(|block| match block {
            Ok(block) => Vec::from_iter(block.records.into_iter().map(Ok)),
            Err(problem) => vec![Err(problem)],
        })))
    }
}

/// A log's blocks, in order.
pub type StoredBlocks = Box<dyn Iterator<Item = Result<StoredBlock>> + Send>;

/// One block of a stored log.
pub struct StoredBlock {
    /// Where the block is in the log.
    pub offset: u64,
    /// The block's records, in order.
    pub records: Vec<Record>,
}
