//! Servers that see one build at a time, as gopls leaves out the files of other platforms.
//! Asked from inside such a file they answer for its build, so the answers can be joined.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::answer::{Location, Severity};
use super::capabilities::Feature;
use super::documents::Document;
use super::framing::ResponseError;
use super::lease::{Lease, Reach};
use crate::config::catalogue::{Builds, Scope};
use crate::error::Result;
use crate::fate::Caveat;
use crate::wait::lock;
use crate::workspace::paths::to_uri;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, mentions, word_at};

/// Which files are in some builds only.
#[derive(Default)]
pub struct Conditional {
    known: Option<BTreeSet<PathBuf>>,
    pub changed: BTreeSet<PathBuf>,
}

impl Builds {
    fn is_conditional(&self, path: &Path, text: &str) -> bool {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let suffixed = stem
            .rsplit('_')
            .take(2)
            .any(|part| part != stem && self.suffixes.iter().any(|suffix| suffix == part));
        suffixed || self.directives.iter().any(|directive| is_mentioned(text, directive))
    }

    fn is_never_built(&self, inner: &Path) -> bool {
        let skipped = |name: &str| {
            self.skipped.iter().any(|pattern| {
                pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
            })
        };
        inner.iter().any(|name| skipped(&name.to_string_lossy()))
    }
}

