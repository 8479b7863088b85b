//! The buffers and kernels of a batch of nuclei, and the order in which an iteration dispatches them.

use std::ops::Range;

use anyhow::Result;
use glam::Vec4;

use super::basis::{MATRICES, NEUTRONS, POINTS, PROTONS, SIDE, SPECIES};
use super::model::Model;
use super::setup::Roster;
use super::state::{self, MOST_ITERATIONS, Outcome, Solutions, count_running};
use super::{cloud, columns};
use crate::gpu::Bind::{Input, Output, Uniform};
use crate::gpu::{Bind, Gpu, Kernel, Pending, Precision, Read, Table, Work};
use crate::model::{Params, Report, State};

/// A batch has at most so many steps, since the device keeps a count for each.
pub const COUNT_SLOTS: usize = 32;
/// The threads that make one matrix.
pub const BLOCKS: usize = 10;
/// The reals of one nucleus in some of the buffers.
pub const MATRIX_REALS: usize = MATRICES * SIDE * SIDE;
pub const LEVEL_REALS: usize = MATRICES * SIDE;
pub const OUTCOME_REALS: usize = size_of::<Outcome>() / size_of::<f64>();
const SITE_REALS: usize = 4 * SPECIES * POINTS;

/// The nuclei that a dispatch works on.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    All,
    FirstHalf,
    SecondHalf,
}

impl Part {
    const EACH: [Self; 3] = [Self::All, Self::FirstHalf, Self::SecondHalf];

    pub fn of(self, count: usize) -> Range<usize> {
        match self {
            Self::All => 0..count,
            Self::FirstHalf => 0..count / 2,
            Self::SecondHalf => count / 2..count,
        }
    }

    /// In the table of shares.
    fn row(self, goes_on: bool) -> usize {
        2 * self as usize + usize::from(goes_on)
    }
}

pub struct Buffers {
    densities: wgpu::Buffer,
    pub outcomes: wgpu::Buffer,
    energies: wgpu::Buffer,
    histories: wgpu::Buffer,
    pub matrices: wgpu::Buffer,
    pub levels: wgpu::Buffer,
    pub vectors: wgpu::Buffer,
    progress: wgpu::Buffer,
    pub cut: wgpu::Buffer,
    pub drawn: wgpu::Buffer,
    pub shown_fields: Vec<wgpu::Buffer>,
}

pub struct Device {
    pub gpu: Gpu,
    pub precision: Precision,
    pub count: usize,
    pub buffers: Buffers,
    drawn_count: usize,
    fields: Kernel,
    hamiltonian: Kernel,
    eigensolve: Kernel,
    occupy: Kernel,
    densities: Kernel,
    energy: Kernel,
    mix: Kernel,
    tally: Kernel,
    picture: Picture,
}

enum Picture {
    Cloud(Kernel),
    Columns(Kernel),
}

impl Buffers {
    fn new(gpu: &Gpu, precision: Precision, roster: &Roster, state: &State, params: &Params) -> Result<Self> {
        let (solutions, drawn_count) = (Solutions::of(state), roster.drawn_count());
        let zeroed = |label, reals: usize| gpu.zeroed::<u32>(label, roster.nuclides.len() * reals * precision.words());
        let mut progress = [count_running(&solutions.outcomes); 1 + COUNT_SLOTS];
        progress[0] = state.step as u32;
        let field_count = if roster.cloud().is_some() { cloud::FIELDS } else { columns::FIELDS };
        Ok(Self {
            densities: gpu.upload("densities", &precision.encode(&solutions.densities))?,
            outcomes: gpu.upload("outcomes", &precision.encode(&solutions.outcomes))?,
            energies: gpu.upload("energies", &precision.encode(&solutions.energies))?,
            histories: gpu.upload("histories", &solutions.histories)?,
            matrices: zeroed("matrices", MATRIX_REALS),
            levels: zeroed("levels", LEVEL_REALS),
            vectors: zeroed("vectors", MATRIX_REALS),
            progress: gpu.upload("progress", &progress)?,
            cut: gpu.upload("cut", &[params.cut_corner()])?,
            drawn: gpu.zeroed::<Vec4>("drawn", drawn_count),
            shown_fields: (0..field_count).map(|_| gpu.zeroed::<f32>("field", drawn_count)).collect(),
        })
    }
}

/// `Share` of `nuclei/pass.wgsl`, for every [`Part::row`].
fn shares(count: usize) -> Vec<[u32; 3]> {
    let rows = |part: Part| [0, 1].map(|goes_on| [part.of(count).start as u32, part.of(count).len() as u32, goes_on]);
    Part::EACH.into_iter().flat_map(rows).collect()
}

/// `Nucleus` of `nuclei/types.wgsl`.
fn records(roster: &Roster) -> Vec<[f64; 7]> {
    let record = |(nuclide, &basis): (&super::Nuclide, &usize)| {
        let [neutrons, protons] = nuclide.counts.map(f64::from);
        [
            neutrons,
            protons,
            nuclide.gap(NEUTRONS),
            nuclide.gap(PROTONS),
            nuclide.kinetic(),
            basis as f64,
            nuclide.measured,
        ]
    };
    roster.nuclides.iter().zip(&roster.basis_numbers).map(record).collect()
}

