//! The models, the engine and its backends.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;

use super::analysis::spectrum;
use super::engine::neuron::{Cell, FLOOR, Population};
use super::engine::state::{Arrays, History};
use super::models::circuit::Circuit;
use super::models::{Custom, microcircuit};
use super::network::Network;
use super::validate::{self, network_rig, network_scene};
use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Action, Batch, Edit, Goal, Lab, Report, Rig, Scene, Setup, State, Stepper, Task};
use crate::select::Backend;

fn declared(layout: &str) -> anyhow::Result<Scene> {
    Scene::from_toml(&format!("simulation = 'spiking'\n[layout]\n{layout}"), Path::new("mine.toml"), &[&Custom])
}

fn network(circuit: Circuit, scene: &Scene) -> Network {
    Network::new(circuit.blueprint(scene, &|_, random| random(0), &Task::default()).unwrap(), scene)
}

fn steppers(Rig { setup, params, .. }: &Rig, state: &State) -> Vec<Box<dyn Stepper>> {
    let cpu = [Backend::Serial, Backend::Parallel].map(|backend| Arc::clone(setup).cpu_stepper(backend, state, params));
    cpu.into_iter().chain(gpus().iter().map(|gpu| Arc::clone(setup).gpu_stepper(gpu, state, params).unwrap())).collect()
}

fn advance(stepper: &mut Box<dyn Stepper>, steps: u64) -> Report {
    let batch = Batch { all_events: true, ..Batch::of(0, steps) };
    stepper.advance(&batch, &Task::default()).wait().unwrap()
}

fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Every backend, in batches of its own length and with a touch of each brush, gives the same spikes, series and state.
fn assert_backends_agree(name: &str, rig: &Rig) {
    let start = rig.start.clone();
    let ray = Ray { origin: rig.setup.element(&start, &rig.params, 0).drawn_at + Vec3::Y, direction: -Vec3::Y };
    let mut results = Vec::new();
    for (mut stepper, batch) in in_pool(5, || steppers(rig, &start)).into_iter().zip([140, 1, 7, 20]) {
        let mut reports = Vec::new();
        for tool in [0, 1, 0] {
            reports.extend((0..140 / batch).map(|_| advance(&mut stepper, batch)));
            stepper.apply(&Edit::Action(Action {
                tool,
                ray,
                radius: 0.3 + 0.1 * tool as f32,
                velocity: Vec3::ZERO,
                seconds: 0.0,
            }));
        }
        let events: Vec<_> = reports.iter().flat_map(|report| report.events.clone()).collect();
        let state = stepper.state().wait().unwrap();
        assert_eq!(rig.metrics(&state)["spikes"], events.len());
        results.push((state, events, reports.into_iter().flat_map(|report| report.rows).collect::<Vec<_>>()));
    }
    assert!(results[0].1.len() > 150, "{name} has {} spikes", results[0].1.len());
    assert!(results.iter().all(|result| *result == results[0]), "{name}");
}

#[test]
fn single_cells_fire_as_nests_and_brian2s_do() {
    for lab in [Lab::CPU].into_iter().chain(gpus().last().map(Lab::on)) {
        [validate::NEURONS, validate::IZHIKEVICH, validate::BURST, validate::CONNECTOME]
            .iter()
            .for_each(|case| lab.assert_passes(case.run));
    }
}

#[test]
fn the_networks_fire_as_nests_and_brians_do() {
    [validate::BRUNEL, validate::CUBA, validate::MICROCIRCUIT, validate::STDP]
        .iter()
        .for_each(|case| Lab::CPU.assert_passes(case.run));
}

#[test]
fn spikes_do_not_depend_on_the_backend_or_the_batches() {
    let cases: [(_, _, &[_]); 8] = [
        ("brunel", 1111, &[("settle", "0.01")]),
        // With no inhibition, neurons fire as often as they can and fill every buffer.
        ("brunel", 1111, &[("eta", "8"), ("g", "0")]),
        ("cuba", 9001, &[]),
        ("microcircuit", 3000, &[]),
        ("izhikevich", 2000, &[]),
        ("stdp", 9001, &[("eta", "3"), ("a_plus", "0.1")]),
        ("burst", 9000, &[("excitability", "0.8")]),
        ("connectome", 2001, &[("eta", "1.5")]),
    ];
    for (name, size, settings) in cases {
        assert_backends_agree(name, &network_rig(name, Some(size), settings).unwrap());
    }
}

