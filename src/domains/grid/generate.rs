//! Generates maps with random obstacles from a seed, and connected start and goal cells on them.

use super::map::{Cell, check_size};
use crate::error::{Error, Result};
use crate::random::Random;

pub(crate) struct Generated {
    /// The map's text, in the Moving AI format.
    pub map: String,
    pub pairs: Vec<(Cell, Cell)>,
}

/// Each cell is blocked with probability `obstacles`. Starts and goals are drawn uniformly from the largest
/// connected region. That region is the same for four-way and eight-way movement, because no move cuts a
/// corner.
pub(crate) fn generate(
    (width, height): (u32, u32),
    obstacles: f64,
    count: usize,
    random: &mut Random,
) -> Result<Generated> {
    check_size(width, height).map_err(|error| error.blame("size"))?;
    let mut map = format!("type octile\nheight {height}\nwidth {width}\nmap\n");
    let header = map.len();
    for _ in 0..height {
        map.extend((0..width).map(|_| if random.fraction() < obstacles { '@' } else { '.' }).chain(['\n']));
    }
    if count == 0 {
        return Ok(Generated { map, pairs: Vec::new() });
    }
    let stride = width as usize + 1;
    let region = largest_region(&map.as_bytes()[header..], stride);
    if region.len() < 2 {
        return Err(Error::option(
            "obstacles",
            "no two cells of this map are connected; give a larger size or fewer obstacles",
        ));
    }
    let cell = |index: usize| (region[index] % stride as u32, region[index] / stride as u32);
    let pair = |_| {
        let start = random.below(region.len());
        (cell(start), cell((start + 1 + random.below(region.len() - 1)) % region.len()))
    };
    Ok(Generated { pairs: (0..count).map(pair).collect(), map })
}

/// Returns the cells of the largest connected region, as offsets into `rows`. The newline after each row
/// keeps a region from wrapping around.
fn largest_region(rows: &[u8], stride: usize) -> Vec<u32> {
    let mut unseen: Vec<bool> = rows.iter().map(|&letter| letter == b'.').collect();
    let (mut largest, mut region) = (Vec::new(), Vec::new());
    for first in 0..rows.len() {
        if !std::mem::take(&mut unseen[first]) {
            continue;
        }
        region.clear();
        region.push(first as u32);
        let mut next = 0;
        while let Some(position) = region.get(next).map(|&position| position as usize) {
            for neighbour in
                [position.wrapping_sub(stride), position.wrapping_sub(1), position + 1, position + stride]
            {
                if unseen.get_mut(neighbour).is_some_and(std::mem::take) {
                    region.push(neighbour as u32);
                }
            }
            next += 1;
        }
        if region.len() > largest.len() {
            std::mem::swap(&mut largest, &mut region);
        }
    }
    largest
}
