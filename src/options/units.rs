//! Counts, times, sizes and exact fractions, as users write them.
//!
//! An error here completes the sentence "the option ...".

use std::fmt;
use std::time::Duration;

/// Reads `1000000`, `1_000_000` or `1e6`.
pub fn integer(text: &str) -> Option<u64> {
    let text = text.replace('_', "");
    text.parse().ok().or_else(|| {
        let value: f64 = text.parse().ok()?;
        (value.fract() == 0.0 && (0.0..9e15).contains(&value)).then_some(value as u64)
    })
}

/// A number and a unit from `units`, in multiples of the smallest one. `0` needs no unit.
fn quantity(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = text[number.len()..].to_lowercase();
    let number: f64 = number.trim().parse().ok().filter(|number| *number >= 0.0)?;
    if number == 0.0 && unit.is_empty() {
        return Some(0);
    }
    let (_, factor) = units.iter().find(|(names, _)| names.split(' ').any(|name| name == unit))?;
    let value = (number * *factor as f64).round();
    (value < 2f64.powi(62) && (value > 0.0 || number == 0.0)).then_some(value as u64)
}

/// `value` in the largest of `units` that keeps it whole.
fn quantity_text(value: u64, units: &[(&str, u64)]) -> String {
    match units.iter().rfind(|(_, factor)| value.is_multiple_of(*factor)) {
        Some((name, factor)) if value > 0 => format!("{}{name}", value / factor),
        _ => "0".to_owned(),
    }
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    const SECOND: u64 = 1_000_000_000;
    let units = [
        ("ns", 1),
        ("us µs μs", 1_000),
        ("ms", 1_000_000),
        ("s sec secs second seconds", SECOND),
        ("m min mins minute minutes", 60 * SECOND),
        ("h hr hour hours", 3600 * SECOND),
        ("d day days", 86_400 * SECOND),
    ];
    quantity(text, &units)
        .map(Duration::from_nanos)
        .ok_or_else(|| "must be a time with its unit, such as 30s, 5min or 100us".to_owned())
}

pub(crate) fn duration_text(duration: Duration) -> String {
    let units = [("ns", 1), ("us", 1_000), ("ms", 1_000_000), ("s", 1_000_000_000)];
    quantity_text(duration.as_nanos() as u64, &units)
}

/// A measured or modelled time, rounded for a reader.
pub(crate) fn rounded_time(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.2} ms", seconds * 1e3) } else { format!("{seconds:.2} s") }
}

pub(crate) fn bytes(text: &str) -> Result<u64, String> {
    let units = [
        ("b", 1),
        ("kb", 1_000),
        ("mb", 1_000_000),
        ("gb", 1_000_000_000),
        ("tb", 1_000_000_000_000),
        ("kib k", 1 << 10),
        ("mib m", 1 << 20),
        ("gib g", 1 << 30),
        ("tib t", 1 << 40),
    ];
    quantity(text, &units)
        .filter(|&bytes| bytes > 0)
        .ok_or_else(|| "must be a size with its unit, such as 2GiB or 500MB".to_owned())
}

