//! Scenarios in which errors come and go.

use serde_json::{Value, json};

use super::Scenario;
use crate::real::places::{Place, items};
use crate::real::trial::Trial;

#[track_caller]
fn assert_on_line(trial: &Trial, problems: &[Value], expected: &Place) {
    let mut places = problems.iter().map(|problem| Place::of(&trial.project, problem));
    assert!(
        places.any(|place| place.path == expected.path && place.line == expected.line),
        "nothing on the line of {expected:?}: {}",
        Value::from(problems)
    );
}

fn append_blank_line(trial: &Trial, path: &str) {
    trial.project.write(path, trial.project.read(path) + "\n");
}

/// The steps at which nothing changes matter most: many servers then send nothing.
pub fn come_and_go(trial: &mut Trial) {
    let mistake = trial.row.sample.mistake;
    let path = mistake.0;
    trial.assert_clean(path);
    append_blank_line(trial, path);
    trial.assert_clean(path);

    let place = mistake.make(&trial.project);
    let problems = trial.problems(path);
    assert_on_line(trial, &problems, &place);
    assert_eq!(trial.problems(path), problems, "asked again");
    append_blank_line(trial, path);
    assert_eq!(trial.problems(path), problems, "after an edit elsewhere");

    trial.restore();
    trial.assert_clean(path);
}

/// A file that was never asked about is edited, deleted and created.
pub fn closed_dependency(trial: &mut Trial) {
    trial.stop();
    let (user, dependency) = (trial.mark("cursor").path, trial.row.sample.breakage.0);
    break_and_mend(trial);
    std::fs::remove_file(trial.project.root.join(dependency)).unwrap();
    assert!(!trial.problems(&user).is_empty(), "{user} is clean without {dependency}");
    trial.restore();
    trial.assert_clean(&user);
}

pub fn open_dependency(trial: &mut Trial) {
    let dependency = trial.row.sample.breakage.0;
    trial.ask("lsp_symbols", json!({ "filePath": dependency }));
    break_and_mend(trial);
}

fn break_and_mend(trial: &mut Trial) {
    let user = trial.mark("cursor");
    trial.assert_clean(&user.path);
    trial.row.sample.breakage.make(&trial.project);
    let problems = trial.problems(&user.path);
    assert_on_line(trial, &problems, &user);
    trial.restore();
    trial.assert_clean(&user.path);
}

pub fn after_edit(trial: &mut Trial) {
    let (row, sample) = (trial.row, trial.row.sample);
    let assert_silent = |trial: &mut Trial, path: &str| {
        trial.restore();
        assert_eq!(trial.ask("lsp_after_edit", json!({ "paths": [path] }))["output"], "");
    };
    let news = |trial: &mut Trial, path: &str| {
        let reply = trial.ask("lsp_after_edit", json!({ "paths": [path] }));
        assert_ne!(reply["output"], "", "{reply}");
        Vec::from_iter(items(&reply, "diagnostics").iter().filter(|each| each["new"] == true).cloned())
    };

    let path = sample.mistake.0;
    assert_silent(trial, path);
    let place = sample.mistake.make(&trial.project);
    let found = news(trial, path);
    assert_on_line(trial, &found, &place);
    append_blank_line(trial, path);
    assert_eq!(news(trial, path), [] as [Value; 0], "an error is new only once");
    assert_silent(trial, path);

    if row.passes(Scenario::Breakage) {
        sample.breakage.make(&trial.project);
        let found = news(trial, sample.breakage.0);
        assert_on_line(trial, &found, &trial.mark("cursor"));
        assert_silent(trial, sample.breakage.0);
    }
}

pub fn check(trial: &mut Trial) {
    trial.stop();
    let mut arguments = vec!["check", "--fail-on", "warning"];
    arguments.extend(trial.row.reticent.then_some("--allow-assumed"));
    let clean = trial.project.run(&arguments);
    assert_eq!(clean.code, Some(0), "{clean:?}");

    let place = trial.row.sample.mistake.make(&trial.project);
    let broken = trial.project.run(&arguments);
    assert_eq!(broken.code, Some(1), "{broken:?}");
    assert!(broken.stdout.contains(&format!("{}:{}:", place.path, place.line)), "{broken:?}");
}
