//! A file of instances, one a line, as in `(0) 4 1 (1) 3 (2) (3) 2`.
//!
//! Each peg lists its disks from the bottom. Four more pegs on the line are the goal, which otherwise has all disks on peg 3. A line
//! may begin with an id.

use super::towers::{MAX_DISKS, PEGS, Towers, bits_of};
use parsearch::{Error, Instance, Result, Settings, Source};

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || [',', ';', '"'].contains(&letter)
}

pub fn instances(source: &Source, _: &Settings) -> Result<Vec<Instance>> {
    let mut instances = Vec::new();
    for (number, line) in source.data_lines() {
        let (before, pegs) = line.split_at(line.find('(').unwrap_or(0));
        let id = before.trim_matches(|letter| is_separator(letter) || letter == ':');
        let place = source.place(number);
        instances.push(if id.is_empty() {
            Instance::new(pegs, place)
        } else if id.contains(is_separator) {
            // This is no id, and `towers` will say so.
            Instance::new(line, place)
        } else {
            Instance::new(pegs, place).with_id(id)
        });
    }
    Ok(instances)
}

pub fn towers(text: &str) -> Result<Towers> {
    let mut lists = text.split('(');
    let begins_with_peg = lists.next().is_some_and(str::is_empty);
    // One more than a start and a goal is enough to refuse the line.
    let lists: Vec<&str> = lists.take(2 * PEGS + 1).collect();
    if !begins_with_peg || ![PEGS, 2 * PEGS].contains(&lists.len()) {
        return Err(Error::input(
            "an instance lists four pegs, as in (0) 3 1 (1) (2) 2 (3), and perhaps four more for the goal",
        ));
    }
    let (start, disks) = position(&lists[..PEGS])?;
    if lists.len() == PEGS {
        return Ok(Towers { disks, start, goal: bits_of(disks) });
    }
    let (goal, goal_disks) = position(&lists[PEGS..])?;
    if goal_disks != disks {
        return Err(Error::input(format!("the start has {disks} disks, and the goal has {goal_disks}")));
    }
    Ok(Towers { disks, start, goal })
}

/// The state and the number of disks. Each list is what follows a peg's opening bracket.
fn position(lists: &[&str]) -> Result<(u64, usize)> {
    let (mut state, mut seen) = (0, [false; MAX_DISKS]);
    for (peg, list) in lists.iter().enumerate() {
        let Some((_, words)) = list.split_once(')').filter(|(name, _)| name.trim().parse() == Ok(peg)) else {
            return Err(Error::input(format!("the pegs are (0) to (3) in order, and ({peg}) is missing")));
        };
        let mut below = None;
        for word in words.split(is_separator).filter(|word| !word.is_empty()) {
            let Ok(disk @ 1..=MAX_DISKS) = word.parse() else {
                return Err(Error::input(format!(
                    "{word:.40} is no disk; disks are numbered from 1 to at most {MAX_DISKS}"
                )));
            };
            if std::mem::replace(&mut seen[disk - 1], true) {
                return Err(Error::input(format!("disk {disk} is listed twice")));
            }
            if let Some(smaller) = below.filter(|&below| below < disk) {
                return Err(Error::input(format!(
                    "on peg {peg}, disk {disk} lies on the smaller disk {smaller}; a peg lists its disks from the bottom"
                )));
            }
            below = Some(disk);
            state |= (peg as u64) << (2 * (disk - 1));
        }
    }
    let disks = seen.iter().take_while(|&&is_seen| is_seen).count();
    if disks == 0 || seen[disks..].contains(&true) {
        return Err(Error::input(format!("disk {} is on no peg", disks + 1)));
    }
    Ok((state, disks))
}
