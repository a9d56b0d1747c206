//! Declarations that have to be renamed together, though a server treats them as separate symbols.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::server::LanguageServer;
use crate::client::answer::{Location, Symbol};
use crate::client::requests::{edits::edit_on_known_text, locate};
use crate::client::{Document, Feature};
use crate::edit::{Edit, Step, TextEdit};
use crate::error::Result;
use crate::workspace::search;
use crate::workspace::text::Span;
use crate::workspace::words::{mentions, words};

/// A class with more ancestors than this is in a cycle.
const MAX_ANCESTORS: usize = 64;

impl LanguageServer<'_> {
    /// The other methods that implement or override the one at `offset`, or that it overrides.
    pub fn relatives(&self, document: &Document, offset: usize, name: &str) -> Result<Vec<Location>> {
        let strategy = self.launch().config.spec.dialect.as_deref().unwrap_or_default();
        if !["gopls", "ty", "pyright", "jedi"].contains(&strategy) {
            return Ok(Vec::new());
        }
        let Some(home) = self.go_to(Feature::DEFINITION, document, offset)?.pop() else {
            return Ok(Vec::new());
        };
        let file = self.open(&home.path)?;
        let outline = self.outline(&file)?;
        let method = outline.iter().find(|symbol| symbol.at.start() == home.start() && symbol.is_callable());
        let Some(owner) = method.and_then(|method| owner_of(&outline, method)) else { return Ok(Vec::new()) };
        let mut found = match strategy {
            "gopls" if owner.kind == "interface" => {
                self.go_to(Feature::IMPLEMENTATION, &file, file.text.offset_of(home.start()))?
            }
            "ty" | "pyright" | "jedi" => self.in_same_family(owner, name)?,
            _ => Vec::new(),
        };
        found.retain(|other| *other != home && self.workspace().is_source(&other.path));
        Ok(found)
    }

    /// The methods of this name whose classes share an ancestor that has it with `class`, directly or through others.
    fn in_same_family(&self, class: &Symbol, name: &str) -> Result<Vec<Location>> {
        let mut strangers = Vec::new();
        for path in search::mentioning(&self.sources(), name) {
            let outline = self.outline(&self.open(&path)?)?;
            for method in outline.iter().filter(|symbol| symbol.bare_name() == name && symbol.is_callable()) {
                strangers
                    .extend(owner_of(&outline, method).map(|owner| (method.at.clone(), owner.at.clone())));
            }
        }
        let declaring: HashSet<_> = strangers.iter().map(|(_, owner)| owner.clone()).collect();
        let lineage = |owner: &Location| {
            Ok(self.ancestors(owner)?.into_iter().filter(|each| declaring.contains(each)).collect::<Vec<_>>())
        };
        let mut strangers = strangers
            .into_iter()
            .map(|(method, owner)| Ok((method, lineage(&owner)?)))
            .collect::<Result<Vec<_>>>()?;
        let (mut family, mut found) = (HashSet::from([class.at.clone()]), Vec::new());
        while let Some(next) =
            strangers.iter().position(|(_, lineage)| lineage.iter().any(|each| family.contains(each)))
        {
            let (method, lineage) = strangers.swap_remove(next);
            family.extend(lineage);
            found.push(method);
        }
        Ok(found)
    }

    /// The class itself, and the workspace's classes that its header leads to.
    fn ancestors(&self, class: &Location) -> Result<Vec<Location>> {
        let (mut all, mut done) = (vec![class.clone()], 0);
        while let Some(next) = all.get(done).filter(|_| done < MAX_ANCESTORS).cloned() {
            done += 1;
            let document = self.open(&next.path)?;
            let start = document.text.offset_of(next.end());
            let header = document.text.as_str()[start..].split(':').next().unwrap_or_default();
            // What stands in square brackets is a type argument, not a base.
            let is_base =
                |at: &usize| header[..*at].matches('[').count() == header[..*at].matches(']').count();
            for at in
                words(header).take(MAX_ANCESTORS).filter_map(|word| mentions(header, word).find(is_base))
            {
                let bases = self.go_to(Feature::DEFINITION, &document, start + at)?;
                let new: Vec<_> = bases
                    .into_iter()
                    .filter(|base| {
                        base.start() != base.end()
                            && !all.contains(base)
                            && self.workspace().is_source(&base.path)
                    })
                    .collect();
                all.extend(new);
            }
        }
        Ok(all)
    }

    /// Adds to a rename each use of the symbols declared at `others`.
    pub fn rename_also(&self, edit: &mut Edit, others: &[Location], old: &str, new: &str) -> Result<()> {
        for other in others {
            edit.join(edit_on_known_text(&self.lease, || {
                let document = self.lease.hold(&other.path)?;
                let mut by_file = BTreeMap::<PathBuf, Vec<TextEdit>>::new();
                for found in self.references(&document, document.text.offset_of(other.start()), true)? {
                    let Some(text) =
                        locate::file(&self.lease, found.path.to_path_buf()).and_then(|file| file.text)
                    else {
                        continue;
                    };
                    let range = text.offset_of(found.start())..text.offset_of(found.end());
                    if text.as_str().get(range.clone()) == Some(old) {
                        let span = Span {
                            start: text.point(range.start, self.lease.encoding),
                            end: text.point(range.end, self.lease.encoding),
                        };
                        by_file
                            .entry(found.path.to_path_buf())
                            .or_default()
                            .push(TextEdit { span, text: new.to_owned() });
                    }
                }
                let steps =
                    by_file.into_iter().map(|(path, edits)| Step::Text { path, version: None, edits });
                Ok(Edit { steps: steps.collect(), encoding: self.lease.encoding })
            })?);
        }
        Ok(())
    }
}

/// The class or interface that directly holds a method.
fn owner_of<'a>(outline: &'a [Symbol], method: &Symbol) -> Option<&'a Symbol> {
    let holds = |outer: &&Symbol| {
        method.parents.last() == Some(&outer.name)
            && (outer.lines.0..=outer.lines.1).contains(&method.at.line)
    };
    outline.iter().rfind(holds).filter(|outer| !outer.is_callable())
}
