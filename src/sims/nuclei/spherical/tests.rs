//! The physics of nuclei, the agreement of the solvers, and what crosses to and from the GPU.

use std::sync::Arc;

use glam::Vec3;

use super::basis::{BASIS_SIZE, Channel, GRID_POINTS, GRID_SPACING, radius_of};
use super::nuclide_set::NuclideSet;
use super::state::NucleiState;
use super::validate::{self, chart_harness};
use super::{basis, cloud, fields, kernels, levels, occupations, orbitals};
use crate::geometry::Ray;
use crate::gpu::testing::{assert_layout, constant, gpu_with_f64, gpus};
use crate::gpu::{Gpu, Precision, Read, Traffic, count_traffic};
use crate::model::{Bars, Batch, Frame, Geometry, Goal, Params, Points, Setup, Task, Values};
use crate::select::Backend;
use crate::sims::nuclei::model::Model;
use crate::sims::nuclei::nuclide::{Nuclide, measured_nuclides};
use crate::sims::nuclei::outcome::{self, Outcome, Status};
use crate::sims::nuclei::validate::{f64_functions, solve};
use crate::sims::nuclei::{columns, functional, mixing, pairing, params};
use crate::validation::{TestHarness, Validation};

/// Nuclides from pairs of a proton number and a neutron number.
fn nuclides(counts: &[[u32; 2]]) -> Vec<Nuclide> {
    counts.iter().map(|&[protons, neutrons]| Nuclide::new(protons, neutrons)).collect()
}

fn on_cpu(harness: &TestHarness<NuclideSet>) -> Vec<Outcome> {
    NucleiState::of(&solve(&Validation::CPU, harness, Backend::Parallel, Precision::Double).unwrap()).outcomes()
}

fn assert_near(found: impl IntoIterator<Item = f64>, expected: &[f64], tolerance: f64) {
    let found: Vec<f64> = found.into_iter().collect();
    let are_near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(are_near && found.len() == expected.len(), "{found:?} against {expected:?}");
}

#[test]
fn closed_shells_have_their_published_energies_and_radii_on_every_backend() {
    Validation { gpu: gpus().first(), ..Validation::CPU }.assert_passes(validate::nucleus);
}

#[test]
fn a_sample_of_the_chart_converges_within_the_default_limits() {
    if let Some(gpu) = gpus().last() {
        Validation::on(gpu).assert_passes(|validation| validate::chart_sample(validation, 5));
    }
    Validation::CPU.assert_passes(|validation| validate::chart_sample(validation, 60));
}

#[test]
fn the_shaders_functions_have_fourteen_digits() {
    let Some(gpu) = gpu_with_f64() else { return };
    Validation::on(gpu).assert_passes(f64_functions);
}

#[test]
fn the_basis_is_orthonormal_on_the_grid() {
    let basis = basis::Basis::new(40);
    for functions in [0, 7, 16].map(|channel| basis.of(Channel(channel))) {
        for (a, b) in (0..BASIS_SIZE * BASIS_SIZE).map(|entry| (entry / BASIS_SIZE, entry % BASIS_SIZE)) {
            let product =
                |point| functions[(a, point)] * functions[(b, point)] * radius_of(point).powi(2) * GRID_SPACING;
            assert_near([(0..GRID_POINTS).map(product).sum()], &[f64::from(a == b)], 1e-5);
        }
    }
}

/// The expected figures are those of a separate program for the same model.
#[test]
fn energy_terms_and_paired_nuclei_match_another_program_with_either_mixing() {
    let counts = [[82, 126], [20, 24], [50, 62], [50, 70]];
    let [broyden, linear] =
        ["broyden", "linear"].map(|word| on_cpu(&chart_harness(nuclides(&counts), &[("mixing", word)]).unwrap()));
    assert_near(
        broyden[0].terms,
        &[3866.185, -22384.337, 14536.801, 1330.202, 315.286, -96.445, 827.883, -31.269],
        0.5,
    );
    assert_near(broyden[1..].iter().map(Outcome::binding), &[384.46, 950.00, 1018.38], 0.01);
    for (broyden, linear) in broyden.iter().zip(linear) {
        assert_near([broyden.binding()], &[linear.binding()], 1e-4);
        assert!(2.0 * broyden.iterations < linear.iterations);
    }
}

