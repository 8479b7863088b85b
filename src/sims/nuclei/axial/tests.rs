//! The physics of deformed nuclei, the agreement of the backends, and what crosses to and from the GPU.

use glam::{DVec2, DVec3, Vec3};

use super::basis::{Basis, level_count};
use super::deformed_set::DeformedSet;
use super::fields::AxialOutcome;
use super::kernels::Slot;
use super::pairing::PairingForce;
use super::problem::Problem;
use super::schedule::{Schedule, max_slots};
use super::state::DeformedState;
use super::tables::{Sizes, Tables};
use super::validate::{self, chart_harness, lowest_outcomes, reference};
use super::{coulomb, fields, grid, iteration, pairing, problem, shape};
use crate::geometry::Ray;
use crate::gpu::testing::{assert_layout, constant, gpu_with_f64, gpus};
use crate::gpu::{Precision, count_traffic, with_slowdown};
use crate::model::shared_params::Cut;
use crate::model::{Batch, Goal, Metrics, Results, Scene, Setup, State, Task, max_relative_difference};
use crate::select::Backend;
use crate::sims::SIMULATIONS;
use crate::sims::nuclei::nuclide::{Nuclide, measured_nuclides};
use crate::sims::nuclei::outcome::Status;
use crate::sims::nuclei::validate::solve;
use crate::sims::nuclei::{MAX_STEPS, functional, params, summary};
use crate::validation::{Check, TestHarness, Validation};

/// Few enough shells that a software adapter is quick.
const SMALL: (&str, &str) = ("shells", "6");

fn harness(counts: &[[u32; 2]], settings: &[(&str, &str)]) -> TestHarness<DeformedSet> {
    chart_harness(counts.iter().map(|&[protons, neutrons]| Nuclide::new(protons, neutrons)).collect(), settings)
        .unwrap()
}

fn on_cpu(harness: &TestHarness<DeformedSet>) -> State {
    solve(&Validation::CPU, harness, Backend::Parallel, Precision::Double).unwrap()
}

/// The lowest shape of one nucleus, which must converge.
fn lowest(counts: [u32; 2], settings: &[(&str, &str)]) -> AxialOutcome {
    let harness = harness(&[counts], settings);
    let outcome = lowest_outcomes(&harness, &on_cpu(&harness))[0];
    assert_eq!(outcome.base.status(), Status::Converged, "{counts:?} with {settings:?}");
    outcome
}

