//! `lspipe check`, a gate that never passes blind, and `lspipe diagnostics`, which only lists.

mod baseline;
mod formats;

use std::path::PathBuf;

use serde_json::json;

use super::Status;
use super::commands::command;
use super::options::{Options, absolute};
use super::shell::backend::Backend;
use super::shell::decode;
use super::shell::terminal::Style;
use crate::error::{Code, Result};
use crate::printing::tell;
use crate::tools::check::{Report, Shard};
use crate::tools::counted;
use crate::tools::data::Severity;
use crate::workspace::paths;
use baseline::Baseline;
use formats::{Format, Verdict};

command!(Check, "check", "Check every source file, and fail on errors.", "{command_name}\n{command_name} src --fail-on warning --format sarif\n{command_name} --write-baseline known.json\n{command_name} --baseline known.json --shard 2/4", {
    #[argh(positional)]
    paths: Vec<String>,
    /// the mildest severity that fails: error (the default), warning, information or hint
    #[argh(option, arg_name = "severity", default = "Severity::Error", from_str_fn(severity))]
    fail_on: Severity,
    /// text (the default), json, github, sarif, gitlab or junit
    #[argh(option)]
    format: Option<Format>,
    /// fail only on diagnostics that this file does not list
    #[argh(option, arg_name = "file")]
    baseline: Option<PathBuf>,
    /// list the present diagnostics in this file
    #[argh(option, arg_name = "file")]
    write_baseline: Option<PathBuf>,
    /// check only the K-th of N shares of the files
    #[argh(option, arg_name = "K/N")]
    shard: Option<String>,
    /// accept results that are only assumed or partial
    #[argh(switch)]
    allow_assumed: bool,
});

fn severity(name: &str) -> Result<Severity, String> {
    Severity::named(name).ok_or_else(|| "expected error, warning, information or hint".to_owned())
}

fn or_everything(paths: &[String]) -> Vec<String> {
    if paths.is_empty() { vec![".".to_owned()] } else { paths.to_vec() }
}

pub fn run(check: &Check, options: &Options) -> Result<Status> {
    let (setup, given) = (options.setup()?, or_everything(&check.paths));
    let workspace = setup.workspace();
    let shard: Option<Shard> = check.shard.as_deref().map(str::parse).transpose()?;
    // Both before the servers start, so that a mistake costs no wait.
    let known = check.baseline.as_deref().map(|path| Baseline::read(path, workspace)).transpose()?;
    let to_write = check
        .write_baseline
        .as_deref()
        .map(|path| Baseline::open_to_write(&paths::real(&absolute(path)?), workspace))
        .transpose()?;

    let mut backend = Backend::open(options)?;
    let arguments =
        json!({ "paths": given, "severity": check.fail_on.max(Severity::Warning), "shard": check.shard });
    let mut report: Report = decode(&backend.ask("lsp_check", &arguments)?)?;
    let mut doubts = std::mem::take(&mut report.blind);
    let accept = |reason: &String| format!("{reason} Pass --allow-assumed to accept this.");
    doubts.extend(report.uncertain.iter().filter(|_| !check.allow_assumed).map(accept));

    let found = report.diagnostics.len();
    let mut remarks = Vec::new();
    if let Some(baseline) = to_write.filter(|_| doubts.is_empty()) {
        let covered: Vec<_> = given.iter().map(|path| paths::real(&setup.root.join(path))).collect();
        baseline.write(&report.diagnostics, |file| {
            covered.iter().any(|path| file.starts_with(path))
                && shard.is_none_or(|shard| shard.holds(file, workspace))
        })?;
        report.diagnostics.clear();
        remarks.push(format!("{} written to the baseline", counted(found, "diagnostic")));
    } else if let Some(baseline) = known {
        baseline.keep_only_new(&mut report.diagnostics);
        remarks.push(format!("{} in the baseline", found - report.diagnostics.len()));
    }
    let fails = report.diagnostics.iter().any(|each| each.severity <= check.fail_on);
    // Errors that hide others matter only if they do not fail the gate themselves.
    doubts.extend(
        report
            .hidden
            .iter()
            .filter(|_| !fails && !check.allow_assumed && check.write_baseline.is_none())
            .map(accept),
    );
    (report.total, report.blind) = (report.diagnostics.len(), doubts);

    let style = Style::new(options.shell_caller()?);
    let format = check.format.unwrap_or(if options.json { Format::Json } else { Format::Text });
    format.print(&Verdict { report: &report, fail_on: check.fail_on, workspace, style: &style })?;
    for each in &report.checked {
        let place = Some(style.caller.show_path(&each.root))
            .filter(|path| !path.is_empty())
            .map(|path| format!(" in {path}"));
        tell(format_args!(
            "{}: checked {}{}",
            each.server,
            counted(each.files, "file"),
            place.unwrap_or_default()
        ));
    }
    let status = conclude(&report);
    if status == Status::Done {
        tell([tally(&report)].into_iter().chain(remarks).collect::<Vec<_>>().join("; "));
    }
    Ok(status.max(if fails { Status::Negative } else { Status::Done }))
}

pub fn list(paths: Vec<String>, only: Option<String>, options: &Options) -> Result<Status> {
    let only = only.filter(|name| !name.eq_ignore_ascii_case("all")).map(|name| severity(&name)).transpose();
    let only = only.map_err(|cause| Code::BadRequest.because(format!("--severity: {cause}")))?;
    let (mut backend, style) = (Backend::open(options)?, Style::new(options.shell_caller()?));
    let mut report: Report = decode(&backend.ask(
        "lsp_check",
        &json!({ "paths": or_everything(&paths), "severity": only.unwrap_or(Severity::Hint) }),
    )?)?;
    report.diagnostics.retain(|each| only.is_none_or(|only| each.severity == only));
    report.total = report.diagnostics.len();
    if (1..report.total).contains(&style.caller.max_diagnostics) {
        report.diagnostics.truncate(style.caller.max_diagnostics);
        tell(format_args!("note: these are the first {} of {}", report.diagnostics.len(), report.total));
    }
    let verdict =
        Verdict { report: &report, fail_on: Severity::Error, workspace: &style.caller.root, style: &style };
    if options.json { Format::Json } else { Format::Text }.print(&verdict)?;
    Ok(conclude(&report))
}

/// Says what was left out or is in doubt.
fn conclude(report: &Report) -> Status {
    report.skipped.iter().for_each(|what| tell(format_args!("skipped {what}")));
    let is_told = |reason: &&String| report.blind.iter().any(|doubt| doubt.starts_with(*reason));
    report
        .uncertain
        .iter()
        .chain(&report.hidden)
        .filter(|reason| !is_told(reason))
        .for_each(|reason| tell(format_args!("note: {reason}")));
    report.blind.iter().for_each(|doubt| tell(format_args!("lspipe: {doubt}")));
    if report.blind.is_empty() { Status::Done } else { Status::CouldNot }
}

fn tally(report: &Report) -> String {
    let count = |severity| report.diagnostics.iter().filter(|each| each.severity == severity).count();
    let shown =
        Severity::ALL.into_iter().filter(|severity| *severity <= Severity::Warning || count(*severity) > 0);
    let noun =
        |severity: Severity| if severity == Severity::Information { "notice" } else { severity.name() };
    shown.map(|severity| counted(count(severity), noun(severity))).collect::<Vec<_>>().join(", ")
}
