//! Import statements, and the code that uses what they bind.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::modules::{Modules, Root, dotted, module_of};
use crate::dialect::moving::{Findings, Verdict, qualifying_uses, remark_of, stem};
use crate::dialect::python::syntax::Python;
use crate::dialect::syntax::{Import, Source, Syntax, Word};
use crate::error::Result;
use crate::workspace::words::{is_mentioned, is_word_char, words};

struct Rewriter<'a> {
    modules: &'a Modules<'a>,
    source: &'a Arc<Source>,
    imports: &'a [Import],
    findings: &'a mut Findings,
    /// The names that stand for modules.
    bindings: BTreeMap<&'a str, Binding>,
}

struct Binding {
    module: PathBuf,
    root: Option<Root>,
    /// It is the start of a dotted name after `import`, which its uses spell out in full.
    is_prefix: bool,
    /// The start of its statement.
    statement: usize,
}

/// One of the names after `from ... import`.
struct Item<'a> {
    name: Word<'a>,
    alias: Option<Word<'a>>,
}

impl Item<'_> {
    fn range(&self) -> Range<usize> {
        self.name.start..self.alias.unwrap_or(self.name).end
    }
}

pub fn update(modules: &Modules, source: &Arc<Source>, findings: &mut Findings) -> Result<()> {
    let imports = (&Python as &dyn Syntax).imports(source);
    let mut rewriter = Rewriter { modules, source, imports, findings, bindings: BTreeMap::new() };
    let mut renamed = Vec::new();
    for import in imports {
        if import.names.is_empty() {
            rewriter.update_import(import, &mut renamed)?;
        } else {
            rewriter.update_from(import, &mut renamed)?;
        }
    }
    rewriter.update_attributes()?;
    for (range, new) in renamed {
        findings.replace(source, range, new);
    }
    Ok(())
}

/// The uses of bindings that get a new name.
type Renamed = Vec<(Range<usize>, String)>;

