//! Questions that take more than one request: what a name means, what a change affects, and
//! refactorings. Results and refusals are typed, and nothing here knows how they are printed.

pub mod actions;
pub mod after_edit;
mod candidate;
pub mod check;
mod fates;
pub mod format;
mod impact;
pub mod lookup;
mod name;
mod named_server;
pub mod navigate;
pub mod refusal;
pub mod rename;
mod shadowing;
pub mod survey;
pub mod symbols;
pub mod target;
pub mod unserved;
mod verify;
pub mod write;
