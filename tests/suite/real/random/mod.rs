//! Through random changes, a long-lived lspipe answers as a new one with no caches does, and both are right.
//!
//! `SEED` takes another walk, `STEPS` sets its number of changes, and `STRIDE` the most changes between
//! two comparisons.

mod aftermath;
mod languages;
mod questions;
mod walk;

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::installed;
use crate::support::{Client, LSPIPE, PATIENCE, Project};
use aftermath::Errors;
use languages::{C, GO, Language, PYTHON, RUST, TYPESCRIPT};
use questions::{Question, questions};
use walk::Walk;

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// On a busy machine a slow answer is still an answer.
fn serve(project: &Project, log: &Path) -> Command {
    let mut command = project.command(LSPIPE);
    command.args(["serve", "--timeout", &(PATIENCE.as_secs() - 10).to_string(), "--log"]).arg(log);
    command
}

fn ask(client: &mut Client, questions: &[Question]) -> Vec<Value> {
    questions.iter().map(|question| client.call(question.tool, question.arguments.clone())).collect()
}

/// Only Go's build cache stays, which is keyed by content.
fn ask_cold(project: &Project, log: &Path, questions: &[Question]) -> Vec<Value> {
    let cache = project.base.join("cold");
    fs::create_dir(&cache).unwrap();
    let mut command = serve(project, log);
    command.env("XDG_CACHE_HOME", &cache).env("GOPLSCACHE", cache.join("gopls"));
    let answers = ask(&mut Client::start(&mut command), questions);
    fs::remove_dir_all(cache).unwrap();
    answers
}

fn compare(server: &str, language: &Language, default_steps: usize) {
    let Some(mut project) = installed::project(&[server], language.fixture) else { return };
    // pylsp has no setting in the project for another source folder.
    if server == "pylsp" {
        project.env.insert("PYTHONPATH", project.base.join("outside").into());
    }
    let (seed, steps, stride) = (setting("SEED", 1), setting("STEPS", default_steps), setting("STRIDE", 5));
    let mut walk = Walk::begin(language, &project, seed as u64);

    let log = |name: &str| installed::new_log(&format!("random-{server}-{name}"));
    let mut veterans = [("default", None), ("scan", Some(("LSPIPE_WATCH", "scan")))]
        .map(|(name, variable)| (name, Client::start(serve(&project, &log(name)).envs(variable))));
    let (mut taken, mut comparisons) = (0, 0);
    let mut earlier: Option<Errors> = None;
    // It asks nothing else after this, since any look at diagnostics would make them old.
    let mut editor = Client::start(&mut serve(&project, &log("editor")));
    editor.ok("lsp_diagnostics", json!({ "filePath": "." }));
    loop {
        let questions = questions(&walk, server);
        // These go first, to leave no time between the change and the question.
        veterans.reverse();
        // It opens files, which must not sway the later answers.
        veterans[0].1.call("lsp_after_edit", json!({}));
        let warm = veterans
            .each_mut()
            .map(|(name, client)| (*name, [ask(client, &questions), ask(client, &questions)]));
        let aftermath = editor.call("lsp_after_edit", json!({}));
        let cold = ask_cold(&project, &log("cold"), &questions);

        let mut faults = Vec::new();
        for (index, (question, expected)) in questions.iter().zip(&cold).enumerate() {
            let asked = format!("{} {}", question.tool, question.arguments);
            if let Err(fault) = question.judge(&walk, expected) {
                faults.push(format!("{asked}, cold: {fault}\n  {expected}"));
            }
            for (name, passes) in &warm {
                if let Some(answer) =
                    passes.iter().map(|pass| &pass[index]).find(|answer| *answer != expected)
                {
                    faults.push(format!("{asked}, {name}:\n  warm {answer}\n  cold {expected}"));
                }
            }
        }
        let now = Errors::of(&walk, cold.last().expect("the last question is a check"));
        if let Some(Err(fault)) = earlier.map(|earlier| earlier.judge(&now, &walk, &aftermath)) {
            faults.push(format!("lsp_after_edit: {fault}\n  {aftermath}"));
        }
        earlier = Some(now);
        let logs = format!("{}/random-{server}-*.log", env!("CARGO_TARGET_TMPDIR"));
        assert!(faults.is_empty(), "{server}, seed {seed}, step {taken}, see {logs}\n{}", faults.join("\n"));
        comparisons += 1;
        if taken == steps {
            break;
        }

        for _ in 0..walk.random.usize(1..=stride).min(steps - taken) {
            taken += 1;
            eprintln!("step {taken}, before comparison {}: {}", comparisons + 1, walk.step());
        }
        walk.enlist();
    }
    // The harness hides what a passing test prints through the macros.
    let summary = format!("{server}, seed {seed}: {taken} steps, {comparisons} comparisons\n");
    std::io::stderr().write_all(summary.as_bytes()).unwrap();
}

#[test]
fn tsc() {
    compare("tsc", &TYPESCRIPT, 42);
}

#[test]
fn ty() {
    compare("ty", &PYTHON, 42);
}

#[test]
fn gopls() {
    compare("gopls", &GO, 36);
}

#[test]
fn clangd() {
    compare("clangd", &C, 42);
}

#[test]
fn typescript_language_server() {
    compare("typescript-language-server", &TYPESCRIPT, 10);
}

#[test]
fn pyright() {
    compare("pyright", &PYTHON, 10);
}

#[test]
fn pylsp() {
    compare("pylsp", &PYTHON, 6);
}

#[test]
fn rust_analyzer() {
    compare("rust-analyzer", &RUST, 8);
}
