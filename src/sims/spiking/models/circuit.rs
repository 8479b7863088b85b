//! Populations joined by random projections: most of the models, and what a scene file declares.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use rayon::prelude::*;

use super::memory::{WORDS_PER_LEARNING_SYNAPSE, network_bytes};
use super::plasticity::{initial_magnitudes, with_gain};
use super::population::PopulationSpec;
use super::population_checks::check_resolved;
use super::population_network::spec_from_populations;
use super::positions::random_point;
use super::projection::{Projection, Sampler, quantiles};
use crate::model::shared_params::AS_STORED;
use crate::model::{Params, Scene, Task, unknown_name};
use crate::numerics::simd::with_widest_simd;
use crate::sims::spiking::engine::constants::Coefficients;
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::engine::neuron::{MAX_INPUT, MIN_ACCURATE_WEIGHT, POISSON_ENTRIES};
use crate::sims::spiking::engine::plasticity::Rule;
use crate::sims::spiking::engine::random_stream::Stream;
use crate::sims::spiking::engine::time_step::{STEP_MS, is_between_steps};
use crate::sims::spiking::engine::wiring::{Packing, Wiring, check_synapse_count};
use crate::sims::spiking::params::{ETA, G, max_value};

/// A spread of weights is held as at least this many equally likely values.
const MIN_WEIGHT_LEVELS: usize = 8;
/// A spread of weights is held as this many equally likely values, if a synapse's word has room for them.
const MAX_WEIGHT_LEVELS: usize = 256;
const MAX_POPULATIONS: usize = 256;

#[derive(Clone, Default)]
pub struct Circuit {
    pub populations: Vec<PopulationSpec>,
    pub projections: Vec<Projection>,
}

/// Gives a neuron's position, from its population's index and a source of random points.
///
/// The source gives a point of the unit cube for each attempt, so that a shape can reject some.
pub type PositionFn<'a> = &'a (dyn Fn(usize, &dyn Fn(u32) -> Vec3) -> Vec3 + Sync);

/// The indices of the two populations that a projection joins.
#[derive(Clone, Copy)]
struct Ends {
    from: usize,
    to: usize,
}

/// Projections whose weights have the same distribution share their weight codes.
#[derive(Clone, Copy, PartialEq)]
struct WeightDistribution {
    /// In the engine's units.
    mean: f64,
    /// The standard deviation, as a fraction of the mean.
    spread: f64,
    /// The index of a plastic projection, which is told by codes of its own.
    plastic_projection: Option<usize>,
}

struct WeightTable {
    /// The weight of each code, in the engine's units and before `g`.
    weights: Vec<f64>,
    /// The codes of each projection, in rising order of their weights' magnitude.
    codes: Vec<Range<u32>>,
}

impl Circuit {
    pub fn neurons(&self) -> usize {
        self.populations.iter().fold(0, |sum, population| population.neurons.saturating_add(sum))
    }

    fn ends(&self, projection: &Projection) -> Result<Ends> {
        let names: Vec<&str> = self.populations.iter().map(|population| population.name.as_str()).collect();
        let find = |name: &str| {
            names.iter().position(|known| *known == name).ok_or_else(|| unknown_name("population", name, &names))
        };
        Ok(Ends { from: find(&projection.from)?, to: find(&projection.to)? })
    }

    /// The indices of a population's neurons.
    fn neuron_range(&self, population: usize) -> Range<u32> {
        let start = self.populations[..population].iter().map(|earlier| earlier.neurons as u32).sum();
        start..start + self.populations[population].neurons as u32
    }

    fn expected_synapses(&self) -> f64 {
        let count = |projection: &Projection| {
            let Ends { from, to } = self.ends(projection).ok()?;
            let targets = self.populations[to].neurons;
            Some(targets as f64 * projection.mean_inputs(self.populations[from].neurons, targets))
        };
        self.projections.iter().filter_map(count).sum()
    }

    /// An estimate of the host memory. It may be asked before the circuit has been checked.
    pub fn bytes_needed(&self) -> f64 {
        /// No delay lies more than this many standard deviations above its mean.
        const DEVIATIONS: f64 = 4.0;
        let valid = self.projections.iter().filter(|projection| projection.check().is_ok());
        let max_delay = valid
            .map(|projection| projection.delay * (1.0 + DEVIATIONS * projection.delay_spread))
            .fold(STEP_MS, f64::max);
        let currents = if self.populations.iter().any(PopulationSpec::has_two_currents) { 2.0 } else { 1.0 };
        let has_stdp = self.projections.iter().any(|projection| projection.stdp.is_some());
        let words = self.expected_synapses() * if has_stdp { WORDS_PER_LEARNING_SYNAPSE } else { 1.0 };
        network_bytes(self.neurons() as f64, words, currents * max_delay / STEP_MS)
    }

