//! Commands about the servers themselves: status, restart, stop, doctor and trust.

use serde::Deserialize;
use serde_json::{Value, json};

use super::backend::Backend;
use super::show::decode;
use super::terminal::{Colour, ProgressLine, Style, print_json, print_lines};
use crate::error::Result;
use crate::frontend::Status;
use crate::frontend::commands::Command;
use crate::frontend::lifetime::Owned;
use crate::frontend::options::Options;
use crate::frontend::warm::Link;
use crate::printing::printable;
use crate::session::Job;
use crate::tools::counted;
use crate::tools::setup::{self, Finding};
use crate::wait::{Access, seconds};

pub fn run(command: Command, options: &Options) -> Result<Status> {
    let (lines, data, status) = match command {
        Command::Restart(restart) => ask_all(options, "lsp_restart", &json!({ "server": restart.server }))?,
        Command::Stop(_) => {
            let stopped = Link::stop_all(&options.setup()?);
            let said = if stopped == 0 { "No servers are kept warm here" } else { "Stopped" };
            (vec![said.to_owned()], json!({ "stopped": stopped }), Status::Done)
        }
        Command::Doctor(_) => doctor(options)?,
        Command::Trust(_) => {
            let session = Owned::start(options.setup()?, false)?;
            let grants = setup::grant_trust(&session)?;
            let heading = if grants.is_empty() {
                "Nothing here needs your trust"
            } else {
                "Trusted, until it changes:"
            };
            let listed = grants.iter().map(|grant| format!("- {}", printable(&grant.to_string())));
            (
                [heading.to_owned()].into_iter().chain(listed).collect(),
                json!({ "grants": grants }),
                Status::Done,
            )
        }
        _ => ask_all(options, "lsp_status", &json!({}))?,
    };
    if options.json { print_json(&data) } else { print_lines(lines) }.map(|()| status)
}

type Answer = (Vec<String>, Value, Status);

#[derive(Deserialize)]
struct Listed {
    servers: Vec<Value>,
}

fn ask_all(options: &Options, tool: &str, arguments: &Value) -> Result<Answer> {
    let (mut lines, mut servers, mut if_none) = (Vec::new(), Vec::new(), String::new());
    for mut backend in Backend::open_all(options)? {
        let reply = backend.ask(tool, arguments)?;
        match decode::<Listed>(&reply)?.servers {
            own if own.is_empty() => if_none = reply.output,
            own => {
                servers.extend(own);
                lines.push(reply.output);
            }
        }
    }
    Ok((if lines.is_empty() { vec![if_none] } else { lines }, json!({ "servers": servers }), Status::Done))
}

fn doctor(options: &Options) -> Result<Answer> {
    let (session, style, progress) =
        (Owned::start(options.setup()?, false)?, Style::new(options.shell_caller()?), ProgressLine::start());
    let admission = session.admit(Access::Shared, seconds(style.caller.timeout), progress.reporter());
    let findings = setup::examine(&Job::new(&session, admission.deadline.clone()))?;
    let mut lines = vec![format!("Workspace: {}", printable(&session.home.workspace.root.to_string_lossy()))];
    lines.extend(findings.iter().map(|finding| describe(finding, &style)));
    if findings.is_empty() {
        lines.push("No file here is in a language that lspipe has a server for.".to_owned());
    }
    let status = if findings.iter().any(|finding| finding.serious) { Status::Negative } else { Status::Done };
    Ok((lines, json!({ "findings": findings }), status))
}

fn describe(finding: &Finding, style: &Style) -> String {
    let verdict = match (&finding.problem, finding.serious) {
        (None, _) => style.paint(Colour::Green, "starts"),
        (Some(_), true) => style.paint(Colour::Red, "needs fixing"),
        (Some(_), false) => style.paint(Colour::Yellow, "not served"),
    };
    let languages = finding.languages.iter().map(|name| printable(name)).collect::<Vec<_>>().join(", ");
    let built_in = finding.server.as_ref().map(|_| "built in");
    let facts = [
        ("server", finding.server.as_deref()),
        ("program", finding.program.as_deref()),
        ("root", finding.root.as_deref()),
        ("config", finding.config_file.as_deref().or(built_in)),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| Some(format!("{label:8} {}", value?)));
    let details = facts.chain(finding.problem.iter().flat_map(|problem| problem.lines().map(str::to_owned)));
    details.fold(format!("\n{languages} ({}): {verdict}", counted(finding.files, "file")), |all, line| {
        all + "\n  " + &printable(&line)
    })
}
