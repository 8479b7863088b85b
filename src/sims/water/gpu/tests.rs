//! The structs and constants that Rust and WGSL each declare.

use super::buffers::{DeviceClock, SAMPLE_SLOTS, Sample};
use super::kernels::THREADS_PER_BOUNDARY_PARTICLE;
use crate::geometry::FieldGrid;
use crate::gpu::testing::{assert_layout, constant};
use crate::numerics::wendland::WEIGHT_SCALE;
use crate::sims::water::clock::{StepMaxima, TICKS_PER_SECOND};
use crate::sims::water::constants::{
    CFL_NUMBER, Constants, FORCE_STEP_FACTOR, MAX_MACH_NUMBER, REST_DENSITY, RIEMANN_LIMITER,
};
use crate::sims::water::measure::{FRONT_BINS, GAUGE_FIXED_POINT_SCALE, SENSOR_FIXED_POINT_SCALE, Sums};
use crate::sims::water::motion::{BodyForces, TankMotion};
use crate::sims::water::obstacles::MIN_CLEARANCE;
use crate::sims::water::paddle::Paddle;

#[test]
fn the_shaders_structs_have_the_same_layouts() {
    assert_layout!(
        "water/types.wgsl",
        DeviceClock { body_forces, step, ticks, phase, dt, running, first_boundary_cell }
    );
    assert_layout!(
        "water/types.wgsl",
        BodyForces { gravity, angular_velocity, hydrostatic_gradient, angular_acceleration }
    );
    assert_layout!("water/types.wgsl", TankMotion { tilt, shake, angular_frequency, phase_per_tick });
    assert_layout!("water/types.wgsl", FieldGrid { origin, cell, nodes, node_count });
    assert_layout!("water/sample.wgsl", Sample { step, ticks, sums });
    assert_layout!("water/sample.wgsl", Sums { probes, specific_energy, front_bin, max_compression });
    assert_layout!("water/tick.wgsl", StepMaxima { speed, acceleration });
    assert_layout!("water/paddle.wgsl", Paddle { origin, radius, direction, strength, velocity, angular_velocity });
    assert_layout!(
        "water/types.wgsl",
        Constants {
            grid,
            field_grid,
            motion,
            probes,
            tank_size,
            particle_count,
            gravity,
            sound_speed,
            boundary_min,
            boundary_count,
            boundary_max,
            probe_count,
            smoothing_length,
            inverse_support,
            softening,
            artificial_viscosity,
            density_diffusion,
            gradient_scale,
            wall_margin,
            front_layer_height,
            front_rank,
            steps_per_sample,
            water_depth,
            spacing,
            min_compression,
        }
    );
}

#[test]
fn the_shaders_constants_have_the_same_values() {
    for (file, name, value) in [
        ("water/tick.wgsl", "CFL_NUMBER", CFL_NUMBER),
        ("water/tick.wgsl", "FORCE_STEP_FACTOR", FORCE_STEP_FACTOR),
        ("water/tick.wgsl", "MAX_MACH_NUMBER", MAX_MACH_NUMBER),
        ("water/tick.wgsl", "TICKS_PER_SECOND", TICKS_PER_SECOND as f32),
        ("water/fields.wgsl", "REST_DENSITY", REST_DENSITY),
        ("water/force.wgsl", "RIEMANN_LIMITER", RIEMANN_LIMITER),
        ("water/density.wgsl", "MIN_CLEARANCE", MIN_CLEARANCE),
        ("water/boundary.wgsl", "THREADS_PER_BOUNDARY_PARTICLE", THREADS_PER_BOUNDARY_PARTICLE as f32),
        ("water/pass.wgsl", "WEIGHT_SCALE", WEIGHT_SCALE),
        ("water/measure.wgsl", "SENSOR_FIXED_POINT_SCALE", SENSOR_FIXED_POINT_SCALE),
        ("water/measure.wgsl", "GAUGE_FIXED_POINT_SCALE", GAUGE_FIXED_POINT_SCALE),
        ("water/types.wgsl", "FRONT_BINS", FRONT_BINS as f32),
        ("water/sample.wgsl", "SAMPLE_SLOTS", SAMPLE_SLOTS as f32),
    ] {
        assert!((constant(file, name) / f64::from(value) - 1.0).abs() < 1e-6, "{name}");
    }
}
