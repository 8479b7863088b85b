//! What height and pressure probes read. In a row of the series, the probes' readings start at index 4.

use super::support::{harness_from_toml, in_a_cube, runs};
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::water::validate::support::series_index;
use crate::validation::Validation;

#[test]
fn probes_read_the_depth_and_the_hydrostatic_pressure_and_nothing_in_the_air() {
    let harness = harness_from_toml(
        "params = { tank_length = 1, tank_width = 0.5, water_length = 1, water_height = 0.5 }
        [layout]
        probes = [
            { name = 'level', kind = 'height', position = [0.5, 0, 0.25] },
            { name = 'deep', kind = 'pressure', position = [0.5, 0.1, 0.25] },
            { name = 'dry', kind = 'pressure', position = [0.5, 0.9, 0.25] },
        ]",
    )
    .unwrap();
    let row = harness.first_row();
    assert!((row[4] / 0.5 - 1.0).abs() < 5e-3 && (row[5] / (9810.0 * 0.4) - 1.0).abs() < 1e-3, "{row:?}");
    assert_eq!(row[6], 0.0);
}

#[test]
fn a_pressure_probe_that_water_half_covers_bears_half_the_pressure() {
    let harness = harness_from_toml(
        "params = { tank_length = 1, tank_width = 0.5, water_length = 0.5, water_height = 0.5, jitter = 0 }
        [layout]
        probes = [
            { name = 'corner', kind = 'pressure', position = [0, 0, 0] },
            { name = 'floor', kind = 'pressure', position = [0.5, 0, 0.25] },
            { name = 'wall', kind = 'pressure', position = [0.5, 0.25, 0] },
        ]",
    )
    .unwrap();
    let row = harness.first_row();
    let at_the_bottom = 9810.0 * 0.5;
    for (reading, fraction) in row[4..].iter().zip([1.0, 0.5, 0.25]) {
        assert!((reading / (fraction * at_the_bottom) - 1.0).abs() < 1e-3, "{row:?}");
    }
}

#[test]
fn a_gauge_reads_the_depth_on_a_wall_in_a_corner_and_beside_or_over_an_obstacle() {
    // The x and z of each gauge, and the depth that it should read.
    let beside = [[0.31, 0.27, 0.5], [0.0, 0.25, 0.5], [1.0, 0.5, 0.5], [0.02, 0.03, 0.5], [0.6, 0.25, 0.5]];
    let gauges = [&beside[..], &[[0.75, 0.25, 0.3], [0.635, 0.25, 0.3]]].concat();
    let probe = |([x, z, _], name): (&[f64; 3], char)| {
        format!("{{ name = '{name}', kind = 'height', position = [{x}, 0, {z}] }},")
    };
    let harness = harness_from_toml(&format!(
        "params = {{ tank_length = 1, tank_width = 0.5, water_length = 1, water_height = 0.5 }}
        layout.obstacles = [{{ shape = 'box', position = [0.75, -0.1, 0.25], size = [0.3, 0.3, 0.3] }}]
        layout.probes = [{}]",
        gauges.iter().zip('a'..).map(probe).collect::<String>()
    ));
    let harness = harness.unwrap();
    let (_, series) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(0.3)).unwrap();
    for row in [&harness.first_row(), series.rows().last().unwrap()] {
        for (found, [.., depth]) in row[4..].iter().zip(&gauges) {
            assert!((found - depth).abs() < 0.015, "{row:?}");
        }
    }
}

#[test]
fn many_probes_each_read_their_own_place_on_every_backend() {
    let probe = |index: u32| {
        let height = 0.1 + 0.01 * f64::from(index);
        format!("{{ name = 'p{index}', kind = 'pressure', position = [0.5, {height}, 0.5] }},")
    };
    let harness = in_a_cube(&format!(
        "water = [{{ level = 0.6, velocity = [0.1, 0, -0.2] }}]
        probes = [{} {{ name = 'flow', kind = 'velocity', position = [0.5, 0.3, 0.5] }}]",
        (0..40).map(probe).collect::<String>()
    ))
    .unwrap();
    for (_, series) in runs(&harness, 0.002) {
        let read = |name: &str| series.rows()[0][1 + series_index(&harness.setup, name).unwrap()];
        for index in 0..40 {
            let expected = 9810.0 * (0.5 - 0.01 * f64::from(index));
            assert!((read(&format!("p{index}")) - expected).abs() < 40.0, "{index}");
        }
        assert!((read("flow_vx") - 0.1).abs() < 1e-3 && (read("flow_vz") + 0.2).abs() < 1e-3);
    }
}
