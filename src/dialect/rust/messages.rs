//! What cargo prints as JSON, and turning the compiler's messages into diagnostics.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::mirror::Mirror;
use crate::client::answer::{Diagnostic, Location, RelatedNote, Severity, Suggestion};
use crate::edit::{Edit, Step, TextEdit};
use crate::workspace::paths;
use crate::workspace::text::{Encoding, Point, Span, Text};

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum Report {
    CompilerArtifact {
        package_id: String,
        manifest_path: PathBuf,
        target: Target,
        profile: Profile,
        filenames: Vec<PathBuf>,
    },
    BuildScriptExecuted {
        package_id: String,
        out_dir: PathBuf,
    },
    CompilerMessage {
        manifest_path: PathBuf,
        target: Target,
        message: CompilerMessage,
    },
    BuildFinished {
        success: bool,
    },
}

#[derive(Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
}

#[derive(Deserialize)]
pub struct Profile {
    pub test: bool,
}

#[derive(Deserialize)]
pub struct CompilerMessage {
    message: String,
    code: Option<ErrorCode>,
    level: String,
    spans: Vec<SourceSpan>,
    children: Vec<CompilerMessage>,
}

#[derive(Deserialize)]
struct ErrorCode {
    code: String,
}

/// Lines and columns count from 1, and columns in characters.
#[derive(Deserialize)]
struct SourceSpan {
    file_name: PathBuf,
    line_start: u32,
    line_end: u32,
    column_start: u32,
    column_end: u32,
    is_primary: bool,
    label: Option<String>,
    suggested_replacement: Option<String>,
    suggestion_applicability: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    /// Where the macro was called.
    span: SourceSpan,
}

impl SourceSpan {
    fn span(&self) -> Span {
        let point = |line: u32, column: u32| Point {
            line: line.saturating_sub(1),
            character: column.saturating_sub(1),
        };
        Span { start: point(self.line_start, self.column_start), end: point(self.line_end, self.column_end) }
    }
}

/// Reads messages while the mirror still holds the text that they are about.
pub struct Reader<'a> {
    mirror: &'a Mirror,
    /// The copy of the folder that the compiler's relative paths start from.
    base: &'a Path,
    workspace: &'a Path,
    texts: HashMap<PathBuf, Arc<Text>>,
}

