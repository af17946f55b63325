//! A heuristic of your own for a built-in domain: the Manhattan distance of only some of the tiles.
//!
//! This program has parsearch's whole command line:
//!
//! ```sh
//! cargo run --release --example custom_heuristic -- check korf100 --select 12 --heuristic partial
//! cargo run --release --example custom_heuristic -- run examples/custom_heuristic.toml
//! ```

use parsearch::domain::tiles::TilesView;
use parsearch::domain::{Cost, PackedHeuristic};
use parsearch::{HeuristicEntry, OptionSpec, Registry, Result, Settings};

/// Ignoring tiles weakens the heuristic by degrees, which shows how a search copes with a weaker one.
#[derive(Clone)]
struct Partial {
    puzzle: TilesView,
    /// The moves that a tile needs from a cell, at `tile * cells + cell`. It is 0 for a tile that is ignored.
    distances: Vec<Cost>,
}

impl Partial {
    fn distance(&self, tile: usize, cell: usize) -> Cost {
        self.distances[tile * self.puzzle.size().cells() + cell]
    }
}

impl PackedHeuristic for Partial {
    fn estimate(&mut self, state: &[u64]) -> Cost {
        (0..self.puzzle.size().cells()).map(|cell| self.distance(self.puzzle.tile(state, cell), cell)).sum()
    }

    /// A move changes one tile's distance: it goes from the child's blank cell to the parent's.
    fn update(&mut self, parent: &[u64], parent_estimate: Cost, child: &[u64]) -> Cost {
        let (from, to) = (self.puzzle.cell(child, 0), self.puzzle.cell(parent, 0));
        let tile = self.puzzle.tile(child, to);
        parent_estimate + self.distance(tile, to) - self.distance(tile, from)
    }

    fn is_consistent(&self) -> bool {
        true
    }
}

fn build(puzzle: &TilesView, settings: &Settings) -> Result<Partial> {
    let ignored_tiles: usize = settings.get("ignored_tiles")?;
    let (width, cells) = (puzzle.size().width(), puzzle.size().cells());
    let mut distances = vec![0; cells * cells];
    for (home, &tile) in puzzle.goal().tiles().iter().enumerate() {
        // Tile 0 is the blank, which never counts.
        if usize::from(tile) > ignored_tiles {
            for cell in 0..cells {
                let moves = (cell / width).abs_diff(home / width) + (cell % width).abs_diff(home % width);
                distances[usize::from(tile) * cells + cell] = moves as Cost;
            }
        }
    }
    Ok(Partial { puzzle: puzzle.clone(), distances })
}

fn main() -> std::process::ExitCode {
    let ignored_tiles =
        OptionSpec::integer("ignored_tiles", 0..=24, "partial: tiles 1 to this one do not count");
    let partial = HeuristicEntry::new("partial", "the Manhattan distance of some of the tiles", build)
        .option(ignored_tiles.default("1"));
    parsearch::main(Registry::new().with_heuristic("tiles", partial))
}
