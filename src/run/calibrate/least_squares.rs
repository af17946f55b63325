//! Non-negative least squares, by coordinate descent on the normal equations.

/// Where the data cannot tell two unknowns apart, this much of a penalty on their size splits their sum evenly.
const RIDGE: f64 = 1e-3;
const SWEEPS: usize = 5000;

/// The sum of each unknown times its factor should be the target.
pub(super) struct Equation {
    pub terms: Vec<(usize, f64)>,
    pub target: f64,
}

pub(super) fn solve(equations: &[Equation], unknowns: usize) -> Vec<f64> {
    let (mut products, mut targets) = (vec![vec![0.0; unknowns]; unknowns], vec![0.0; unknowns]);
    for Equation { terms, target } in equations {
        for &(row, factor) in terms {
            targets[row] += factor * target;
            for &(column, other) in terms {
                products[row][column] += factor * other;
            }
        }
    }
    let mut values = vec![0.0; unknowns];
    for _ in 0..SWEEPS {
        for (unknown, row) in products.iter().enumerate().filter(|(unknown, row)| row[*unknown] > 0.0) {
            values[unknown] = 0.0;
            let explained: f64 = row.iter().zip(&values).map(|(product, value)| product * value).sum();
            values[unknown] = ((targets[unknown] - explained) / (row[unknown] * (1.0 + RIDGE))).max(0.0);
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn it_finds_the_constants_behind_noisy_sums() {
        let (truth, mut random) = ([30.0, 0.0, 2.5, 400.0], Random::new(0, "least squares"));
        let mut equation = |_| {
            let terms: Vec<_> =
                [1.0, 5.0, 10.0, 0.1].iter().map(|scale| scale * random.fraction()).enumerate().collect();
            let exact: f64 = terms.iter().map(|&(unknown, factor)| truth[unknown] * factor).sum();
            Equation { terms, target: exact * (0.9 + 0.2 * random.fraction()) }
        };
        let found = solve(&(0..2000).map(&mut equation).collect::<Vec<_>>(), 4);
        assert!(
            found.iter().zip(truth).all(|(found, truth)| (found - truth).abs() < 0.03 * truth + 0.1),
            "{found:?}"
        );
    }

    #[test]
    fn no_constant_is_negative() {
        let equations = [
            Equation { terms: vec![(0, 1.0)], target: 4.0 },
            Equation { terms: vec![(0, 1.0), (1, 1.0)], target: 2.0 },
        ];
        let found = solve(&equations, 2);
        assert!((found[0] - 3.0).abs() < 0.01 && found[1] == 0.0, "{found:?}");
    }
}
