//! What one run of cargo showed: which files it compiled, what it found, and what errors kept it from.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::messages::{Reader, Report, Target};
use super::products::Products;
use crate::client::answer::{Diagnostic, Severity};
use crate::fate::{Caveat, Fate, Fates};
use crate::workspace::words::is_word_char;

/// From `cargo metadata`.
#[derive(Deserialize)]
pub struct Metadata {
    pub packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

/// All paths are the user's, not the mirror's.
#[derive(Default)]
pub struct Outcome {
    /// `None` if cargo gave up before it compiled anything.
    pub succeeded: Option<bool>,
    /// Each file's diagnostics, and the folder of the package that they came from.
    diagnostics: BTreeMap<PathBuf, (PathBuf, Vec<Diagnostic>)>,
    /// The files that the compiler read for local packages.
    compiled: HashSet<PathBuf>,
    /// What build scripts have named as their inputs.
    script_inputs: Vec<PathBuf>,
    /// The folders of local packages, by cargo's ids.
    packages: HashMap<String, PathBuf>,
    /// By their root files, the crates that compiled, as a test or not.
    built: HashSet<(PathBuf, bool)>,
    /// The root files of crates with errors, and their names.
    failed: HashMap<PathBuf, String>,
    /// The folders of packages that errors have kept from being checked in full.
    unfinished: BTreeSet<PathBuf>,
}

impl Outcome {
    pub fn take_in(&mut self, message: Report, reader: &mut Reader, products: &mut Products) {
        match message {
            Report::BuildFinished { success } => self.succeeded = Some(success),
            Report::CompilerArtifact { package_id, .. } if !package_id.contains("path+file:") => {}
            Report::CompilerArtifact { package_id, manifest_path, target, profile, filenames } => {
                self.packages.insert(package_id, reader.original(&manifest_path).with_file_name(""));
                self.built.insert((reader.original(&target.src_path), profile.test));
                let Some(artifact) = filenames.into_iter().next() else { return };
                let files = dependency_list(&artifact, &target).map_or_default(|list| files_in(&list));
                self.compiled.extend(files.iter().map(|file| reader.original(file)));
                products.add(artifact, files.iter().map(|file| reader.file_read(file)).collect());
            }
            Report::BuildScriptExecuted { package_id, out_dir } => {
                if let Some(package) = self.packages.get(&package_id) {
                    self.script_inputs.extend(products.add_script_run(&out_dir, package));
                }
            }
            Report::CompilerMessage { manifest_path, target, message } => {
                let package = reader.original(&manifest_path).with_file_name("");
                for each in reader.diagnostics(&message, &target) {
                    if each.severity == Severity::Error {
                        self.failed.insert(reader.original(&target.src_path), target.name.replace('-', "_"));
                    }
                    let (_, known) = self
                        .diagnostics
                        .entry(each.at.path.to_path_buf())
                        .or_insert((package.clone(), Vec::new()));
                    // Each target that builds a file reports on it.
                    if !known.iter().any(|other| is_same(other, &each)) {
                        known.push(each);
                    }
                }
            }
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.failed.is_empty()
    }

    /// Works out how far a run with errors got. `lists` are the compiler's lists of files, the newest first.
    pub fn account_for_errors(&mut self, metadata: &Metadata, lists: &[PathBuf], reader: &Reader) {
        for (root, name) in &self.failed {
            // cargo does not say which list is a failed crate's, but each begins with the crate's root.
            let own = lists.iter().filter(|list| {
                list.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&format!("{name}-")))
            });
            let files =
                own.map(|list| files_in(list).iter().map(|file| reader.original(file)).collect::<Vec<_>>());
            self.compiled.extend(files.filter(|files| files.first() == Some(root)).take(2).flatten());
            self.compiled.insert(root.clone());
        }
        for package in &metadata.packages {
            let was_tried = |target: &Target| {
                let root = reader.original(&target.src_path);
                self.failed.contains_key(&root)
                    || [true, false].iter().any(|test| self.built.contains(&(root.clone(), *test)))
            };
            if package.targets.iter().any(|target| !was_tried(target) && target.required_features.is_empty())
            {
                self.unfinished.insert(reader.original(&package.manifest_path).with_file_name(""));
            }
        }
    }

