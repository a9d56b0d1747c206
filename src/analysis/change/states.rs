//! Diagnosing files in a state that is not the disk's.
//!
//! What must hold: the result is what the servers would say if that state were on disk. A running server
//! is shown other texts for its own files, and a compiler any state. But a server cannot be shown a
//! manifest, nor that an imported file is absent. For those the state is written to a scratch copy.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs;
use super::links::Links;
use super::revision::text_in;
use super::ties::Ties;
use crate::analysis::check::check_share;
use crate::client::Feature;
use crate::client::answer::{Diagnostic, Severity};
use crate::config::launch::LaunchPlan;
use crate::dialect::syntax::Source;
use crate::dialect::{Contents, LanguageServer, ambient, broken_imports, is_plain_script};
use crate::error::Result;
use crate::fate::{Caveat, Fate, Fates};
use crate::session::coverage::Coverage;
use crate::session::{Examination, Job, WorkspaceCopy, WorkspaceSession};
use crate::workspace::paths::is_alias;

/// How closely to look.
#[derive(Clone)]
pub struct Scrutiny {
    pub mildest: Severity,
    /// These are checked even if their project would leave them out.
    pub wanted: HashSet<PathBuf>,
    /// Those of `wanted` that have failed if their server does leave them out.
    pub named: HashSet<PathBuf>,
    /// Also find broken imports where the compiler looks for none.
    pub with_imports: bool,
}

#[derive(Default)]
pub struct Diagnosed {
    /// For each file that some server checked.
    pub found: BTreeMap<PathBuf, Vec<Diagnostic>>,
    /// How many files each server checked, by its name and root.
    pub counts: BTreeMap<(String, PathBuf), usize>,
    pub coverage: Coverage,
}

impl Diagnosed {
    pub fn absorb(&mut self, other: Diagnosed) {
        self.found.extend(other.found);
        for (server, count) in other.counts {
            *self.counts.entry(server).or_default() += count;
        }
        self.coverage.absorb(other.coverage);
    }
}

/// Diagnoses `files` as they would be with `contents` laid over the workspace.
pub fn diagnose(
    job: &Job,
    session: &WorkspaceSession,
    files: Vec<PathBuf>,
    contents: &Contents,
    scrutiny: &Scrutiny,
) -> Result<Diagnosed> {
    if contents.is_empty() || files.is_empty() {
        return Ok(show(job, files, contents, scrutiny));
    }
    let unshowable = unshowable(session, contents)?;
    let mut verdicts = HashMap::new();
    let mut is_blind = |launch: &Arc<LaunchPlan>| {
        let verdict = verdicts.entry((launch.name().to_owned(), launch.root.clone()));
        *verdict.or_insert_with(|| needs_a_copy(session, launch, contents, &unshowable))
    };
    let (to_copy, to_show): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|file| session.route(file).is_ok_and(|route| route.servers.iter().any(&mut is_blind)));
    let mut diagnosed = show(job, to_show, contents, scrutiny);
    if !to_copy.is_empty() {
        diagnosed.absorb(in_a_copy(job, session, &to_copy, contents, scrutiny)?);
    }
    Ok(diagnosed)
}

/// The files whose difference from the disk no server can be shown, and the files that read them.
fn unshowable(session: &WorkspaceSession, contents: &Contents) -> Result<Vec<PathBuf>> {
    let config = session.config()?;
    let files: Vec<_> = contents.keys().cloned().collect();
    let mut found: Vec<_> = inputs::readers(session, &files)?.into_values().flatten().collect();
    let (code, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| inputs::is_code(&config, file));
    found.extend(others);
    found.retain(|file| inputs::is_code(&config, file) || inputs::is_any_setting(&config, file));
    let links = Links::of(&session.workspace);
    found.extend(contents.keys().filter(|file| !file.is_file() || is_alias(file)).cloned());
    found.extend(code.iter().flat_map(|file| links.aliases_of(file)));

    // An absent file is shown as an empty one, which is the same unless something imports it or it
    // marks a package.
    let mut absent: Vec<_> = code.into_iter().filter(|file| contents[file].is_none()).collect();
    while let Some(first) = absent.first() {
        let (ties, first) = (Ties::of(session, first), first.clone());
        let own: Vec<_> = absent.extract_if(.., |file| *file == first || ties.family.holds(file)).collect();
        let is_present = |file: &Path| contents.get(file).is_none_or(Option::is_some);
        if own.iter().any(|file| ambient::marks_a_package(file))
            || ties.graph.imports_any(&own, contents)
            || !ties.importers_through(&own, is_present).is_empty()
        {
            found.extend(own);
        }
    }
    Ok(found)
}

