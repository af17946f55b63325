//! Reads the instances of one `[[instances]]` table.

use super::choices::Choice;
use super::config::{Config, Input, InstanceSet, Options, Value, only};
use crate::error::{Error, Result};
use crate::input::Source;
use crate::kit::{DomainEntry, InstanceList};
use crate::registry::Registry;
use std::collections::BTreeMap;

pub(super) struct ReadSet<'a> {
    pub domain: &'a DomainEntry,
    pub name: String,
    pub list: InstanceList,
}

pub(super) fn read_set<'a>(
    registry: &'a Registry,
    config: &Config,
    set: &InstanceSet,
) -> Result<ReadSet<'a>> {
    let options: BTreeMap<&str, &Vec<Value>> =
        config.defaults.iter().chain(&set.options).map(|(name, values)| (&**name, values)).collect();
    let choice = Choice { values: options.iter().map(|(&name, values)| (name, &values[0])).collect() };
    let given = choice.located(config);
    let named_domain =
        || registry.domain(given.text("domain")).map_err(|error| choice.locate(error, &set.place));
    let (domain, sources, name) = match &set.input {
        Input::Named(inputs) => {
            let (mut domain, mut sources) = (named_domain()?, Vec::new());
            for input in inputs {
                let locate = |error: Error| choice.locate(error.within(), &input.place);
                let (first, mut more) =
                    registry.open_input(&input.text, &config.folder, &given).map_err(locate)?;
                sources.append(&mut more);
                domain = if inputs.len() == 1 {
                    first
                } else {
                    registry.domain_of_all(&sources, &given).map_err(locate)?
                };
            }
            let stem = std::path::Path::new(&inputs[0].text).file_stem().filter(|_| inputs.len() == 1);
            (domain, sources, stem.map_or(domain.name.to_owned(), |stem| stem.to_string_lossy().into_owned()))
        }
        Input::Boards(boards) => (
            named_domain()?,
            boards.iter().map(|board| Source::inline(&board.place, &board.text)).collect(),
            "boards".to_owned(),
        ),
        Input::Generated(generate) => {
            let values = generate.iter().map(|(name, values)| Ok((&**name, only(name, values)?)));
            let mut own = Choice { values: values.collect::<Result<_>>()? };
            let domain = match own.values.remove("domain") {
                Some(name) => registry.domain(Some(&name.text)).map_err(|error| error.at(&name.place))?,
                None => named_domain()?,
            };
            // What the set says of its instances, such as their size, holds for generated ones too.
            let generator_options = domain.generator_options()?;
            let chosen =
                own.settings().resolved(&generator_options).map_err(|error| own.locate(error, &set.place))?;
            for (option, _) in &domain.options {
                let is_shared = generator_options.iter().any(|other| other.name == option.name)
                    && (domain.unused_by_generator)(option.name, &chosen).is_none();
                if let Some([value]) =
                    options.get(option.name).map(|values| &values[..]).filter(|_| is_shared)
                {
                    own.values.entry(option.name).or_insert(value);
                }
            }
            let text =
                registry.generate(domain, &own.settings()).map_err(|error| own.locate(error, &set.place))?;
            (domain, vec![Source::inline(&set.place, &text)], format!("generated-{}", domain.name))
        }
    };
    for (name, values) in options.iter().filter(|(name, _)| Registry::reads(domain, name)) {
        only(name, values)?;
    }
    let list =
        registry.instances(domain, &sources, &given).map_err(|error| choice.locate(error, &set.place))?;
    if let Input::Generated(generate) = &set.input {
        refuse_overridden(generate, &options, &list)?;
    }
    Ok(ReadSet { domain, name: set.name.as_ref().map_or(name, |name| name.text.clone()), list })
}

/// The options of a set replace those that its input states. An option of the generator must not be lost in that way.
fn refuse_overridden(
    generate: &Options,
    options: &BTreeMap<&str, &Vec<Value>>,
    list: &InstanceList,
) -> Result<()> {
    for (name, stated) in list.instances.iter().take(1).flat_map(|instance| instance.stated.iter()) {
        let Some(values) = options.get(name).filter(|_| generate.contains_key(name)) else { continue };
        if !values.iter().any(|value| value.text.trim().eq_ignore_ascii_case(stated)) {
            let cause = format!("{name} is {} here, and {stated} in generate; give it once", values[0].text);
            return Err(Error::input(cause).at(&values[0].place));
        }
    }
    Ok(())
}
