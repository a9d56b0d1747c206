//! TypeScript's servers: the native one, and those that wrap tsserver.
//!
//! Both load a project only while one of its files is open, and see a file of no project only while
//! that file is open. With a broken `tsconfig.json` they fall back on defaults without failing.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::projects::{Project, Projects, configs_above};
use super::{components, imports, inputs, navtree, packages, refactor, rename, sveltekit, tsserver, vue};
use crate::client::answer::{Diagnostic, Location, Severity, Symbol};
use crate::client::requests::commands::{self, Command};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::{navigate, symbols};
use crate::client::{Document, Lease, SyncRules};
use crate::config::launch::LaunchPlan;
use crate::config::marker::upwards;
use crate::dialect::outside::OutsideInputs;
use crate::dialect::plain::{Dialect, Search};
use crate::dialect::syntax::Source;
use crate::edit::{Edit, Step};
use crate::error::{Error, Result};
use crate::fate::{Caveat, Fate, Fates};
use crate::wait::lock;
use crate::workspace::Workspace;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;

const NO_INPUTS: u64 = 18003;
const OLDER_COMPILER: &str = " The project's own TypeScript is older than this server. To use that one, \
    install typescript-language-server and put `\"tsc\": {\"disabled\": true}` in lspipe's config.";

fn is_vue(file: &Path) -> bool {
    file.extension().is_some_and(|own| own == "vue")
}

pub struct TypeScript {
    launch: Arc<LaunchPlan>,
    wraps_tsserver: bool,
    projects: Projects,
    /// The files that were in no project when it was last asked.
    loose: Mutex<HashSet<PathBuf>>,
    outside: OutsideInputs,
    /// The changed files to which Svelte's plugin adds types.
    changed_routes: Mutex<BTreeSet<PathBuf>>,
}

impl TypeScript {
    pub fn native(launch: &Arc<LaunchPlan>) -> TypeScript {
        TypeScript::new(launch, false)
    }

    pub fn through_tsserver(launch: &Arc<LaunchPlan>) -> TypeScript {
        TypeScript::new(launch, true)
    }

    fn new(launch: &Arc<LaunchPlan>, wraps_tsserver: bool) -> TypeScript {
        TypeScript {
            launch: launch.clone(),
            wraps_tsserver,
            projects: Projects::new(wraps_tsserver),
            loose: Mutex::default(),
            outside: OutsideInputs::default(),
            changed_routes: Mutex::default(),
        }
    }

    fn projects_of(&self, lease: &Lease, files: &[PathBuf]) -> Result<Vec<Project>> {
        let projects = self.projects.of(lease, files)?;
        let mut loose = lock(&self.loose);
        for (file, project) in files.iter().zip(&projects) {
            match project {
                Some(_) => loose.remove(file),
                None => loose.insert(file.clone()),
            };
        }
        Ok(projects)
    }

    fn passes_over_own_compiler(&self) -> bool {
        let has_older = |folder: &Path| folder.join("node_modules/typescript/lib/tsserver.js").exists();
        !self.wraps_tsserver && upwards(&self.launch.root, &self.launch.workspace).any(has_older)
    }

    fn reads_vue(&self) -> bool {
        components::plugin_reads(&self.launch, "vue")
    }

    fn reads_svelte(&self) -> bool {
        components::plugin_reads(&self.launch, "svelte")
    }

    /// Svelte's plugin keeps the text of a route, for all that import it, until asked about that route.
    fn refresh_routes(&self, lease: &Lease) -> Result<()> {
        let changed = lock(&self.changed_routes).clone();
        for file in changed {
            tsserver::parse(lease, &file)?;
            lock(&self.changed_routes).remove(&file);
        }
        Ok(())
    }

    fn is_read_only_when_open(&self, file: &Path) -> bool {
        self.wraps_tsserver && tsserver::is_too_large_to_read(file)
    }

    /// Why a project's results are not the compiler's, if so. A lesser problem is noted.
    fn failure_of(&self, lease: &Lease, config: &Arc<Path>) -> Result<Option<Error>> {
        for problem in self.projects.problems(lease, config)?.iter().filter(|each| bears_on_checking(each)) {
            // It counts a project's inputs before a plugin has added the components.
            if problem.code == NO_INPUTS && self.reads_vue() {
                continue;
            }
            let advice = if self.passes_over_own_compiler() { OLDER_COMPILER } else { "" };
            let cause = format!("{}:{}: {}{advice}", config.display(), problem.at.line, problem.message);
            // Options that are deprecated or removed, and missing type packages. The project still loads.
            if !matches!(problem.code.as_u64(), Some(5101..=5111 | 2688)) {
                return Ok(Some(lease.not_loaded(&cause)));
            }
            lease.note(Caveat::partial(format!(
                "Results may differ from the compiler's until this is fixed: {cause}"
            )));
        }
        Ok(None)
    }
}

