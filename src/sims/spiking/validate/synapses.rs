//! Conductances and plastic synapses under given spikes, against their equations solved in `f64`.

use anyhow::Result;

use super::harness::{backends_agree, custom_scene};
use crate::model::Goal;
use crate::sims::spiking::params::EXPORT_WIRING;
use crate::validation::{Check, TestHarness, Validation, largest_error};

/// The column of a series' row that has the first recorded potential.
const RECORDED: usize = 3;
/// Irregular, with gaps from one step to far more than any time constant. In steps.
const SOURCE_SPIKES: [u32; 12] = [50, 51, 130, 200, 420, 470, 900, 1010, 1033, 1500, 3900, 3950];
const STEPS: u32 = 4200;
const DELAY_STEPS: u32 = 17;

/// Spikes in steps as the `times` of a stimulus.
fn times(steps: &[u32]) -> String {
    format!("{:?}", Vec::from_iter(steps.iter().map(|&step| f64::from(step) / 1e4)))
}

/// Neuron 0 fires at [`SOURCE_SPIKES`] onto neuron 1, which is recorded. The arguments are TOML: the keys of neuron 1,
/// those of each projection, and further stimuli.
fn driven_pair(target: &str, projections: &[&str], stimuli: &str) -> Result<TestHarness> {
    let projection = |keys: &&str| format!("{{ from = 'a', to = 'b', in_degree = 1, delay = 1.7, {keys} }}");
    TestHarness::build(&custom_scene(&format!(
        "params.{} = true
        [layout]
        populations = [{{ name = 'a', neurons = 1 }}, {{ name = 'b', neurons = 1, {target} }}]
        projections = [{}]
        stimuli = [{{ neurons = [0], times = {} }}, {stimuli}]
        record = [1]",
        EXPORT_WIRING.key(),
        Vec::from_iter(projections.iter().map(projection)).join(", "),
        times(&SOURCE_SPIKES)
    ))?)
}

/// The potential after each step of `200 V' = 10 (-60 - V) - ge V + gi (-80 - V)`, by 100 midpoint steps within each.
fn conductance_potentials([excitation, inhibition]: [f64; 2]) -> Vec<f64> {
    const SUBSTEP_MS: f64 = 1e-3;
    let slope = |v: f64, [ge, gi]: [f64; 2]| (10.0 * (-60.0 - v) - ge * v + gi * (-80.0 - v)) / 200.0;
    let half_later = |[ge, gi]: [f64; 2]| [ge * (-SUBSTEP_MS / 10.0).exp(), gi * (-SUBSTEP_MS / 20.0).exp()];
    let mut potential = -60.0;
    let mut conductances = [0.0; 2];
    let after_step = |step: u32| {
        for _ in 0..100 {
            let midway = potential + 0.5 * SUBSTEP_MS * slope(potential, conductances);
            potential += SUBSTEP_MS * slope(midway, half_later(conductances));
            conductances = half_later(half_later(conductances));
        }
        if SOURCE_SPIKES.contains(&step.wrapping_sub(DELAY_STEPS)) {
            conductances = [conductances[0] + excitation, conductances[1] + inhibition];
        }
        potential
    };
    (1..=STEPS).map(after_step).collect()
}

/// The strongest case takes the membrane's time constant down to a step, where forward Euler would ring.
pub fn conductances(validation: &Validation) -> Result<Vec<Check>> {
    let cell = "capacitance = 200, leak_conductance = 10, rest = -60, reset = -60, threshold = 10, tau_syn = 5, \
                tau_inhibitory = 10, reversal_excitatory = 0, reversal_inhibitory = -80";
    let mut checks = Vec::new();
    for (weights, tolerance) in [([6.0, 0.0], 0.001), ([6.0, 67.0], 0.001), ([500.0, 600.0], 0.03)] {
        let [excitation, inhibition] = weights;
        let harness = driven_pair(cell, &[&format!("weight = {excitation}"), &format!("weight = -{inhibition}")], "")?;
        let exact = conductance_potentials(weights);
        for &backend in validation.backends {
            let (_, series) = harness.run(validation, backend, Goal::steps(STEPS.into()))?;
            let error = largest_error(series.rows().iter().zip(&exact).map(|(row, exact)| row[RECORDED] - exact));
            let name = format!("{excitation} and {inhibition} nS: potential, error in mV");
            checks.push(Check::error(&name, backend, error, tolerance, "the equation, in steps of 1 µs"));
        }
    }
    Ok(checks)
}

