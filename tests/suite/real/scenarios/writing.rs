//! Scenarios that change files.

use serde_json::json;

use super::Scenario;
use crate::real::places::{Place, items, locations, mentions};
use crate::real::samples::NAME;
use crate::real::trial::Trial;
use crate::support::with;

/// Longer than the old name, so that columns shift.
const NEW_NAME: &str = "salute";

pub fn prepare_rename(trial: &mut Trial) {
    let reply = trial.ask("lsp_prepare_rename", trial.cursor());
    let Place { line, character, .. } = trial.mark("cursor");
    let end = character + NAME.len();
    assert_eq!(reply["output"], format!("Rename allowed: \"{NAME}\" at {line}:{character}-{line}:{end}"));
}

pub fn rename(trial: &mut Trial) {
    let arguments = with(trial.cursor(), json!({ "newName": NEW_NAME }));
    let preview = trial.ask("lsp_rename", with(arguments.clone(), json!({ "dryRun": true })));
    assert!(preview["data"]["diff"].as_str().unwrap().contains(NEW_NAME), "{preview}");
    trial.assert_files(|text| text);

    let reply = trial.ask("lsp_rename", arguments);
    trial.assert_files(|text| text.replace(NAME, NEW_NAME));
    assert!(reply["data"]["verified"] == true || reply["data"]["settled"] == "assumed", "{reply}");
    assert_eq!(reply["data"]["leftovers"], json!([]));

    if trial.row.passes(Scenario::ColdReferences) {
        let references = trial.ask("lsp_find_references", trial.cursor());
        assert_eq!(locations(&trial.project, &references), mentions(&trial.project, NEW_NAME));
    }
}

pub fn collision(trial: &mut Trial) {
    let arguments = with(trial.cursor(), json!({ "newName": trial.row.sample.taken }));
    trial.client().fails("edit_refused", "lsp_rename", arguments);
    trial.assert_files(|text| text);

    // The server must have forgotten the text that it was shown for the check.
    let references = trial.ask("lsp_find_references", trial.cursor());
    assert_eq!(locations(&trial.project, &references), mentions(&trial.project, NAME));
    trial.assert_clean(&trial.mark("definition").path);
}

pub fn code_action(trial: &mut Trial) {
    let (flaw, wanted) = trial.row.sample.fixable;
    flaw.make(&trial.project);
    let file = json!({ "filePath": flaw.0 });
    let reply = trial.ask("lsp_code_actions", file.clone());
    let mut titles = items(&reply, "actions").iter().map(|action| action["title"].as_str().unwrap());
    let title = titles.find(|title| title.contains(wanted));
    let title = title.unwrap_or_else(|| panic!("no {wanted:?} in {}", reply["output"]));
    trial.ask("lsp_code_actions", with(file, json!({ "apply": title })));
    trial.assert_files(|text| text);
}

pub fn format(trial: &mut Trial) {
    let place = trial.row.sample.untidiness.make(&trial.project);
    let file = json!({ "filePath": place.path });
    assert_eq!(trial.ask("lsp_format", file.clone())["data"]["applied"], true);
    trial.assert_files(|text| text);
    assert_eq!(trial.ask("lsp_format", file)["output"], "No changes required");
}

pub fn move_file(trial: &mut Trial) {
    let ((from, to, import), user) = (trial.row.sample.relocation, trial.mark("cursor").path);
    trial.ask("lsp_move_file", json!({ "filePath": from, "newPath": to }));
    assert!(!trial.project.root.join(from).exists() && trial.project.root.join(to).exists());
    assert!(trial.project.read(&user).contains(import), "{}", trial.project.read(&user));
    for path in [&user, to].into_iter().chain(trial.row.sample.from_windows) {
        trial.assert_clean(path);
    }
}
