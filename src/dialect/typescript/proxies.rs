//! SvelteKit's proxies: the copies of route scripts from which it takes the types of a page's data.
//!
//! A proxy differs from its script only in comments, spaces and some type annotations. Servers take the
//! two for unrelated files. So what they find in a proxy is moved to its script, and what a refactoring
//! does to a script is repeated in its proxy, as SvelteKit would on its next run.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::client::Lease;
use crate::client::answer::Location;
use crate::client::requests::locate;
use crate::dialect::syntax::Source;
use crate::edit::{Draft, Edit, Step, TextEdit};
use crate::error::Result;
use crate::workspace::lexer::Prose;
use crate::workspace::text::{Span, Text};
use crate::workspace::words::is_word_char;

/// In a project, the folder whose tree repeats the project's own.
pub const TYPES: &str = ".svelte-kit/types";

/// The types that SvelteKit takes from an export, or gives to its parameter.
const MOVED_TYPES: [&str; 9] = [
    "PageLoad",
    "PageServerLoad",
    "LayoutLoad",
    "LayoutServerLoad",
    "Load",
    "ServerLoad",
    "Actions",
    "Action",
    "RequestEvent",
];

/// A script or a proxy, and the offsets of the bytes that the two have in common.
struct Side {
    source: Source,
    common: Vec<usize>,
}

/// The folder of the types that are generated for a route's file.
pub fn types_folder(file: &Path) -> Option<PathBuf> {
    let project = file.ancestors().find(|folder| folder.join(TYPES).is_dir())?;
    Some(project.join(TYPES).join(file.parent()?.strip_prefix(project).ok()?))
}

/// It need not exist.
pub fn proxy_of(script: &Path) -> Option<PathBuf> {
    let name = script.file_name()?.to_str().filter(|name| name.starts_with('+'))?;
    Some(types_folder(script)?.join(format!("proxy{name}")))
}

fn script_of(proxy: &Path) -> Option<PathBuf> {
    let name = proxy.file_name()?.to_str()?.strip_prefix("proxy+")?;
    let types = proxy.ancestors().find(|folder| folder.ends_with(TYPES))?;
    let inner = proxy.strip_prefix(types).ok()?.with_file_name(format!("+{name}"));
    Some(types.parent()?.parent()?.join(inner))
}

pub fn is_proxy(file: &Path) -> bool {
    script_of(file).is_some()
}

/// What follows one of `MOVED_TYPES`, if the text begins with that.
fn after_type(text: &str) -> Option<&str> {
    let mut text = text.trim_start();
    if let Some(inner) = text.strip_prefix("Parameters<") {
        return after_type(inner)?.strip_prefix(">[0]");
    }
    if text.starts_with("import(") {
        text = text.split_once(").")?.1;
    }
    let rest = text.trim_start_matches(is_word_char);
    if !MOVED_TYPES.contains(&&text[..text.len() - rest.len()]) {
        return None;
    }
    let mut depth = 0;
    for (at, letter) in rest.char_indices() {
        match letter {
            '<' => depth += 1,
            '>' if depth > 0 && !rest[..at].ends_with('=') => depth -= 1,
            _ if depth == 0 => return Some(&rest[at..]),
            _ => {}
        }
    }
    Some("")
}

/// What follows an annotation that only one side has, if the text begins with one.
fn after_annotation(text: &str) -> Option<&str> {
    match text.strip_prefix(";null as any as ") {
        Some(rest) => after_type(rest)?.strip_prefix(';'),
        None => after_type(text.strip_prefix(':')?),
    }
}

impl Side {
    fn new(path: &Path, text: Arc<Text>) -> Side {
        let source = Source::new(path.into(), text);
        let (text, mut common, mut at) = (source.as_str(), Vec::new(), 0);
        while let Some(next) = text[at..].chars().next() {
            let end = at + next.len_utf8();
            let is_comment = source.prose_at(at).is_some_and(|region| region.kind == Prose::Comment);
            if is_comment || next.is_whitespace() {
                at = end;
            } else if let Some(rest) = after_annotation(&text[at..]) {
                at = text.len() - rest.len();
            } else {
                common.extend(at..end);
                at = end;
            }
        }
        Side { source, common }
    }

    fn read(path: &Path) -> Option<Side> {
        Some(Side::new(path, Arc::new(Text::read(path).ok()?)))
    }

    fn seen_by(lease: &Lease, path: &Path) -> Option<Side> {
        Some(Side::new(path, locate::file(lease, path.to_owned())?.text?))
    }

    fn bytes(&self) -> &[u8] {
        self.source.as_str().as_bytes()
    }

    fn matches(&self, other: &Side) -> bool {
        let [own, others] = [self, other].map(|side| side.common.iter().map(|at| side.bytes()[*at]));
        own.eq(others)
    }

    /// The same place in a side that matches, counted from the common byte before it.
    fn after_same_byte(&self, other: &Side, offset: usize) -> Option<usize> {
        let index = self.common.partition_point(|at| *at < offset).checked_sub(1)?;
        let (lead, start) = (&self.bytes()[self.common[index]..offset], other.common[index]);
        if other.bytes()[start..].starts_with(lead) { Some(start + lead.len()) } else { None }
    }

