//! The judge's input: 24 symbols a case, in any layout, ended by `0` or the end of the file.

use super::game::{CELLS, Rotation};
use crate::error::{Error, Result, excerpt};
use crate::input::Source;

/// Each case with the line on which it begins, as 24 digits.
pub(crate) fn cases(source: &Source) -> Result<Vec<(usize, String)>> {
    let mut cases: Vec<(usize, String)> = Vec::new();
    let mut end = None;
    for (line, text) in source.lines() {
        let text = text.split('#').next().unwrap_or_default();
        for word in text
            .split(|letter: char| letter.is_whitespace() || ",;\"".contains(letter))
            .filter(|word| !word.is_empty())
        {
            let fail = |cause: String| Err(Error::input(cause).at(source.place(line)));
            match (word, cases.last_mut().filter(|(_, case)| case.len() < CELLS)) {
                ("0", None) => end = end.or(Some(line)),
                _ if end.is_some() => {
                    return fail(format!(
                        "the 0 on line {} ended the input, and more follows",
                        end.unwrap_or(line)
                    ));
                }
                ("1" | "2" | "3", Some((_, case))) => case.push_str(word),
                ("1" | "2" | "3", None) => cases.push((line, word.to_owned())),
                ("0", Some((first, case))) => return Err(incomplete(case).at(source.place(*first))),
                _ => {
                    return fail(format!(
                        "{:?} is no symbol; a case is 24 numbers from 1 to 3",
                        excerpt(word)
                    ));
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
