//! Scenarios that find things.

use serde_json::{Value, json};

use crate::real::places::{Place, items, locations, mentions};
use crate::real::samples::NAME;
use crate::real::trial::Trial;
use crate::support::with;

pub fn cold_definition(trial: &mut Trial) {
    trial.stop();
    leads(trial, "lsp_goto_definition", "cursor", "definition");
    let status = trial.client().ok("lsp_status", json!({}));
    let running: Vec<_> = items(&status, "servers").iter().map(|server| &server["name"]).collect();
    assert_eq!(running, [trial.server]);
}

pub fn cold_references(trial: &mut Trial) {
    trial.stop();
    assert_references(trial, trial.cursor(), "from a cold start");
}

pub fn cold_by_name(trial: &mut Trial) {
    trial.stop();
    assert_references(trial, json!({ "symbol": NAME }), "by name");
    trial.client().fails("symbol_not_found", "lsp_goto_definition", json!({ "symbol": "greeet" }));
}

pub fn closed_files(trial: &mut Trial) {
    assert_references(trial, trial.cursor(), "at first");
    let newcomer = trial.row.sample.newcomer;
    for change in newcomer {
        change.make(&trial.project);
    }
    assert_references(trial, trial.cursor(), "after a file was created");
    let path = newcomer[0].0;
    trial.project.write(path, trial.project.read(path).replacen('\n', "\n\n\n", 1));
    assert_references(trial, trial.cursor(), "after a file was edited");
    trial.restore();
    assert_references(trial, trial.cursor(), "after a file was deleted");
}

#[track_caller]
fn assert_references(trial: &mut Trial, target: Value, when: &str) {
    let reply = trial.ask("lsp_find_references", target);
    assert_eq!(locations(&trial.project, &reply), mentions(&trial.project, NAME), "{when}");
}

/// The tool leads from one mark to another.
pub fn leads(trial: &mut Trial, tool: &str, from: &str, to: &str) {
    let reply = trial.ask(tool, trial.mark(from).arguments());
    let mut found = locations(&trial.project, &reply);
    // Some servers count a method among its own implementations.
    found.retain(|place| *place != trial.mark(from));
    assert_eq!(found, [trial.mark(to)]);
}

pub fn symbols(trial: &mut Trial, scope: Value) {
    let definition = trial.mark("definition");
    let reply = trial.ask("lsp_symbols", with(json!({ "filePath": definition.path }), scope));
    let is_wanted = |symbol: &Value| {
        symbol["name"].as_str().unwrap().contains(NAME) && Place::of(&trial.project, symbol) == definition
    };
    assert!(items(&reply, "symbols").iter().any(is_wanted), "none at {definition:?}: {}", reply["output"]);
}

pub fn hover(trial: &mut Trial) {
    let reply = trial.ask("lsp_hover", trial.cursor());
    assert!(reply["data"]["text"].as_str().unwrap().contains(trial.row.sample.hover), "{reply}");
}

/// The call at the cursor leads from one mark to another.
pub fn calls(trial: &mut Trial, direction: &str, from: &str, to: &str) {
    let reply = trial.ask("lsp_calls", with(trial.mark(from).arguments(), json!({ "direction": direction })));
    let call = items(&reply, "calls").iter().find(|call| Place::of(&trial.project, call) == trial.mark(to));
    let call = call.unwrap_or_else(|| panic!("none at {:?}: {}", trial.mark(to), reply["output"]));
    let (site, cursor) = (Place::of(&trial.project, &call["sites"][0]), trial.mark("cursor"));
    assert_eq!((site.path, site.line), (cursor.path, cursor.line));
}

pub fn read_symbol(trial: &mut Trial) {
    let (reply, definition) = (trial.ask("lsp_read_symbol", trial.cursor()), trial.mark("definition"));
    let (source, text) = (trial.project.read(&definition.path), reply["data"]["text"].as_str().unwrap());
    // In every sample a blank line or the end of the file follows the definition.
    let mut lines = source.lines().skip(definition.line - 1).take_while(|line| !line.is_empty());
    assert!(lines.all(|line| text.contains(line.trim())), "part is missing: {text}");
    assert!(!text.contains(trial.row.sample.taken), "the next definition is there too: {text}");
}