pub(crate) fn bytes_text(bytes: u64) -> String {
    quantity_text(bytes, &[("B", 1), ("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30)])
}

/// Bytes a second, with or without `/s`.
pub(crate) fn byte_rate(text: &str) -> Result<u64, String> {
    bytes(text.strip_suffix("/s").unwrap_or(text))
        .map_err(|_| "must be bytes a second with their unit, such as 100GB".to_owned())
}

pub(crate) fn byte_rate_text(rate: u64) -> String {
    quantity_text(rate, &[("B", 1), ("kB", 1_000), ("MB", 1_000_000), ("GB", 1_000_000_000)])
}

const RATES: [(&str, u64); 5] =
    [("bit", 1), ("kbit", 1_000), ("Mbit", 1_000_000), ("Gbit", 1_000_000_000), ("Tbit", 1_000_000_000_000)];

/// Bits a second. `1Gb` and `1GB` are refused, since people write either for bits and for bytes.
pub(crate) fn rate(text: &str) -> Result<u64, String> {
    let units = [
        ("bit bps", 1),
        ("kbit kbps", 1_000),
        ("mbit mbps", 1_000_000),
        ("gbit gbps", 1_000_000_000),
        ("tbit tbps", 1_000_000_000_000),
    ];
    quantity(text.strip_suffix("/s").unwrap_or(text), &units)
        .filter(|&rate| rate > 0)
        .ok_or_else(|| "must be bits a second with their unit, such as 1Gbit or 100Mbit".to_owned())
}

pub(crate) fn rate_text(rate: u64) -> String {
    quantity_text(rate, &RATES)
}

/// An exact fraction of at least 1, in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio {
    pub(crate) numerator: u64,
    pub(crate) denominator: u64,
}

impl Ratio {
    /// The ratio 1.
    pub const ONE: Self = Self { numerator: 1, denominator: 1 };

    /// The number above the line.
    pub fn numerator(self) -> u64 {
        self.numerator
    }

    /// The number below the line, which is at most 1000.
    pub fn denominator(self) -> u64 {
        self.denominator
    }

    /// Reads `2`, `1.5` or `4/3`. The bounds keep weighted costs far from overflow.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let whole = |digits: &str| digits.trim().parse::<u32>().ok().map(u64::from);
        let terms = match (text.split_once('/'), text.split_once('.')) {
            (Some((above, below)), _) => whole(above).zip(whole(below)),
            (None, Some((units, decimals))) => {
                let decimals = decimals.trim_end_matches('0');
                whole(&format!("{units}{decimals}")).zip(10u64.checked_pow(decimals.len() as u32))
            }
            (None, None) => whole(text).zip(Some(1)),
        };
        terms
            .filter(|&(_, below)| below > 0)
            .map(|(above, below)| {
                let common = num_integer::gcd(above, below);
                Self { numerator: above / common, denominator: below / common }
            })
            .filter(|ratio| ratio.denominator <= 1000)
            .filter(|ratio| (ratio.denominator..=1000 * ratio.denominator).contains(&ratio.numerator))
            .ok_or_else(|| "must be from 1 to 1000 with at most 3 decimals, such as 1.5 or 4/3".to_owned())
    }

    pub(crate) fn value(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }
}

impl fmt::Display for Ratio {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if 1000u64.is_multiple_of(self.denominator) {
            write!(out, "{}", self.value())
        } else {
            write!(out, "{}/{}", self.numerator, self.denominator)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_quantities_have_one_spelling() {
        for text in ["60s", "1min", "1 m", "60000MS", "1.0 minute"] {
            assert_eq!(duration(text).map(duration_text).as_deref(), Ok("60s"), "{text}");
        }
        for text in ["2GiB", "2 gib", "2G", "2048MiB"] {
            assert_eq!(bytes(text).map(bytes_text).as_deref(), Ok("2GiB"), "{text}");
        }
        for text in ["1.5", "3/2", "1.500", "6 / 4"] {
            assert_eq!(Ratio::parse(text).unwrap().to_string(), "1.5", "{text}");
        }
        assert_eq!(Ratio::parse("8/6").unwrap().to_string(), "4/3");
        assert_eq!([integer("1e6"), integer("1_000")], [Some(1_000_000), Some(1000)]);
    }

    #[test]
    fn ambiguous_or_absurd_quantities_are_refused() {
        for text in ["30", "-1s", "0.4ns", "s", "1e30s", "nans", "infs", ""] {
            assert!(duration(text).is_err(), "{text}");
        }
        for text in ["512", "0", "2 GiBs"] {
            assert!(bytes(text).is_err(), "{text}");
        }
        for text in ["0.5", "1/0", "0/5", "1.0001", "1001", "1,5", "-2", "."] {
            assert!(Ratio::parse(text).is_err(), "{text}");
        }
        assert_eq!([integer("1.5"), integer("-1"), integer("inf")], [None; 3]);
    }
}
