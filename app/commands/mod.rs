//! The subcommands, one module each. Those that open the explorer are in [`crate::desktop`].

pub(crate) mod align;
pub(crate) mod bench;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod convert;
pub(crate) mod copy_store;
pub(crate) mod editing;
pub(crate) mod info;
pub(crate) mod init;
pub(crate) mod link;
pub(crate) mod pack;
pub(crate) mod plan;
pub(crate) mod render;
pub(crate) mod replay;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod serve;
