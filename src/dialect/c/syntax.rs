//! How C, C++ and Objective-C are written.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::declarator::logical_line_start;
use super::includes::included_by;
use crate::dialect::syntax::{Declaration, Import, Lookup, Modules, Scope, Source, Syntax, Word};
use crate::workspace::Workspace;
use crate::workspace::words::{is_mentioned, is_word_char, mentions, offset_in, words};

/// Files that are compiled, assembled or linked along with the sources.
const BUILT_ALONG: [&str; 13] =
    ["s", "asm", "def", "map", "sym", "ld", "y", "l", "inc", "inl", "ipp", "tcc", "cu"];

/// The key of an include that a macro names, which may be any file.
const ANY_FILE: &str = "*";

const KEYWORDS: &str = "auto bool break case char class const continue default define do double else endif \
    enum extern float for goto if ifdef ifndef include inline int long namespace return \
    short signed sizeof static struct switch template typedef union unsigned void \
    volatile while";

pub struct C;

/// The whole `#define` that it stands in, up to the word.
fn macro_before<'a>(word: Word<'a>) -> Option<&'a str> {
    let text = word.source.as_str();
    let start = logical_line_start(word.source, word.start);
    text[start..word.end].trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")
}

fn is_macro_parameter(word: Word) -> bool {
    let Some((name, rest)) = macro_before(word).and_then(|text| text.trim_start().split_once('(')) else {
        return false;
    };
    !name.contains(char::is_whitespace) && is_mentioned(rest.split(')').next().unwrap_or(rest), word.as_str())
}

/// The names in the header that `text` ends in, such as `a` and `b` for `namespace a::b`.
fn namespace_header(text: &str) -> Option<Vec<&str>> {
    let start = text.trim_end_matches(|next| is_word_char(next) || next == ':' || next.is_whitespace()).len();
    let mut names: Vec<_> = words(&text[start..]).filter(|name| *name != "inline").collect();
    let keyword = names.iter().rposition(|name| *name == "namespace")?;
    Some(names.split_off(keyword + 1))
}

/// The full name of the namespace whose block a word begins, outermost part first.
fn namespace_opened_by(word: Word<'_>) -> Option<Vec<&str>> {
    let source = word.source;
    let rest = word.after().trim_start_matches(|next| is_word_char(next) || next == ':').trim_start();
    if word.prose().is_some() || rest.starts_with([';', '=']) || macro_before(word).is_some() {
        return None;
    }
    let mut name = namespace_header(&source.as_str()[..word.end])?;
    for pair in source.brackets_around(word.start) {
        name.splice(..0, namespace_header(source.code_before(pair.start)).unwrap_or_default());
    }
    Some(name)
}

impl Syntax for C {
    fn is_in_macro(&self, word: Word) -> bool {
        macro_before(word).is_some()
    }

    fn lookup(&self) -> Lookup {
        Lookup::ByFunctions(&["dlsym"])
    }

    fn read_imports(&self, source: &Source) -> Vec<Import> {
        let text = source.as_str();
        let mut imports = Vec::new();
        for line in text.lines() {
            let Some(rest) = included_by(line) else { continue };
            let path = rest.strip_prefix(['"', '<']).and_then(|path| path.split(['"', '>']).next());
            let path = path.unwrap_or(&rest[..0]);
            let (start, end) = (offset_in(text, path), offset_in(text, line) + line.len());
            let statement = offset_in(text, line)..end;
            imports.push(Import {
                statement,
                module: start..start + path.len(),
                names: end..end,
                is_star: true,
            });
        }
        imports
    }

    /// An outline ends a macro with its first line.
    fn continues_after(&self, line: &str) -> bool {
        line.ends_with('\\')
    }

    fn is_renamed_by_mentions(&self, declared: Word) -> bool {
        macro_before(declared).is_some_and(|text| text.trim_start() == declared.as_str())
            || namespace_opened_by(declared).is_some()
    }

    fn reopens(&self, own: &Declaration, word: Word) -> bool {
        namespace_opened_by(own.word()).is_some_and(|name| namespace_opened_by(word) == Some(name))
    }

    fn modules(&self, _: &Workspace) -> Option<Box<dyn Modules>> {
        Some(Box::new(FileNames))
    }

