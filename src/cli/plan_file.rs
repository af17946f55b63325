//! `solve --plan-file`: each solution as a file of its own, which for planning is what plan validators read.

use crate::error::{Error, Result};
use crate::input::Instance;
use crate::kit::Problem;
use crate::machine::replace_file;
use crate::run::Outcome;
use std::path::{Path, PathBuf};

pub(super) enum PlanFiles {
    One(PathBuf),
    /// Each instance gets `ID.plan` in it.
    InFolder(PathBuf),
}

impl PlanFiles {
    /// Refuses before the search what would fail after it, or overwrite an input.
    pub fn new(path: &Path, instances: usize, inputs: &[&str]) -> Result<Self> {
        let is_input = |input: &&str| {
            path.canonicalize()
                .is_ok_and(|path| Path::new(input).canonicalize().is_ok_and(|input| input == path))
        };
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            Ok(Self::InFolder(path.to_owned()))
        } else if inputs.iter().any(is_input) || path.exists() && extension == "pddl" {
            Err(Error::input("the plan would replace this input; name another --plan-file")
                .at(path.display()))
        } else if instances > 1 {
            Err(Error::input(format!(
                "there are {instances} instances, so --plan-file must name a folder, such as plans/"
            )))
        } else {
            Ok(Self::One(path.to_owned()))
        }
    }

    /// Writes nothing if there is no solution.
    pub fn write(&self, instance: &Instance, problem: &Problem, outcome: &Outcome) -> Result<()> {
        if outcome.cost.is_none() {
            return Ok(());
        }
        let path = match self {
            Self::One(path) => path.clone(),
            // An id may hold the names of folders, and must not lead out of this one.
            Self::InFolder(folder) => folder.join(instance.id().replace('/', "-") + ".plan"),
        };
        let text = outcome.solution_text(problem).unwrap_or_else(|| outcome.solution.join("\n"));
        replace_file(&path, (text + "\n").as_bytes())
    }
}
