//! What does going from these texts to those break? After-edit, `fix` and `check --since` all ask here.
//!
//! `reach` says which files a change can affect, `states` diagnoses files as they are with other texts,
//! and `comparison` tells the new diagnostics from the old.

pub mod cause;
pub mod comparison;
pub mod inputs;
pub mod links;
pub mod reach;
pub mod revision;
pub mod states;
mod ties;
