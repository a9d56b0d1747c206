//! The options that every command takes.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use argh::{ArgsInfo, FromArgs};

use crate::config::build::Build;
use crate::error::{Code, Result, fail};
use crate::printing::shorten;
use crate::session::Setup;
use crate::tools::TOOLS;
use crate::tools::common::caller::{Caller, Shell};
use crate::workspace::paths;

/// Shared options.
#[derive(ArgsInfo, FromArgs)]
#[argh(help_triggers("--help"))]
pub struct Options {
    /// the base of relative paths (default: the current directory)
    #[argh(option, arg_name = "dir")]
    pub root: Option<PathBuf>,
    /// further server definitions, in JSON or YAML
    #[argh(option, arg_name = "file")]
    config: Option<PathBuf>,
    /// run whatever this project's config asks for
    #[argh(switch)]
    trust: bool,
    /// turn on these features of Rust crates
    #[argh(option, arg_name = "names")]
    features: Vec<String>,
    /// turn on all features of Rust crates
    #[argh(switch)]
    all_features: bool,
    /// build Go with these tags
    #[argh(option, arg_name = "names")]
    tags: Vec<String>,
    /// allowed for each request (default: 60)
    #[argh(option, arg_name = "seconds", default = "60.0", from_str_fn(positive_seconds))]
    timeout: f64,
    /// append the servers' traffic and stderr to this file
    #[argh(option, arg_name = "file")]
    log: Option<PathBuf>,
    /// print the answer as JSON
    #[argh(switch)]
    pub json: bool,
    /// leave the servers running, for later commands to use
    #[argh(switch)]
    pub keep_warm: bool,
    /// serve: load the project at launch (mcp does so by default)
    #[argh(switch)]
    pub warm: bool,
    /// mcp: start no server until a tool needs it
    #[argh(switch)]
    pub no_warm: bool,
    /// offer only these tools, separated by commas
    #[argh(option, arg_name = "names")]
    tools: Option<String>,
    /// offer no tool that writes files
    #[argh(switch)]
    read_only: bool,
    /// most references to list (serve, mcp: 100; 0: all)
    #[argh(option, arg_name = "n")]
    pub max_references: Option<usize>,
    /// most symbols to list (serve, mcp: 50)
    #[argh(option, arg_name = "n")]
    pub max_symbols: Option<usize>,
    /// most diagnostics to list (serve, mcp: 50)
    #[argh(option, arg_name = "n")]
    pub max_diagnostics: Option<usize>,
}

pub fn positive_seconds(text: &str) -> Result<f64, String> {
    match text.trim().parse::<f64>() {
        Ok(seconds) if seconds.is_finite() && seconds > 0.0 => Ok(seconds),
        _ => Err(format!("expected a number of seconds above 0, not {}", shorten(text, 80))),
    }
}

/// Whether standard output is a terminal that knows colour and can overwrite a line.
pub fn is_capable_terminal() -> bool {
    io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn current_directory() -> Result<PathBuf> {
    std::env::current_dir()
        .map_err(|cause| Code::FileNotFound.because(format!("Cannot find the current directory: {cause}")))
}

/// A path from the command line, which need not exist.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    Ok(paths::real_parent(&if path.is_absolute() {
        path.to_owned()
    } else {
        current_directory()?.join(path)
    }))
}

impl Options {
    fn root(&self) -> Result<PathBuf> {
        let root =
            self.root.as_deref().map_or_else(current_directory, |root| Ok(paths::real(&absolute(root)?)))?;
        if !root.is_dir() {
            fail!(FileNotFound, "The root {} is not a directory", root.display());
        }
        Ok(root)
    }

    pub fn setup(&self) -> Result<Setup> {
        let [config, log] = [&self.config, &self.log].map(|path| path.as_deref().map(absolute).transpose());
        let build = Build {
            features: self.features.clone(),
            all_features: self.all_features,
            tags: self.tags.clone(),
        };
        Ok(Setup { root: self.root()?, config: config?, trust: self.trust, log: log?, build })
    }

    /// A program that speaks one of the protocols.
    pub fn caller(&self) -> Result<Caller> {
        let known = |name: &str| {
            let found = TOOLS
                .iter()
                .find(|tool| [Some(tool.name), tool.name.strip_prefix("lsp_")].contains(&Some(name)));
            let unknown = || {
                Code::UnknownTool
                    .because(format!("--tools names the unknown tool `{name}`. `lspipe tools` lists them."))
            };
            found.map(|tool| tool.name.to_owned()).ok_or_else(unknown)
        };
        let listed = |names: &String| {
            names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(known).collect()
        };
        Ok(Caller {
            root: self.root()?,
            conversation: format!("process {}", std::process::id()),
            timeout: self.timeout,
            max_references: self.max_references.unwrap_or(100),
            max_symbols: self.max_symbols.unwrap_or(50),
            max_diagnostics: self.max_diagnostics.unwrap_or(50),
            context: false,
            tools: self.tools.as_ref().map(listed).transpose()?,
            read_only: self.read_only,
            is_model: false,
            shell: None,
            leaves_at: None,
        })
    }

    /// A person or a script, who gets lists uncut.
    pub fn shell_caller(&self) -> Result<Caller> {
        let shell = Shell {
            directory: current_directory()?,
            on_terminal: io::stdout().is_terminal(),
            coloured: is_capable_terminal()
                && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
            json: self.json,
        };
        Ok(Caller {
            max_references: self.max_references.unwrap_or(0),
            max_symbols: self.max_symbols.unwrap_or(0),
            max_diagnostics: self.max_diagnostics.unwrap_or(0),
            conversation: "shell".to_owned(),
            context: true,
            shell: Some(shell),
            ..self.caller()?
        })
    }
}
