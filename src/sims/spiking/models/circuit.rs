//! Populations joined by random projections: most of the models, and what a scene file declares.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use glam::Vec3;
use rayon::prelude::*;
use serde::Deserialize;

use super::cells::{Cells, check_resolved};
use super::projection::{Draw, Projection, quantiles};
use crate::model::{AS_STORED, Params, Scene, Task, unknown_name};
use crate::numerics::simd::widest;
use crate::select::grouped;
use crate::sims::spiking::blueprint::{Blueprint, FINEST_WEIGHT, STEP_MS, is_between_steps};
use crate::sims::spiking::engine::neuron::{MOST_INPUT, POISSON_ENTRIES};
use crate::sims::spiking::engine::wiring::{Packing, Wiring};
use crate::sims::spiking::engine::{Stream, Tuning};
use crate::sims::spiking::params::{ETA, G, largest};

/// A spread of weights is held as this many equally likely values: as many as a synapse's word has room for.
const WEIGHT_LEVELS: [usize; 2] = [8, 256];
const MOST_POPULATIONS: usize = 256;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Circuit {
    pub populations: Vec<Cells>,
    pub projections: Vec<Projection>,
}

/// Where a neuron is drawn, from its population and a point of the unit cube that is its own for each attempt.
pub type Place<'a> = &'a (dyn Fn(usize, &dyn Fn(u32) -> Vec3) -> Vec3 + Sync);

/// The mean weight in the engine's units, and its spread. Projections that agree in both share their codes.
type Strength = [f64; 2];

impl Circuit {
    pub fn neurons(&self) -> usize {
        self.populations.iter().fold(0, |sum, cells| cells.neurons.saturating_add(sum))
    }

    /// The indices of a projection's two populations.
    fn ends(&self, projection: &Projection) -> Result<[usize; 2]> {
        let names: Vec<&str> = self.populations.iter().map(|cells| cells.name.as_str()).collect();
        let find = |name: &str| {
            names.iter().position(|known| *known == name).ok_or_else(|| unknown_name("population", name, &names))
        };
        Ok([find(&projection.from)?, find(&projection.to)?])
    }

    fn range(&self, population: usize) -> Range<u32> {
        let start = self.populations[..population].iter().map(|cells| cells.neurons as u32).sum();
        start..start + self.populations[population].neurons as u32
    }

    fn synapses(&self) -> f64 {
        let count = |projection: &Projection| {
            let [sources, targets] = self.ends(projection).ok()?.map(|index| self.populations[index].neurons);
            Some(targets as f64 * projection.mean_inputs(sources, targets))
        };
        self.projections.iter().filter_map(count).sum()
    }

    pub fn bytes_needed(&self) -> f64 {
        /// No delay lies more deviations above its mean.
        const DEVIATIONS: f64 = 4.0;
        let valid = self.projections.iter().filter(|projection| projection.check().is_ok());
        let longest = valid
            .map(|projection| projection.delay * (1.0 + DEVIATIONS * projection.delay_spread))
            .fold(STEP_MS, f64::max);
        let currents = if self.populations.iter().any(Cells::has_two_currents) { 2.0 } else { 1.0 };
        super::bytes_needed(self.neurons() as f64, self.synapses(), currents * longest / STEP_MS)
    }

    /// Gives the two populations of each projection.
    pub fn check(&self, params: &Params) -> Result<Vec<[usize; 2]>> {
        ensure!(
            (1..=MOST_POPULATIONS).contains(&self.populations.len()),
            "[layout] needs 1 to {MOST_POPULATIONS} `populations`"
        );
        for (index, cells) in self.populations.iter().enumerate() {
            ensure!(!cells.name.is_empty(), "population {} needs a `name`", index + 1);
            ensure!(
                self.populations[..index].iter().all(|other| other.name != cells.name),
                "two populations are named \"{}\"",
                cells.name
            );
            cells.check(largest(params, &ETA)).with_context(|| format!("population \"{}\"", cells.name))?;
        }
        let ends = |projection: &Projection| {
            let checked = projection.check().and_then(|()| self.ends(projection));
            checked.with_context(|| format!("the projection from \"{}\" to \"{}\"", projection.from, projection.to))
        };
        let ends = self.projections.iter().map(ends).collect::<Result<_>>()?;
        ensure!(
            self.synapses() <= u32::MAX.into(),
            "a network has at most {} synapses; lower the size or the inputs",
            grouped(u32::MAX.into())
        );
        Ok(ends)
    }

