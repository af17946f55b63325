//! Flags that are on or off. Each can be written `--flag`, `--flag true` or `--flag=false`.

use clap::{Arg, Command};
use std::ffi::OsString;
use std::path::Path;

/// Makes `flag` a switch. Clap takes its value only after `=`, so that it never swallows an input that follows.
pub(super) fn as_switch(flag: Arg) -> Arg {
    flag.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true")
}

/// The `words` of a command line, with each `--switch true` or `--switch false` joined by `=`.
pub(super) fn join_values(mut command: &Command, words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut words, mut joined) = (words.peekable(), Vec::new());
    // The program's own name is no subcommand.
    joined.extend(words.next());
    while let Some(mut word) = words.next() {
        if word == "--" {
            joined.push(word);
            break;
        }
        command = command.find_subcommand(&word).unwrap_or(command);
        let name = word.to_str().and_then(|word| word.strip_prefix("--"));
        let is_switch = |flag: &Arg| flag.is_require_equals_set() && flag.get_long() == name;
        if command.get_arguments().any(is_switch)
            && let Some(value) = words.next_if(is_meant_as_value)
        {
            word.push("=");
            word.push(value);
        }
        joined.push(word);
    }
    joined.extend(words);
    joined
}

/// A word such as `yes` is joined too, so that the error says how to spell it.
fn is_meant_as_value(word: &OsString) -> bool {
    match &*word.to_string_lossy().to_lowercase() {
        "true" | "false" => true,
        "yes" | "no" | "on" | "off" | "0" | "1" => !Path::new(word).exists(),
        _ => false,
    }
}