fn needs_a_copy(
    session: &WorkspaceSession,
    launch: &Arc<LaunchPlan>,
    contents: &Contents,
    unshowable: &[PathBuf],
) -> bool {
    if session.has_compiler(launch) {
        return false;
    }
    let server = &launch.config;
    let is_blind_to = |file: &PathBuf| {
        server.handles(file) || server.is_of_its_family(file) || inputs::is_setting(server.spec, file)
    };
    contents.keys().any(|file| server.reads_from_disk(file)) || unshowable.iter().any(is_blind_to)
}

fn show(job: &Job, files: Vec<PathBuf>, contents: &Contents, scrutiny: &Scrutiny) -> Diagnosed {
    let work = |server: &LanguageServer, share: &[PathBuf]| {
        let _overlay = server.show(contents);
        let mut fates = check_share(server, share, &scrutiny.wanted, scrutiny.mildest)?;
        if scrutiny.with_imports && !server.diagnoses_files_alone() {
            add_broken_imports(server, contents, &mut fates)?;
        }
        Ok(fates)
    };
    let examination = Examination { contents, mildest: scrutiny.mildest, named: &scrutiny.named };
    let (shares, coverage) = job.fan_out_diagnoses(files, |_| true, examination, work).into_parts();
    let mut diagnosed = Diagnosed { coverage, ..Diagnosed::default() };
    for share in shares.into_iter().filter(|share| !share.checked.is_empty()) {
        let server = (share.launch.name().to_owned(), share.launch.root.clone());
        *diagnosed.counts.entry(server).or_default() += share.checked.len();
        for (file, found) in share.checked {
            diagnosed.found.entry(file).or_default().extend(found);
        }
    }
    for found in diagnosed.found.values_mut() {
        Diagnostic::sort(found);
    }
    diagnosed
}

fn add_broken_imports(
    server: &LanguageServer,
    contents: &Contents,
    fates: &mut Fates<Vec<Diagnostic>>,
) -> Result<()> {
    for (file, fate) in fates {
        let Fate::Checked(found) = fate else { continue };
        if !is_plain_script(file) || !server.offers(Feature::DEFINITION) {
            continue;
        }
        let document = server.open(file)?;
        let source = Source::of(&document);
        let definitions = |offsets: &[usize]| server.definitions(&document, offsets);
        let mut broken = broken_imports(&source, definitions, |module| text_in(contents, module))?;
        let errors = found.iter().filter(|each| each.severity == Severity::Error);
        let faulty_lines: HashSet<_> = errors.map(|each| each.at.line).collect();
        broken.retain(|each| !faulty_lines.contains(&each.at.line));
        found.extend(broken);
    }
    Ok(())
}

fn in_a_copy(
    job: &Job,
    session: &WorkspaceSession,
    files: &[PathBuf],
    contents: &Contents,
    scrutiny: &Scrutiny,
) -> Result<Diagnosed> {
    let copy = WorkspaceCopy::make(job, session, contents, files, false)?;
    let in_copy = |files: &HashSet<PathBuf>| files.iter().map(|file| copy.path_of(file)).collect();
    let scrutiny =
        Scrutiny { wanted: in_copy(&scrutiny.wanted), named: in_copy(&scrutiny.named), ..*scrutiny };
    let files = files.iter().map(|file| copy.path_of(file)).collect();
    let there = show(&copy.job(job), files, &Contents::new(), &scrutiny);

    let mut diagnosed = Diagnosed::default();
    for (file, mut found) in there.found {
        for each in &mut found {
            copy.bring_back(each);
        }
        diagnosed.found.insert(copy.original_of(&file), found);
    }
    for ((server, root), count) in there.counts {
        diagnosed.counts.insert((server, copy.original_of(&root)), count);
    }
    for (file, fate) in there.coverage.files() {
        let fate = match fate {
            Fate::Failed(cause) => Fate::Failed(cause.code.because(copy.translate(&cause.message))),
            other => other.clone(),
        };
        diagnosed.coverage.record(copy.original_of(file), fate);
    }
    for caveat in there.coverage.caveats() {
        diagnosed.coverage.note(Caveat { reason: copy.translate(&caveat.reason), ..caveat.clone() });
    }
    Ok(diagnosed)
}