    /// Fails where a value would have to be replaced, unless `is_as_stored`. Gives a warning for each that is rounded.
    pub fn check_fit(&self, is_as_stored: bool) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let mut note = |place: &str, checked: Result<()>, rounded: &[(bool, &str)]| {
            match checked {
                Err(error) if is_as_stored => warnings.push(format!("{place}: {error}")),
                other => other.with_context(|| place.to_owned())?,
            }
            warnings.extend(rounded.iter().filter(|(applies, _)| *applies).map(|(_, what)| format!("{place}: {what}")));
            anyhow::Ok(())
        };
        for cells in &self.populations {
            let rounded = [(is_between_steps(cells.refractory), "refractory was rounded to the step of 0.1 ms")];
            note(&format!("population \"{}\"", cells.name), cells.check_fit(), &rounded)?;
        }
        for projection in &self.projections {
            let Projection { from, to, weight, delay, delay_spread, .. } = projection;
            let units = self.populations[self.ends(projection)?[1]].weight_units()[usize::from(*weight < 0.0)];
            let rounded = [
                (*delay_spread == 0.0 && is_between_steps(*delay), "delay was rounded to the step of 0.1 ms"),
                (*weight != 0.0 && (weight * units).abs() < FINEST_WEIGHT, "weight is so small that it loses digits"),
            ];
            let checked = projection.check_longest_delay().and_then(|()| check_resolved("weight", *weight, units));
            note(&format!("the projection from \"{from}\" to \"{to}\""), checked, &rounded)?;
        }
        Ok(warnings)
    }

    /// Fails if the input of one step could wrap round. `heaviest` has a weight for each projection, before `g`.
    fn check_input(&self, ends: &[[usize; 2]], heaviest: &[f64], params: &Params) -> Result<()> {
        for (index, cells) in self.populations.iter().enumerate() {
            let mut sums = [(POISSON_ENTRIES as f64 * cells.drive_weight * cells.weight_units()[0]).abs(); 2];
            for ((projection, &[from, _]), weight) in
                self.projections.iter().zip(ends).zip(heaviest).filter(|((_, ends), _)| ends[1] == index)
            {
                let most = projection.most_inputs(self.populations[from].neurons, cells.neurons) * weight.abs();
                if *weight < 0.0 { sums[1] += most * largest(params, &G) } else { sums[0] += most }
            }
            ensure!(
                sums.iter().all(|sum| *sum <= MOST_INPUT),
                "the inputs of a neuron of \"{}\" could move it by over a volt in one step, at the highest g; \
             lower their weights or their number",
                cells.name
            );
        }
        Ok(())
    }

    /// The weight of every code before `g`, and each projection's codes.
    fn codes(&self, ends: &[[usize; 2]], packing: Packing) -> Result<(Vec<f64>, Vec<Range<u32>>)> {
        let strength = |(projection, &[_, to]): (&Projection, &[usize; 2])| -> Strength {
            [
                projection.weight * self.populations[to].weight_units()[usize::from(projection.weight < 0.0)],
                projection.weight_spread,
            ]
        };
        let (mut distinct, mut chosen): (Vec<Strength>, Vec<usize>) = (Vec::new(), Vec::new());
        for strength in self.projections.iter().zip(ends).map(strength) {
            chosen.push(distinct.iter().position(|known| *known == strength).unwrap_or(distinct.len()));
            distinct.extend((!distinct.contains(&strength)).then_some(strength));
        }
        let levels = (packing.codes() / distinct.len().max(1)).min(WEIGHT_LEVELS[1]);
        ensure!(
            levels >= if distinct.iter().any(|[_, spread]| *spread > 0.0) { WEIGHT_LEVELS[0] } else { 1 },
            "so many neurons, delays and weights do not fit together; narrow the delays, share weights or lower the size"
        );
        let (mut weights, mut ranges) = (Vec::new(), Vec::new());
        for [mean, spread] in distinct {
            let start = weights.len() as u32;
            weights.extend(quantiles(spread, 0.0, levels).into_iter().map(|share| share * mean));
            ranges.push(start..weights.len() as u32);
        }
        Ok((weights, chosen.into_iter().map(|index| ranges[index].clone()).collect()))
    }

    pub fn blueprint(self, scene: &Scene, place: Place, task: &Task) -> Result<Blueprint> {
        let ends = self.check(&scene.params).map_err(|error| anyhow::anyhow!("{}: {error:#}", scene.name))?;
        let delays: Vec<Vec<u32>> =
            self.projections.par_iter().map(|projection| projection.delays(scene.params.is_on(&AS_STORED))).collect();
        let extremes =
            [delays.iter().flatten().min(), delays.iter().flatten().max()].map(|delay| delay.copied().unwrap_or(1));
        let packing = Packing::new(self.neurons(), extremes)?;
        let (weights, codes) = self.codes(&ends, packing)?;
        self.check_input(
            &ends,
            &codes.iter().map(|codes| weights[codes.end as usize - 1]).collect::<Vec<_>>(),
            &scene.params,
        )?;

        let draw = |(index, (delays, codes)): (usize, (Vec<u32>, Range<u32>))| {
            let key = [scene.seed, Stream::Wiring as u32 + index as u32];
            Draw::new(
                &self.projections[index],
                ends[index].map(|population| self.range(population)),
                delays,
                codes,
                key,
            )
        };
        let draws: Vec<Draw> = delays.into_par_iter().zip(codes).enumerate().map(draw).collect();
        let inputs = |target: u32, inputs: &mut Vec<[u32; 2]>| {
            for draw in draws.iter().filter(|draw| draw.targets.contains(&target)) {
                widest(
                    #[inline(always)]
                    || draw.append_inputs(packing, target, inputs),
                );
            }
        };
        let wiring = Wiring::from_inputs(self.neurons(), packing, &inputs, task)?;

        let mut positions = Vec::with_capacity(self.neurons());
        for population in 0..self.populations.len() {
            let position =
                |neuron: u32| place(population, &|attempt| super::places::random_point(scene.seed, neuron, attempt));
            positions.par_extend(self.range(population).into_par_iter().map(position));
        }
        Ok(of_populations(self.populations, weights, wiring, positions, scene.seed))
    }
}

