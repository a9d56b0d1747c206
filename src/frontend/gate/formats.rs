//! A check's result in the formats that CI systems read. These name files from the top of the repository.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use argh::FromArgValue;
use serde_json::{Value, json};

use super::baseline::portable;
use crate::error::Result;
use crate::printing::{fold, print_json, print_text, print_workflow_commands, printable_lines};
use crate::tools::check::Report;
use crate::tools::common::data::{Diagnostic, Severity};
use crate::tools::common::view::{View, join_lines};
use crate::workspace::paths;
use crate::workspace::store::stable_hash;

const SARIF_SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

#[derive(Clone, Copy, FromArgValue, PartialEq)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
    Gitlab,
    Junit,
}

pub struct Verdict<'a> {
    pub report: &'a Report,
    pub fail_on: Severity,
    /// As K/N.
    pub shard: Option<&'a str>,
    pub workspace: &'a Path,
    pub view: View<'a>,
}

impl Format {
    pub fn print(self, verdict: &Verdict) -> Result<()> {
        let Report { diagnostics, blind, .. } = verdict.report;
        match self {
            Format::Text => {
                print_text(&join_lines(diagnostics.iter().map(|each| verdict.view.painted_diagnostic(each))))
            }
            Format::Json => print_json(verdict.report),
            Format::Github => {
                let failures =
                    blind.iter().map(|doubt| format!("::error title=lspipe::{}", github_data(doubt)));
                // A step gets ten annotations of a kind, so the reasons for status 2 go first.
                print_workflow_commands(failures.chain(diagnostics.iter().map(|each| verdict.github(each))))
            }
            Format::Sarif => print_json(&verdict.sarif()),
            Format::Gitlab => print_json(&verdict.gitlab()),
            Format::Junit => print_text(&join_lines(verdict.junit())),
        }
    }
}

fn rule(each: &Diagnostic) -> String {
    fold(&[Some(each.source.clone()), each.code_text()].into_iter().flatten().collect::<Vec<_>>().join("/"))
}

fn github_data(text: &str) -> String {
    printable_lines(text).replace('%', "%25").replace('\n', "%0A")
}

fn github_property(text: &str) -> String {
    github_data(text).replace(':', "%3A").replace(',', "%2C")
}

fn sarif_message(text: &str) -> Value {
    // Single braces would be placeholders, and `[a](b)` a link.
    let text =
        if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text.to_owned() };
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

/// Servers describe their findings and not their rules, but GitHub requires these three texts.
fn sarif_rule(id: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": sarif_message(id),
        "fullDescription": sarif_message(&format!("The diagnostic {id}, as a language server reports it.")),
        "help": sarif_message("The message says what is wrong. Run `lspipe check` to see it locally."),
    })
}

fn xml(text: &str) -> String {
    let entities = [
        ('&', "&amp;"),
        ('<', "&lt;"),
        ('>', "&gt;"),
        ('"', "&quot;"),
        ('\n', "&#10;"),
        ('\u{fffe}', "\u{fffd}"),
        ('\u{ffff}', "\u{fffd}"),
    ];
    entities.iter().fold(printable_lines(text), |text, (special, entity)| text.replace(*special, entity))
}

