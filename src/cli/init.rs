//! `parsearch init`: what a user who has only the program needs for a first study.

use super::exit::Exit;
use super::{arguments, print};
use crate::error::{Error, Result};
use crate::machine::replace_file;
use clap::ArgMatches;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

macro_rules! scripts {
    ($($name:literal),*) => {
        [$((concat!("scripts/", $name), include_str!(concat!("../../scripts/", $name)))),*]
    };
}

const CONFIG: (&str, &str) = ("experiment.toml", include_str!("../../configs/starter.toml"));
const SCRIPTS: &[(&str, &str)] = &scripts![
    "plot.py",
    "requirements.txt",
    "environment.py",
    "parsearch/__init__.py",
    "parsearch/catalogue.py",
    "parsearch/caveats.py",
    "parsearch/chart.py",
    "parsearch/command.py",
    "parsearch/conditions.py",
    "parsearch/contest.py",
    "parsearch/findings.py",
    "parsearch/fonts.py",
    "parsearch/instances.py",
    "parsearch/latex.py",
    "parsearch/layout.py",
    "parsearch/means.py",
    "parsearch/names.py",
    "parsearch/py.typed",
    "parsearch/quality.py",
    "parsearch/report.css",
    "parsearch/report.html.jinja",
    "parsearch/report.js",
    "parsearch/report.py",
    "parsearch/results.py",
    "parsearch/shares.py",
    "parsearch/style.py",
    "parsearch/table.py",
    "parsearch/tables.py",
    "parsearch/traces.py",
    "parsearch/upgrade.py",
    "parsearch/winners.py"
];

pub(super) fn init(matches: &ArgMatches) -> Result<Exit> {
    let folder = matches.get_one::<PathBuf>("DIR").map_or(Path::new(""), PathBuf::as_path);
    let differs = |(name, text): &&(&str, &str)| {
        folder.join(name).exists()
            && std::fs::read(folder.join(name)).ok().as_deref() != Some(text.as_bytes())
    };
    // The scripts only work as one version, and whoever changed one wants to keep it.
    if let Some((name, _)) = SCRIPTS.iter().find(differs) {
        let cause = "it differs from the file that init writes; move it away, or name another folder";
        return Err(Error::input(cause).at(folder.join(name).display()));
    }
    for (name, text) in SCRIPTS.iter().chain([&CONFIG]).filter(|(name, _)| !folder.join(name).exists()) {
        let path = folder.join(name);
        replace_file(&path, text.as_bytes())?;
        if text.starts_with("#!") {
            // It still runs through python3 where the file system has no such bit.
            let _ = std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755));
        }
    }
    let place = if folder == Path::new("") { "here".to_owned() } else { format!("in {}", folder.display()) };
    print::out(format!(
        "experiment.toml and scripts/ are {place}. From that folder:\n  {} run experiment.toml\n  \
         python3 scripts/plot.py results/experiment\n",
        arguments::program_name()
    ))?;
    Ok(Exit::Success)
}
