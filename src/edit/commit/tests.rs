//! Every file operation of an edit and of its undoing is failed, killed and raced in turn.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::edit::node::Node;
use crate::edit::steps::{Edit, IfExisting, Step, TextEdit};
use crate::platform::writing;

type Exchange = fn(&Path, &Path) -> std::io::Result<bool>;
type Tree = BTreeMap<String, String>;

/// A disk that can exchange two names, and one that cannot.
const DISKS: [Exchange; 2] = [writing::exchange, |_, _| Ok(false)];
const SAVE: &str = "saved\n";
const NOTHING_CHANGED: &str = "nothing was changed";

struct Bench {
    root: PathBuf,
    state: TempDir,
    _work: TempDir,
}

/// A folder in memory, if there is one: these tests flush thousands of files.
fn quick_folder() -> TempDir {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap()
}

impl Bench {
    /// Each file holds its own name.
    fn within(work: TempDir, files: &[&str]) -> Bench {
        let root = work.path().canonicalize().unwrap();
        for name in files {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), format!("{name}\n")).unwrap();
        }
        Bench { root, state: quick_folder(), _work: work }
    }

    /// A plan with every kind of step.
    fn busy() -> (Bench, Plan) {
        let files = ["edited", "deleted", "becomes-folder", "old/a", "old/deep/b", "z"];
        let bench = Bench::within(quick_folder(), &files);
        writing::create_link(Path::new("a"), &bench.root.join("old/link")).unwrap();
        let delete = |name: &str| Step::Delete {
            path: bench.root.join(name),
            recursive: false,
            may_be_missing: false,
        };
        let plan = bench.plan(vec![
            bench.insert("edited"),
            delete("deleted"),
            delete("becomes-folder"),
            Step::Create { path: bench.root.join("becomes-folder/inner"), existing: IfExisting::Refuse },
            bench.rename("old", "new/place", IfExisting::Refuse),
            bench.insert("new/place/deep/b"),
            bench.insert("z"),
        ]);
        (bench, plan)
    }

    fn insert(&self, name: &str) -> Step {
        let edits = vec![TextEdit { span: Default::default(), text: "new ".into() }];
        Step::Text { path: self.root.join(name), version: None, edits }
    }

    fn rename(&self, from: &str, to: &str, existing: IfExisting) -> Step {
        Step::Rename { from: self.root.join(from), to: self.root.join(to), existing }
    }

    fn plan(&self, steps: Vec<Step>) -> Plan {
        Plan::new(&Edit { steps, ..Edit::default() }, &self.root, &|_| None).unwrap()
    }

    fn lock(&self) -> Result<Lock> {
        Lock::take_in(&self.root, self.state.path(), &Deadline::new(Duration::from_secs(60)))
    }

    fn recover(&self) -> Option<String> {
        recover_in(&self.root, self.state.path()).unwrap()
    }

    /// Leaves the whole edit on disk, as a process does that is killed while it verifies.
    fn abandon(&self, plan: &Plan) {
        self.lock().unwrap().write(plan).unwrap().journal = None;
    }

    fn tree(&self) -> Tree {
        let mut tree = Tree::new();
        let mut pending = vec![self.root.clone()];
        while let Some(folder) = pending.pop() {
            for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
                let name = path.strip_prefix(&self.root).unwrap().display().to_string();
                let content = match Node::read(&path).unwrap() {
                    Node::File { bytes, .. } => String::from_utf8(bytes.to_vec()).unwrap(),
                    Node::Link(target) => format!("-> {}", target.display()),
                    _ => {
                        pending.push(path);
                        "/".into()
                    }
                };
                tree.insert(name, content);
            }
        }
        tree
    }

    fn append(&self, name: &str) -> std::io::Result<()> {
        File::options().append(true).create(true).open(self.root.join(name))?.write_all(SAVE.as_bytes())
    }

    /// Saves as editors do, by renaming a new file over the old one.
    fn replace(&self, name: &str) -> std::io::Result<()> {
        let path = self.root.join(name);
        store::replace(&path, (fs::read_to_string(&path).unwrap_or_default() + SAVE).as_bytes(), 0o644)
    }

    /// Writes the plan and keeps or undoes it, calling `event` with the number of each operation.
    fn run(
        &self,
        plan: &Plan,
        keeps: bool,
        exchange: Exchange,
        event: impl Fn(usize) -> std::io::Result<()>,
    ) -> Run {
        let count = Cell::new(0);
        let before_operation = || event(count.replace(count.get() + 1));
        let hooks = Hooks { before_operation: &before_operation, exchange };
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let lock = self.lock().unwrap();
            let mut written = lock.write_with(plan, hooks)?;
            if keeps { written.keep() } else { written.undo_with(hooks) }
        }));
        Run { operations: count.get(), outcome: outcome.ok() }
    }
}

