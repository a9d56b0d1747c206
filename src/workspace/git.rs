//! The few questions that only git can answer.
//!
//! What must hold: a repository may be a stranger's, `.git/config` included, and asking about it runs
//! no program of its choice and reaches no network. So git is started only by `Git::command`, which
//! allows a few reading subcommands and turns off all that config could make them run: filters, the
//! file system monitor, hooks, pagers, diff drivers, and the fetching of a partial clone's objects.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::paths;
use super::text::Text;
use crate::error::{Code, Result, fail};
use crate::platform::files::{NULL_DEVICE, path_from_bytes};
use crate::printing::printable;

/// Looking into a submodule's files would start git there, under that submodule's own config.
const PLAIN_DIFF: &[&str] = &["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

/// The subcommands that may be used, each with the options that it always gets.
const SUBCOMMANDS: [(&str, &[&str]); 6] = [
    ("cat-file", &[]),
    ("diff-index", PLAIN_DIFF),
    ("ls-files", &[]),
    ("ls-tree", &[]),
    ("merge-base", &[]),
    ("rev-parse", &[]),
];

/// Git sets these for its hooks, and they would lead to another repository or index than the one named.
const LOCATING_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG"];

/// A repository whose config has been read, so that what it would run can be turned off.
pub struct Git {
    repository: PathBuf,
    /// In the order in which they apply.
    settings: Vec<Setting>,
}

struct Setting {
    /// `None` for one from the environment or the command line.
    file: Option<PathBuf>,
    key: Vec<u8>,
    /// `None` for a key that stands alone, which means true.
    value: Option<Vec<u8>>,
}

impl Git {
    /// `repository` is the top of a working tree.
    pub fn open(repository: &Path) -> Result<Git> {
        let listed = output(guarded(repository).args(["config", "--list", "--show-origin", "-z"]))?;
        let mut fields = listed.split(|byte| *byte == 0);
        let mut settings = Vec::new();
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            let mut parts = setting.splitn(2, |byte| *byte == b'\n');
            settings.push(Setting {
                file: origin.strip_prefix(b"file:").map(|file| repository.join(path_from_bytes(file))),
                key: parts.next().unwrap_or_default().to_vec(),
                value: parts.next().map(<[u8]>::to_vec),
            });
        }
        Ok(Git { repository: repository.to_owned(), settings })
    }

    /// The output of one of `SUBCOMMANDS`, if it succeeds.
    pub fn run<S: AsRef<OsStr>>(
        &self,
        subcommand: &str,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<u8>> {
        output(self.command(subcommand)?.args(arguments))
    }

    /// As `run`, for a caller that has input to give, or an index of its own to name.
    pub fn command(&self, subcommand: &str) -> Result<Command> {
        let Some((_, options)) = SUBCOMMANDS.iter().find(|(name, _)| *name == subcommand) else {
            fail!(Internal, "`git {subcommand}` is not known to be safe in a stranger's repository");
        };
        let mut command = guarded(&self.repository);
        // No option turns off all filters, so each that is defined is set to nothing.
        for setting in self.settings.iter().filter(|setting| setting.key.starts_with(b"filter.")) {
            if setting.key.contains(&b'=') {
                fail!(
                    Untrusted,
                    "Git's config has a filter with `=` in its name, which cannot be turned off"
                );
            }
            command.arg("-c").arg(path_from_bytes([&setting.key[..], b"="].concat()));
        }
        command.arg(subcommand).args(*options);
        Ok(command)
    }

    fn setting(&self, key: &str) -> Option<&Setting> {
        self.settings.iter().rfind(|setting| setting.key.eq_ignore_ascii_case(key.as_bytes()))
    }

    pub fn is_on(&self, key: &str) -> bool {
        let Some(setting) = self.setting(key) else { return false };
        let Some(value) = &setting.value else { return true };
        !["", "0", "false", "no", "off"].iter().any(|off| value.eq_ignore_ascii_case(off.as_bytes()))
    }

    /// The file that a setting names.
    pub fn path(&self, key: &str) -> Option<PathBuf> {
        let path = path_from_bytes(self.setting(key)?.value.clone()?);
        Some(self.repository.join(paths::expand_home(&path)))
    }

    /// The files that settings came from, once for each setting.
    pub fn config_files(&self) -> impl Iterator<Item = &Path> {
        self.settings.iter().filter_map(|setting| setting.file.as_deref())
    }
}

/// Git, with all turned off that can be without knowing the config.
fn guarded(repository: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(repository);
    command.args(["--work-tree=.", "--no-pager", "--no-optional-locks", "--literal-pathspecs"]);
    command.args(["-c", "core.fsmonitor=", "-c", &format!("core.hooksPath={NULL_DEVICE}")]);
    // A version that does not know the first still finds no protocol to fetch by.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    // Where the home directory is the checkout, the config that says where to write traces is its own.
    command.envs(["GIT_TRACE2", "GIT_TRACE2_EVENT", "GIT_TRACE2_PERF"].map(|name| (name, "0")));
    for variable in LOCATING_VARIABLES {
        command.env_remove(variable);
    }
    // A broken `.git` must not make a repository further up answer in its place.
    command.env("GIT_CEILING_DIRECTORIES", repository.parent().unwrap_or(repository));
    command.stdin(Stdio::null());
    command
}

/// Runs what `Git::command` gave.
pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let done =
        command.output().map_err(|cause| Code::UnreadableFile.because(format!("Cannot run git: {cause}")))?;
    if !done.status.success() {
        let said = String::from_utf8_lossy(&done.stderr);
        fail!(
            UnreadableFile,
            "Git failed: {}",
            printable(said.lines().next().unwrap_or("it gave no reason"))
        );
    }
    Ok(done.stdout)
}

