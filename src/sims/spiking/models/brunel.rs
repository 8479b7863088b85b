//! Brunel's (2000) model A, and its mean-field rate.

use anyhow::Result;
use libm::{erfc, exp};

use super::cells::{Cells, Initial};
use super::circuit::Circuit;
use super::projection::Projection;
use super::{Model, NETWORK, excitatory_share, places};
use crate::model::{ParamSpec, Params, Plane, Plot, PlotKind, Scene, SimulationInfo, Span, Task};
use crate::numerics::roots::bisect;
use crate::sims::spiking::blueprint::Blueprint;
use crate::sims::spiking::params::{EXPORT_WIRING, SETTLE, SYNAPSES, WATCH, eta, g, in_degree};
use crate::sims::spiking::validate;

const G: ParamSpec =
    g([0.0, 5.0, 10.0], "Strength of an inhibitory synapse over an excitatory one. At 4 they balance.");
const ETA: ParamSpec =
    eta([0.0, 2.0, 8.0], "Poisson input, over the rate that alone would bring a neuron to threshold.");
const IN_DEGREE: ParamSpec =
    in_degree([0, 1250, 5000], "Synapses onto each neuron, at any size of network. Four in five are excitatory.");

/// In mV and ms.
const JUMP: f64 = 0.1;
const DELAY: f64 = 1.5;

pub static BRUNEL: Model = Model {
    info: SimulationInfo {
        name: "brunel",
        params: &[G, ETA, IN_DEGREE, SETTLE, WATCH, SYNAPSES, EXPORT_WIRING],
        default_size: 12_500,
        cases: &[validate::NEURONS, validate::BRUNEL],
        ..NETWORK
    },
    bytes_needed: |scene| circuit(scene).bytes_needed(),
    blueprint,
};

fn cell() -> Cells {
    let usual = Cells::default();
    let drive_rate = 1e3 * usual.threshold / (JUMP * usual.tau_m);
    Cells { drive_rate, drive_weight: JUMP, initial: Some(Initial::Uniform([usual.rest, usual.threshold])), ..usual }
}

/// Excitatory, and inhibitory.
fn split(count: usize) -> [usize; 2] {
    [excitatory_share(count), count - excitatory_share(count)]
}

fn circuit(scene: &Scene) -> Circuit {
    let (names, inputs) = (["excitatory", "inhibitory"], split(scene.params.number(&IN_DEGREE) as usize));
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
            .zip(split(scene.size as usize))
            .map(|(name, neurons)| cell().named(name, neurons))
            .collect(),
        projections: names.iter().flat_map(|to| [projection(0, to), projection(1, to)]).collect(),
    }
}

fn blueprint(scene: &Scene, task: &Task) -> Result<Blueprint> {
    let plane = Plane {
        keys: [G.key, ETA.key],
        ranges: [[0.0, 8.0], [0.0, 4.5]],
        unit: "Hz",
        highest: 500.0,
        value: mean_field_rate,
    };
    Ok(Blueprint {
        usual_rate: mean_field_rate(&scene.params).max(5.0),
        plots: vec![Plot { title: "Mean-field rate: drag", kind: PlotKind::Plane(plane), span: Span::Whole }],
        notes: vec![places::ONLY_FOR_SHOW.to_owned()],
        ..circuit(scene).blueprint(scene, &places::on_lobes, task)?
    })
}

/// `exp(x²) erfc(x)`.
fn erfcx(x: f64) -> f64 {
    /// From here the product would overflow, and the asymptotic series is exact to 1e-5.
    const FAR: f64 = 25.0;
    if x < FAR { exp(x * x) * erfc(x) } else { (1.0 - 0.5 / (x * x)) / (x * std::f64::consts::PI.sqrt()) }
}

/// Siegert's rate in Hz of a neuron whose input has this mean and deviation in mV.
fn response(cell: &Cells, mean: f64, deviation: f64) -> f64 {
    const PANELS: usize = 16;
    let [low, high] = [cell.reset, cell.threshold].map(|potential| (potential - mean) / deviation);
    let width = (high - low) / PANELS as f64;
    let gauss_offsets = [0.5 - 0.5 / 3f64.sqrt(), 0.5 + 0.5 / 3f64.sqrt()];
    let nodes = (0..PANELS).flat_map(|panel| gauss_offsets.map(|offset| low + (panel as f64 + offset) * width));
    let integral = 0.5 * width * nodes.map(|node| erfcx(-node)).sum::<f64>();
    1e3 / (cell.refractory + cell.tau_m * std::f64::consts::PI.sqrt() * integral)
}

/// The lowest rate that reproduces itself.
fn mean_field_rate(params: &Params) -> f64 {
    const LOWEST: f64 = 0.01;
    const HALVINGS: usize = 14;
    let (cell, g, [excitatory, inhibitory]) =
        (cell(), params.number(&G), split(params.number(&IN_DEGREE) as usize).map(|count| count as f64));
    let (external, seconds) = (params.number(&ETA) * cell.drive_rate, cell.tau_m / 1e3);
    let grows = |rate: f64| {
        let mean = JUMP * seconds * (external + rate * (excitatory - g * inhibitory));
        let variance = JUMP * JUMP * seconds * (external + rate * (excitatory + g * g * inhibitory));
        response(&cell, mean, variance.sqrt()) > rate
    };
    let Some(low) = std::iter::successors(Some(LOWEST), |rate| Some(2.0 * rate)).take_while(|rate| grows(*rate)).last()
    else {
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
