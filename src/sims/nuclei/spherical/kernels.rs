//! The buffers and kernels of a batch of nuclei, and the order in which an iteration dispatches them.

use std::ops::Range;

use anyhow::Result;
use glam::Vec4;

use super::basis::{BASIS_SIZE, GRID_POINTS, MATRICES_PER_NUCLEUS};
use super::cloud;
use super::fields::History;
use super::nuclide_set::NuclideSet;
use super::state::Solutions;
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Bind, Gpu, Kernel, Pending, Precision, Read, Table, Work};
use crate::model::{Params, Report, State};
use crate::sims::nuclei::columns;
use crate::sims::nuclei::hybrid::{DeviceStages, Eigenproblems};
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{NEUTRONS, Nuclide, PROTONS, SPECIES_COUNT};
use crate::sims::nuclei::outcome::{self, MAX_ITERATIONS, Outcome, count_running};

/// The most steps in a batch. The device keeps a count of the running nuclei for each, in a ring.
pub const COUNT_SLOTS: usize = 32;
/// A thread builds one block of four by four, on or below the diagonal of a matrix.
pub const BLOCKS_PER_MATRIX: usize = 10;
/// The reference time of a workgroup, on average over the stages of an iteration.
const GROUP_NANOS: f64 = 80.0;

// The reals that one nucleus takes up in the buffers of matrices, levels, outcomes and densities.
pub const MATRIX_REALS: usize = MATRICES_PER_NUCLEUS * BASIS_SIZE * BASIS_SIZE;
const LEVEL_REALS: usize = MATRICES_PER_NUCLEUS * BASIS_SIZE;
const OUTCOME_REALS: usize = size_of::<Outcome>() / size_of::<f64>();
const SITE_REALS: usize = 4 * SPECIES_COUNT * GRID_POINTS;

/// The nuclei that a dispatch can work on, among `count`: all of them, or either half.
fn subsets(count: usize) -> [Range<usize>; 3] {
    [0..count, 0..count / 2, count / 2..count]
}

pub struct Buffers {
    densities: wgpu::Buffer,
    outcomes: wgpu::Buffer,
    energies: wgpu::Buffer,
    histories: wgpu::Buffer,
    /// The step number, followed by the ring of counts.
    progress: wgpu::Buffer,
    pub drawn_points: wgpu::Buffer,
    pub shown_fields: Vec<wgpu::Buffer>,
}

/// The buffers, and one kernel for each shader of the same name in `shaders/nuclei/spherical/`.
pub struct GpuSolver {
    pub problems: Eigenproblems,
    pub buffers: Buffers,
    drawn_count: usize,
    fields: Kernel,
    hamiltonian: Kernel,
    eigensolve: Kernel,
    occupy: Kernel,
    densities: Kernel,
    energy: Kernel,
    mix: Kernel,
    count_running: Kernel,
    draw_kernel: DrawKernel,
}

enum DrawKernel {
    Cloud(Kernel),
    Columns(Kernel),
}

impl Buffers {
    fn new(gpu: &Gpu, precision: Precision, set: &NuclideSet, state: &State) -> Result<Self> {
        let solutions = Solutions::of(state);
        let drawn_count = set.drawn_count();
        let mut progress = [count_running(&solutions.outcomes); 1 + COUNT_SLOTS];
        progress[0] = state.step as u32;
        let field_count = if set.cloud().is_some() { cloud::FIELD_COUNT } else { columns::FIELD_COUNT };
        Ok(Self {
            densities: gpu.upload("densities", &precision.encode(&solutions.densities))?,
            outcomes: gpu.upload("outcomes", &precision.encode(&solutions.outcomes))?,
            energies: gpu.upload("energies", &precision.encode(&solutions.energies))?,
            histories: gpu.upload("histories", &solutions.histories)?,
            progress: gpu.upload("progress", &progress)?,
            drawn_points: gpu.zeroed::<Vec4>("drawn", drawn_count),
            shown_fields: (0..field_count).map(|_| gpu.zeroed::<f32>("field", drawn_count)).collect(),
        })
    }
}

/// A `NucleusRange` of `nuclei/spherical/pass.wgsl` for every [`GpuSolver::row`].
fn range_rows(count: usize) -> Vec<[u32; 3]> {
    let rows = |subset: Range<usize>| [0, 1].map(|repeats| [subset.start as u32, subset.len() as u32, repeats]);
    subsets(count).into_iter().flat_map(rows).collect()
}

