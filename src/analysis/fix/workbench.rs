//! The texts as mended so far, and the errors that they still have beyond HEAD's.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::change::cause::{self, Cause};
use crate::analysis::change::comparison::Comparison;
use crate::analysis::change::reach::affected;
use crate::analysis::change::revision::{self, Revisions, changed_tokens, decode, text_in};
use crate::analysis::change::states::{self, Diagnosed, Scrutiny};
use crate::client::answer::{Diagnostic, Severity};
use crate::dialect::Contents;
use crate::edit::Draft;
use crate::error::Result;
use crate::session::coverage::Coverage;
use crate::session::history::Rename;
use crate::session::{Job, WorkspaceSession};
use crate::wait::lock;
use crate::workspace::text::Text;
use crate::workspace::versions::Versions;

pub struct Workbench<'a> {
    pub job: &'a Job<'a>,
    pub session: &'a WorkspaceSession,
    /// From HEAD to the disk.
    pub revisions: Revisions,
    pub causes: Vec<Cause>,
    pub comparison: Comparison,
    /// Laid over the disk.
    pub mended: Contents,
    pub errors: Vec<Diagnostic>,
    /// Of the latest diagnosis of each file. What errors had hidden is seen once they are mended.
    pub coverage: Coverage,
    /// The texts that the cures began with, so that a save in the meantime is not overwritten.
    on_disk: BTreeMap<PathBuf, Arc<Text>>,
    scope: Vec<PathBuf>,
    scrutiny: Scrutiny,
}

impl<'a> Workbench<'a> {
    pub fn open(job: &'a Job, session: &'a WorkspaceSession, scope: Vec<PathBuf>) -> Result<Workbench<'a>> {
        let versions = Versions::open(&session.workspace.root)?;
        let committed = revision::as_committed(session, &versions, &versions.head_or_nothing())?;
        let revisions = revision::between(&committed, &Contents::new());
        let mut files = affected(session, &revisions)?;
        files.retain(|file| scope.iter().any(|path| file.starts_with(path)));
        let scrutiny = Scrutiny {
            mildest: Severity::Error,
            wanted: revisions.keys().cloned().collect(),
            named: HashSet::new(),
            with_imports: true,
        };
        let now = states::diagnose(job, session, files, &Contents::new(), &scrutiny)?;

