//! How `#include` lines follow a move.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::syntax::C;
use crate::dialect::moving::{Findings, Moving, Relocation, Verdict, path_from};
use crate::dialect::syntax::{Import, Source, Syntax, Word};
use crate::error::Result;
use crate::workspace::paths::normalized;

/// The workspace's files, by their names.
type Namesakes<'a> = HashMap<&'a OsStr, Vec<&'a Path>>;

impl Moving for C {
    fn update(&self, relocation: &Relocation, findings: &mut Findings) -> Result<()> {
        let files = relocation.workspace.sources(|_| true);
        let mut namesakes = Namesakes::new();
        for file in &files {
            namesakes.entry(file.file_name().unwrap_or_default()).or_default().push(file);
        }
        // Assembly, grammars and cgo include headers too.
        for source in relocation.sources.iter().filter(|source| !source.is_document()) {
            for include in C.read_imports(source) {
                update_include(relocation, source, &include, &namesakes, findings);
            }
        }
        Ok(())
    }

    fn is_anchored(&self, path: Word) -> bool {
        path.line().starts_with("#include \"") && path.source.as_str()[..path.start].ends_with('"')
    }

    fn products(&self) -> &'static [&'static str] {
        &["o", "obj", "lo"]
    }
}

fn update_include(
    relocation: &Relocation,
    source: &Arc<Source>,
    include: &Import,
    namesakes: &Namesakes,
    findings: &mut Findings,
) {
    let (text, range) = (source.as_str(), &include.module);
    if range.is_empty() || !text[range.end..].starts_with(['"', '>']) {
        return;
    }
    let written = &text[range.clone()];
    let is_quoted = text[..range.start].ends_with('"');
    let whole = range.start - 1..range.end + 1;
    let folder = relocation.folder_after(&source.path);
    let beside = normalized(&source.path.with_file_name(written));
    if is_quoted && beside.is_file() {
        let target = relocation.destination(&beside);
        let is_right = normalized(&folder.join(written)) == target;
        let new = if is_right { written.to_owned() } else { path_from(&folder, &target) };
        return findings.replace(source, range.clone(), new);
    }

    // It is found through the search path, or is not the project's.
    let named = namesakes.get(Path::new(written).file_name().unwrap_or_default());
    let candidates: Vec<_> = named.into_iter().flatten().filter(|file| file.ends_with(written)).collect();
    let Some(header) = candidates.iter().find(|file| relocation.moves(file)) else {
        return findings.replace(source, range.clone(), written);
    };
    let searched: PathBuf =
        header.ancestors().nth(Path::new(written).iter().count()).unwrap_or(header).into();
    let target = relocation.destination(header);
    let new = match target.strip_prefix(relocation.destination(&searched)) {
        Ok(inner) if is_quoted => format!("\"{}\"", inner.display()),
        Ok(inner) => format!("<{}>", inner.display()),
        Err(_) => format!("\"{}\"", path_from(&folder, &target)),
    };
    let may_be_the_systems = !is_quoted && !written.contains('/') && !searched.ends_with("include");
    let is_plain = candidates.len() == 1 && !may_be_the_systems;
    findings.add(source, whole, if is_plain { Verdict::Becomes(new) } else { Verdict::MayBecome(new) });
}