impl Lease<'_> {
    fn builds(&self) -> Option<&'static Builds> {
        match &self.server.spec.scope {
            Scope::Builds(builds) => Some(builds),
            _ => None,
        }
    }

    /// Whether it refused because no build that it knows holds the file.
    pub(super) fn is_in_no_build(&self, refusal: &ResponseError) -> bool {
        self.builds().is_some_and(|builds| refusal.message.contains(&builds.outside_says))
    }

    /// Fails if every build should hold the file, since then the project itself did not load.
    pub(super) fn note_in_no_build(&self, file: &Path) -> Result<()> {
        let Some(builds) = self.builds() else { return Ok(()) };
        let reason = format!("{} is in no build that {} knows.", file.display(), self.server.name());
        if self.is_ever_built(builds, file) && !self.conditional_files(builds).contains(file) {
            return Err(self.not_loaded(&(reason + &self.manifest_errors())));
        }
        self.note(Caveat::partial(format!("{reason} {}", builds.advice)));
        Ok(())
    }

    /// For an empty answer, which is also what a server that could not load the project gives.
    pub(super) fn ensure_buildable(&self) -> Result<()> {
        let errors = self.builds().map(|_| self.manifest_errors()).filter(|errors| !errors.is_empty());
        errors.map_or(Ok(()), |errors| Err(self.not_loaded(&errors)))
    }

    /// A line for each that the server has pushed.
    pub(super) fn manifest_errors(&self) -> String {
        let launch = &self.server.launch;
        let manifests: Vec<_> = self
            .state(|state| state.pushes.keys().filter(|path| launch.is_manifest(path)).cloned().collect());
        let found = manifests
            .iter()
            .filter_map(|path| self.pushed(path).ok())
            .flatten()
            .filter(|each| each.severity == Severity::Error);
        found.map(|each| format!("\n{}:{}: {}", each.at.path.display(), each.at.line, each.message)).collect()
    }

    fn is_ever_built(&self, builds: &Builds, file: &Path) -> bool {
        let server = self.server;
        file.starts_with(&server.launch.root)
            && file.strip_prefix(&server.workspace.root).is_ok_and(|inner| !builds.is_never_built(inner))
    }

    fn conditional_files(&self, builds: &Builds) -> BTreeSet<PathBuf> {
        let mut documents = lock(&self.server.documents);
        let Conditional { known, changed } = &mut documents.projects.conditional;
        let changed = Vec::from_iter(std::mem::take(changed));
        let mut to_read = if known.is_some() { changed } else { self.server.sources() };
        let known = known.get_or_insert_default();
        to_read.retain(|path| {
            known.remove(path);
            self.is_ever_built(builds, path)
        });
        known.extend(search::scan(&to_read, |path, text| {
            builds.is_conditional(path, text.as_str()).then(|| path.to_owned())
        }));
        known.clone()
    }

    /// For each file, whether the present build holds it.
    pub(super) fn in_this_build(&self, builds: &Builds, files: &[PathBuf]) -> Result<Vec<bool>> {
        let conditional = self.conditional_files(builds);
        let doubtful: Vec<_> = files.iter().filter(|path| conditional.contains(*path)).collect();
        let questions: Vec<_> = doubtful
            .iter()
            .map(|path| serde_json::json!({ "textDocument": { "uri": to_uri(path) } }))
            .collect();
        let outcomes = self.try_ask_all(Reach::File, Feature::PULL.method, &questions)?;
        let refused = doubtful
            .into_iter()
            .zip(outcomes)
            .filter(|(_, outcome)| outcome.as_ref().is_err_and(|refusal| self.is_in_no_build(refusal)));
        let mut outside: HashSet<_> = refused.map(|(path, _)| path.as_path()).collect();
        let is_script = |path: &&PathBuf| {
            Text::read(path).is_ok_and(|text| is_mentioned(text.as_str(), &builds.standalone))
        };
        outside.extend(conditional.iter().filter(is_script).map(PathBuf::as_path));
        Ok(files
            .iter()
            .map(|path| self.is_ever_built(builds, path) && !outside.contains(path.as_path()))
            .collect())
    }

    /// Runs `ask` at a symbol, and again wherever another build mentions it. `ask` returns the files that it reached.
    pub(super) fn in_every_build(
        &self,
        document: &Document,
        offset: usize,
        mut ask: impl FnMut(&Document, usize) -> Result<Vec<PathBuf>>,
    ) -> Result<()> {
        let text = document.text.as_str();
        let Some((builds, name)) = self.builds().zip(word_at(text, offset).map(|word| &text[word])) else {
            return ask(document, offset).map(drop);
        };
        // First, while a server that has just started is still loading.
        let conditional = self.conditional_files(builds);
        let mut reached = HashSet::<_>::from_iter(ask(document, offset)?);
        if lock(&self.server.documents).projects.revealed.contains(name) {
            return Ok(());
        }
        let mentioning = search::mentioning(&Vec::from_iter(conditional.iter().cloned()), name);
        if mentioning.is_empty() {
            lock(&self.server.documents).projects.revealed.insert(name.to_owned());
        }
        for path in mentioning {
            if reached.contains(&path) {
                continue;
            }
            let Some(home) = self.go_to(Feature::DEFINITION, document, offset)?.pop() else { break };
            let Some(declared) = self.declared_name(&home)? else { break };
            let other = self.hold(&path)?;
            for at in mentions(other.text.as_str(), name) {
                if self
                    .try_ask(Reach::File, Feature::DEFINITION.method, self.at(&other, at))?
                    .is_err_and(|refusal| self.is_in_no_build(&refusal))
                {
                    self.note_in_no_build(&path)?;
                    break;
                }
                let Some(found) = self.go_to(Feature::DEFINITION, &other, at)?.pop() else { continue };
                // Each platform may have its own declaration of one function.
                let may_be_twin = found.path != home.path
                    && found.path.parent() == home.path.parent()
                    && conditional.contains(&*home.path);
                if found == home || (may_be_twin && self.declared_name(&found)?.as_ref() == Some(&declared)) {
                    reached.extend(ask(&other, at)?);
                    break;
                }
            }
        }
        Ok(())
    }

    /// With what encloses it. `None` for a local, which no other file can mention.
    fn declared_name(&self, at: &Location) -> Result<Option<(Vec<String>, String)>> {
        let outline = self.outline(&self.open(&at.path)?)?;
        let is_inside_function = outline
            .iter()
            .any(|symbol| symbol.is_callable() && (symbol.lines.0..=symbol.lines.1).contains(&at.line));
        let listed = outline
            .into_iter()
            .find(|symbol| symbol.at.start() == at.start())
            .map(|symbol| (symbol.parents, symbol.name));
        Ok(listed.or_else(|| (!is_inside_function).then(|| (Vec::new(), at.text.clone()))))
    }
}
