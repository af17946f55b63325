//! `parsearch calibrate`.

use super::exit::{Exit, exit_on_interrupt};
use super::{arguments, print};
use crate::error::{Error, Result};
use crate::machine::replace_file;
use crate::registry::Registry;
use crate::run::ModelFile;
use clap::ArgMatches;
use std::path::PathBuf;

pub(super) fn calibrate(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    let arguments::Input { given, domain, instances, .. } = arguments::input(registry, matches, false)?;

    let out = matches.get_one::<PathBuf>("out");
    let mut file =
        out.filter(|path| path.exists()).map_or(Ok(ModelFile::default()), |path| ModelFile::read(path))?;
    if let Some(path) = out.filter(|path| !path.exists()) {
        // Found out now, and not after the measurements.
        replace_file(path, file.text().as_bytes()).map_err(Error::into_input)?;
        let _ = std::fs::remove_file(path);
    }
    registry.calibrate(domain, &instances, &given, &mut file, |line| print::warn(line))?;
    match out {
        Some(path) => replace_file(path, file.text().as_bytes())?,
        None => _ = print::out(file.text())?,
    }
    Ok(Exit::Success)
}