    /// The files on which this outcome depends.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.compiled.iter().chain(&self.script_inputs)
    }

    /// A fate for each of `files`, and for files with diagnostics that are no source of their own,
    /// as included ones are.
    pub fn fates(
        &self,
        files: &[PathBuf],
        is_source: impl Fn(&Path) -> bool,
    ) -> (Fates<Vec<Diagnostic>>, Vec<Caveat>) {
        let (mut fates, mut caveats) = (Vec::new(), Vec::new());
        for file in files {
            let fate = match self.diagnostics.get(file) {
                Some((_, found)) => Fate::Checked(found.clone()),
                None if self.compiled.contains(file) => Fate::Checked(Vec::new()),
                None if self.is_unfinished(file) => {
                    caveats = Vec::from_iter(self.hidden_by_errors());
                    Fate::Excluded("cargo does not check it while a crate that it needs has errors".into())
                }
                None => Fate::Excluded(
                    "It is part of no crate. Add a `mod` line for it, \
                     or turn on its feature with --features or the setting `cargo.features`"
                        .into(),
                ),
            };
            fates.push((file.clone(), fate));
        }
        for (file, (package, found)) in &self.diagnostics {
            if !is_source(file)
                && files.iter().any(|asked| asked.starts_with(package))
                && !files.contains(file)
            {
                fates.push((file.clone(), Fate::Checked(found.clone())));
            }
        }
        (fates, caveats)
    }

    fn is_unfinished(&self, file: &Path) -> bool {
        let package = file
            .ancestors()
            .find(|folder| self.unfinished.contains(*folder) || folder.join("Cargo.toml").exists());
        // After a syntax error the compiler lists no files, so a failed crate may have more than we know of.
        let is_near_failure =
            self.failed.keys().any(|root| root.parent().is_some_and(|folder| file.starts_with(folder)));
        package.is_some_and(|folder| self.unfinished.contains(folder))
            || (is_near_failure && self.has_syntax_errors())
    }

    /// Only the parser's errors have no code.
    fn has_syntax_errors(&self) -> bool {
        let mut all = self.diagnostics.values().flat_map(|(_, found)| found);
        all.any(|each| each.severity == Severity::Error && each.code.is_null())
    }

    fn hidden_by_errors(&self) -> Option<Caveat> {
        let first = self.failed.keys().min()?;
        let reason = format!(
            "cargo does not check what depends on {}, which has errors. Fix those first.",
            first.display()
        );
        Some(Caveat { behind_errors: true, ..Caveat::partial(reason) })
    }
}

/// Two targets may spell the paths of types in one message differently.
fn is_same(a: &Diagnostic, b: &Diagnostic) -> bool {
    fn unqualified(message: &str) -> impl Iterator<Item = char> {
        let parts = message.split_inclusive("::");
        parts.flat_map(|part| {
            part.strip_suffix("::").map_or(part, |path| path.trim_end_matches(is_word_char)).chars()
        })
    }
    a.at.start() == b.at.start() && a.code == b.code && unqualified(&a.message).eq(unqualified(&b.message))
}

/// The file in which the compiler listed what it read for an artifact.
fn dependency_list(artifact: &Path, target: &Target) -> Option<PathBuf> {
    // A build script is `build/PACKAGE-HASH/build-script-build`, and anything else `deps/libNAME-HASH.rmeta`.
    let is_script = target.kind.iter().any(|kind| kind == "custom-build");
    // In cargo's newer layout, a script and its list have one name, without a hash.
    if is_script && artifact.with_extension("d").is_file() {
        return Some(artifact.with_extension("d"));
    }
    let named = if is_script { artifact.parent()?.file_name()? } else { artifact.file_stem()? };
    let (_, hash) = named.to_str()?.rsplit_once('-')?;
    Some(artifact.with_file_name(format!("{}-{hash}.d", target.name.replace('-', "_"))))
}

/// Such a list is a Makefile,
/// in which each file that was read has a rule of its own with nothing after the colon.
fn files_in(list: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(list).unwrap_or_default();
    let rules = text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.strip_suffix(':'));
    rules.map(|file| file.replace("\\ ", " ").into()).collect()
}
