//! What a change of parameters does to the names in a function's body. A compiler need not notice:
//! the name of a removed parameter may be a field's too, and a new one may hide a global.

use super::header::Header;
use crate::analysis::refusal::{Hindrance, Outcome, Refusal};
use crate::analysis::usage::{definitions_in, extent_of, outline_of};
use crate::client::answer::Location;
use crate::edit::Draft;
use crate::session::Job;

pub fn refuse_if_names_change_meaning(job: &Job, header: &Header, draft: &Draft) -> Outcome<()> {
    let added = header.new.iter().find(|(old, _)| old.is_none()).map(|(_, added)| added);
    let removed = header.removed().next().map(|index| &header.old[index]);
    let Some(name) = added.or(removed).and_then(|parameter| parameter.name.as_deref()) else { return Ok(()) };
    let source = &header.site.source;
    let mut words: Vec<_> = source.in_code(name).collect();
    // Another parameter's default value may use a removed one too.
    let start = if added.is_some() { header.inside.end } else { header.inside.start };
    words.retain(|word| {
        word.start > start && !word.is_member_access() && !draft.touches(&source.path, &word.range())
    });
    if words.is_empty() {
        return Ok(());
    }
    let extents: Vec<_> = outline_of(job, source)?.iter().map(|symbol| extent_of(source, symbol)).collect();
    let around = extents.into_iter().filter(|extent| extent.contains(&header.site.range.start));
    let function = around.min_by_key(|extent| extent.len()).unwrap_or(0..0);
    // Without an entry in the outline, only the server can tell where a removed parameter is used.
    if added.is_some() || function.contains(&header.inside.end) {
        words.retain(|word| function.contains(&word.start));
    }
    let offsets: Vec<_> = words.iter().map(|word| word.start).collect();
    let lies_in = |at: &Location, range: &std::ops::Range<usize>| {
        at.path == source.path && range.contains(&source.text.offset_of(at.start()))
    };
    let mut uses = Vec::new();
    for (word, definitions) in words.iter().zip(definitions_in(job, source, &offsets)?) {
        if added.is_none() {
            if definitions.iter().any(|at| lies_in(at, &header.inside)) {
                uses.push(word.location());
            }
            continue;
        }
        // A keyword argument or a key is no variable.
        let is_label = word.before().ends_with(['(', ',', '{'])
            && word.after().starts_with([':', '='])
            && !word.after().starts_with("==");
        if !is_label && definitions.iter().any(|at| !lies_in(at, &function)) {
            let line = source.text.position(word.start).line;
            return Err(
                Refusal::Shadows { new: name.to_owned(), file: source.path.to_path_buf(), line }.into()
            );
        }
    }
    Refusal::unless_none(Hindrance::ParameterInUse, uses)
}