struct Run {
    operations: usize,
    /// `None` if it was killed.
    outcome: Option<Result<()>>,
}

fn die() -> ! {
    resume_unwind(Box::new(()))
}

fn count_operations(make: impl Fn() -> (Bench, Plan), keeps: bool, exchange: Exchange) -> usize {
    let (bench, plan) = make();
    let run = bench.run(&plan, keeps, exchange, |_| Ok(()));
    assert_eq!(run.outcome, Some(Ok(())));
    run.operations
}

fn assert_old_tree_after_any_failure_or_death(make: impl Fn() -> (Bench, Plan)) {
    for (exchange, dies) in DISKS.into_iter().flat_map(|disk| [(disk, false), (disk, true)]) {
        let writing = count_operations(&make, true, exchange);
        let all = count_operations(&make, false, exchange);
        assert!(writing > 5 && all > writing + 5);
        for doomed in 0..all {
            let (bench, plan) = make();
            let old = bench.tree();
            let run = bench.run(&plan, false, exchange, |number| match number == doomed {
                true if dies => die(),
                true => Err(std::io::ErrorKind::StorageFull.into()),
                false => Ok(()),
            });
            if !dies && doomed < writing {
                assert!(run.outcome.unwrap().unwrap_err().message.contains(NOTHING_CHANGED));
            } else if doomed > 0 {
                assert!(!run.outcome.is_some_and(|it| it.unwrap_err().message.contains(NOTHING_CHANGED)));
                assert!(bench.recover().is_some());
            }
            assert_eq!(bench.tree(), old, "after operation {doomed}");
            assert_eq!(bench.recover(), None);
        }
    }
}

#[test]
fn every_kind_of_step_is_written() {
    for exchange in DISKS {
        let (bench, plan) = Bench::busy();
        assert_eq!(bench.run(&plan, true, exchange, |_| Ok(())).outcome, Some(Ok(())));
        let tree = bench.tree();
        assert_eq!(tree["new/place/deep/b"], "new old/deep/b\n");
        assert_eq!(
            tree.into_keys().collect::<Vec<_>>().join(" "),
            "becomes-folder becomes-folder/inner edited new new/place new/place/a new/place/deep \
             new/place/deep/b new/place/link z"
        );
    }
}

#[test]
fn a_failure_or_death_at_any_operation_leaves_the_old_tree() {
    assert_old_tree_after_any_failure_or_death(Bench::busy);
}

/// The save is somewhere, no old text is lost, and `said` names all else that differs from the old tree.
#[track_caller]
fn assert_accounted_for(old: &Tree, now: &Tree, target: &str, said: &str) {
    let context = format!("{target}: {said}\n{now:#?}");
    assert!(now.values().any(|text| text.contains(SAVE)), "the save is lost. {context}");
    for text in old.values() {
        assert!(now.values().any(|kept| kept.contains(text)), "{text:?} is lost. {context}");
    }
    let mut expected = old.clone();
    expected.entry(target.into()).or_default().push_str(SAVE);
    for name in expected.keys().chain(now.keys()) {
        if now.get(name) != expected.get(name) {
            assert!(said.contains(name.as_str()) && !said.contains(NOTHING_CHANGED), "{name}. {context}");
        }
    }
}

#[test]
fn a_save_before_any_operation_is_kept() {
    let saves: [fn(&Bench, &str) -> std::io::Result<()>; 2] = [Bench::append, Bench::replace];
    for (exchange, save) in DISKS.into_iter().flat_map(|disk| saves.map(|save| (disk, save))) {
        let operations = count_operations(Bench::busy, false, exchange);
        for target in ["edited", "deleted", "old/a", "old/added", "new/place/a"] {
            let mut landed = 0;
            for moment in 0..operations {
                let (bench, plan) = Bench::busy();
                let old = bench.tree();
                let saved = Cell::new(false);
                let run = bench.run(&plan, false, exchange, |number| {
                    // It fails while its folder is missing.
                    saved.set(saved.get() || (number == moment && save(&bench, target).is_ok()));
                    Ok(())
                });
                if saved.get() {
                    landed += 1;
                    let said = run.outcome.unwrap().err().map(|error| error.message).unwrap_or_default();
                    assert_accounted_for(&old, &bench.tree(), target, &said);
                }
            }
            assert!(landed > 10, "{target}");
        }
    }
}

