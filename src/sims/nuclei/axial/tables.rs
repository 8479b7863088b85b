//! The basis as the shaders read it: one buffer of reals and one of indices. `nuclei/axial/pass.wgsl` documents their
//! records.

use bytemuck::{Pod, Zeroable};

use super::basis::{Basis, RadialChunk};
use super::grid::RADII_PER_CHUNK;
use super::schedule::Schedule;
use crate::sims::nuclei::hybrid::entry_count;

/// The sizes of a run, and where each table starts in its buffer.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sizes {
    pub solves: u32,
    pub slots: u32,
    pub heights: u32,
    pub radii: u32,
    /// The number of axial functions, which is one more than the highest shell.
    pub axial_functions: u32,
    pub blocks: u32,
    pub pairs: u32,
    /// The levels of one species.
    pub levels: u32,
    /// The entries of one species' matrices.
    pub entries: u32,
    /// The reals that the eigensolver needs for one species.
    pub scratch: u32,
    pub first_axial: u32,
    pub first_radial: u32,
    pub first_wave: u32,
    pub first_pair: u32,
    pub first_state: u32,
    pub first_entry: u32,
}

pub struct Tables {
    pub sizes: Sizes,
    /// The rings, the axial functions, the radial functions and the waves.
    pub reals: Vec<[f64; 4]>,
    /// The blocks, the axial pairs, the states and the entries.
    pub indices: Vec<[u32; 4]>,
    /// For each ring, the mean of each wave over it.
    pub wave_means: Vec<f64>,
}

/// The reals that the eigensolver needs for a matrix: three squares, padded to an even side.
fn scratch_reals(side: usize) -> usize {
    3 * side.next_multiple_of(2).pow(2)
}

/// Appends `records` to `table`, and returns the index of the first.
fn append<T>(table: &mut Vec<T>, records: impl IntoIterator<Item = T>) -> u32 {
    let first = table.len() as u32;
    table.extend(records);
    first
}

impl Tables {
    pub fn new(basis: &Basis, schedule: Schedule) -> Self {
        let Basis { grid, coulomb, blocks, pairs, axial_functions, radial_functions } = basis;
        let mut reals: Vec<_> =
            grid.rings.iter().map(|ring| [ring.squares.x, ring.squares.y, ring.volume, 0.0]).collect();
        let axial = axial_functions.iter().flatten().map(|sample| [sample.value, sample.derivative, 0.0, 0.0]);
        let lanes = |chunk: &RadialChunk| -> [[f64; 4]; RADII_PER_CHUNK] {
            std::array::from_fn(|lane| {
                [chunk.value, chunk.derivative, chunk.angular, chunk.laplacian].map(|of| of[lane])
            })
        };
        let waves = coulomb.waves.iter().map(|wave| [wave.squares.x, wave.squares.y, wave.weight, 0.0]);

        let sides: Vec<usize> = blocks.iter().map(|block| block.states.len()).collect();
        let scratch_of = |sides: &[usize]| sides.iter().copied().map(scratch_reals).sum::<usize>();
        let block_record = |index: usize| {
            [sides[index], blocks[index].levels.start, entry_count(&sides[..index]), scratch_of(&sides[..index])]
        };
        let mut indices: Vec<[usize; 4]> = (0..blocks.len()).map(block_record).collect();
        let pair_records = pairs.iter().scan(0, |end, pair| {
            let start = std::mem::replace(end, *end + pair.entries.len());
            Some([pair.nodes[0], pair.nodes[1], start, *end])
        });
        let states = blocks.iter().flat_map(|block| &block.states);
        let state_records = states.map(|state| [state.radial_function, state.is_spin_up.into(), 0, 0]);
        let entries =
            pairs.iter().flat_map(|pair| &pair.entries).map(|entry| [entry.block, entry.row, entry.column, 0]);

        let sizes = Sizes {
            solves: schedule.solves as u32,
            slots: schedule.slots as u32,
            heights: grid.heights.len() as u32,
            radii: grid.radii.len() as u32,
            axial_functions: axial_functions[0].len() as u32,
            blocks: blocks.len() as u32,
            pairs: pairs.len() as u32,
            levels: sides.iter().sum::<usize>() as u32,
            entries: entry_count(&sides) as u32,
            scratch: scratch_of(&sides) as u32,
            first_axial: append(&mut reals, axial),
            first_radial: append(&mut reals, radial_functions.iter().flatten().flat_map(lanes)),
            first_wave: append(&mut reals, waves),
            first_pair: append(&mut indices, pair_records),
            first_state: append(&mut indices, state_records),
            first_entry: append(&mut indices, entries),
        };
        Self {
            sizes,
            reals,
            indices: indices.into_iter().map(|record| record.map(|index| index as u32)).collect(),
            wave_means: (0..grid.rings.len()).flat_map(|ring| coulomb.table.col_as_slice(ring)).copied().collect(),
        }
    }
}