        let origins = revision::origins(&revisions);
        let mut causes =
            cause::find(job, &revisions, &origins, &Vec::from_iter(now.found.values().flatten()));
        causes.extend(remembered(job, session));
        let comparison = Comparison::new(committed, origins, cause::renamed(&causes));
        let mut bench = Workbench {
            job,
            session,
            revisions,
            causes,
            comparison,
            mended: Contents::new(),
            errors: Vec::new(),
            coverage: Coverage::default(),
            on_disk: Default::default(),
            scope,
            scrutiny,
        };
        bench.errors = bench.new_errors(now)?;
        Ok(bench)
    }

    pub fn text(&self, file: &Path) -> Option<Arc<Text>> {
        text_in(&self.mended, file)
    }

    /// Applies a draft that was made for the mended texts. Only faulty and edited files are diagnosed again,
    /// since the trial refuses an error in any other.
    pub fn adopt(&mut self, draft: &Draft) -> Result<()> {
        for (path, file) in draft.files() {
            self.on_disk.entry(path.to_owned()).or_insert_with(|| file.text.clone());
        }
        let mut contents = self.mended.clone();
        contents.extend(applied(draft));
        let faulty = self.errors.iter().map(|each| each.at.path.to_path_buf());
        let files: BTreeSet<_> = faulty.chain(contents.keys().cloned()).collect();
        let now = states::diagnose(self.job, self.session, Vec::from_iter(files), &contents, &self.scrutiny)?;
        self.errors = self.new_errors(now)?;
        self.mended = contents;
        Ok(())
    }

    /// As `adopt`, unless that leaves no fewer errors or brings another. Returns whether it was adopted.
    pub fn adopt_if_better(&mut self, draft: &Draft) -> Result<bool> {
        let (texts, errors, coverage) = (self.mended.clone(), self.errors.clone(), self.coverage.clone());
        self.adopt(draft)?;
        let is_known = |error: &Diagnostic| {
            errors.iter().any(|known| known.at.path == error.at.path && known.message == error.message)
        };
        let is_better = self.errors.len() < errors.len() && self.errors.iter().all(is_known);
        if !is_better {
            (self.mended, self.errors, self.coverage) = (texts, errors, coverage);
        }
        Ok(is_better)
    }

    fn new_errors(&mut self, mut now: Diagnosed) -> Result<Vec<Diagnostic>> {
        let job = self.job;
        now.coverage.excuse(|file, cause| job.stray_reason(file, cause));
        let mut causes = now.coverage.failures().into_iter().map(|(cause, _)| cause);
        if let Some(cause) = causes.find(|cause| cause.is_interruption()) {
            return Err(cause.clone());
        }
        for (file, fate) in self.coverage.files().filter(|(file, _)| !now.found.contains_key(*file)) {
            now.coverage.record(file.to_owned(), fate.clone());
        }
        for caveat in self.coverage.caveats().iter().filter(|caveat| !caveat.behind_errors) {
            now.coverage.note(caveat.clone());
        }
        self.coverage = now.coverage;
        now.found
            .retain(|file, found| !found.is_empty() && self.scope.iter().any(|path| file.starts_with(path)));
        self.beyond_head(now.found.into_values().flatten().collect())
    }

    /// Those of `errors` that HEAD lacks. Each file that has any must have all its errors among them.
    pub fn beyond_head(&mut self, errors: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for error in errors {
            by_file.entry(error.at.path.to_path_buf()).or_default().push(error);
        }
        let unfinished = self.comparison.learn(self.job, self.session, by_file.keys(), &self.scrutiny)?;
        match unfinished.into_iter().next() {
            Some((_, cause)) => Err(cause),
            None => Ok(self.comparison.added(by_file)),
        }
    }

    /// From the disk to the mended texts.
    pub fn draft(&self) -> Result<Draft> {
        let mut draft = Draft::default();
        for (path, old) in &self.on_disk {
            let Some(new) = self.mended.get(path).and_then(|version| decode(version, path)) else { continue };
            rewrite(&mut draft, path, old, &new)?;
        }
        Ok(draft)
    }
}

/// Adds to a draft what turns a file's `old` text into the `new` one.
pub fn rewrite(draft: &mut Draft, path: &Path, old: &Arc<Text>, new: &Text) -> Result<()> {
    for hunk in changed_tokens(old.as_str(), new.as_str()) {
        draft.replace(path, old, hunk.old, &new.as_str()[hunk.new])?;
    }
    Ok(())
}

/// The files that a draft edits, as they will be.
pub fn applied(draft: &Draft) -> Contents {
    let mut contents = Contents::new();
    for (path, file) in draft.files() {
        let replacements: Vec<_> = file.replacements().map(|(range, new)| (range, new.into())).collect();
        contents.insert(path.to_owned(), Some(Arc::new(file.text.splice(&replacements))));
    }
    contents
}

/// What looks have noticed and still holds. It may concern a name or a file that HEAD never had.
fn remembered(job: &Job, session: &WorkspaceSession) -> Vec<Cause> {
    let history = lock(&session.history);
    let (renames, origins) = (history.renames.clone(), history.origins.clone());
    drop(history);
    let holds = |(to, from): &(PathBuf, PathBuf)| to.is_file() && !from.exists();
    let mut causes: Vec<_> =
        origins.into_iter().filter(holds).map(|(to, from)| Cause::Moved { from, to }).collect();
    for Rename { file, old, new } in renames.into_iter().filter(|rename| rename.file.is_file()) {
        let outline = cause::outline_of(job, &file);
        let named = |name: &str| outline.iter().find(|symbol| symbol.bare_name() == name);
        if let (Some(symbol), None) = (named(&new), named(&old)) {
            causes.push(Cause::Renamed { old, new, at: symbol.at.clone(), leaves_overloads: false });
        }
    }
    causes
}
