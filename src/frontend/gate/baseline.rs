//! The diagnostics that a project has accepted for now.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::{Code, Result, fail};
use crate::tools::common::data::{Diagnostic, Fingerprint, Pairing};
use crate::workspace::text::{Text, read_bytes};
use crate::workspace::{paths, store};

const VERSION: u64 = 1;
const MAX_BYTES: u64 = 256 << 20;

pub struct Baseline {
    path: PathBuf,
    workspace: PathBuf,
    entries: Vec<Fingerprint>,
}

#[derive(Deserialize)]
struct Stored<'a> {
    version: u64,
    #[serde(borrow)]
    diagnostics: Option<&'a RawValue>,
}

/// A diagnostic as every checkout of the project would give it.
pub fn portable(diagnostic: &Diagnostic, workspace: &Path) -> Fingerprint {
    let plain = Fingerprint::of(diagnostic);
    let mut message = plain.message;
    for (folder, short) in [(Some(workspace.to_owned()), "."), (std::env::home_dir(), "~")] {
        if let Some(folder) = folder
            && folder.parent().is_some()
        {
            message =
                message.replace(&paths::to_uri(&folder), short).replace(&*folder.to_string_lossy(), short);
        }
    }
    let path = paths::relative(&diagnostic.at.path, workspace).to_string_lossy().into_owned();
    Fingerprint { path, message, ..plain }
}

/// A message's first line, with only the last part of each absolute path. The rest may tell of one machine.
fn gist(message: &str) -> String {
    let pieces = message.lines().next().unwrap_or_default().split_inclusive([' ', '"', '\'', '`', '(']);
    let name = |piece: &'_ str| -> String {
        let is_absolute = ["/", "~/", "file://"].iter().any(|start| piece.starts_with(start));
        if is_absolute { piece.rsplit('/').next().unwrap_or(piece) } else { piece }.to_owned()
    };
    pieces.map(name).collect()
}

impl Baseline {
    pub fn read(path: &Path, workspace: &Path) -> Result<Baseline> {
        let text = read_bytes(path, MAX_BYTES)
            .and_then(|bytes| Text::decode(bytes, path))
            .map_err(|error| error.after("Cannot read the baseline: "))?;
        let malformed = |cause| {
            Code::ConfigError
                .because(format!("{} is not a baseline written by --write-baseline: {cause}", path.display()))
        };
        let stored: Stored = serde_json::from_str(text.as_str()).map_err(malformed)?;
        if stored.version != VERSION {
            fail!(
                ConfigError,
                "{} is a baseline of version {}, and this lspipe reads version {VERSION}. Upgrade lspipe.",
                path.display(),
                stored.version
            );
        }
        let entries =
            serde_json::from_str(stored.diagnostics.unwrap_or(RawValue::NULL).get()).map_err(malformed)?;
        Ok(Baseline { path: path.to_owned(), workspace: workspace.to_owned(), entries })
    }

    /// Refuses a file that holds anything else, so that a slip of the hand loses nothing.
    pub fn open_to_write(path: &Path, workspace: &Path) -> Result<Baseline> {
        if path.metadata().is_ok_and(|existing| existing.len() > 0 || !existing.is_file()) {
            return Baseline::read(path, workspace).map_err(|error| {
                error.code.because(format!(
                    "{error}\nIt was not overwritten. Delete it first, or name another file."
                ))
            });
        }
        Ok(Baseline { path: path.to_owned(), workspace: workspace.to_owned(), entries: Vec::new() })
    }

    pub fn keep_only_new(&self, diagnostics: &mut Vec<Diagnostic>) {
        let now: Vec<_> = diagnostics.iter().map(|each| portable(each, &self.workspace)).collect();
        let mut pairing = Pairing::new(&self.entries, &now);
        pairing.pair_off(&|each| Some([each.path.clone(), gist(&each.message), each.text.clone()]));
        // A file that is gone may have become one that the baseline does not know.
        let mut staying: HashSet<_> = self.entries.iter().map(|entry| &entry.path).collect();
        staying.retain(|path| self.workspace.join(path).exists());
        pairing.pair_off(&|each| {
            if staying.contains(&each.path) {
                None
            } else {
                Some([String::new(), gist(&each.message), each.text.clone()])
            }
        });
        let mut new = pairing.new.into_iter();
        diagnostics.retain(|_| new.next() == Some(true));
    }

    /// Replaces the entries of the files that were `covered`, and keeps the others.
    pub fn write(mut self, diagnostics: &[Diagnostic], covered: impl Fn(&Path) -> bool) -> Result<()> {
        self.entries.retain(|entry| !covered(&paths::real(&self.workspace.join(&entry.path))));
        self.entries.extend(diagnostics.iter().map(|each| portable(each, &self.workspace)));
        self.entries.sort_unstable();
        // One entry a line, so that a diff shows just what came and went.
        let lines: Vec<_> = self
            .entries
            .iter()
            .map(|entry| format!("\n    {}", serde_json::to_string(entry).unwrap_or_default()))
            .collect();
        let text =
            format!("{{\n  \"version\": {VERSION},\n  \"diagnostics\": [{}\n  ]\n}}\n", lines.join(","));
        let written = std::fs::create_dir_all(self.path.parent().unwrap_or(&self.path))
            .and_then(|()| store::replace(&self.path, text.as_bytes(), 0o666));
        written.map_err(|cause| {
            Code::ConfigError.because(format!("Cannot write the baseline {}: {cause}", self.path.display()))
        })
    }
}
