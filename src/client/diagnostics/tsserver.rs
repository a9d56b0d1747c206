//! tsserver's own requests. Its wrapper's pushes carry no version, and none comes for a file that stays clean.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Subject;
use crate::client::answer::{Diagnostic, Severity};
use crate::client::capabilities::Feature;
use crate::client::lease::{Lease, Reach};
use crate::error::Result;
use crate::workspace::text::{Point, Span, Text};

const METHOD: &str = Feature::COMMANDS.method;

#[derive(Deserialize)]
struct Response<T> {
    body: T,
}

#[derive(Deserialize)]
struct Problem {
    start: Option<Place>,
    end: Option<Place>,
    #[serde(alias = "message")]
    text: String,
    code: Option<u64>,
    category: String,
}

/// Both count from 1.
#[derive(Clone, Copy, Deserialize)]
struct Place {
    line: u32,
    offset: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectReport {
    info: ProjectName,
    #[serde(default)]
    project_errors: Vec<ProjectError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectName {
    project_name: std::path::PathBuf,
}

#[derive(Deserialize)]
struct ProjectError {
    #[serde(alias = "messageText")]
    message: Value,
    code: u64,
}

fn command(name: &str, arguments: Value) -> Value {
    json!(lsp_types::ExecuteCommandParams {
        command: "typescript.tsserverRequest".into(),
        arguments: vec![name.into(), arguments],
        ..Default::default()
    })
}

impl Lease<'_> {
    pub(in crate::client) fn tsserver<T: DeserializeOwned>(&self, name: &str, arguments: Value) -> Result<T> {
        self.decode::<Response<T>>(self.ask(Reach::File, METHOD, command(name, arguments))?.json())
            .map(|response| response.body)
    }

    pub(super) fn diagnose_by_tsserver(
        &self,
        subjects: &[Subject],
        mildest: Severity,
    ) -> Result<Vec<Diagnostic>> {
        let kinds: &[_] =
            &["syntacticDiagnosticsSync", "semanticDiagnosticsSync", "suggestionDiagnosticsSync"]
                [..if mildest == Severity::Hint { 3 } else { 2 }];
        let questions = subjects.iter().flat_map(|subject| {
            kinds.iter().map(|kind| command(kind, json!({ "file": subject.path.to_string_lossy() })))
        });
        let mut found = Vec::new();
        for (index, outcome) in
            self.try_ask_all(Reach::File, METHOD, &questions.collect::<Vec<_>>())?.into_iter().enumerate()
        {
            let (reply, subject) =
                (outcome.map_err(|refusal| self.refused(METHOD, &refusal))?, &subjects[index / kinds.len()]);
            for problem in self.decode::<Response<Vec<Problem>>>(reply.json())?.body {
                found.push(self.convert(&problem, &subject.path, &subject.text)?);
            }
        }
        Ok(found)
    }

    pub(super) fn tsconfig_problems(&self, config: &Arc<Path>) -> Result<Vec<Diagnostic>> {
        if let Some(known) = crate::wait::lock(&self.server.documents).projects.problems.get(config) {
            return Ok(known.clone());
        }
        let name = config.to_string_lossy();
        let mut problems: Vec<Problem> =
            self.tsserver("semanticDiagnosticsSync", json!({ "file": name, "projectFileName": name }))?;
        // Problems with no place in the file, such as a missing source or base config, are only in these reports.
        problems.extend(self.tsserver::<Vec<Problem>>(
            "compilerOptionsDiagnostics-full",
            json!({ "projectFileName": name }),
        )?);
        let reports: Vec<ProjectReport> =
            self.tsserver("synchronizeProjectList", json!({ "knownProjects": [] }))?;
        let unplaced = reports
            .into_iter()
            .filter(|report| *report.info.project_name == **config)
            .flat_map(|report| report.project_errors);
        problems.extend(unplaced.map(|error| {
            let text = error.message.as_str().map_or_else(|| error.message.to_string(), str::to_owned);
            Problem { start: None, end: None, text, code: Some(error.code), category: "error".into() }
        }));
        let text = Text::read(config)?;
        let problems: Vec<_> =
            problems.iter().map(|problem| self.convert(problem, config, &text)).collect::<Result<_>>()?;
        crate::wait::lock(&self.server.documents).projects.problems.insert(config.clone(), problems.clone());
        Ok(problems)
    }

    /// By way of LSP's shape, which is what the server expects back when asked for fixes.
    fn convert(&self, problem: &Problem, path: &Arc<Path>, text: &Text) -> Result<Diagnostic> {
        let point = |place: Option<Place>| {
            place.map_or_else(Point::default, |at| Point {
                line: at.line.saturating_sub(1),
                character: at.offset.saturating_sub(1),
            })
        };
        let severity = match problem.category.as_str() {
            "warning" => Severity::Warning,
            "message" => Severity::Information,
            "suggestion" => Severity::Hint,
            _ => Severity::Error,
        };
        let range = Span { start: point(problem.start), end: point(problem.end) };
        let item = json!({ "range": range, "severity": severity as u8 + 1, "code": problem.code, "source": "typescript", "message": problem.text });
        self.read_diagnostic(
            &serde_json::value::to_raw_value(&item).map_err(|cause| self.malformed(cause))?,
            path,
            text,
        )
    }
}
