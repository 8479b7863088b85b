//! The network on the CPU, a window of up to one delay at a time.
//!
//! First chunks of neurons run through the window on their own. Then each step's spikes are added to that step's
//! row of input, which is read again one delay later. Integer sums commute, so any thread count gives the same bits.

use std::sync::Arc;

use pulp::Arch;

use super::neuron::{Constants, DELAY_STEPS, JUMP, fired_after, seconds};
use super::setup::Network;
use super::state::{self, Cell, History};
use crate::gpu::Pending;
use crate::model::{Batch, Edit, Event, Frame, Params, Report, State, Stepper, Task, Values};
use crate::numerics::Threads;
use crate::numerics::random::threefry;

/// Neurons that are stepped side by side: a few SIMD registers' worth.
const BLOCK: usize = 64;
const BLOCKS_PER_CHUNK: usize = 8;

#[derive(Clone, Copy)]
struct Block {
    potential: [i32; BLOCK],
    countdown: [u32; BLOCK],
    clamps: [u32; BLOCK],
}

pub struct CpuNetwork {
    network: Arc<Network>,
    constants: Constants,
    threads: Threads,
    step: u64,
    /// The last block is filled up with neurons that nothing listens to.
    blocks: Vec<Block>,
    histories: Vec<History>,
    /// For each step modulo the delay, the input of each block.
    input: [Vec<[i32; BLOCK]>; DELAY_STEPS],
}

impl CpuNetwork {
    pub fn new(network: Arc<Network>, threads: Threads, state: &State, params: &Params) -> Self {
        let block = |cells: &[Cell]| {
            let cell = |lane: usize| cells.get(lane).copied().unwrap_or_default();
            Block {
                potential: std::array::from_fn(|lane| cell(lane).potential),
                countdown: std::array::from_fn(|lane| cell(lane).countdown),
                clamps: std::array::from_fn(|lane| cell(lane).clamps),
            }
        };
        let neurons = network.neurons();
        let input = std::array::from_fn(|slot| {
            let mut row = vec![[0; BLOCK]; neurons.div_ceil(BLOCK)];
            row.as_flattened_mut()[..neurons].copy_from_slice(&state::input(state)[slot * neurons..][..neurons]);
            row
        });
        Self {
            constants: network.constants(params),
            network,
            threads,
            step: state.step,
            blocks: state::cells(state).chunks(BLOCK).map(block).collect(),
            histories: state::histories(state).to_vec(),
            input,
        }
    }

    /// Runs `steps` steps, at most one delay, and gives each step's spikes in order of neuron.
    fn window(&mut self, steps: usize) -> Vec<Vec<u32>> {
        let (constants, wiring, first_step) = (&self.constants, &self.network.wiring, self.step);
        let (earlier_slots, later_slots) = self.input.split_at_mut((first_step % DELAY_STEPS as u64) as usize);
        let mut rows: Vec<_> = later_slots.iter_mut().chain(earlier_slots).take(steps).collect();

        let mut pieces: Vec<_> = rows.iter_mut().map(|row| row.chunks_mut(BLOCKS_PER_CHUNK)).collect();
        let owned = self.blocks.chunks_mut(BLOCKS_PER_CHUNK).zip(self.histories.chunks_mut(BLOCKS_PER_CHUNK * BLOCK));
        let chunks = owned.enumerate().map(|(chunk, (blocks, histories))| Chunk {
            first_neuron: (chunk * BLOCKS_PER_CHUNK * BLOCK) as u32,
            blocks,
            histories,
            input: pieces.iter_mut().filter_map(Iterator::next).collect(),
        });
        let fired = self.threads.map(chunks, |chunk| {
            Arch::new().dispatch(
                #[inline(always)]
                || chunk.update(constants, first_step as u32),
            )
        });

        let mut spikes = vec![Vec::new(); steps];
        for (offset, neuron) in fired.into_iter().flatten() {
            spikes[offset as usize].push(neuron);
        }
        self.threads.each(rows.into_iter().zip(&spikes), |(row, sources)| {
            let row = row.as_flattened_mut();
            row.fill(0);
            for &source in sources {
                deliver(wiring.row(source), constants.jump(source), row);
            }
        });
        self.step += steps as u64;
        spikes
    }

    fn cells(&self) -> impl Iterator<Item = Cell> {
        (0..self.network.neurons()).map(|neuron| {
            let (block, lane) = (&self.blocks[neuron / BLOCK], neuron % BLOCK);
            Cell { potential: block.potential[lane], countdown: block.countdown[lane], clamps: block.clamps[lane] }
        })
    }
}

