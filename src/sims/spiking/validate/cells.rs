//! Single neurons and synapses.

use std::sync::Arc;

use anyhow::Result;

use super::{NEST, backends_agree, network_rig, network_scene};
use crate::model::{Check, Goal, Lab, Rig, Task, largest_error};
use crate::select::Backend;
use crate::sims::spiking::engine::state::{Arrays, History};
use crate::sims::spiking::models::cells::{Cells, Initial};
use crate::sims::spiking::models::circuit::Circuit;
use crate::sims::spiking::models::izhikevich::{TYPE_NAMES, TYPES};
use crate::sims::spiking::models::projection::Projection;
use crate::sims::spiking::models::{connectome, microcircuit};
use crate::sims::spiking::network::Network;

const STEPS: u32 = 10_000;
/// For Brunel's cell, the microcircuit's and CUBA's: a steady current in pA, and the steps to NEST's first spike and
/// between its later ones. Zeros mean no spike.
const TRAINS: [&[(f64, u32, u32)]; 3] = [
    &[(249.0, 0, 0), (251.0, 1106, 988), (260.0, 652, 541), (300.0, 359, 271), (500.0, 139, 102), (1000.0, 58, 51)],
    &[(374.0, 0, 0), (376.0, 593, 613), (400.0, 278, 298), (500.0, 139, 159), (1000.0, 48, 68)],
    &[(0.0, 480, 530), (100.0, 130, 180)],
];
/// In 1 s at I = 10, for each of the types.
const IZHIKEVICH_SPIKES: [f64; 7] = [23.0, 34.0, 87.0, 130.0, 77.0, 260.0, 186.0];

/// Runs at `g` and `eta` of 1, and measures from the start.
fn rig_of(mut circuit: Circuit) -> Result<Rig> {
    for (index, cells) in circuit.populations.iter_mut().enumerate() {
        (cells.name, cells.neurons) = (index.to_string(), 1);
    }
    let scene = network_scene("cuba", &[("g", "1"), ("eta", "1"), ("settle", "0"), ("watch", "1")])?;
    let blueprint = circuit.blueprint(&scene, &|_, random| random(0), &Task::default())?;
    Ok(Rig::new(Arc::new(Network::new(blueprint, &scene)), &scene.params))
}

/// How many of a neuron's spikes' count, last time and intervals differ from those of a regular train.
fn departures(history: &History, first: u32, interval: u32) -> usize {
    let gaps = (STEPS - first).checked_div(interval);
    let expected =
        gaps.map_or([0; 4], |gaps| [gaps + 1, first + gaps * interval, gaps * interval, gaps * interval * interval]);
    let found = [history.spikes, history.last_spike, history.intervals, history.interval_squares[0]];
    expected.into_iter().zip(found).filter(|(expected, found)| expected != found).count()
}

fn steady_currents(lab: &Lab, backend: Backend) -> Result<Check> {
    let start = Some(Initial::Uniform([-60.0; 2]));
    let cuba = Cells {
        rest: -49.0,
        reset: -60.0,
        threshold: -50.0,
        refractory: 5.0,
        capacitance: Some(200.0),
        initial: start,
        ..Cells::default()
    };
    let cells = [Cells { capacitance: Some(250.0), ..Cells::default() }, microcircuit::cell(), cuba];
    let driven = cells
        .iter()
        .zip(TRAINS)
        .flat_map(|(cell, trains)| trains.iter().map(|&(current, ..)| Cells { current, ..cell.clone() }));
    let (state, _) = rig_of(Circuit { populations: driven.collect(), ..Circuit::default() })?.run(
        lab,
        backend,
        Goal::steps(STEPS.into()),
    )?;
    let trains = Arrays::of(&state).histories.iter().zip(TRAINS.concat());
    let wrong = trains.filter(|(history, (_, first, interval))| departures(history, *first, *interval) > 0).count();
    Ok(Check::error("of 13 cells, those with a spike off its step", backend, wrong as f64, 0.0, NEST))
}

/// The largest error of the potential after one spike, which is sent at 0.1 ms and takes 2.4 ms.
/// `expected` has steps, each with NEST's potential above rest.
fn synaptic_potential(
    lab: &Lab,
    backend: Backend,
    cell: Cells,
    weight: f64,
    expected: [(usize, f64); 4],
) -> Result<f64> {
    let (sender, rest) = (Cells { initial: Some(Initial::Uniform([30.0; 2])), ..Cells::default() }, cell.rest);
    let synapse = Projection {
        from: "0".to_owned(),
        to: "1".to_owned(),
        in_degree: Some(1),
        weight,
        delay: 2.4,
        ..Projection::default()
    };
    let (_, series) = rig_of(Circuit { populations: vec![sender, cell], projections: vec![synapse] })?.run(
        lab,
        backend,
        Goal::steps(200),
    )?;
    Ok(largest_error(expected.into_iter().map(|(step, potential)| series.rows()[step - 1][2] - rest - potential)))
}