    /// As `after_same_byte`, counted from the next one.
    fn before_same_byte(&self, other: &Side, offset: usize) -> Option<usize> {
        let index = self.common.partition_point(|at| *at < offset);
        let (gap, end) = (&self.bytes()[offset..*self.common.get(index)?], other.common[index]);
        if other.bytes()[..end].ends_with(gap) { Some(end - gap.len()) } else { None }
    }

    fn range_in(&self, other: &Side, range: Range<usize>) -> Option<Range<usize>> {
        let before = |offset| self.before_same_byte(other, offset);
        let after = |offset| self.after_same_byte(other, offset);
        let end = after(range.end).or_else(|| before(range.end))?;
        let start =
            if range.is_empty() { end } else { before(range.start).or_else(|| after(range.start))? };
        if start <= end { Some(start..end) } else { None }
    }
}

/// Whether the code of a script has changed since its proxy was made.
pub fn is_outdated(proxy: &Path, script: &Path) -> bool {
    let time = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
    let (Some(copy), Some(original)) = (Side::read(proxy), Side::read(script)) else { return true };
    // SvelteKit rewrites some rare forms in further ways.
    !copy.matches(&original) && time(script) >= time(proxy)
}

/// A proxy and its script, if they match.
fn sides_of(lease: &Lease, proxy: &Path) -> Option<(Side, Side)> {
    let (original, copy) = (Side::seen_by(lease, &script_of(proxy)?)?, Side::seen_by(lease, proxy)?);
    if copy.matches(&original) { Some((copy, original)) } else { None }
}

/// Moves the locations in proxies to their scripts. Those in an outdated proxy stay.
pub fn relocate(lease: &Lease, found: &mut Vec<Location>) {
    if !found.iter().any(|at| is_proxy(&at.path)) {
        return;
    }
    for at in found.iter_mut() {
        if let Some((copy, original)) = sides_of(lease, &at.path)
            && let Some(range) = copy.range_in(&original, at.range_in(&copy.source.text))
        {
            *at = Location::new(original.source.path.clone(), &original.source.text, range);
        }
    }
    Location::sort(found);
}

/// Moves the edits of proxies to their scripts. Those of an outdated proxy are dropped.
pub fn relocate_edits(lease: &Lease, edit: &mut Edit) {
    let encoding = edit.encoding;
    let is_in_proxy = |step: &mut Step| matches!(step, Step::Text { path, .. } if is_proxy(path));
    for step in Vec::from_iter(edit.steps.extract_if(.., is_in_proxy)) {
        let Step::Text { path, edits, .. } = step else { continue };
        let Some((copy, original)) = sides_of(lease, &path) else { continue };
        let moved = |each: TextEdit| {
            let range = copy.range_in(&original, copy.source.text.range(each.span, encoding))?;
            let [start, end] = [range.start, range.end].map(|at| original.source.text.point(at, encoding));
            Some(TextEdit { span: Span { start, end }, ..each })
        };
        let edits = edits.into_iter().filter_map(moved).collect();
        let steps = vec![Step::Text { path: original.source.path.to_path_buf(), version: None, edits }];
        edit.join(Edit { steps, encoding });
    }
}

/// The draft, with its changes to scripts repeated in their proxies where all of them can be.
pub fn with_proxies(draft: &Draft) -> Result<Draft> {
    let mut whole = draft.clone();
    for (script, file) in draft.files() {
        let Some(copy) = proxy_of(script).and_then(|proxy| Side::read(&proxy)) else { continue };
        let original = Side::new(script, file.text.clone());
        if !original.matches(&copy) {
            continue;
        }
        let repeated: Option<Vec<_>> =
            file.replacements().map(|(range, new)| Some((original.range_in(&copy, range)?, new))).collect();
        for (range, new) in repeated.into_iter().flatten() {
            whole.replace(&copy.source.path, &copy.source.text, range, new)?;
        }
    }
    Ok(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn side(text: &str) -> Side {
        Side::new(Path::new("+page.ts"), Arc::new(Text::new(text.to_owned())))
    }

    #[test]
    fn a_script_matches_its_proxy_until_its_code_changes() {
        let script = "export const load: PageLoad<{ f: () => 1 }> = ({ url }) => ({ é: 1, sum });\n\
            export const actions: Actions = { save: (event) => sum };\n";
        let proxy = side(
            "// @ts-nocheck\nexport const load = ({ url }: Parameters<PageLoad<{ f: () => 1 }>>[0]) => \
             ({ é: 1, sum });\nexport const actions = \
             { save: (event: import('./$types').RequestEvent) => sum };\n;null as any as Actions;",
        );
        assert!(!side(&script.replace("sum }", "[sum] }")).matches(&proxy));
        let script = side(script);
        assert!(script.matches(&proxy));
        for name in ["load", "url", "é", "sum", "event"] {
            let moved = script.source.in_code(name).map(|word| script.range_in(&proxy, word.range()));
            assert!(moved.eq(proxy.source.in_code(name).map(|word| Some(word.range()))), "{name}");
        }
    }
}