impl Verdict<'_> {
    fn path(&self, each: &Diagnostic) -> String {
        paths::relative(&each.at.path, self.workspace).to_string_lossy().into_owned()
    }

    /// Each diagnostic with an identity that survives moved lines, and that no other has.
    fn identified(&self) -> impl Iterator<Item = (&Diagnostic, String)> {
        let mut repeats = HashMap::new();
        self.report.diagnostics.iter().map(move |each| {
            let hash = stable_hash(json!(portable(each, self.workspace)).to_string());
            let repeat = repeats.entry(hash).and_modify(|count| *count += 1).or_insert(0_u32);
            (each, format!("{hash:016x}{repeat:04x}"))
        })
    }

    fn github(&self, each: &Diagnostic) -> String {
        let level = ["error", "warning", "notice", "notice"][each.severity as usize];
        let at = &each.at;
        // GitHub takes columns only within one line, and its last column is inclusive.
        let mut columns = String::new();
        if at.line == at.end_line {
            columns =
                format!(",col={},endColumn={}", at.character + 1, at.end_character.max(at.character + 1));
        }
        // The log shows only the message, and is the only place for those beyond the tenth.
        let message = format!("{}:{}:{}: {}", self.path(each), at.line, at.character + 1, each.message);
        let (file, title) = (github_property(&self.path(each)), github_property(&rule(each)));
        format!(
            "::{level} file={file},line={},endLine={}{},title={title}::{}",
            at.line,
            at.end_line,
            columns,
            github_data(&message)
        )
    }

    fn sarif(&self) -> Value {
        let result = |(each, identity): (&Diagnostic, String)| {
            let at = &each.at;
            let uri = paths::encode(&paths::relative(&at.path, self.workspace)).to_string();
            let file = json!({ "uri": uri, "uriBaseId": "%SRCROOT%" });
            let region = json!({
                "startLine": at.line,
                "startColumn": at.character + 1,
                "endLine": at.end_line,
                "endColumn": at.end_character + 1,
            });
            let level = ["error", "warning", "note", "note"][each.severity as usize];
            json!({
                "ruleId": rule(each),
                "level": level,
                "message": sarif_message(&each.message),
                "locations": [{ "physicalLocation": { "artifactLocation": file, "region": region } }],
                "partialFingerprints": { "lspipe/v1": identity, "primaryLocationLineHash": identity },
            })
        };
        let rules: BTreeSet<_> = self.report.diagnostics.iter().map(rule).collect();
        let rules: Vec<_> = rules.iter().map(|id| sarif_rule(id)).collect();
        let failures: Vec<_> = self
            .report
            .blind
            .iter()
            .map(|doubt| json!({ "level": "error", "message": sarif_message(doubt) }))
            .collect();
        let driver = json!({ "name": "lspipe", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
        let invocation =
            json!({ "executionSuccessful": failures.is_empty(), "toolExecutionNotifications": failures });
        let mut log = json!({
            "$schema": SARIF_SCHEMA,
            "version": "2.1.0",
            "runs": [{
                "tool": { "driver": driver },
                "invocations": [invocation],
                "columnKind": "unicodeCodePoints",
            }],
        });
        if let Some(shard) = self.shard {
            // GitHub takes what stands before the last slash for the category, and keeps one upload of each.
            let id = format!("lspipe/shard-{}/", shard.replace('/', "-of-"));
            log["runs"][0]["automationDetails"] = json!({ "id": id });
        }
        log["runs"][0]["results"] = self.identified().map(result).collect();
        log
    }

    fn gitlab(&self) -> Value {
        let issue = |(each, identity): (&Diagnostic, String)| {
            let severity = ["major", "minor", "info", "info"][each.severity as usize];
            json!({
                "description": each.message,
                "check_name": rule(each),
                "fingerprint": identity,
                "severity": severity,
                "location": { "path": self.path(each), "lines": { "begin": each.at.line } },
            })
        };
        // Without these, a merge request would show every earlier finding as fixed.
        let failure = |doubt: &String| {
            json!({
                "description": doubt,
                "check_name": "lspipe",
                "fingerprint": format!("{:016x}", stable_hash(doubt)),
                "severity": "blocker",
                "location": { "path": ".", "lines": { "begin": 1 } },
            })
        };
        self.identified().map(issue).chain(self.report.blind.iter().map(failure)).collect()
    }

    /// A test for each diagnostic, for each reason to doubt the result, and for each server's run.
    fn junit(&self) -> Vec<String> {
        let Report { diagnostics, blind, checked, .. } = self.report;
        let case = |class: &str, name: &str, body: &str| {
            format!(r#"    <testcase classname="{}" name="{}">{body}</testcase>"#, xml(class), xml(name))
        };
        let finding = |each: &Diagnostic| {
            let (path, severity) = (self.path(each), each.severity.name());
            let place = format!("{path}:{}:{}", each.at.line, each.at.character + 1);
            let text = xml(&format!("{place}: {severity}: {}", each.message));
            let body = if each.severity <= self.fail_on {
                format!(r#"<failure type="{severity}" message="{}">{text}</failure>"#, xml(&each.message))
            } else {
                format!("<system-out>{text}</system-out>")
            };
            case(&path, &format!("{place} {}", rule(each)), &body)
        };
        let errors = blind.iter().zip(1..).map(|(doubt, number)| {
            case(
                "lspipe",
                &format!("could not check ({number})"),
                &format!(r#"<error message="{0}">{0}</error>"#, xml(doubt)),
            )
        });
        let runs = checked.iter().map(|each| {
            case(
                "lspipe",
                format!("{} ran ./{}", each.server, paths::relative(&each.root, self.workspace).display())
                    .as_str(),
                "",
            )
        });
        let cases: Vec<_> = diagnostics.iter().map(finding).chain(errors).chain(runs).collect();
        let failures = diagnostics.iter().filter(|each| each.severity <= self.fail_on).count();
        let counts = format!(
            r#"name="lspipe" tests="{}" failures="{failures}" errors="{}""#,
            cases.len(),
            blind.len()
        );
        let head = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite {counts}>"
        );
        [head].into_iter().chain(cases).chain(["  </testsuite>\n</testsuites>".to_owned()]).collect()
    }
}