pub fn integrate_and_fire(lab: &Lab) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for &backend in lab.backends {
        let jump = synaptic_potential(
            lab,
            backend,
            Cells::default(),
            0.1,
            [(24, 0.0), (25, 0.1), (74, 0.078270), (174, 0.047473)],
        )?;
        let expected = [(25, 0.0), (26, 0.031670), (50, 0.142724), (200, 0.032124)];
        let current = synaptic_potential(lab, backend, microcircuit::cell(), microcircuit::WEIGHT, expected)?;
        checks.extend([
            steady_currents(lab, backend)?,
            Check::error("potential after a jump, error in mV", backend, jump, 2e-4, NEST),
            Check::error("potential after a current, error in mV", backend, current, 2e-4, NEST),
        ]);
    }
    Ok(checks)
}

pub fn izhikevich(lab: &Lab) -> Result<Vec<Check>> {
    let populations = TYPES.map(|values| Cells { izhikevich: Some(values), current: 10.0, ..Cells::default() });
    let cells = rig_of(Circuit { populations: populations.into(), ..Circuit::default() })?;
    let mut checks = backends_agree(lab, "izhikevich", Some(5000))?;
    for &backend in lab.backends {
        let (state, _) = cells.run(lab, backend, Goal::steps(STEPS.into()))?;
        for ((history, name), spikes) in Arrays::of(&state).histories.iter().zip(TYPE_NAMES).zip(IZHIKEVICH_SPIKES) {
            checks.push(Check::within(
                &format!("{name}: spikes in 1 s"),
                backend,
                history.spikes.into(),
                spikes - 1.0..=spikes + 1.0,
                NEST,
            ));
        }
    }
    Ok(checks)
}

/// The cell of `connectome`, driven every 5 ms through so many contacts, against its spikes in Brian2.
pub fn fly(lab: &Lab) -> Result<Vec<Check>> {
    const COUNTS: [(f64, f64); 3] = [(60.0, 49.0), (200.0, 99.0), (500.0, 198.0)];
    const CONTACT_MV: f64 = 0.275;
    /// Brian2's driver fired 198 times.
    const DRIVEN_STEPS: u64 = 9900;
    let driver = Cells {
        reset: 19.999,
        refractory: 4.9,
        current: 260.0,
        initial: Some(Initial::Uniform([30.0; 2])),
        ..Cells::default()
    };
    let cell = Cells { drive_rate: 0.0, drive_weight: 0.0, ..connectome::cell() };
    let synapse = |(target, (contacts, _)): (u32, (f64, f64))| Projection {
        from: "0".to_owned(),
        to: target.to_string(),
        in_degree: Some(1),
        weight: contacts * CONTACT_MV,
        delay: 1.8,
        ..Projection::default()
    };
    let populations = vec![driver, cell.clone(), cell.clone(), cell];
    let rig = rig_of(Circuit { populations, projections: (1..).zip(COUNTS).map(synapse).collect() })?;

    let mut checks = backends_agree(lab, "connectome", None)?;
    for &backend in lab.backends {
        let (state, _) = rig.run(lab, backend, Goal::steps(DRIVEN_STEPS))?;
        for (history, (contacts, spikes)) in Arrays::of(&state).histories[1..].iter().zip(COUNTS) {
            let name = format!("{contacts} contacts: spikes in 1 s");
            checks.push(Check::within(
                &name,
                backend,
                history.spikes.into(),
                spikes - 1.0..=spikes + 1.0,
                "Brian2 2.9",
            ));
        }
    }
    Ok(checks)
}

pub fn burst(lab: &Lab) -> Result<Vec<Check>> {
    const TICKS: u64 = 48;
    let mut checks = backends_agree(lab, "burst", Some(5000))?;
    for (refractory, limit, pattern) in [("1", "0", "10"), ("2", "0", "100"), ("1", "3", "10101000")] {
        let steady = [("eta", "0"), ("in_degree", "0"), ("threshold", "9"), ("drive", "9"), ("snooze", "2")];
        let rig =
            network_rig("burst", Some(3), &[&steady[..], &[("refractory", refractory), ("limit", limit)]].concat())?;
        for &backend in lab.backends {
            let (_, series) = rig.run(lab, backend, Goal::steps(TICKS))?;
            let wrong = series
                .rows()
                .iter()
                .zip(pattern.chars().cycle())
                .filter(|(row, mark)| (row[1] > 0.0) != (*mark == '1'))
                .count();
            checks.push(Check::error(
                &format!("ticks off the pattern {pattern}"),
                backend,
                wrong as f64,
                0.0,
                "the model's rules",
            ));
        }
    }
    Ok(checks)
}
