//! Single neurons and synapses, against NEST's and Brian2's spikes and potentials.

use std::sync::Arc;

use anyhow::Result;

use super::harness::{BRIAN, NEST, backends_agree, custom_scene, network_harness, network_scene};
use crate::model::{Choice, Goal, Task};
use crate::select::Backend;
use crate::sims::spiking::engine::spike_stats::SpikeStats;
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::models::circuit::Circuit;
use crate::sims::spiking::models::izhikevich::CellType;
use crate::sims::spiking::models::population::{Distribution, PopulationSpec};
use crate::sims::spiking::models::projection::Projection;
use crate::sims::spiking::models::{burst, connectome, microcircuit};
use crate::sims::spiking::params::{ETA, G, SETTLE, WATCH};
use crate::sims::spiking::setup::NetworkSetup;
use crate::validation::{Check, TestHarness, Validation, largest_error};

const STEPS: u32 = 10_000;
/// For Brunel's cell, the microcircuit's and CUBA's: a steady current in pA, and the steps to NEST's first spike and
/// between its later ones. Zeros mean no spike.
const TRAINS: [&[(f64, u32, u32)]; 3] = [
    &[(249.0, 0, 0), (251.0, 1106, 988), (260.0, 652, 541), (300.0, 359, 271), (500.0, 139, 102), (1000.0, 58, 51)],
    &[(374.0, 0, 0), (376.0, 593, 613), (400.0, 278, 298), (500.0, 139, 159), (1000.0, 48, 68)],
    &[(0.0, 480, 530), (100.0, 130, 180)],
];
/// NEST's spikes in 1 s at I = 10, for each [`CellType`] in order.
const IZHIKEVICH_SPIKES: [f64; 7] = [23.0, 34.0, 87.0, 130.0, 77.0, 260.0, 186.0];

/// Makes each population a single neuron that is named by its index, and watches neuron 1.
/// It runs at `g` and `eta` of 1, and measures from the start.
fn single_neuron_harness(mut circuit: Circuit) -> Result<TestHarness> {
    for (index, population) in circuit.populations.iter_mut().enumerate() {
        population.name = index.to_string();
        population.neurons = 1;
    }
    let scene = network_scene("cuba", &[(G.key(), "1"), (ETA.key(), "1"), (SETTLE.key(), "0"), (WATCH.key(), "1")])?;
    let spec = circuit.network_spec(&scene, &|_, random| random(0), &Task::default())?;
    Ok(TestHarness::new(Arc::new(NetworkSetup::new(spec, &scene)), &scene.params))
}

/// Whether a neuron fired at step `first` and then at every `interval`. An interval of zero means that it never fired.
fn is_regular_train(stats: &SpikeStats, first: u32, interval: u32) -> bool {
    let expected = match (STEPS - first).checked_div(interval) {
        Some(gaps) => [gaps + 1, first + gaps * interval, gaps * interval, gaps * interval * interval],
        None => [0; 4],
    };
    expected == [stats.spikes, stats.last_spike, stats.isi_sum, stats.isi_square_sum[0]]
}

/// A neuron that starts above its threshold, and so fires in the first step.
fn fires_at_once() -> PopulationSpec {
    PopulationSpec { initial: Some(Distribution::Uniform([30.0; 2])), ..PopulationSpec::default() }
}

fn steady_currents(validation: &Validation, backend: Backend) -> Result<Check> {
    let cuba = PopulationSpec {
        rest: -49.0,
        reset: -60.0,
        threshold: -50.0,
        refractory: 5.0,
        capacitance: Some(200.0),
        initial: Some(Distribution::Uniform([-60.0; 2])),
        ..PopulationSpec::default()
    };
    let cells = [PopulationSpec { capacitance: Some(250.0), ..PopulationSpec::default() }, microcircuit::cell(), cuba];
    let driven = cells
        .iter()
        .zip(TRAINS)
        .flat_map(|(cell, trains)| trains.iter().map(|&(current, ..)| PopulationSpec { current, ..cell.clone() }));
    let harness = single_neuron_harness(Circuit { populations: driven.collect(), ..Circuit::default() })?;

    let (state, _) = harness.run(validation, backend, Goal::steps(STEPS.into()))?;
    let trains = NetworkState::of(&state).spike_stats.iter().zip(TRAINS.concat());
    let wrong = trains.filter(|(stats, (_, first, interval))| !is_regular_train(stats, *first, *interval)).count();
    Ok(Check::error("of 13 cells, those with a spike off its step", backend, wrong as f64, 0.0, NEST))
}