/// A `Nucleus` of `nuclei/spherical/types.wgsl` for each nuclide.
fn nucleus_records(set: &NuclideSet) -> Vec<[f64; 7]> {
    let record = |(nuclide, &basis): (&Nuclide, &usize)| {
        let [neutrons, protons] = nuclide.counts.map(f64::from);
        [
            neutrons,
            protons,
            nuclide.pairing_gap(NEUTRONS),
            nuclide.pairing_gap(PROTONS),
            nuclide.kinetic_coefficient(),
            basis as f64,
            nuclide.measured_binding,
        ]
    };
    set.nuclides.iter().zip(&set.basis_indices).map(record).collect()
}

impl GpuSolver {
    pub fn new(gpu: &Gpu, set: &NuclideSet, state: &State, params: &Params) -> Result<Self> {
        let precision = params.precision_on(gpu);
        let count = set.nuclides.len();
        let buffers = Buffers::new(gpu, precision, set, state)?;
        let Buffers { densities, outcomes, energies, histories, drawn_points, .. } = &buffers;
        let problems = Eigenproblems::new(gpu, precision, count, vec![BASIS_SIZE; MATRICES_PER_NUCLEUS]);
        let Eigenproblems { matrices, levels, vectors, .. } = &problems;

        let ranges = Table::new(gpu, "ranges", &range_rows(count))?;
        let model = gpu.upload("model", &precision.encode(&[Model::new(params, precision)]))?;
        let nuclei = gpu.upload("nuclei", &precision.encode(&nucleus_records(set)))?;
        let entries: Vec<f64> = set.bases.iter().flat_map(|basis| basis.entries()).copied().collect();
        let basis = gpu.upload("basis", &precision.encode(&entries))?;
        let scratch = |label, reals: usize| gpu.zeroed::<u32>(label, count * reals * precision.words());
        let fields = scratch("fields", SITE_REALS);
        let found = scratch("found", SITE_REALS);
        let particles = scratch("particles", LEVEL_REALS);

        let stage = |path, own: &[Bind]| {
            let common = [ranges.bind(), Uniform(&model), Input(&nuclei), Output(outcomes)];
            anyhow::Ok(gpu.kernel_in(precision, path, &[&common, own].concat())?.with_group_nanos(GROUP_NANOS))
        };
        let shown: Vec<Bind> = [drawn_points].into_iter().chain(&buffers.shown_fields).map(Output).collect();
        let draw_kernel = match set.cloud() {
            Some(cloud) => {
                let samples = gpu.upload("samples", &cloud.samples)?;
                let sample_count = gpu.upload("sample count", &[cloud.samples.len() as u32])?;
                let inputs = [Uniform(&sample_count), Input(&samples), Input(densities)];
                let binds = [&inputs, &shown[..]].concat();
                DrawKernel::Cloud(gpu.kernel_in(precision, "nuclei/spherical/cloud.wgsl", &binds)?)
            }
            None => DrawKernel::Columns(stage("nuclei/spherical/columns.wgsl", &shown)?),
        };
        Ok(Self {
            fields: stage("nuclei/spherical/fields.wgsl", &[Input(densities), Output(&fields)])?,
            hamiltonian: stage(
                "nuclei/spherical/hamiltonian.wgsl",
                &[Input(&basis), Input(&fields), Output(matrices)],
            )?,
            eigensolve: stage("nuclei/spherical/eigensolve.wgsl", &[Input(matrices), Output(levels), Output(vectors)])?,
            occupy: stage("nuclei/spherical/occupy.wgsl", &[Input(levels), Output(&particles)])?,
            densities: stage(
                "nuclei/spherical/densities.wgsl",
                &[Input(&basis), Input(vectors), Input(&particles), Output(&found)],
            )?,
            energy: stage("nuclei/spherical/energy.wgsl", &[Input(&found), Input(densities), Output(energies)])?,
            mix: stage("nuclei/spherical/mix.wgsl", &[Input(&found), Output(densities), Output(histories)])?,
            count_running: stage("nuclei/spherical/count_running.wgsl", &[Output(&buffers.progress)])?,
            draw_kernel,
            problems,
            drawn_count: set.drawn_count(),
            buffers,
        })
    }

    /// The row of [`range_rows`] that selects these `nuclei`, which are one of the [`subsets`].
    fn row(&self, nuclei: &Range<usize>, repeats_when_solved: bool) -> usize {
        let subset = subsets(self.problems.count).iter().take_while(|subset| *subset != nuclei).count();
        2 * subset + usize::from(repeats_when_solved)
    }

