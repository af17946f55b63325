//! `parsearch generate`.

use super::exit::Exit;
use super::{arguments, print};
use crate::error::Result;
use crate::registry::Registry;
use clap::ArgMatches;

pub(super) fn generate(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    let Some((name, matches)) = matches.subcommand() else { return Ok(Exit::BadInput) };
    let domain = registry.domain(Some(name))?;
    print::out(registry.generate(domain, &arguments::given(matches, &domain.generator_options()?))?)?;
    Ok(Exit::Success)
}
