//! The buffers and kernels of the slots, and the order in which an iteration dispatches them.

use std::ops::Range;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::deformed_set::DeformedSet;
use super::fields::AxialOutcome;
use super::problem::Densities;
use super::schedule::Schedule;
use super::state::Solutions;
use super::tables::Tables;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Bind, BoundsChecks, Gpu, Kernel, Read, Table, Work};
use crate::model::Params;
use crate::sims::nuclei::hybrid::{DeviceStages, Eigenproblems};
use crate::sims::nuclei::mixing::{HISTORY_SLOTS, HistoryEntry};
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::SPECIES_COUNT;

/// The reference time of an eigensolve that starts from the last one's vectors, over the cube of its side.
const EIGENSOLVE_NANOS_PER_CUBED_SIDE: f64 = 0.03;
/// The reference time of each other stage of one solve, over the number of entries in its matrices.
const STAGE_NANOS_PER_ENTRY: f64 = 0.05;

/// What one iteration's stages pass on to each other. All fields are reals.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Slot {
    pub solve: f64,
    /// 1 if this iteration works on the slot.
    pub is_active: f64,
    /// The oscillator's lengths.
    pub along: f64,
    pub across: f64,
}

/// A kernel, and its workgroups for each slot.
struct Stage {
    kernel: Kernel,
    groups: usize,
}

/// The buffers, and one kernel for each shader of the same name in `shaders/nuclei/axial/`.
pub struct GpuSolver {
    pub problems: Eigenproblems,
    pub schedule: Schedule,
    /// The number of sites in each slot.
    site_count: usize,
    slots: wgpu::Buffer,
    outcomes: wgpu::Buffer,
    densities: wgpu::Buffer,
    histories: wgpu::Buffer,
    /// `fields` and `hamiltonian`.
    first_stages: [Stage; 2],
    eigensolve: Stage,
    /// `occupy`, `contract`, `densities`, `energy` and `mix`.
    last_stages: [Stage; 5],
}

impl GpuSolver {
    pub fn new(gpu: &Gpu, set: &DeformedSet, solutions: &Solutions, params: &Params) -> Result<Self> {
        let precision = params.precision_on(gpu);
        let (solve_records, schedule) = set.problems(params);
        let problems = Eigenproblems::new(gpu, precision, schedule.slots, set.basis.sides());
        let Eigenproblems { matrices, levels, vectors, sides, .. } = &problems;
        let tables = Tables::new(&set.basis, schedule);
        let sizes = tables.sizes;
        let site_count = Densities::site_count(&set.basis.grid);

        // A `SlotRange` for each first slot, without and with repeats.
        let range_rows: Vec<[u32; 2]> = (0..sizes.slots).flat_map(|first| [[first, 0], [first, 1]]).collect();
        let ranges = Table::new(gpu, "ranges", &range_rows)?;
        let model = gpu.upload("model", &precision.encode(&[Model::for_deformed(params, precision)]))?;
        let sizes_buffer = gpu.upload("sizes", &[sizes])?;
        let solves = gpu.upload("problems", &precision.encode(&solve_records))?;
        let slot_of = |slot| Slot { solve: schedule.solve_in(slot, &solutions.outcomes) as f64, ..Slot::zeroed() };
        let slots = gpu.upload("slots", &precision.encode(&Vec::from_iter((0..schedule.slots).map(slot_of))))?;
        let outcomes = gpu.upload("outcomes", &precision.encode(&solutions.outcomes))?;
        let densities = gpu.upload("densities", &precision.encode(&solutions.sites()))?;
        let histories = gpu.upload("histories", &solutions.histories)?;
        let reals = gpu.upload("basis", &precision.encode(&tables.reals))?;
        let indices = gpu.upload("indices", &tables.indices)?;
        let wave_means = gpu.upload("waves", &precision.encode(&tables.wave_means))?;

        let per_slot = |label, reals: usize| gpu.zeroed::<u32>(label, schedule.slots * reals * precision.words());
        let per_species = |label, reals: u32| per_slot(label, SPECIES_COUNT * reals as usize);
        let fields = per_slot("fields", 4 * site_count);
        let found = per_slot("found", 4 * site_count);
        let scratch = per_species("scratch", sizes.scratch);
        let occupations = per_species("occupations", sizes.levels);
        let profiles = per_species("profiles", 4 * sizes.pairs * sizes.radii);

        let stage_with = |path, groups: usize, slot_nanos: f64, own: &[Bind]| {
            let common = [
                ranges.bind(),
                Uniform(&model),
                Uniform(&sizes_buffer),
                Input(&solves),
                Output(&outcomes),
                Output(&slots),
            ];
            // Unchecked: every loop has a bound, and every index follows from the sizes that the buffers were made by.
            let kernel = gpu.kernel_with(BoundsChecks::Off, precision, path, &[&common, own].concat())?;
            anyhow::Ok(Stage { kernel: kernel.with_group_nanos(slot_nanos / groups as f64), groups })
        };
        let stage_nanos = STAGE_NANOS_PER_ENTRY * (SPECIES_COUNT * sizes.entries as usize) as f64;
        let stage = |path, groups, own: &[Bind]| stage_with(path, groups, stage_nanos, own);
        let by_pair = SPECIES_COUNT * sizes.pairs as usize;
        let cubed_sides: f64 = sides.iter().map(|&side| (side as f64).powi(3)).sum();
        Ok(Self {
            first_stages: [
                stage(
                    "nuclei/axial/fields.wgsl",
                    1,
                    &[Input(&reals), Input(&wave_means), Output(&densities), Output(&fields)],
                )?,
                stage(
                    "nuclei/axial/hamiltonian.wgsl",
                    by_pair,
                    &[Input(&reals), Input(&indices), Input(&fields), Output(matrices)],
                )?,
            ],
            eigensolve: stage_with(
                "nuclei/axial/eigensolve.wgsl",
                sides.len(),
                EIGENSOLVE_NANOS_PER_CUBED_SIDE * cubed_sides,
                &[Input(&indices), Input(matrices), Output(levels), Output(vectors), Output(&scratch)],
            )?,
            last_stages: [
                stage("nuclei/axial/occupy.wgsl", SPECIES_COUNT, &[Input(levels), Output(&occupations)])?,
                stage(
                    "nuclei/axial/contract.wgsl",
                    by_pair,
                    &[Input(&reals), Input(&indices), Input(vectors), Input(&occupations), Output(&profiles)],
                )?,
                stage(
                    "nuclei/axial/densities.wgsl",
                    SPECIES_COUNT,
                    &[Input(&reals), Input(&indices), Input(&profiles), Output(&found)],
                )?,
                stage(
                    "nuclei/axial/energy.wgsl",
                    1,
                    &[Input(&reals), Input(&wave_means), Output(&found), Input(&densities)],
                )?,
                stage("nuclei/axial/mix.wgsl", 1, &[Input(&found), Output(&densities), Output(&histories)])?,
            ],
            problems,
            schedule,
            site_count,
            slots,
            outcomes,
            densities,
            histories,
        })
    }

