//! The members that a type has from the types that it extends.

use std::collections::HashSet;

use crate::client::answer::Symbol;
use crate::dialect::LanguageServer;
use crate::dialect::syntax::Source;
use crate::error::Result;
use crate::workspace::words::{offset_in, words};

/// What `look` first finds on each way up from `heir`. Which of several wins is up to the language.
pub fn find_in_bases<T>(
    server: &LanguageServer,
    heir: &Symbol,
    look: impl Fn(&Symbol) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut waiting = bases_of(server, heir)?;
    while let Some(base) = waiting.pop() {
        if !seen.insert(base.at.clone()) {
            continue;
        }
        let members = look(&base)?;
        if members.is_empty() {
            waiting.extend(bases_of(server, &base)?);
        }
        found.extend(members);
    }
    Ok(found)
}

/// The types that a declaration names between its own name and its body, other than as type arguments.
fn bases_of(server: &LanguageServer, heir: &Symbol) -> Result<Vec<Symbol>> {
    let document = server.open(&heir.at.path)?;
    let source = Source::of(&document);
    let start = source.text.offset_of(heir.at.end());
    let rest = source.as_str().get(start..source.text.offset_of(heir.extent.end)).unwrap_or_default();
    let header = match source.closing(start) {
        Some(close) => &source.as_str()[start..close],
        None => rest.split_once('{').map_or(rest.lines().next().unwrap_or_default(), |(header, _)| header),
    };
    let is_outermost = |word: &&str| {
        let before = &header[..offset_in(header, word)];
        before.matches(['<', '[']).count() == before.matches(['>', ']']).count()
    };
    let offsets: Vec<_> =
        words(header).filter(is_outermost).map(|word| offset_in(source.as_str(), word)).collect();
    let mut bases = Vec::new();
    for at in server.definitions(&document, &offsets)?.concat() {
        // A class inside an archive cannot be opened.
        let Ok(home) = server.open(&at.path) else { continue };
        let outline = server.outline(&home)?;
        bases.extend(outline.into_iter().find(|symbol| symbol.is_type() && symbol.at.start() == at.start()));
    }
    Ok(bases)
}
