//! The water's force and torque on named obstacles, against hydrostatics.

use super::support::{in_a_cube, runs};
use crate::sims::water::validate::support::mean_from;

/// The weight of a cubic metre of water, in newtons.
const UNIT_WEIGHT: f64 = 9810.0;

#[test]
fn a_dam_bears_the_hydrostatic_force_at_a_third_of_the_depth_and_a_dry_obstacle_bears_none() {
    let harness = in_a_cube(
        "water = [{ level = 0.6, from = [0.1, 0.1, 0.5] }]
        obstacles = [
            { name = 'dry', shape = 'box', position = [0.8, 0, 0.5], size = 0.2 },
            { name = 'dam', shape = 'box', position = [0.4, 0, 0.5], size = [0.2, 0.9, 1] },
        ]",
    )
    .unwrap();
    let force = UNIT_WEIGHT * 0.6 * 0.6 / 2.0;
    // The torque is about the dam's centre, which is 0.25 m above the centre of pressure.
    let torque = 0.25 * force;
    for (_, series) in runs(&harness, 0.4) {
        let mean = |name: &str| mean_from(&harness.setup, &series, name, 0.1).unwrap();
        assert!((mean("dam_fx") / force - 1.0).abs() < 0.05, "{}", mean("dam_fx"));
        assert!((mean("dam_tz") / torque - 1.0).abs() < 0.05, "{}", mean("dam_tz"));
        assert!(mean("dam_fy").abs() < 0.01 * force, "{}", mean("dam_fy"));
        assert!(mean("dam_fz").abs() < 0.01 * force && mean("dam_ty").abs() < 0.01 * torque);
        assert_eq!([mean("dry_fx"), mean("dry_fy"), mean("dry_tz")], [0.0; 3]);
    }
}

#[test]
fn an_obstacle_on_the_floor_is_not_lifted_and_bears_the_water_over_it() {
    let harness = in_a_cube(
        "water = [{ level = 0.6 }]
        obstacles = [
            { name = 'pile', shape = 'cylinder', position = [0.25, 0, 0.27], size = [0.23, 0.9, 0.23] },
            { name = 'block', shape = 'box', position = [0.7, 0, 0.7], size = [0.3, 0.2, 0.3] },
        ]",
    )
    .unwrap();
    let over_block = UNIT_WEIGHT * 0.3 * 0.3 * 0.4;
    for (_, series) in runs(&harness, 0.4) {
        let mean = |name: &str| mean_from(&harness.setup, &series, name, 0.1).unwrap();
        assert!(mean("pile_fy").abs() < 0.03 * over_block, "{}", mean("pile_fy"));
        assert!((mean("block_fy") / -over_block - 1.0).abs() < 0.08, "{}", mean("block_fy"));
    }
}

#[test]
fn two_obstacles_that_touch_share_the_load() {
    let harness = in_a_cube(
        "water = [{ level = 0.5, from = [0.1, 0.1, 0.5] }]
        obstacles = [
            { name = 'narrow', shape = 'box', position = [0.4, 0, 0.15], size = [0.2, 0.8, 0.3] },
            { name = 'wide', shape = 'box', position = [0.4, 0, 0.65], size = [0.2, 0.8, 0.7] },
        ]",
    )
    .unwrap();
    let per_metre = UNIT_WEIGHT * 0.5 * 0.5 / 2.0;
    for (_, series) in runs(&harness, 0.4) {
        for (name, width) in [("narrow_fx", 0.3), ("wide_fx", 0.7)] {
            let force = mean_from(&harness.setup, &series, name, 0.1).unwrap();
            assert!((force / (width * per_metre) - 1.0).abs() < 0.06, "{name}: {force}");
        }
    }
}
