//! The names that servers give to symbols, and the names that people give to tests.

use std::path::Path;

use crate::client::answer::Symbol;
use crate::dialect::registry::syntax_of;
use crate::workspace::words::is_word_char;

const TEST_FOLDERS: [&str; 6] = ["test", "tests", "__tests__", "spec", "specs", "testdata"];
const TEST_STEMS: [&str; 3] = ["test", "tests", "conftest"];
const TEST_ENDINGS: [&str; 8] = ["_test", "_tests", "_spec", ".test", ".spec", "-spec", "Test", "Tests"];

/// Whether its name is only a server's description, such as `<function>` or `map() callback`.
pub fn is_anonymous(symbol: &Symbol) -> bool {
    let name = &symbol.name;
    let is_described = name.is_empty() || name.starts_with('<') || name.ends_with(" callback");
    is_described && (symbol.is_callable() || symbol.is_type())
}

/// Whether a key's line gives it a function, as in `load: (id) => id`.
pub fn has_function_value(key: &Symbol) -> bool {
    let Some((_, value)) = key.at.text.split_once(&format!("{}:", key.name)) else { return false };
    let value = value.trim_start().trim_start_matches("async ");
    let parameters = value.split_once("=>").map(|(before, _)| before.trim_end());
    value.starts_with("function")
        || parameters.is_some_and(|before| before.starts_with(['(', '<']) || before.chars().all(is_word_char))
}

/// A symbol's part of a qualified name: `Parser.Parse` for `(*Parser).Parse`, `Dog` for `impl Speak for Dog`.
pub fn plain_name(file: &Path, name: &str) -> String {
    let mut plain = String::new();
    let mut depth = 0_usize;
    let mut previous = ' ';
    for next in name.chars() {
        match next {
            // Parameters follow the name, and a receiver stands before it.
            '(' if depth == 0 && !plain.is_empty() => break,
            '<' | '[' => depth += 1,
            '>' | ']' if previous != '-' => depth = depth.saturating_sub(1),
            '(' | ')' | '*' | '&' => {}
            _ if depth == 0 => plain.push(next),
            _ => {}
        }
        previous = next;
    }
    let plain = syntax_of(file).owning_type(&plain);
    let plain = plain.strip_prefix("impl ").unwrap_or(plain).trim();
    if plain.is_empty() || plain == "operator" { name.to_owned() } else { plain.to_owned() }
}

/// `path` is relative to the workspace, whose own place says nothing.
pub fn is_test_file(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut folders = path.parent().into_iter().flatten();
    folders.any(|folder| TEST_FOLDERS.iter().any(|known| folder == *known))
        || TEST_STEMS.contains(&&*stem)
        || stem.starts_with("test_")
        || TEST_ENDINGS.iter().any(|ending| stem.ends_with(ending))
}

/// Whether a qualified name lies in a module of tests inside an ordinary file, as is usual in Rust.
pub fn is_test_name(qualified: &str) -> bool {
    qualified.split('.').rev().skip(1).any(|owner| owner == "tests" || owner == "test")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn receivers_generics_and_parameters_are_left_out_of_names() {
        let cases = [
            ("a.go", "(*Parser[T]).Parse", "Parser.Parse"),
            ("a.rs", "impl<F: Fn() -> u8> Speak for &Dog<F>", "Dog"),
            ("a.rs", "impl Dog", "Dog"),
            ("a.java", "parse(String, int)", "parse"),
            ("a.cpp", "Shape::area", "Shape::area"),
            ("a.cpp", "operator()", "operator()"),
            ("a.ts", "[Symbol.iterator]", "[Symbol.iterator]"),
        ];
        for (file, name, expected) in cases {
            assert_eq!(plain_name(Path::new(file), name), expected);
        }
    }

    #[test]
    fn tests_are_told_by_their_folder_or_their_name() {
        let paths = ["tests/a.py", "a_test.go", "a.spec.ts", "test_a.py", "latest.py", "src/testing.py"];
        assert_eq!(paths.map(|path| is_test_file(Path::new(path))), [true, true, true, true, false, false]);
    }
}
