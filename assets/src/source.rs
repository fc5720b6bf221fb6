//! Abstracts where bytes come from. Decoders read a [`Blob`] range by range, and ask [`Files`] for its siblings.
//!
//! ```
//! use enfilade_assets::Library;
//! use enfilade_assets::source::{Blob, Files};
//! use enfilade_messages::definition::Target;
//!
//! /// Has the same empty space at every URL.
//! struct Void;
//!
//! impl Files for Void {
//!     fn open(&self, url: &str) -> enfilade_messages::Result<Blob> {
//!         Ok(Blob::from_vec(url, br#"{"name": "Void", "baseLayer": {}}"#.to_vec()))
//!     }
//! }
//!
//! let library = Library::default().with_files(std::sync::Arc::new(Void));
//! assert_eq!(library.atlas(&Target::new("anywhere"))?.name, "Void");
//! # Ok::<(), enfilade_messages::Problem>(())
//! ```

#[doc(inline)]
pub use enfilade_files::source::*;
