//! Sliding tiles without the product's code: plain vectors and breadth-first search.

use parsearch::domain::tiles::{Board, Packing, Size, Tiles};
use parsearch::{Problem, Random};
use std::collections::HashMap;

pub const KORF_12: &str = "14 1 9 6 4 8 12 5 7 2 3 0 10 11 13 15";

/// Every shape of up to 25 cells.
pub fn sizes() -> impl Iterator<Item = Size> {
    (2..=12).flat_map(|width| (2..=12).filter_map(move |height| Size::new(width, height).ok()))
}

/// The boards one move away, with the blank going up, left, right, down.
pub fn neighbours(tiles: &[u8], width: usize) -> Vec<Vec<u8>> {
    let blank = tiles.iter().position(|&tile| tile == 0).unwrap();
    let (row, column) = ((blank / width) as isize, (blank % width) as isize);
    let cells = [(row - 1, column), (row, column - 1), (row, column + 1), (row + 1, column)];
    let on_board = |&(row, column): &(isize, isize)| {
        (0..(tiles.len() / width) as isize).contains(&row) && (0..width as isize).contains(&column)
    };
    let swapped = |(row, column): (isize, isize)| {
        let mut next = tiles.to_vec();
        next.swap(blank, row as usize * width + column as usize);
        next
    };
    cells.into_iter().filter(on_board).map(swapped).collect()
}

/// The boards at each distance from `from`, until about `most` have been seen.
pub fn layers(from: &Board, most: usize) -> Vec<Vec<Vec<u8>>> {
    let mut seen = std::collections::HashSet::from([from.tiles().to_vec()]);
    let mut layers = vec![vec![from.tiles().to_vec()]];
    while seen.len() < most {
        let next = layers.last().unwrap().iter().flat_map(|tiles| neighbours(tiles, from.size().width()));
        let next: Vec<_> = next.filter(|tiles| seen.insert(tiles.clone())).collect();
        if next.is_empty() {
            break;
        }
        layers.push(next);
    }
    layers
}

pub fn distances(from: &Board) -> HashMap<Vec<u8>, u64> {
    (0..)
        .zip(layers(from, usize::MAX))
        .flat_map(|(depth, layer)| layer.into_iter().map(move |tiles| (tiles, depth)))
        .collect()
}

pub fn manhattan(from: &[u8], to: &[u8], width: usize) -> u64 {
    let distance = |(cell, tile): (usize, &u8)| {
        let home = to.iter().position(|other| other == tile).unwrap();
        ((cell / width).abs_diff(home / width) + (cell % width).abs_diff(home % width)) as u64
    };
    from.iter().enumerate().filter(|(_, tile)| **tile != 0).map(distance).sum()
}

pub fn random_board(size: Size, random: &mut Random) -> Board {
    let mut tiles: Vec<u8> = (0..size.cells() as u8).collect();
    random.shuffle(&mut tiles);
    Board::new(size, tiles).unwrap()
}

/// The board after sliding each named tile, each of which must lie beside the blank.
pub fn play(start: &Board, moves: &[String]) -> Vec<u8> {
    moves.iter().fold(start.tiles().to_vec(), |tiles, tile| {
        let from = tiles.iter().position(|other| other.to_string() == *tile).unwrap();
        neighbours(&tiles, start.size().width())
            .into_iter()
            .find(|next| next[from] == 0)
            .expect("an illegal move")
    })
}

/// The puzzle on the public traits alone, as a user's domain would be.
pub fn plain_problem<P: Packing>(start: &Board, goal: &Board) -> Problem {
    let tiles = Tiles::<P>::new(start, goal).unwrap();
    let manhattan = tiles.manhattan();
    Problem::builder(tiles).with_features().heuristic(manhattan)
}