/// The largest error of the potential after one spike, which is sent at 0.1 ms and takes 2.4 ms.
/// `expected` has steps, each with NEST's potential above rest.
fn psp_error(
    validation: &Validation,
    backend: Backend,
    cell: PopulationSpec,
    weight: f64,
    expected: [(usize, f64); 4],
) -> Result<f64> {
    let rest = cell.rest;
    let synapse = Projection {
        from: "0".to_owned(),
        to: "1".to_owned(),
        in_degree: Some(1),
        weight,
        delay: 2.4,
        ..Projection::default()
    };
    let harness =
        single_neuron_harness(Circuit { populations: vec![fires_at_once(), cell], projections: vec![synapse] })?;
    let (_, series) = harness.run(validation, backend, Goal::steps(200))?;
    Ok(largest_error(expected.into_iter().map(|(step, potential)| series.rows()[step - 1][2] - rest - potential)))
}

pub fn integrate_and_fire(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for &backend in validation.backends {
        let after_jump = [(24, 0.0), (25, 0.1), (74, 0.078270), (174, 0.047473)];
        let jump = psp_error(validation, backend, PopulationSpec::default(), 0.1, after_jump)?;
        let after_current = [(25, 0.0), (26, 0.031670), (50, 0.142724), (200, 0.032124)];
        let current = psp_error(validation, backend, microcircuit::cell(), microcircuit::WEIGHT, after_current)?;
        checks.extend([
            steady_currents(validation, backend)?,
            Check::error("potential after a jump, error in mV", backend, jump, 2e-4, NEST),
            Check::error("potential after a current, error in mV", backend, current, 2e-4, NEST),
        ]);
    }
    Ok(checks)
}

pub fn izhikevich(validation: &Validation) -> Result<Vec<Check>> {
    let driven = |cell_type: &CellType| PopulationSpec {
        izhikevich: Some(cell_type.abcd()),
        current: 10.0,
        ..PopulationSpec::default()
    };
    let harness = single_neuron_harness(Circuit {
        populations: CellType::VARIANTS.iter().map(driven).collect(),
        ..Circuit::default()
    })?;
    let mut checks = backends_agree(validation, "izhikevich", Some(5000))?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::steps(STEPS.into()))?;
        for ((stats, name), spikes) in
            NetworkState::of(&state).spike_stats.iter().zip(CellType::NAMES).zip(IZHIKEVICH_SPIKES)
        {
            let allowed = spikes - 1.0..=spikes + 1.0;
            checks.push(Check::within(&format!("{name}: spikes in 1 s"), backend, stats.spikes.into(), allowed, NEST));
        }
    }
    Ok(checks)
}

/// The four cells of Naud et al. (2008) under a steady current for 0.5 s, against Brian2's spikes by forward Euler.
pub fn adex(validation: &Validation) -> Result<Vec<Check>> {
    /// A cell's name; its C, gL, EL, a, tau_w, b, reset and current; and Brian2's count of spikes and last spike in ms.
    const CELLS: [(&str, [f64; 8], [f64; 2]); 4] = [
        ("tonic", [200.0, 10.0, -70.0, 2.0, 30.0, 0.0, -58.0, 500.0], [50.0, 497.8]),
        ("adapting", [200.0, 12.0, -70.0, 2.0, 300.0, 60.0, -58.0, 500.0], [10.0, 434.0]),
        ("initial burst", [130.0, 18.0, -58.0, 4.0, 150.0, 120.0, -50.0, 400.0], [10.0, 457.6]),
        ("bursting", [200.0, 10.0, -58.0, 2.0, 120.0, 100.0, -46.0, 210.0], [9.0, 441.3]),
    ];
    let population = |(name, [capacitance, leak, rest, a, tau_w, b, reset, current], _): (&str, [f64; 8], _)| {
        format!(
            "{{ name = '{name}', neurons = 1, capacitance = {capacitance}, leak_conductance = {leak}, rest = {rest}, \
             threshold = -50, reset = {reset}, current = {current}, adex = {{ a = {a}, b = {b}, tau_w = {tau_w}, delta_t = 2 }} }}"
        )
    };
    let harness =
        TestHarness::build(&custom_scene(&format!("layout.populations = [{}]", CELLS.map(population).join(", ")))?)?;

    let mut checks = backends_agree(validation, "adex", None)?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::time(0.5))?;
        for (stats, (name, _, [spikes, last_ms])) in NetworkState::of(&state).spike_stats.iter().zip(CELLS) {
            let late_ms = (0.1 * f64::from(stats.last_spike) - last_ms).abs();
            checks.extend([
                Check::within(
                    &format!("{name}: spikes in 0.5 s"),
                    backend,
                    stats.spikes.into(),
                    spikes..=spikes,
                    BRIAN,
                ),
                Check::error(&format!("{name}: last spike, error in ms"), backend, late_ms, 0.55, BRIAN),
            ]);
        }
    }
    Ok(checks)
}