/// The metrics of a built-in scene after at most so many `steps`, and its warnings.
fn metrics_of(name: &str, settings: &[(&str, &str)], steps: u64) -> (Metrics, Vec<String>) {
    let harness =
        TestHarness::build(&Scene::built_in(name, SIMULATIONS).unwrap().with(None, settings).unwrap()).unwrap();
    let (state, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(steps)).unwrap();
    (harness.metrics(&state), harness.setup.analysis().verdict(&state, &harness.params).warnings)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

#[test]
fn light_nuclei_match_hfbtho_on_every_backend() {
    Validation { gpu: gpus().first(), ..Validation::CPU }.assert_passes(validate::light_nuclei);
}

#[test]
fn heavy_nuclei_match_hfbtho() {
    let heavy = [
        reference("sly4", [40, 62], [0.3, 857.715, 0.3900], [4.6538, 4.4716]),
        reference("sly4", [66, 98], [0.3, 1327.754, 0.3307], [5.3205, 5.1861]),
        reference("sly4", [92, 146], [0.25, 1782.885, 0.2696], [5.9753, 5.8142]),
    ];
    let checks = validate::against_hfbtho(&Validation { gpu: gpus().last(), ..Validation::CPU }, &heavy).unwrap();
    assert!(checks.iter().all(Check::passed), "{checks:?}");
}

#[test]
fn the_basis_has_the_blocks_of_an_oscillator() {
    let basis = Basis::new(12).unwrap();
    let sides = Vec::from_iter(basis.blocks.iter().map(|block| block.states.len()));
    assert_eq!((sides.len(), sides[0], sides.iter().sum::<usize>()), (25, 49, level_count(12)));
    let entries: usize = basis.pairs.iter().map(|pair| pair.entries.len()).sum();
    assert_eq!(entries, sides.iter().map(|side| side * (side + 1) / 2).sum::<usize>());
}

/// The published figures are those of Carlson et al., arXiv:2209.03257, for a complete basis.
#[test]
fn closed_shells_have_their_published_energies_with_the_correction_at_any_number_of_shells() {
    for (counts, published) in [([20, 20], 344.2506), ([50, 82], 1103.5152), ([82, 126], 1635.6312)] {
        for shells in ["9", "12", "17"] {
            let harness = harness(&[counts], &[("shells", shells), ("beta", "0"), ("pairing", "false")]);
            let solved = harness.setup.lowest(0, &on_cpu(&harness)).solved;
            assert_near(solved.outcome.binding() + solved.basis_correction, published, 0.1);
        }
    }
}

#[test]
fn nuclei_have_their_known_shapes() {
    let harness = harness(&[[12, 12], [62, 90], [92, 146], [14, 14], [82, 126]], &[]);
    let shapes = Vec::from_iter(lowest_outcomes(&harness, &on_cpu(&harness)).iter().map(|found| found.deformation));
    assert!(shapes[..3].iter().all(|&beta2| beta2 > 0.25) && shapes[3] < -0.2 && shapes[4].abs() < 1e-6, "{shapes:?}");
}

#[test]
fn a_sample_of_the_chart_converges_near_to_the_measured_masses() {
    let harness = chart_harness(measured_nuclides(40), &[]).unwrap();
    let state = on_cpu(&harness);
    assert!(DeformedState::of(&state).outcomes().iter().all(|solve| solve.base.status() == Status::Converged));
    assert!(summary::rms_difference(&harness.setup.all_solved(&state)) < 5.5);
}

#[test]
fn a_minimum_does_not_depend_on_where_in_its_valley_a_solve_starts() {
    let [near, far] = ["0.2", "0.45"].map(|start| lowest([24, 24], &[("beta", start)]));
    assert_near(near.base.binding(), far.base.binding(), 1e-5);
    assert_near(near.deformation, far.deformation, 1e-5);
}

/// Broyden's method alone takes 208Pb from there to the top of a barrier, at a beta2 of 0.33.
#[test]
fn a_solve_that_starts_on_a_slope_ends_at_its_foot() {
    assert_near(lowest([82, 126], &[("beta", "0.3")]).deformation, 0.0, 1e-3);
}

/// Linear mixing reaches the same shape.
#[test]
fn an_unpaired_nucleus_that_a_descent_circles_round_still_converges() {
    let ruthenium = lowest([44, 56], &[("beta", "0.3"), ("pairing", "false"), ("basis", "spherical")]);
    assert_near(ruthenium.base.binding(), 858.609, 0.01);
}

#[test]
fn a_held_shape_has_its_deformation_and_more_energy_on_either_side_of_the_free_one() {
    for basis in ["auto", "spherical"] {
        let free = lowest([12, 12], &[("basis", basis)]);
        for offset in [-0.7, -0.03, 0.0, 0.03] {
            let target = free.deformation + offset;
            let held = lowest([12, 12], &[("basis", basis), ("constraint", &target.to_string())]);
            assert_near(held.deformation, target, 1e-7);
            let excitation = held.base.energy - free.base.energy;
            assert!(
                if offset == 0.0 { excitation.abs() < 1e-5 } else { excitation > 0.01 },
                "{excitation} at {target}"
            );
        }
    }
}

#[test]
fn pairing_at_the_drip_line_does_not_grow_with_the_basis() {
    let [smaller, larger] = ["14", "20"].map(|shells| lowest([12, 26], &[("shells", shells), ("beta", "0.3")]));
    assert!(smaller.gaps[0] > 0.3);
    assert_near(larger.gaps[0], smaller.gaps[0], 0.1);
    assert_near(larger.base.radii[0], smaller.base.radii[0], 0.03);
}

#[test]
fn a_stretched_basis_binds_a_long_nucleus_better() {
    let [stretched, spherical] =
        ["auto", "spherical"].map(|basis| lowest([92, 146], &[("basis", basis), ("constraint", "0.6")]));
    assert!(stretched.base.binding() > spherical.base.binding() + 1.0);
}

#[test]
fn the_densities_hold_every_particle_and_the_drawn_shape_is_closed_round_them() {
    let harness = harness(&[[25, 28]], &[]);
    let state = on_cpu(&harness);
    let set = &harness.setup;
    let shown = set.shown(&state, &harness.params);
    let shape = set.shape(&shown);

    // A sum over an even grid, which the solver does not use.
    const SPACING: f64 = 0.1;
    let mut particles = DVec2::ZERO;
    let mut quadrupole_moment = 0.0;
    for point in (0..120 * 120).map(|cell| (DVec2::new(f64::from(cell / 120), f64::from(cell % 120)) + 0.5) * SPACING) {
        let in_ring = 2.0 * std::f64::consts::TAU * point.y * SPACING * SPACING * shape.densities_at(point);
        particles += in_ring;
        quadrupole_moment += in_ring.element_sum() * (2.0 * point.x * point.x - point.y * point.y);
    }
    assert!(particles.abs_diff_eq(DVec2::new(28.0, 25.0), 0.02), "{particles}");
    assert_near(quadrupole_moment, set.lowest(0, &state).outcome.quadrupole_moment, 1.0);

    // The cuts take an eighth and a half, and every triangle faces outwards.
    let volume = |cut| {
        let vertices = shape.vertices(cut, 0..shape::VERTEX_COUNT);
        let corners = |triangle: [u32; 3]| triangle.map(|vertex| vertices[vertex as usize]);
        let mut sum = 0.0;
        for [(a, normal, _), (b, ..), (c, ..)] in shape::triangles().into_iter().map(corners) {
            assert!((b - a).cross(c - a).dot(normal) > -1e-9);
            sum += (a + DVec3::ONE).dot((b - a).cross(c - a)) / 6.0;
        }
        sum
    };
    assert_near(volume(Cut::Wedge) / volume(Cut::None), 7.0 / 8.0, 0.003);
    assert_near(volume(Cut::Half) / volume(Cut::None), 0.5, 0.003);
    // Electron scattering puts the half-density radius of such a nucleus near 1.1 A^(1/3) fm.
    assert_near((volume(Cut::None) / (2.0 / 3.0 * std::f64::consts::TAU * 53.0)).cbrt(), 1.1, 0.03);
}

/// The order of the levels is that of Nilsson's diagram for the sd shell.
#[test]
fn prolate_magnesium_has_its_nilsson_levels() {
    let harness = harness(&[[12, 12]], &[("pairing", "false"), ("beta", "0.3")]);
    let levels = harness.setup.levels(&harness.setup.shown(&on_cpu(&harness), &harness.params));
    let names = Vec::from_iter(levels[..6].iter().map(|level| level.name.as_str()));
    assert_eq!(names, ["1/2[0 0 0]", "1/2[1 1 0]", "3/2[1 0 1]", "1/2[1 0 1]", "1/2[2 2 0]", "3/2[2 1 1]"]);
    assert_eq!((levels[5].occupation, levels[6].occupation), (1.0, 0.0));
}

#[test]
fn a_nucleus_that_has_not_converged_has_no_figures() {
    let stalling = [("z", "54"), ("n", "88"), ("pairing", "false"), ("beta", "0.15")];
    for (settings, steps, status, warning) in [
        (&stalling[..], MAX_STEPS, "stalled", Some("142Xe did not converge in 200 iterations, since without pairing")),
        (&[("t3", "0"), SMALL, ("z", "8"), ("n", "8")], MAX_STEPS, "diverged", Some("16O diverged")),
        (
            &[("z", "2"), ("n", "2"), ("constraint", "0.6")],
            MAX_STEPS,
            "diverged",
            Some("4He diverged: it cannot be held"),
        ),
        (&[], 5, "running", None),
    ] {
        let (metrics, warnings) = metrics_of("deformed-nucleus", settings, steps);
        assert_eq!(metrics["status"], status);
        assert!(
            ["binding_mev", "beta2", "proton_radius_fm"].iter().all(|name| metrics[*name].is_null()),
            "{metrics:?}"
        );
        assert!(warning.map_or(warnings.is_empty(), |start| warnings[0].starts_with(start)), "{warnings:?}");
    }
}

#[test]
fn too_few_shells_are_refused_with_the_number_that_would_do() {
    let error = chart_harness(vec![Nuclide::new(8, 8), Nuclide::new(92, 146)], &[SMALL]).err().unwrap();
    assert_eq!(error.to_string(), "6 shells are too few for 238U: set shells to at least 8");
}

#[test]
fn the_slots_of_any_basis_fit_the_default_limits() {
    let limits = wgpu::Limits::default();
    for shells in 4..=20 {
        let slots = max_slots(shells);
        let sizes = Tables::new(&Basis::new(shells).unwrap(), Schedule { solves: slots, slots, starts: 4 }).sizes;
        let per_species = 2 * slots as u64;
        assert!(slots >= 4 && per_species * u64::from(sizes.scratch) * 8 <= limits.max_storage_buffer_binding_size);
        assert!(per_species * u64::from(sizes.pairs) <= limits.max_compute_workgroups_per_dimension.into());
    }
}

#[test]
fn a_new_force_needs_a_new_set_up_and_a_new_start_does_not() {
    let TestHarness { setup, mut params, .. } = harness(&[[8, 8]], &[SMALL]);
    params.set("constraint", "0.2").unwrap();
    assert!(setup.suits_start(&params));
    params.set("w0", "100").unwrap();
    assert!(!setup.suits_start(&params));
}

/// More solves than slots, so that each slot moves on to others.
fn queued_harness(solver: &str) -> TestHarness<DeformedSet> {
    let counts = Vec::from_iter([[8, 8], [10, 10], [10, 12]].into_iter().cycle().take(max_slots(4) / 4 + 2));
    harness(&counts, &[("shells", "4"), ("solver", solver), ("precision", "best")])
}

#[test]
fn a_solve_that_waits_for_a_slot_gets_the_same_bits_and_the_series_counts_it() {
    let harness = queued_harness("resident");
    let (state, series) = harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(MAX_STEPS)).unwrap();
    let outcomes = lowest_outcomes(&harness, &state);
    assert!(outcomes.iter().zip(&outcomes[3..]).all(|(first, later)| first.base.energy == later.base.energy));

    for step in [1, 19, state.step - 1, state.step] {
        let (earlier, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(step)).unwrap();
        let running =
            lowest_outcomes(&harness, &earlier).iter().filter(|found| found.base.status() == Status::Running).count();
        assert_eq!(series.rows()[step as usize - 1], [step as f64, running as f64]);
        assert_eq!(running == 0, step == state.step);
    }
}

