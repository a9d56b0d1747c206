//! The files that a run of `lspipe setup` changes, as they will be.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::content::Content;
use super::harness::Owner;
use crate::edit::node::Node;
use crate::error::{Code, Error, Result};
use crate::printing::printable;
use crate::workspace::paths;

/// By real path. Links are followed, as `CLAUDE.md` often leads to `AGENTS.md`.
#[derive(Default)]
pub struct Files(pub BTreeMap<PathBuf, File>);

pub struct File {
    pub node: Node,
    pub original: String,
    /// `None` if it is to be deleted, or was never there.
    pub text: Option<String>,
    /// What was added to it, or removed.
    pub contents: Vec<Content>,
}

impl Files {
    /// With the changes so far. Empty if the file cannot be read.
    pub fn text(&self, place: &Path) -> String {
        match self.0.get(&paths::real(place)) {
            Some(file) => file.text.clone().unwrap_or_default(),
            None => text_on_disk(place),
        }
    }

    pub fn add(&mut self, place: &Path, scope: Owner, content: Content) -> Result<()> {
        let file = self.open(place, scope)?;
        let text = file.text.as_deref().unwrap_or_default();
        let content = content.lacking_in(text);
        file.text = Some(content.add_to(text).map_err(|cause| refusal(place, &cause))?);
        file.contents.push(content);
        Ok(())
    }

    pub fn remove(&mut self, place: &Path, scope: Owner, content: Content) -> Result<()> {
        let file = self.open(place, scope)?;
        let removed = content.remove_from(file.text.as_deref().unwrap_or_default());
        file.text = Some(removed.map_err(|cause| refusal(place, &cause))?);
        file.contents.push(content);
        Ok(())
    }

    fn open(&mut self, place: &Path, scope: Owner) -> Result<&mut File> {
        let path = paths::real(place);
        if let Owner::Project(top) = scope {
            let is_git = |inner: &Path| inner.iter().any(|part| part.eq_ignore_ascii_case(".git"));
            if path.strip_prefix(top).ok().is_none_or(is_git) {
                return Err(refusal(place, "it is a link that leads out of the project's own files"));
            }
        }
        let (node, original) = read(&path)?;
        let text = node.bytes().map(|_| original.clone());
        Ok(self.0.entry(path).or_insert(File { node, original, text, contents: Vec::new() }))
    }
}

/// Empty if the file cannot be read.
pub fn text_on_disk(place: &Path) -> String {
    read(&paths::real(place)).map(|(_, text)| text).unwrap_or_default()
}

pub fn refusal(path: &Path, cause: &str) -> Error {
    let message = format!("Cannot change {}: {cause}. Nothing was written.", path.display());
    Code::ConfigError.because(printable(&message))
}

fn read(path: &Path) -> Result<(Node, String)> {
    let node = Node::read(path).map_err(|failure| failure.into_refusal())?;
    if node.is_folder() || matches!(node, Node::Link(_)) {
        return Err(refusal(path, "it is not a file"));
    }
    let text = String::from_utf8(node.bytes().unwrap_or_default().to_vec());
    Ok((node, text.map_err(|_| refusal(path, "it is not in UTF-8"))?))
}
