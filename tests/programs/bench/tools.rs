//! Every tool through every frontend on real projects, beside the bare server.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::bare::Bare;
use crate::frontend::{Client, Expected, FRONTENDS, Question, SERVE, SOCKET};
use crate::measure::{median, medians, megabytes, row, sample, table, time, with_ratio};
use crate::projects::{self, Project};
use crate::questions::{self, Case};
use crate::sandbox::Sandbox;
use crate::{Bench, process};

/// No server reads it, but a change to it makes lspipe forget the answers that it remembers.
const NOTES: &str = "notes.txt";

pub fn run(bench: &Bench) {
    for project in projects::matching(&bench.only).filter(|project| project.times_tools) {
        let sandbox = Sandbox::copy_of(bench, project);
        let (file, untidy) = (project.function.0, project.language.untidy);
        sandbox.write(file, &format!("{}\n{untidy}\n", sandbox.read(file)));
        sandbox.write(NOTES, "");
        // `lsp_after_edit` tells old errors from new by the last commit.
        let commit = "git init -q && git add . && git -c user.name=bench -c user.email= commit -qm start";
        assert!(
            sandbox.command(&["sh", "-c", commit]).env("GIT_CONFIG_GLOBAL", "").status().unwrap().success()
        );
        let cases = questions::cases(&sandbox, project);
        let columns = format!("Tool | bare server | {} | serve, repeated", FRONTENDS.join(" | "));
        table(&format!("Tools: {}", project.title()), &columns);
        // The first start fills the caches on disk, which should favour no column.
        let mut bare = Bare::start(&sandbox, project.server, project.call.0);
        let references = cases[0].ask_bare(&sandbox, &mut bare).unwrap().1;
        let mut run = Run { sandbox: &sandbox, project, bare, clients: Vec::new() };
        let loading = run.start_cold(&cases[0], &references);
        run.bare.open(file);
        cases.iter().for_each(|case| run.ask(case));
        run.ask_no_server();
        run.ask_after_edits();
        let resident = megabytes(process::resident_memory(run.clients[0].process().id()));
        drop(run);
        sandbox.stop();

        let mut client = Client::start(&sandbox, "serve --warm");
        // No reply says that loading has ended, so this stands for a model that is thinking.
        std::thread::sleep(loading.mul_f64(1.5) + Duration::from_millis(500));
        let first = references.check(client.ask(&cases[0].question));
        let restart = Question("lsp_restart", json!({}));
        let restart = Expected::mention("Restarted").check(client.ask(&restart));
        println!("\nFirst references after `--warm` has loaded: {}.", time(first));
        println!("Restart: {}. Resident after the session: {resident}.", time(restart));
    }
}

/// A server each, apart from the socket and the commands, which share one.
struct Run<'a> {
    sandbox: &'a Sandbox,
    project: &'a Project,
    bare: Bare<'a>,
    clients: Vec<Client<'a>>,
}

/// The bare server, each frontend, and the same question again through serve.
type Round = [Duration; FRONTENDS.len() + 2];

/// Of all rounds but the first, in which servers load what the tool needs.
fn report(title: &str, mut round: impl FnMut() -> Round) {
    round();
    let [floor, ours @ ..] = medians(&sample(9, 0.7, |_| round()));
    let cell = |ours| if floor.is_zero() { time(ours) } else { with_ratio(ours, floor) };
    row(title, [if floor.is_zero() { String::new() } else { time(floor) }].into_iter().chain(ours.map(cell)));
}

