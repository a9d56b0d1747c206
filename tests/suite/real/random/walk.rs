//! The changes, each made as the tool that usually makes it would.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use fastrand::Rng;

use super::languages::{Language, Library, Route};
use crate::support::Project;

/// The numbers of the parts that lie beside the hub, and of those with a folder each.
pub const FLAT: Range<usize> = 0..5;
pub const NESTED: Range<usize> = 5..8;

/// How the names of hard links in the project begin. They are in no language.
pub const TWIN: &str = "twin";

/// What archives and backups may date a file to.
const LONG_AGO: Duration = Duration::from_secs(499_162_500);

#[derive(Clone, Copy)]
enum Kind {
    WriteHub,
    BreakOrMendHub,
    WritePart,
    DeletePart,
    KeepStamp,
    HardLink,
    OldTime,
    Folder,
    NestedRepository,
    RootRepository,
    /// These hold an index into the language's libraries.
    Library(usize),
    Retarget(usize),
}

pub struct Walk<'a> {
    pub language: &'a Language,
    pub project: &'a Project,
    pub random: Rng,
    /// The kinds of change still to come before any is repeated, so that a short walk meets many.
    deck: Vec<Kind>,
    site_packages: PathBuf,
    /// Counts the names made up so far.
    serial: usize,
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn set_time(file: &Path, time: SystemTime) {
    fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

/// Returns its `site-packages`.
fn make_virtualenv(root: &Path) -> PathBuf {
    let made = Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(root.join(".venv")).status();
    assert!(made.unwrap().success());
    root.join(".venv/lib").read_dir().unwrap().next().unwrap().unwrap().path().join("site-packages")
}

impl<'a> Walk<'a> {
    /// Writes the project as it is at first.
    pub fn begin(language: &'a Language, project: &'a Project, seed: u64) -> Walk<'a> {
        let (random, site_packages) = (Rng::with_seed(seed), PathBuf::new());
        let mut walk = Walk { language, project, random, deck: Vec::new(), site_packages, serial: 0 };
        for library in language.libraries {
            match library.route {
                Route::Pip => walk.site_packages = make_virtualenv(&project.root),
                Route::FileLink | Route::FolderLink => walk.retarget(library),
                Route::Outside | Route::Npm => {}
            }
            let text = walk.library_text(library, false);
            write(&walk.library_file(library), &text);
        }
        let mut files = vec![(language.hub_path.to_owned(), walk.hub_text())];
        files.extend((0..3).map(|number| (walk.path(number), walk.part_text(number))));
        for (path, text) in files {
            project.write(&path, text);
            // A link from outside is seen only if it is older than the process.
            fs::hard_link(project.root.join(&path), walk.outer_twin(&path)).unwrap();
        }
        walk.enlist();
        walk
    }

    pub fn path(&self, number: usize) -> String {
        let pattern =
            if FLAT.contains(&number) { self.language.part_path } else { self.language.nested_path };
        pattern.replace("{n}", &number.to_string())
    }

    fn file(&self, number: usize) -> PathBuf {
        self.project.root.join(self.path(number))
    }

    fn folder(&self, number: usize) -> PathBuf {
        self.file(number).parent().unwrap().to_owned()
    }

    pub fn is_in_own_repository(&self, path: &str) -> bool {
        NESTED.clone().any(|number| self.path(number) == path && self.folder(number).join(".git").exists())
    }

    pub fn is_nested(&self, path: &str) -> bool {
        NESTED.clone().any(|number| self.path(number) == path)
    }

    pub fn is_hub_broken(&self) -> bool {
        !self.project.read(self.language.hub_path).contains("Greet")
    }

    pub fn library_file(&self, library: &Library) -> PathBuf {
        self.project.root.join(library.path.replace("{packages}", self.site_packages.to_str().unwrap()))
    }

    fn outer_twin(&self, path: &str) -> PathBuf {
        self.project.base.join(path.replace('/', "-") + ".twin")
    }

    fn old_time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + LONG_AGO
    }

    fn new_name(&mut self, stem: &str) -> String {
        self.serial += 1;
        format!("{stem}{}", self.serial)
    }

    pub fn enlist(&self) {
        let numbers = FLAT.chain(NESTED).filter(|number| self.file(*number).exists());
        (self.language.enlist)(self.project, &Vec::from_iter(numbers.map(|n| (n, self.path(n)))));
    }

    /// So that a stale position differs from the right one.
    fn padding(&mut self) -> String {
        "\n".repeat(self.random.usize(..4))
    }

    fn function(&self, name: &str, has_extra: bool) -> String {
        let extra = if has_extra { self.language.extra } else { "" };
        self.language.function.replace("{name}", name).replace("{extra}", extra)
    }

    fn hub_with(&mut self, first: &str) -> String {
        let preamble = self.language.preamble.replace("{package}", "app");
        preamble + &self.padding() + first + &self.function("Shout", false)
    }

    fn hub_text(&mut self) -> String {
        let has_extra = self.random.usize(..3) == 0;
        self.hub_with(&self.function("Greet", has_extra))
    }

    fn part_text(&mut self, number: usize) -> String {
        let peer = (number + self.random.usize(1..FLAT.end)) % FLAT.end;
        let call = |_| if self.random.bool() { " + Greet(1)" } else { " + Shout(1)" };
        let calls: String = (0..1 + peer % 3).map(call).collect();
        let pattern = if FLAT.contains(&number) { self.language.part } else { self.language.nested };
        let text = pattern.replace("{n}", &number.to_string()).replace("{peer}", &peer.to_string());
        self.padding() + &text.replace("{calls}", &calls)
    }

    fn library_text(&mut self, library: &Library, has_extra: bool) -> String {
        let preamble = self.language.preamble.replace("{package}", &library.function.to_lowercase());
        preamble + &self.padding() + &self.function(library.function, has_extra)
    }

    /// Whether its calls should now draw a diagnostic.
    pub fn has_extra(&self, library: &Library) -> bool {
        fs::read_to_string(self.library_file(library)).unwrap().contains(self.language.extra)
    }

    /// In place, or by renaming a new file over it as editors do.
    fn save(&mut self, file: &Path, text: &str) {
        if self.random.bool() && file.exists() {
            let draft = self.project.base.join("draft");
            write(&draft, text);
            fs::rename(draft, file).unwrap();
        } else {
            write(file, text);
        }
    }

    /// As `mv` does with a backup.
    fn put_back(&self, file: &Path, text: &str) {
        let backup = self.project.base.join("backup");
        write(&backup, text);
        set_time(&backup, self.old_time());
        fs::rename(backup, file).unwrap();
    }

    /// The hub or a part that exists, with a new text for it.
    fn some_source(&mut self) -> (String, String) {
        let number = self.random.usize(FLAT);
        if self.file(number).exists() && self.random.usize(..3) > 0 {
            (self.path(number), self.part_text(number))
        } else {
            (self.language.hub_path.to_owned(), self.hub_text())
        }
    }

    fn write_through_hard_link(&mut self) -> String {
        let (path, text) = self.some_source();
        let (file, mut twin) = (self.project.root.join(&path), self.outer_twin(&path));
        if !twin.metadata().is_ok_and(|own| own.ino() == file.metadata().unwrap().ino()) {
            twin = self.project.root.join(self.new_name(TWIN));
            fs::hard_link(file, &twin).unwrap();
        }
        write(&twin, &text);
        format!("wrote {path} through {}", twin.display())
    }

    fn edit_keeping_stamp(&mut self, number: usize) -> String {
        let (path, file) = (self.path(number), self.file(number));
        let (stamp, text) = (file.metadata().unwrap().modified().unwrap(), self.project.read(&path));
        let (old, new) = if text.contains("Greet(") { ("Greet(", "Shout(") } else { ("Shout(", "Greet(") };
        write(&file, &text.replace(old, new));
        set_time(&file, stamp);
        format!("edited {path}, keeping its size and time stamp")
    }

    fn add_or_remove_folder(&mut self, number: usize) -> String {
        let (file, folder, text) = (self.file(number), self.folder(number), self.part_text(number));
        let aside = self.project.base.join(self.new_name("aside"));
        let done = match (folder.exists(), self.random.bool()) {
            (true, true) => fs::remove_dir_all(&folder).map(|()| "deleted"),
            (true, false) => fs::rename(&folder, aside).map(|()| "moved away"),
            (false, true) => fs::create_dir(&folder).and_then(|()| fs::write(file, text)).map(|()| "made"),
            (false, false) => {
                write(&aside.join(file.file_name().unwrap()), &text);
                fs::rename(aside, &folder).map(|()| "moved in")
            }
        };
        format!("{} the folder of {}", done.unwrap(), self.path(number))
    }

    /// A clone appears, and later loses its `.git`.
    fn toggle_nested_repository(&mut self) -> String {
        let number = NESTED.start;
        let (path, folder) = (self.path(number), self.folder(number));
        if self.is_in_own_repository(&path) {
            fs::remove_dir_all(folder.join(".git")).unwrap();
            return format!("the folder of {path} stopped being a repository");
        }
        self.project.git(&["init", "-q", folder.to_str().unwrap()]);
        write(&self.file(number), &self.part_text(number));
        format!("made {path} in a repository of its own")
    }

    fn toggle_root_repository(&self) -> String {
        let data = self.project.root.join(".git");
        if data.exists() {
            fs::remove_dir_all(data).unwrap();
            return "the project stopped being a repository".to_owned();
        }
        self.project.git(&["init", "-q"]);
        "the project became a repository".to_owned()
    }

    /// Points its link at another, older version, in the workspace or outside.
    fn retarget(&mut self, library: &Library) {
        let file = self.library_file(library);
        let top = if self.random.bool() { &self.project.root } else { &self.project.base };
        let version = top.join("_versions").join(self.new_name("v")).join(file.file_name().unwrap());
        let text = self.library_text(library, file.exists() && !self.has_extra(library));
        write(&version, &text);
        set_time(&version, self.old_time());
        let (link, target) = match library.route {
            Route::FolderLink => (file.parent().unwrap(), version.parent().unwrap()),
            _ => (file.as_path(), version.as_path()),
        };
        let (earlier, draft) = (file.canonicalize(), self.project.base.join("link"));
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(target, &draft).unwrap();
        fs::rename(draft, link).unwrap();
        // Mostly, so that a long walk does not pile them up.
        if let Ok(earlier) = earlier
            && self.random.usize(..8) > 0
        {
            fs::remove_dir_all(earlier.parent().unwrap()).unwrap();
        }
    }

    /// Both installers set the old folder aside, unpack the new one, and then delete the old.
    fn upgrade(&mut self, library: &Library, text: &str) {
        let file = self.library_file(library);
        let (package, version) = (file.parent().unwrap(), self.new_name("1.0."));
        let is_npm = library.route == Route::Npm;
        let retired = package.with_file_name(if is_npm { ".installed-x1Yz" } else { "~nstalled" });
        fs::rename(package, &retired).unwrap();
        write(&file, text);
        if is_npm {
            set_time(&file, self.old_time());
            let manifest = format!(r#"{{ "name": "installed", "version": "{version}" }}"#);
            write(&package.join("package.json"), &manifest);
            write(&package.with_file_name(".package-lock.json"), &manifest);
            // Not with `--no-save`, nor when the lock file was ahead already.
            if self.random.bool() {
                self.project.write("package-lock.json", manifest);
            }
        } else {
            let record = package.with_file_name(format!("installed-{version}.dist-info"));
            write(&record.join("METADATA"), &format!("Name: installed\nVersion: {version}\n"));
        }
        fs::remove_dir_all(retired).unwrap();
    }

    fn change_library(&mut self, library: &Library) -> String {
        let file = self.library_file(library).canonicalize().unwrap();
        let text = self.library_text(library, !self.has_extra(library));
        if matches!(library.route, Route::Npm | Route::Pip) {
            self.upgrade(library, &text);
            format!("upgraded {}", library.path)
        } else if self.random.usize(..3) == 0 {
            self.put_back(&file, &text);
            format!("put back {} with an old time", library.path)
        } else {
            self.save(&file, &text);
            format!("wrote {}", library.path)
        }
    }

    fn next_kind(&mut self) -> Kind {
        if self.deck.is_empty() {
            self.deck = vec![
                Kind::WriteHub,
                Kind::BreakOrMendHub,
                Kind::WritePart,
                Kind::WritePart,
                Kind::DeletePart,
                Kind::KeepStamp,
                Kind::HardLink,
                Kind::OldTime,
                Kind::Folder,
                Kind::Folder,
                Kind::NestedRepository,
                Kind::RootRepository,
            ];
            for (index, library) in self.language.libraries.iter().enumerate() {
                self.deck.push(Kind::Library(index));
                if matches!(library.route, Route::FileLink | Route::FolderLink) {
                    self.deck.push(Kind::Retarget(index));
                }
            }
            self.random.shuffle(&mut self.deck);
        }
        self.deck.pop().unwrap()
    }

    /// Makes one change, and says what it was.
    pub fn step(&mut self) -> String {
        let (number, hub) = (self.random.usize(FLAT), self.project.root.join(self.language.hub_path));
        let (path, file) = (self.path(number), self.file(number));
        match self.next_kind() {
            Kind::BreakOrMendHub if !self.is_hub_broken() => {
                let text = self.hub_with(self.language.breakage);
                self.save(&hub, &text);
                "broke the hub".to_owned()
            }
            Kind::WriteHub | Kind::BreakOrMendHub => {
                let text = self.hub_text();
                self.save(&hub, &text);
                "wrote the hub".to_owned()
            }
            Kind::DeletePart if file.exists() => {
                fs::remove_file(file).unwrap();
                format!("deleted {path}")
            }
            Kind::KeepStamp if file.exists() => self.edit_keeping_stamp(number),
            Kind::WritePart | Kind::DeletePart | Kind::KeepStamp => {
                let text = self.part_text(number);
                self.save(&file, &text);
                format!("wrote {path}")
            }
            Kind::HardLink => self.write_through_hard_link(),
            Kind::OldTime => {
                let (path, text) = self.some_source();
                self.put_back(&self.project.root.join(&path), &text);
                format!("put back {path} with an old time")
            }
            Kind::Folder => {
                let number = self.random.usize(NESTED);
                self.add_or_remove_folder(number)
            }
            Kind::NestedRepository => self.toggle_nested_repository(),
            Kind::RootRepository => self.toggle_root_repository(),
            Kind::Library(index) => self.change_library(&self.language.libraries[index]),
            Kind::Retarget(index) => {
                let library = &self.language.libraries[index];
                self.retarget(library);
                format!("retargeted the link to {}", library.path)
            }
        }
    }
}
