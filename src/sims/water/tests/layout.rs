//! A layout's blocks of water: their mistakes, their rounding, and what must not matter to them.

use std::path::Path;

use super::support::{harness_from_toml, warnings};
use crate::model::{Goal, Scene, Setup};
use crate::select::Backend;
use crate::sims::water::validate::support::harness_of;
use crate::sims::water::{Water, state};
use crate::validation::Validation;

#[test]
fn a_layout_places_its_blocks_once_and_names_its_mistakes() {
    let overlapping = "params = { tank_length = 1, tank_width = 1 }
        layout.water = [{ min = [0, 0, 0], max = [1, 0.5, 1] }, { min = [0, 0, 0], max = [0.5, 1, 1] }]";
    let harness = harness_from_toml(overlapping).unwrap();
    let volume = harness.setup.description().size as f64 * harness.setup.lattice.spacing.powi(3);
    assert!((volume - 0.75).abs() < 0.04, "{volume}");
    for (text, cause) in [
        ("water = [{ min = [1, 0, 0], max = [0.5, 1, 1] }]", "water block 1 needs"),
        ("water = [{ min = [0, 0, 0], max = [nan, 1, 1] }]", "water block 1 needs"),
        ("obstacles = [{ position = [1, 0, 0], size = 1 }]", "obstacle 1 needs either a shape or a file"),
        ("obstacles = [{ shape = 'nkot', position = [1, 0, 0], size = 1 }]", "Did you mean \"knot\""),
        ("obstacles = [{ file = 'gone.obj', position = [1, 0, 0], size = 1 }]", "gone.obj: file not found"),
        ("obstacles = [{ shape = 'box', position = [0, -1, 0], size = 9 }]", "no room for water"),
        ("probes = [{ name = '=1+1', kind = 'height', position = [1, 0, 0] }]", "the probe name"),
        ("probs = []", "unknown field `probs`"),
    ] {
        let error = format!("{:#}", harness_from_toml(&format!("[layout]\n{text}")).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn rounding_is_reported_and_a_layer_too_thin_is_refused_with_a_size_that_holds_it() {
    let scene = |size: &str, format: u32, depth: f64| {
        let text = format!(
            "format = {format}
            simulation = 'water'
            size = {size}
            params = {{ tank_length = 4, tank_width = 1 }}
            layout.water = [{{ min = [0, 0, 0], max = [1, 1, 1] }}, {{ min = [1, 0, 0], max = [4, {depth}, 1] }}]"
        );
        harness_of(&Scene::from_toml(&text, Path::new("a.toml"), &[&Water]).unwrap())
    };
    let error = scene("3000", 2, 0.02).err().unwrap().root_cause().to_string();
    assert!(error.contains("the height of water block 2 is 0.0714 m rather than 0.02"), "{error}");
    let advised = error.split("a size of ").nth(1).unwrap().split(' ').next().unwrap();
    let harness = scene(advised, 2, 0.02).unwrap();
    assert!(
        (harness.setup.description().size as f64 * harness.setup.lattice.spacing.powi(3) / 1.06 - 1.0).abs() < 0.01
    );

    assert!(warnings(&scene("3000", 1, 0.02).unwrap()).contains("rather than 0.02"));
    assert!(warnings(&scene("3000", 2, 0.3).unwrap()).contains("rather than 0.3"));
    let lifted = harness_from_toml("layout.water = [{ min = [0, 0.01, 0], max = [0.5, 1.01, 0.5] }]").unwrap();
    assert!(warnings(&lifted).contains("a gap beside the water along its height is 0 m"), "{}", warnings(&lifted));
}

#[test]
fn a_dam_breaks_alike_from_either_end_and_from_blocks_in_any_order() {
    let kinetic_energy = |blocks: &[[f64; 2]]| {
        let blocks = blocks.iter().map(|[from, to]| format!("{{ min = [{from}, 0, 0], max = [{to}, 0.5, 0.5] }}"));
        let text = format!(
            "params = {{ tank_length = 2, tank_width = 0.5, jitter = 0 }}\nlayout.water = [{}]",
            Vec::from_iter(blocks).join(", ")
        );
        let (end, _) =
            harness_from_toml(&text).unwrap().run(&Validation::CPU, Backend::Parallel, Goal::time(0.2)).unwrap();
        state::particles(&end).iter().map(|particle| f64::from(particle.velocity.length_squared())).sum::<f64>()
    };
    let whole = kinetic_energy(&[[0.0, 0.5]]);
    assert!(whole > 100.0, "{whole}");
    for blocks in [&[[1.5, 2.0]][..], &[[0.2, 0.5], [0.0, 0.2]]] {
        let other = kinetic_energy(blocks);
        assert!((other / whole - 1.0).abs() < 0.01, "{blocks:?}: {other} for {whole}");
    }
}