#[test]
fn hybrids_slices_and_switches_give_the_cpus_energies_at_the_same_step() {
    let Some(gpu) = gpu_with_f64() else { return };
    let validation = Validation::on(gpu);
    let expected = on_cpu(&queued_harness("resident"));
    for (solver, slowdown) in [("resident", 0.0), ("resident", 3e3), ("hybrid", 0.0), ("overlapped", 0.0)] {
        let harness = queued_harness(solver);
        let mut state = harness.start.clone();
        for (backend, last) in [(Backend::Gpu, 2), (Backend::Serial, 12), (Backend::Gpu, MAX_STEPS)] {
            let run = || harness.run_from(&validation, &state, backend, Goal::steps(last)).unwrap().0;
            state = with_slowdown(Some(slowdown), run);
        }
        let [found_solves, expected_solves] = [&state, &expected].map(|state| DeformedState::of(state).outcomes());
        for (found, expected) in found_solves.iter().zip(&expected_solves) {
            assert_near(found.base.binding(), expected.base.binding(), 1e-6);
        }
        assert!(state.step.abs_diff(expected.step) <= 2, "{solver}: {} steps for {}", state.step, expected.step);
    }
}

#[test]
fn single_precision_runs_ahead_of_the_cpu_and_still_agrees_with_it_at_every_step() {
    let Some(gpu) = gpus().last() else { return };
    let mut harness = queued_harness("resident");
    harness.params.set("precision", "f32").unwrap();
    let mut states = [harness.start.clone(), harness.start.clone()];
    let mut has_run_ahead = false;
    for step in 1..=30 {
        for (state, backend) in states.iter_mut().zip([Backend::Parallel, Backend::Gpu]) {
            *state = harness.run_from(&Validation::on(gpu), state, backend, Goal::steps(step)).unwrap().0;
        }
        let [cpu, gpu] = &states;
        let comparable =
            (0..harness.setup.nuclides.len()).filter(|&nucleus| harness.setup.is_comparable([cpu, gpu], nucleus));
        has_run_ahead |= comparable.count() < harness.setup.nuclides.len();
        let difference = max_relative_difference(&*harness.setup, &harness.params, cpu, gpu);
        assert!(difference < 1e-3, "{difference} at step {step}");
    }
    assert!(has_run_ahead);
}