    /// Fails on the first population or projection that is incomplete or out of range, and names it.
    pub fn check(&self, params: &Params) -> Result<()> {
        ensure!(
            (1..=MAX_POPULATIONS).contains(&self.populations.len()),
            "[layout] needs 1 to {MAX_POPULATIONS} `populations`"
        );
        for (index, population) in self.populations.iter().enumerate() {
            ensure!(!population.name.is_empty(), "population {} needs a `name`", index + 1);
            ensure!(
                self.populations[..index].iter().all(|other| other.name != population.name),
                "two populations are named \"{}\"",
                population.name
            );
            population.check(max_value(params, ETA)).with_context(|| format!("population \"{}\"", population.name))?;
        }

        for projection in &self.projections {
            let checked = projection.check().and_then(|()| self.ends(projection));
            checked.with_context(|| format!("the projection from \"{}\" to \"{}\"", projection.from, projection.to))?;
        }
        check_synapse_count(self.expected_synapses())
    }

    /// Fails where the engine would have to replace a value, and returns a warning for each value that it rounds.
    ///
    /// With `is_as_stored`, for a scene of format 1, a value that is replaced is only a warning too.
    pub fn check_fit(&self, is_as_stored: bool) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let mut report = |subject: &str, fit: Result<()>, remarks: &[(bool, &str)]| {
            match fit {
                Err(error) if is_as_stored => warnings.push(format!("{subject}: {error}")),
                other => other.with_context(|| subject.to_owned())?,
            }
            for &(applies, remark) in remarks {
                if applies {
                    warnings.push(format!("{subject}: {remark}"));
                }
            }
            anyhow::Ok(())
        };