    fn scope_inside(&self, word: Word, body: Range<usize>) -> Scope {
        let is_seen_outside = word.line().starts_with('#') || word.line().starts_with("extern ");
        // A field of a type that has no name is listed below the variable of that type.
        let is_in_function = word.source.as_str()[body.start..word.start].contains('(');
        if is_in_function && !is_seen_outside { Scope::Local(body) } else { Scope::Unknown }
    }

    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        // A macro's body can name the variables around its call.
        let is_hidden = own.is_hidden_from(word) && macro_before(word).is_none();
        is_hidden || included_by(word.line()).is_some_and(|rest| rest.starts_with(['"', '<']))
    }

    fn is_plainly_other(&self, own: &[Declaration], word: Word, _: &Workspace) -> bool {
        let is_free =
            |own: &Declaration| own.is_local() || (own.scope == Scope::TopLevel && own.is_callable());
        let is_directive = word.before().trim_end().ends_with('#')
            && word.line().starts_with('#')
            && macro_before(word).is_none();
        is_directive
            || is_macro_parameter(word)
            || (word.is_member_access() && own.iter().all(is_free))
            || word.qualifier("::").is_some_and(|qualifier| qualifier.as_str() == "std")
    }

    fn is_live_prose(&self, own: &Declaration, word: Word) -> bool {
        let loaders = ["dlsym", "GetProcAddress", "alias", "weakref", "asm", "__asm__"];
        let callee = word.whole_string().and_then(|string| string.bracket()?.1);
        !own.is_local() && callee.is_some_and(|callee| loaders.contains(&callee.as_str()))
    }

    fn live_parts(&self, own: &Declaration, foreign: &Source, _: &Workspace) -> Vec<Range<usize>> {
        let text = foreign.as_str();
        let name = foreign.path.to_string_lossy();
        if own.is_local() {
            return Vec::new();
        }
        if foreign.has_extension(&BUILT_ALONG) || name.ends_with(".h.in") || name.ends_with(".c.in") {
            return vec![foreign.whole()];
        }
        // What other languages bind by name.
        let is_bound = |at: &usize| {
            let word = foreign.word(*at, own.name().len());
            (foreign.has_extension(&["go"]) && word.qualifier(".").is_some_and(|owner| owner.as_str() == "C"))
                || (foreign.has_extension(&["rs"]) && word.follows(&["fn"]) && text.contains("extern \"C\""))
        };
        mentions(text, own.name()).filter(is_bound).map(|at| at..at + own.name().len()).collect()
    }

    fn is_fixed_name(&self, own: &Declaration) -> bool {
        own.is_callable() && own.scope == Scope::TopLevel && own.name() == "main"
    }

    fn may_be_turned_off(&self, word: Word) -> bool {
        !KEYWORDS.split_whitespace().any(|keyword| keyword == word.as_str())
    }
}

/// An include may lead to any file of its name.
struct FileNames;

impl Modules for FileNames {
    fn keys_of(&self, file: &Path) -> Vec<PathBuf> {
        vec![file.file_name().unwrap_or_default().into(), ANY_FILE.into()]
    }

    fn resolve(&self, _: &Path, module: &str) -> Vec<PathBuf> {
        vec![Path::new(module).file_name().map_or(ANY_FILE.into(), PathBuf::from)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macros_parameter_is_no_name_of_the_program() {
        let source =
            Source::example("a.h", "#define A(x, y) \\\n  f(x)\n#define B (x)\n#define C(y) x\nint x;");
        let parameters: Vec<_> = source.in_code("x").map(is_macro_parameter).collect();
        assert_eq!(parameters, [true, true, false, false, false]);
    }

    #[test]
    fn a_namespace_is_named_by_the_blocks_around_it() {
        let text = "namespace x {} namespace a { namespace x::y {} } inline namespace a::x {}\n\
            using namespace x; using namespace x::y; namespace x = a; namespace b = x; x::y z;";
        let source = Source::example("a.cpp", text);
        let names: Vec<_> = source.in_code("x").filter_map(namespace_opened_by).collect();
        assert_eq!(names, [vec!["x"], vec!["a", "x"], vec!["a", "x"]]);
    }

    #[test]
    fn a_blank_line_ends_a_macro() {
        let source = Source::example("a.h", "#define A \\\r\n  x \\\r\n\r\nint x;");
        let are_in_macro: Vec<_> = source.in_code("x").map(|word| macro_before(word).is_some()).collect();
        assert_eq!(are_in_macro, [true, false]);
    }
}