#[test]
fn the_resident_solver_is_sent_nothing_and_a_slow_gpu_gets_it_in_slices() {
    let Some(gpu) = gpus().last() else { return };
    let TestHarness { setup, params, start } = harness(&[[8, 8]; 4], &[("shells", "4")]);
    let traffic = |slowdown, steps| {
        let mut stepper = setup.clone().gpu_stepper(gpu, &start, &params).unwrap();
        let advance = || with_slowdown(Some(slowdown), || stepper.advance(&Batch::new(0, steps), &Task::default()));
        let (report, mut traffic) = count_traffic(false, advance);
        assert!(stepper.frame().is_behind);
        while !report.is_ready() {
            report.wait_briefly();
        }
        traffic += report.future_traffic();
        assert_eq!(report.wait().unwrap().step, steps);
        assert!(!stepper.frame().is_behind);
        traffic
    };
    let [one, three, sliced] = [traffic(1.0, 1), traffic(1.0, 3), traffic(1e4, 3)];
    assert_eq!((three.submits, three.dispatches, three.bytes_sent), (1, 3 * 8, 0));
    assert_eq!((three.bytes_fetched, sliced.bytes_fetched), (one.bytes_fetched, one.bytes_fetched));
    assert_eq!((sliced.dispatches, sliced.bytes_sent), (4 * 3 * 8, 0));
}

