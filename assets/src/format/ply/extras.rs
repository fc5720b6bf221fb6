//! What a PLY file holds besides its splats, which only another PLY file can keep.

use super::table::{Column, Table};

/// The comments and the other columns of a PLY file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    /// Its `comment` and `obj_info` lines, whole.
    pub lines: Vec<String>,
    /// The type and the name of each vertex property that is no part of a splat.
    pub properties: Vec<(&'static str, String)>,
    /// The names of its elements other than the vertices. No format keeps them.
    pub elements: Vec<String>,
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

    pub(super) fn describe(&self) -> Extras {
        let properties = self.0.iter().map(|(name, column)| (column.declared.name(), name.clone()));
        Extras { properties: properties.collect(), ..Extras::default() }
    }

    /// Appends one row's values.
    pub(super) fn copy(&self, row: &[u8], out: &mut Vec<u8>) {
        for (_, column) in &self.0 {
            column.copy(row, out);
        }
    }
}
