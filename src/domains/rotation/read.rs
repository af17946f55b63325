//! The judge's input: 24 symbols a case, in any layout, ended by `0` or the end of the file.

use super::game::{CELLS, Rotation};
use crate::error::{Error, Result, excerpt};
use crate::input::{Instance, Source};

/// Each case as 24 digits, or as the error that it has.
pub(crate) fn cases(source: &Source) -> Result<Vec<Instance>> {
    let mut cases: Vec<Instance> = Vec::new();
    let mut end = None;
    for (line, text) in source.lines() {
        let text = text.split('#').next().unwrap_or_default();
        for word in text
            .split(|letter: char| letter.is_whitespace() || ",;\"".contains(letter))
            .filter(|word| !word.is_empty())
        {
            let fail = |cause: String| Err(Error::input(cause).at(source.place(line)));
            match (word, cases.last_mut().filter(|case| case.text.len() < CELLS)) {
                ("0", None) => end = end.or(Some(line)),
                _ if end.is_some() => {
                    return fail(format!(
                        "the 0 on line {} ended the input, and more follows",
                        end.unwrap_or(line)
                    ));
                }
                ("0", Some(case)) => {
                    case.fault.get_or_insert(incomplete(&case.text).at(&case.place));
                    // A 0 on a line of its own ends the case, and any other takes the place of a symbol.
                    case.text.push('0');
                    if text.split_whitespace().eq(["0"]) {
                        case.text = "0".repeat(CELLS);
                    }
                }
                (_, case) => {
                    if case.is_none() {
                        cases.push(Instance::new("", source.place(line)));
                    }
                    let last = cases.len() - 1;
                    let is_symbol = ["1", "2", "3"].contains(&word);
                    cases[last].text.push_str(if is_symbol { word } else { "0" });
                    if !is_symbol {
                        let cause =
                            format!("{:?} is no symbol; a case is 24 numbers from 1 to 3", excerpt(word));
                        cases[last].fault.get_or_insert(Error::input(cause).at(source.place(line)));
                    }
                }
            }
        }
    }
    Ok(cases)
}

fn incomplete(case: &str) -> Error {
    Error::input(format!("a case has {CELLS} numbers, and this one has {}", case.len()))
}

/// The position of 24 digits.
pub(crate) fn position(case: &str) -> Result<Rotation> {
    let cells =
        |symbol: u8| case.bytes().rev().fold(0u64, |cells, digit| cells << 1 | u64::from(digit == symbol));
    match [b'1', b'2', b'3'].map(|symbol| cells(symbol).count_ones()) {
        _ if case.len() != CELLS => Err(incomplete(case)),
        [8, 8, 8] => Ok(Rotation { start: cells(b'1') | cells(b'2') << 32 }),
        [ones, twos, threes] => Err(Error::input(format!(
            "a case has eight each of 1, 2 and 3, and this one has {ones}, {twos} and {threes}"
        ))),
    }
}
