//! Components, as the server of a project's scripts sees them or fails to.

use std::path::{Path, PathBuf};

use super::imports;
use crate::client::answer::Diagnostic;
use crate::client::requests::diagnostics::Subject;
use crate::client::{Document, Lease};
use crate::config::component::{Framework, Script};
use crate::config::launch::LaunchPlan;
use crate::config::marks;
use crate::dialect::syntax::Source;
use crate::fate::Caveat;

const MODULE_NOT_FOUND: u64 = 2307;
/// Each is also the extension of its components, and the name of its package.
const FRAMEWORKS: [&str; 3] = ["vue", "svelte", "astro"];

pub fn plugin_reads(launch: &LaunchPlan, framework: &str) -> bool {
    launch.config.spec.plugin.as_ref().is_some_and(|plugin| plugin.reads == framework)
}

/// Whether it is a component that this server at most reads for the sake of scripts. Its own server knows
/// better where a name stands in it and how to change that, and the audit asks that one.
pub fn is_left_to_its_server(lease: &Lease, file: &Path) -> bool {
    Framework::of(file).is_some() && !lease.server.launch.config.handles(file)
}

/// The framework of a component that the server does not read.
fn unread_framework(launch: &LaunchPlan, file: &Path) -> Option<&'static str> {
    let framework = FRAMEWORKS.into_iter().find(|name| file.extension().is_some_and(|own| own == *name))?;
    if launch.config.handles(file) || plugin_reads(launch, framework) { None } else { Some(framework) }
}

fn advice(launch: &LaunchPlan, framework: &str) -> String {
    if launch.config.spec.plugin.is_some() {
        return "Run the framework's own checker too.".to_owned();
    }
    format!("Run `lspipe install {framework}-typescript`, and list `{framework}` in package.json.")
}

fn exists(lease: &Lease, importer: &Path, module: &Path) -> bool {
    if module.starts_with(".") || module.starts_with("..") {
        return importer.with_file_name(module).is_file();
    }
    // An alias such as `@/` or `$lib/` may stand for any folder.
    let below_alias: PathBuf = module.iter().skip(1).collect();
    !lease.server.workspace.sources(|file| file.ends_with(&below_alias)).is_empty()
}

/// Notes the imports of components that the server does not read. It either says that one is not found,
/// which error is taken out, or gives it the loose type that is declared for all components.
pub fn excuse_imports(lease: &Lease, subject: &Subject, found: &mut Vec<Diagnostic>) {
    let (launch, text) = (&lease.server.launch, subject.text.as_str());
    if !FRAMEWORKS.iter().any(|name| text.contains(&format!(".{name}"))) {
        return;
    }
    for import in imports::read(&Source::new(subject.path.clone(), subject.text.clone())) {
        let module = &text[import.module];
        let Some(framework) = unread_framework(launch, Path::new(module)) else { continue };
        if !exists(lease, &subject.path, Path::new(module)) {
            continue;
        }
        found.retain(|error| {
            error.code != MODULE_NOT_FOUND || error.at.spanned().trim_matches(['"', '\'', '`']) != module
        });
        lease.note(Caveat::partial(format!(
            "{} does not read .{framework} files, so what scripts import from them is not checked. {}",
            launch.name(),
            advice(launch, framework)
        )));
    }
}

/// A server has one plugin, so one that has any is the best to be had.
pub fn defect(lease: &Lease) -> Option<String> {
    let launch = &lease.server.launch;
    if launch.config.spec.plugin.is_some() {
        return None;
    }
    let is_unread = |file: &Path| file.starts_with(&launch.root) && unread_framework(launch, file).is_some();
    let framework = unread_framework(launch, lease.server.workspace.sources(is_unread).first()?)?;
    Some(format!("It does not read the project's .{framework} files. {}", advice(launch, framework)))
}

/// The id of a component's script language, and its text with spaces for all but its scripts.
pub fn scripts_of(document: &Document) -> (&'static str, String) {
    let text = document.text.as_str();
    let (mut language, mut scripts, mut done) = ("typescript", String::new(), 0);
    for Script { tag, code } in marks::component(&document.path, text).unwrap_or_default().scripts {
        if ["tsx", "jsx"].iter().any(|name| text[tag.clone()].contains(name)) {
            language = "typescriptreact";
        }
        for letter in text[done..code.start].chars() {
            let blank = if matches!(letter, '\n' | '\r') { letter } else { ' ' };
            scripts.extend(std::iter::repeat_n(blank, letter.len_utf16()));
        }
        done = code.end;
        scripts += &text[code];
    }
    (language, scripts)
}