#[test]
fn a_declared_network_may_mix_every_kind_of_neuron() {
    let layout = "populations = [
        { name = 'in', neurons = 70, fires_at = 400 },
        { name = 'jump', neurons = 301, drive_rate = 9000, drive_weight = 0.1, initial.uniform = [0, 20] },
        { name = 'flow', neurons = 99, tau_syn = 20, tau_inhibitory = 3, current = 15 },
        { name = 'izh', neurons = 30, izhikevich = [0.02, 0.2, -65, 8], current = 10 },
    ]
    projections = [
        { from = 'in', to = 'flow', probability = 0.5, weight = 2, weight_spread = 0.5, delay = 1, delay_spread = 0.4 },
        { from = 'flow', to = 'jump', in_degree = 20, weight = -1, delay = 3.3 },
        { from = 'jump', to = 'izh', synapses = 900, weight = 1, delay = 0.2 },
    ]";
    let rig = Rig::build(&declared(layout).unwrap()).unwrap();
    assert_eq!(rig.setup.outline().size, 500);
    assert_backends_agree("mixed", &rig);
    let jumping_rate = |g| {
        let mut scene = declared(layout).unwrap();
        scene.set("g", g).unwrap();
        let rig = Rig::build(&scene).unwrap();
        let (state, _) = rig.run(&Lab::CPU, Backend::Serial, Goal::time(1.0)).unwrap();
        rig.metrics(&state)["population_rates_hz"]["jump"].as_f64().unwrap()
    };
    assert!(jumping_rate("0") > 1.0 && jumping_rate("2") == 0.0);
}