impl Run<'_> {
    /// Keeps the last client of each kind, and gives the time that serve took.
    fn start_cold(&mut self, case: &Case, expected: &Expected) -> Duration {
        let floor = median(sample(5, 1.5, |_| {
            let start = Instant::now();
            let mut bare = Bare::start(self.sandbox, self.project.server, self.project.call.0);
            let (_, found) = case.ask_bare(self.sandbox, &mut bare).unwrap();
            assert_eq!(found, *expected, "the bare server's answers differ");
            start.elapsed()
        }));
        let ours = FRONTENDS.map(|frontend| {
            let mut last = None;
            let times = sample(5, 1.5, |_| {
                last = None;
                self.sandbox.stop();
                let (start, client) = (Instant::now(), last.insert(Client::start(self.sandbox, frontend)));
                start.elapsed() + expected.check(client.ask(&case.question))
            });
            self.clients.extend(last.filter(|_| frontend != SOCKET));
            median(times)
        });
        // Only now, since each cold command needed the background process stopped.
        self.clients.insert(2, Client::start(self.sandbox, SOCKET));
        let cells = [time(floor)].into_iter().chain(ours.map(|ours| with_ratio(ours, floor)));
        row("start to references", cells.chain([String::new()]));
        ours[0]
    }

    fn ask(&mut self, case: &Case) {
        if case.ask_bare(self.sandbox, &mut self.bare).is_some() {
            report(case.title, || {
                let (floor, expected) = case.ask_bare(self.sandbox, &mut self.bare).unwrap();
                self.ask_each(floor, &case.question, &expected)
            });
        }
    }

    fn ask_no_server(&mut self) {
        let start = json!({ "line": 0, "character": 0 });
        let change = json!({ "range": { "start": start, "end": start }, "newText": "inserted\n" });
        let edit = json!({ "changes": { self.sandbox.uri(self.project.call.0): [change] } });
        for (title, question, says) in [
            ("apply edit", Question("lsp_apply_edit", json!({ "edit": edit, "dryRun": true })), "+inserted"),
            ("status", Question("lsp_status", json!({})), " ready"),
        ] {
            report(title, || self.ask_each(Duration::ZERO, &question, &Expected::mention(says)));
        }
    }

    fn ask_each(&mut self, floor: Duration, question: &Question, expected: &Expected) -> Round {
        let other =
            Question("lsp_hover", json!({ "filePath": self.project.call.0, "line": 1, "character": 0 }));
        self.take_turns(floor, |sandbox, client, is_new| {
            if is_new {
                sandbox.write(NOTES, &fastrand::u64(..).to_string());
                // Untimed, since the bare server has no change to take in.
                client.ask(&other);
            }
            expected.check(client.ask(question))
        })
    }

    fn ask_after_edits(&mut self) {
        let (project, file) = (self.project, self.project.call.0);
        let (clean, mut name) = (self.sandbox.read(file), String::new());
        for (title, question) in [
            ("diagnostics after an edit", Question("lsp_diagnostics", json!({ "filePath": file }))),
            ("after edit", Question("lsp_after_edit", json!({ "paths": [file] }))),
        ] {
            report(title, || {
                let (text, missing) = project.broken(&clean);
                self.sandbox.write(file, &text);
                let start = Instant::now();
                self.bare.change(file, &text);
                let errors = self.bare.diagnose(file);
                let floor = Expected::mention(missing).check((start.elapsed(), errors));
                self.take_turns(floor, |sandbox, client, is_new| {
                    if is_new {
                        let text;
                        (text, name) = project.broken(&clean);
                        sandbox.write(file, &text);
                    }
                    Expected::mention(&name).check(client.ask(&question))
                })
            });
        }
        self.sandbox.write(file, &clean);
    }

    /// `ask` is told whether the question is to be a new one.
    fn take_turns(
        &mut self,
        floor: Duration,
        mut ask: impl FnMut(&Sandbox, &mut Client, bool) -> Duration,
    ) -> Round {
        let mut round: Round = [floor; _];
        for (index, (client, frontend)) in self.clients.iter_mut().zip(FRONTENDS).enumerate() {
            round[index + 1] = ask(self.sandbox, client, true);
            if frontend == SERVE {
                round[FRONTENDS.len() + 1] = ask(self.sandbox, client, false);
            }
        }
        round
    }
}