    /// The reference time of an iteration in one slot.
    pub fn slot_nanos(&self) -> f64 {
        let stages = self.first_stages.iter().chain([&self.eigensolve]).chain(&self.last_stages);
        stages.map(|stage| stage.groups as f64 * stage.kernel.group_nanos()).sum()
    }

    /// Encodes one iteration in some `slots`.
    pub fn encode_iteration(&self, work: &mut Work, slots: Range<usize>, repeats_when_solved: bool) {
        self.encode_hamiltonians(work, slots.clone(), repeats_when_solved);
        self.eigensolve.encode(work, &slots, repeats_when_solved);
        self.encode_density_update(work, slots, repeats_when_solved);
    }

    pub fn read_outcomes(&self) -> Read<'_> {
        let reals = size_of::<AxialOutcome>() / size_of::<f64>();
        Read::part::<u32>(&self.outcomes, self.problems.word_range(&(0..self.schedule.solves), reals))
    }

    /// Reads the densities in the first so many `slots`.
    pub fn read_densities(&self, slots: usize) -> Read<'_> {
        Read::part::<u32>(&self.densities, self.problems.word_range(&(0..slots), 4 * self.site_count))
    }

    pub fn read_histories(&self) -> Read<'_> {
        Read::of::<HistoryEntry>(&self.histories, self.schedule.slots * HISTORY_SLOTS * self.site_count)
    }
}

impl Stage {
    /// No dispatch is large enough to be folded, so none reaches beyond its `slots`.
    fn encode(&self, work: &mut Work, slots: &Range<usize>, repeats_when_solved: bool) {
        work.groups_with_row(
            &self.kernel,
            slots.len() * self.groups,
            2 * slots.start + usize::from(repeats_when_solved),
        );
    }
}

impl DeviceStages for GpuSolver {
    fn eigenproblems(&self) -> &Eigenproblems {
        &self.problems
    }

    fn encode_hamiltonians(&self, work: &mut Work, slots: Range<usize>, repeats_when_solved: bool) {
        for stage in &self.first_stages {
            stage.encode(work, &slots, repeats_when_solved);
        }
    }

    fn encode_density_update(&self, work: &mut Work, slots: Range<usize>, repeats_when_solved: bool) {
        for stage in &self.last_stages {
            stage.encode(work, &slots, repeats_when_solved);
        }
    }

    fn read_activity(&self, slots: Range<usize>) -> Read<'_> {
        Read::part::<u32>(&self.slots, self.problems.word_range(&slots, size_of::<Slot>() / size_of::<f64>()))
    }

    fn decode_activity(&self, words: &[u32], _: bool) -> Vec<bool> {
        self.problems.precision.decode::<Slot>(words).iter().map(|slot| slot.is_active != 0.0).collect()
    }
}
