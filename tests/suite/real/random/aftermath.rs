//! After each round of changes, `lsp_after_edit` calls new what two cold checks say is new.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::walk::Walk;
use crate::real::places::{Place, items};

/// What one cold `lsp_check` found.
pub struct Errors {
    /// The messages, by file.
    by_file: BTreeMap<String, Vec<String>>,
    excluded: BTreeSet<String>,
}

fn by_file<'a>(walk: &Walk, diagnostics: impl Iterator<Item = &'a Value>) -> BTreeMap<String, Vec<String>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for error in diagnostics.filter(|each| each["severity"] == "error") {
        by_file.entry(Place::of(walk.project, error).path).or_default().push(error["message"].to_string());
    }
    by_file
}

impl Errors {
    pub fn of(walk: &Walk, check: &Value) -> Errors {
        let mut errors = by_file(walk, items(check, "diagnostics").iter());
        let excluded = items(check, "coverage").iter().filter(|each| each["fate"] == "excluded");
        let inner = |path: &str| {
            path.strip_prefix(&format!("{}/", walk.project.root.display())).unwrap_or(path).to_owned()
        };
        let excluded = excluded.map(|each| inner(each["path"].as_str().unwrap()));
        // Unless a header is named, the gate reports its errors in the files that include it.
        let is_header = |file: &String| file.ends_with(".h") && !walk.project.root.join(file).is_symlink();
        let (headers, excluded): (BTreeSet<_>, _) = excluded.partition(is_header);
        if !headers.is_empty() {
            let check = walk.project.serve(&[]).ok("lsp_check", json!({ "paths": headers }));
            errors.extend(by_file(walk, items(&check, "diagnostics").iter()));
        }
        Errors { by_file: errors, excluded }
    }

    fn of_file(&self, file: &str) -> &[String] {
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// Says what is wrong with the reply for the changes from these errors to `now`.
    pub fn judge(&self, now: &Errors, walk: &Walk, reply: &Value) -> Result<(), String> {
        if reply["data"]["settled"] != "confirmed" {
            return Err("it is not confirmed".to_owned());
        }
        let new = by_file(walk, items(reply, "diagnostics").iter().filter(|each| each["new"] == true));
        // These get errors with no edit to the workspace: as a library changes, or as their folder stops
        // being a repository of its own.
        let is_undisturbed = |file: &str| file != walk.language.user_path && !walk.is_nested(file);
        // An edited file is checked though the gate passes it over.
        let is_comparable = |file: &str| is_undisturbed(file) && !now.excluded.contains(file);
        for (file, messages) in new.iter().filter(|(file, _)| is_comparable(file)) {
            let is_there = messages.iter().all(|message| now.of_file(file).contains(message));
            if !is_there || self.of_file(file) == now.of_file(file) {
                return Err(format!("a false alarm in {file}"));
            }
        }
        let may_have_moved = self.by_file.keys().any(|file| !walk.project.root.join(file).exists());
        for (file, messages) in now.by_file.iter().filter(|(file, _)| is_comparable(file)) {
            let is_added = messages.len() > self.of_file(file).len();
            if is_added && !new.contains_key(file) && (self.by_file.contains_key(file) || !may_have_moved) {
                return Err(format!("it missed {file}"));
            }
        }
        Ok(())
    }
}
