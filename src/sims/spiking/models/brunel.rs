//! Brunel's (2000) model A, and its mean-field rate.

use anyhow::Result;
use libm::{erfc, exp};

use super::circuit::Circuit;
use super::model::{Model, NETWORK_INFO};
use super::population::{Distribution, PopulationSpec, split_four_to_one};
use super::positions;
use super::projection::Projection;
use crate::model::{Param, Params, Plane, Plot, PlotKind, Scene, SimulationInfo, Span, Task};
use crate::numerics::roots::bisect;
use crate::sims::spiking::engine::network_spec::NetworkSpec;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};

const G: Param<f64> =
    g([0.0, 5.0, 10.0]).help("Strength of an inhibitory synapse over an excitatory one. At 4 they balance.").live();
const ETA: Param<f64> =
    eta([0.0, 2.0, 8.0]).help("Poisson input, over the rate that alone would bring a neuron to threshold.").live();
const IN_DEGREE: Param<usize> =
    in_degree([0, 1250, 5000]).help("Synapses onto each neuron, at any size of network. Four in five are excitatory.");

/// The paper's J: what an excitatory spike adds to the potential, in mV.
const JUMP: f64 = 0.1;
/// In ms.
const DELAY: f64 = 1.5;

pub static BRUNEL: Model = Model {
    info: SimulationInfo {
        name: "brunel",
        params: &[G.spec, ETA.spec, IN_DEGREE.spec, SETTLE.spec, WATCH.spec, SYNAPSES.spec, EXPORT_WIRING.spec],
        default_size: 12_500,
        ..NETWORK_INFO
    },
    bytes_needed: |scene| circuit(scene).bytes_needed(),
    network_spec,
};

/// The neuron of both populations. At `eta` = 1, its drive alone would hold it at the threshold.
fn cell() -> PopulationSpec {
    let defaults = PopulationSpec::default();
    let drive_rate = 1e3 * defaults.threshold / (JUMP * defaults.tau_m);
    PopulationSpec {
        drive_rate,
        drive_weight: JUMP,
        initial: Some(Distribution::Uniform([defaults.rest, defaults.threshold])),
        ..defaults
    }
}

fn circuit(scene: &Scene) -> Circuit {
    let names = ["excitatory", "inhibitory"];
    let inputs = split_four_to_one(scene.params.get(IN_DEGREE));
    let projection = |from: usize, to: &str| Projection {
        from: names[from].to_owned(),
        to: to.to_owned(),
        in_degree: Some(inputs[from] as u32),
        weight: [JUMP, -JUMP][from],
        delay: DELAY,
        ..Projection::default()
    };
    Circuit {
        populations: names
            .iter()
            .zip(split_four_to_one(scene.size as usize))
            .map(|(name, neurons)| cell().named(name, neurons))
            .collect(),
        projections: names.iter().flat_map(|to| [projection(0, to), projection(1, to)]).collect(),
    }
}

fn network_spec(scene: &Scene, task: &Task) -> Result<NetworkSpec> {
    let plane =
        Plane { axes: [G, ETA], ranges: [[0.0, 8.0], [0.0, 4.5]], unit: "Hz", highest: 500.0, value: mean_field_rate };
    Ok(NetworkSpec {
        typical_rate: mean_field_rate(&scene.params).max(5.0),
        plots: vec![Plot {
            title: "Predicted rate: drag the dot",
            kind: PlotKind::Plane(Box::new(plane)),
            span: Span::Whole,
        }],
        notes: vec![positions::ONLY_FOR_SHOW.to_owned()],
        ..circuit(scene).network_spec(scene, &positions::on_lobes, task)?
    })
}

/// The scaled complementary error function, `exp(x²) erfc(x)`.
fn erfcx(x: f64) -> f64 {
    /// From here on the product would overflow, and the asymptotic series is exact to 1e-5.
    const ASYMPTOTIC_FROM: f64 = 25.0;
    if x < ASYMPTOTIC_FROM { exp(x * x) * erfc(x) } else { (1.0 - 0.5 / (x * x)) / (x * std::f64::consts::PI.sqrt()) }
}

/// Siegert's rate in Hz of a neuron whose input has this mean and deviation in mV.
fn siegert_rate(cell: &PopulationSpec, mean: f64, deviation: f64) -> f64 {
    const PANELS: usize = 16;
    let [low, high] = [cell.reset, cell.threshold].map(|potential| (potential - mean) / deviation);
    let width = (high - low) / PANELS as f64;
    // The two-point Gauss-Legendre rule on each panel.
    let gauss_offsets = [0.5 - 0.5 / 3f64.sqrt(), 0.5 + 0.5 / 3f64.sqrt()];
    let nodes = (0..PANELS).flat_map(|panel| gauss_offsets.map(|offset| low + (panel as f64 + offset) * width));
    let integral = 0.5 * width * nodes.map(|node| erfcx(-node)).sum::<f64>();
    1e3 / (cell.refractory + cell.tau_m * std::f64::consts::PI.sqrt() * integral)
}

/// The lowest rate, in Hz, at which the input from the network makes a neuron fire at that same rate.
fn mean_field_rate(params: &Params) -> f64 {
    const MIN_RATE: f64 = 0.01;
    const HALVINGS: usize = 14;
    let cell = cell();
    let g = params.get(G);
    let [excitatory, inhibitory] = split_four_to_one(params.get(IN_DEGREE)).map(|count| count as f64);
    let external_rate = params.get(ETA) * cell.drive_rate;
    let tau_seconds = cell.tau_m / 1e3;
    let grows = |rate: f64| {
        let mean = JUMP * tau_seconds * (external_rate + rate * (excitatory - g * inhibitory));
        let variance = JUMP * JUMP * tau_seconds * (external_rate + rate * (excitatory + g * g * inhibitory));
        siegert_rate(&cell, mean, variance.sqrt()) > rate
    };

    let doublings = std::iter::successors(Some(MIN_RATE), |rate| Some(2.0 * rate));
    let Some(low) = doublings.take_while(|rate| grows(*rate)).last() else {
        return 0.0;
    };
    bisect([low, 2.0 * low], HALVINGS, f64::midpoint, |rate| !grows(rate))[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_field_rate_is_that_of_scipys_quadrature() {
        for (g, eta, expected) in
            [("5", "2", 37.95), ("6", "4", 55.84), ("4.5", "0.9", 6.517), ("3", "2", 327.0), ("5", "0", 0.0)]
        {
            let mut params = Params::defaults(BRUNEL.info.params);
            params.set("g", g).unwrap();
            params.set("eta", eta).unwrap();
            assert!(
                (mean_field_rate(&params) - expected).abs() <= 1e-3 * expected,
                "{g}, {eta}: {}",
                mean_field_rate(&params)
            );
        }
    }
}
