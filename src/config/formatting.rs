//! A project's own formatter, and the marks of templates. The facts are in `catalogue/formatting.jsonc`.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::catalogue::{CATALOGUE, parse};
use super::marker::{Marker, upwards};

/// Apart from the catalogue, so that only `format` parses it.
static FACTS: LazyLock<Facts> = LazyLock::new(|| parse(include_str!("catalogue/formatting.jsonc")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Facts {
    formatters: Vec<Formatter>,
    templates: Vec<TemplateSyntax>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Formatter {
    /// A server of this name formats as it does.
    pub name: String,
    languages: Vec<String>,
    markers: Vec<Marker>,
    /// Its command line, which the file's path follows unless it `takes_no_file`.
    pub run: String,
    pub takes_no_file: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TemplateSyntax {
    /// Empty for all.
    languages: Vec<String>,
    /// Each an opening and a closing mark.
    marks: Vec<(String, String)>,
    /// The rest of an action's lines belongs to it.
    whole_lines: bool,
    unless_after: Option<char>,
}

fn is_in(languages: &[String], file: &Path) -> bool {
    CATALOGUE.language_of(file).is_some_and(|(language, _)| languages.contains(&language.name))
}

/// The formatter that is configured nearest to the file, and the folder in which it is.
pub fn formatter_of<'a>(file: &'a Path, workspace: &Path) -> Option<(&'static Formatter, &'a Path)> {
    let candidates = FACTS.formatters.iter().filter(|formatter| is_in(&formatter.languages, file));
    upwards(file.parent()?, workspace).find_map(|folder| {
        let is_here = |formatter: &&Formatter| formatter.markers.iter().any(|marker| marker.is_in(folder));
        Some((candidates.clone().find(is_here)?, folder))
    })
}

pub fn template_syntaxes(file: &Path) -> impl Iterator<Item = &'static TemplateSyntax> {
    FACTS.templates.iter().filter(|syntax| syntax.languages.is_empty() || is_in(&syntax.languages, file))
}

impl TemplateSyntax {
    /// The parts of `text` that belong to a template engine, in order for each pair of marks.
    pub fn actions(&self, text: &str) -> Vec<Range<usize>> {
        let mut actions = Vec::new();
        for (open, close) in &self.marks {
            let mut done = 0;
            while let Some(start) = text[done..].find(open).map(|at| done + at) {
                done = start + open.len();
                let Some(length) = text[done..].find(close) else { break };
                done += length + close.len();
                if self.unless_after.is_some_and(|mark| text[..start].ends_with(mark)) {
                    continue;
                }
                if self.whole_lines {
                    done = text[done..].find(['\r', '\n']).map_or(text.len(), |at| done + at);
                    actions.push(text[..start].rfind(['\r', '\n']).map_or(0, |at| at + 1)..done);
                } else {
                    actions.push(start..done);
                }
            }
        }
        actions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_are_found_only_where_they_cannot_be_code() {
        let cases: [(&str, &str, &[&str]); 6] = [
            ("a.yaml", "a:\r\n  b: '{{ .x }}-{{ .y }}' # c\r\nd: 1", &["  b: '{{ .x }}-{{ .y }}' # c"]),
            ("a.yaml", "a: ${{ b }}\nc: {d: {e: 1}}\nf: '{{'", &[]),
            ("a.html", "<p>{{ a }} é {% if\nb %}</p>", &["{% if\nb %}", "{{ a }}"]),
            ("a.tsx", "<p style={{ a: 1 }}><%= b %></p>", &["<%= b %>"]),
            ("a.c", "int a[1][1] = {{1}}; char *b = \"<%s>\";", &[]),
            ("a.unknown", "{%}", &[]),
        ];
        for (file, text, expected) in cases {
            let actions = template_syntaxes(Path::new(file)).flat_map(|syntax| syntax.actions(text));
            assert_eq!(actions.map(|range| &text[range]).collect::<Vec<_>>(), expected, "{text}");
        }
    }

    #[test]
    fn every_language_named_is_in_the_catalogue() {
        let formatted = FACTS.formatters.iter().flat_map(|formatter| &formatter.languages);
        let names = formatted.chain(FACTS.templates.iter().flat_map(|syntax| &syntax.languages));
        assert_eq!(names.filter(|name| CATALOGUE.language(name).is_none()).collect::<Vec<_>>(), [""; 0]);
    }
}
