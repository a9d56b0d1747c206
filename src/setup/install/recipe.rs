//! The catalogue's recipes, and the commands that they stand for on this machine.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::catalogue::{self, ServerSpec};
use crate::platform::scripts::quote;

static RECIPES: LazyLock<BTreeMap<String, Vec<Way>>> =
    LazyLock::new(|| catalogue::parse(include_str!("../../config/catalogue/recipes.jsonc")));

/// The folders of a build in which the clients leave programs.
pub const PROGRAM_FOLDERS: [&str; 4] = ["npm/node_modules/.bin", "venv/bin", "conda/bin", "go"];

/// One way to get a server: packages by registry, and what to make of them.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Way {
    npm: Vec<String>,
    /// The `overrides` of the `package.json` that npm installs for.
    pub npm_overrides: Option<Value>,
    pypi: Vec<String>,
    go: Vec<String>,
    rustup: Vec<String>,
    /// From the channel conda-forge.
    conda: Vec<String>,
    /// Programs that the machine must have already.
    needs: Vec<String>,
    /// What goes into `bin`, if more than the server's program: names, or paths in the build with one `*`.
    pub programs: Vec<String>,
    /// Files to add to the build, and their text.
    pub files: BTreeMap<String, String>,
    /// Variables that the programs need, each a folder of the build. `PATH` is added to, not replaced.
    pub env: BTreeMap<String, String>,
}

/// One run of a package client.
pub struct Step {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// It prints the path of a program that lies outside the build.
    pub locates_program: bool,
}

pub fn ways_of(server: &ServerSpec) -> &'static [Way] {
    RECIPES.get(&server.name).map_or(&[], Vec::as_slice)
}

/// The first of these that is on `PATH`, or else their names in words.
fn client(names: &[&str]) -> Result<PathBuf, String> {
    let found = names.iter().find_map(|name| which::which(name).ok());
    found.and_then(|program| std::path::absolute(program).ok()).ok_or_else(|| names.join(" or "))
}

impl Way {
    /// What fills the folder `build`. A failure names the program that this machine lacks.
    pub fn steps(&self, build: &Path) -> Result<Vec<Step>, String> {
        for program in &self.needs {
            client(&[program])?;
        }
        let mut steps = Vec::new();
        if !self.npm.is_empty() {
            let install =
                Step::new(client(&["npm"])?, "install --ignore-scripts --no-audit --no-fund --prefix");
            steps.push(install.with([build.join("npm")]).with(&self.npm));
        }
        if !self.pypi.is_empty() {
            let (client, venv) = (client(&["uv", "python3"])?, build.join("venv"));
            if client.ends_with("uv") {
                steps.push(Step::new(client.clone(), "venv").with([&venv]));
                steps.push(Step::new(client, "pip install --python").with([&venv]).with(&self.pypi));
            } else {
                steps.push(Step::new(client, "-m venv").with([&venv]));
                steps.push(Step::new(venv.join("bin/python"), "-m pip install").with(&self.pypi));
            }
        }
        if !self.go.is_empty() {
            // The user's settings may be for a project that is vendored, or built for another machine.
            let install = Step::new(client(&["go"])?, "install -mod=mod").with(&self.go);
            let mut variables = vec![("GOBIN", build.join("go").into())];
            for name in ["GOOS", "GOARCH", "GO111MODULE"] {
                variables.extend(std::env::var_os(name).map(|_| (name, OsString::new())));
            }
            steps.push(Step { variables, ..install });
        }
        if let Some(program) = self.rustup.first() {
            let rustup = client(&["rustup"])?;
            steps.push(Step::new(rustup.clone(), "component add").with(&self.rustup));
            steps.push(Step { locates_program: true, ..Step::new(rustup, "which").with([program]) });
        }
        if !self.conda.is_empty() {
            let conda = client(&["micromamba", "mamba", "conda"])?;
            let create = Step::new(conda, "create -y --override-channels -c conda-forge -p");
            steps.push(create.with([build.join("conda")]).with(&self.conda));
        }
        Ok(steps)
    }

    /// The packages with their versions, for people.
    pub fn packages(&self) -> String {
        [&self.npm, &self.pypi, &self.go, &self.rustup, &self.conda].map(Vec::as_slice).concat().join(" ")
    }
}

impl Step {
    fn new(program: PathBuf, words: &str) -> Step {
        let arguments = words.split(' ').map(OsString::from).collect();
        Step { program, arguments, variables: Vec::new(), locates_program: false }
    }

    fn with(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Step {
        self.arguments.extend(arguments.into_iter().map(Into::into));
        self
    }
}

/// As a shell would take it.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (name, value) in &self.variables {
            write!(formatter, "{name}={} ", quote(value))?;
        }
        formatter.write_str(&quote(&self.program))?;
        for argument in &self.arguments {
            write!(formatter, " {}", quote(argument))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::catalogue::CATALOGUE;

    #[test]
    fn exactly_the_tested_servers_have_recipes() {
        let mut tested: Vec<_> =
            CATALOGUE.servers.iter().filter(|server| server.tested).map(|server| &server.name).collect();
        tested.sort();
        assert_eq!(Vec::from_iter(RECIPES.keys()), tested);
    }
}
