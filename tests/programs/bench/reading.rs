//! What a model's answers cost beside reading the file or searching the text.

use serde_json::{Value, json};

use crate::Bench;
use crate::audit::{draw, source_files};
use crate::frontend::{Client, Question, SERVE};
use crate::measure::{row, table};
use crate::projects::{self, Project};
use crate::sandbox::Sandbox;

const FILES: usize = 100;
const BUDGET: usize = 6000;
/// The default of `--max-references`, which the benchmark's client lifts.
const PAGE: usize = 100;

pub fn run(bench: &Bench) {
    let columns =
        "Project | outline / file | references / git grep | longest inspect | inspect / references, in time";
    table("Reading", columns);
    for project in projects::matching(&bench.only).filter(|project| project.times_tools) {
        let sandbox = Sandbox::copy_of(bench, project);
        let mut client = Client::start(&sandbox, SERVE);
        let outline = outline_share(&sandbox, &mut client, project);
        let (mut sizes, mut times, mut longest) = (Vec::new(), Vec::new(), 0);
        for (name, symbol) in draw(&sandbox, &mut client, project) {
            let references = question("lsp_find_references", &symbol, "limit", PAGE);
            let inspect = question("lsp_inspect", &symbol, "budget", BUDGET);
            client.ask(&references);
            client.ask(&inspect);
            let [(base, uses), (ours, report)] = [references, inspect].map(|question| {
                // Any change makes lspipe forget what its server has answered.
                sandbox.write("notes.txt", &fastrand::u64(..).to_string());
                let elsewhere = json!({ "filePath": symbol["path"], "line": 1, "character": 0 });
                client.ask(&Question("lsp_hover", elsewhere));
                client.ask(&question)
            });
            let length = report.chars().count();
            assert!(length <= BUDGET, "{name} is over its budget:\n{report}");
            longest = longest.max(length);
            sizes.push(uses.len() as f64 / grep(&sandbox, &name) as f64);
            times.push(ours.div_duration_f64(base));
        }
        let cells = [
            format!("{:.1}%", outline * 100.0),
            format!("{:.2}x", middle(sizes)),
            format!("{longest} of {BUDGET}"),
            format!("{:.2}x", middle(times)),
        ];
        row(&project.title(), cells);
    }
}

fn question(tool: &'static str, symbol: &Value, bound: &str, value: usize) -> Question {
    let (file, line, character) = (&symbol["path"], &symbol["line"], &symbol["character"]);
    Question(
        tool,
        json!({ "filePath": file, "line": line, "character": character, "context": true, bound: value }),
    )
}

/// The median size of a whole outline, as a share of its file's. Files that declare nothing do not count.
fn outline_share(sandbox: &Sandbox, client: &mut Client, project: &Project) -> f64 {
    let mut files = source_files(sandbox, project);
    fastrand::Rng::with_seed(1).shuffle(&mut files);
    let shares = files.iter().filter_map(|file| {
        let (_, text) = client.ask(&Question("lsp_symbols", json!({ "filePath": file, "context": true })));
        let share = text.len() as f64 / file.metadata().unwrap().len() as f64;
        if text.starts_with("No symbols found") { None } else { Some(share) }
    });
    middle(shares.take(FILES).collect())
}

/// The size of what `git grep -nw` prints. The copy of a project need not be a repository.
fn grep(sandbox: &Sandbox, name: &str) -> usize {
    let words = ["git", "grep", "--no-index", "--exclude-standard", "-nw", "-e", name];
    let output = sandbox.command(&words).output().unwrap();
    assert!(output.status.success(), "git grep finds no {name}");
    output.stdout.len()
}

fn middle(mut ratios: Vec<f64>) -> f64 {
    ratios.sort_by(f64::total_cmp);
    ratios[(ratios.len() - 1) / 2]
}
