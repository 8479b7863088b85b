//! Where things lie in the device's arrays, and a state laid out that way.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::{UVec4, Vec3, Vec4};

use crate::gpu::{AdapterClass, Gpu, Scan};
use crate::model::State;
use crate::numerics::Threads;
use crate::sims::water::anchors::{SortedAnchors, boundary_anchors};
use crate::sims::water::constants::Constants;
use crate::sims::water::particle::NOWHERE;
use crate::sims::water::state;

/// A list has room for this many times the neighbours of a particle in still water.
const LIST_HEADROOM: f32 = 1.35;
/// With bodies, a list has room for this many times the neighbours of a particle in still water. Boundary particles
/// crowd where a surface cuts the lattice, and a pass waits for its slowest search.
const LIST_HEADROOM_WITH_BODIES: f32 = 1.8;
/// The most that the lists take of a GPU's own memory. It holds those of 2.6 million particles.
const MAX_LIST_BYTES: u64 = 1 << 30;
/// The most that the lists take where the GPU shares the host's memory. It holds those of 645,000 particles.
const MAX_SHARED_LIST_BYTES: u64 = 1 << 28;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ArrayLayout {
    /// The index in the cell starts at which the cells of the boundary particles begin.
    pub first_boundary_cell: u32,
    /// The index in the cell starts at which the cells end. The boundary particles' indices follow, in order of cell.
    pub first_boundary_member: u32,
    /// The number of blocks that the scan over all cells has.
    pub scan_blocks: u32,
    /// How many particles have room for a list.
    pub list_columns: u32,
    /// The rows of the table of neighbour lists. `water/list_layout.wgsl` describes that table.
    pub list_rows: u32,
    pub padding: [u32; 3],
}

impl ArrayLayout {
    pub fn new(gpu: &Gpu, constants: &Constants) -> Self {
        let max_bytes = if gpu.class() == AdapterClass::Discrete { MAX_LIST_BYTES } else { MAX_SHARED_LIST_BYTES };
        let neighbours = 4.0 / 3.0 * PI * (constants.support_radius() / constants.spacing).powi(3);
        let headroom = if constants.boundary_count > 0 { LIST_HEADROOM_WITH_BODIES } else { LIST_HEADROOM };
        let list_rows = 1 + (headroom * neighbours / 4.0).ceil() as usize;
        let max_columns = max_bytes.min(gpu.max_binding_bytes()) as usize / (list_rows * size_of::<UVec4>());
        let cells = cell_starts_len(constants) - constants.boundary_count as usize;
        Self {
            first_boundary_cell: water_cells_len(constants) as u32,
            first_boundary_member: cells as u32,
            scan_blocks: Scan::block_count(cells) as u32,
            list_columns: (constants.capacity + constants.boundary_count).min(max_columns as u32),
            list_rows: list_rows as u32,
            padding: [0; 3],
        }
    }
}

/// The length of the water's part of the cell starts: one for each cell and one for the end, padded for the scan.
fn water_cells_len(constants: &Constants) -> usize {
    Scan::padded(constants.grid.cell_count() + 1)
}

/// The length of the cell starts, for the water and any boundary particles together.
pub fn cell_starts_len(constants: &Constants) -> usize {
    let parts = if constants.boundary_count > 0 { 2 } else { 1 };
    parts * water_cells_len(constants) + constants.boundary_count as usize
}

/// The contents of the arrays that the device's sort writes.
pub struct SortedState {
    pub positions: Vec<Vec4>,
    pub velocities: Vec<UVec4>,
    pub anchors: Vec<Vec4>,
    pub cell_starts: Vec<u32>,
}

impl SortedState {
    /// `boundary` has the anchors of the boundary particles. Their positions are made anew by every step.
    pub fn new(constants: &Constants, layout: &ArrayLayout, state: &State, boundary: &[Vec3]) -> Self {
        let particles = state::particles(state);
        let count = particles.len() as u32;
        let mut sorted = SortedAnchors::new(constants.grid);
        sorted.sort(Threads::Pool, &state::anchors(state));

        let in_order = || (0..particles.len()).map(|slot| &particles[sorted.cells.input_index_of(slot)]);
        let mut arrays = Self {
            positions: in_order().map(|particle| particle.position.extend(particle.compression)).collect(),
            velocities: in_order().map(|particle| bytemuck::cast::<_, [UVec4; 2]>(*particle)[1]).collect(),
            anchors: sorted.anchors.iter().map(|anchor| anchor.position.extend(0.0)).collect(),
            cell_starts: sorted.cells.starts().to_vec(),
        };
        for positions in [&mut arrays.positions, &mut arrays.anchors] {
            positions.resize(constants.capacity as usize, NOWHERE.extend(0.0));
            positions.extend(boundary.iter().map(|position| position.extend(0.0)));
        }
        arrays.velocities.resize(arrays.positions.len(), UVec4::ZERO);
        arrays.cell_starts.resize(layout.first_boundary_cell as usize, count);

        if !boundary.is_empty() {
            sorted.sort(Threads::Pool, &boundary_anchors(boundary, constants));
            arrays.cell_starts.extend(sorted.cells.starts().iter().map(|start| count + start));
            arrays.cell_starts.resize(layout.first_boundary_member as usize, 0);
            arrays.cell_starts.extend(sorted.anchors.iter().map(|anchor| constants.capacity + anchor.id));
            arrays.cell_starts.resize(cell_starts_len(constants), 0);
        }
        arrays
    }
}
