//! Each language's marks for comments and strings. The facts are in `catalogue/marks.jsonc`.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::catalogue::{CATALOGUE, parse};
use super::notebook::{Notebook, is_notebook};
use crate::workspace::lexer::{Marks, Regions};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SharedMarks {
    languages: Vec<String>,
    marks: Marks,
}

/// Apart from the catalogue, so that a command which reads no source does not parse it.
static FAMILIES: LazyLock<Vec<SharedMarks>> = LazyLock::new(|| parse(include_str!("catalogue/marks.jsonc")));

pub fn marks_of(file: &Path) -> Option<&'static Marks> {
    let (language, _) = CATALOGUE.language_of(file)?;
    FAMILIES.iter().find(|family| family.languages.contains(&language.name)).map(|family| &family.marks)
}

/// The comments and strings in `text`, which is from `file`.
pub fn regions(file: &Path, text: &str) -> Regions {
    match marks_of(file) {
        Some(marks) if is_notebook(file) => Notebook::read(text).regions(marks, text.len()),
        Some(marks) => Regions::of(text, marks),
        None => Regions::default(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::lexer::Prose;
    use crate::workspace::text::tests::random_string;
    use crate::workspace::words::mentions;

    /// Each `code`, `note` and `text` in `source` is in code, a comment and a string.
    #[track_caller]
    fn check(file: &str, source: &str) {
        let regions = regions(Path::new(file), source);
        for (word, kind) in [("code", None), ("note", Some(Prose::Comment)), ("text", Some(Prose::String))] {
            for at in mentions(source, word) {
                assert_eq!(regions.at(at).map(|region| region.kind), kind, "{word} at {at} in {source}");
            }
        }
    }

    #[test]
    fn prose_is_told_from_code() {
        check("a.ts", "code('text // text', \"text \\\" text\") // note 'note\ncode /* note\nnote */ code");
        check("a.ts", "`text ${code({ a: `text ${code}` })} text\ntext` + code");
        check("a.ts", "x = /['\"`/]text/.test(code) / code / 2; code");
        check("a.tsx", "<a href=http://x>Don't {code} it's {code}</a>\ncode");
        check("a.py", "f'text {code['text']} {{text}}' + r'\\'text' # note\n'''text\n'text'\n''' + code");
        check(
            "a.rs",
            "fn f<'a>(code: &'a u8) { '\"'; code; r#\"text \" text\"#; '\\''; code /* /* note */ note */ code }",
        );
        check("a.go", "`text \\` + code + \"text\" + '\"' + code");
        check("a.c", "1'000 + code + '\\\\' + code + R\"(text \" text)\" + code");
        check("a.sh", "echo ${#code} \"$code\" # note");
        check("a.unknown", "# code // code 'code'");
    }

    #[test]
    fn a_quote_that_is_never_closed_is_code() {
        check("a.ts", "'code\n\"code\n`code ${code\ncode");
        check("a.py", "\"\"\"code\ncode");
    }

    #[test]
    fn any_text_gives_ordered_regions_on_character_boundaries() {
        let pieces = [
            "'", "\"", "`", "\\", "/", "*", "#", "{", "}", "$", "é", "f", "r", "\n", " ", "(", ")", "=", "-",
        ];
        let mut random = fastrand::Rng::with_seed(11);
        for family in FAMILIES.iter() {
            for _ in 0..500 {
                let text = random_string(&mut random, &pieces, 40);
                let mut end = 0;
                for region in Regions::of(&text, &family.marks).0 {
                    assert!(
                        region.range.start >= end && text.get(region.range.clone()).is_some(),
                        "{text:?}"
                    );
                    end = region.range.end;
                }
            }
        }
    }

    #[test]
    fn every_language_named_is_in_the_catalogue() {
        let names = FAMILIES.iter().flat_map(|family| &family.languages);
        assert_eq!(names.filter(|name| CATALOGUE.language(name).is_none()).collect::<Vec<_>>(), [""; 0]);
    }
}