/// The expected figures are those of a separate program for the same model.
#[test]
fn oxygen_has_its_levels() {
    let params = Params::defaults(&params::NUCLEUS);
    let set = Arc::new(NuclideSet::new(nuclides(&[[8, 8]]), false, &params));
    let harness = TestHarness::new(set.clone(), &params);
    let levels = levels::levels(
        &set,
        &solve(&Validation::CPU, &harness, Backend::Serial, Precision::Double).unwrap(),
        &harness.params,
    );
    assert_near(levels[..4].iter().map(|level| level.energy), &[-36.151, -20.566, -14.536, -6.753], 0.01);
    assert_near(levels[..4].iter().map(|level| level.occupation), &[1.0, 1.0, 1.0, 0.0], 0.0);
    assert_eq!([1, 2, 3].map(|level| levels[level].channel.orbital_name(0)), ["1p3/2", "1p1/2", "1d5/2"]);
}

#[test]
fn a_nucleus_has_the_same_energy_alone_and_anywhere_in_a_batch() {
    let bindings = |counts: &[[u32; 2]]| {
        Vec::from_iter(on_cpu(&chart_harness(nuclides(counts), &[]).unwrap()).iter().map(Outcome::binding))
    };
    let alone = bindings(&[[8, 10]])[0];
    assert_near([bindings(&[[8, 10], [20, 20]])[0], bindings(&[[6, 6], [8, 8], [8, 10]])[2]], &[alone; 2], 1e-6);
}

#[test]
fn a_nucleus_that_fails_is_named_and_the_rest_of_the_batch_finishes() {
    let labs = [(Validation::CPU, Backend::Serial)]
        .into_iter()
        .chain(gpus().iter().map(|gpu| (Validation::on(gpu), Backend::Gpu)));
    for (validation, backend) in labs {
        let solved_with = |settings| {
            let harness = chart_harness(nuclides(&[[8, 40], [8, 8]]), settings).unwrap();
            let state = solve(&validation, &harness, backend, Precision::Double).unwrap();
            (NucleiState::of(&state).outcomes(), harness.setup.analysis().verdict(&state, &harness.params).warnings)
        };
        let (outcomes, warnings) = solved_with(&[]);
        assert!(warnings.len() == 1 && warnings[0].starts_with("48O is unbound: its last neutron"), "{warnings:?}");
        assert_near([outcomes[1].binding()], &[128.4942], 0.1);

        let (outcomes, warnings) = solved_with(&[("t3", "0")]);
        assert!(warnings[0].starts_with("48O diverged") && warnings[0].ends_with("(1 more like it)"), "{warnings:?}");
        assert!(outcomes.iter().all(|outcome| outcome.status() == Status::Diverged && outcome.binding().is_nan()));
    }
}

#[test]
fn hybrids_and_switches_give_the_cpus_energies_at_the_same_iteration() {
    let Some(gpu) = gpu_with_f64() else { return };
    let validation = Validation::on(gpu);
    let counts = [[8, 8], [20, 24], [28, 30]];
    let expected = on_cpu(&chart_harness(nuclides(&counts), &[]).unwrap());
    for solver in ["resident", "hybrid", "overlapped"] {
        let harness = chart_harness(nuclides(&counts), &[("solver", solver)]).unwrap();
        let mut state = harness.start.clone();
        for (backend, last) in [(Backend::Gpu, 3), (Backend::Serial, 5), (Backend::Gpu, 200)] {
            state = harness.run_from(&validation, &state, backend, Goal::steps(last)).unwrap().0;
        }
        for (found, expected) in NucleiState::of(&state).outcomes().iter().zip(&expected) {
            assert_near([found.binding(), found.iterations], &[expected.binding(), expected.iterations], 1e-6);
        }
        assert_eq!(state.step, expected.iter().map(|outcome| outcome.iterations as u64).max().unwrap(), "{solver}");
    }
}

