//! Stimuli, silencing, recording, trials and controls.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::helpers::{advance, assert_backends_agree, custom_scene, steppers, with_table};
use crate::gpu::testing::gpus;
use crate::model::{Addition, Batch, Edit, Goal, Partner, Scene, State, Subject};
use crate::select::Backend;
use crate::sims::spiking::engine::neuron::{Neuron, StepInput};
use crate::sims::spiking::engine::state::NetworkState;
use crate::sims::spiking::models::connectome::{self, Connectome};
use crate::validation::{TestHarness, Validation};

/// `a` drives `b`, which drives `c`. `d` inhibits `b`.
const CHAIN: &str = "source,target,weight\na,b,200\nb,c,200\nd,b,-30";

fn experiment(table: &str, lines: &str) -> Result<TestHarness> {
    with_table(table, lines, TestHarness::build)
}

fn end_state(harness: &TestHarness, seconds: f64) -> State {
    harness.run(&Validation::CPU, Backend::Serial, Goal::time(seconds)).unwrap().0
}

/// A column of `rates.csv` at this time.
fn rates(harness: &TestHarness, seconds: f64, column: &str) -> Vec<f64> {
    let state = end_state(harness, seconds);
    let values = harness.setup.results().tables(&state, &harness.params)[0].column(column);
    (0..values.len()).map(|row| values.number(row)).collect()
}

/// The steps that were done at each spike of one neuron in the first trial, which must be the same on every backend.
fn spike_steps(harness: &TestHarness, neuron: u32, steps: u64) -> Vec<u64> {
    let mut trains = steppers(harness, &harness.start).into_iter().map(|mut stepper| {
        let events = advance(&mut stepper, steps).events;
        Vec::from_iter(
            events.iter().filter(|event| event.element == neuron && event.trial == 0).map(|event| event.step),
        )
    });
    let serial = trains.next().unwrap();
    assert!(trains.all(|train| train == serial));
    serial
}

/// 3,000 neurons, of which the first 30 excite each other and some hundreds more. The rest stay at rest.
fn sparse_table() -> String {
    let row = |source: u32, index: u32| {
        let target = if index < 3 { (7 * source + index + 1) % 30 } else { (source * 131 + index * 977) % 3000 };
        format!("{source},{target},{},{}\n", if index == 5 { -40 } else { 70 }, 1.8 + 0.1 * f64::from(index % 4))
    };
    let rows = (0..3000).flat_map(|source| (0..if source < 30 { 16 } else { 0 }).map(move |index| row(source, index)));
    let loners = (30..3000).map(|source| format!("{source},{},1,1.8\n", 30 + source % 2970));
    format!("source,target,weight,delay_ms\n{}", rows.chain(loners).collect::<String>())
}

#[test]
fn a_neuron_fires_at_exactly_its_times_even_while_it_is_refractory() {
    let harness =
        experiment(CHAIN, "layout.stimuli = [{ neurons = 'a', times = [0.0019, 0.0001, 0.0018, 0.05] }]").unwrap();
    assert_eq!(spike_steps(&harness, 0, 600), [1, 18, 19, 500]);
    assert!(harness.setup.description().input.warnings.is_empty());
}

#[test]
fn a_rate_is_poisson_with_no_refractory_period_and_only_between_its_start_and_stop() {
    let harness =
        experiment(CHAIN, "layout.stimuli = [{ neurons = ['a'], rate = 10000, start = 0.0031, stop = 0.0052 }]");
    assert_eq!(spike_steps(&harness.unwrap(), 0, 100), Vec::from_iter(32..=52));

    // Overlapping rates add up. A count of n steps with a probability p has a variance of n p (1 - p).
    let lines =
        "params.trials = 400\nlayout.stimuli = [{ neurons = ['a'], rate = 300 }, { neurons = ['a'], rate = 700 }]";
    let harness = experiment(CHAIN, lines).unwrap();
    assert!((rates(&harness, 1.0, "rate_hz")[0] - 1000.0).abs() < 6.0);
    assert!((rates(&harness, 1.0, "sd_hz")[0] - 30.0).abs() < 4.0);
}

