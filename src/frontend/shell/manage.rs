//! The commands that only people run: stop, doctor and trust.

use serde_json::{Value, json};

use super::progress::ProgressLine;
use crate::analysis::survey::{self, Health};
use crate::error::Result;
use crate::frontend::lifetime::Owned;
use crate::frontend::options::Options;
use crate::frontend::warm::link::Link;
use crate::printing::{print_json, print_text, printable};
use crate::session::Job;
use crate::tools::common::output::Status;
use crate::tools::common::view::{Colour, View, counted};
use crate::wait::{Access, seconds};

pub fn stop(options: &Options) -> Result<Status> {
    let stopped = Link::stop_all(&options.setup()?)?;
    let text = if stopped == 0 { "No servers are kept warm here" } else { "Stopped" };
    print(options, text, &json!({ "stopped": stopped }))?;
    Ok(Status::Done)
}

pub fn trust(options: &Options) -> Result<Status> {
    let session = Owned::start(options.setup()?, false)?;
    let grants = survey::grant_trust(&session)?;
    let heading =
        if grants.is_empty() { "Nothing here needs your trust" } else { "Trusted, until it changes:" };
    let mut text = heading.to_owned();
    for grant in &grants {
        text += &format!("\n- {}", printable(&grant.to_string()));
    }
    print(options, &text, &json!({ "grants": grants }))?;
    Ok(Status::Done)
}

pub fn doctor(options: &Options) -> Result<Status> {
    let session = Owned::start(options.setup()?, false)?;
    let caller = options.shell_caller()?;
    let findings = {
        let progress = ProgressLine::start();
        let admission = session.admit(Access::Shared, seconds(caller.timeout), progress.reporter());
        survey::examine(&Job::new(&session, admission.deadline.clone()))?
    };
    let mut text = format!("Workspace: {}", printable(&session.home.workspace.root.to_string_lossy()));
    for health in &findings {
        text += &describe(health, &View::of(&caller));
    }
    if findings.is_empty() {
        text += "\nNo file here is in a language that lspipe has a server for.";
    }
    print(options, &text, &json!({ "findings": findings }))?;
    Ok(if findings.iter().any(|health| health.serious) { Status::Negative } else { Status::Done })
}

fn print(options: &Options, text: &str, data: &Value) -> Result<()> {
    if options.json { print_json(data) } else { print_text(text) }
}

fn describe(health: &Health, view: &View) -> String {
    let verdict = match &health.problem {
        None if !health.defects.is_empty() => view.paint(Colour::Red, "starts, but answers will be wrong"),
        None => view.paint(Colour::Green, "starts"),
        Some(_) if health.serious => view.paint(Colour::Red, "needs fixing"),
        Some(_) => view.paint(Colour::Yellow, "not served"),
    };
    let languages = health.languages.iter().map(|name| printable(name)).collect::<Vec<_>>().join(", ");
    let mut text = format!("\n\n{languages} ({}): {verdict}", counted(health.files, "file"));
    let built_in = health.server.as_ref().and(Some("built in"));
    let facts = [
        ("server", health.server.as_deref()),
        ("program", health.program.as_deref()),
        ("root", health.root.as_deref()),
        ("config", health.config_file.as_deref().or(built_in)),
    ];
    for (label, value) in facts {
        if let Some(value) = value {
            text += &format!("\n  {label:8} {}", printable(value));
        }
    }
    for line in health.problem.iter().chain(&health.defects).flat_map(|problem| problem.lines()) {
        text += &format!("\n  {}", printable(line));
    }
    text
}
