//! pyrefly. Its index may lack files, and it does not say so. But it searches all that are open.

use super::environment;
use super::notebooks::open_unlisted;
use crate::client::{Lease, SyncRules};
use crate::dialect::plain::{Dialect, Search};
use crate::error::Result;
use crate::fate::Caveat;

pub struct Pyrefly;

impl SyncRules for Pyrefly {}

impl Dialect for Pyrefly {
    fn prepare_search(&self, lease: &Lease, search: &Search) -> Result<Option<Caveat>> {
        open_unlisted(lease, search, |_| false)?;
        Ok(None)
    }

    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        Ok(environment::defects(&lease.server.launch))
    }
}