/// What crosses to and from the GPU for `steps` iterations in one batch, after `earlier` ones.
fn traffic(gpu: &Gpu, count: usize, solver: &str, earlier: u64, steps: u64) -> Traffic {
    let TestHarness { setup, params, start } = chart_harness(measured_nuclides(count), &[("solver", solver)]).unwrap();
    let mut stepper = setup.gpu_stepper(gpu, &start, &params).unwrap();
    stepper.advance(&Batch::new(0, earlier), &Task::default()).wait().unwrap();
    let (report, mut traffic) = count_traffic(false, || stepper.advance(&Batch::new(earlier, steps), &Task::default()));
    while !report.is_ready() {
        report.wait_briefly();
    }
    traffic += report.future_traffic();
    assert_eq!(report.wait().unwrap().step, earlier + steps);
    traffic
}

#[test]
fn resident_traffic_grows_with_neither_the_nuclei_nor_the_sweeps() {
    let Some(gpu) = gpus().last() else { return };
    // The first iteration has no vectors to start from, so it takes the most sweeps.
    for (count, earlier, steps) in [(1, 0, 1), (1, 4, 1), (6, 0, 1), (2, 0, 4)] {
        let found = traffic(gpu, count, "resident", earlier, steps);
        assert_eq!(found, Traffic { submits: 1, dispatches: 8 * steps, bytes_sent: 0, bytes_fetched: 132, ..found });
    }
    let hybrid = traffic(gpu, 2, "hybrid", 0, 3);
    let matrix_bytes = 3 * 2 * 34 * 256 * 4;
    assert!(
        hybrid.submits == 7 && hybrid.bytes_fetched > matrix_bytes && hybrid.bytes_sent > matrix_bytes,
        "{hybrid:?}"
    );
}

#[test]
fn going_on_after_convergence_takes_steps_and_changes_nothing() {
    let harness = chart_harness(nuclides(&[[8, 10]]), &[]).unwrap();
    let solved = solve(&Validation::CPU, &harness, Backend::Serial, Precision::Double).unwrap();
    let on_gpu = gpu_with_f64().map(|gpu| harness.setup.clone().gpu_stepper(gpu, &solved, &harness.params).unwrap());
    for mut stepper in
        [harness.setup.clone().cpu_stepper(Backend::Serial, &solved, &harness.params)].into_iter().chain(on_gpu)
    {
        for (repeats_when_solved, taken) in [(false, 0), (true, 2)] {
            let report = stepper
                .advance(&Batch { repeats_when_solved, ..Batch::new(solved.step, 2) }, &Task::default())
                .wait()
                .unwrap();
            assert_eq!((report.step, report.rows.len() as u64, report.is_solved), (solved.step + taken, taken, true));
        }
        assert!(stepper.state().wait().unwrap().arrays == solved.arrays);
    }
}

/// The points of a frame's first layer, and then its fields.
fn drawn(gpu: &Gpu, frame: &Frame) -> Vec<f32> {
    let (Geometry::Points(Points { positions: points, count, .. }, _)
    | Geometry::Bars(Bars { tops: points, count, .. })) = &frame.objects[0].geometry
    else {
        panic!("nothing is drawn");
    };
    let fetch = |(values, length): (&Values, usize)| match values {
        Values::Host(values) => values.to_vec(),
        Values::Device(buffer) => {
            let read = [Read::of::<f32>(buffer, length)];
            gpu.work("test").submit_and_read(read, |[words]| bytemuck::cast_vec(words)).wait().unwrap()
        }
    };
    [(points, 4 * count)].into_iter().chain(frame.fields.iter().map(|field| (field, *count))).flat_map(fetch).collect()
}

#[test]
fn both_backends_draw_the_same_pictures() {
    let Some(gpu) = gpus().first() else { return };
    for is_chart in [false, true] {
        let params = Params::defaults(&params::CHART);
        let setup = Arc::new(NuclideSet::new(measured_nuclides(12), is_chart, &params));
        let state = TestHarness::new(setup.clone(), &params)
            .run(&Validation::CPU, Backend::Parallel, Goal::steps(14))
            .unwrap()
            .0;
        let expected = drawn(gpu, &setup.clone().cpu_stepper(Backend::Serial, &state, &params).frame());
        let found = drawn(gpu, &setup.gpu_stepper(gpu, &state, &params).unwrap().frame());
        let is_near = |(a, b): &(&f32, &f32)| (*a - *b).abs() < 0.02 * a.abs().max(0.1) || a.is_nan() && b.is_nan();
        assert_eq!(expected.iter().zip(&found).find(|pair| !is_near(pair)), None);
    }
}

