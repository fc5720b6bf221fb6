//! Writes a whole capture as one SOG, in a zip.

use std::io::{self, Cursor, Write};

use enfilade_assets::format::{Batch, Header};
use enfilade_messages::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Description, Precision, Tally};
use crate::write::{Damage, Encoder};

pub(in crate::write) struct Bundle {
    description: Description,
    splats: Batch,
}

impl Bundle {
    /// An encoder with room for `count` splats.
    pub(in crate::write) fn new(header: &Header, count: usize) -> Result<Self> {
        let description = Description { filter: header.filter, comments: header.hints.as_comments(), is_merged: false };
        Ok(Self { description, splats: Batch::with_capacity(header.sh_degree, count)? })
    }
}

impl Encoder for Bundle {
    fn write(&mut self, batch: &Batch, _out: &mut dyn Write) -> io::Result<()> {
        self.splats.append(batch);
        Ok(())
    }

    fn damage(&self) -> Vec<Damage> {
        let mut tally = Tally::default();
        tally.add(&self.splats);
        tally.damage()
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let all = 0..self.splats.splats().len();
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for (name, bytes) in super::encode(&self.splats, &[all], &Precision::FULL, &self.description) {
            zip.start_file(name, stored)?;
            zip.write_all(&bytes)?;
        }
        out.write_all(zip.finish()?.get_ref())
    }
}
