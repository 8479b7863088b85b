//! Tests of typed equations as a whole: their presets, live changes, saved scenes and mistakes.

use std::path::Path;

use super::Reaction;
use super::presets::Preset;
use super::validate::{on_rectangle, reaction};
use crate::gpu::testing::gpus;
use crate::model::{Batch, Change, Choice, Edit, Goal, Scene, Task, Value};
use crate::select::Backend;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::build_built_in;
use crate::validation::{TestHarness, Validation, metric};

const LOGISTIC: &str =
    "constants = { r = 1 }\nspecies = [{ name = 'u', diffusivity = 0, initial = 0.01, rate = 'r * u * (1 - u)' }]";

fn coarse(layout: &str) -> anyhow::Result<(Scene, TestHarness)> {
    on_rectangle([1.0, 1.0], "refine = false", layout)
}

#[test]
fn fronts_patterns_and_waves_meet_their_theories() {
    Validation { gpu: gpus().last(), ..Validation::CPU }.assert_passes(reaction);
}

#[test]
fn every_preset_is_still_uneven_after_its_start_has_passed() {
    for preset in Preset::NAMES.iter().skip(1) {
        let harness = build_built_in(&Reaction, 12_000, &[("preset", preset)]).unwrap();
        let steps = if *preset == "fisher" { 100 } else { 1000 };
        let metrics = harness.metrics(&harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(steps)).unwrap().0);
        assert!(metric(&metrics, "u_max") - metric(&metrics, "u_min") > 0.4, "{preset}: {metrics:?}");
    }
}

#[test]
fn every_function_and_four_species_give_their_exact_integrals_on_every_backend() {
    let layout = "constants = { n = 3 }\nspecies = [
        { name = 'a', diffusivity = 0, initial = 0, rate = 'sin(t + 40) + cos(t) + exp(-t) + tan(t / 2) + tanh(100 * (1 + t))' },
        { name = 'b', diffusivity = 0, initial = 0, rate = 'pow(t - 2, n) + sqrt(1 + t) + log(1 + t) + (1 + t)^-2' },
        { name = 'c', diffusivity = 0, initial = 0, rate = 'abs(t - 2) + sign(-1 - t) + floor(t / 2 + 1) + min(t, 5) + max(t, 5)' },
        { name = 'd', diffusivity = 0, initial = 'x', rate = 'atan(t) + atan2(t, 1) + (t < 2) + (t >= 2) + x' }]";
    let [ln_2, quarter_turn] = [std::f64::consts::LN_2, std::f64::consts::FRAC_PI_2];
    let exact = [
        40f64.cos() - 41f64.cos() + 1f64.sin() + 1.0 - (-1f64).exp() - 2.0 * 0.5f64.cos().ln() + 1.0,
        -3.75 + (8f64.sqrt() - 1.0) * 2.0 / 3.0 + 2.0 * ln_2 - 1.0 + 0.5,
        1.5 - 1.0 + 1.0 + 0.5 + 5.0,
        quarter_turn - ln_2 + 1.0 + 2.0,
    ];
    let (_, harness) = on_rectangle([1.0, 1.0], "refine = false\ntime_step = 0.03", layout).unwrap();
    let on_gpus = gpus().iter().map(|gpu| harness.run(&Validation::on(gpu), Backend::Gpu, Goal::time(1.0)));
    for run in on_gpus.chain([harness.run(&Validation::CPU, Backend::Serial, Goal::time(1.0))]) {
        let (end, _) = run.unwrap();
        assert_eq!(end.time, 1.0);
        for (name, exact) in ["a", "b", "c", "d"].into_iter().zip(exact) {
            assert!((f64::from(field_values(&end, name)[1]) - exact).abs() < 1e-4, "{name}");
        }
    }
}

#[test]
fn a_constant_and_a_formula_change_in_mid_run_and_stay_right_when_far_faster() {
    let (scene, harness) = coarse(LOGISTIC).unwrap();
    for (key, text) in [("constants.r", "100"), ("species.u.rate", "100 * r * (u - u^2)")] {
        let mut params = scene.params.clone();
        params.set(key, text).unwrap();
        assert!(!harness.setup.suits_start(&params));
        for mut stepper in harness.steppers() {
            stepper.apply(&Edit::Params(params.clone()));
            stepper.advance(&Batch::new(0, 9).until(Goal::time(0.05)), &Task::default()).wait().unwrap();
            let exact = 1.0 / (1.0 + 99.0 * (-5f32).exp());
            assert!((field_values(&stepper.state().wait().unwrap(), "u")[0] / exact - 1.0).abs() < 2e-3);
        }
    }
}

#[test]
fn a_saved_scene_has_its_settings_in_the_layout_and_its_later_changes_in_the_timeline() {
    let read = |text: &str| Scene::from_toml(text, Path::new("mine.toml"), &[&Reaction]).unwrap();
    let mut scene = read("simulation = 'reaction'\nparams = { constants.r = 2.5, preset = 'fisher' }");
    scene.timeline.make(7, Change::Param { key: "constants.r", value: Value::Real(4.0) }, &mut scene.params);

    let text = scene.to_toml(Path::new(".")).unwrap();
    let table: toml::Table = text.parse().unwrap();
    assert_eq!(table["layout"]["constants"]["r"].as_float(), Some(2.5));
    assert!(table["params"].get("constants.r").is_none());
    assert_eq!(read(&text).to_toml(Path::new(".")).unwrap(), text);
    assert!(scene.layout_table().to_text().contains("r = 4"));
}

#[test]
fn a_blow_up_stops_the_run_even_between_two_samples() {
    let (_, harness) =
        coarse("species = [{ name = 'u', diffusivity = 0, initial = 1, rate = 'sqrt(0.001 - t)' }]").unwrap();
    for mut stepper in harness.steppers() {
        let report = stepper.advance(&Batch::new(0, 9).until(Goal::time(0.002)), &Task::default()).wait().unwrap();
        let fault = report.fault.or_else(|| {
            stepper
                .advance(&Batch::new(report.step, 600).until(Goal::time(0.002)), &Task::default())
                .wait()
                .unwrap()
                .fault
        });
        assert!(fault.unwrap().contains("infinite or undefined"));
    }
}

#[test]
fn a_wrong_layout_is_refused_with_the_cause() {
    for (from, to, cause) in [
        ("r * u", "q * u", "the rate of u: unknown name"),
        ("name = 'u'", "name = 'x'", "has a meaning already"),
        ("name = 'u'", "name = 'r'", "used twice"),
        ("name = 'u'", "name = 'a b'", "cannot stand in a formula"),
        ("diffusivity = 0", "diffusivity = '-r'", "must be 0 or more"),
        ("diffusivity = 0", "diffusivity = 'u'", "the diffusivity of u: unknown name"),
        ("initial = 0.01", "initial = '1 / x'", "the initial of u is inf at [0, "),
        ("initial = 0.01, ", "", "missing field `initial`"),
    ] {
        let error = format!("{:#}", coarse(&LOGISTIC.replace(from, to)).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn finer_halves_the_edges_that_refining_has_made() {
    let triangles =
        |params| on_rectangle([1.0, 1.0], params, LOGISTIC).unwrap().1.setup.description().mesh.triangles.len();
    assert_eq!(triangles("finer = true"), 4 * triangles("finer = false"));
}