fn deliver(targets: &[u32], jump: i32, input: &mut [i32]) {
    let (groups, rest) = targets.as_chunks::<8>();
    let mut add = |target: &u32| input[*target as usize] = input[*target as usize].wrapping_add(jump);
    // Fixed groups are unrolled, which the bounds checks would otherwise prevent.
    groups.iter().for_each(|group| group.iter().for_each(&mut add));
    rest.iter().for_each(add);
}

/// The neurons that one thread takes through a window.
struct Chunk<'a> {
    first_neuron: u32,
    blocks: &'a mut [Block],
    histories: &'a mut [History],
    /// For each step of the window, the input of each block.
    input: Vec<&'a mut [[i32; BLOCK]]>,
}

impl Chunk<'_> {
    /// Returns the spikes as (step within the window, neuron).
    #[inline(always)]
    fn update(self, constants: &Constants, first_step: u32) -> Vec<(u32, u32)> {
        let mut spikes = Vec::new();
        for (index, (block, histories)) in self.blocks.iter_mut().zip(self.histories.chunks_mut(BLOCK)).enumerate() {
            let first_neuron = self.first_neuron + (index * BLOCK) as u32;
            for (input, offset) in self.input.iter().zip(0..) {
                block.step(constants, first_neuron, first_step.wrapping_add(offset), &input[index]);
            }
            for ((history, &countdown), neuron) in histories.iter_mut().zip(&block.countdown).zip(first_neuron..) {
                if let Some(done) = fired_after(self.input.len() as u32, countdown) {
                    history.record(constants, neuron, first_step.wrapping_add(done));
                    spikes.push((done - 1, neuron));
                }
            }
        }
        spikes
    }
}

impl Block {
    #[inline(always)]
    fn step(&mut self, constants: &Constants, first_neuron: u32, step: u32, recurrent: &[i32; BLOCK]) {
        let mut words = [0; BLOCK];
        for (lane, word) in words.iter_mut().enumerate() {
            *word = threefry(constants.drive_key, [first_neuron + lane as u32, step])[0];
        }
        let mut input = *recurrent;
        for &entry in &constants.poisson[..constants.poisson_length as usize] {
            for (input, &word) in input.iter_mut().zip(&words) {
                *input = input.wrapping_add(if word > entry { JUMP } else { 0 });
            }
        }
        for (lane, &input) in input.iter().enumerate() {
            let (potential, countdown, clamped) = constants.step(self.potential[lane], self.countdown[lane], input);
            (self.potential[lane], self.countdown[lane]) = (potential, countdown);
            self.clamps[lane] = self.clamps[lane].wrapping_add(clamped);
        }
    }
}

impl Stepper for CpuNetwork {
    fn advance(&mut self, batch: &Batch, task: &Task) -> Pending<Report> {
        let last_step = self.step + batch.fixed_steps(self.step, seconds(1));
        let stride = self.network.event_stride(batch.all_events);
        let mut report = Report::default();
        while self.step < last_step && !task.is_cancelled() {
            let first_step = self.step;
            let spikes = self.window((last_step - first_step).min(DELAY_STEPS as u64) as usize);
            for (neurons, step) in spikes.iter().zip(first_step + 1..) {
                report.rows.push(self.network.row(step, neurons.len()));
                let reported = neurons.iter().filter(|neuron| neuron.is_multiple_of(stride));
                report.events.extend(reported.map(|&element| Event { step, element }));
            }
        }
        Pending::ready(Report { step: self.step, time: seconds(self.step), ..report })
    }

    fn apply(&mut self, edit: &Edit) {
        if let Edit::Params(params) = edit {
            self.constants = self.network.constants(params);
        }
    }

    fn state(&mut self) -> Pending<State> {
        let input = self.input.each_ref().map(|row| &row.as_flattened()[..self.network.neurons()]).concat();
        Pending::ready(state::pack(self.step, &self.cells().collect::<Vec<_>>(), &self.histories, &input))
    }

    fn frame(&mut self) -> Frame {
        let mut fields = [const { Vec::new() }; 3];
        for (cell, history) in self.cells().zip(&self.histories) {
            let values = state::fields(cell.potential, history, self.step);
            fields.iter_mut().zip(values).for_each(|(field, value)| field.push(value));
        }
        self.network.frame(fields.map(Values::from))
    }
}