#[test]
fn a_current_charges_the_membrane_as_its_equation_says_and_a_recording_covers_its_own_times() {
    let scene = custom_scene(
        "[layout]
        populations = [{ name = 'a', neurons = 2 }, { name = 'b', neurons = 3, capacitance = 250 }]
        stimuli = [{ neurons = [1, 3], current = 10, start = 0.0013, stop = 0.0211 }]
        record = [1, { population = 'b', neurons = [1], start = 0.01, stop = 0.03 }]",
    );
    let harness = TestHarness::build(&scene.unwrap()).unwrap();
    let names = Vec::from_iter(harness.setup.description().series.iter().map(|series| series.name.as_str()));
    assert_eq!(names, ["rate_hz", "voltage", "voltage_1", "voltage_3"]);

    for mut stepper in steppers(&harness, &harness.start) {
        for (row, step) in advance(&mut stepper, 400).rows.iter().zip(1..) {
            let charged = |from: f64| 1.0 - (-(0.1 * f64::from(step) - from).max(0.0) / 20.0).exp();
            let exact = 10.0 * (charged(1.3) - charged(21.1));
            assert!((row[3] - exact).abs() < 1e-4, "{row:?}");
            // 10 pA through 20 ms over 250 pF.
            assert!(if (100..=300).contains(&step) { (row[4] - 0.08 * exact).abs() < 1e-4 } else { row[4].is_nan() });
        }
    }
}

#[test]
fn a_silenced_neuron_fires_and_is_counted_but_reaches_no_one_while_it_is_silenced() {
    let with = |silenced: &str| {
        experiment(
            CHAIN,
            &format!("[layout]\nstimuli = [{{ neurons = ['a'], times = [0.01, 0.1] }}]\nsilenced = [{silenced}]"),
        )
        .unwrap()
    };
    let [first, second] = spike_steps(&with(""), 2, 1400)[..] else { panic!("c fires once for each spike of a") };
    assert_eq!(second - first, 900);
    assert_eq!(rates(&with("'b'"), 1.0, "rate_hz"), [2.0, 2.0, 0.0, 0.0]);
    assert_eq!(spike_steps(&with("{ neurons = ['b'], stop = 0.05 }"), 2, 1400), [second]);
    assert_eq!(spike_steps(&with("{ neurons = ['b'], start = 0.05 }"), 2, 1400), [first]);
}

#[test]
fn the_first_trial_is_the_single_run_and_a_control_is_the_run_without_what_it_leaves_out() {
    let with = |params: &str, layout: &str| {
        experiment(CHAIN, &format!("params = {{ {params} }}\n[layout]\n{layout}")).unwrap()
    };
    let stimuli = "stimuli = [{ neurons = ['a', 'd'], rate = 150 }]\n";
    let silenced = format!("{stimuli}silenced = ['d']");

    let single = end_state(&with("", &silenced), 0.3);
    let trials = with("trials = 5, control = 'unsilenced'", &silenced);
    assert!(single.arrays.iter().all(|(name, words)| end_state(&trials, 0.3).arrays[name] == *words));
    assert!(rates(&trials, 0.3, "sd_hz").iter().all(|deviation| *deviation > 0.0));

    assert_eq!(rates(&trials, 0.3, "rate_hz"), rates(&with("trials = 5", &silenced), 0.3, "rate_hz"));
    assert_eq!(rates(&trials, 0.3, "control_rate_hz"), rates(&with("trials = 5", stimuli), 0.3, "rate_hz"));
    assert!(rates(&trials, 0.3, "control_rate_hz")[1] < rates(&trials, 0.3, "rate_hz")[1]);
    assert_eq!(rates(&with("control = 'unstimulated'", &silenced), 0.3, "control_rate_hz"), [0.0; 4]);
}

