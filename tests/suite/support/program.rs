//! Running the `parsearch` program in a scratch folder.

use serde_json::Value;
use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

pub type Row = HashMap<String, String>;

/// A line of `solve --format json`. Asking for a column that it lacks is a failure, and not a null.
#[derive(Clone, Debug, PartialEq)]
pub struct Object(pub serde_json::Map<String, Value>);

impl std::ops::Index<&str> for Object {
    type Output = Value;

    #[track_caller]
    fn index(&self, column: &str) -> &Value {
        self.0.get(column).unwrap_or_else(|| panic!("there is no column {column} in {self}"))
    }
}

impl Object {
    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        self[column].as_f64().unwrap_or_else(|| panic!("{column} is no number in {self}"))
    }
}

impl std::fmt::Display for Object {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Value::Object(self.0.clone()).fmt(out)
    }
}

/// A folder, and the program to run in it.
pub struct Scratch(tempfile::TempDir, PathBuf);

#[derive(Debug)]
pub struct Reply {
    pub code: Option<i32>,
    pub out: String,
    pub errors: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), env!("CARGO_BIN_EXE_parsearch").into())
    }

    /// `cargo test` builds the examples, unless it is told to build only some tests.
    pub fn for_example(name: &str) -> Self {
        let Self(folder, program) = Self::new();
        Self(folder, program.with_file_name("examples").join(name))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn rows(&self, name: &str) -> Vec<Row> {
        rows(&self.read(name))
    }

    /// `line` is split at spaces outside single quotes.
    pub fn command(&self, line: &str) -> Command {
        let mut command = local(Command::new(&self.1), SHARED_MEMORY);
        for (index, part) in line.split('\'').enumerate() {
            if index % 2 == 1 {
                command.arg(part)
            } else {
                command.args(part.split_whitespace())
            };
        }
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Reply {
        self.run_with_input(line, "")
    }

    pub fn run_with_input(&self, line: &str, input: &str) -> Reply {
        Reply::of(self.command(line), input)
    }
}

impl Reply {
    pub fn of(command: Command, input: &str) -> Self {
        let mut command = assert_cmd::Command::from_std(command);
        let output = command.write_stdin(input).timeout(Duration::from_secs(200)).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Reply { code: output.status.code(), out: text(output.stdout), errors: text(output.stderr) }
    }
}

pub fn run(line: &str) -> Reply {
    Scratch::new().run(line)
}

pub fn rows(text: &str) -> Vec<Row> {
    csv::ReaderBuilder::new()
        .comment(Some(b'#'))
        .from_reader(text.as_bytes())
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

/// The values of a column, sorted.
pub fn distinct(rows: &[Row], column: &str) -> Vec<String> {
    rows.iter().map(|row| row[column].clone()).collect::<BTreeSet<_>>().into_iter().collect()
}

/// A field of `/proc/PID/status`.
pub fn process_status(process: i32, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix(field))?.trim().to_owned())
}

pub fn wait_until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "never saw {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

impl Reply {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn objects(&self) -> Vec<Object> {
        self.out.lines().map(|line| Object(serde_json::from_str(line).unwrap())).collect()
    }

    /// Exit code 2, no output, and a message that holds `words`.
    #[track_caller]
    pub fn refuses(self, words: &str) {
        assert!(self.errors.contains(words) && self.out.is_empty(), "expected {words:?} in {self:#?}");
        self.exits(2);
    }
}

/// Open MPI's settings for tests: loopback only, any number of ranks, and as root too, as in a container.
pub fn local(mut command: Command, transports: &str) -> Command {
    let settings = [
        ("btl", transports),
        ("pml", "ob1"),
        ("btl_tcp_if_include", "lo"),
        ("oob_tcp_if_include", "lo"),
        ("rmaps_base_oversubscribe", "1"),
        ("hwloc_base_binding_policy", "none"),
    ];
    command.envs(settings.map(|(name, value)| (format!("OMPI_MCA_{name}"), value)));
    command.envs(["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"].map(|name| (name, "1")));
    command
}

pub const SHARED_MEMORY: &str = "self,vader";
