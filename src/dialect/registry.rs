//! The names by which the catalogue picks a dialect.

use std::path::Path;
use std::sync::Arc;

use super::compiler::Compiler;
use super::grammar::Grammar;
use super::moving::{ByPath, Moving};
use super::plain::{Dialect, Plain};
use super::syntax::{Dependencies, Generic, Source, Syntax};
use super::{biome, c, dart, go, java, python, rust, typescript, yaml};
use crate::config::catalogue::CATALOGUE;
use crate::config::component::Framework;
use crate::config::launch::LaunchPlan;
use crate::rpc::Log;
use crate::workspace::Workspace;
use crate::workspace::text::Text;

pub fn dialect_for(launch: &Arc<LaunchPlan>) -> Arc<dyn Dialect> {
    match launch.config.spec.dialect.as_deref() {
        Some("typescript") => Arc::new(typescript::TypeScript::native(launch)),
        Some("tsserver") => Arc::new(typescript::TypeScript::through_tsserver(launch)),
        Some("svelte") => Arc::new(typescript::FrameworkServer(Framework::Svelte)),
        Some("vue") => Arc::new(typescript::FrameworkServer(Framework::Vue)),
        Some("astro") => Arc::new(typescript::FrameworkServer(Framework::Astro)),
        Some("pyright") => Arc::new(python::Pyright::new(launch)),
        Some("ty") => Arc::new(python::Ty::new(launch)),
        Some("pyrefly") => Arc::new(python::Pyrefly),
        Some("yaml") => Arc::new(yaml::Yaml),
        Some("dart") => Arc::new(dart::Dart),
        Some("jedi") => Arc::new(python::Jedi),
        Some("gopls") => Arc::new(go::Gopls::new(launch)),
        Some("rust-analyzer") => Arc::new(rust::RustAnalyzer),
        Some("clangd") => Arc::new(c::Clangd::new(launch)),
        Some("jdtls") => Arc::new(java::Jdtls::new(launch)),
        Some("biome") => Arc::new(biome::Biome::default()),
        _ => Arc::new(Plain),
    }
}

pub fn compiler_for(
    launch: &Arc<LaunchPlan>,
    workspace: &Arc<Workspace>,
    log: &Log,
) -> Option<Arc<dyn Compiler>> {
    match launch.config.spec.dialect.as_deref()? {
        "rust-analyzer" => Some(Arc::new(rust::Cargo::new(launch, workspace, log)?)),
        _ => None,
    }
}

pub fn syntax_of(file: &Path) -> &'static dyn Syntax {
    match CATALOGUE.family_of(file) {
        Some("typescript") => &typescript::Scripts,
        Some("python") => &python::Python,
        Some("go") => &go::Go,
        Some("rust") => &rust::Rust,
        Some("c") => &c::C,
        Some("java") if file.extension().is_some_and(|own| own == "java") => &java::Java,
        _ => &Generic,
    }
}

pub fn moving_of(file: &Path) -> &'static dyn Moving {
    match CATALOGUE.family_of(file) {
        Some("typescript") => &typescript::Scripts,
        Some("python") => &python::Python,
        Some("c") => &c::C,
        Some("go") => &go::Go,
        Some("rust") => &rust::Rust,
        Some("java") if CATALOGUE.language_of(file).is_some_and(|(_, id)| id == "java") => &java::Classes,
        Some("bash") => &ByPath::Shell,
        Some(_) if !CATALOGUE.is_markup(file) => &ByPath::Unknown,
        _ => &ByPath::Data,
    }
}

/// The word by which other files import this file or folder.
pub fn import_name(path: &Path) -> String {
    moving_of(path).import_name(path)
}

/// `None` for a language that lspipe cannot refactor by itself.
pub fn grammar_of(file: &Path) -> Option<&'static dyn Grammar> {
    match CATALOGUE.family_of(file)? {
        "typescript" => Some(&typescript::Scripts),
        "python" => Some(&python::Python),
        "go" => Some(&go::Go),
        "rust" => Some(&rust::Rust),
        "c" => Some(&c::C),
        "java" if file.extension().is_some_and(|own| own == "java") => Some(&java::JavaGrammar),
        _ => None,
    }
}

/// A file that cannot be read has none.
pub fn dependencies_of(file: &Path) -> Dependencies {
    match Text::read(file) {
        Ok(text) => syntax_of(file).dependencies(&Source::new(file.into(), Arc::new(text))),
        Err(_) => Dependencies::default(),
    }
}
