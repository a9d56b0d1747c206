//! Formatting a file in its project's own style, or not at all.

use std::path::Path;

use super::{named_server, write};
use crate::client::Feature;
use crate::config::editorconfig;
use crate::config::formatting::{formatter_of, template_syntaxes};
use crate::dialect::LanguageServer;
use crate::edit::plan::Plan;
use crate::edit::{Step, TextEdit};
use crate::error::{Code, Result, fail};
use crate::printing::{fold, printable, shorten};
use crate::session::Job;
use crate::wait::Access;
use crate::workspace::text::{Span, Text};

pub fn format(job: &Job, file: &Path, dry_run: bool) -> Result<Plan> {
    let work = |server: &LanguageServer| format_with(job, server, file, dry_run);
    let Some((formatter, folder)) = formatter_of(file, &job.workspace_of(file).workspace.root) else {
        return job.ask(file, Feature::FORMAT, Access::Exclusive, work);
    };
    // Its server is not asked whether it formats: Biome's says so only late, and only to editors.
    let formatted = named_server::ask(job, file, &formatter.name, |server| {
        server.load_project()?;
        work(server)
    })?;
    formatted.ok_or_else(|| {
        let mut command = formatter.run.clone();
        if !formatter.takes_no_file {
            command += &format!(" {}", as_shell_word(file.strip_prefix(folder).unwrap_or(file)));
        }
        Code::Unsupported.because(printable(&format!(
            "Not formatted: this project uses {}, and no server here formats as that does. \
             In {}, run: {command}",
            formatter.name,
            folder.display()
        )))
    })
}

/// A relative path, such that neither a shell nor the program takes it for anything else.
fn as_shell_word(path: &Path) -> String {
    let path = path.to_string_lossy();
    let is_plain = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    if path.chars().all(is_plain) && !path.starts_with('-') {
        return path.into_owned();
    }
    format!("'./{}'", path.replace('\'', r"'\''"))
}

fn format_with(job: &Job, server: &LanguageServer, file: &Path, dry_run: bool) -> Result<Plan> {
    let layout = editorconfig::layout_of(file)?;
    let document = server.open(file)?;
    let mut edit = server.format(&document, &layout)?;
    let planned = write::plan(server, &edit)?;
    let changed = planned.difference_at(file).and_then(|difference| difference.after.bytes());
    let changed = changed.map(|bytes| Text::decode(bytes.to_vec(), file)).transpose()?;
    let after = changed.as_ref().unwrap_or(&document.text);
    if let Some((line, action)) = first_altered_action(file, &document.text, after) {
        fail!(
            EditRefused,
            "Not formatted: {}:{line} is part of a template, which {} does not understand \
             and would alter: {}",
            printable(&file.to_string_lossy()),
            server.name(),
            fold(&shorten(action, 200))
        );
    }
    // Many servers ignore this option.
    if layout.final_newline == Some(true) && after.as_str().ends_with(|last| !matches!(last, '\r' | '\n')) {
        let end = after.point(after.as_str().len(), edit.encoding);
        let edits = vec![TextEdit { span: Span { start: end, end }, text: "\n".to_owned() }];
        edit.steps.push(Step::Text { path: file.to_owned(), version: None, edits });
    }
    write::plan_and_commit(job, server, &edit, dry_run)
}

/// A formatter knows only the file's own language, so a template's actions must come through untouched.
fn first_altered_action<'a>(file: &Path, before: &'a Text, after: &Text) -> Option<(usize, &'a str)> {
    for syntax in template_syntaxes(file) {
        let mut kept = syntax.actions(after.as_str()).into_iter().map(|range| &after.as_str()[range]);
        for range in syntax.actions(before.as_str()) {
            let action = &before.as_str()[range.clone()];
            if kept.next() != Some(action) {
                return Some((before.position(range.start).line, action));
            }
        }
    }
    None
}
