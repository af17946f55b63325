//! What is known of one column.

use super::mean::Mean;

/// Values by column. A column that does not apply is absent.
pub(crate) type Figures = serde_json::Map<String, serde_json::Value>;

/// The result files that have columns from the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum File {
    Runs,
    Workers,
    Solutions,
    Instances,
    Summary,
}

/// What a cell holds, unless it is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    /// A whole number from 0.
    Count,
    Number,
    /// `true` or `false`.
    Flag,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub files: &'static [File],
    /// Whether it says which run or search a row is of, and so comes before the columns of the options.
    pub is_identity: bool,
    /// Whether it is a figure of one search on one instance: the median of its repeats, or a ratio of such.
    pub is_per_instance: bool,
    /// How `summary.csv` averages that figure over the instances.
    pub mean: Option<Mean>,
    pub has_interval: bool,
    /// Whether a run that a limit stopped would have had more of it than any run that ended.
    pub is_effort: bool,
    pub meaning: &'static str,
}

impl Column {
    pub const fn new(name: &'static str, kind: Kind, files: &'static [File], meaning: &'static str) -> Self {
        Self {
            name,
            kind,
            files,
            is_identity: false,
            is_per_instance: false,
            mean: None,
            has_interval: false,
            is_effort: false,
            meaning,
        }
    }

    pub const fn identity(self) -> Self {
        Self { is_identity: true, ..self }
    }

    pub const fn per_instance(self) -> Self {
        Self { is_per_instance: true, ..self }
    }

    pub const fn averaged(self) -> Self {
        Self { mean: Some(Mean::Arithmetic), ..self.per_instance() }
    }

    /// Averaged by `mean`, with a confidence interval.
    pub const fn estimated(self, mean: Mean) -> Self {
        Self { mean: Some(mean), has_interval: true, ..self.per_instance() }
    }

    pub const fn effort(self) -> Self {
        Self { is_effort: true, ..self.averaged() }
    }

    pub fn is_in(&self, file: File) -> bool {
        self.files.contains(&file)
            || file == File::Instances && self.is_per_instance
            || file == File::Summary && self.mean.is_some()
    }
}

pub(crate) fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

/// A ratio to six significant digits, which is more than any measurement here supports.
pub(crate) fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
