//! Svelte's server. Like TypeScript's own, it would give an imported name only an alias.

use super::rename::drop_aliases;
use crate::client::requests::rename;
use crate::client::{Document, Lease, SyncRules};
use crate::dialect::plain::Dialect;
use crate::edit::Edit;
use crate::error::Result;

pub struct Svelte;

impl SyncRules for Svelte {}

impl Dialect for Svelte {
    fn rename(
        &self,
        lease: &Lease,
        document: &Document,
        offset: usize,
        old: &str,
        new: &str,
    ) -> Result<Edit> {
        let mut edit = rename::rename(lease, document, offset, new)?;
        // The audit has the declaration's own server rename the rest.
        drop_aliases(&mut edit, &[format!("{old} as {new}")], new);
        Ok(edit)
    }
}