/// The share of its weight that a synapse delivers at each of [`SOURCE_SPIKES`]. The times are in ms.
fn tsodyks_markram(first_utilisation: f64, recovery: f64, facilitation: f64) -> Vec<f64> {
    let mut utilisation = first_utilisation;
    let mut resources = 1.0;
    let mut shares = vec![utilisation];
    for [earlier, later] in SOURCE_SPIKES.array_windows() {
        let gap = 0.1 * f64::from(later - earlier);
        resources = 1.0 + (resources - utilisation * resources - 1.0) * (-gap / recovery).exp();
        utilisation = first_utilisation + utilisation * (1.0 - first_utilisation) * (-gap / facilitation).exp();
        shares.push(utilisation * resources);
    }
    shares
}

/// Each spike's jump of the potential, through a depressing, a facilitating and an inhibitory synapse.
pub fn short_term(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = backends_agree(validation, "short-term", None)?;
    for (kind, weight, [utilisation, recovery, facilitation]) in [
        ("depressing", 5.0, [0.5, 800.0, 0.0]),
        ("facilitating", 5.0, [0.03, 130.0, 530.0]),
        ("inhibitory", -5.0, [0.25, 700.0, 20.0]),
    ] {
        let keys = format!("utilisation = {utilisation}, recovery = {recovery}, facilitation = {facilitation}");
        let harness = driven_pair("tau_m = 20", &[&format!("weight = {weight}, short_term = {{ {keys} }}")], "")?;
        for &backend in validation.backends {
            let (_, series) = harness.run(validation, backend, Goal::steps(STEPS.into()))?;
            let after = |step: u32| series.rows()[step as usize - 1][RECORDED];
            let jump = |sent: u32| after(sent + DELAY_STEPS) - after(sent + DELAY_STEPS - 1) * (-0.1f64 / 20.0).exp();
            let shares = tsodyks_markram(utilisation, recovery, facilitation);
            let error =
                largest_error(SOURCE_SPIKES.iter().zip(shares).map(|(&sent, share)| jump(sent) / weight - share));
            let name = format!("{kind}: share delivered, error");
            checks.push(Check::error(&name, backend, error, 1e-5, "Tsodyks and Markram's recursion"));
        }
    }
    Ok(checks)
}

/// The weights after two trains, on three projections between the same neurons, against the sums over all pairs.
pub fn stdp_window(validation: &Validation) -> Result<Vec<Check>> {
    /// The spike at step 420 is simultaneous with the source's, which counts as coming first.
    const TARGET_SPIKES: [u32; 8] = [20, 90, 205, 420, 880, 1100, 1490, 4000];
    /// Each rule's weight, its limit, A+, A-, and the two time constants. No limit is reached.
    const RULES: [[f64; 6]; 2] = [[0.5, 1.0, 0.01, 0.012, 17.0, 34.0], [-1.0, -3.0, 0.005, -0.005, 20.0, 10.0]];
    let [first, second] = RULES.map(|[weight, max, a_plus, a_minus, tau_plus, tau_minus]| {
        format!(
            "weight = {weight}, stdp = {{ max_weight = {max}, a_plus = {a_plus}, a_minus = {a_minus}, \
             tau_plus = {tau_plus}, tau_minus = {tau_minus} }}"
        )
    });
    let stimulus = format!("{{ neurons = [1], times = {} }}", times(&TARGET_SPIKES));
    let harness = driven_pair("tau_m = 20", &[&first, &second, "weight = 0.25"], &stimulus)?;

    let exact = RULES.map(|[weight, max, a_plus, a_minus, tau_plus, tau_minus]| {
        let change =
            |gap: f64| if gap >= 0.0 { a_plus * (-gap / tau_plus).exp() } else { -a_minus * (gap / tau_minus).exp() };
        let gaps =
            SOURCE_SPIKES.iter().flat_map(|&pre| TARGET_SPIKES.map(|post| 0.1 * (f64::from(post) - f64::from(pre))));
        weight + max * gaps.map(change).sum::<f64>()
    });
    let mut checks = Vec::new();
    for &backend in validation.backends {
        let (state, _) = harness.run(validation, backend, Goal::steps(STEPS.into()))?;
        let wiring = harness.setup.results().tables(&state, &harness.params).pop().map(|table| table.column("weight"));
        let weight = |synapse: usize| wiring.as_ref().map_or(f64::NAN, |weights| weights.number(synapse));
        for (synapse, (name, exact)) in
            [("excitatory", exact[0]), ("inhibitory", exact[1]), ("static", 0.25)].into_iter().enumerate()
        {
            let name = format!("{name} weight, error in mV");
            checks.push(Check::error(&name, backend, (weight(synapse) - exact).abs(), 2e-5, "the sum over all pairs"));
        }
    }
    Ok(checks)
}