#[test]
fn a_mistake_in_a_declared_network_is_named() {
    let with_projection =
        |rest: &str| format!("populations = [{{ name = 'a', neurons = 9 }}]\nprojections = [{{ from = 'a', {rest} }}]");
    for (layout, message) in [
        (String::new(), "needs 1 to 256 `populations`"),
        ("populations = [{ name = 'a' }]".to_owned(), "population \"a\": it needs `neurons`"),
        (
            "populations = [{ name = 'a', neurons = 1, tau = 3 }]".to_owned(),
            "population 1 of [layout], unknown field `tau`",
        ),
        ("populations = [{ name = 'a', neurons = 1, fires_at = 9, tau_m = 3 }]".to_owned(), "do not apply"),
        (
            "populations = [{ name = 'a', neurons = 1, tau_m = nan }]".to_owned(),
            "tau_m is NaN, but must be from 0.15 to 10000",
        ),
        (with_projection("to = 'b', in_degree = 1, weight = 1, delay = 1"), "unknown population \"b\""),
        (with_projection("to = 'a', weight = 1, delay = 1"), "one of in_degree, probability and synapses"),
        (with_projection("to = 'a', in_degree = 1, weight = 1, delay = 0"), "delay is 0"),
        (with_projection("to = 'a', in_degree = 99, weight = -9, delay = 1"), "by over a volt in one step"),
    ] {
        let error = format!("{:#}", declared(&layout).and_then(|scene| Rig::build(&scene)).err().unwrap());
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn synapses_beyond_one_binding_run_in_several_buffers() {
    let rig = network_rig("brunel", Some(28_000), &[]).unwrap();
    let (serial, _) = rig.run(&Lab::CPU, Backend::Serial, Goal::steps(150)).unwrap();
    let metrics = rig.metrics(&serial);
    assert!(4 * metrics["synapses"].as_u64().unwrap() > 128 << 20 && metrics["spikes"].as_u64().unwrap() > 1000);
    for gpu in gpus() {
        assert!(rig.run(&Lab::on(gpu), Backend::Gpu, Goal::steps(150)).unwrap().0 == serial);
    }
}

#[test]
fn each_rule_wires_as_it_says_at_any_thread_count() {
    let scene = declared(
        "populations = [{ name = 'a', neurons = 400 }, { name = 'b', neurons = 103 }, { name = 'c', neurons = 50 }]
        projections = [
            { from = 'a', to = 'a', in_degree = 40, weight = 1, delay = 1 },
            { from = 'b', to = 'a', probability = 1, weight = 1, delay = 1 },
            { from = 'a', to = 'b', synapses = 777, weight = 1, delay = 1 },
            { from = 'a', to = 'c', probability = 0.25, weight = 1, delay = 1 },
        ]",
    )
    .unwrap();
    let [wiring, other] =
        [1, 5].map(|threads| in_pool(threads, || network(scene.read_layout().unwrap(), &scene).wiring));
    assert_eq!((&wiring.starts, &wiring.words), (&other.starts, &other.words));
    let mut inputs = [[0; 2]; 553];
    for source in 0..553 {
        wiring.words[wiring.row(source)]
            .iter()
            .for_each(|&word| inputs[wiring.packing.target(word) as usize][usize::from(source >= 400)] += 1);
    }
    let from_a = |targets: &[[i32; 2]]| targets.iter().map(|counts| counts[0]).sum::<i32>();
    assert_eq!((&inputs[..400], from_a(&inputs[400..503])), (&[[40, 103]; 400][..], 777));
    // Four standard deviations of the binomial count.
    assert!((from_a(&inputs[503..]) - 5000).abs() < 245);
}

#[test]
fn the_microcircuit_has_the_published_counts_currents_and_spreads() {
    let mut scene = network_scene("microcircuit", &[]).unwrap();
    let tenth = microcircuit::circuit(&scene);
    for (cells, current) in tenth.populations.iter().zip([29.04, 112.37, 112.97, 114.99, 125.42, 151.68, 43.85, 153.71])
    {
        assert!(((cells.rest + 65.0) / cells.resistance() + cells.current - current).abs() < 0.01, "{}", cells.name);
    }
    // The last excitatory neuron's targets all get the plain weight.
    let network = network(tenth, &scene);
    let (start, rows) =
        (network.initial_state(&scene.params), network.wiring.row(6000).start..network.wiring.row(7400).end);
    let weights: Vec<f64> = rows.clone().map(super::exports::weights(&network, &start, &scene.params)).collect();
    let delays: Vec<f64> =
        network.wiring.words[rows].iter().map(|&word| 0.1 * f64::from(network.wiring.packing.delay(word))).collect();
    // The delays' figures are those of a normal distribution cut at 0.05 ms.
    for (values, expected) in [(weights, [277.67, 27.77]), (delays, [1.5474, 0.7009])] {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt();
        assert!(
            (mean / expected[0] - 1.0).abs() < 0.005 && (deviation / expected[1] - 1.0).abs() < 0.01,
            "{mean} {deviation}"
        );
    }
    scene.resize(77_000).unwrap();
    let full = microcircuit::circuit(&scene);
    assert_eq!(
        (full.neurons(), full.projections.iter().filter_map(|projection| projection.synapses).sum()),
        (77_169, 298_880_968u32)
    );
}

#[test]
fn a_pair_of_spikes_changes_a_weight_by_songs_window() {
    let rig = network_rig("stdp", Some(2), &[("eta", "0")]).unwrap();
    let start = rig.start.clone();
    // 0.6 mV, as what it adds to the potential in its first step.
    let heaviest = 0.6e6 * ((-0.01f64).exp() - (-0.02f64).exp());
    for (order, share) in [([0, 1], 0.01), ([1, 0], -0.0105)] {
        let mut state = start.clone();
        for neuron in order {
            // An input fires while its chance is certain; the learner, once it stands above its threshold.
            let (mut cells, mut params) = (Arrays::of(&state).cells.to_vec(), rig.params.clone());
            if neuron == 1 {
                cells[1].potential = 0;
                state = Arrays { cells: &cells, ..Arrays::of(&state) }.pack(state.clone());
            }
            params.set("eta", ["4", "0"][neuron]).unwrap();
            let mut stepper = Arc::clone(&rig.setup).cpu_stepper(Backend::Serial, &state, &params);
            while advance(&mut stepper, 1).events.is_empty() {}
            stepper.apply(&Edit::Params(rig.params.clone()));
            advance(&mut stepper, 50);
            state = stepper.state().wait().unwrap();
        }
        let Arrays { histories, weights, .. } = Arrays::of(&state);
        let gap_ms = 0.1 * f64::from(histories[0].last_spike.abs_diff(histories[1].last_spike));
        let (change, expected) =
            (f64::from(weights[0] - Arrays::of(&start).weights[0]), share * heaviest * (-gap_ms / 20.0).exp());
        assert!(expected.abs() > 5.0 && (change - expected).abs() <= 0.6, "{change} against {expected}");
    }
}

#[test]
fn a_wave_crosses_the_whole_sheet() {
    let rig = network_rig("izhikevich", Some(5120), &[("eta", "0.5"), ("g", "1")]).unwrap();
    let (state, _) = rig.run(&Lab::CPU, Backend::Serial, Goal::time(0.2)).unwrap();
    let excitatory = &Arrays::of(&state).histories[..4096];
    assert!(excitatory.iter().all(|history| (1..12).contains(&history.spikes)));
    assert!(excitatory[63].last_spike > excitatory[38 * 64 + 19].last_spike + 200);
}

#[test]
fn the_drive_has_the_mean_and_variance_of_a_poisson_count() {
    for eta in [0.0, 0.9, 2.0, 8.0] {
        let tails = Population::driven(eta, 1).poisson.map(|entry| f64::from(u32::MAX - entry) / 2f64.powi(32));
        let mean: f64 = tails.iter().sum();
        let second_moment: f64 = tails.iter().zip(0..).map(|(tail, count)| f64::from(2 * count + 1) * tail).sum();
        assert!((mean - eta).abs() < 1e-7 && (second_moment - mean * mean - eta).abs() < 1e-6, "{eta}");
    }
}

#[test]
fn the_floor_stops_a_potential_and_is_counted() {
    let rig = Rig::build(&declared("populations = [{ name = 'a', neurons = 1 }]").unwrap()).unwrap();
    let start = rig.start.clone();
    for mut stepper in steppers(&rig, &Arrays { ring: &[FLOOR - 1], ..Arrays::of(&start) }.pack(start.clone())) {
        advance(&mut stepper, 1);
        assert_eq!(
            Arrays::of(&stepper.state().wait().unwrap()).cells,
            [Cell { potential: FLOOR, clamps: 1, ..Cell::default() }]
        );
    }
}

#[test]
fn the_statistics_are_those_of_the_recorded_intervals() {
    let scene = declared("populations = [{ name = 'a', neurons = 1 }]").unwrap();
    let (network, mut history) = (network(scene.read_layout().unwrap(), &scene), History::default());
    // One spike while settling, then intervals of 1, 3, 1 and 3 times 100,000 steps, whose squares need 64 bits.
    for step in [50, 10_000, 110_000, 410_000, 510_000, 810_000] {
        history.record(&network.tuned(&scene.params).0, 0, step);
    }
    let state =
        network.pack(1_002_000, Arrays { cells: &[Cell::default()], histories: &[history], ring: &[], weights: &[] });
    let metrics = network.metrics(&state, &scene.params);
    assert_eq!(["spikes", "rate_hz", "cv_isi"].map(|name| metrics[name].as_f64().unwrap()), [6.0, 0.05, 0.5]);
}

#[test]
fn the_spectrum_gives_a_sines_frequency_and_amplitude() {
    let row =
        |step: u32| vec![1e-4 * f64::from(step), 30.0 + 5.0 * (std::f64::consts::TAU * 40e-4 * f64::from(step)).sin()];
    let found = spectrum(&(0..8000).map(row).collect::<Vec<_>>(), 1e-4)
        .into_iter()
        .max_by(|a, b| a[1].total_cmp(&b[1]))
        .unwrap();
    assert!(found[0] == 40.0 && (found[1] - 5.0).abs() < 0.02, "{found:?}");
}

#[test]
fn the_spectrum_of_one_segment_of_any_length_is_its_direct_fourier_sum() {
    for length in [0, 1, 2, 3, 4, 7, 101, 250] {
        let rates: Vec<f64> = (0..length).map(|bin| (bin * bin % 17) as f64).collect();
        let rows: Vec<_> = rates.iter().enumerate().map(|(bin, &rate)| vec![1e-3 * bin as f64, rate]).collect();
        let mean = rates.iter().sum::<f64>() / length as f64;
        let phase = |turns: usize| glam::DVec2::from_angle(std::f64::consts::TAU * turns as f64 / length as f64);

        let found = spectrum(&rows, 1e-3);
        assert_eq!(found.len(), (1..length / 2).len());
        for ([_, amplitude], harmonic) in found.into_iter().zip(1..) {
            let term = |bin: usize| (1.0 - phase(bin).x) * (rates[bin] - mean) * phase(harmonic * bin);
            let expected = 2.0 * (0..length).map(term).sum::<glam::DVec2>().length() / length as f64;
            assert!((amplitude - expected).abs() < 1e-10, "harmonic {harmonic} of {length} bins");
        }
    }
}

#[test]
fn a_table_with_more_weights_than_codes_keeps_each_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut scene) = (folder.path().join("edges.csv"), network_scene("connectome", &[("eta", "2")]).unwrap());
    // 14 bits of target and 10 of delay leave 256 codes for 1,000 weights.
    let weight = |row: usize| (row % 1000) as f64 - 600.0;
    let rows =
        (0..9000).map(|row| format!("{row},{},{},{}\n", row * 7 % 9000, weight(row), 0.1 * (1 + row % 600) as f64));
    std::fs::write(&path, format!("source,target,weight,delay_ms\n{}", rows.collect::<String>())).unwrap();
    scene.set_input(&path).unwrap();
    let rig = Rig::build(&scene).unwrap();
    assert_backends_agree("table", &rig);

    let (mut params, mut exported) = (rig.params.clone(), Vec::new());
    params.set("export_wiring", "true").unwrap();
    let start = rig.setup.initial_state(&params);
    (rig.setup.side_tables(&start, &params).pop().unwrap().write)(&mut csv::Writer::from_writer(&mut exported))
        .unwrap();
    let weights = std::str::from_utf8(&exported)
        .unwrap()
        .lines()
        .skip(1)
        .map(|row| row.split(',').nth(2).unwrap().parse::<f64>().unwrap());
    assert!(weights.eq((0..9000).map(weight)));
}
