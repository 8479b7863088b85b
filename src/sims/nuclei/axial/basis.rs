//! The basis of a cylindrical oscillator: its states, the blocks that they fall into, and their functions on the grid.
//!
//! A state is a function of z, times a function of r, times a spinor. So an integral over the grid splits into one over
//! the heights, which depends only on the two states' numbers of nodes along z, and one over the radii. The entries of
//! all blocks are therefore grouped by that pair of numbers.

use std::ops::Range;

use anyhow::Result;

use super::coulomb::Coulomb;
use super::grid::{Grid, RADII_PER_CHUNK};
use super::oscillator::{Sample, hermite_functions, laguerre_functions};
use crate::sims::nuclei::nuclide::SPECIES_COUNT;

/// The values of something at a few neighbouring radii.
pub type Chunk = [f64; RADII_PER_CHUNK];

/// A state of the oscillator. It also stands for its image under time reversal.
#[derive(Clone, Copy)]
pub struct BasisState {
    /// The number of nodes along the axis, nz.
    pub axial_nodes: usize,
    /// The number of nodes across the axis, nr.
    pub radial_nodes: usize,
    /// The orbital angular momentum about the axis.
    pub lambda: usize,
    pub is_spin_up: bool,
    /// An index into [`Basis::radial_functions`].
    pub radial_function: usize,
}

impl BasisState {
    pub fn shell(&self) -> usize {
        self.axial_nodes + 2 * self.radial_nodes + self.lambda
    }

    /// 1 for a spin along the angular momentum, and -1 for one against it.
    pub fn spin(&self) -> f64 {
        if self.is_spin_up { 1.0 } else { -1.0 }
    }
}

/// The states with one angular momentum Omega about the axis and one parity. The Hamiltonian mixes only these.
pub struct Block {
    pub twice_omega: usize,
    pub is_even: bool,
    pub states: Vec<BasisState>,
    /// The indices of the block's levels among all those of a species.
    pub levels: Range<usize>,
}

/// An entry of a block's matrix, which also stands for its mirror image.
#[derive(Clone, Copy)]
pub struct Entry {
    pub block: usize,
    pub row: usize,
    pub column: usize,
}

/// The entries whose row and column have these numbers of nodes along the axis. The row's is never the smaller.
pub struct AxialPair {
    pub nodes: [usize; 2],
    pub entries: Vec<Entry>,
}

impl AxialPair {
    /// Whether the entries join states of the same spin. Parity allows only that, or only opposite spins.
    pub fn keeps_spin(&self) -> bool {
        self.nodes[0] % 2 == self.nodes[1] % 2
    }
}

/// A radial function R at a few radii.
#[derive(Clone, Copy)]
pub struct RadialChunk {
    pub value: Chunk,
    pub derivative: Chunk,
    /// R Lambda / r, with the sign of the spin.
    pub angular: Chunk,
    /// The Laplacian across the axis of R, with its factor exp(i Lambda phi).
    pub laplacian: Chunk,
}

pub struct Basis {
    pub grid: Grid,
    pub coulomb: Coulomb,
    /// The largest come first.
    pub blocks: Vec<Block>,
    pub pairs: Vec<AxialPair>,
    /// For each height, Hermite's function of each number of nodes.
    pub axial_functions: Vec<Vec<Sample>>,
    /// For each Lambda, spin and number of radial nodes, the function over all radii.
    pub radial_functions: Vec<Vec<RadialChunk>>,
}

/// The number of levels of one species in a basis whose highest shell is `shells`. Each holds two particles.
pub const fn level_count(shells: usize) -> usize {
    (shells + 1) * (shells + 2) * (shells + 3) / 6
}