/// A blueprint in which `eta` multiplies the populations' drive, and `g` the negative ones of the codes' `weights`.
pub fn of_populations(
    populations: Vec<Cells>,
    weights: Vec<f64>,
    wiring: Wiring,
    positions: Vec<Vec3>,
    seed: u32,
) -> Blueprint {
    let mut first_cells = Vec::with_capacity(positions.len());
    for cells in &populations {
        let neurons = first_cells.len() as u32..(first_cells.len() + cells.neurons) as u32;
        first_cells
            .par_extend(neurons.into_par_iter().map(|neuron| cells.first_cell(Stream::Potentials.key(seed), neuron)));
    }
    let (groups, has_two_currents) =
        (populations.iter().map(Cells::group).collect(), populations.iter().any(Cells::has_two_currents));
    let shortest_rest = populations.iter().map(|cells| cells.population(0.0).refractory).min().unwrap_or(0);
    let range = populations.iter().filter_map(Cells::potential_range).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let tune = move |params: &Params| {
        let (g, eta) = (params.number(&G), params.number(&ETA));
        Tuning {
            populations: populations.iter().map(|cells| cells.population(eta)).collect(),
            weights: weights
                .iter()
                .map(|&weight| if weight < 0.0 { g * weight } else { weight }.round() as i32)
                .collect(),
            ..Tuning::default()
        }
    };
    Blueprint {
        has_two_currents,
        shortest_interval: u64::from(shortest_rest) + 1,
        potential_range: range.unwrap_or([0.0, 1.0]).map(|end| end as f32),
        ..Blueprint::new(groups, wiring, Box::new(tune), first_cells, positions)
    }
}
