//! The neuron, the wiring and the backends.

use std::sync::Arc;

use super::neuron::{Constants, DELAY_STEPS, FLOOR, JUMP, MILLIVOLT, RESET, THRESHOLD};
use super::setup::Network;
use super::state::{self, Cell, History};
use super::wiring::Wiring;
use super::{Spiking, validate};
use crate::gpu::testing::gpus;
use crate::model::{Batch, Event, Lab, Report, Scene, Setup, Simulation, State, Stepper, Task};
use crate::select::Backend;

fn scene(settings: &[(&str, &str)]) -> Scene {
    let mut scene = Scene::built_in("brunel", &[&Spiking]).unwrap();
    settings.iter().for_each(|(key, value)| scene.set(key, value).unwrap());
    scene
}

fn steppers(setup: &Arc<dyn Setup>, scene: &Scene, state: &State) -> Vec<Box<dyn Stepper>> {
    let cpu = [Backend::Serial, Backend::Parallel]
        .map(|backend| Arc::clone(setup).cpu_stepper(backend, state, &scene.params));
    cpu.into_iter()
        .chain(gpus().iter().map(|gpu| Arc::clone(setup).gpu_stepper(gpu, state, &scene.params).unwrap()))
        .collect()
}

fn advance(stepper: &mut Box<dyn Stepper>, steps: u64) -> Report {
    let batch = Batch { first_step: 0, steps, stop_time: f64::INFINITY, all_events: true };
    stepper.advance(&batch, &Task::default()).wait().unwrap()
}

#[test]
fn the_network_fires_as_nest_and_brian_do() {
    Lab { gpu: gpus().last(), ..Lab::CPU }.assert_passes(validate::brunel);
}

#[test]
fn a_steady_current_gives_nests_spike_times() {
    // 251 pA into 250 pF with a 20 ms membrane settles at 20.08 mV. NEST 3.10 fires at 110.6, 209.4 and 308.2 ms.
    let constants = Constants::new(1, 1, &scene(&[]).params);
    let input = (20.08 * f64::from(MILLIVOLT) * -(-0.1f64 / 20.0).exp_m1()).round() as i32;
    let (mut potential, mut countdown, mut spikes) = (0, 0, Vec::new());
    for step in 1..=4000 {
        let was_free = countdown == 0;
        (potential, countdown, _) = constants.step(potential, countdown, input);
        spikes.extend((was_free && countdown > 0).then_some(step));
    }
    assert_eq!(spikes, [1106, 2094, 3082]);
}

#[test]
fn the_drive_has_the_mean_and_variance_of_a_poisson_count() {
    for eta in [0.0, 0.9, 2.0, 8.0] {
        let constants = Constants::new(1, 1, &scene(&[("eta", &eta.to_string())]).params);
        let tails = constants.poisson.map(|entry| f64::from(u32::MAX - entry) / 2f64.powi(32));
        let mean: f64 = tails.iter().sum();
        let second_moment: f64 = tails.iter().zip(0..).map(|(tail, count)| f64::from(2 * count + 1) * tail).sum();
        assert!((mean - eta).abs() < 1e-7 && (second_moment - mean * mean - eta).abs() < 1e-6, "{eta}");
    }
}

#[test]
fn every_neuron_has_its_in_degree_at_any_thread_count() {
    let wire = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Wiring::random(503, 50, 7, &Task::default())).unwrap()
    };
    let wiring = wire(1);
    assert_eq!((&wiring.starts, &wiring.targets), (&wire(5).starts, &wire(5).targets));
    let mut inputs = [[0; 2]; 503];
    for source in 0..503 {
        wiring.row(source).iter().for_each(|&target| inputs[target as usize][usize::from(source >= 402)] += 1);
    }
    assert_eq!(inputs, [[40, 10]; 503]);
}

#[test]
fn a_spike_arrives_one_delay_later_and_the_floor_is_counted() {
    // Neuron 0 excites 1, and neuron 4 inhibits 2. Input in the first step makes both fire, and sinks neuron 3.
    let setup: Arc<dyn Setup> =
        Arc::new(Network::wired(Wiring { starts: vec![0, 1, 1, 1, 1, 2], targets: vec![1, 2] }, 1));
    let mut input = [0; 5 * DELAY_STEPS];
    (input[0], input[3], input[4]) = (THRESHOLD, FLOOR - 1, THRESHOLD);
    let start = state::pack(0, &[Cell::default(); 5], &[History::default(); 5], &input);

    for mut stepper in steppers(&setup, &scene(&[("eta", "0")]), &start) {
        let potentials = |stepper: &mut Box<dyn Stepper>| {
            let state = stepper.state().wait().unwrap();
            assert_eq!(state::cells(&state)[3].clamps, 1);
            [0, 1, 2].map(|neuron| state::cells(&state)[neuron].potential)
        };
        assert_eq!(advance(&mut stepper, 15).events, [0, 4].map(|element| Event { step: 1, element }));
        assert_eq!(potentials(&mut stepper), [RESET, 0, 0]);
        advance(&mut stepper, 1);
        assert_eq!(potentials(&mut stepper), [RESET, JUMP, -5 * JUMP]);
    }
}

#[test]
fn spikes_do_not_depend_on_the_backend_or_the_batches() {
    // Inhibition is off in the second case, so neurons fire as often as they can and fill every buffer.
    for settings in [[("settle", "0.01"), ("g", "5")], [("eta", "8"), ("g", "0")]] {
        let mut scene = scene(&settings);
        scene.resize(1111).unwrap();
        let setup = Spiking.build(&scene, &Task::default()).unwrap();
        let mut results = Vec::new();
        for (mut stepper, batch) in
            steppers(&setup, &scene, &setup.initial_state(&scene.params)).into_iter().zip([840, 1, 7, 120])
        {
            let reports: Vec<Report> = (0..840 / batch).map(|_| advance(&mut stepper, batch)).collect();
            let events: Vec<Event> = reports.iter().flat_map(|report| report.events.clone()).collect();
            let rows: Vec<Vec<f64>> = reports.into_iter().flat_map(|report| report.rows).collect();
            let state = stepper.state().wait().unwrap();
            assert_eq!(setup.metrics(&state, &scene.params)["spikes"], events.len());
            results.push((state, events, rows));
        }
        assert!(results[0].1.len() > 1000);
        assert!(results.iter().all(|result| *result == results[0]));
    }
}

#[test]
fn the_statistics_are_those_of_the_recorded_intervals() {
    let constants = Constants::new(1, 1, &scene(&[]).params);
    let mut history = History::default();
    // One spike while settling, then intervals of 1, 3, 1 and 3 times 100,000 steps, whose squares need 64 bits.
    for step in [50, 10_000, 110_000, 410_000, 510_000, 810_000] {
        history.record(&constants, 0, step);
    }
    let metrics = state::metrics(&state::pack(1_002_000, &[Cell::default()], &[history], &[]), &constants);
    assert_eq!(
        [&metrics["spikes"], &metrics["rate_hz"], &metrics["cv_isi"]].map(|value| value.as_f64().unwrap()),
        [6.0, 0.05, 0.5]
    );
}