impl Basis {
    /// The basis of all states with nz + 2 nr + Lambda up to `shells`.
    pub fn new(shells: usize) -> Result<Self> {
        let grid = Grid::new(shells)?;
        let mut radial_functions = Vec::new();
        let mut states = Vec::new();
        // Omega is above zero, so a spin points down only against some orbital angular momentum.
        let spinors = (0..=shells).flat_map(|lambda| [(lambda, true), (lambda, false)]);
        for (lambda, is_spin_up) in spinors.filter(|&(lambda, is_spin_up)| is_spin_up || lambda > 0) {
            for radial_nodes in 0..=(shells - lambda) / 2 {
                let radial_function = radial_functions.len();
                let lowest = BasisState { axial_nodes: 0, radial_nodes, lambda, is_spin_up, radial_function };
                radial_functions.push(tabulate_radial_function(&grid, &lowest));
                states.extend((0..=shells - lowest.shell()).map(|axial_nodes| BasisState { axial_nodes, ..lowest }));
            }
        }

        let blocks = blocks_of(states);
        Ok(Self {
            coulomb: Coulomb::new(&grid)?,
            pairs: axial_pairs(&blocks, shells),
            axial_functions: grid.heights.iter().map(|z| hermite_functions(shells + 1, z.position)).collect(),
            grid,
            blocks,
            radial_functions,
        })
    }

    /// The side of each matrix of a nucleus: the neutrons' blocks, and then the protons'.
    pub fn sides(&self) -> Vec<usize> {
        Vec::from_iter(self.blocks.iter().map(|block| block.states.len())).repeat(SPECIES_COUNT)
    }

    /// The states of an entry's row and column.
    pub fn states_of(&self, entry: Entry) -> [&BasisState; 2] {
        [entry.row, entry.column].map(|index| &self.blocks[entry.block].states[index])
    }
}

fn tabulate_radial_function(grid: &Grid, state: &BasisState) -> Vec<RadialChunk> {
    let &BasisState { radial_nodes, lambda, .. } = state;
    // Twice the function's energy in the oscillator, whose equation gives the Laplacian.
    let eigenvalue = 2.0 * (2 * radial_nodes + lambda + 1) as f64;
    let tabulate = |radii: Chunk| {
        let samples = radii.map(|radius| laguerre_functions(radial_nodes + 1, lambda, radius)[radial_nodes]);
        RadialChunk {
            value: samples.map(|sample| sample.value),
            derivative: samples.map(|sample| sample.derivative),
            angular: std::array::from_fn(|lane| state.spin() * lambda as f64 * samples[lane].value / radii[lane]),
            laplacian: std::array::from_fn(|lane| (radii[lane].powi(2) - eigenvalue) * samples[lane].value),
        }
    };
    grid.radii.as_chunks().0.iter().map(|nodes| tabulate(nodes.map(|node| node.position))).collect()
}

fn blocks_of(mut states: Vec<BasisState>) -> Vec<Block> {
    let quantum_numbers = |state: &BasisState| {
        let twice_omega = if state.is_spin_up { 2 * state.lambda + 1 } else { 2 * state.lambda - 1 };
        (twice_omega, state.shell().is_multiple_of(2))
    };
    states.sort_by_key(|state| (quantum_numbers(state), state.shell()));
    let mut groups: Vec<&[BasisState]> = states.chunk_by(|a, b| quantum_numbers(a) == quantum_numbers(b)).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));

    let mut blocks: Vec<Block> = Vec::new();
    for group in groups {
        let (twice_omega, is_even) = quantum_numbers(&group[0]);
        let first_level = blocks.last().map_or(0, |block| block.levels.end);
        blocks.push(Block {
            twice_omega,
            is_even,
            states: group.to_vec(),
            levels: first_level..first_level + group.len(),
        });
    }
    blocks
}

fn axial_pairs(blocks: &[Block], shells: usize) -> Vec<AxialPair> {
    let triangle = (0..=shells).flat_map(|first| (0..=first).map(move |second| [first, second]));
    let mut pairs: Vec<AxialPair> = triangle.map(|nodes| AxialPair { nodes, entries: Vec::new() }).collect();
    for (block, Block { states, .. }) in blocks.iter().enumerate() {
        for (row, first) in states.iter().map(|state| state.axial_nodes).enumerate() {
            for (column, second) in states.iter().map(|state| state.axial_nodes).enumerate() {
                if (first, row) >= (second, column) {
                    pairs[first * (first + 1) / 2 + second].entries.push(Entry { block, row, column });
                }
            }
        }
    }
    pairs
}