impl Device {
    pub fn new(gpu: &Gpu, roster: &Roster, state: &State, params: &Params) -> Result<Self> {
        let (precision, count) = (params.precision_on(gpu), roster.nuclides.len());
        let buffers = Buffers::new(gpu, precision, roster, state, params)?;
        let Buffers { densities, outcomes, energies, histories, matrices, levels, vectors, drawn, .. } = &buffers;
        let shares = Table::new(gpu, "shares", &shares(count))?;
        let model = gpu.upload("model", &precision.encode(&[Model::new(params, precision)]))?;
        let nuclei = gpu.upload("nuclei", &precision.encode(&records(roster)))?;
        let entries: Vec<f64> = roster.bases.iter().flat_map(|basis| basis.entries()).copied().collect();
        let basis = gpu.upload("basis", &precision.encode(&entries))?;
        let [fields, found, particles] = [("fields", SITE_REALS), ("found", SITE_REALS), ("particles", LEVEL_REALS)]
            .map(|(label, reals)| gpu.zeroed::<u32>(label, count * reals * precision.words()));

        let stage = |path, own: &[Bind]| {
            let common = [shares.bind(), Uniform(&model), Input(&nuclei), Output(outcomes)];
            gpu.kernel_in(precision, path, &[&common, own].concat())
        };
        let shown: Vec<Bind> = [drawn].into_iter().chain(&buffers.shown_fields).map(Output).collect();
        let picture = match roster.cloud() {
            Some(cloud) => {
                let seeds = gpu.upload("seeds", &cloud.seeds)?;
                let binds = [&[Uniform(&buffers.cut), Input(&seeds), Input(densities)], &shown[..]].concat();
                Picture::Cloud(gpu.kernel_in(precision, "nuclei/cloud.wgsl", &binds)?)
            }
            None => Picture::Columns(stage("nuclei/columns.wgsl", &shown)?),
        };
        Ok(Self {
            fields: stage("nuclei/fields.wgsl", &[Input(densities), Output(&fields)])?,
            hamiltonian: stage("nuclei/hamiltonian.wgsl", &[Input(&basis), Input(&fields), Output(matrices)])?,
            eigensolve: stage("nuclei/eigensolve.wgsl", &[Input(matrices), Output(levels), Output(vectors)])?,
            occupy: stage("nuclei/occupy.wgsl", &[Input(levels), Output(&particles)])?,
            densities: stage(
                "nuclei/densities.wgsl",
                &[Input(&basis), Input(vectors), Input(&particles), Output(&found)],
            )?,
            energy: stage("nuclei/energy.wgsl", &[Input(&found), Input(densities), Output(energies)])?,
            mix: stage("nuclei/mix.wgsl", &[Input(&found), Output(densities), Output(histories)])?,
            tally: stage("nuclei/tally.wgsl", &[Output(&buffers.progress)])?,
            picture,
            gpu: gpu.clone(),
            precision,
            count,
            drawn_count: roster.drawn_count(),
            buffers,
        })
    }

    /// From densities to matrices.
    pub fn build_matrices(&self, work: &mut Work, part: Part, goes_on: bool) {
        let (count, row) = (part.of(self.count).len(), part.row(goes_on));
        work.each_with_row(&self.fields, count * POINTS, row);
        work.each_with_row(&self.hamiltonian, count * MATRICES * BLOCKS, row);
    }

    pub fn eigensolve(&self, work: &mut Work, goes_on: bool) {
        work.groups_with_row(&self.eigensolve, self.count * MATRICES, Part::All.row(goes_on));
    }

    /// From orbitals to the next densities. The part that ends the batch also ends the iteration.
    pub fn use_orbitals(&self, work: &mut Work, part: Part, goes_on: bool) {
        let (count, row) = (part.of(self.count).len(), part.row(goes_on));
        work.groups_with_row(&self.occupy, count * SPECIES, row);
        work.each_with_row(&self.densities, count * SPECIES * POINTS, row);
        work.groups_with_row(&self.energy, count, row);
        work.groups_with_row(&self.mix, count, row);
        if part != Part::FirstHalf {
            work.groups_with_row(&self.tally, 1, Part::All.row(goes_on));
        }
    }

    /// Submits `work`, which ends a batch that was to start from `first_step`.
    pub fn report(&self, work: Work, first_step: u64) -> Pending<Report> {
        work.submit_and_read([Read::of::<u32>(&self.buffers.progress, 1 + COUNT_SLOTS)], move |[progress]| {
            let (step, count_after) = (u64::from(progress[0]), |step: u64| progress[1 + step as usize % COUNT_SLOTS]);
            state::report(step, count_after(step), &(first_step + 1..=step).map(count_after).collect::<Vec<_>>())
        })
    }

    pub fn draw(&self) {
        let mut work = self.gpu.work("nuclei picture");
        match &self.picture {
            Picture::Cloud(kernel) => work.each(kernel, self.drawn_count),
            Picture::Columns(kernel) => work.each_with_row(kernel, self.drawn_count, Part::All.row(false)),
        }
        work.submit();
    }

    /// The words that some `nuclei` take up in a buffer where each has so many `reals`.
    pub fn words(&self, nuclei: &Range<usize>, reals: usize) -> Range<usize> {
        let each = reals * self.precision.words();
        nuclei.start * each..nuclei.end * each
    }

    pub fn state(&self) -> Pending<State> {
        let Buffers { densities, outcomes, energies, histories, progress, .. } = &self.buffers;
        let reals = |buffer, each| Read::part::<u32>(buffer, self.words(&(0..self.count), each));
        let reads = [
            Read::of::<u32>(progress, 1),
            reals(densities, SITE_REALS),
            reals(outcomes, OUTCOME_REALS),
            reals(energies, MOST_ITERATIONS),
            Read::of::<super::mixing::History>(histories, self.count),
        ];
        let precision = self.precision;
        self.gpu.work("nuclei state").submit_and_read(reads, move |[step, densities, outcomes, energies, histories]| {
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
