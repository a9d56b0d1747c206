//! What accounting for every mention adds to a request for references.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::Bench;
use crate::bare::Bare;
use crate::frontend::{Client, Question, SERVE};
use crate::measure::{median, row, table, time};
use crate::projects::{self, Project};
use crate::sandbox::Sandbox;

const DRAWS: usize = 60;
const COMMON_NAMES: [&str; 3] = ["get", "new", "name"];

struct Timing {
    bare: Duration,
    ours: Duration,
    is_finished: bool,
}

pub fn run(bench: &Bench) {
    let columns = "Project | bare | lspipe | over twice the bare request | audits finished | common names";
    table("References to random symbols", columns);
    for project in projects::matching(&bench.only).filter(|project| project.times_tools) {
        let sandbox = Sandbox::copy_of(bench, project);
        let mut bare = Bare::start(&sandbox, project.server, project.call.0);
        let mut client = Client::start(&sandbox, SERVE);
        let symbols = draw(&sandbox, &mut client, project);
        let mut time_of = |symbol: &Value| measure(&sandbox, &mut bare, &mut client, symbol);
        let (common, random): (Vec<_>, Vec<_>) =
            symbols.iter().partition(|(name, _)| COMMON_NAMES.contains(&name.as_str()));
        let timings: Vec<_> = random.iter().map(|(_, symbol)| time_of(symbol)).collect();
        let worst = common.iter().map(|(name, symbol)| {
            let Timing { bare, ours, is_finished } = time_of(symbol);
            format!("`{name}` {} ({}){}", time(ours), time(bare), if is_finished { "" } else { ", cut" })
        });
        let worst = worst.collect::<Vec<_>>().join("; ");
        let middle = |of: fn(&Timing) -> Duration| time(median(timings.iter().map(of).collect()));
        let finished = timings.iter().filter(|timing| timing.is_finished).count();
        let excess = middle(|timing| timing.ours.saturating_sub(timing.bare * 2));
        let finished = format!("{finished} of {}", timings.len());
        row(
            &project.title(),
            [middle(|timing| timing.bare), middle(|timing| timing.ours), excess, finished, worst],
        );
    }
}

pub fn source_files(sandbox: &Sandbox, project: &Project) -> Vec<PathBuf> {
    let paths = ignore::Walk::new(&sandbox.root).flatten().map(ignore::DirEntry::into_path);
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|own| own == project.language.extension)).collect();
    files.sort();
    files
}

/// A symbol from each of some random files, and one for each common name that those files declare.
pub fn draw(sandbox: &Sandbox, client: &mut Client, project: &Project) -> BTreeMap<String, Value> {
    let files = source_files(sandbox, project);
    let (mut random, mut drawn) = (fastrand::Rng::with_seed(1), BTreeMap::new());
    for round in 0..DRAWS * 5 {
        let file = &files[random.usize(..files.len())];
        let (_, outline) = client.data(&Question("lsp_symbols", json!({ "filePath": file })));
        let mut symbols = outline["symbols"].as_array().unwrap().clone();
        random.shuffle(&mut symbols);
        for (place, symbol) in symbols.into_iter().enumerate() {
            let name = symbol["name"].as_str().unwrap().rsplit('.').next().unwrap().to_owned();
            let is_drawn = place == 0 && drawn.len() < DRAWS && round < DRAWS * 2;
            let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            if is_word && (is_drawn || COMMON_NAMES.contains(&name.as_str())) {
                drawn.entry(name).or_insert(symbol);
            }
        }
    }
    drawn
}

/// The second of two requests on each side. A change in between makes lspipe forget the first answer.
fn measure(sandbox: &Sandbox, bare: &mut Bare, client: &mut Client, symbol: &Value) -> Timing {
    let file = sandbox.relative(symbol["path"].as_str().unwrap());
    let (line, character) = (symbol["line"].as_u64().unwrap(), &symbol["character"]);
    let params = json!({
        "textDocument": { "uri": sandbox.uri(&file) },
        "position": { "line": line - 1, "character": character },
        "context": { "includeDeclaration": true },
    });
    bare.open(&file);
    bare.ask("textDocument/references", params.clone());
    let (bare, listed) = bare.ask("textDocument/references", params);

    let place = json!({ "filePath": file, "line": line, "character": character, "limit": 100 });
    let question = Question("lsp_find_references", place.clone());
    client.data(&question);
    sandbox.write("notes.txt", &fastrand::u64(..).to_string());
    // Untimed, since the bare server has no change to take in.
    client.data(&Question("lsp_hover", json!({ "filePath": file, "line": 1, "character": 0 })));
    let (ours, data) = client.data(&question);
    let listed: std::collections::BTreeSet<_> =
        listed.as_array().into_iter().flatten().map(Value::to_string).collect();
    assert!(data["total"].as_u64().unwrap() >= listed.len() as u64, "{place} lacks some of {listed:?}");
    Timing { bare, ours, is_finished: !data["caveats"].to_string().contains("not examined") }
}
