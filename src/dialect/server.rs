//! A server together with its dialect: all that the layers above may ask of it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::compiler::{Compiler, Contents};
use super::plain::{Dialect, Search};
use super::python::is_about_notebook_idiom;
use super::registry::{dialect_for, import_name, syntax_of};
use super::syntax::Declaration;
use super::typescript::proxies;
use crate::client::answer::{CallNode, Diagnostic, Location, Severity, Symbol};
use crate::client::requests::commands::Command;
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::{actions, calls, format, navigate, rename, symbols};
use crate::client::{self, Action, Document, Feature, Lease, Reach, Renamable, Server};
use crate::config::caches;
use crate::config::catalogue::Diagnostics;
use crate::config::editorconfig::Layout;
use crate::config::launch::LaunchPlan;
use crate::edit::Edit;
use crate::error::{Code, Result};
use crate::fate::{Caveat, Fate, Fates};
use crate::rpc::{Log, SCRATCH};
use crate::wait::{Access, Deadline, lock};
use crate::workspace::Workspace;
use crate::workspace::text::Text;
use crate::workspace::words::word_at;

/// How many files are being diagnosed at once.
const BATCH: usize = 32;

pub struct RunningServer {
    server: Server,
    dialect: Arc<dyn Dialect>,
    /// The searches for which all that is needed is open, and the generation for which that holds.
    prepared: Mutex<(u64, HashSet<Search>)>,
}

/// One request's turn with a server that has been told of every change.
pub struct LanguageServer<'a> {
    pub(super) lease: Lease<'a>,
    pub(super) running: &'a RunningServer,
    compiler: Option<&'a dyn Compiler>,
    /// What an overlay shows at present.
    shown: RefCell<Contents>,
}

/// Text shown in place of the disk's, until this is dropped.
pub struct Overlay<'a> {
    _inner: client::Overlay<'a>,
    shown: &'a RefCell<Contents>,
}

impl RunningServer {
    pub fn start(launch: &Arc<LaunchPlan>, workspace: Arc<Workspace>, log: &Log) -> Result<RunningServer> {
        let dialect = dialect_for(launch);
        if launch.uses_cache() {
            caches::prepare(launch)?;
        }
        let mut command = launch.command(&launch.program);
        command.args(dialect.arguments(launch)?);
        if launch.config.spec.needs_later_time_stamps {
            command.env("XDG_CACHE_HOME", SCRATCH);
        }
        let server = Server::start(command, launch.clone(), workspace, dialect.clone(), log)?;
        Ok(RunningServer { server, dialect, prepared: Mutex::default() })
    }

    /// `None` if it can no longer be relied on, and another has to be started.
    pub fn lease<'a>(
        &'a self,
        compiler: Option<&'a dyn Compiler>,
        deadline: &'a Deadline,
        access: Access,
        focus: Option<&Path>,
    ) -> Result<Option<LanguageServer<'a>>> {
        let lease = Lease::take(&self.server, deadline, access, focus)?;
        Ok(lease.map(|lease| LanguageServer { lease, running: self, compiler, shown: RefCell::default() }))
    }
}

