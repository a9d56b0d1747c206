//! The paths that pass through a moved module, and those that leave it by `super`.
//!
//! Names are resolved only as far as the layout of files and a file's own `use` items tell. A path that is
//! missed no longer compiles, so the trial finds it.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tree::{Transfer, exists, module_of, root_of};
use super::uses::{End, Tree};
use crate::dialect::grammar::tokens;
use crate::dialect::moving::{Findings, Verdict, has_comments, remark_of, stem};
use crate::dialect::syntax::{Source, Word};
use crate::workspace::text::Text;
use crate::workspace::words::{mentions, offset_in};

struct Rewriter<'a> {
    transfer: &'a Transfer<'a>,
    /// Where the edits go.
    source: &'a Arc<Source>,
    /// The text that is read, which has the same offsets.
    code: &'a Source,
    /// `None` in a doc test, which is a crate of its own.
    module: Option<PathBuf>,
    /// What `use` items bind, and the module that each name stands for if it is one of ours.
    bindings: HashMap<&'a str, Option<PathBuf>>,
    /// The modules that are imported with a star.
    stars: Vec<PathBuf>,
}

/// A member of a group that needs a `use` item of its own.
struct Departure<'a> {
    path: String,
    remark: &'a str,
}

/// The names of the `mod` blocks around an offset, outermost first.
pub fn inline_modules(source: &Source, offset: usize) -> Vec<&str> {
    let name_of =
        |pair: Range<usize>| source.word(pair.start, 0).qualifier("").filter(|name| name.follows(&["mod"]));
    let mut names: Vec<_> =
        source.brackets_around(offset).filter_map(name_of).map(|name| name.as_str()).collect();
    names.reverse();
    names
}

pub fn update(transfer: &Transfer, source: &Arc<Source>, findings: &mut Findings) {
    Rewriter::new(transfer, source, source, Some(module_of(&source.path))).run(findings);
}

/// Doc tests, and full paths in comments, strings and documents.
pub fn update_documentation(transfer: &Transfer, source: &Arc<Source>, findings: &mut Findings) {
    let is_rust = source.has_extension(&["rs"]);
    let mut heads = Vec::from_iter(transfer.library.as_deref());
    if is_rust {
        let tests = Source::new(source.path.clone(), Arc::new(Text::new(doc_tests(source))));
        Rewriter::new(transfer, source, &tests, None).run(findings);
        if root_of(&module_of(&source.path)) == Some(&transfer.root) {
            heads.push("crate");
        }
    }
    for head in heads {
        let spell = |module| Transfer::spell(head, &transfer.root, module).unwrap_or_default();
        let (old, new) = (spell(&transfer.old), spell(&transfer.new));
        for word in mentions(source.as_str(), &old).map(|at| source.word(at, old.len())) {
            // rustdoc follows links, and a derive macro may take a path in a string.
            let is_read = is_rust && ["///", "//!", "#["].iter().any(|mark| word.line().starts_with(mark));
            if !is_rust || word.prose().is_some() {
                findings.add(
                    source,
                    word.range(),
                    if is_read { Verdict::Becomes(new.clone()) } else { Verdict::Prose },
                );
            }
        }
    }
}

/// The text with spaces in place of all but the fenced blocks of its doc comments.
fn doc_tests(source: &Source) -> String {
    let (mut code, mut is_inside) = (String::new(), false);
    for line in source.as_str().split_inclusive('\n') {
        let start = offset_in(source.as_str(), line.trim_start());
        let is_in_block = source.prose_at(start).is_some_and(|region| {
            ["/*!", "/**"].iter().any(|mark| source.as_str()[region.range.clone()].starts_with(mark))
        });
        let marked =
            ["///", "//!"].iter().find_map(|mark| line.trim_start_matches([' ', '\t']).strip_prefix(mark));
        let content = marked.or(if is_in_block { Some(line) } else { None });
        let is_fence = content.is_some_and(|content| content.trim_start().starts_with("```"));
        is_inside = content.is_some() && is_inside != is_fence;
        let kept = if is_inside && !is_fence { content.unwrap_or("") } else { "" };
        code.push_str(&" ".repeat(line.len() - kept.len()));
        code.push_str(kept);
    }
    code
}

