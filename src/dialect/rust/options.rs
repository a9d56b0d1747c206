//! The arguments for cargo, from the settings by which rust-analyzer would run it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::config::launch::LaunchPlan;
use crate::error::{Code, Result};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Options {
    cargo: Section,
    /// What it sets wins over `cargo`.
    check: Section,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Section {
    command: Option<String>,
    features: Option<Words>,
    all_features: Option<bool>,
    no_default_features: Option<bool>,
    all_targets: Option<bool>,
    #[serde(alias = "targets")]
    target: Option<Words>,
    extra_args: Vec<String>,
    extra_env: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Words {
    One(String),
    Many(Vec<String>),
}

impl Words {
    fn as_slice(&self) -> &[String] {
        match self {
            Words::One(word) => std::slice::from_ref(word),
            Words::Many(words) => words,
        }
    }
}

impl Options {
    pub fn of(launch: &LaunchPlan) -> Result<Options> {
        Options::deserialize(&launch.init_options()).map_err(|cause| {
            Code::ConfigError.because(format!("The settings for {}: {cause}", launch.name()))
        })
    }

    /// The subcommand comes first.
    pub fn arguments(&self) -> Vec<&str> {
        let Options { cargo, check } = self;
        let mut arguments = vec![check.command.as_deref().unwrap_or("check"), "--workspace"];
        if check.all_targets.or(cargo.all_targets).unwrap_or(true) {
            arguments.push("--all-targets");
        }
        if check.no_default_features.or(cargo.no_default_features) == Some(true) {
            arguments.push("--no-default-features");
        }
        match check.features.as_ref().or(cargo.features.as_ref()) {
            Some(Words::One(word)) if word == "all" => arguments.push("--all-features"),
            _ if check.all_features.or(cargo.all_features) == Some(true) => arguments.push("--all-features"),
            features => arguments.extend(repeated("--features", features)),
        }
        arguments.extend(repeated("--target", check.target.as_ref().or(cargo.target.as_ref())));
        arguments
    }

    /// These come last, since they may hold `--`.
    pub fn extra_arguments(&self) -> impl Iterator<Item = &String> {
        self.cargo.extra_args.iter().chain(&self.check.extra_args)
    }

    pub fn environment(&self) -> impl Iterator<Item = (&String, &String)> {
        let all = self.cargo.extra_env.iter().chain(&self.check.extra_env);
        all.filter_map(|(name, value)| Some((name, value.as_ref()?)))
    }
}

fn repeated<'a>(flag: &'a str, values: Option<&'a Words>) -> impl Iterator<Item = &'a str> {
    values.into_iter().flat_map(Words::as_slice).flat_map(move |value| [flag, value])
}
