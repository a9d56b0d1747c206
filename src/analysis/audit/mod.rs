//! The mention audit: accounting for every place at which a name stands in the workspace's text.
//!
//! A server is a witness, not a judge. It tells the truth about what it sees, and never says what it does
//! not see. So the text of all files is searched, what the server listed is taken away, and each mention
//! that remains is put to its own file's server, which says where it leads.
//!
//! What must hold: each mention ends as a use or with a kind, and is `Unresolved` unless something shows
//! otherwise. A file that could not be searched is a failure in the job's coverage.

mod course;
mod inquiry;
mod ledger;
mod mention;
mod patterns;
mod sources;
mod twins;
mod verdict;

pub use course::{Start, audit};
pub use inquiry::Effort;
pub use mention::{Audit, Kind, Mention, Site};
pub use patterns::is_pattern;
pub use sources::{Family, mentioning, mentioning_in_family};