    /// Encodes one iteration of every nucleus.
    pub fn encode_iteration(&self, work: &mut Work, repeats_when_solved: bool) {
        let all = 0..self.problems.count;
        self.encode_hamiltonians(work, all.clone(), repeats_when_solved);
        work.groups_with_row(&self.eigensolve, all.len() * MATRICES_PER_NUCLEUS, self.row(&all, repeats_when_solved));
        self.encode_density_update(work, all, repeats_when_solved);
    }

    /// Submits `work`, which ends a batch that started from `first_step`, and reads back its report.
    pub fn report(&self, work: Work, first_step: u64) -> Pending<Report> {
        work.submit_and_read([Read::of::<u32>(&self.buffers.progress, 1 + COUNT_SLOTS)], move |[progress]| {
            let step = u64::from(progress[0]);
            let count_after = |step: u64| progress[1 + step as usize % COUNT_SLOTS];
            let counts: Vec<u32> = (first_step + 1..=step).map(count_after).collect();
            outcome::report(step, count_after(step), &counts)
        })
    }

    /// Fills the buffers that a frame draws.
    pub fn draw(&self) {
        let mut work = self.problems.gpu.work("nuclei picture");
        match &self.draw_kernel {
            DrawKernel::Cloud(kernel) => work.each(kernel, self.drawn_count),
            DrawKernel::Columns(kernel) => {
                work.each_with_row(kernel, self.drawn_count, self.row(&(0..self.problems.count), false))
            }
        }
        work.submit();
    }

    pub fn state(&self) -> Pending<State> {
        let Buffers { densities, outcomes, energies, histories, progress, .. } = &self.buffers;
        let Eigenproblems { ref gpu, precision, count, .. } = self.problems;
        let reals = |buffer, each| Read::part::<u32>(buffer, self.problems.word_range(&(0..count), each));
        let reads = [
            Read::of::<u32>(progress, 1),
            reals(densities, SITE_REALS),
            reals(outcomes, OUTCOME_REALS),
            reals(energies, MAX_ITERATIONS),
            Read::of::<History>(histories, count),
        ];
        gpu.work("nuclei state").submit_and_read(reads, move |[step, densities, outcomes, energies, histories]| {
            Solutions {
                step: step[0].into(),
                precision,
                densities: precision.decode(&densities),
                outcomes: precision.decode(&outcomes),
                energies: precision.decode(&energies),
                histories: bytemuck::pod_collect_to_vec(&histories),
            }
            .pack()
        })
    }
}

impl DeviceStages for GpuSolver {
    fn eigenproblems(&self) -> &Eigenproblems {
        &self.problems
    }

    fn encode_hamiltonians(&self, work: &mut Work, nuclei: Range<usize>, repeats_when_solved: bool) {
        let row = self.row(&nuclei, repeats_when_solved);
        work.each_with_row(&self.fields, nuclei.len() * GRID_POINTS, row);
        work.each_with_row(&self.hamiltonian, nuclei.len() * MATRICES_PER_NUCLEUS * BLOCKS_PER_MATRIX, row);
    }

    /// With the last nucleus it also ends the iteration, by counting the nuclei that still run.
    fn encode_density_update(&self, work: &mut Work, nuclei: Range<usize>, repeats_when_solved: bool) {
        let count = nuclei.len();
        let row = self.row(&nuclei, repeats_when_solved);
        work.groups_with_row(&self.occupy, count * SPECIES_COUNT, row);
        work.each_with_row(&self.densities, count * SPECIES_COUNT * GRID_POINTS, row);
        work.groups_with_row(&self.energy, count, row);
        work.groups_with_row(&self.mix, count, row);
        if nuclei.end == self.problems.count {
            work.groups_with_row(&self.count_running, 1, self.row(&(0..nuclei.end), repeats_when_solved));
        }
    }

    fn read_activity(&self, nuclei: Range<usize>) -> Read<'_> {
        Read::part::<u32>(&self.buffers.outcomes, self.problems.word_range(&nuclei, OUTCOME_REALS))
    }

    fn decode_activity(&self, words: &[u32], repeats_when_solved: bool) -> Vec<bool> {
        let outcomes: Vec<Outcome> = self.problems.precision.decode(words);
        outcomes.iter().map(|outcome| outcome.is_active(repeats_when_solved)).collect()
    }
}
