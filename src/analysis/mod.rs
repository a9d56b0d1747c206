//! Questions that take more than one request: what a name means, what a change affects, and
//! refactorings. Results and refusals are typed, and nothing here knows how they are printed.

pub mod actions;
pub mod after_edit;
pub mod audit;
pub mod callers;
mod candidate;
pub mod change;
pub mod check;
pub mod deletion;
mod dependents;
mod fates;
pub mod fix;
pub mod format;
mod inheritance;
mod leftovers;
pub mod lookup;
pub mod moves;
mod name;
mod named_server;
pub mod navigate;
pub mod refusal;
pub mod rename;
mod shadowing;
pub mod signature;
pub mod since;
pub mod survey;
pub mod symbols;
pub mod target;
mod trial;
pub mod unresolved;
pub mod unserved;
pub mod usage;
pub mod write;
