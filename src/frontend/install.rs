//! `lspipe install`.

use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::lifetime::Owned;
use super::options::Options;
use super::shell::progress::ProgressLine;
use crate::analysis::unserved::{self, Unserved};
use crate::config::Config;
use crate::config::catalogue::{CATALOGUE, ServerSpec};
use crate::config::program::installed_folder;
use crate::error::{Code, Error, Result, fail};
use crate::printing::{print_json, print_text, printable, tell};
use crate::session::Job;
use crate::setup::install::{self, Event};
use crate::tools::common::command::subcommand;
use crate::tools::common::output::Status;
use crate::tools::common::view::counted;
use crate::wait::{Access, seconds};

subcommand!(
    Install,
    "install",
    "Install language servers, by default those that this workspace lacks.",
    "{command_name} python gopls",
    {
        /// servers or languages
        #[argh(positional)]
        names: Vec<String>,
        /// print the commands, and install nothing
        #[argh(switch)]
        dry_run: bool,
    }
);

/// Servers of which one is wanted, the best first.
type Choice = Vec<&'static ServerSpec>;

#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "state")]
enum Installation {
    Installed,
    Present,
    Planned { commands: Vec<String> },
}

#[derive(Serialize)]
struct Done {
    server: &'static str,
    folder: String,
    #[serde(flatten)]
    outcome: Installation,
}

pub fn run(command: &Install, options: &Options) -> Result<Status> {
    let mut failures = Vec::new();
    let choices = if command.names.is_empty() {
        lacking(options, &mut failures)?
    } else {
        command.names.iter().map(|name| named(name, options)).collect::<Result<_>>()?
    };
    if choices.is_empty() && failures.is_empty() && !options.json {
        print_text("This workspace lacks no server")?;
    }
    let mut all = Vec::<Done>::new();
    for choice in choices {
        let server = choose(&choice);
        if all.iter().any(|done| done.server == server.name) {
            continue;
        }
        match provide(server, command.dry_run) {
            Ok(outcome) => {
                let folder = installed_folder(server).display().to_string();
                let done = Done { server: &server.name, folder, outcome };
                if !options.json {
                    print_text(&describe(&done))?;
                }
                all.push(done);
            }
            Err(failure) => failures.push(failure),
        }
    }
    for failure in &failures {
        tell(format_args!("lspipe: {failure}"));
    }
    if options.json {
        print_json(&json!({ "servers": all, "errors": failures }))?;
    }
    Ok(if failures.is_empty() { Status::Done } else { Status::CouldNot })
}

fn named(name: &str, options: &Options) -> Result<Choice> {
    let name = name.to_lowercase();
    let by_extension = || Some(CATALOGUE.language_of(Path::new(&format!("any.{name}")))?.0);
    let language = CATALOGUE.language(&name).or_else(by_extension);
    // Other tools call some servers by their language's name, so an alias counts last.
    let server = CATALOGUE.server(&name).filter(|server| server.name == name || language.is_none());
    if let Some(server) = server {
        return Ok(vec![server]);
    }
    let Some(language) = language else {
        fail!(BadRequest, "`{}` is no server or language that lspipe knows", printable(&name));
    };
    let setup = options.setup()?;
    let config = Config::load(setup.workspace(), &setup.root, setup.config.as_deref())?;
    let with_extension =
        language.extensions.keys().map(|extension| Path::new("any").with_extension(extension));
    let samples = with_extension.chain(language.file_names.keys().map(Into::into));
    let choice = samples.min().map(|file| config.installable(&setup.root.join(file))).unwrap_or_default();
    if choice.is_empty() {
        fail!(
            NoServer,
            "None of the catalogue's servers for {name} is enabled here. Name one to install it."
        );
    }
    Ok(choice)
}

fn lacking(options: &Options, failures: &mut Vec<Error>) -> Result<Vec<Choice>> {
    let session = Owned::start(options.setup()?, false)?;
    let admission = session.admit(Access::Shared, seconds(options.caller()?.timeout), None);
    let job = Job::new(&session, admission.deadline.clone());
    let mut choices: Vec<_> =
        unserved::better_servers(&job)?.into_iter().map(|server| vec![server]).collect();
    let mut strays = Vec::new();
    for Unserved { servers, files, matters, message } in unserved::find(&job)? {
        match (servers.first(), matters) {
            (Some(_), true) => choices.push(servers),
            (None, true) => failures.push(Code::ServerNotFound.because(message)),
            (Some(best), false) => strays.push(format!("{} ({})", best.name, counted(files, "file"))),
            (None, false) => {}
        }
    }
    if !strays.is_empty() {
        tell(format_args!("For other files here, install by name if you want them: {}", strays.join(", ")));
    }
    Ok(choices)
}

/// The best that this machine has or can get. Failing that the very best, whose error says what to do.
fn choose(choice: &Choice) -> &'static ServerSpec {
    let is_within_reach =
        |server: &&ServerSpec| install::is_installed(server) || install::commands(server).is_ok();
    choice.iter().copied().find(is_within_reach).unwrap_or(choice[0])
}

fn provide(server: &ServerSpec, dry_run: bool) -> Result<Installation> {
    if install::is_installed(server) {
        return Ok(Installation::Present);
    }
    if dry_run {
        return Ok(Installation::Planned { commands: install::commands(server)? });
    }
    let progress = ProgressLine::start();
    install::install(server, &|event| match event {
        Event::Waiting => tell("Waiting for another install to finish"),
        Event::Started(packages) => {
            progress.show("");
            tell(format_args!("Installing {}: {packages}", server.name));
        }
        Event::Said(line) => progress.show(line),
    })?;
    Ok(Installation::Installed)
}

fn describe(Done { server, folder, outcome }: &Done) -> String {
    let folder = printable(folder);
    match outcome {
        Installation::Installed => format!("Installed {server} in {folder}"),
        Installation::Present => format!("{server} is already in {folder}"),
        Installation::Planned { commands } => {
            commands.iter().map(|command| printable(command)).collect::<Vec<_>>().join("\n")
        }
    }
}
