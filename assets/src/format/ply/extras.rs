//! What a PLY file holds besides its splats, which only another PLY file can keep.

use std::ops::Range;

use enfilade_messages::Result;

use super::other_elements::OtherElements;
use super::table::{Column, Table};
use crate::format::Batch;

/// The comments, the other columns and the other elements of a PLY file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    /// Its `comment` and `obj_info` lines, byte for byte.
    pub lines: Vec<Vec<u8>>,
    /// The type and the name of each vertex property that is no part of a splat. Lists come last.
    pub properties: Vec<(String, String)>,
    /// Its elements other than the splats', if it has any.
    pub elements: Option<OtherElements>,
}

/// The columns of a table that are no part of a splat.
pub(super) struct ExtraColumns(Vec<(String, Column)>);

impl ExtraColumns {
    /// The columns of a table, less those of a splat and those that `also_used` names.
    pub(super) fn of(table: &Table, also_used: &[&str]) -> Self {
        let is_extra = |(name, _): &&(String, Column)| {
            let name = name.strip_prefix("scalar_").unwrap_or(name);
            let is_numbered = |stem| name.strip_prefix(stem).is_some_and(|number| number.parse::<u8>().is_ok());
            !(["x", "y", "z", "opacity", "opacity_linear"].contains(&name)
                || ["f_dc_", "f_rest_", "scale_", "rot_"].into_iter().any(is_numbered)
                || also_used.contains(&name))
        };
        Self(table.columns().iter().filter(is_extra).cloned().collect())
    }

    pub(super) fn describe(&self, table: &Table) -> Extras {
        let columns = self.0.iter().map(|(name, column)| (column.declared.name().to_owned(), name.clone()));
        let lists = table.lists().iter().map(|list| (list.type_name(), list.name.clone()));
        Extras { properties: columns.chain(lists).collect(), ..Extras::default() }
    }

    /// Copies the extra values of `rows` into a batch, if it keeps extras. `bytes` is what the table read for those
    /// rows.
    pub(super) fn copy(&self, table: &Table, rows: Range<usize>, bytes: &[u8], batch: &mut Batch) -> Result<()> {
        let Some(extra) = batch.extra_mut() else { return Ok(()) };
        let lists = table.read_lists(rows)?;
        for (index, row) in table.rows(bytes).enumerate() {
            extra.push_with(|out| {
                for (_, column) in &self.0 {
                    column.copy(row, out);
                }
                out.extend(lists.get(index).into_iter().flatten());
            });
        }
        Ok(())
    }
}