#[test]
fn eta_is_zero_where_there_are_stimuli_unless_it_is_set() {
    let fires = |lines: &str| rates(&experiment(CHAIN, lines).unwrap(), 5.0, "rate_hz")[3] > 0.0;
    let stimuli = "layout.stimuli = [{ neurons = ['a'], rate = 5 }]";
    assert!(fires("") && fires("layout.silenced = ['a']") && fires(&format!("params.eta = 1\n{stimuli}")));
    assert!(!fires(stimuli));
}

#[test]
fn a_quiet_network_fires_the_same_on_every_backend_in_any_batches() {
    let lines = "params = { trials = 3, control = 'unsilenced', watch = 2999 }
        [layout]
        stimuli = [
            { neurons = [0, 1, 2, 3, 4], rate = 400, stop = 0.0333 },
            { neurons = [4, 5], times = [0.0002, 0.0171] },
            { neurons = [2900, 5], current = 30, start = 0.0071 },
        ]
        silenced = [7, { neurons = [8], start = 0.0105, stop = 0.0222 }]
        record = [9, { neurons = [2900], start = 0.002, stop = 0.03 }]";
    assert_backends_agree("trials", &experiment(&sparse_table(), lines).unwrap());
    assert_backends_agree(
        "one trial",
        &experiment(&sparse_table(), &lines.replace("trials = 3, control = 'unsilenced', ", "")).unwrap(),
    );
}

/// A recorded neuron takes no shortcut through a window, so it shows what one would change.
#[test]
fn recording_changes_no_neuron_whether_it_stays_low_fires_or_is_clamped() {
    let loners: String = (10..400).map(|neuron| format!("{neuron},10,1\n")).collect();
    for (contacts, is_clamped) in [(5, false), (90, false), (-2000, false), (-30_000, true)] {
        let table = format!("source,target,weight\n0,1,{contacts}\n0,2,3\n{loners}");
        let neurons = |record: &str| {
            let lines =
                format!("[layout]\nstimuli = [{{ neurons = [0], times = [0.001, 0.0043] }}]\nrecord = [{record}]");
            NetworkState::of(&end_state(&experiment(&table, &lines).unwrap(), 0.03)).neurons.to_vec()
        };
        let recorded = neurons("1, 2");
        assert!(neurons("") == recorded, "{contacts}");
        assert_eq!(recorded[1].clamps > 0, is_clamped, "{contacts}");
    }
}

/// The GPU steps every neuron always, so it shows what leaving out those at rest would change.
#[test]
fn neurons_come_to_rest_and_wake_again_as_if_they_had_been_stepped_throughout() {
    let lines = format!(
        "[layout]
        stimuli = [{{ neurons = [0, 1, 2], rate = 300, stop = 0.03 }}, {{ neurons = [3, 4], rate = 300, start = 0.65 }}]
        silenced = [{{ neurons = {:?}, start = 0.03, stop = 0.2 }}]",
        Vec::from_iter(0..30)
    );
    let harness = experiment(&sparse_table(), &lines).unwrap();
    let mut driven = harness.params.clone();
    driven.set("eta", "1").unwrap();

    let ends = steppers(&harness, &harness.start).into_iter().map(|mut stepper| {
        let mut states = Vec::new();
        for (steps, params) in [(6400, &harness.params), (400, &harness.params), (200, &driven), (200, &harness.params)]
        {
            stepper.apply(&Edit::Params(params.clone()));
            for _ in 0..steps / 200 {
                advance(&mut stepper, 200);
            }
            states.push(stepper.state().wait().unwrap());
        }
        states
    });
    let ends: Vec<_> = ends.collect();
    assert!(ends.iter().all(|states| *states == ends[0]));

    let cell = connectome::cell().population(0.0);
    let rested = NetworkState::of(&ends[0][0]).neurons;
    assert!(rested.iter().all(|neuron| cell.is_at_rest(*neuron)));
    assert!(rested.iter().filter(|neuron| **neuron != rested[2999]).count() > 200);
    let after =
        |neuron: Neuron, step| cell.step(cell.kind, false, neuron, StepInput { step, ..StepInput::default() }).0;
    assert!(rested.iter().all(|&neuron| (0..50).fold(neuron, after) == neuron));
}

