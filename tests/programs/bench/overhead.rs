//! What lspipe itself costs, measured over the instant server.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::bare::Bare;
use crate::frontend::{COMMAND, Client, Expected, FRONTENDS, MCP, Question, SERVE};
use crate::instant::{self, CLEAN_LINE};
use crate::measure::{median, medians, megabytes, row, sample, table, time, with_difference};
use crate::sandbox::Sandbox;
use crate::{Bench, process};

const ASKED: &str = "asked.py";
const EDITED: &str = "edited.py";
const LINES: usize = 1000;
const EDIT_ROUNDS: usize = 10_000;

pub fn run(bench: &Bench) {
    let trees = [0, 100_000].map(|files| {
        let sandbox = Sandbox::instant(bench);
        sandbox.fill(files, CLEAN_LINE);
        sandbox.write(ASKED, &CLEAN_LINE.repeat(LINES));
        sandbox.write(EDITED, CLEAN_LINE);
        sandbox
    });
    // Or the writing back of all those files would fall in the timings.
    rustix::fs::sync();
    compare_trees(&trees);
    compare_frontends(&trees[0]);
    memory(bench, &trees[0]);
}

fn definition(client: &mut Client, line: usize) -> Duration {
    let question =
        Question("lsp_goto_definition", json!({ "filePath": ASKED, "line": line + 1, "character": 0 }));
    Expected::places([format!("{ASKED}:{line}")]).check(client.ask(&question))
}

/// Gives the file a new error, and returns its text with what an answer must then say.
fn edit(sandbox: &Sandbox) -> (String, Expected) {
    let fault = format!("fault_{:08x}", fastrand::u32(..));
    let text = format!("{}name = {fault}\n", CLEAN_LINE.repeat(50));
    sandbox.write(EDITED, &text);
    (text, Expected::mention(fault))
}

fn edit_and_ask(sandbox: &Sandbox, client: &mut Client) -> Duration {
    edit(sandbox).1.check(client.ask(&Question("lsp_diagnostics", json!({ "filePath": EDITED }))))
}

fn compare_trees(trees: &[Sandbox; 2]) {
    table("Size of the tree", "Instant server | 2 files | 100,000 files");
    let report = |label, rounds: Vec<_>| {
        let [small, large] = medians(&rounds);
        row(label, [time(small), with_difference(large, small)]);
    };
    let from_start = |frontend, ask: fn(&mut Client) -> Duration| {
        sample(21, 3.0, |_| {
            trees.each_ref().map(|sandbox| {
                let (start, mut client) = (Instant::now(), Client::start(sandbox, frontend));
                start.elapsed() + ask(&mut client)
            })
        })
    };
    // By now mcp may be starting its server, so any status is right.
    let status = |client: &mut Client| client.ask(&Question("lsp_status", json!({}))).0;
    report("Start to first reply, serve", from_start(SERVE, status));
    report("Start to first reply, mcp", from_start(MCP, status));
    report("Start to first definition", from_start(SERVE, |client| definition(client, 1)));

    let mut clients = trees.each_ref().map(|sandbox| Client::start(sandbox, SERVE));
    report(
        "Warm request, nothing changed",
        sample(LINES - 1, 10.0, |round| clients.each_mut().map(|client| definition(client, round + 1))),
    );
    report(
        "Diagnostics after an edit",
        sample(301, 3.0, |_| [0, 1].map(|tree| edit_and_ask(&trees[tree], &mut clients[tree]))),
    );
    row(
        "Resident memory",
        clients.map(|mut client| megabytes(process::resident_memory(client.process().id()))),
    );
}

fn compare_frontends(sandbox: &Sandbox) {
    table(
        "Time added to a warm request",
        "Instant server | New question | Repeated question | Diagnostics after an edit",
    );
    let mut bare = Bare::start(sandbox, &instant::SERVER, ASKED);
    bare.open(EDITED);
    let mut ask_bare = |line: usize| {
        let position = json!({ "line": line, "character": 0 });
        let params = json!({ "textDocument": { "uri": sandbox.uri(ASKED) }, "position": position });
        let [first, second] = [(); 2].map(|()| {
            let (time, found) = bare.ask("textDocument/definition", params.clone());
            assert_eq!(found["range"]["start"]["line"], line - 1);
            time
        });
        let ((text, expected), start) = (edit(sandbox), Instant::now());
        bare.change(EDITED, &text);
        let errors = bare.diagnose(EDITED);
        [first, second, expected.check((start.elapsed(), errors))]
    };
    let mut clients = FRONTENDS.map(|frontend| Client::start(sandbox, frontend));
    let (mut floor, mut ours, mut hooks) = (Vec::new(), FRONTENDS.map(|_| Vec::new()), Vec::new());
    let hook = Question("hook", json!({ "tool_name": "Edit", "tool_input": { "file_path": EDITED } }));
    // All take turns, so that a busy moment slows them alike.
    sample(501, 10.0, |round| {
        floor.push(ask_bare(round + 1));
        for (client, times) in clients.iter_mut().zip(&mut ours) {
            // Untimed, to take in the edits of the others.
            definition(client, LINES - 1);
            times.push([
                definition(client, round + 1),
                definition(client, round + 1),
                edit_and_ask(sandbox, client),
            ]);
        }
        hooks.push(edit(sandbox).1.check(Client::start(sandbox, COMMAND).ask(&hook)));
    });
    let floor = medians(&floor);
    row("bare server", floor.map(time));
    for (frontend, times) in FRONTENDS.iter().zip(ours) {
        row(
            frontend,
            medians(&times).into_iter().zip(floor).map(|(ours, floor)| with_difference(ours, floor)),
        );
    }
    row("hook", [String::new(), String::new(), with_difference(median(hooks), floor[2])]);
}

fn memory(bench: &Bench, sandbox: &Sandbox) {
    table("Memory and size", "Instant server | Size");
    let mut client = Client::start(sandbox, SERVE);
    let id = client.process().id();
    for round in 1..=EDIT_ROUNDS {
        edit_and_ask(sandbox, &mut client);
        definition(&mut client, 1 + round % (LINES - 1));
        if [100, 1000, EDIT_ROUNDS].contains(&round) {
            row(
                &format!("Resident after {round} edit-and-ask rounds"),
                [megabytes(process::resident_memory(id))],
            );
        }
    }
    row("Binary", [megabytes(bench.lspipe.metadata().unwrap().len())]);
}
