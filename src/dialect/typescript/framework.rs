//! The own servers of Svelte, Astro and Vue. They serve components, and read scripts from the disk.

use std::collections::HashSet;
use std::path::Path;

use super::rename::drop_aliases;
use super::{astro, packages, sveltekit};
use crate::client::answer::{Diagnostic, Severity, Symbol};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::{rename, symbols};
use crate::client::{Document, Lease, SyncRules};
use crate::config::component::Framework;
use crate::dialect::plain::Dialect;
use crate::dialect::syntax::Source;
use crate::edit::Edit;
use crate::error::Result;
use crate::fate::Fate;

pub struct FrameworkServer(pub Framework);

impl SyncRules for FrameworkServer {
    /// Svelte's takes any open file for a component, so an open script would lose its exports.
    fn can_open(&self, path: &Path) -> bool {
        self.0 != Framework::Svelte || Framework::of(path) == Some(Framework::Svelte)
    }
}

impl Dialect for FrameworkServer {
    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        Ok(Vec::from_iter(packages::defect(&lease.server.launch)))
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let mut fates = diagnostics::diagnose(lease, subjects)?;
        for (fate, subject) in fates.iter_mut().zip(subjects) {
            if let Fate::Checked(found) = fate {
                sveltekit::excuse_outdated_types(lease, &subject.path, found);
            }
        }
        Ok(fates)
    }

    /// Without the elements and style rules, and so with what a script declares at the top level.
    fn outline(&self, lease: &Lease, document: &Document) -> Result<Vec<Symbol>> {
        let source = Source::of(document);
        let is_markup = |symbol: &Symbol| {
            let start = document.text.offset_of(symbol.extent.start);
            source.as_str()[start..].starts_with('<')
                || source.prose_at(start).is_some_and(|region| region.range.start < start)
                || symbol.container.as_deref() == Some("style")
        };
        let (markup, mut declared): (Vec<_>, Vec<_>) =
            symbols::outline(lease, document)?.into_iter().partition(is_markup);
        let own: HashSet<_> = declared.iter().map(|symbol| symbol.name.clone()).collect();
        let elements: HashSet<_> = markup.iter().map(|symbol| &symbol.name).collect();
        for symbol in &mut declared {
            let is_element = |name: &String| elements.contains(name) && !own.contains(name);
            symbol.parents.retain(|name| !is_element(name));
            symbol.container.take_if(|name| is_element(name));
        }
        Ok(declared)
    }

    /// Like TypeScript's own servers, they would give an imported name only an alias.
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
        astro::spell_out_attributes(lease, &mut edit, old, new);
        Ok(edit)
    }
}