        for population in &self.populations {
            let roundings = [(is_between_steps(population.refractory), "refractory was rounded to the step of 0.1 ms")];
            let remarks = [&roundings[..], &population.likely_slips()].concat();
            report(&format!("population \"{}\"", population.name), population.check_fit(), &remarks)?;
        }
        for projection in &self.projections {
            let Projection { from, to, weight, delay, delay_spread, .. } = projection;
            let units = self.weight_units(projection, self.ends(projection)?);
            let loses_digits = *weight != 0.0 && (weight * units).abs() < MIN_ACCURATE_WEIGHT;
            let roundings = [
                (*delay_spread == 0.0 && is_between_steps(*delay), "delay was rounded to the step of 0.1 ms"),
                (loses_digits, "weight is so small that it loses digits"),
            ];
            let fit = projection.check_max_delay().and_then(|()| check_resolved("weight", *weight, units));
            let fit = fit.and_then(|()| projection.check_stdp_fits(units));
            report(
                &format!("the projection from \"{from}\" to \"{to}\""),
                fit,
                &[roundings, projection.likely_slips()].concat(),
            )?;
        }
        Ok(warnings)
    }

    /// The engine's units in each unit of a projection's weight.
    fn weight_units(&self, projection: &Projection, ends: Ends) -> f64 {
        self.populations[ends.to].weight_units()[usize::from(projection.inhibits())]
    }

    /// Fails if a neuron's input in one step could overflow.
    fn check_input_fits(&self, ends: &[Ends], table: &WeightTable, params: &Params) -> Result<()> {
        for (index, population) in self.populations.iter().enumerate() {
            let max_drive = (POISSON_ENTRIES as f64 * population.drive_weight * population.weight_units()[0]).abs();
            let mut excitation = max_drive;
            let mut inhibition = max_drive;
            for ((projection, ends), codes) in self.projections.iter().zip(ends).zip(&table.codes) {
                if ends.to != index {
                    continue;
                }
                let learnt = projection.max_learnt_weight().map(|weight| weight * self.weight_units(projection, *ends));
                let strongest_weight = learnt.unwrap_or(table.weights[codes.end as usize - 1]);
                let max_inputs = projection.max_inputs(self.populations[ends.from].neurons, population.neurons);
                let max_sum = max_inputs * strongest_weight.abs();
                if strongest_weight < 0.0 {
                    inhibition += max_sum * max_value(params, G);
                } else {
                    excitation += max_sum;
                }
            }
            let excess = match population.reversals() {
                Some(_) => format!("add over {:.0} nS", MAX_INPUT / population.weight_units()[0]),
                None => "move it by over a volt".to_owned(),
            };
            ensure!(
                excitation <= MAX_INPUT && inhibition <= MAX_INPUT,
                "the inputs of a neuron of \"{}\" could {excess} in one step, at the highest g; \
                 lower their weights or their number",
                population.name
            );
        }
        Ok(())
    }

    /// Divides the codes that `packing` has room for among the projections' distributions of weights.
    fn weight_table(&self, ends: &[Ends], packing: Packing) -> Result<WeightTable> {
        let mut distinct: Vec<WeightDistribution> = Vec::new();
        let mut index_by_projection = Vec::new();
        for (index, (projection, &ends)) in self.projections.iter().zip(ends).enumerate() {
            let mean = projection.weight * self.weight_units(projection, ends);
            let distribution = WeightDistribution {
                mean,
                spread: projection.weight_spread,
                plastic_projection: projection.is_plastic().then_some(index),
            };
            let index = distinct.iter().position(|known| *known == distribution).unwrap_or(distinct.len());
            if index == distinct.len() {
                distinct.push(distribution);
            }
            index_by_projection.push(index);
        }

        let levels = (packing.code_count() / distinct.len().max(1)).min(MAX_WEIGHT_LEVELS);
        let has_spread = distinct.iter().any(|distribution| distribution.spread > 0.0);
        ensure!(
            levels >= if has_spread { MIN_WEIGHT_LEVELS } else { 1 },
            "so many neurons, delays and weights do not fit together; narrow the delays, share weights or lower the size"
        );

        let mut weights = Vec::new();
        let mut code_ranges = Vec::new();
        for WeightDistribution { mean, spread, .. } in distinct {
            let start = weights.len() as u32;
            weights.extend(quantiles(spread, 0.0, levels).into_iter().map(|factor| factor * mean));
            code_ranges.push(start..weights.len() as u32);
        }
        let codes = index_by_projection.into_iter().map(|index| code_ranges[index].clone()).collect();
        Ok(WeightTable { weights, codes })
    }

    /// The rule of each plastic projection, before `g`.
    fn rules(&self, ends: &[Ends], table: &WeightTable) -> Vec<Rule> {
        let mut rules: Vec<Rule> = Vec::new();
        for ((projection, &ends), codes) in self.projections.iter().zip(ends).zip(&table.codes) {
            if !projection.is_plastic() {
                continue;
            }
            let [sources, targets] = [ends.from, ends.to].map(|population| self.neuron_range(population));
            rules.push(Rule {
                sources: [sources.start, sources.end],
                targets: [targets.start, targets.end],
                codes: [codes.start, codes.end],
                first_terminal: rules.last().map_or(0, |earlier| earlier.terminals()[1].end as u32),
                ..projection.rule(self.weight_units(projection, ends))
            });
        }
        rules
    }

    /// Draws the synapses. Also returns the weight of each code and the plastic projections' rules, before `g`.
    fn wire(&self, scene: &Scene, task: &Task) -> Result<(Wiring, Vec<f64>, Vec<Rule>)> {
        let ends: Vec<Ends> = self.projections.iter().map(|projection| self.ends(projection)).collect::<Result<_>>()?;
        let is_as_stored = scene.params.get(AS_STORED);
        let delays: Vec<Vec<u32>> =
            self.projections.par_iter().map(|projection| projection.delays(is_as_stored)).collect();
        let min_delay = delays.iter().flatten().copied().min().unwrap_or(1);
        let max_delay = delays.iter().flatten().copied().max().unwrap_or(1);
        let packing = Packing::new(self.neurons(), [min_delay, max_delay])?;
        let table = self.weight_table(&ends, packing)?;
        self.check_input_fits(&ends, &table, &scene.params)?;
        let rules = self.rules(&ends, &table);

        let sampler = |(index, (delays, codes)): (usize, (Vec<u32>, Range<u32>))| {
            let Ends { from, to } = ends[index];
            let key = [scene.seed, Stream::Wiring as u32 + index as u32];
            Sampler::new(&self.projections[index], [self.neuron_range(from), self.neuron_range(to)], delays, codes, key)
        };
        let samplers: Vec<Sampler> = delays.into_par_iter().zip(table.codes).enumerate().map(sampler).collect();
        let inputs = |target: u32, inputs: &mut Vec<[u32; 2]>| {
            for sampler in samplers.iter().filter(|sampler| sampler.targets.contains(&target)) {
                with_widest_simd(
                    #[inline(always)]
                    || sampler.append_inputs(packing, target, inputs),
                );
            }
        };
        let drawn = Wiring::from_inputs(self.neurons(), packing, &inputs, task)?;
        let magnitudes = initial_magnitudes(&drawn, &table.weights, &rules);
        Ok((drawn.with_individual_weights(magnitudes), table.weights, rules))
    }

    fn positions(&self, seed: u32, position_of: PositionFn) -> Vec<Vec3> {
        let mut positions = Vec::with_capacity(self.neurons());
        for population in 0..self.populations.len() {
            let position = |neuron: u32| position_of(population, &|attempt| random_point(seed, neuron, attempt));
            positions.par_extend(self.neuron_range(population).into_par_iter().map(position));
        }
        positions
    }

    /// Checks the circuit, draws its synapses and places its neurons.
    pub fn network_spec(self, scene: &Scene, position_of: PositionFn, task: &Task) -> Result<NetworkSpec> {
        self.check(&scene.params).map_err(|error| anyhow::anyhow!("{}: {error:#}", scene.name))?;
        let (wiring, weights, rules) = self.wire(scene, task)?;
        let positions = self.positions(scene.seed, position_of);
        let base = spec_from_populations(self.populations, weights, wiring, positions);
        let coefficients = move |params: &Params| Coefficients {
            rules: rules.iter().map(|rule| with_gain(rule, params.get(G))).collect(),
            ..(base.coefficients)(params)
        };
        Ok(NetworkSpec { coefficients: Box::new(coefficients), ..base })
    }
}