/// The cell of `connectome`, driven every 5 ms, against its spikes in Brian2.
pub fn fly(validation: &Validation) -> Result<Vec<Check>> {
    /// Pairs of the contacts that drive a cell and its spikes in Brian2.
    const COUNTS: [(f64, f64); 3] = [(60.0, 49.0), (200.0, 99.0), (500.0, 198.0)];
    const CONTACT_MV: f64 = 0.275;
    /// Brian2's driver fired 198 times.
    const DRIVEN_STEPS: u64 = 9900;
    let driver = PopulationSpec { reset: 19.999, refractory: 4.9, current: 260.0, ..fires_at_once() };
    let cell = PopulationSpec { drive_rate: 0.0, drive_weight: 0.0, ..connectome::cell() };
    let synapse = |(target, (contacts, _)): (u32, (f64, f64))| Projection {
        from: "0".to_owned(),
        to: target.to_string(),
        in_degree: Some(1),
        weight: contacts * CONTACT_MV,
        delay: 1.8,
        ..Projection::default()
    };
    let populations = vec![driver, cell.clone(), cell.clone(), cell];
    let harness =
        single_neuron_harness(Circuit { populations, projections: (1..).zip(COUNTS).map(synapse).collect() })?;

    let mut checks = backends_agree(validation, "connectome", None)?;
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::steps(DRIVEN_STEPS))?;
        for (stats, (contacts, spikes)) in NetworkState::of(&state).spike_stats[1..].iter().zip(COUNTS) {
            let name = format!("{contacts} contacts: spikes in 1 s");
            let allowed = spikes - 1.0..=spikes + 1.0;
            checks.push(Check::within(&name, backend, stats.spikes.into(), allowed, BRIAN));
        }
    }
    Ok(checks)
}

/// A bursting neuron under steady drive, against the pattern of spikes (1) and silent ticks (0) that its rules give.
pub fn burst(validation: &Validation) -> Result<Vec<Check>> {
    const TICKS: u64 = 48;
    let mut checks = backends_agree(validation, "burst", Some(5000))?;
    for (refractory, limit, pattern) in [("1", "0", "10"), ("2", "0", "100"), ("1", "3", "10101000")] {
        let settings = [
            (burst::ETA.key(), "0"),
            (burst::IN_DEGREE.key(), "0"),
            (burst::THRESHOLD.key(), "9"),
            (burst::DRIVE.key(), "9"),
            (burst::SNOOZE.key(), "2"),
            (burst::REFRACTORY.key(), refractory),
            (burst::LIMIT.key(), limit),
        ];
        let harness = network_harness("burst", Some(3), &settings)?;
        for &backend in validation.backends {
            let (_, series) = harness.run(validation, backend, Goal::steps(TICKS))?;
            let wrong = series
                .rows()
                .iter()
                .zip(pattern.chars().cycle())
                .filter(|(row, mark)| (row[1] > 0.0) != (*mark == '1'))
                .count();
            let name = format!("ticks off the pattern {pattern}");
            checks.push(Check::error(&name, backend, wrong as f64, 0.0, "the model's rules"));
        }
    }
    Ok(checks)
}