#[test]
fn a_save_survives_a_death_at_any_of_the_next_operations() {
    for exchange in DISKS {
        let operations = count_operations(Bench::busy, false, exchange);
        for (target, gap) in ["edited", "deleted"].into_iter().flat_map(|it| (1..5).map(move |gap| (it, gap)))
        {
            for moment in 0..operations {
                let (bench, plan) = Bench::busy();
                let old = bench.tree();
                bench.run(&plan, false, exchange, |number| match number.checked_sub(moment) {
                    Some(0) => bench.append(target),
                    Some(since) if since == gap => die(),
                    _ => Ok(()),
                });
                let said = bench.recover().unwrap_or_default();
                let now = bench.tree();
                let context = format!("{target} at {moment}+{gap}: {said}\n{now:#?}");
                assert!(now.values().any(|text| text.contains(SAVE)), "{context}");
                assert!(!now.keys().any(|name| name.starts_with(".lspipe")), "{context}");
                for text in ["edited\n", "old/a\n", "old/deep/b\n"] {
                    assert!(now.values().any(|kept| kept.contains(text)), "{context}");
                }
                if said.contains("was undone") {
                    assert_accounted_for(&old, &now, target, &said);
                }
            }
        }
    }
}

#[test]
fn a_writer_that_has_the_file_open_loses_nothing() {
    let operations = count_operations(Bench::busy, true, writing::exchange);
    for moment in 0..operations {
        let (bench, plan) = Bench::busy();
        let old = bench.tree();
        let open = RefCell::new(Some(File::options().append(true).open(bench.root.join("z")).unwrap()));
        let save = || open.take().map_or(Ok(()), |mut file| file.write_all(SAVE.as_bytes()));
        let run = bench.run(&plan, true, writing::exchange, |at| if at == moment { save() } else { Ok(()) });
        save().unwrap();
        // Elsewhere, an open file is noticed only if it is written before the last look.
        if cfg!(target_os = "linux") || moment + 1 < operations {
            assert_accounted_for(&old, &bench.tree(), "z", &run.outcome.unwrap().unwrap_err().message);
        }
    }
}

#[test]
fn undoing_takes_the_edit_out_of_a_saved_file_or_names_it() {
    let (bench, plan) = Bench::busy();
    let lock = bench.lock().unwrap();
    let written = lock.write(&plan).unwrap();
    bench.append("z").unwrap();
    fs::write(bench.root.join("edited"), "new mine\n").unwrap();
    bench.append("new/place/added").unwrap();
    assert_eq!(
        written.undo().unwrap_err().message,
        "The edit was taken back, but not wholly. \
         Changed meanwhile, so part of the edit may remain in: edited, new, new/place."
    );
    let tree = bench.tree();
    let found = ["z", "edited", "new/place/added", "old/deep/b"].map(|name| tree[name].as_str());
    assert_eq!(found, ["z\nsaved\n", "new mine\n", SAVE, "old/deep/b\n"]);
    assert!(!tree.contains_key("new/place/a"));
}

fn three_edits() -> (Bench, Plan) {
    let bench = Bench::within(quick_folder(), &["a", "b", "c"]);
    let steps = vec![bench.insert("a"), bench.insert("b"), bench.rename("c", "d", IfExisting::Refuse)];
    let plan = bench.plan(steps);
    (bench, plan)
}

#[test]
fn recovery_says_what_it_undid_and_leaves_a_live_edit_alone() {
    let (bench, plan) = three_edits();
    let old = bench.tree();
    let lock = bench.lock().unwrap();
    let mut written = lock.write(&plan).unwrap();
    assert_eq!(bench.recover(), None);
    written.journal = None;
    drop(written);
    drop(lock);
    assert_eq!(bench.recover().unwrap(), "An interrupted edit of a, b, c, d was undone.");

    bench.abandon(&plan);
    let refused = bench.lock().err().unwrap();
    assert_eq!(
        refused.message,
        "This edit was not made; ask again. An interrupted edit of a, b, c, d was undone."
    );
    assert_eq!(bench.tree(), old);
}

