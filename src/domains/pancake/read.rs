//! A file of stacks, one a line: the sizes from the top, counted from 0 or from 1. A line may begin with an id.

use parsearch::{Error, Instance, Result, Settings, Source};

const SEPARATORS: &[char] = &[',', ';', '"', '[', ']', '(', ')'];

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || SEPARATORS.contains(&letter)
}

/// The id that a line gives before a colon, and the rest. An id is one word.
fn split_at_colon(line: &str) -> Option<(&str, &str)> {
    let (id, rest) = line.split_once(':')?;
    let id = id.trim_matches(is_separator);
    (!id.is_empty() && !id.contains(is_separator)).then_some((id, rest))
}

/// The number that a line begins with, and the rest.
fn split_after_number(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.trim_start_matches(is_separator).split_once(is_separator)?;
    let id = word.trim_end_matches('.');
    id.parse::<u64>().is_ok().then_some((id, rest))
}

/// An id without a colon looks like a size. First numbers are taken for ids if that makes stacks of more lines.
fn has_ids_without_colons(source: &Source) -> bool {
    let is_stack = |text: &str| sizes(text, u8::MAX.into()).is_ok();
    let (mut without_id, mut with_id) = (0, 0);
    for (_, line) in source.data_lines().filter(|(_, line)| !line.contains(':')) {
        without_id += usize::from(is_stack(line));
        with_id += usize::from(split_after_number(line).is_some_and(|(_, rest)| is_stack(rest)));
    }
    // A single line is more likely to be mistyped.
    with_id > without_id.max(1)
}

/// Splits a file into instances. Their faults are found later, by [`sizes`], so that one bad line can be skipped.
pub fn instances(source: &Source, _: &Settings) -> Result<Vec<Instance>> {
    let begins_with_ids = has_ids_without_colons(source);
    let mut instances = Vec::new();
    for (number, line) in source.data_lines() {
        let place = source.place(number);
        instances.push(match split_at_colon(line).or(split_after_number(line).filter(|_| begins_with_ids)) {
            Some((id, stack)) => Instance::new(stack.trim(), place).with_id(id),
            None => Instance::new(line, place),
        });
    }
    Ok(instances)
}

/// The sizes in `text`, counted from 0.
pub fn sizes(text: &str, max_pancakes: usize) -> Result<Vec<u8>> {
    let words = || text.split(is_separator).filter(|word| !word.is_empty());
    let count = words().count();
    if !(1..=max_pancakes).contains(&count) {
        return Err(Error::input(format!(
            "a stack has 1 to {max_pancakes} pancakes, and this one has {count}"
        )));
    }
    let mut numbers = Vec::new();
    for word in words() {
        let number: usize =
            word.parse().map_err(|_| Error::input(format!("{word:.40} is not a pancake's size")))?;
        numbers.push(number);
    }
    let first = usize::from(!numbers.contains(&0));
    let last = first + count - 1;
    if let Some(missing) = (first..=last).find(|size| !numbers.contains(size)) {
        return Err(Error::input(format!(
            "a stack of {count} holds each size from {first} to {last} once, and this one has no {missing}; \
             if its first number is an id, put a colon after that"
        )));
    }
    Ok(numbers.iter().map(|number| (number - first) as u8).collect())
}
