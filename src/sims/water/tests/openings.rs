//! Inlets, outlets and the wave maker.

use super::support::{backends, in_a_cube, refusal, runs};
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::water::particle::Particle;
use crate::sims::water::state;
use crate::sims::water::validate::support::{series_index, value_at};
use crate::validation::Validation;

#[test]
fn an_inlet_fills_an_empty_tank_at_its_flux_whichever_way_it_points() {
    for (inlet, flux) in [
        ("min = [0.4, 1, 0.4], max = [0.6, 1, 0.6], velocity = [0, -2, 0]", 0.08),
        ("min = [1, 0.5, 0.3], max = [1, 0.67, 0.62], velocity = [-1.5, 0.5, 0]", 0.17 * 0.32 * 1.5),
        ("min = [0.4, 0.2, 0.4], max = [0.6, 0.3, 0.6], velocity = [0, 2, 0]", 0.08),
    ] {
        let harness = in_a_cube(&format!("inlets = [{{ {inlet} }}]")).unwrap();
        let column = series_index(&harness.setup, "volume").unwrap();
        for (_, series) in runs(&harness, 0.85) {
            let volume = value_at(&series, column, 0.8);
            assert!((volume / (0.8 * flux) - 1.0).abs() < 0.04, "{inlet}: {volume}");
        }
    }
}

#[test]
fn an_outlet_in_the_floor_empties_the_tank_and_the_run_goes_on() {
    let harness = in_a_cube(
        "water = [{ min = [0.3, 0.3, 0.3], max = [0.7, 0.6, 0.7] }]
        outlets = [{ min = [0, 0, 0], max = [1, 0, 1] }]",
    )
    .unwrap();
    for (end, series) in runs(&harness, 0.7) {
        assert!(state::particles(&end).is_empty() && end.time >= 0.7);
        assert!(series.rows().concat().iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_tank_that_overflows_its_budget_stops_with_a_message_on_every_backend() {
    let harness = in_a_cube(
        "max_particles = 200\ninlets = [{ min = [0.4, 1, 0.4], max = [0.6, 1, 0.6], velocity = [0, -2, 0] }]",
    )
    .unwrap();
    for (validation, backend) in backends() {
        let message = harness.run(&validation, backend, Goal::time(1.0)).unwrap_err().to_string();
        assert!(message.contains("particle budget") && message.contains("max_particles"), "{message}");
    }
}

#[test]
fn an_opening_or_a_wave_that_cannot_work_is_named() {
    let block = "obstacles = [{ shape = 'box', position = [0.5, 0, 0.5], size = 0.6 }]";
    for (layout, cause) in [
        ("inlets = [{ min = [0, 0, 0], max = [0, 0.3, 1], velocity = [-1, 0, 0] }]", "its velocity points out"),
        ("inlets = [{ min = [0.5, 0.1, 0.4], max = [0.5, 0.3, 0.6], velocity = [1, 0, 0] }]", "inlet 1 has no room"),
        ("inlets = [{ min = [0, 0, 0], max = [0, 0.02, 1], velocity = [1, 0, 0] }]", "a spacing of"),
        ("inlets = [{ min = [0, 0, 0], max = [0, 3, 1], velocity = [1, 0, 0] }]", "inlet 1 reaches outside the tank"),
        ("inlets = [{ min = [0, 0, 0], max = [0, 0.3, 1], velocity = [0, 0, 0] }]", "inlet 1 needs a velocity"),
        ("outlets = [{ min = [2, 0, 0], max = [3, 1, 1] }]", "outlet 1 lies outside the tank"),
        ("outlets = [{ min = [0.4, 0.2, 0.4], max = [0.6, 0.4, 0.6] }]", "outlet 1 has no room"),
        ("waves = { height = 0.3, period = 0.5 }", "break at a height of"),
        ("waves = { height = 0.1, period = 9 }", "need a stroke of"),
        ("max_particles = 10", "max_particles is 10"),
    ] {
        let message = refusal(&format!("water = [{{ level = 0.3 }}]\n{block}\n{layout}"));
        assert!(message.contains(cause), "{layout}: {message}");
    }
}

#[test]
fn an_inlet_under_water_raises_the_level_by_its_flux_and_sucks_nothing_in() {
    for inlet in [
        "min = [0, 0, 0], max = [0, 0.2, 1], velocity = [0.5, 0, 0]",
        "min = [0.3, 0.1, 0.3], max = [0.55, 0.35, 0.7], velocity = [1, 0.3, 0]",
    ] {
        let harness = in_a_cube(&format!("water = [{{ level = 0.5 }}]\ninlets = [{{ {inlet} }}]")).unwrap();
        let (end, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::time(2.0)).unwrap();
        let particles = state::particles(&end);
        let is_deep = |particle: &&Particle| particle.position.y < 0.45;
        let in_suction = particles.iter().filter(is_deep).filter(|particle| particle.compression < 0.0).count();
        assert!(in_suction < 20, "{inlet}: {in_suction}");

        // Each inlet brings 0.1 m³/s into a tank of 1 m².
        let over_start = particles.iter().filter(|particle| particle.position.y > 0.5).count();
        let rise = over_start as f64 * 0.05f64.powi(3);
        assert!((rise - 0.2).abs() < 0.015, "{inlet}: {rise}");
    }
}
