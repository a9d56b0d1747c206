//! Servers built on Jedi, such as pylsp. Its searches stop early, and do not say so.

use crate::client::{Lease, SyncRules};
use crate::dialect::plain::{Dialect, Search};
use crate::error::Result;
use crate::fate::Caveat;

/// Jedi's own constants.
/// It parses no more files for one search, opens no more, and searches other files for no shorter name.
const MAX_PARSED: usize = 30;
const MAX_OPENED: usize = 2000;
const SHORTEST_NAME: usize = 3;

pub struct Jedi;

impl SyncRules for Jedi {}

impl Dialect for Jedi {
    fn prepare_search(&self, lease: &Lease, search: &Search) -> Result<Option<Caveat>> {
        let Search::Name(name) = search else { return Ok(None) };
        let sources = lease.sources();
        let files = search.matching(lease, |_| true).len();
        let may_skip_files = sources.len() > MAX_OPENED || name.chars().count() < SHORTEST_NAME;
        if files < MAX_PARSED && (files <= 1 || !may_skip_files) {
            return Ok(None);
        }
        Ok(Some(Caveat::partial(format!(
            "{} searches only part of a project, and {files} files mention `{name}`. Install pyright or ty.",
            lease.server.name()
        ))))
    }
}