#[test]
fn going_on_after_convergence_takes_steps_and_changes_nothing() {
    let harness = harness(&[[10, 12]], &[SMALL, ("precision", "best")]);
    let solved = on_cpu(&harness);
    let on_gpu = gpu_with_f64().map(|gpu| harness.setup.clone().gpu_stepper(gpu, &solved, &harness.params).unwrap());
    for mut stepper in
        on_gpu.into_iter().chain([harness.setup.clone().cpu_stepper(Backend::Serial, &solved, &harness.params)])
    {
        let mut take_two = |repeats_when_solved| {
            let batch = Batch { repeats_when_solved, ..Batch::new(solved.step, 2) };
            let report = stepper.advance(&batch, &Task::default()).wait().unwrap();
            assert!(report.is_solved && !report.is_winding_down);
            report.step - solved.step
        };
        assert_eq!([take_two(false), take_two(true)], [0, 2]);
        assert!(stepper.state().wait().unwrap().arrays == solved.arrays);
    }
}

#[test]
fn a_click_on_a_column_opens_its_nucleus_with_the_same_settings() {
    let mut scene = Scene::built_in("deformed-chart", SIMULATIONS).unwrap().with(None, &[("shells", "8")]).unwrap();
    scene.resize(1).unwrap();
    let TestHarness { setup, params, start } = TestHarness::build(&scene).unwrap();
    let [neutrons, protons] = measured_nuclides(1)[0].counts;
    let ray = Ray { origin: Vec3::new(neutrons as f32, 50.0, -(protons as f32)), direction: Vec3::NEG_Y };
    let hit = setup.interaction().pick(&start, &params, ray).unwrap();
    let opened = setup.interaction().scene_for_element(hit.element, &params).unwrap();
    let values = [params::Z, params::N, params::SHELLS].map(|param| opened.params.get(param) as u32);
    assert_eq!((opened.name.as_str(), values), ("deformed-nucleus", [protons, neutrons, 8]));
}

