//! FASTA files. A line of `//` ends a family, so one file can hold several.

use super::alignment::{MAX_SEQUENCES, Sequence, check_size};
use super::matrix::Matrix;
use crate::error::{Error, Result, excerpt};
use crate::input::Source;

/// Each family, with its first line.
pub(crate) fn families(source: &Source, matrix: &Matrix) -> Result<Vec<(usize, Vec<Sequence>)>> {
    let fail = |line, cause: String| Error::input(cause).at(source.place(line));
    // Each sequence with its line, and whether a `*` has ended it.
    let mut families: Vec<Vec<(usize, Sequence, bool)>> = vec![Vec::new()];
    let is_bare = source.is_inline() && !source.text().contains('>');
    let words = source.text().split([' ', ',', '\n']).filter(|word| !word.is_empty());
    let bare =
        words.filter(|_| is_bare).flat_map(|word| [(1, if word == "//" { "" } else { ">" }), (1, word)]);
    for (line, text) in bare.chain(source.lines().filter(|_| !is_bare)) {
        // Files that were joined keep their byte-order marks.
        let (text, last) = (text.trim_start_matches('\u{feff}').trim(), families.len() - 1);
        let family = &mut families[last];
        if text == "//" {
            families.push(Vec::new());
        } else if let Some(title) = text.strip_prefix('>') {
            if family.len() == MAX_SEQUENCES {
                return Err(fail(
                    line,
                    format!("a family has at most {MAX_SEQUENCES} sequences, and this is one more"),
                ));
            }
            let name = title.split_whitespace().next().map_or((family.len() + 1).to_string(), excerpt);
            family.push((line, Sequence { name, residues: Vec::new() }, false));
        } else if !text.is_empty() && !text.starts_with([';', '#']) {
            let (_, sequence, ended) = family.last_mut().ok_or_else(|| {
                fail(line, "a sequence needs a line with > and its name above it".to_owned())
            })?;
            // The gaps of an earlier alignment are no part of the sequence.
            for letter in text.chars().filter(|letter| !letter.is_whitespace() && !"-.".contains(*letter)) {
                match u8::try_from(letter.to_ascii_uppercase()) {
                    _ if *ended => {
                        return Err(fail(
                            line,
                            format!("{} goes on after the * that ends it", sequence.name),
                        ));
                    }
                    Ok(b'*') => *ended = true,
                    Ok(residue) if matrix.knows(residue) => sequence.residues.push(residue),
                    _ => {
                        return Err(fail(
                            line,
                            format!("{letter:?} in {} is no residue of the matrix", sequence.name),
                        ));
                    }
                }
            }
        }
    }
    let finished = |family: Vec<(usize, Sequence, bool)>| {
        if let Some((line, sequence, _)) = family.iter().find(|(_, sequence, _)| sequence.residues.is_empty())
        {
            return Err(fail(*line, format!("the sequence {} has no residues", sequence.name)));
        }
        let (line, sequences): (usize, Vec<_>) =
            (family[0].0, family.into_iter().map(|(_, sequence, _)| sequence).collect());
        check_size(&sequences).map_err(|error| error.at(source.place(line)))?;
        Ok((line, sequences))
    };
    families.into_iter().filter(|family| !family.is_empty()).map(finished).collect()
}

pub(crate) fn text(sequences: &[Sequence]) -> String {
    sequences
        .iter()
        .map(|sequence| format!(">{}\n{}\n", sequence.name, String::from_utf8_lossy(&sequence.residues)))
        .collect()
}