impl<'a> Rewriter<'a> {
    fn text(&self, range: &Range<usize>) -> &'a str {
        &self.source.as_str()[range.clone()]
    }

    fn is_import(&self, offset: usize) -> bool {
        self.imports.iter().any(|import| import.statement.contains(&offset))
    }

    /// What follows a new statement that is put before the one at `offset`.
    fn separator(&self, offset: usize) -> String {
        let indent = self.text(&(self.source.line_start(offset)..offset));
        if indent.trim().is_empty() {
            format!("{}{indent}", self.source.text.line_break())
        } else {
            "; ".to_owned()
        }
    }

    /// The names in a part of a statement, each with its alias.
    fn items(&self, range: &Range<usize>) -> Vec<Item<'a>> {
        let source: &'a Source = self.source;
        let mut all = source.words_in_code(range.clone());
        let mut items = Vec::<Item>::new();
        while let Some(name) = all.next() {
            match items.last_mut() {
                Some(item) if name.as_str() == "as" => item.alias = all.next(),
                _ => items.push(Item { name, alias: None }),
            }
        }
        items
    }

    /// `import a.b`, with or without an alias.
    fn update_import(&mut self, import: &Import, renamed: &mut Renamed) -> Result<()> {
        let name = self.text(&import.module);
        let Some(root) = self.modules.root_of(&self.source.path, name) else { return Ok(()) };
        let module = root.folder.join(name.replace('.', "/"));
        let mut new = self.modules.absolute(&self.modules.destination(&module), Some(&root.folder))?;
        if self.modules.destination(&module) == module {
            new = name.to_owned();
        }
        let rest = self.text(&(import.module.end..import.statement.end)).trim_start();
        let alias = rest.strip_prefix("as").and_then(|rest| words(rest).next());
        let first = name.split('.').next().unwrap_or(name);
        let is_prefix = alias.is_none() && first != name;
        let bound = if alias.is_some() { module } else { root.folder.join(first) };
        let binding =
            Binding { module: bound, root: Some(root.clone()), is_prefix, statement: import.statement.start };
        // The first import of a name is the one that all its uses follow.
        self.bindings.entry(alias.unwrap_or(first)).or_insert(binding).is_prefix |= is_prefix;
        if alias.is_none() && !is_prefix && new != name {
            new = self.rebind(name, &new, root.is_certain, renamed);
        }
        self.findings.add(self.source, import.module.clone(), root.verdict(new));
        Ok(())
    }

    /// What takes the place of a name that an import binds. Either its uses follow, or it stays as an alias.
    fn rebind(&self, old: &str, new: &str, is_certain: bool, renamed: &mut Renamed) -> String {
        let own = stem(&module_of(&self.source.path));
        let takes_it = |other: &Arc<Source>| {
            let is_taken = |line: &str| line.contains(&format!("{own} import")) && is_mentioned(line, old);
            is_mentioned(other.as_str(), &format!("{own}.{old}")) || other.as_str().lines().any(is_taken)
        };
        let is_quoted = ['"', '\''].iter().any(|quote| {
            [*quote, '.'].iter().any(|end| self.source.as_str().contains(&format!("{quote}{old}{end}")))
        });
        let is_exported =
            stem(&self.source.path) == "__init__" || self.modules.relocation.sources.iter().any(takes_it);
        match qualifying_uses(self.source, old, new, |offset| self.is_import(offset)) {
            Some(uses) if is_certain && !is_exported && !is_quoted => {
                renamed.extend(uses.iter().map(|word| (word.range(), new.to_owned())));
                new.to_owned()
            }
            _ => format!("{new} as {old}"),
        }
    }

    /// `from a import b, c`. Each name is taken from where it will be, which may split the statement.
    fn update_from(&mut self, import: &Import, renamed: &mut Renamed) -> Result<()> {
        let (modules, written) = (self.modules, self.text(&import.module));
        let items = self.items(&import.names);
        let name = written.trim_start_matches('.');
        let dots = written.len() - name.len();
        let first = items.first().map_or("", |item| item.name.as_str());
        let root =
            if dots == 0 { modules.root_of(&self.source.path, &format!("{name}.{first}")) } else { None };
        let start = if dots == 0 {
            root.as_ref().map(|root| &*root.folder)
        } else {
            self.source.path.ancestors().nth(dots)
        };
        let Some(start) = start else { return Ok(()) };
        let module: PathBuf = start.join(name.replace('.', "/")).components().collect();
        let is_certain = root.as_ref().is_none_or(|root| root.is_certain);

        let folder = modules.relocation.folder_after(&self.source.path);
        let spell = |home: &Path| match &root {
            Some(_) if home == module => Ok(written.to_owned()),
            Some(root) if home == modules.relocation.destination(&root.folder) => Ok(String::new()),
            Some(root) => modules.absolute(home, Some(&root.folder)),
            None if folder
                .ancestors()
                .nth(dots - 1)
                .is_some_and(|up| up.join(name.replace('.', "/")) == home) =>
            {
                Ok(written.to_owned())
            }
            None => modules.relative(home, &folder),
        };
        // Each item's module, which is empty at the top, and its own new text.
        let mut homes = Vec::new();
        for item in &items {
            let (old, mut text) = (item.name.as_str(), self.text(&item.range()).to_owned());
            let mut home = modules.destination(&module);
            if modules.is_submodule(&module, old) {
                let binding = Binding {
                    module: module.join(old),
                    root: root.clone(),
                    is_prefix: false,
                    statement: import.statement.start,
                };
                self.bindings.insert(item.alias.unwrap_or(item.name).as_str(), binding);
                let moved = modules.destination(&module.join(old));
                home = moved.parent().unwrap_or(&moved).to_owned();
                let new = dotted(&home, &moved)?;
                if new != old {
                    text = match item.alias {
                        Some(alias) if alias.as_str() == new => new,
                        Some(alias) => format!("{new} as {}", alias.as_str()),
                        None => self.rebind(old, &new, is_certain, renamed),
                    };
                }
            }
            homes.push((spell(&home)?, text));
        }
        if items.is_empty() {
            homes.push((spell(&modules.destination(&module))?, "*".to_owned()));
        }
        self.rewrite_from(import, &items, &homes, is_certain);
        Ok(())
    }

    /// The comments inside a statement that are no item's own.
    fn free_comments(&self, import: &Import, items: &[Item]) -> Vec<String> {
        let remarks: Vec<_> = items.iter().map(|item| remark_of(self.source, &item.range()).trim()).collect();
        let end = import.statement.start + self.text(&import.statement).trim_end().len();
        let inside = self
            .source
            .regions()
            .0
            .iter()
            .filter(|region| (import.statement.start..end).contains(&region.range.start));
        let comments = inside.map(|region| self.text(&region.range).trim_end());
        comments.filter(|text| text.starts_with('#') && !remarks.contains(text)).map(str::to_owned).collect()
    }

    fn rewrite_from(
        &mut self,
        import: &Import,
        items: &[Item],
        homes: &[(String, String)],
        is_certain: bool,
    ) {
        let (source, written) = (self.source, self.text(&import.module));
        let separator = self.separator(import.statement.start);
        // An item's comment follows it to its own statement, if that has a line to itself.
        let statement = |index: usize| {
            let (home, item) = &homes[index];
            let own = if separator.contains('\n') { items.get(index) } else { None };
            let remark = own.map_or("", |own| remark_of(source, &own.range()));
            let from = if home.is_empty() { String::new() } else { format!("from {home} ") };
            format!("{from}import {item}{remark}")
        };
        let mut named = homes.iter().map(|(home, _)| home).filter(|home| !home.is_empty());
        let kept = named.clone().find(|home| *home == written).or_else(|| named.next());
        let is_untouched = |((home, new), item): (&(String, String), &Item)| {
            home == written && new == self.text(&item.range())
        };
        if kept.is_some_and(|kept| kept == written) && homes.iter().zip(items).all(is_untouched) {
            return self.findings.replace(source, import.module.clone(), written);
        }
        let (Some(kept), true) = (kept, is_certain) else {
            let mut lines =
                if separator.contains('\n') { self.free_comments(import, items) } else { Vec::new() };
            lines.extend((0..homes.len()).map(statement));
            let new = lines.join(&separator);
            let whole = import.statement.start
                ..import.statement.start + self.text(&import.statement).trim_end().len();
            let verdict = if is_certain { Verdict::Becomes(new) } else { Verdict::MayBecome(new) };
            return self.findings.add(source, whole, verdict);
        };
        self.findings.replace(source, import.module.clone(), kept);
        let ranges: Vec<_> = items.iter().map(Item::range).collect();
        self.findings.remove_items(source, &ranges, |index| homes[index].0 != *kept);
        for (index, (range, home)) in ranges.into_iter().zip(homes).enumerate() {
            if home.0 == *kept {
                self.findings.replace(source, range, &home.1);
            } else {
                self.findings.insert(source, import.statement.start, statement(index) + &separator);
            }
        }
    }

    /// Names such as `a.b.c`, where `a` is a package and a later part moves.
    fn update_attributes(&mut self) -> Result<()> {
        let modules = self.modules;
        for (name, binding) in &self.bindings {
            let moves_itself = modules.destination(&binding.module) != binding.module;
            if !modules.old.starts_with(&binding.module) || (moves_itself && !binding.is_prefix) {
                continue;
            }
            let inner = modules.old.strip_prefix(&binding.module).unwrap_or(&modules.old);
            let (Some(package), last) = (modules.old.parent(), stem(&modules.old)) else { continue };
            if !moves_itself && !modules.is_submodule(package, &last) {
                continue;
            }
            let tail: String = inner.iter().map(|part| format!(".{}", part.to_string_lossy())).collect();
            let moved = modules.destination(&modules.old);
            let root = binding.root.as_ref().map(|root| &*root.folder);
            let spelled = format!("{name}{tail}.");
            let loads_it = |import: &Import| {
                import.names.is_empty() && format!("{}.", self.text(&import.module)).starts_with(&spelled)
            };
            // Where it was, its package had loaded it.
            let mut lacks_import = moved.parent() != Some(package) && !self.imports.iter().any(loads_it);
            for word in self.source.in_code(name) {
                let rest = self.source.as_str()[word.end..].strip_prefix(&tail);
                if word.is_member_access()
                    || self.is_import(word.start)
                    || rest.is_none_or(|rest| rest.starts_with(is_word_char))
                {
                    continue;
                }
                let new = if moved.starts_with(&binding.module) && !moves_itself {
                    format!("{name}.{}", dotted(&binding.module, &moved)?)
                } else {
                    modules.absolute(&moved, root)?
                };
                if std::mem::take(&mut lacks_import) {
                    let import = format!(
                        "import {}{}",
                        modules.absolute(&moved, root)?,
                        self.separator(binding.statement)
                    );
                    self.findings.insert(self.source, binding.statement, import);
                }
                let verdict = match &binding.root {
                    Some(root) => root.verdict(new),
                    None => Verdict::Becomes(new),
                };
                self.findings.add(self.source, word.start..word.end + tail.len(), verdict);
            }
        }
        Ok(())
    }
}
