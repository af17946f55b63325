//! Takes absolute paths out of text. They mean nothing on another machine, and may give an anonymous author away.

use crate::experiment::table::Table;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;

/// The absolute paths that an experiment has used, and the folders above them.
#[derive(Default)]
pub(super) struct KnownPaths(BTreeSet<String>);

impl KnownPaths {
    pub fn add(&mut self, path: &Path) {
        for spelling in [std::path::absolute(path), path.canonicalize()].into_iter().flatten() {
            let named = spelling.ancestors().filter(|folder| folder.parent().is_some());
            self.0.extend(named.map(|folder| folder.display().to_string()));
        }
    }

    /// Adds each word of a config that looks like an absolute path, as in its launcher or its comments.
    pub fn add_all_in(&mut self, config: &str) {
        let words = config.split(|letter: char| letter.is_whitespace() || "\"'`=,()[]".contains(letter));
        for word in words
            .filter(|word| word.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphabetic)))
        {
            self.add(Path::new(word));
        }
    }

    /// `text` with each known path cut down to its last name.
    pub fn shortened(&self, text: &str) -> String {
        let mut text = text.to_owned();
        // In this order, a path comes before the folders above it.
        for path in self.0.iter().rev() {
            let name = Path::new(path).file_name().map_or(".".into(), |name| name.to_string_lossy());
            let starts: Vec<usize> = text.match_indices(path).map(|(start, _)| start).collect();
            for start in starts.into_iter().rev() {
                let is_in_a_name = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
                let end = start + path.len();
                if !text[..start].ends_with(is_in_a_name) && !text[end..].starts_with(char::is_alphanumeric) {
                    text.replace_range(start..end, &name);
                }
            }
        }
        text
    }

    pub fn shorten_json(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.shortened(text),
            Value::Array(items) => {
                for item in items {
                    self.shorten_json(item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    self.shorten_json(field);
                }
            }
            _ => {}
        }
    }

    pub fn shorten_cells(&self, table: &mut Table) {
        for column in table.columns.clone() {
            for index in 0..table.records.len() {
                let text = table.get(&table.records[index], &column);
                if text.contains('/') {
                    table.set(index, &column, &self.shortened(text));
                }
            }
        }
    }
}
