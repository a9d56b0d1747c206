//! Each language's marks for comments and strings. The facts are in `catalogue/marks.jsonc`.

use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::catalogue::{CATALOGUE, parse};
use super::component::{Component, Framework};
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

/// `None` if the file is no component.
pub fn component(file: &Path, text: &str) -> Option<Component> {
    Some(Component::read(Framework::of(file)?, marks_of(file)?, text))
}

/// The comments and strings in `text`, which is from `file`.
pub fn regions(file: &Path, text: &str) -> Regions {
    if let Some(component) = component(file, text) {
        return component.regions;
    }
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
    fn markup_is_told_from_code() {
        check(
            "a.vue",
            "<script setup>code('text') // note\n</script><p a='text' :b=\"code('text')\">text's</p>",
        );
        check("a.vue", "<code #code='code' ref='code'>{ text } {{ code }} a < text</code><!-- note -->");
        check(
            "a.vue",
            "<style>.text { a: v-bind('code'); b: text }</style><template lang='pug'>code</template>",
        );
        check(
            "a.svelte",
            "{#if code}text{/if} {code} <text a=\"text {code(\"text\")} text\" {code} b={code}/>",
        );
        check("a.svelte", "<script generics='code'></script><code.a use:code>'text {code} text'</code.a>");
        check(
            "a.astro",
            "---\ncode < code('text')\n---\n<p a='{text}' b=`text ${code}`>{code && <b>{code}</b>}",
        );
        check("a.svelte", "text {code <p>code");
    }

    #[test]
    fn any_component_gives_ordered_regions_on_character_boundaries() {
        let pieces = [
            "<",
            "</",
            ">",
            "a",
            "B",
            "<script>",
            "</script>",
            "<style>",
            "</style>",
            "v-bind(",
            "{",
            "}",
            "\"",
            "'",
            "`",
            "=",
            ":",
            " ",
            "é",
            "/",
            "\\",
            "---",
            "\n",
            "<!--",
            "-->",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for file in ["a.vue", "a.svelte", "a.astro"] {
            for _ in 0..3000 {
                let text = random_string(&mut random, &pieces, 30);
                let mut end = 0;
                for range in regions(Path::new(file), &text).0.into_iter().map(|region| region.range) {
                    assert!(range.start >= end && text.get(range.clone()).is_some(), "{file}: {text:?}");
                    end = range.end;
                }
            }
        }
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
