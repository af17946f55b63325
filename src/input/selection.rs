//! Ids for instances, and the `select` option.

use super::instance::Instance;
use crate::error::{Error, Result, excerpt};
use std::collections::HashMap;

/// Gives every instance an id, and keeps those that `selection` names, such as `1-10,12`.
pub(crate) fn select(mut instances: Vec<Instance>, selection: Option<&str>) -> Result<Vec<Instance>> {
    for (position, instance) in (1..).zip(&mut instances) {
        instance.id.get_or_insert_with(|| format!("{position}"));
    }
    let mut positions = HashMap::new();
    for (position, instance) in instances.iter().enumerate() {
        // An instance that could not be read may have had another id than its position.
        if instance.fault.is_some() {
            positions.entry(instance.id()).or_insert(position);
        } else if let Some(first) =
            positions.insert(instance.id(), position).filter(|&first| instances[first].fault.is_none())
        {
            let cause =
                format!("the id {} is also used at {}", excerpt(instance.id()), instances[first].place);
            return Err(Error::input(cause).at(&instance.place));
        }
    }
    let Some(selection) = selection.filter(|selection| *selection != "all") else {
        return Ok(instances);
    };

    let refuse = |cause: String| Error::option("select", cause);
    let mut chosen = vec![false; instances.len()];
    for part in selection.split(',').map(str::trim).filter(|part| !part.is_empty()) {
        let missing = || {
            let ids = instances.first().zip(instances.last());
            let span = ids.map(|(first, last)| format!("; the ids run from {} to {}", first.id(), last.id()));
            refuse(format!(
                "select names {:?}, and no instance has that id{}",
                excerpt(part),
                span.unwrap_or_default()
            ))
        };
        if let Some(&position) = positions.get(part) {
            chosen[position] = true;
            continue;
        }
        let bound = |text: &str| text.trim().parse::<u64>().ok();
        let (from, to) = part.split_once(['-', '–']).unwrap_or((part, part));
        let (from, to) = bound(from).zip(bound(to)).ok_or_else(missing)?;
        if from > to {
            return Err(refuse(format!("the range {part} in select runs backwards")));
        }
        // Ids may have gaps, but a range that overshoots them is more likely a slip.
        let (mut has_first, mut has_last) = (false, false);
        for (instance, chosen) in instances.iter().zip(&mut chosen) {
            if let Some(id) = bound(instance.id()).filter(|id| (from..=to).contains(id)) {
                *chosen = true;
                has_first |= id == from;
                has_last |= id == to;
            }
        }
        if !(has_first && has_last) {
            return Err(missing());
        }
    }
    if !chosen.contains(&true) {
        return Err(refuse("select names no instance".to_owned()));
    }
    Ok(instances
        .into_iter()
        .zip(chosen)
        .filter_map(|(instance, chosen)| chosen.then_some(instance))
        .collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(selection: &str) -> Result<String> {
        let mut instances = vec![Instance::new("", "file:1"); 12];
        instances[11].id = Some("hard-one".to_owned());
        let chosen = select(instances, Some(selection))?;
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
