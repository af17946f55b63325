//! How a figure is averaged over instances.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mean {
    Arithmetic,
    Geometric,
    /// Of ratios that are given less 1, as overheads are.
    GeometricOverOne,
}

impl Mean {
    /// Onto the scale on which this mean is the arithmetic one.
    pub fn transformed(self, value: f64) -> f64 {
        match self {
            Self::Arithmetic => value,
            Self::Geometric => value.ln(),
            Self::GeometricOverOne => value.ln_1p(),
        }
    }

    pub fn restored(self, value: f64) -> f64 {
        match self {
            Self::Arithmetic => value,
            Self::Geometric => value.exp(),
            Self::GeometricOverOne => value.exp_m1(),
        }
    }

    pub fn of(self, values: &[f64]) -> Option<f64> {
        let sum: f64 = values.iter().map(|&value| self.transformed(value)).sum();
        (!values.is_empty()).then(|| self.restored(sum / values.len() as f64))
    }
}
