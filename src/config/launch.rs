//! All that is needed to start one server for one project.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};

use super::Config;
use super::marker::upwards;
use super::options::{self, merged, nest};
use super::program::{installed_folder, installed_programs};
use super::server::ServerConfig;
use crate::error::{Code, Error};
use crate::printing::shorten;
use crate::workspace::words::holds_any;
use crate::workspace::{paths, store};

const VIRTUALENVS: [&str; 3] = [".venv", "venv", "env"];

#[derive(Debug, PartialEq)]
pub struct LaunchPlan {
    pub config: Arc<ServerConfig>,
    pub workspace: PathBuf,
    pub root: PathBuf,
    pub program: PathBuf,
}

fn virtualenv(root: &Path, workspace: &Path) -> Option<PathBuf> {
    let candidates = upwards(root, workspace).flat_map(|folder| VIRTUALENVS.map(|name| folder.join(name)));
    candidates.into_iter().find(|folder| folder.join("pyvenv.cfg").is_file())
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

impl LaunchPlan {
    /// `None` if the program is not installed. The project's copy comes first, then PATH's, then lspipe's.
    pub fn find(
        config: &Config,
        server: &Arc<ServerConfig>,
        root: PathBuf,
        stubs: &HashSet<PathBuf>,
    ) -> Option<LaunchPlan> {
        let workspace = config.workspace.clone();
        let local = upwards(&root, &workspace).map(|folder| folder.join("node_modules/.bin"));
        let local: Vec<_> =
            local.chain(virtualenv(&root, &workspace).map(|folder| folder.join("bin"))).collect();
        let on_path =
            server.env.get("PATH").map_or_else(search_path, |own| std::env::split_paths(own).collect());
        let name = server.command.first()?;
        let bases = if name.contains('/') {
            vec![config.working_directory.clone(), workspace.clone()]
        } else {
            [local, on_path, Vec::from_iter(installed_programs(server.spec))].concat()
        };
        let executables = bases.iter().filter_map(|base| {
            which::which_in(base.join(name), None::<&str>, &config.working_directory).ok()
        });
        let is_impostor = |program: &Path| {
            server.spec.impostor_files.iter().any(|file| paths::real(program).with_file_name(file).exists())
        };
        let program =
            executables.into_iter().find(|program| !stubs.contains(program) && !is_impostor(program))?;
        let plan = LaunchPlan { config: server.clone(), workspace, root, program };
        if server.spec.plugin.is_some() && plan.plugin_folder().is_none() { None } else { Some(plan) }
    }

    /// The project's copy comes first, then one that was installed with a program, then lspipe's.
    fn plugin_folder(&self) -> Option<PathBuf> {
        let plugin = self.config.spec.plugin.as_ref()?;
        let companion = plugin.comes_with.as_ref().and_then(|program| which::which(program).ok());
        let programs: Vec<_> =
            [&self.program].into_iter().chain(&companion).map(|file| paths::real(file)).collect();
        let own = installed_folder(self.config.spec).join("npm");
        let folders = upwards(&self.root, &self.workspace)
            .chain(programs.iter().flat_map(|program| program.ancestors()))
            .chain([own.as_path()]);
        folders.map(|folder| folder.join("node_modules").join(&plugin.package)).find(|folder| folder.is_dir())
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    pub fn is_stub_message(&self, message: &str) -> bool {
        holds_any(message, &self.config.spec.stub_says)
    }

    /// Whether the file is one of those that describe a project to this server.
    pub fn is_manifest(&self, file: &Path) -> bool {
        self.config.spec.roots.iter().any(|marker| file.ends_with(marker.pattern()))
    }

    pub fn not_loaded(&self, cause: &str) -> Error {
        let (name, root) = (self.name(), self.root.display());
        Code::ServerFailed
            .because(format!("{name} could not load the project in {root}: {}", shorten(cause.trim(), 2000)))
    }

    /// A folder that is private to this server and project, and outlives the run.
    pub fn cache_folder(&self) -> PathBuf {
        store::cache_folder().join(self.name()).join(store::key_of(&self.root))
    }

    pub fn uses_cache(&self) -> bool {
        let spec = self.config.spec;
        self.config
            .command
            .iter()
            .chain([&spec.init_options.to_string()])
            .any(|text| text.contains("{cache}"))
    }

    /// A program as this server's project would run it.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment()).current_dir(&self.root);
        command
    }

    pub fn arguments(&self) -> Vec<String> {
        let required = &self.config.spec.required_args;
        let flag = |word: &str| word.split('=').next().unwrap_or(word).trim_start_matches('-').to_owned();
        let own = self
            .config
            .command
            .iter()
            .skip(1)
            .filter(|word| !required.iter().any(|needed| flag(needed) == flag(word)));
        own.chain(required).map(|word| self.expand(word)).collect()
    }

    fn virtualenv(&self) -> Option<PathBuf> {
        self.config.spec.virtualenv.then(|| virtualenv(&self.root, &self.workspace)).flatten()
    }

    /// Where its project's Python packages are installed.
    pub fn package_folders(&self) -> Vec<PathBuf> {
        let versions = self
            .virtualenv()
            .and_then(|folder| folder.join("lib").read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        versions.map(|version| paths::real(&version.path().join("site-packages"))).collect()
    }

    fn environment(&self) -> Vec<(OsString, OsString)> {
        let mut variables = Vec::new();
        let virtualenv = self.virtualenv();
        let first = virtualenv.as_ref().map(|folder| folder.join("bin"));
        // What was installed with it, such as the `go` that gopls runs, stands in for what the user lacks.
        let last = installed_programs(self.config.spec);
        if first.is_some() || last.is_some() {
            let path = std::env::join_paths(first.into_iter().chain(search_path()).chain(last));
            variables.extend(path.map(|path| ("PATH".into(), path)));
        }
        variables.extend(virtualenv.map(|folder| ("VIRTUAL_ENV".into(), folder.into())));
        variables.extend(store::spare_cache_base().map(|spare| ("XDG_CACHE_HOME".into(), spare.into())));
        variables.extend(self.config.env.iter().map(|(name, value)| (name.into(), value.into())));
        variables
    }

    /// The programs that starting it would run, as named and as resolved.
    pub fn programs(&self) -> Vec<PathBuf> {
        let loads = &self.config.spec.loads;
        let loaded = upwards(&self.root, &self.workspace).flat_map(|folder| {
            loads.iter().filter(|file| file.is_in(folder)).map(|file| folder.join(file.pattern()))
        });
        // All of its programs come first on the server's PATH.
        let environment = self.virtualenv().map(|folder| folder.join("bin"));
        let named = loaded.chain(environment).chain([self.program.clone()]).filter(|file| file.exists());
        named
            .flat_map(|file| {
                [paths::real(&file), paths::real_parent(&file)].into_iter().chain(first_link(&file))
            })
            .collect()
    }

    pub fn init_options(&self) -> Value {
        let (server, spec) = (&*self.config, self.config.spec);
        let mut options = match &spec.options_section {
            Some(section) => {
                let unwrapped = |set: &Value| {
                    let mut bare = nest(set);
                    let inner = bare.as_object_mut().and_then(|fields| fields.remove(section));
                    merged([&bare, &inner.unwrap_or_default()])
                };
                merged([
                    &spec.init_options,
                    &unwrapped(&server.init_options),
                    &unwrapped(&server.settings),
                    &spec.required_init_options,
                ])
            }
            None => merged([&spec.init_options, &server.init_options, &spec.required_init_options]),
        };
        options::map_strings(&mut options, &|text| self.expand(text));
        options
    }

    /// What `didChangeConfiguration` announces.
    pub fn settings(&self) -> Value {
        let spec = self.config.spec;
        let own =
            if spec.name.is_empty() { self.config.settings.clone() } else { nest(&self.config.settings) };
        let mut settings = match &spec.options_section {
            Some(section) => return json!({ section: self.init_options() }),
            None => merged([&spec.settings, &own, &spec.required_settings]),
        };
        options::map_strings(&mut settings, &|text| self.expand(text));
        settings
    }

    /// What `workspace/configuration` is answered from. OpenCode's one field stands for settings as well.
    pub fn served_settings(&self) -> Value {
        let settings = self.settings();
        match self.config.spec.options_section {
            Some(_) => settings,
            None => merged([&nest(&self.config.init_options), &nest(&settings)]),
        }
    }

    fn expand(&self, text: &str) -> String {
        let typescript = || {
            let program = paths::real(&self.program);
            let mut folders = self
                .root
                .ancestors()
                .chain(program.ancestors())
                .map(|folder| folder.join("node_modules/typescript/lib"));
            folders.find(|folder| folder.join("typescript.js").exists()).unwrap_or_default()
        };
        let values: [(&str, &dyn Fn() -> String); 5] = [
            ("{plugin}", &|| self.plugin_folder().unwrap_or_default().display().to_string()),
            ("{root}", &|| self.root.display().to_string()),
            ("{root_uri}", &|| paths::to_uri(&self.root)),
            ("{cache}", &|| self.cache_folder().display().to_string()),
            ("{typescript_lib}", &|| typescript().display().to_string()),
        ];
        let used = values.iter().filter(|(name, _)| text.contains(name));
        used.fold(text.to_owned(), |text, (name, value)| text.replace(name, &value()))
    }
}

/// The outermost symlink on the way to `file`: whoever placed it chose the program.
fn first_link(file: &Path) -> Option<PathBuf> {
    file.ancestors().filter(|part| part.is_symlink()).last().map(Path::to_owned)
}