impl Deref for RunningServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl LanguageServer<'_> {
    pub fn name(&self) -> &str {
        self.running.name()
    }

    pub fn launch(&self) -> &Arc<LaunchPlan> {
        &self.running.launch
    }

    pub fn process_id(&self) -> u32 {
        self.running.process_id()
    }

    pub fn workspace(&self) -> &Workspace {
        &self.running.workspace
    }

    /// What is amiss in the project's set-up and makes answers wrong, each with its cure.
    pub fn defects(&self) -> Result<Vec<String>> {
        self.running.dialect.defects(&self.lease)
    }

    /// As `will_offer`. If the wait fails, so does whatever is asked next.
    pub fn offers(&self, feature: Feature) -> bool {
        self.lease.will_offer(feature).unwrap_or(false)
    }

    /// It allows for a server that has just started and registers its features late.
    pub fn will_offer(&self, feature: Feature) -> Result<bool> {
        self.lease.will_offer(feature)
    }

    pub fn open(&self, path: &Path) -> Result<Document> {
        self.lease.open(path)
    }

    /// The text that the server was given for a file, if it is open.
    pub fn text_of(&self, path: &Path) -> Option<Arc<Text>> {
        self.lease.text_of(path)
    }

    /// Why the answers given so far are less than certain.
    pub fn take_caveats(&self) -> Vec<Caveat> {
        self.lease.take_caveats()
    }

    /// Puts back what `take_caveats` gave, in place of those that have come up since.
    pub fn restore_caveats(&self, caveats: Vec<Caveat>) {
        self.take_caveats();
        for caveat in caveats {
            self.lease.note(caveat);
        }
    }

    /// Waits until the server can answer for the whole project.
    pub fn load_project(&self) -> Result<()> {
        client::await_ready(&self.lease, Reach::Project).map(drop)
    }

    /// Lays those of `contents` that concern this server over the disk. An absent file is shown as an
    /// empty one. Needs an exclusive turn.
    pub fn show(&self, contents: &Contents) -> Overlay<'_> {
        let own = contents.iter().filter(|(path, _)| self.launch().config.handles(path));
        let texts = own.filter_map(|(path, bytes)| {
            let text = Text::decode(bytes.as_deref().cloned().unwrap_or_default(), path).ok()?;
            Some((path.clone(), Arc::new(text)))
        });
        self.shown.replace(contents.clone());
        Overlay { _inner: client::Overlay::show(&self.lease, texts.collect()), shown: &self.shown }
    }

    /// Opens the files that a search would otherwise miss, or notes why it will miss some.
    fn prepare_search(&self, search: Search) -> Result<()> {
        let generation = self.lease.generation();
        let prepared = lock(&self.running.prepared);
        if prepared.0 == generation && prepared.1.contains(&search) {
            return Ok(());
        }
        drop(prepared);
        match self.running.dialect.prepare_search(&self.lease, &search)? {
            Some(caveat) => self.lease.note(caveat),
            None => {
                // Opening files may have closed others, which earlier searches needed.
                let generation = self.lease.generation();
                let mut prepared = lock(&self.running.prepared);
                if prepared.0 != generation {
                    *prepared = (generation, HashSet::new());
                }
                prepared.1.insert(search);
            }
        }
        Ok(())
    }

    fn prepare_search_at(&self, document: &Document, offset: usize) -> Result<()> {
        let text = document.text.as_str();
        match word_at(text, offset) {
            Some(word) => self.prepare_search(Search::Name(text[word].to_owned())),
            None => Ok(()),
        }
    }

    /// Definitions, implementations or type definitions.
    pub fn go_to(&self, feature: Feature, document: &Document, offset: usize) -> Result<Vec<Location>> {
        if feature == Feature::IMPLEMENTATION {
            self.prepare_search_at(document, offset)?;
        }
        if let Some(doubt) = self.running.dialect.doubt() {
            self.lease.note(doubt);
        }
        let mut found = navigate::go_to(&self.lease, feature, document, offset)?;
        proxies::relocate(&self.lease, &mut found);
        Ok(found)
    }

    pub fn references(
        &self,
        document: &Document,
        offset: usize,
        include_declaration: bool,
    ) -> Result<Vec<Location>> {
        self.prepare_search_at(document, offset)?;
        let mut found =
            self.running.dialect.references(&self.lease, document, offset, include_declaration)?;
        proxies::relocate(&self.lease, &mut found);
        found.retain(|at| !proxies::is_proxy(&at.path));
        Ok(found)
    }

    /// The definitions at each offset, as far as the server is sure of them.
    pub fn definitions(&self, document: &Document, offsets: &[usize]) -> Result<Vec<Vec<Location>>> {
        let mut found = self.running.dialect.definitions(&self.lease, document, offsets)?;
        for definitions in &mut found {
            proxies::relocate(&self.lease, definitions);
        }
        Ok(found)
    }

    /// The members that this one overrides or implements, and those that do so for it.
    pub fn relatives(&self, member: &Declaration) -> Result<Vec<Location>> {
        self.prepare_search(Search::Name(member.name().to_owned()))?;
        syntax_of(&member.source.path).relatives(&self.lease, member)
    }

    pub fn has_unknown_ancestors(&self, member: &Declaration) -> Result<bool> {
        syntax_of(&member.source.path).has_unknown_ancestors(&self.lease, member)
    }

    /// Markdown, or empty.
    pub fn hover(&self, document: &Document, offset: usize) -> Result<String> {
        navigate::hover(&self.lease, document, offset)
    }

    /// The direct ones.
    pub fn callers(&self, document: &Document, offset: usize) -> Result<Vec<CallNode>> {
        let prepare = |name: &str| self.prepare_search(Search::Name(name.to_owned()));
        let mut callers = calls::callers(&self.lease, document, offset, &prepare)?;
        callers.retain(|caller| !proxies::is_proxy(&caller.symbol.at.path));
        Ok(callers)
    }

    /// With their own down to `depth`, for those whose file passes `follows`.
    pub fn callees(
        &self,
        document: &Document,
        offset: usize,
        depth: usize,
        follows: &dyn Fn(&Path) -> bool,
    ) -> Result<Vec<CallNode>> {
        calls::callees(&self.lease, document, offset, depth, follows)
    }

    /// In source order, members included.
    pub fn outline(&self, document: &Document) -> Result<Vec<Symbol>> {
        self.running.dialect.outline(&self.lease, document)
    }

    /// As `outline`, with the text, for a file about which no more will be asked.
    pub fn outline_in_passing(&self, file: &Path) -> Result<(Arc<Text>, Vec<Symbol>)> {
        if self.text_of(file).is_none()
            && let Some(found) = self.running.dialect.outline_closed(&self.lease, file)
        {
            return Ok(found);
        }
        let document = self.open(file)?;
        Ok((document.text.clone(), self.outline(&document)?))
    }

    /// The symbols that the server matches with `query`, and whether it may have cut the list.
    pub fn search_symbols(&self, query: &str) -> Result<(Vec<Symbol>, Option<Caveat>)> {
        self.prepare_search(Search::Part(query.to_lowercase()))?;
        symbols::search(&self.lease, query)
    }

    pub fn prepare_rename(&self, document: &Document, offset: usize) -> Result<Renamable> {
        rename::prepare_rename(&self.lease, document, offset)
    }

    /// Renames the symbol itself, even where the server would only give it a local alias.
    pub fn rename(&self, document: &Document, offset: usize, old: &str, new: &str) -> Result<Edit> {
        self.prepare_search(Search::Name(old.to_owned()))?;
        let mut edit = self.running.dialect.rename(&self.lease, document, offset, old, new)?;
        proxies::relocate_edits(&self.lease, &mut edit);
        rename::ensure_replaces_old_name(&self.lease, &edit, old, new)?;
        Ok(edit)
    }

    /// The move itself, after the edits that keep imports working.
    pub fn move_file(&self, from: &Path, to: &Path) -> Result<Edit> {
        self.prepare_search(Search::Name(import_name(from)))?;
        rename::move_file(&self.lease, from, to)
    }

    /// `range` is `None` for the whole file. `diagnostics` are this server's own for the file.
    pub fn code_actions(
        &self,
        document: &Document,
        range: Option<Range<usize>>,
        kind: Option<&str>,
        diagnostics: &[Diagnostic],
    ) -> Result<Vec<Action>> {
        actions::code_actions(&self.lease, document, range, kind, diagnostics)
    }

    /// The edit of the action that `find` picks, and the command that is to follow it.
    pub fn resolve_action(&self, find: impl Fn() -> Result<Action>) -> Result<(Edit, Option<Command>)> {
        actions::resolve_action(&self.lease, find)
    }

    /// Runs a command, and returns the edit that it asks for. Needs an exclusive turn.
    pub fn edit_of_command(&self, command: &Command) -> Result<Edit> {
        self.running.dialect.edit_of_command(&self.lease, command)
    }

    pub fn format(&self, document: &Document, layout: &Layout) -> Result<Edit> {
        format::format(&self.lease, document, layout)
    }

    /// False where diagnostics take a compiler's run or a wait for silence.
    pub fn answers_diagnostics_on_request(&self) -> bool {
        self.compiler.is_none() && self.launch().config.spec.diagnostics == Diagnostics::Pull
    }

    /// Whether the diagnostics given so far hold until a followed file changes.
    /// Fails if its project is broken.
    pub fn diagnostics_hold(&self) -> Result<bool> {
        client::ensure_loaded(&self.lease)?;
        Ok(self.compiler.is_none() && diagnostics::are_lasting(&self.lease))
    }

    pub fn diagnoses_files_alone(&self) -> bool {
        let spec = self.launch().config.spec;
        spec.single_file || spec.linter
    }

    /// Splits files into those that the project's own checker would check, and the fates of the rest.
    pub fn select<T>(&self, mut files: Vec<PathBuf>) -> Result<(Vec<PathBuf>, Fates<T>)> {
        let left_out = self.running.dialect.left_out(&self.lease, &files)?;
        let gone: HashSet<_> = left_out.iter().map(|(file, _)| file).collect();
        files.retain(|file| !gone.contains(file));
        Ok((files, left_out.into_iter().filter_map(|(file, fate)| Some((file, fate.unchecked()?))).collect()))
    }

    /// Each file's diagnostics that are at least as severe as `mildest`. A file that cannot be checked
    /// costs no other, and running out of time costs only those that were not reached.
    pub fn check(&self, files: &[PathBuf], mildest: Severity) -> Result<Fates<Vec<Diagnostic>>> {
        if let Some(compiler) = self.compiler {
            let (fates, caveats) =
                compiler.check(files, &self.shown.borrow(), mildest, self.lease.deadline)?;
            for caveat in caveats {
                self.lease.note(caveat);
            }
            return Ok(fates);
        }
        let mut fates = self.check_in_batches(files, mildest)?;
        for (_, fate) in &mut fates {
            if let Fate::Checked(found) = fate {
                found.retain(|each| each.severity <= mildest && !is_about_notebook_idiom(each));
            }
        }
        Ok(fates)
    }

    fn check_in_batches(&self, files: &[PathBuf], mildest: Severity) -> Result<Fates<Vec<Diagnostic>>> {
        let (mut fates, mut due) = (Vec::new(), Vec::new());
        for file in files {
            match diagnostics::recall(&self.lease, file, mildest)? {
                Some(found) => fates.push((file.clone(), Fate::Checked(found))),
                None => due.push(file.clone()),
            }
        }
        for (number, batch) in due.chunks(BATCH).enumerate() {
            let done = number * BATCH;
            if due.len() > BATCH {
                self.lease.deadline.report(format_args!(
                    "{}: checked {done} of {} files",
                    self.name(),
                    due.len()
                ));
            }
            match diagnostics::remembering(&self.lease, mildest, || {
                self.check_batch(batch, files.len() == 1, mildest)
            }) {
                Ok(checked) => fates.extend(checked),
                Err(cause) if cause.code == Code::Timeout && !fates.is_empty() => {
                    fates.extend(due[done..].iter().map(|file| (file.clone(), Fate::Failed(cause.clone()))));
                    break;
                }
                Err(cause) => return Err(cause),
            }
        }
        Ok(fates)
    }

    /// A file that is asked about `alone` is opened, since more questions about it are likely to follow.
    fn check_batch(
        &self,
        files: &[PathBuf],
        alone: bool,
        mildest: Severity,
    ) -> Result<Fates<Vec<Diagnostic>>> {
        let dialect = &self.running.dialect;
        let closed = if alone { vec![false] } else { dialect.may_stay_closed(&self.lease, files)? };
        let (mut fates, mut subjects) = (Vec::new(), Vec::new());
        for (file, may_stay_closed) in files.iter().zip(closed) {
            match if may_stay_closed {
                Subject::on_disk(&self.lease, file)
            } else {
                Subject::open(&self.lease, file)
            } {
                Ok(subject) => subjects.push(subject),
                Err(cause) => fates.push((file.clone(), Fate::Failed(cause))),
            }
        }
        let diagnosed = dialect.diagnose(&self.lease, &subjects, mildest)?;
        fates.extend(subjects.iter().map(|subject| subject.path.to_path_buf()).zip(diagnosed));
        Ok(fates)
    }

    /// As `check`, where one file's failure spoils the whole.
    pub fn diagnose(&self, files: &[PathBuf], mildest: Severity) -> Result<Vec<Diagnostic>> {
        let mut all = Vec::new();
        for (_, fate) in self.check(files, mildest)? {
            match fate {
                Fate::Checked(found) => all.extend(found),
                Fate::Excluded(_) => {}
                Fate::Failed(cause) => return Err(cause),
            }
        }
        Ok(all)
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        self.shown.borrow_mut().clear();
    }
}
