//! A text file, decoded in the one place that knows how editors save text.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

/// No input may be larger.
const MAX_BYTES: u64 = 256 << 20;

/// The text of an input, with `\n` line ends and no byte-order mark.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    name: String,
    text: String,
    #[serde(skip)]
    path: Option<PathBuf>,
    /// Whether it is the value of a flag or key, whose own lines mean nothing to the user.
    #[serde(skip)]
    inline: bool,
    /// Why its file could not be read, if it could not.
    #[serde(skip)]
    fault: Option<Box<Error>>,
}

impl Source {
    /// Text that messages will call `name`.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let mut text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}').to_owned();
        if text.contains('\r') {
            // A file converted to CRLF twice has two carriage returns a line.
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { name: name.into(), text, path: None, inline: false, fault: None }
    }

    /// Text that the user wrote at `place`.
    pub(crate) fn inline(place: &str, text: &str) -> Self {
        Self { inline: true, ..Self::new(place, text) }
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte-order mark. Bytes that are neither, such as Latin-1 in
    /// a comment, become U+FFFD.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_within(path, MAX_BYTES)
    }

    /// Opens one of several files. If it cannot be read, it is empty and keeps the error, which matters only if it is
    /// selected.
    pub(crate) fn open_or_keep_fault(path: &Path) -> Self {
        Self::open(path).unwrap_or_else(|error| Self {
            path: Some(path.to_owned()),
            fault: Some(Box::new(error)),
            ..Self::new(path.display().to_string(), "")
        })
    }

    pub(crate) fn fault(&self) -> Option<&Error> {
        self.fault.as_deref()
    }

    pub(crate) fn open_within(path: &Path, max_bytes: u64) -> Result<Self> {
        let name = path.display().to_string();
        let file =
            std::fs::File::open(path).map_err(|error| Error::io(path, "read it", error).into_input())?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > max_bytes) {
            return Err(too_large(max_bytes).at(name));
        }
        Ok(Self { path: Some(path.to_owned()), ..Self::read(name, file, max_bytes)? })
    }

    pub(crate) fn standard_input() -> Result<Self> {
        Self::read("standard input".to_owned(), std::io::stdin(), MAX_BYTES)
    }

    fn read(name: String, reader: impl Read, max_bytes: u64) -> Result<Self> {
        let mut bytes = Vec::new();
        let text = match reader.take(max_bytes + 1).read_to_end(&mut bytes) {
            Err(error) => Err(Error::input(format!("cannot read it: {error}"))),
            Ok(length) if length as u64 > max_bytes => Err(too_large(max_bytes)),
            Ok(_) => decode(&bytes),
        };
        Ok(Self::new(name.clone(), &text.map_err(|error| error.at(name))?))
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The lines, each with its number from 1.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines())
    }

    /// As [`Self::lines`], for a format with a line of numbers for each instance. It leaves out comments from `#` on, lines
    /// without a letter or a digit, and headings above the first instance. A heading begins with a word, and never has two numbers
    /// in a row.
    pub fn data_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_heading = |line: &str| {
            let words = line.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
            let are_numbers: Vec<bool> = words.map(|word| word.starts_with(char::is_numeric)).collect();
            are_numbers.first() == Some(&false) && !are_numbers.windows(2).any(|pair| pair == [true, true])
        };
        self.lines()
            .map(|(number, line)| (number, line.split('#').next().unwrap_or_default().trim()))
            .filter(|(_, line)| line.contains(char::is_alphanumeric))
            .skip_while(move |(_, line)| is_heading(line))
    }

    /// `name:line`, for [`Error::at`] and [`Instance::new`](crate::Instance::new).
    pub fn place(&self, line: usize) -> String {
        if self.inline { self.name.clone() } else { format!("{}:{line}", self.name) }
    }

    /// The part above `line`, or else all of it.
    pub(crate) fn before_line(&self, line: Option<usize>) -> Self {
        let text = self.text.split_inclusive('\n').take(line.map_or(usize::MAX, |line| line - 1)).collect();
        Self {
            name: self.name.clone(),
            text,
            path: self.path.clone(),
            inline: self.inline,
            fault: self.fault.clone(),
        }
    }

    pub(crate) fn is_inline(&self) -> bool {
        self.inline
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file that it came from, if any.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(Error::input("it is not a text file; unpack it, or save it as plain text in UTF-8"));
    }
    Ok(text)
}

fn too_large(max_bytes: u64) -> Error {
    Error::input(format!("it is larger than the limit of {} MiB", max_bytes >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String> {
        Source::read("file".to_owned(), bytes, 1 << 20).map(|source| source.text)
    }

    #[test]
    fn every_way_to_save_text_reads_alike() {
        let utf16 = |unit: fn(u16) -> [u8; 2]| {
            "\u{feff}é 1\r\n2\r\n".encode_utf16().flat_map(unit).collect::<Vec<u8>>()
        };
        let saved: [&[u8]; 4] = [
            "\u{feff}é 1\r\n2\r\n".as_bytes(),
            "é 1\r2\r".as_bytes(),
            &utf16(u16::to_le_bytes),
            &utf16(u16::to_be_bytes),
        ];
        for bytes in saved {
            assert_eq!(read(bytes).unwrap(), "é 1\n2\n");
        }
        assert_eq!(read(b"1 # caf\xE9\n2\n").unwrap(), "1 # caf\u{fffd}\n2\n");
    }

    #[test]
    fn binary_and_endless_input_is_refused() {
        assert!(read(b"PK\x03\x04\0\0").unwrap_err().to_string().contains("not a text file"));
        let endless = Source::read("file".to_owned(), std::io::repeat(b'1'), 1 << 20);
        assert_eq!(endless.unwrap_err().to_string(), "file: it is larger than the limit of 1 MiB");
    }
}
