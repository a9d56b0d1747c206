//! The questions of plain LSP, each with the shapes in which servers answer it.

pub mod actions;
pub mod calls;
pub mod commands;
pub mod diagnostics;
pub mod edits;
pub mod format;
pub mod locate;
pub mod navigate;
pub mod rename;
pub mod symbols;
