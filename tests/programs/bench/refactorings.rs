//! Changing a signature and deleting a symbol, each beside a verified rename of the same symbol.

use serde_json::{Value, json};

use crate::Bench;
use crate::frontend::{Client, Question, SERVE};
use crate::measure::{median, row, sample, table, time, with_ratio};
use crate::projects;
use crate::questions::locate;
use crate::sandbox::Sandbox;

const UNUSED: &str = "UnusedByBench";

pub fn run(bench: &Bench) {
    table("Verified dry runs", "Project | rename | change of signature | rename, unused | deletion");
    for project in projects::matching(&bench.only).filter(|project| project.times_tools) {
        let sandbox = Sandbox::copy_of(bench, project);
        let (file, language) = (project.function.0, project.language);
        sandbox
            .write(file, &format!("{}\n{}\n", sandbox.read(file), language.function.replace("NAME", UNUSED)));
        let (line, character, _) = locate(&sandbox, project.function);
        let used = json!({ "filePath": file, "line": line + 1, "character": character });
        let unused = json!({ "filePath": file, "symbol": UNUSED });

        let mut client = Client::start(&sandbox, SERVE);
        let mut time_of = |tool: &'static str, place: &Value, more: Value| {
            // Where the function is also passed on as a value, `keep` lets the trial judge that.
            let mut arguments = json!({ "dryRun": true, "unresolved": "keep" });
            for (name, value) in [place, &more].into_iter().flat_map(|part| part.as_object().unwrap()) {
                arguments[name] = value.clone();
            }
            let question = Question(tool, arguments);
            client.data(&question);
            median(sample(5, 1.5, |_| {
                // A change makes lspipe forget the answers that it remembers.
                sandbox.write("notes.txt", &fastrand::u64(..).to_string());
                let (taken, data) = client.data(&question);
                assert!(data["verified"] == true && data["diff"] != "", "{tool}: {data}");
                taken
            }))
        };
        let rename = json!({ "newName": "RenamedByBench" });
        let (parameter, value) = language.parameter;
        let renaming = time_of("lsp_rename", &used, rename.clone());
        let changing =
            time_of("lsp_change_signature", &used, json!({ "add": parameter, "value": value, "at": 1 }));
        let renaming_unused = time_of("lsp_rename", &unused, rename);
        let deleting = time_of("lsp_delete_symbol", &unused, json!({}));
        row(
            &project.title(),
            [
                time(renaming),
                with_ratio(changing, renaming),
                time(renaming_unused),
                with_ratio(deleting, renaming_unused),
            ],
        );
    }
}
