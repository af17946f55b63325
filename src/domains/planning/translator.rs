//! Runs Fast Downward's translator, which turns PDDL into SAS+, and keeps what it makes. It is a separate program with a
//! licence of its own, which the user installs.

use crate::error::{Error, Result};
use crate::input::Source;
use crate::machine::{default_cache_folder, default_memory_limit, replace_file, run_tool};
use crate::options::Settings;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

const PACKAGE: &str = "fast-downward-translate";
/// The version of a cached translation's format. It is in the file's name, so other versions are left alone.
const CACHE_VERSION: u32 = 1;
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(3600);
/// With less, Python fails before the translator can say why.
const LEAST_MEMORY: u64 = 128 << 20;
/// The translator's exit codes.
const OUT_OF_MEMORY: i32 = 20;
const BAD_INPUT: i32 = 31;

pub(super) struct Translation {
    pub task: String,
    /// The translator's name and version.
    pub translator: String,
}

/// A Python that has the translator.
struct Installation {
    python: PathBuf,
    version: String,
}

/// The Python that the environment names, or else the one on the path and that of a checkout which holds this program.
fn pythons() -> Vec<PathBuf> {
    if let Some(named) = std::env::var_os("PARSEARCH_PYTHON").filter(|named| !named.is_empty()) {
        // The translator runs in another folder, where a relative path would lead nowhere.
        let named = PathBuf::from(named);
        return vec![if named.components().count() > 1 {
            std::path::absolute(&named).unwrap_or(named)
        } else {
            named
        }];
    }
    let program = std::env::current_exe().unwrap_or_default();
    let checkout = program.ancestors().find(|folder| folder.ends_with("target")).and_then(Path::parent);
    ["python3".into()]
        .into_iter()
        .chain(checkout.map(|checkout| checkout.join("scripts/.venv/bin/python")))
        .collect()
}

fn installation() -> Result<&'static Installation> {
    static FOUND: OnceLock<Option<Installation>> = OnceLock::new();
    let with_version = |python: PathBuf| {
        // Python looks for modules in its working folder, and the user's may hold anything.
        let script = "import sys; del sys.path[0]; import importlib.metadata as m; print(m.version('fast_downward.translate'))";
        let output = Command::new(&python).args(["-c", script]).output().ok()?;
        output.status.success().then(|| Installation {
            python,
            version: String::from_utf8_lossy(&output.stdout).trim().to_owned(),
        })
    };
    FOUND.get_or_init(|| pythons().into_iter().find_map(with_version)).as_ref().ok_or_else(|| {
        let python = pythons()[0].display().to_string();
        let python = shlex::try_quote(&python).unwrap_or_default();
        Error::option(
            "input",
            format!(
                "PDDL needs Fast Downward's translator, which is not installed. PARSEARCH_PYTHON can name a Python \
                 that has it, and this installs it:\n  {python} -m pip install {PACKAGE}"
            ),
        )
    })
}

/// `settings` may hold `cache_dir`, `setup_limit` and `memory_limit`.
pub(super) fn translate(domain: &Source, problem: &Source, settings: &Settings) -> Result<Translation> {
    let installation = installation()?;
    let translator = format!("{PACKAGE} {}", installation.version);
    let folder = settings.text("cache_dir").map(PathBuf::from).or_else(default_cache_folder);
    let key = xxh3_128(
        [&CACHE_VERSION.to_string(), &translator, domain.text(), problem.text()].join("\0").as_bytes(),
    );
    let path = folder.map(|folder| folder.join(format!("{key:032x}.translation")));
    let heading = |task: &str| {
        format!("parsearch translation {CACHE_VERSION}: {translator}, {:016x}", xxh3_64(task.as_bytes()))
    };

    let cached = path.as_ref().and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    if let Some((_, task)) = cached.split_once('\n').filter(|(first, task)| *first == heading(task)) {
        return Ok(Translation { task: task.to_owned(), translator });
    }
    let task = run(installation, domain, problem, settings)?;
    if let Some(Err(error)) =
        path.map(|path| replace_file(&path, format!("{}\n{task}", heading(&task)).as_bytes()))
    {
        eprintln!("warning: {error}; the task will be translated again next time");
    }
    Ok(Translation { task, translator })
}

fn run(
    installation: &Installation,
    domain: &Source,
    problem: &Source,
    settings: &Settings,
) -> Result<String> {
    let broken = |error: std::io::Error| Error::failure(format!("cannot run the translator: {error}"));
    // It gets the texts as they were decoded here, since it reads neither UTF-16 nor a byte-order mark.
    let folder = tempfile::tempdir().map_err(broken)?;
    let files = [("domain.pddl", domain), ("problem.pddl", problem)];
    for (name, source) in files {
        std::fs::write(folder.path().join(name), source.text()).map_err(broken)?;
    }
    let mut command = Command::new(&installation.python);
    command.args(["-m", "fast_downward.translate", files[0].0, files[1].0, "--sas-file", "task.sas"]);
    // The order of a Python set depends on this seed, and the task must not.
    command.current_dir(folder.path()).env("PYTHONHASHSEED", "0");
    let time_limit = settings.duration("setup_limit")?.unwrap_or(DEFAULT_TIME_LIMIT);
    let memory_limit = settings.size("memory_limit")?.unwrap_or_else(default_memory_limit).max(LEAST_MEMORY);
    let (status, output) = run_tool(command, time_limit, Some(memory_limit)).map_err(broken)?;
    let fail = |cause: String| Err(Error::input(cause).at(problem.name()));
    match status.map(|status| (status, status.code())) {
        Some((_, Some(0))) => Ok(Source::open(&folder.path().join("task.sas"))
            .map_err(|error| error.without_place().at(problem.name()))?
            .text()
            .to_owned()),
        None => fail("translating it takes more than the setup_limit; raise that".to_owned()),
        Some((_, code)) if code == Some(OUT_OF_MEMORY) || output.contains("MemoryError") => {
            fail("translating it takes more than the memory_limit; raise that".to_owned())
        }
        Some((_, Some(BAD_INPUT))) => {
            let lines: Vec<&str> =
                output.lines().map(str::trim).filter(|line| !["", "Parsing..."].contains(line)).collect();
            let is_in_domain = output.contains("Parsing domain") || output.contains("parse domain file");
            let (name, source) = files[usize::from(!is_in_domain)];
            let message = lines.join("\n  ").replace(&format!(": {name}"), "");
            let lead = if output.contains("Invalid requirement") {
                "does not support a requirement"
            } else {
                "refuses it"
            };
            Err(Error::input(format!("the translator {lead}:\n  {message}")).at(source.name()))
        }
        Some((status, _)) => {
            let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            fail(format!("the translator failed on it and {} ({status}): {last}", domain.name()))
        }
    }
}