#[test]
fn the_shaders_share_the_hosts_layouts_and_constants() {
    assert_layout!("nuclei/axial/pass.wgsl", AxialOutcome { base, gaps, deformation, quadrupole_moment });
    assert_layout!("nuclei/axial/pass.wgsl", PairingForce { strength, continuum });
    assert_layout!("nuclei/axial/pass.wgsl", Slot { solve, is_active, along, across });
    assert_layout!(
        "nuclei/axial/pass.wgsl",
        Problem {
            counts,
            pairing_forces,
            kinetic_coefficient,
            oscillator_length,
            start_radius,
            start_deformation,
            is_constrained,
            stretches_basis
        }
    );
    assert_layout!(
        "nuclei/axial/pass.wgsl",
        Sizes {
            solves,
            slots,
            heights,
            radii,
            axial_functions,
            blocks,
            pairs,
            levels,
            entries,
            scratch,
            first_axial,
            first_radial,
            first_wave,
            first_pair,
            first_state,
            first_entry
        }
    );
    let largest = Basis::new(20).unwrap();
    let shared = [
        ("fields", "WAVE_COUNT", (coulomb::WAVE_NUMBERS * coulomb::DIRECTIONS) as f64),
        ("fields", "DEFORMATION_SCALE", (std::f64::consts::PI / 5.0).sqrt()),
        ("fields", "DIFFUSENESS", functional::DIFFUSENESS),
        ("fields", "MAX_STRETCH", grid::MAX_STRETCH),
        ("fields", "CONSTRAINT_STIFFNESS", fields::CONSTRAINT_STIFFNESS),
        ("eigensolve", "MAX_JACOBI_PAIRS", largest.sides()[0].div_ceil(2) as f64),
        ("occupy", "MIN_GAP", pairing::MIN_GAP),
        ("occupy", "MIN_WINDOW", pairing::MIN_WINDOW),
        ("occupy", "MAX_GAP", pairing::MAX_GAP),
        ("occupy", "MAX_ROOT_STEPS", pairing::MAX_ROOT_STEPS.into()),
        ("mix", "MAX_UNPAIRED_DESCENT", problem::MAX_UNPAIRED_DESCENT as f64),
        ("mix", "MIXING_FRACTION", iteration::MIXING_FRACTION),
    ];
    for (file, name, value) in shared {
        assert_eq!(constant(&format!("nuclei/axial/{file}.wgsl"), name), value, "{name}");
    }
    for file in ["hamiltonian", "contract"] {
        assert!(constant(&format!("nuclei/axial/{file}.wgsl"), "PAIR_THREADS") >= largest.grid.radii.len() as f64);
    }
}