impl<'a> Rewriter<'a> {
    fn new(
        transfer: &'a Transfer,
        source: &'a Arc<Source>,
        code: &'a Source,
        module: Option<PathBuf>,
    ) -> Rewriter<'a> {
        Rewriter { transfer, source, code, module, bindings: HashMap::new(), stars: Vec::new() }
    }

    fn run(mut self, findings: &mut Findings) {
        let code = self.code;
        let items: Vec<_> =
            code.in_code("use").map(|keyword| (keyword, Tree::read(code, keyword.end))).collect();
        for (_, tree) in &items {
            self.bind(tree, None);
        }
        for (keyword, tree) in &items {
            self.update_item(*keyword, tree, findings);
        }
        for word in code.words_in_code(0..code.as_str().len()) {
            let is_start =
                word.after().starts_with("::") && !word.before().ends_with("::") && !word.is_member_access();
            if is_start && !items.iter().any(|(_, tree)| tree.range.contains(&word.start)) {
                let mut tree = Tree::read(code, word.start);
                // Its last name is an item's, even if a module has that name too.
                if matches!(tree.end, End::Name | End::Alias(_))
                    && !tree.segments.last().is_some_and(|last| last.after().starts_with("::"))
                {
                    tree.segments.pop();
                }
                tree.end = End::Name;
                self.update_tree(&tree, None, findings, &mut Vec::new());
            }
        }
    }

    fn scope_of(&self, offset: usize) -> Option<PathBuf> {
        let mut scope = self.module.clone()?;
        scope.extend(inline_modules(self.code, offset));
        Some(scope)
    }

    /// What each name of a path stands for, as far as it stays in the workspace.
    fn resolve(&self, segments: &[Word], base: Option<&Path>) -> Vec<PathBuf> {
        let mut modules = Vec::<PathBuf>::new();
        for word in segments {
            let next = match (modules.last().map(PathBuf::as_path).or(base), word.as_str()) {
                (Some(module), "self") => Some(module.to_owned()),
                (Some(module), "super") => module.parent().map(Path::to_owned),
                (Some(module), name) => Some(module.join(name)),
                (None, _) => self.resolve_first(*word),
            };
            let Some(next) = next else { break };
            modules.push(next);
        }
        modules
    }

    fn resolve_first(&self, word: Word) -> Option<PathBuf> {
        let (name, scope) = (word.as_str(), self.scope_of(word.start));
        match name {
            "crate" => root_of(&scope?).map(Path::to_owned),
            "self" => scope,
            "super" => scope?.parent().map(Path::to_owned),
            _ if self.transfer.library.as_deref() == Some(name) => Some(self.transfer.root.clone()),
            _ => {
                let child_of = |module: &PathBuf| Some(module.join(name)).filter(|child| exists(child));
                let bound = self.bindings.get(name).cloned();
                scope
                    .as_ref()
                    .and_then(child_of)
                    .or_else(|| bound.unwrap_or_else(|| self.stars.iter().find_map(child_of)))
            }
        }
    }

    /// The module that a whole path stands for.
    fn target(&self, tree: &Tree, base: Option<&Path>) -> Option<PathBuf> {
        let mut modules = self.resolve(&tree.segments, base);
        if modules.len() < tree.segments.len() { None } else { modules.pop().or(base.map(Path::to_owned)) }
    }

    fn bind(&mut self, tree: &Tree<'a>, base: Option<&Path>) {
        let target = self.target(tree, base);
        match &tree.end {
            End::Star => self.stars.extend(target),
            End::Alias(alias) => drop(self.bindings.insert(alias.as_str(), target)),
            End::Name => self.bindings.extend(tree.segments.last().map(|name| (name.as_str(), target))),
            End::Group(members) => {
                // Another crate's names are bound too, so that they are not taken for ours.
                let foreign = tree.segments.first().map(|name| PathBuf::from(name.as_str()));
                let base = target.or(foreign);
                for member in members {
                    match (&member.segments[..], tree.segments.last(), &member.end) {
                        ([own], Some(name), End::Name) if own.as_str() == "self" => {
                            drop(self.bindings.insert(name.as_str(), base.clone()))
                        }
                        _ => self.bind(member, base.as_deref()),
                    }
                }
            }
        }
    }

    /// A member that no longer fits in its group gets a `use` item of its own.
    fn update_item(&self, keyword: Word, tree: &Tree, findings: &mut Findings) {
        let mut extracted = Vec::new();
        let whole = self.update_tree(tree, None, findings, &mut extracted);
        let text = self.source.as_str();
        let line_start = self.source.line_start(keyword.start);
        let (lead, line_break) = (&text[line_start..keyword.start], self.source.text.line_break());
        let above = text[..line_start].lines().rev().take_while(|line| line.trim_start().starts_with("#["));
        let attributes = above.last().map_or("", |first| &text[offset_in(text, first)..line_start]);
        let end = text[tree.range.end..].find(';').map_or(text.len(), |at| tree.range.end + at + 1);
        let visibility = lead.rsplit([';', '{', '}']).next().unwrap_or(lead).trim_start();
        let is_last = tokens::within(self.source, end..self.source.line_end(end)).next().is_none();
        let is_alone = is_last && !lead.contains([';', '{', '}']);
        if let Some(Departure { path, remark }) = whole {
            findings.replace(self.source, tree.range.clone(), path);
            if is_alone && !remark.is_empty() {
                findings.insert(self.source, end, remark);
            }
        }
        for Departure { path, remark } in extracted {
            let new = if is_alone {
                format!("{line_break}{attributes}{lead}use {path};{remark}")
            } else {
                format!(" {visibility}use {path};")
            };
            findings.insert(self.source, end, new);
        }
    }

    /// The full path of a module, from the place of `word`.
    fn absolute(&self, module: &Path, word: Word) -> Option<String> {
        let is_own_crate = self.module.as_deref().and_then(root_of) == Some(&self.transfer.root);
        let library = self.transfer.library.as_deref();
        let head = if is_own_crate && library != Some(word.as_str()) { "crate" } else { library? };
        Transfer::spell(head, &self.transfer.root, module)
    }

    /// Edits a tree in place, or else returns what it has to leave its group as.
    fn update_tree(
        &self,
        tree: &Tree,
        base: Option<&Path>,
        findings: &mut Findings,
        extracted: &mut Vec<Departure<'a>>,
    ) -> Option<Departure<'a>> {
        let Transfer { old, new, .. } = self.transfer;
        let (segments, modules) = (&tree.segments, self.resolve(&tree.segments, base));
        let old_name = stem(old);
        if let Some(at) =
            (0..modules.len()).find(|at| modules[*at] == *old && segments[*at].as_str() == old_name)
        {
            let is_imported = base.is_none()
                && at == 0
                && self.scope_of(segments[0].start).as_deref() != old.parent()
                && self.bindings.contains_key(old_name.as_str());
            let head = segments[0].start..segments[at].end;
            if self.transfer.keeps_parent() || is_imported {
                findings.replace(self.source, segments[at].range(), stem(new));
            } else if let Some(inner) = base.and_then(|base| Transfer::spell("", base, new)) {
                findings.replace(self.source, head, inner);
            } else if base.is_none() {
                findings.replace(self.source, head, self.absolute(new, segments[0])?);
            } else {
                let path = self.absolute(new, segments[0])? + &self.source.as_str()[head.end..tree.range.end];
                return Some(Departure { path, remark: remark_of(self.source, &tree.range) });
            }
            return None;
        }
        let supers = segments.iter().take_while(|word| word.as_str() == "super").count().min(modules.len());
        let is_inside = self.module.as_ref().is_some_and(|module| module.starts_with(old));
        if base.is_none()
            && supers > 0
            && is_inside
            && !modules[supers - 1].starts_with(old)
            && !self.transfer.keeps_parent()
        {
            let path = self.absolute(&modules[supers - 1], segments[0])?;
            findings.replace(self.source, segments[0].start..segments[supers - 1].end, path);
        }
        let End::Group(members) = &tree.end else { return None };
        let inner = self.target(tree, base);
        if inner.is_none() && !segments.is_empty() {
            return None;
        }
        let leaving: Vec<_> = members
            .iter()
            .map(|member| self.update_tree(member, inner.as_deref(), findings, extracted))
            .collect();
        let staying: Vec<_> = (0..members.len()).filter(|index| leaving[*index].is_none()).collect();
        let mut leaving = leaving.into_iter().flatten().peekable();
        leaving.peek()?;
        if staying.is_empty() {
            // The first takes the place of the whole.
            let first = leaving.next();
            extracted.extend(leaving);
            return first;
        }
        extracted.extend(leaving);
        let ranges: Vec<_> = members.iter().map(|member| member.range.clone()).collect();
        match staying[..] {
            [only] if !has_comments(self.source, &ranges) => self.unwrap(tree, &members[only], findings),
            _ => findings.remove_items(self.source, &ranges, |index| !staying.contains(&index)),
        }
        None
    }

    /// Takes away all of a group but one member.
    fn unwrap(&self, tree: &Tree, only: &Tree, findings: &mut Findings) {
        let last_name = tree.segments.last().map_or(tree.range.start, |last| last.end);
        let brace = last_name + self.source.as_str()[last_name..].find('{').unwrap_or(0);
        let before = match only.segments[..] {
            [own] if own.as_str() == "self" && !tree.segments.is_empty() => last_name..own.end,
            _ => brace..only.range.start,
        };
        findings.replace(self.source, before, "");
        findings.replace(self.source, only.range.end..tree.range.end, "");
    }
}
