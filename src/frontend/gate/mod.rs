//! `lspipe check`, a gate that never passes blind, and `lspipe diagnostics`, which only lists.

mod baseline;
mod formats;

use std::path::{Path, PathBuf};

use serde_json::json;

use super::lines;
use super::options::{Options, absolute};
use super::shell::backend::{Backend, decode};
use crate::analysis::check::Shard;
use crate::error::{Code, Result, fail};
use crate::printing::{printable, tell};
use crate::tools::check::{self, Report};
use crate::tools::common::command::subcommand;
use crate::tools::common::data::Severity;
use crate::tools::common::output::Status;
use crate::tools::common::view::{View, counted};
use crate::workspace::paths;
use baseline::Baseline;
use formats::{Format, Verdict};

subcommand!(
    Diagnostics,
    "diagnostics",
    "List the diagnostics of files and directories.",
    "{command_name} src --severity error",
    {
        #[argh(positional)]
        paths: Vec<String>,
        /// only error, warning, information or hint
        #[argh(option)]
        severity: Option<String>,
    }
);

subcommand!(Check, "check", "Check every source file, and fail on errors.",
    "{command_name} --since origin/main\n\
    {command_name} --staged\n\
    {command_name} src --fail-on warning --format sarif\n\
    {command_name} --write-baseline known.json\n\
    {command_name} --baseline known.json --shard 2/4", {
    #[argh(positional)]
    paths: Vec<String>,
    /// the mildest severity that fails: error (the default), warning, information or hint
    #[argh(option, arg_name = "severity", default = "Severity::Error", from_str_fn(severity))]
    fail_on: Severity,
    /// text (the default), json, github, sarif, gitlab or junit
    #[argh(option)]
    format: Option<Format>,
    /// fail only on diagnostics that the merge base with this commit lacks
    #[argh(option, arg_name = "ref")]
    since: Option<String>,
    /// fail only on diagnostics that the index has and HEAD lacks
    #[argh(switch)]
    staged: bool,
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

/// Where to ask for a report. It outlives the printing, so that the answer does not wait for servers to stop.
fn open_backend(options: &Options) -> Result<Backend> {
    let mut caller = options.shell_caller()?;
    if let Some(shell) = &mut caller.shell {
        shell.json = true;
    }
    Backend::open(options, caller)
}

fn ask(backend: &mut Backend, arguments: &serde_json::Value) -> Result<Report> {
    decode(backend.ask(&check::TOOL, &lines::to_raw(arguments)?)?.body)
}

pub fn run(check: &Check, options: &Options) -> Result<Status> {
    let setup = options.setup()?;
    let given = or_everything(&check.paths);
    let workspace = setup.workspace();
    let shard: Option<Shard> = check.shard.as_deref().map(str::parse).transpose()?;
    let references =
        [check.since.is_some(), check.staged, check.baseline.is_some() || check.write_baseline.is_some()];
    if references.iter().filter(|is_given| **is_given).count() > 1 {
        fail!(BadRequest, "--since, --staged and a baseline each say what is old. Give only one of them.");
    }
    // Git names another index to its hooks when a commit takes in more than was staged.
    let index_file = std::env::var_os("GIT_INDEX_FILE").map(|file| absolute(file.as_ref())).transpose()?;
    // Both before the servers start, so that a mistake costs no wait.
    let known = check.baseline.as_deref().map(|path| Baseline::read(path, workspace)).transpose()?;
    let to_write = check
        .write_baseline
        .as_deref()
        .map(|path| Baseline::open_to_write(&paths::real(&absolute(path)?), workspace))
        .transpose()?;

    let format = check.format.unwrap_or(if options.json { Format::Json } else { Format::Text });
    let arguments = json!({
        "paths": given,
        "severity": check.fail_on.max(Severity::Warning),
        "shard": check.shard,
        "since": check.since,
        "staged": check.staged,
        "indexFile": index_file.as_deref().map(Path::to_string_lossy),
        "coverage": format == Format::Json,
    });
    let mut backend = open_backend(options)?;
    let mut report = ask(&mut backend, &arguments)?;
    let unaccepted = |reason: &String| format!("{reason} Pass --allow-assumed to accept this.");
    if !check.allow_assumed {
        report.blind.extend(report.uncertain.iter().map(unaccepted));
    }

    let found = report.diagnostics.len();
    let mut remarks = Vec::from_iter(report.old.map(|count| format!("{count} from before")));
    if let Some(baseline) = to_write
        && report.blind.is_empty()
    {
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
    let accepts_hidden = fails || check.allow_assumed || check.write_baseline.is_some();
    if !accepts_hidden {
        report.blind.extend(report.hidden.iter().map(unaccepted));
    }
    report.total = report.diagnostics.len();

    let caller = options.shell_caller()?;
    let view = View::of(&caller);
    format.print(&Verdict {
        report: &report,
        fail_on: check.fail_on,
        shard: check.shard.as_deref(),
        workspace,
        view,
    })?;
    for each in &report.checked {
        let root = view.path(&each.root);
        let place = if root.is_empty() { root } else { format!(" in {root}") };
        tell(format_args!("{}: checked {}{place}", printable(&each.server), counted(each.files, "file")));
    }
    let status = conclude(&report, check.allow_assumed, accepts_hidden);
    if status == Status::Done {
        remarks.insert(0, tally(&report));
        tell(remarks.join("; "));
    }
    Ok(status.max(if fails { Status::Negative } else { Status::Done }))
}

pub fn list(command: &Diagnostics, options: &Options) -> Result<Status> {
    let only = match &command.severity {
        Some(name) if !name.eq_ignore_ascii_case("all") => {
            Some(severity(name).map_err(|cause| Code::BadRequest.because(format!("--severity: {cause}")))?)
        }
        _ => None,
    };
    let arguments = json!({
        "paths": or_everything(&command.paths),
        "severity": only.unwrap_or(Severity::Hint),
        "coverage": options.json,
    });
    let mut backend = open_backend(options)?;
    let mut report = ask(&mut backend, &arguments)?;
    report.diagnostics.retain(|each| only.is_none_or(|only| each.severity == only));
    report.total = report.diagnostics.len();
    let caller = options.shell_caller()?;
    if (1..report.total).contains(&caller.max_diagnostics) {
        report.diagnostics.truncate(caller.max_diagnostics);
        tell(format_args!("note: these are the first {} of {}", report.diagnostics.len(), report.total));
    }
    let format = if options.json { Format::Json } else { Format::Text };
    format.print(&Verdict {
        report: &report,
        fail_on: Severity::Error,
        shard: None,
        workspace: &caller.root,
        view: View::of(&caller),
    })?;
    Ok(conclude(&report, true, true))
}

/// Says what was left out or is in doubt. A doubt that is not accepted is among `report.blind` by now.
fn conclude(report: &Report, accepts_uncertain: bool, accepts_hidden: bool) -> Status {
    for what in &report.skipped {
        tell(format_args!("skipped {what}"));
    }
    let mut notes: Vec<_> = report.notices.iter().collect();
    if accepts_uncertain {
        notes.extend(&report.uncertain);
    }
    if accepts_hidden {
        notes.extend(&report.hidden);
    }
    for note in notes {
        tell(format_args!("note: {note}"));
    }
    for doubt in &report.blind {
        tell(format_args!("lspipe: {doubt}"));
    }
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
