//! From dotted names to modules, and back again once those have moved.

use std::path::{Path, PathBuf};

use crate::dialect::moving::{Relocation, Verdict};
use crate::dialect::python::syntax::Python;
use crate::dialect::syntax::{Syntax, Word};
use crate::error::{Result, fail};
use crate::workspace::words::is_word_char;

const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

pub struct Modules<'a> {
    pub relocation: &'a Relocation<'a>,
    /// The module or package that moves.
    pub old: PathBuf,
    new: PathBuf,
    /// The folders that the move makes inside a package.
    pub new_packages: Vec<PathBuf>,
}

/// A folder on the search path.
#[derive(Clone)]
pub struct Root {
    pub folder: PathBuf,
    /// Whether the importer surely searches it.
    pub is_certain: bool,
}

impl Root {
    pub fn verdict(&self, new: String) -> Verdict {
        if self.is_certain { Verdict::Becomes(new) } else { Verdict::MayBecome(new) }
    }
}

pub fn module_of(file: &Path) -> PathBuf {
    let mut module = file.with_extension("");
    if module.ends_with("__init__") {
        module.pop();
    }
    module
}

fn is_package(folder: &Path) -> bool {
    folder.join("__init__.py").is_file() || folder.join("__init__.pyi").is_file()
}

/// Whether it has a file, as a namespace package has not.
fn is_regular(module: &Path) -> bool {
    is_package(module) || ["py", "pyi"].iter().any(|extension| module.with_extension(extension).is_file())
}

pub fn exists(module: &Path) -> bool {
    is_regular(module) || module.is_dir()
}

fn is_source_root(folder: &Path) -> bool {
    !is_package(folder)
        && (folder.ends_with("src") || PROJECT_FILES.iter().any(|file| folder.join(file).is_file()))
}

/// The name of `module` inside `package`.
pub fn dotted(package: &Path, module: &Path) -> Result<String> {
    let mut names = Vec::new();
    for name in module.strip_prefix(package).unwrap_or(module) {
        let name = name.to_string_lossy();
        if !name.chars().all(is_word_char) || name.starts_with(char::is_numeric) {
            fail!(EditRefused, "Python cannot import {}, since {name:?} is not a name", module.display());
        }
        names.push(name);
    }
    Ok(names.join("."))
}

impl<'a> Modules<'a> {
    pub fn new(relocation: &'a Relocation<'a>) -> Modules<'a> {
        let Relocation { from, to, .. } = *relocation;
        let (old, new) =
            if from.is_dir() { (from.to_owned(), to.to_owned()) } else { (module_of(from), module_of(to)) };
        let mut new_packages: Vec<_> = relocation
            .folders_above(&new)
            .take_while(|folder| !folder.exists())
            .map(Path::to_owned)
            .collect();
        let is_inside_package =
            new_packages.last().and_then(|folder| folder.parent()).is_some_and(is_package);
        if !is_inside_package && !old.parent().is_some_and(is_package) {
            new_packages.clear();
        }
        Modules { relocation, old, new, new_packages }
    }

    pub fn destination(&self, module: &Path) -> PathBuf {
        if module == self.old {
            self.new.clone()
        } else if self.relocation.from.is_dir() {
            self.relocation.destination(module)
        } else {
            module.to_owned()
        }
    }

    fn will_be_package(&self, folder: &Path) -> bool {
        self.new_packages.iter().any(|new| new == folder)
            || ["__init__.py", "__init__.pyi"]
                .iter()
                .any(|file| self.relocation.will_exist(&folder.join(file)))
    }

    /// Where an absolute name is found from `importer`. `None` if it is not the workspace's.
    pub fn root_of(&self, importer: &Path, name: &str) -> Option<Root> {
        let mut parts = name.split('.');
        let (first, second) = (parts.next()?, parts.next().unwrap_or_default());
        let is_searched = |folder: &&Path| !is_package(folder) || *folder == self.relocation.workspace.root;
        let near = self.relocation.folders_above(importer).filter(is_searched);
        let near: Vec<_> = near.flat_map(|folder| [folder.to_owned(), folder.join("src")]).collect();
        let far: Vec<_> = self.relocation.folders_above(&self.old).filter(is_searched).collect();

        let holds_regular = |folder: &Path| !is_package(folder) && is_regular(&folder.join(first));
        let holds_any =
            |folder: &Path| is_regular(&folder.join(first)) || exists(&folder.join(first).join(second));
        for holds in [&holds_regular as &dyn Fn(&Path) -> bool, &holds_any] {
            if let Some(folder) = near.iter().find(|folder| holds(folder)) {
                return Some(Root { folder: folder.clone(), is_certain: true });
            }
            if let Some(folder) = far.iter().find(|folder| holds(folder)) {
                let is_certain = is_source_root(folder) || is_package(&folder.join(first));
                return Some(Root { folder: folder.to_path_buf(), is_certain });
            }
        }
        None
    }

    /// The absolute name of a module in its new place. `root` is where its old name began, if it had one.
    pub fn absolute(&self, module: &Path, root: Option<&Path>) -> Result<String> {
        let workspace = &self.relocation.workspace.root;
        let root = root.map(|root| self.relocation.destination(root)).filter(|root| module.starts_with(root));
        let is_start = |folder: &&Path| match &root {
            Some(root) => folder == root || is_source_root(folder),
            None => {
                !self.will_be_package(folder) && (is_source_root(folder) || self.holds_top(folder, module))
            }
        };
        dotted(self.relocation.folders_above(module).find(is_start).unwrap_or(workspace), module)
    }

    /// Whether the way from `folder` down to `module` begins with a package.
    fn holds_top(&self, folder: &Path, module: &Path) -> bool {
        module
            .ancestors()
            .find(|top| top.parent() == Some(folder))
            .is_some_and(|top| self.will_be_package(top))
    }

    /// The name of a module from a file in `folder`, both in their new places. It is relative if it can be.
    pub fn relative(&self, module: &Path, folder: &Path) -> Result<String> {
        for (depth, shared) in folder.ancestors().enumerate() {
            if !module.starts_with(shared) {
                continue;
            }
            let is_namespace = !self.old.parent().is_some_and(is_package)
                && !is_source_root(shared)
                && shared != self.relocation.workspace.root;
            if self.will_be_package(shared) || is_namespace {
                return Ok(".".repeat(depth + 1) + &dotted(shared, module)?);
            }
            break;
        }
        self.absolute(module, None)
    }

    /// Whether `name` in a package is its submodule, and not something that the package binds in its place.
    pub fn is_submodule(&self, package: &Path, name: &str) -> bool {
        if !exists(&package.join(name)) {
            return false;
        }
        let Some(source) = self.relocation.read(&package.join("__init__.py")) else { return true };
        let imports = (&Python as &dyn Syntax).imports(&source);
        let binds_another =
            |word: Word| match imports.iter().find(|each| each.statement.contains(&word.start)) {
                Some(import) => {
                    let from = &source.as_str()[import.module.clone()];
                    let is_own = from == "." || package.ends_with(from.replace('.', "/"));
                    import.names.contains(&word.start) && !is_own && !word.after().starts_with("as ")
                }
                None if word.follows(&["def", "class"]) => {
                    source.line_start(word.start) + "async def ".len() >= word.start
                        && !source.as_str()[source.line_start(word.start)..].starts_with([' ', '\t'])
                }
                None => source.line_start(word.start) == word.start && word.after().starts_with(['=', ':']),
            };
        !source.in_code(name).any(binds_another)
    }
}