#[test]
fn recovery_leaves_a_whole_edit_that_has_been_built_on() {
    let works: [fn(&Bench); 3] = [
        |bench| bench.append("b").unwrap(),
        |bench| fs::rename(bench.root.join("d"), bench.root.join("e")).unwrap(),
        |bench| fs::write(bench.root.join("a"), "a\n").unwrap(),
    ];
    for work in works {
        let (bench, plan) = three_edits();
        bench.abandon(&plan);
        work(&bench);
        let built = bench.tree();
        assert!(bench.recover().unwrap().contains("a, b, c, d was left as it stood"));
        assert_eq!((bench.tree(), bench.recover()), (built, None));
    }
}

#[test]
fn half_an_edit_is_undone_unless_that_half_has_been_built_on() {
    let cases = [
        ("b", ["a\n", "b\nsaved\n", "c\n"], "was undone."),
        ("a", ["new a\nsaved\n", "b\n", "c\n"], "It is missing from b, d. What it had removed is back: c."),
    ];
    for (saved, expected, ending) in cases {
        let (bench, plan) = three_edits();
        let is_half_done = || fs::read(bench.root.join("a")).unwrap() == b"new a\n";
        bench.run(&plan, true, writing::exchange, |_| if is_half_done() { die() } else { Ok(()) });
        bench.append(saved).unwrap();
        let said = bench.recover().unwrap();
        assert!(said.ends_with(ending), "{said}");
        assert_eq!(bench.tree().into_values().collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_moved_file_that_never_arrived_comes_back_though_its_scratch_files_are_gone() {
    let (bench, plan) = three_edits();
    let is_edited = || fs::read(bench.root.join("b")).unwrap() == b"new b\n";
    bench.run(&plan, true, writing::exchange, |_| if is_edited() { die() } else { Ok(()) });
    for name in bench.tree().keys().filter(|name| name.starts_with(".lspipe")) {
        fs::remove_file(bench.root.join(name)).unwrap();
    }
    bench.append("d").unwrap();
    assert!(bench.recover().unwrap().ends_with("is back: c."));
    assert_eq!(bench.tree().into_values().collect::<Vec<_>>(), ["new a\n", "new b\n", "c\n", SAVE]);
}

/// Only root can make a file of another user, which is the kind that is rewritten in place.
#[test]
fn a_rewrite_that_was_cut_short_is_undone() {
    let (bench, plan) = three_edits();
    let (old, path) = (bench.tree(), bench.root.join("a"));
    let is_staged = || !bench.root.join("c").exists();
    bench.run(&plan, true, writing::exchange, |_| if is_staged() { die() } else { Ok(()) });
    let other_user = writing::Ownership { mode: 0o664, user: 65534, group: 65534 };
    if other_user.give_to(&File::open(&path).unwrap()).unwrap() {
        fs::write(&path, "new").unwrap();
        assert!(bench.recover().unwrap().ends_with("was undone."));
        assert_eq!(bench.tree(), old);
    }
}

/// On a disk that ignores case if `LSPIPE_TEST_CASELESS` names a folder on one, or the temporary folder is.
#[test]
fn a_rename_may_change_only_case() {
    let folder = std::env::var_os("LSPIPE_TEST_CASELESS").map_or_else(std::env::temp_dir, PathBuf::from);
    for existing in [IfExisting::Refuse, IfExisting::Overwrite, IfExisting::Skip] {
        let make = || {
            let bench = Bench::within(tempfile::tempdir_in(&folder).unwrap(), &["Foo", "Dir/A", "Two"]);
            let plan = bench.plan(vec![
                bench.rename("Foo", "foo", existing),
                bench.rename("Dir", "dir", existing),
                bench.insert("dir/A"),
                bench.rename("Two", "step", existing),
                bench.rename("step", "two", existing),
            ]);
            (bench, plan)
        };
        let (bench, plan) = make();
        bench.lock().unwrap().write(&plan).unwrap().keep().unwrap();
        let expected = [("dir", "/"), ("dir/A", "new Dir/A\n"), ("foo", "Foo\n"), ("two", "Two\n")];
        assert_eq!(bench.tree(), expected.map(|(name, text)| (name.into(), text.into())).into());
        if existing == IfExisting::Overwrite {
            assert_old_tree_after_any_failure_or_death(make);
        }
    }
}
