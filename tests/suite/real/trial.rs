//! Running one server through its scenarios.

use std::collections::BTreeMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::installed;
use super::places::{Place, items};
use super::samples::Sample;
use super::scenarios::Scenario;
use crate::support::{Client, Project};

/// A row of the table.
pub struct Row {
    pub sample: &'static Sample,
    /// The language's main server, if this one is a linter.
    pub beside: Option<&'static str>,
    pub runs: &'static [&'static [Scenario]],
    /// The server does not offer these, so the answer has to be `unsupported`.
    pub lacks: &'static [Scenario],
    /// It claims these and does them wrongly, or they make no sense in its language.
    pub except: &'static [Scenario],
    /// It may stay silent about a file, so diagnostics may be `assumed`.
    pub reticent: bool,
}

pub struct Trial {
    pub server: &'static str,
    pub row: &'static Row,
    pub project: Project,
    client: Option<Client>,
    marks: BTreeMap<String, Place>,
    pub original: BTreeMap<PathBuf, Vec<u8>>,
    log: PathBuf,
}

impl Row {
    /// Whether the server is expected to get this right.
    pub fn passes(&self, scenario: Scenario) -> bool {
        let is_in = |list: &[Scenario]| list.contains(&scenario);
        is_in(&self.runs.concat()) && !is_in(self.lacks) && !is_in(self.except)
    }
}

/// Runs all scenarios even if some fail. `SCENARIO=Rename` picks one.
pub fn run(server: &'static str, row: &'static Row) {
    let Some(mut trial) = Trial::new(server, row) else { return };
    let only = std::env::var("SCENARIO").ok();
    let mut scenarios = [row.runs.concat(), row.lacks.to_vec()].concat();
    scenarios.retain(|each| !row.except.contains(each));
    scenarios.retain(|each| only.as_ref().is_none_or(|name| *name == format!("{each:?}")));
    scenarios.sort();
    scenarios.dedup();
    scenarios.retain(|scenario| {
        eprintln!("{server}: {scenario:?}");
        let outcome = catch_unwind(AssertUnwindSafe(|| match row.lacks.contains(scenario) {
            true => scenario.is_unsupported(&mut trial),
            false => scenario.run(&mut trial),
        }));
        trial.restore();
        outcome.is_err()
    });
    trial.stop();
    assert!(scenarios.is_empty(), "{server} failed {scenarios:?}; its traffic is in {}", trial.log.display());
}

impl Trial {
    fn new(server: &'static str, row: &'static Row) -> Option<Trial> {
        let (fixture, marks) = row.sample.unmarked();
        let project = installed::project(&Vec::from_iter(row.beside.into_iter().chain([server])), &fixture)?;
        if let Some(path) = row.sample.from_windows {
            project.write(path, format!("\u{feff}{}", project.read(path).replace('\n', "\r\n")));
        }
        (row.sample.prepare)(&project);
        project.git(&["add", "."]);
        project.git(&["commit", "-qm", "Start"]);
        let log = installed::new_log(server);
        Some(Trial { server, row, original: project.snapshot(), project, client: None, marks, log })
    }

    #[track_caller]
    pub fn mark(&self, name: &str) -> Place {
        self.marks.get(name).unwrap_or_else(|| panic!("the sample has no mark {name}")).clone()
    }

    /// The arguments for the cursor's position.
    pub fn cursor(&self) -> Value {
        self.mark("cursor").arguments()
    }

    /// The next request starts the server afresh.
    pub fn stop(&mut self) {
        self.client = None;
    }

    pub fn client(&mut self) -> &mut Client {
        self.client.get_or_insert_with(|| self.project.serve(&["--log", self.log.to_str().unwrap()]))
    }

    /// The reply, which must be a success that lspipe is as sure of as the server allows.
    #[track_caller]
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.client().ok(tool, arguments);
        let settled = &reply["data"]["settled"];
        assert!(settled == "confirmed" || self.row.reticent && settled == "assumed", "{tool}: {reply}");
        reply
    }

    /// The errors and warnings of a file.
    #[track_caller]
    pub fn problems(&mut self, path: &str) -> Vec<Value> {
        let reply = self.ask("lsp_diagnostics", json!({ "filePath": path }));
        let is_serious = |each: &&Value| each["severity"] == "error" || each["severity"] == "warning";
        items(&reply, "diagnostics").iter().filter(is_serious).cloned().collect()
    }

    #[track_caller]
    pub fn assert_clean(&mut self, path: &str) {
        let problems = self.problems(path);
        assert!(problems.is_empty(), "{path} should be clean: {}", Value::from(problems));
    }

    /// Compares the project with the sample, in which `edit` has been applied to every file.
    #[track_caller]
    pub fn assert_files(&self, edit: impl Fn(String) -> String) {
        let text = |bytes: &Vec<u8>| String::from_utf8_lossy(bytes).into_owned();
        let now = self.project.snapshot();
        assert_eq!(Vec::from_iter(now.keys()), Vec::from_iter(self.original.keys()));
        for (path, bytes) in &self.original {
            assert_eq!(text(&now[path]), edit(text(bytes)), "{}", path.display());
        }
    }

    /// Puts the sample back, behind lspipe's back.
    pub fn restore(&self) {
        let now = self.project.snapshot();
        for path in now.keys().filter(|path| !self.original.contains_key(*path)) {
            fs::remove_file(self.project.root.join(path)).unwrap();
        }
        for (path, bytes) in self.original.iter().filter(|(path, bytes)| now.get(*path) != Some(bytes)) {
            self.project.write(path, bytes);
        }
    }
}