/// The names in the output of a subcommand that was given `-z`.
pub fn names(listed: &[u8]) -> impl Iterator<Item = &[u8]> {
    listed.split(|byte| *byte == 0).filter(|name| !name.is_empty())
}

pub fn committed_text(path: &Path) -> Option<Text> {
    let repository = paths::repository_of(path)?;
    let mut object = OsString::from("HEAD:");
    object.push(path.strip_prefix(repository).ok()?);
    let bytes = Git::open(repository).ok()?.run("cat-file", [OsStr::new("blob"), &object]).ok()?;
    Text::decode(bytes, path).ok()
}

/// The index entries of those `files` that are tracked, content ids included. `None` if git cannot tell.
pub fn tracked(repository: &Path, files: &[&Path]) -> Option<String> {
    let options = ["--stage", "--recurse-submodules", "--"].map(OsStr::new);
    let arguments = options.into_iter().chain(files.iter().map(|file| file.as_os_str()));
    let listed = Git::open(repository).ok()?.run("ls-files", arguments).ok()?;
    Some(String::from_utf8_lossy(&listed).trim().to_owned())
}

/// Whether a file that should be the user's own may have come with the workspace, as it can where the
/// home directory lies in the checkout: git tracks it or a symlink on the way to it, or cannot tell.
pub fn came_with(workspace: &Path, file: &Path) -> bool {
    let links = file.ancestors().filter(|part| part.is_symlink()).map(paths::real_parent);
    let mut parts: Vec<_> = links.chain([paths::real(file)]).collect();
    parts.retain(|part| part.starts_with(workspace));
    if parts.is_empty() || !paths::is_repository(workspace) {
        return false;
    }
    let parts: Vec<_> = parts.iter().map(PathBuf::as_path).collect();
    tracked(workspace, &parts).is_none_or(|entries| !entries.is_empty())
}

/// Whether `other` is `repository` itself or one of its worktrees, by `repository`'s own records.
/// Those of `other` would prove nothing, since any folder can claim to be a worktree.
pub fn is_worktree_of(repository: &Path, other: &Path) -> bool {
    if repository == other {
        return true;
    }
    let Ok(named) = Git::open(repository).and_then(|git| git.run("rev-parse", ["--git-common-dir"])) else {
        return false;
    };
    let common = paths::real(&repository.join(path_from_bytes(named.trim_ascii_end())));
    let records = common.join("worktrees").read_dir().into_iter().flatten().flatten();
    let linked = records.filter_map(|record| {
        let pointer = std::fs::read(record.path().join("gitdir")).ok()?;
        Some(paths::real(&record.path().join(path_from_bytes(pointer.trim_ascii_end()))))
    });
    linked.chain([common.clone()]).any(|marker| marker == other.join(".git"))
}

/// Files that differ from the index or are not in it, ignored ones aside.
pub fn unstaged(repository: &Path) -> Vec<PathBuf> {
    let options = ["-z", "--modified", "--others", "--exclude-standard"];
    let listed = Git::open(repository).and_then(|git| git.run("ls-files", options)).unwrap_or_default();
    names(&listed).map(|name| repository.join(path_from_bytes(name))).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Runs plain git, with no config but the repository's.
    fn plain(repository: &Path, line: &str) {
        let mut command = Command::new("git");
        command.current_dir(repository).env("GIT_CONFIG_GLOBAL", NULL_DEVICE).env_remove("GIT_NO_LAZY_FETCH");
        command.args(["-c", "user.name=test", "-c", "user.email=test@localhost"]);
        command.args(line.split(' ')).output().unwrap();
    }

    #[test]
    fn no_subcommand_runs_what_the_repository_names() {
        let traps = [
            ("[filter \"a.b\"]\nclean = RUN\nrequired = true", "ls-files --modified"),
            ("[filter \"a.b\"]\nprocess = RUN", "ls-files --modified"),
            ("[filter \"a=b\"]\nclean = RUN", "ls-files --modified"),
            ("[filter \"a.b\"]\nclean = RUN", "diff-index -p HEAD"),
            ("[filter \"a.b\"]\nsmudge = RUN", "cat-file --filters HEAD:one"),
            ("[core]\nfsmonitor = RUN", "ls-files --modified"),
            (
                "[remote \"o\"]\nurl = .\npromisor = true\nuploadpack = RUN\n\
                 [protocol \"file\"]\nallow = always",
                "cat-file blob 1111111111111111111111111111111111111111",
            ),
        ];
        for (trap, line) in traps {
            let scratch = tempfile::tempdir().unwrap();
            let (root, mark) = (scratch.path(), scratch.path().join(".git/ran"));
            let write = |name: &str, text: &str| fs::write(root.join(name), text).unwrap();
            write(".gitattributes", "one filter=a.b\ntwo filter=a=b\n");
            write("one", "1");
            write("two", "2");
            for step in ["init", "add .", "commit -m first"] {
                plain(root, step);
            }
            for name in ["one", "two"] {
                write(name, "3");
                let file = fs::File::open(root.join(name)).unwrap();
                file.set_modified(std::time::UNIX_EPOCH).unwrap();
            }
            let config = fs::read_to_string(root.join(".git/config")).unwrap();
            write(".git/config", &(config + &trap.replace("RUN", &format!("touch {}", mark.display()))));

            let (subcommand, arguments) = line.split_once(' ').unwrap();
            let answer = Git::open(root).unwrap().run(subcommand, arguments.split(' '));
            assert!(!mark.exists(), "{trap}");
            assert_eq!(
                answer.is_err(),
                trap.contains("a=b") || trap.contains("promisor"),
                "{trap}: {answer:?}"
            );
            plain(root, line);
            assert!(mark.exists(), "plain git is not caught by {trap}");
        }
    }
}