impl<'a> Reader<'a> {
    pub fn new(mirror: &'a Mirror, base: &'a Path, workspace: &'a Path) -> Reader<'a> {
        Reader { mirror, base, workspace, texts: HashMap::new() }
    }

    /// The file that the compiler reads by a path.
    pub fn file_read(&self, named: &Path) -> PathBuf {
        self.base.join(named)
    }

    /// The user's file that the compiler means by a path.
    pub fn original(&self, named: &Path) -> PathBuf {
        self.mirror.original_of(&paths::real(&self.base.join(named)))
    }

    fn locate(&mut self, file: &Path, span: Span) -> Location {
        let copy = self.base.join(file);
        let text =
            self.texts.entry(copy.clone()).or_insert_with(|| Arc::new(Text::read(&copy).unwrap_or_default()));
        let text = text.clone();
        Location::of_problem(self.original(file).into(), &text, text.range(span, Encoding::Utf32))
    }

    /// Inside a dependency's macro, the place is that of its call.
    fn place_of(&mut self, span: &SourceSpan) -> Location {
        let calls =
            std::iter::successors(Some(span), |inner| inner.expansion.as_ref().map(|outer| &outer.span));
        let is_ours = |each: &&SourceSpan| {
            self.original(&each.file_name).starts_with(self.workspace)
                && self.base.join(&each.file_name).is_file()
        };
        let chosen = calls.clone().find(is_ours).or(calls.last()).unwrap_or(span);
        self.locate(&chosen.file_name, chosen.span())
    }

    /// One for each primary place. An error with none is put at the top of its crate.
    pub fn diagnostics(&mut self, said: &CompilerMessage, target: &Target) -> Vec<Diagnostic> {
        let severity = match said.level.as_str() {
            "warning" => Severity::Warning,
            "note" => Severity::Information,
            "help" => Severity::Hint,
            level if level.starts_with("error") => Severity::Error,
            _ => return Vec::new(),
        };
        let primary: Vec<_> = said.spans.iter().filter(|span| span.is_primary).collect();
        let mut places: Vec<_> =
            primary.iter().map(|span| (self.place_of(span), span.label.as_ref())).collect();
        if places.is_empty() && severity == Severity::Error && !said.message.starts_with("aborting due to") {
            places.push((self.locate(&target.src_path, Span::default()), None));
        }
        // The wording is rust-analyzer's, which baselines hold: notes without a place follow,
        // or else the label does.
        let is_placed = |child: &&CompilerMessage| child.spans.iter().any(|span| span.is_primary);
        let unplaced: Vec<_> =
            said.children.iter().filter(|child| !is_placed(child)).map(|child| &child.message).collect();
        let (source, code) = match said.code.as_ref().map(|code| code.code.as_str()) {
            Some(code) => {
                code.split_once("::").map_or(("rustc", code.into()), |(tool, lint)| (tool, lint.into()))
            }
            None => ("rustc", serde_json::Value::Null),
        };
        let (related, suggestions) =
            (self.related(said), said.children.iter().filter_map(|child| self.suggestion(child)));
        let suggestions: Vec<_> = suggestions.collect();
        let diagnostic = |(at, label): (Location, Option<&String>)| {
            let additions = if unplaced.is_empty() { Vec::from_iter(label) } else { unplaced.clone() };
            let lines: Vec<_> = [&said.message].into_iter().chain(additions).map(String::as_str).collect();
            Diagnostic {
                at,
                severity,
                message: self.mirror.translate(&lines.join("\n")),
                code: code.clone(),
                source: source.to_owned(),
                related: related.clone(),
                original: None,
                suggestions: suggestions.clone(),
            }
        };
        places.into_iter().map(diagnostic).collect()
    }

    fn related(&mut self, said: &CompilerMessage) -> Vec<RelatedNote> {
        let labels = said
            .spans
            .iter()
            .filter(|span| !span.is_primary)
            .filter_map(|span| Some((span, span.label.as_ref()?)));
        let children = said
            .children
            .iter()
            .filter_map(|child| Some((child.spans.iter().find(|span| span.is_primary)?, &child.message)));
        let note = |(span, message): (_, &String)| RelatedNote {
            at: self.place_of(span),
            message: self.mirror.translate(message),
        };
        labels.chain(children).map(note).collect()
    }

    /// `None` unless it is complete, with no placeholder to fill in.
    fn suggestion(&self, help: &CompilerMessage) -> Option<Suggestion> {
        let mut spans: Vec<&SourceSpan> = Vec::new();
        for span in &help.spans {
            let is_usable = matches!(
                span.suggestion_applicability.as_deref(),
                Some("MachineApplicable" | "MaybeIncorrect")
            );
            // Several for one place are alternatives.
            let is_alternative = spans.iter().any(|earlier| earlier.span() == span.span());
            if is_usable && !is_alternative {
                spans.push(span);
            }
        }
        // All must be one step, since each refers to the text before any of them.
        let file = &spans.first()?.file_name;
        if spans.iter().any(|span| span.file_name != *file) {
            return None;
        }
        let edits: Vec<_> = spans
            .iter()
            .map(|span| TextEdit {
                span: span.span(),
                text: span.suggested_replacement.clone().unwrap_or_default(),
            })
            .collect();
        let written: Vec<_> =
            edits.iter().map(|edit| edit.text.trim()).filter(|text| !text.is_empty()).collect();
        let title = if written.is_empty() {
            help.message.clone()
        } else {
            format!("{}: `{}`", help.message, written.join("`, `"))
        };
        let steps = vec![Step::Text { path: self.original(file), version: None, edits }];
        Some(Suggestion { title, edit: Edit { steps, encoding: Encoding::Utf32 } })
    }
}
