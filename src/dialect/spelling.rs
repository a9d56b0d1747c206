//! Small facts about how languages are written. Each function takes the file whose language decides.

use std::path::Path;

use crate::workspace::words::is_word_char;

const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];

/// Variables that decide which programs and packages the servers find. One that ends in `*` is a prefix.
const TOOLCHAIN_VARIABLES: &[&str] = &[
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "PYTHONPATH*",
    "JAVA_HOME",
    "CPATH",
    "CC",
    "GO*",
    "CGO_*",
    "CARGO_*",
    "RUST*",
    "NODE_*",
];

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension))
}

pub fn is_toolchain_variable(name: &str) -> bool {
    TOOLCHAIN_VARIABLES.iter().any(|known| match known.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == *known,
    })
}

/// The part of an enclosing symbol's name that says whose members it holds: `Type` in `impl Trait for Type`.
pub fn owning_type<'a>(file: &Path, owner: &'a str) -> &'a str {
    match owner.rsplit_once(" for ") {
        Some((_, implementer)) if has_extension(file, &["rs"]) => implementer,
        _ => owner,
    }
}

/// Whether a qualifier is written in code though no symbol, file or folder has that name.
pub fn is_filler_qualifier(file: &Path, qualifier: &str) -> bool {
    match qualifier {
        "crate" => has_extension(file, &["rs"]),
        "prototype" => has_extension(file, SCRIPTS),
        _ => false,
    }
}

/// Whether a line only brings in names from elsewhere.
pub fn is_import(file: &Path, line: &str) -> bool {
    let starts: &[&str] = if has_extension(file, &["rs", "php"]) {
        &["use ", "pub use "]
    } else if has_extension(file, &["py", "pyi"]) {
        &["import ", "from "]
    } else {
        &["import "]
    };
    starts.iter().any(|start| line.trim_start().starts_with(start))
}

/// Whether a line begins with an export, which a server may give as the definition of what it exports.
pub fn starts_export(file: &Path, line: &str) -> bool {
    has_extension(file, SCRIPTS) && line.starts_with("export")
}

/// Whether a definition goes on past this line, though an outline may end it here, as with a C macro.
pub fn continues_on_next_line(file: &Path, line: &str) -> bool {
    let has_macros =
        ["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "m", "mm", "cu", "cuh"];
    line.ends_with('\\') && (has_extension(file, &has_macros) || file.extension().is_none())
}

/// Where `name` stands as a member, if what follows `before` is the own name of a function that is
/// assigned to that member: the first `m` in `X.prototype.m = function m() {}`. Only the function's
/// body can see its own name, so it is the member that people mean.
pub fn assigned_member(file: &Path, before: &str, name: &str) -> Option<usize> {
    if !has_extension(file, SCRIPTS) {
        return None;
    }
    let rest = before.trim_end_matches(|next: char| next.is_whitespace() || next == '*');
    let rest = rest.strip_suffix("function")?.trim_end();
    let rest = rest.strip_suffix("async").unwrap_or(rest).trim_end();
    let rest = rest.strip_suffix(['=', ':'])?.trim_end().strip_suffix(name)?;
    if rest.ends_with(|next| is_word_char(next) || next == '$') { None } else { Some(rest.len()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_expression_stands_for_the_member_of_its_name() {
        let cases = [
            ("a.js", "Cart.prototype.tally = function ", Some(15)),
            ("a.js", "exports.tally =\n  async function* ", Some(8)),
            ("a.ts", "{ tally: function ", Some(2)),
            ("a.js", "Cart.retally = function ", None),
            ("a.js", "Cart.$tally = function ", None),
            ("a.js", "Cart.tally == function ", None),
            ("a.js", "function ", None),
            ("a.lua", "Cart.tally = function ", None),
        ];
        for (file, before, expected) in cases {
            assert_eq!(assigned_member(Path::new(file), before, "tally"), expected, "{before}");
        }
    }
}
