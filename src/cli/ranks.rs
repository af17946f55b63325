//! Commands that a launcher may start as the ranks of an MPI job.

use super::exit::{Exit, reported};
use super::print;
use crate::backend::Cluster;
use crate::error::Result;
use clap::ArgMatches;

/// Calls `command`, with all the ranks if the backend is `mpi`. Only the first of them then prints.
pub(super) fn on_each_rank(
    matches: &ArgMatches,
    command: impl FnOnce(Option<&Cluster>) -> Result<Exit>,
) -> Result<Exit> {
    if !matches.get_one::<String>("backend").is_some_and(|name| name.trim().eq_ignore_ascii_case("mpi")) {
        return command(None);
    }
    let cluster = Cluster::join()?;
    if cluster.rank > 0 {
        print::silence();
    }
    let exit = reported(command(Some(&cluster)));
    // A launcher kills all ranks once one has failed, so none may leave before all is printed.
    cluster.exchange(&());
    Ok(exit)
}
