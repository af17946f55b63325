//! Ids for instances, and the `select` option.

use super::instance::Instance;
use crate::error::{Error, Result, excerpt};
use std::collections::{HashMap, HashSet};

/// Gives every instance an id, and keeps those that `selection` names, such as `1-10,12`.
///
/// An instance that could not be read is kept too if the selection may mean it. The second result is a warning, if such
/// an instance is left out and may have shifted the positions of the others.
pub(crate) fn select(
    mut instances: Vec<Instance>,
    selection: Option<&str>,
) -> Result<(Vec<Instance>, Option<String>)> {
    let is_numbered: Vec<bool> = instances.iter().map(|instance| instance.id.is_none()).collect();
    for (position, instance) in (1..).zip(&mut instances) {
        instance.id.get_or_insert_with(|| format!("{position}"));
    }
    let chosen = match selection.filter(|selection| *selection != "all") {
        Some(selection) => chosen_by(selection, &instances)?,
        None => vec![true; instances.len()],
    };

    let (mut selected, mut fault_left_out, mut warning) = (Vec::new(), None, None);
    for (position, instance) in instances.into_iter().enumerate() {
        if !chosen[position] {
            fault_left_out = fault_left_out.or(instance.fault);
            continue;
        }
        if let Some(fault) = fault_left_out.as_ref().filter(|_| is_numbered[position] && warning.is_none()) {
            warning =
                Some(format!("{fault}; it is not selected, and counts as one instance in the numbering"));
        }
        selected.push(instance);
    }
    refuse_repeated_ids(&selected)?;
    Ok((selected, warning))
}

fn refuse_repeated_ids(instances: &[Instance]) -> Result<()> {
    let mut places = HashMap::new();
    // An instance that could not be read may have had another id than its position.
    for instance in instances.iter().filter(|instance| instance.fault.is_none()) {
        if let Some(first) = places.insert(instance.id(), &instance.place) {
            let cause = format!("the id {} is also used at {first}", excerpt(instance.id()));
            return Err(Error::input(cause).at(&instance.place));
        }
    }
    Ok(())
}

/// For each instance, whether `selection` names it.
fn chosen_by(selection: &str, instances: &[Instance]) -> Result<Vec<bool>> {
    let mut positions: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, instance) in instances.iter().enumerate() {
        positions.entry(instance.id()).or_default().push(position);
    }
    let is_valid = |position: &usize| instances[*position].fault.is_none();
    for with_one_id in positions.values_mut().filter(|positions| positions.iter().any(is_valid)) {
        with_one_id.retain(is_valid);
    }

    let mut chosen = vec![false; instances.len()];
    for part in selection.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        let named = match positions.get(part) {
            Some(named) => named.clone(),
            None => in_range(part, instances, &positions)?,
        };
        for position in named {
            chosen[position] = true;
        }
    }
    if !chosen.contains(&true) {
        return Err(Error::option("select", "select names no instance"));
    }
    Ok(chosen)
}

/// The positions of the instances in a range of ids, such as `1-10`.
fn in_range(part: &str, instances: &[Instance], positions: &HashMap<&str, Vec<usize>>) -> Result<Vec<usize>> {
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let (from, to) = part.split_once(['-', '–']).unwrap_or((part, part));
    let (from, to) = number(from).zip(number(to)).ok_or_else(|| missing(part, instances))?;
    if from > to {
        return Err(Error::option("select", format!("the range {part} in select runs backwards")));
    }
    let (mut named, mut numbers) = (Vec::new(), HashSet::new());
    for (id, with_id) in positions {
        if let Some(id) = number(id).filter(|id| (from..=to).contains(id)) {
            named.extend(with_id);
            numbers.insert(id);
        }
    }
    // Ids may have gaps, but a range that overshoots them is more likely a slip.
    if !numbers.contains(&from) || !numbers.contains(&to) {
        return Err(missing(part, instances));
    }
    // An id in a gap may belong to an instance that could not be read.
    if numbers.len() as u64 <= to - from {
        named.extend((0..instances.len()).filter(|&position| instances[position].fault.is_some()));
    }
    Ok(named)
}

fn missing(part: &str, instances: &[Instance]) -> Error {
    let mut cause = format!("select names {:?}, and no instance has that id", excerpt(part));
    if let Some((first, last)) = instances.first().zip(instances.last()) {
        cause += &format!("; the ids run from {} to {}", first.id(), last.id());
    }
    if let Some(fault) = instances.iter().find_map(|instance| instance.fault.as_ref()) {
        cause += &format!(". It may be this one, which cannot be read: {fault}");
    }
    Error::option("select", cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(selection: &str) -> Result<String> {
        let mut instances = vec![Instance::new("", "file:1"); 12];
        instances[11].id = Some("hard-one".to_owned());
        let (chosen, _) = select(instances, Some(selection))?;
        Ok(chosen.iter().map(Instance::id).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn ranges_and_names_choose_each_instance_once_in_file_order() {
        assert_eq!(ids("hard-one, 9-11,2,10,").unwrap(), "2 9 10 11 hard-one");
    }

    #[test]
    fn a_selection_that_misses_is_refused() {
        for selection in ["13", "0-3", "1-99999999999", "5-2", "x", ","] {
            assert!(ids(selection).is_err(), "{selection}");
        }
    }
}