#[test]
fn many_trials_report_every_spike_from_the_gpu_and_take_little_room_in_a_state() {
    let harness =
        experiment(&sparse_table(), "params.trials = 60\nlayout.stimuli = [{ neurons = [0, 1], rate = 500 }]").unwrap();
    let mut serial = Arc::clone(&harness.setup).cpu_stepper(Backend::Serial, &harness.start, &harness.params);
    let expected = [advance(&mut serial, 100).events, advance(&mut serial, 100).events];
    let state = serial.state().wait().unwrap();
    assert!(state.words() < 4 * harness.start.words());
    assert_eq!(harness.setup.results().event_count(&state) as usize, expected.concat().len());

    for gpu in gpus() {
        let mut stepper = Arc::clone(&harness.setup).gpu_stepper(gpu, &harness.start, &harness.params).unwrap();
        assert!(stepper.max_batch_steps(true) >= 100);
        // Both batches are submitted before either is read.
        let batch = Batch { all_events: true, ..Batch::new(0, 100) };
        let reports = [(); 2].map(|()| stepper.advance(&batch, &Default::default()));
        assert!(reports.map(|report| report.wait().unwrap().events) == expected);
    }
}

#[test]
fn a_mistake_in_an_experiment_is_named() {
    for (layout, cause) in [
        ("silenced = ['a', 'B']", "in silenced entry 2 of [layout], no neuron has the id \"B\"; did you mean \"b\"?"),
        (
            "stimuli = [{ neurons = ['a', 'xyz', 77], rate = 1 }]",
            "no neuron has the ids \"xyz\", \"77\"; the ids are like a and d",
        ),
        (
            "record = [{ population = 'motor' }]",
            "no population is named \"motor\"; there are \"excitatory\", \"inhibitory\"",
        ),
        ("record = ['excitatory']", "write population = \"excitatory\""),
        ("record = [{ file = 'gone.txt' }]", "gone.txt: file not found"),
        ("record = [7.2e17]", "has lost the id's last digits"),
        ("record = [1.5]", "is not an id; write it in quotation marks"),
        ("stimuli = [{ neurons = ['a'], times = [] }]", "times is empty"),
        ("record = 'a'", "record must be a list"),
        ("stimulus = []", "Did you mean \"stimuli\"?"),
        ("trials = 3", "trials belongs under [params]"),
        ("stimuli = ['a']", "it needs exactly one of rate, times and current"),
        ("stimuli = [{ neurons = ['a'], rate = 1, current = 1 }]", "it needs exactly one of rate, times and current"),
        ("stimuli = [{ rate = 1 }]", "it needs exactly one of neurons, population and file"),
        ("stimuli = [{ neurons = [], rate = 1 }]", "it picks no neuron"),
        ("stimuli = [{ neurons = ['a'], rate = -1 }]", "rate is -1"),
        (
            "stimuli = [{ neurons = ['a'], rate = 6000 }, { neurons = ['b', 'a'], rate = 6000 }]",
            "of neuron a add up to over 10000 Hz",
        ),
        ("stimuli = [{ neurons = ['a'], current = 1000 }]", "current is 1000, but must be within 300"),
        (
            "stimuli = [{ neurons = ['a'], times = [0.1, 0.10001] }]",
            "two of its times fall in the step that ends at 0.1 s",
        ),
        ("stimuli = [{ neurons = ['a'], times = [nan] }]", "a time is NaN"),
        ("silenced = [{ neurons = ['a'], start = 0.5, stop = 0.2 }]", "stop, 0.2, must come after start, 0.5"),
        ("silenced = [{ neurons = ['a'], rate = 3 }]", "only a stimulus has a rate"),
    ] {
        let error = format!("{:#}", experiment(CHAIN, &format!("[layout]\n{layout}")).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_time_that_is_moved_or_never_comes_gives_a_warning() {
    for (keys, warning) in [
        ("times = [0.01234]", "rounded to the step"),
        ("times = [0.1, 20]", "after the run's end"),
        ("times = [0]", "at the end of the first step"),
        ("rate = 150, start = 100, stop = 600", "its times are in seconds"),
    ] {
        let harness =
            experiment(CHAIN, &format!("until = 1\nlayout.stimuli = [{{ neurons = ['a'], {keys} }}]")).unwrap();
        assert!(harness.setup.description().input.warnings.concat().contains(warning), "{keys}");
    }
}

#[test]
fn a_workbooks_sheet_of_nodes_needs_no_second_file_and_rounded_ids_are_blamed_on_their_own() {
    let build = |lines: String| TestHarness::build(&Scene::from_toml(&lines, Path::new("mine.toml"), &[&Connectome])?);
    let scene = |file: &str, params: &str| {
        let input = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/tables").join(file);
        format!("simulation = 'connectome'\ninput = {input:?}\nparams = {{ {params} }}")
    };
    let own_sheet = build(scene("text-ids.xlsx", "node_sheet = 'Cells'")).unwrap();
    assert_eq!(own_sheet.setup.description().input.tables.len(), 2);
    let error = build(scene("wiring.csv", "node_sheet = 'cells'")).err().unwrap();
    assert!(error.to_string().contains("the wiring is not a workbook"), "{error}");

    let folder = tempfile::tempdir().unwrap();
    let rounded = folder.path().join("rounded.csv");
    let rows: String = (1..20u64).map(|row| format!("{},1,2,3\n", 720_575_940_600_000_000 + 77_000 * row)).collect();
    std::fs::write(&rounded, format!("id,x,y,z\n{rows}")).unwrap();
    for key in ["nodes", "positions"] {
        let error = build(scene("wiring.csv", &format!("{key} = {rounded:?}"))).err().unwrap();
        assert!(error.to_string().contains("rounded.csv has ids that were rounded"), "{error}");
    }
}

#[test]
fn another_experiment_shares_the_network_until_its_file_changes() {
    with_table(CHAIN, "", |scene| {
        let plain = TestHarness::build(scene)?;
        let experiments = plain.setup.experiments().unwrap();
        let [Subject::Element(1), ..] = experiments.search("B")[..] else { panic!("b is found first") };
        let partners = experiments.partners(1, &plain.start, &plain.params);
        let listed = |partners: &[Partner]| Vec::from_iter(partners.iter().map(|found| (found.element, found.weight)));
        assert_eq!(
            [listed(&partners.inputs), listed(&partners.outputs)],
            [vec![(0, 200.0), (3, -30.0)], vec![(2, 200.0)]]
        );

        let mut edited = scene.clone();
        edited.set_layout(experiments.addition(&Subject::Element(0), Addition::Stimulus { rate: 50.0 }));
        let id_address = |harness: &TestHarness| harness.setup.results().element_name(0).unwrap().as_ptr();
        let stimulated = TestHarness::build(&edited)?;
        assert_eq!(id_address(&stimulated), id_address(&plain));
        let responses = stimulated.setup.experiments().unwrap().responses(&end_state(&stimulated, 0.5));
        assert_eq!(Vec::from_iter(responses.iter().map(|response| response.element)), [1, 2]);

        std::fs::write(scene.input.as_ref().unwrap(), CHAIN.replace("a,b,200", "a,b,002"))?;
        assert_eq!(rates(&TestHarness::build(&edited)?, 0.5, "rate_hz")[1..], [0.0; 3]);
        Ok(())
    })
    .unwrap();
}
