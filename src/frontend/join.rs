//! `lspipe setup`.

use serde_json::json;

use super::options::Options;
use crate::edit::diff;
use crate::edit::node::{Difference, Node};
use crate::error::{Result, fail};
use crate::printing::{print_exactly, print_json, print_text, printable, tell};
use crate::setup::join::harness::{Harness, Owner};
use crate::setup::join::{Amendments, OUR_NAME};
use crate::tools::common::command::subcommand;
use crate::tools::common::output::Status;
use crate::workspace::paths;

subcommand!(
    Join,
    "setup",
    "Add lspipe's tools and hooks to coding agents, by default those in use.",
    "{command_name} claude codex --dry-run",
    {
        /// claude, codex, opencode, gemini, cursor or copilot
        #[argh(positional)]
        harnesses: Vec<Harness>,
        /// write your own files, for all projects, instead of this project's
        #[argh(switch)]
        user: bool,
        /// take out what it added
        #[argh(switch)]
        remove: bool,
        /// print a patch, and write nothing
        #[argh(switch)]
        dry_run: bool,
    }
);

pub fn run(command: &Join, options: &Options) -> Result<Status> {
    let setup = options.setup()?;
    let top = if options.root.is_some() { &setup.root } else { setup.workspace() };
    if !command.user && paths::is_too_broad(top) {
        fail!(BadRequest, "{} is no project. Run this in one, or pass --user.", top.display());
    }
    let scope = if command.user { Owner::User } else { Owner::Project(top) };
    let is_meant = |harness: &Harness| match &command.harnesses[..] {
        [] => command.remove || harness.is_used(scope),
        named => named.contains(harness),
    };
    let harnesses: Vec<_> = Harness::ALL.into_iter().filter(is_meant).collect();
    if harnesses.is_empty() {
        fail!(
            BadRequest,
            "Found no coding agent here. Name one: {}",
            Harness::ALL.map(Harness::name).join(", ")
        );
    }
    let changes = if command.remove {
        Amendments::removing(&harnesses, scope)?
    } else {
        Amendments::adding(&harnesses, scope)?
    };
    if !command.dry_run {
        changes.write()?;
    }

    if options.json {
        print_data(&changes, &harnesses, command.dry_run)?;
    } else if command.dry_run {
        print_exactly(&diff::unified(&changes.plan))?;
    } else {
        print_text(&describe(&changes, &harnesses, command))?;
    }
    tell_of_entries(&changes);
    if !command.remove && which::which("lspipe").is_err() {
        tell("lspipe: warning: the agents will look for `lspipe` on PATH, and it is not there");
    }
    Ok(Status::Done)
}

/// Those that were left as they are, or taken for lspipe's.
fn tell_of_entries(changes: &Amendments) {
    for path in &changes.adjusted {
        let path = path.to_string_lossy();
        tell(format_args!("lspipe: left an entry in {}, since it may be your own", printable(&path)));
    }
    for (harness, server) in &changes.adopted {
        let (title, file) = (harness.title(), server.file.display());
        let mut note =
            format!("{title} runs lspipe as `{}`, from {file}, so it gets no other entry.", server.name);
        if !server.is_in_scope && [Harness::Codex, Harness::Gemini].contains(harness) {
            note += &format!(" `lspipe setup {} --user` approves its tools.", harness.name());
        }
        tell(format_args!("lspipe: {}", printable(&note)));
    }
    for (harness, twin) in &changes.twins {
        let (title, name, file) = (harness.title(), &twin.name, twin.file.display());
        let warning = format!(
            "{title} also runs lspipe as `{name}`, from {file}. Remove that, or it has each tool twice."
        );
        tell(format_args!("lspipe: warning: {}", printable(&warning)));
    }
}

fn verb(file: &Difference) -> &'static str {
    match (&file.before, &file.after) {
        (Node::Absent, _) => "created",
        (_, Node::Absent) => "deleted",
        _ => "changed",
    }
}

fn print_data(changes: &Amendments, harnesses: &[Harness], dry_run: bool) -> Result<()> {
    let names: Vec<_> = harnesses.iter().map(|harness| harness.name()).collect();
    let describe = |file: &Difference| json!({ "path": file.path.to_string_lossy(), "change": verb(file) });
    let files: Vec<_> = changes.plan.files().map(describe).collect();
    let mut data = json!({ "harnesses": names, "files": files, "applied": !dry_run });
    if dry_run {
        data["diff"] = String::from_utf8_lossy(&diff::unified(&changes.plan)).into();
    }
    print_json(&data)
}

fn describe(changes: &Amendments, harnesses: &[Harness], command: &Join) -> String {
    let titles = harnesses.iter().map(|harness| harness.title()).collect::<Vec<_>>().join(", ");
    let mut text = match (command.remove, changes.plan.differences.is_empty()) {
        (true, true) => return "Nothing to remove".to_owned(),
        (false, true) => return format!("Already set up: {titles}"),
        (true, false) => "Removed lspipe:".to_owned(),
        (false, false) => format!("Set up {titles}:"),
    };
    for file in changes.plan.files() {
        let shown = if command.user {
            file.path.clone()
        } else {
            paths::relative(&file.path, &changes.plan.workspace)
        };
        text += &format!("\n  {} {}", verb(file), printable(&shown.to_string_lossy()));
    }
    if command.remove {
        return text;
    }
    if harnesses.iter().any(|harness| ![Harness::Cursor, Harness::Copilot].contains(harness)) {
        text += "\nUnless you have set otherwise, lspipe's tools, such as rename, \
                 change the project's files without asking.";
    }
    for harness in harnesses {
        let adopted = changes.adopted.iter().find(|(own, _)| own == harness);
        if let Some(consent) = harness.consent(adopted.map_or(OUR_NAME, |(_, server)| &server.name)) {
            text += &format!("\nIn {}, {}.", harness.title(), printable(&consent));
        }
    }
    text
}
