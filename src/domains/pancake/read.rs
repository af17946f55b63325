//! A file of stacks, one a line: the sizes from the top, counted from 0 or from 1. A line may begin with an id.

use parsearch::{Error, Instance, Result, Settings, Source};

const SEPARATORS: &[char] = &[',', ';', '"', '[', ']', '(', ')'];

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || SEPARATORS.contains(&letter)
}

/// A line's first word, and the rest.
fn split_first_word(line: &str) -> (&str, &str) {
    line.trim_start_matches(is_separator).split_once(is_separator).unwrap_or((line, ""))
}

/// Splits a file into instances. Their faults are found later, by [`sizes`], so that one bad line can be skipped.
pub fn instances(source: &Source, _: &Settings) -> Result<Vec<Instance>> {
    // An id without a colon looks like a size. It is an id if that makes a stack of more of the lines.
    let is_stack = |text: &str| sizes(text, u8::MAX.into()).is_ok();
    let whole = source.data_lines().filter(|(_, line)| is_stack(line)).count();
    let after_id = source.data_lines().filter(|(_, line)| is_stack(split_first_word(line).1)).count();
    let has_bare_ids = after_id > whole.max(1);

    let mut instances = Vec::new();
    for (number, line) in source.data_lines() {
        let place = source.place(number);
        instances.push(match line.split_once(':').or(has_bare_ids.then(|| split_first_word(line))) {
            Some((id, stack)) => Instance::new(stack.trim(), place).with_id(id.trim_matches(is_separator)),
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
