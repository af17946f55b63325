//! The command line: arguments and printing, no logic.

mod arguments;
mod calibrate;
mod check;
mod generate;
mod init;
mod list;
mod print;
mod report;
mod run;
mod solve;
mod summarize;

use crate::error::Result;
use crate::experiment::child;
use crate::registry::Registry;
use clap::ArgMatches;
use std::process::ExitCode;

/// Where several apply to one call, the first of these after `Success` wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    Failure = 1,
    BadInput = 2,
    Unsolvable = 3,
    Limit = 4,
    Interrupted = 130,
}

impl Exit {
    fn and(self, other: Self) -> Self {
        if self == Self::Success || other == Self::Success { self.max(other) } else { self.min(other) }
    }
}

/// The whole command line, for the domains and distributions of `registry`.
///
/// Call it first thing in `main`: an experiment starts this same program again for each run.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     parsearch::main(parsearch::Registry::new())
/// }
/// ```
pub fn main(registry: Registry) -> ExitCode {
    let matches = arguments::command(&registry).get_matches();
    ExitCode::from(reported(dispatch(&registry, &matches)) as u8)
}

fn reported(result: Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        print::warn(format_args!("error: {error}"));
        if error.is_bad_input() { Exit::BadInput } else { Exit::Failure }
    })
}

fn dispatch(registry: &Registry, matches: &ArgMatches) -> Result<Exit> {
    match matches.subcommand() {
        Some(("solve", matches)) => solve::solve(registry, matches),
        Some(("run", matches)) => run::run(registry, matches),
        Some(("summarize", matches)) => summarize::summarize(matches),
        Some(("check", matches)) => check::check(registry, matches),
        Some(("init", matches)) => init::init(matches),
        Some(("completions", matches)) => {
            print::out(arguments::completions(registry, matches)).map(|_| Exit::Success)
        }
        Some(("calibrate", matches)) => calibrate::calibrate(registry, matches),
        Some(("generate", matches)) => generate::generate(registry, matches),
        Some((child::COMMAND, matches)) => {
            child::serve(registry, matches.get_flag("ranks")).map(|()| Exit::Success)
        }
        _ => list::list(registry),
    }
}

/// Makes Ctrl-C print `message` and exit at once. Files are whole at every moment, so nothing needs
/// tidying.
fn exit_on_interrupt(message: &'static str) {
    // Without a handler the signal still ends the program, only silently.
    let _ = ctrlc::set_handler(move || {
        print::warn(format_args!("\n{message}"));
        std::process::exit(Exit::Interrupted as i32);
    });
}