#[test]
fn a_click_on_a_column_opens_its_nucleus_with_the_same_force() {
    let TestHarness { setup, params, start } =
        chart_harness(measured_nuclides(627), &[("force", "skms"), ("t0", "-2600")]).unwrap();
    let ray = Ray { origin: Vec3::new(126.2, 50.0, -82.3), direction: Vec3::NEG_Y };
    let hit = setup.interaction().pick(&start, &params, ray).unwrap();
    assert_eq!(setup.results().element_name(hit.element), Some("208Pb"));
    let opened = setup.interaction().scene_for_element(hit.element, &params).unwrap().params;
    assert_eq!(opened.get(params::Z), 82);
    assert_eq!(opened.get(params::N), 126);
    assert_eq!(opened.get(params::FORCE), params::Force::SkmStar);
    assert_eq!(opened.get(params::SKYRME[0]), Some(-2600.0));
}

#[test]
fn the_shaders_share_the_hosts_layouts_and_constants() {
    assert_layout!("nuclei/spherical/pass.wgsl", Model { b, b_prime, alpha, half_w0, tolerance, history_length });
    assert_layout!(
        "nuclei/spherical/pass.wgsl",
        Outcome { terms, fermi_levels, pairing, radii, energy, change, iterations, status }
    );
    let shared = [
        ("types", "GRID_POINTS", GRID_POINTS as f64),
        ("types", "GRID_SPACING", GRID_SPACING),
        ("types", "CHANNEL_COUNT", basis::CHANNEL_COUNT as f64),
        ("types", "BASIS_SIZE", BASIS_SIZE as f64),
        ("local", "CHARGE_SQUARED", functional::CHARGE_SQUARED),
        ("local", "MIN_DENSITY", functional::MIN_DENSITY),
        ("hamiltonian", "BLOCKS_PER_MATRIX", kernels::BLOCKS_PER_MATRIX as f64),
        ("hamiltonian", "WALL_POTENTIAL", orbitals::WALL_POTENTIAL),
        ("occupy", "PAIRING_WINDOW", pairing::PAIRING_WINDOW),
        ("occupy", "WINDOW_DIFFUSENESS", pairing::WINDOW_DIFFUSENESS),
        ("occupy", "WINDOW_CUTOFF", pairing::WINDOW_CUTOFF),
        ("occupy", "MAX_FERMI_LEVEL", occupations::MAX_FERMI_LEVEL),
        ("occupy", "BISECTIONS", occupations::BISECTIONS.into()),
        ("energy", "MAX_ITERATIONS", outcome::MAX_ITERATIONS as f64),
        ("energy", "MAX_DENSITY_CHANGE", outcome::MAX_DENSITY_CHANGE),
        ("mix", "HISTORY_SLOTS", mixing::HISTORY_SLOTS as f64),
        ("mix", "MIXING_FRACTION", fields::MIXING_FRACTION),
        ("mix", "REGULARISATION", mixing::REGULARISATION),
        ("mix", "MAX_CORRECTION", mixing::MAX_CORRECTION),
        ("mix", "MOMENTUM", mixing::MOMENTUM),
        ("mix", "MIN_PIVOT", mixing::MIN_PIVOT),
        ("count_running", "COUNT_SLOTS", kernels::COUNT_SLOTS as f64),
        ("cloud", "SATURATION_DENSITY", cloud::SATURATION_DENSITY.into()),
        ("cloud", "MIN_DENSITY", cloud::MIN_DENSITY.into()),
        ("columns", "FLOOR_BINDING", columns::FLOOR_BINDING.into()),
        ("columns", "HEIGHT_PER_MEV", columns::HEIGHT_PER_MEV.into()),
        ("columns", "MIN_HEIGHT", columns::MIN_HEIGHT.into()),
        ("columns", "MAX_HEIGHT", columns::MAX_HEIGHT.into()),
        ("columns", "RISE_START", columns::RISE_START.into()),
        ("columns", "RISE_END", columns::RISE_END.into()),
    ];
    for (file, name, value) in shared {
        assert_eq!(constant(&format!("nuclei/spherical/{file}.wgsl"), name), value, "{name}");
    }
}
