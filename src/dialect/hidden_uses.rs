//! Mentions of a name that a server's answer leaves out because it cannot see that they are uses.

use std::path::{Path, PathBuf};

use super::server::LanguageServer;
use crate::client::Feature;
use crate::client::answer::{Location, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::error::Result;
use crate::fate::Caveat;
use crate::workspace::text::Text;
use crate::workspace::words::mentions;
use crate::workspace::{paths, search};

/// A common name has thousands of mentions, and each costs a question.
const MAX_FILES: usize = 24;
const MAX_MENTIONS: usize = 16;

impl LanguageServer<'_> {
    /// Notes that an answer is partial if `name` stands in code that the server cannot see.
    /// `is_found` tells whether the answer holds a file's line.
    pub(super) fn note_hidden_uses(
        &self,
        name: &str,
        is_found: &(dyn Fn(&Path, usize) -> bool + Sync),
    ) -> Result<()> {
        self.note_siblings(name, is_found);
        let dialect = self.launch().config.spec.dialect.as_deref().unwrap_or_default();
        let by_features = dialect == "rust-analyzer";
        if !(by_features || ["typescript", "tsserver"].contains(&dialect)) {
            return Ok(());
        }
        let is_suspect = |text: &Text, at: usize| {
            let line = text.line(text.position(at).line);
            let before = text.as_str()[..at].rsplit('\n').next().unwrap_or_default();
            if by_features {
                !before.contains("//")
            } else {
                line.starts_with("import ") || line.trim().trim_end_matches(',') == name
            }
        };
        let suspects: Vec<(PathBuf, Vec<usize>)> = search::scan(&self.sources(), |path, text| {
            let unexplained = mentions(text.as_str(), name)
                .filter(|at| is_suspect(&text, *at) && !is_found(path, text.position(*at).line));
            Some((path.to_owned(), unexplained.take(MAX_MENTIONS).collect::<Vec<_>>()))
                .filter(|(_, offsets)| !offsets.is_empty())
        });
        for (path, offsets) in suspects.iter().filter(|(path, _)| self.can_judge(path)).take(MAX_FILES) {
            let reason = if by_features {
                self.switched_off(path, offsets)?
            } else {
                self.imported_from_build(path, offsets[0])?
            };
            if let Some(reason) = reason {
                self.lease
                    .note(Caveat::partial(format!("`{name}` also stands in {}, {reason}", path.display())));
                return Ok(());
            }
        }
        Ok(())
    }

    fn note_siblings(&self, name: &str, is_found: &(dyn Fn(&Path, usize) -> bool + Sync)) {
        let (server, root) = (self.running, &self.launch().root);
        let siblings = self.siblings();
        if siblings.is_empty() {
            return;
        }
        let is_theirs = |path: &Path| {
            siblings.iter().any(|folder| {
                path.starts_with(folder) && !(root.starts_with(folder) && path.starts_with(root))
            })
        };
        let files = server.workspace.sources(|path| is_theirs(path) && server.launch.config.handles(path));
        let missed = search::scan(&files, |path, text| {
            mentions(text.as_str(), name)
                .any(|at| !is_found(path, text.position(at).line))
                .then(|| path.to_owned())
        });
        if let Some(path) = missed.first() {
            self.lease.note(Caveat::partial(format!(
                "`{name}` also stands in {}, whose project uses this one but has its own server. Ask at that place too, or join the projects in one workspace.",
                path.display()
            )));
        }
    }

    fn switched_off(&self, path: &Path, offsets: &[usize]) -> Result<Option<String>> {
        let document = self.open(path)?;
        let mut unresolved = Vec::new();
        for at in offsets {
            unresolved.extend(
                self.go_to(Feature::DEFINITION, &document, *at)?
                    .is_empty()
                    .then(|| document.text.position(*at)),
            );
        }
        if unresolved.is_empty() {
            return Ok(None);
        }
        let is_off = diagnostics::pull(&self.lease, &[Subject::open(&self.lease, path)?])?
            .swap_remove(0)
            .unwrap_or_default()
            .iter()
            .filter(|each| each.severity > Severity::Error)
            .any(|each| match each.code.as_str() {
                Some("inactive-code") => {
                    unresolved.iter().any(|at| (each.at.start()..each.at.end()).contains(at))
                }
                code => code == Some("unlinked-file") && self.is_declared_as_module(path),
            });
        Ok(is_off.then(|| "in code that a `cfg` turns off. If that is a feature, list it in rust-analyzer's setting `cargo.features`.".to_owned()))
    }

    /// A file that no `mod` line names is in no build at all, like a test's input.
    fn is_declared_as_module(&self, path: &Path) -> bool {
        let declaration = format!("mod {};", paths::import_name(path));
        !search::mentioning(&self.sources(), &declaration).is_empty()
    }

    fn imported_from_build(&self, path: &Path, offset: usize) -> Result<Option<String>> {
        let workspace = self.workspace();
        let is_built = |found: &Location| {
            found.path.starts_with(&workspace.root)
                && paths::packages_folder(&found.path, &workspace.root).is_none()
                && !workspace.is_source(&found.path)
        };
        let built = self.go_to(Feature::DEFINITION, &self.open(path)?, offset)?.into_iter().find(is_built);
        Ok(built.map(|found| format!("which gets it from the build output {}. Link the packages by `references` or `paths` in tsconfig.json.", found.path.display())))
    }
}