/// Whether a config's problem is an error even for `tsc --noEmit`. The others are about where output goes.
fn bears_on_checking(problem: &Diagnostic) -> bool {
    problem.severity == Severity::Error
        && !matches!(problem.code.as_u64(), Some(5009 | 5011 | 5055 | 5056 | 5096))
}

impl SyncRules for TypeScript {
    fn file_changed(&self, path: &Path, change: Change) {
        let is_source = self.launch.config.handles(path);
        let may_be_config = path.extension().is_none_or(|own| own == "json" || own == "jsonc");
        if is_source && change == Change::Changed {
            self.projects.note_edit();
        } else if is_source || may_be_config {
            self.projects.forget();
        }
        if !self.wraps_tsserver {
            self.outside.note_change(path);
        }
        if is_source && self.reads_svelte() && sveltekit::has_implied_types(path) {
            lock(&self.changed_routes).insert(path.to_owned());
        }
    }

    /// tsserver counts such a file as open by itself only if no other open file imports it at that time.
    fn leans_on_open_files(&self, path: &Path) -> bool {
        self.wraps_tsserver
            && (lock(&self.loose).contains(path)
                || configs_above(path, &self.launch.workspace).next().is_none())
    }

    fn drops_import(&self, path: &Path, old: &str, new: &str) -> bool {
        let modules = |text: &str| {
            let imports = imports::read(&Source::of_text(path, text.to_owned()));
            imports.into_iter().map(|import| text[import.module].to_owned()).collect::<HashSet<_>>()
        };
        !modules(old).is_subset(&modules(new))
    }

    /// tsserver asks to watch each file that it reads.
    fn follow_inputs(&self, workspace: &Workspace, since: SystemTime) {
        if self.wraps_tsserver {
            return;
        }
        let root = &self.launch.root;
        let named_by = |file: &Path, text: &str, above: &[PathBuf]| inputs::named_by(root, file, text, above);
        self.outside.follow(&self.launch, workspace, since, || inputs::configured(root, workspace), named_by);
    }
}

impl Dialect for TypeScript {
    fn prepare_search(&self, lease: &Lease, search: &Search) -> Result<Option<Caveat>> {
        self.projects.refresh();
        let mut loaded: HashSet<_> =
            self.projects_of(lease, &lease.open_files())?.into_iter().flatten().collect();
        let is_unseen =
            |file: &Path| !self.projects.is_known_in(file, &loaded) || self.is_read_only_when_open(file);
        let unseen = search.matching(lease, is_unseen);
        for (file, project) in unseen.iter().zip(self.projects_of(lease, &unseen)?) {
            if project.is_none_or(|config| loaded.insert(config)) || self.is_read_only_when_open(file) {
                lease.hold(file)?;
            }
        }
        Ok(None)
    }

    fn outline(&self, lease: &Lease, document: &Document) -> Result<Vec<Symbol>> {
        // For a component it would give the outline of the code that the plugin generates.
        if is_vue(&document.path) {
            let (language, scripts) = components::scripts_of(document);
            return symbols::outline_as(lease, document, language, scripts);
        }
        symbols::outline(lease, document)
    }

