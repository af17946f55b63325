//! `parsearch calibrate`.

use super::exit::{Exit, exit_on_interrupt};
use super::{arguments, print, ranks};
use crate::backend::Cluster;
use crate::error::{Error, Result};
use crate::machine::replace_file;
use crate::registry::Registry;
use crate::run::{Calibration, ModelFile};
use clap::ArgMatches;
use std::path::{Path, PathBuf};

pub(super) fn calibrate(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    exit_on_interrupt("interrupted");
    ranks::on_each_rank(matches, |cluster| {
        let input = Cluster::agree(cluster, arguments::input(registry, matches, false))?;
        let arguments::Input { given, domain, instances, .. } = input;
        let is_first = cluster.is_none_or(|cluster| cluster.rank == 0);
        let out = matches.get_one::<PathBuf>("out").filter(|_| is_first);
        let mut file = Cluster::agree(cluster, out.map_or(Ok(ModelFile::default()), |path| open(path)))?;
        Calibration { registry, domain, instances: &instances, given: &given, cluster }
            .fit_into(&mut file, |line| print::warn(line))?;
        match out {
            Some(path) => replace_file(path, file.text().as_bytes())?,
            None => _ = print::out(file.text())?,
        }
        Ok(Exit::Success)
    })
}

/// A path that cannot be written is found out now, and not after the measurements.
fn open(path: &Path) -> Result<ModelFile> {
    if path.exists() {
        return ModelFile::read(path);
    }
    replace_file(path, b"").map_err(Error::into_input)?;
    let _ = std::fs::remove_file(path);
    Ok(ModelFile::default())
}
