//! Whether the packages that a Python project declares are installed where its server looks.

use std::path::Path;

use serde::Deserialize;

use crate::config::launch::LaunchPlan;
use crate::workspace::text::Text;

/// Prints those of its arguments that name no installed package.
const LIST_MISSING: &str = "import sys, importlib.metadata as m
for name in sys.argv[1:]:
    try: m.distribution(name)
    except m.PackageNotFoundError: print(name)";

#[derive(Deserialize)]
struct Pyproject {
    project: Project,
}

#[derive(Deserialize)]
struct Project {
    dependencies: Vec<String>,
}

pub fn defects(launch: &LaunchPlan) -> Vec<String> {
    let (requirements, install) = declared(&launch.root);
    let names: Vec<_> = requirements.iter().filter_map(|line| package_of(line)).collect();
    if names.is_empty() {
        return Vec::new();
    }
    // Outside the project, whose modules could otherwise stand in for the library's.
    let listed = launch.command("python3").current_dir("/").args(["-c", LIST_MISSING]).args(names).output();
    let Ok(listed) = listed else {
        return vec!["There is no python3 on PATH, so the project's dependencies are not found.".to_owned()];
    };
    let missing = String::from_utf8_lossy(&listed.stdout).lines().collect::<Vec<_>>().join(", ");
    if missing.is_empty() {
        return Vec::new();
    }
    let lacks_virtualenv = launch.package_folders().is_empty() && std::env::var_os("VIRTUAL_ENV").is_none();
    let cure = match (launch.root.join("uv.lock").exists(), lacks_virtualenv) {
        (true, _) => "uv sync".to_owned(),
        (false, true) => format!("python3 -m venv .venv && .venv/bin/pip install {install}"),
        (false, false) => format!("pip install {install}"),
    };
    let cause = if lacks_virtualenv { "There is no virtualenv, and these" } else { "These" };
    vec![format!("{cause} dependencies are not installed: {missing}. Run `{cure}`.")]
}

/// The requirements, and the arguments by which pip installs them.
fn declared(root: &Path) -> (Vec<String>, &'static str) {
    let read = |name| Text::read(&root.join(name)).unwrap_or_default();
    match toml::from_str::<Pyproject>(read("pyproject.toml").as_str()) {
        Ok(pyproject) => (pyproject.project.dependencies, "-e ."),
        Err(_) => {
            (read("requirements.txt").as_str().lines().map(str::to_owned).collect(), "-r requirements.txt")
        }
    }
}

/// `None` for an option, a path, a URL, and a requirement that holds only under a condition.
fn package_of(requirement: &str) -> Option<&str> {
    let name = requirement.trim().split(|next| " <>=!~[@(#".contains(next)).next()?;
    let is_name = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|next| next.is_alphanumeric() || "-_.".contains(next));
    if is_name && !requirement.contains(';') { Some(name) } else { None }
}