    fn outline_closed(&self, lease: &Lease, file: &Path) -> Option<(Arc<Text>, Vec<Symbol>)> {
        if !self.wraps_tsserver || is_vue(file) || self.is_read_only_when_open(file) {
            return None;
        }
        let subject = Subject::on_disk(lease, file).ok()?;
        // It refuses a file that is in no loaded project.
        let symbols = navtree::outline(lease, &subject).ok()?;
        Some((subject.text, symbols))
    }

    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        let mut defects = Vec::from_iter(packages::defect(&self.launch));
        defects.extend(components::defect(lease));
        if self.passes_over_own_compiler() {
            let projects = self.projects_of(lease, &lease.sources())?;
            for config in projects.iter().flatten().collect::<BTreeSet<_>>() {
                let problems = self.projects.problems(lease, config)?;
                if let Some(problem) = problems.iter().find(|each| bears_on_checking(each)) {
                    defects.push(format!("{}: {}{OLDER_COMPILER}", config.display(), problem.message));
                    break;
                }
            }
        }
        Ok(defects)
    }

    fn left_out(&self, lease: &Lease, files: &[PathBuf]) -> Result<Fates> {
        self.projects.refresh();
        let (mut fates, mut configs) = (Vec::new(), HashSet::new());
        for (file, project) in files.iter().zip(self.projects_of(lease, files)?) {
            // With no config above it, a file is checked on its own.
            if let (None, Some(config)) = (project, configs_above(file, &self.launch.workspace).next()) {
                fates.push((file.clone(), Fate::Excluded("No tsconfig.json includes it".into())));
                configs.insert(config);
            }
        }
        for config in configs {
            let mut below = lease.sources();
            below.retain(|file| config.parent().is_some_and(|folder| file.starts_with(folder)));
            if self.projects_of(lease, &below)?.iter().all(Option::is_none) {
                lease.note(Caveat::partial(format!(
                    "{} includes none of the source files below it.",
                    config.display()
                )));
            }
        }
        Ok(fates)
    }

    fn may_stay_closed(&self, lease: &Lease, files: &[PathBuf]) -> Result<Vec<bool>> {
        // The first file of each project is opened, which keeps that project loaded.
        let mut loaded = HashSet::new();
        let projects = files.iter().zip(self.projects_of(lease, files)?);
        let may_stay_closed = |(file, project): (&PathBuf, Option<_>)| {
            project.is_some_and(|config| !loaded.insert(config)) && !self.is_read_only_when_open(file)
        };
        Ok(projects.map(may_stay_closed).collect())
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        mildest: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        self.refresh_routes(lease)?;
        let mut fates = if self.wraps_tsserver {
            tsserver::diagnose(lease, subjects, mildest)?
        } else {
            diagnostics::diagnose(lease, subjects)?
        };
        for (fate, subject) in fates.iter_mut().zip(subjects) {
            if let Fate::Checked(found) = fate {
                components::excuse_imports(lease, subject, found);
                sveltekit::excuse_outdated_types(lease, &subject.path, found);
                if !self.reads_svelte() {
                    sveltekit::excuse_implied_types(lease, subject, found);
                }
            }
        }
        let files: Vec<_> = subjects.iter().map(|subject| subject.path.to_path_buf()).collect();
        let projects = self.projects_of(lease, &files)?;
        for config in projects.iter().flatten().collect::<HashSet<_>>() {
            let Some(failure) = self.failure_of(lease, config)? else { continue };
            for (fate, project) in fates.iter_mut().zip(&projects) {
                if project.as_ref() == Some(config) {
                    *fate = Fate::Failed(failure.clone());
                }
            }
        }
        Ok(fates)
    }

    fn edit_of_command(&self, lease: &Lease, command: &Command) -> Result<Edit> {
        match command.name.as_str() {
            refactor::COMMAND => refactor::edit_of_refactoring(lease, &command.arguments),
            _ => commands::edit_of_command(lease, command),
        }
    }

    fn rename(
        &self,
        lease: &Lease,
        document: &Document,
        offset: usize,
        old: &str,
        new: &str,
    ) -> Result<Edit> {
        let mut edit = rename::rename_everywhere(lease, document, offset, old, new)?;
        edit.steps.retain(|step| match step {
            Step::Text { path, .. } => !components::is_left_to_its_server(lease, path),
            _ => true,
        });
        if self.reads_vue() && edit.only_edits_text() && edit.text_edits().next().is_some() {
            let attributes = vue::attributes_naming(lease, document, offset)?;
            vue::respell(lease, &mut edit, &attributes, old, new)?;
        }
        Ok(edit)
    }

    fn references(
        &self,
        lease: &Lease,
        document: &Document,
        offset: usize,
        include_declaration: bool,
    ) -> Result<Vec<Location>> {
        let mut found = navigate::references(lease, document, offset, include_declaration)?;
        found.retain(|at| !components::is_left_to_its_server(lease, &at.path));
        if self.reads_vue() {
            found.extend(vue::attributes_naming(lease, document, offset)?);
            Location::sort(&mut found);
        }
        Ok(found)
    }
}
