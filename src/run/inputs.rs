//! From the name of an input to its files and their domain.

use crate::error::{Error, Result};
use crate::input::Source;
use crate::kit::DomainEntry;
use crate::options::Settings;
use crate::registry::Registry;
use std::path::{Path, PathBuf};

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Registry {
    /// Opens a built-in set, or else a file or the files of a folder, relative to `folder`, and finds its
    /// domain.
    pub(crate) fn open_input(
        &self,
        input: &str,
        folder: &Path,
        given: &Settings,
    ) -> Result<(&DomainEntry, Vec<Source>)> {
        let named = given.text("domain").map(|name| self.domain(Some(name))).transpose()?;
        let sets = || self.domains.iter().flat_map(|domain| domain.sets.iter().map(move |set| (domain, set)));
        if let Some((domain, &(name, _, text))) = sets().find(|(_, set)| set.0 == input) {
            return Ok((named.unwrap_or(domain), vec![Source::new(name, text)]));
        }
        let path = folder.join(input);
        if !input.contains(['/', '.']) && !path.exists() {
            let hint = crate::error::unknown("built-in set", input, sets().map(|(_, set)| set.0));
            return Err(Error::input(format!("no such file, and {hint}")));
        }
        let paths = if path.is_dir() { self.files_in(&path, named)? } else { vec![path] };
        let sources = paths.iter().map(|path| Source::open(path)).collect::<Result<Vec<_>>>()?;
        Ok((self.domain_of_all(&sources, given)?, sources))
    }

    /// The files with an extension of the `named` domain or else of any, sorted by name.
    fn files_in(&self, folder: &Path, named: Option<&DomainEntry>) -> Result<Vec<PathBuf>> {
        let entries =
            std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> =
            entries.map_err(|error| Error::io(folder, "read it", error).into_input())?;
        let domains =
            self.domains.iter().filter(|domain| named.is_none_or(|named| named.name == domain.name));
        let own_extensions = |domain: &DomainEntry| {
            let companions = domain.companion_extensions;
            domain.extensions.iter().copied().filter(move |extension| !companions.contains(extension))
        };
        let known: Vec<&str> = domains.flat_map(own_extensions).collect();
        let is_hidden =
            |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        paths.retain(|path| {
            path.is_file() && !is_hidden(path) && (known.is_empty() || known.contains(&&*extension_of(path)))
        });
        paths.sort();
        if paths.is_empty() {
            let cause = format!(
                "this folder has no file that ends in {}; for others, give the domain",
                known.join(", ")
            );
            return Err(Error::input(cause).at(folder.display()));
        }
        Ok(paths)
    }

    /// The one domain of `sources`, which are at least one.
    pub(crate) fn domain_of_all(&self, sources: &[Source], given: &Settings) -> Result<&DomainEntry> {
        let first = self.domain_of(&sources[0], given)?;
        match sources
            .iter()
            .find(|other| self.domain_of(other, given).is_ok_and(|other| other.name != first.name))
        {
            Some(other) => Err(Error::input(format!(
                "it is not of the domain {}, as {} is",
                first.name,
                sources[0].name()
            ))
            .at(other.name())),
            None => Ok(first),
        }
    }

    /// The domain that is named, or else the one that the extension or the first line suggests.
    fn domain_of(&self, source: &Source, given: &Settings) -> Result<&DomainEntry> {
        let extension = source.path().map(extension_of).unwrap_or_default();
        let by_extension = self.domains.iter().find(|domain| domain.extensions.contains(&&*extension));
        let first = source
            .text()
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with([';', '#']));
        let opens = |opening: &&str| first.is_some_and(|line| line.starts_with(opening));
        let by_opening = || self.domains.iter().find(|domain| domain.openings.iter().any(opens));
        self.domain(given.text("domain").or(by_extension.or_else(by_opening).map(|domain| domain.name)))
    }
}
