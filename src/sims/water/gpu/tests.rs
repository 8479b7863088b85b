//! The structs and constants that Rust and WGSL each declare.

use super::array_layout::ArrayLayout;
use super::body_buffers::FIRST_MOVING_PAIR;
use super::device_clock::DeviceClock;
use super::kernel_builder::TEAM_SIZE;
use super::samples::SAMPLE_SLOTS;
use crate::geometry::FieldGrid;
use crate::gpu::GROUP_SIZE;
use crate::gpu::testing::{assert_layout, constant};
use crate::sims::water::anchors::{MAX_LIST_STEPS, MAX_LIST_TRAVEL, MAX_OUTSIDE, STEPS_BETWEEN_CHANCES};
use crate::sims::water::bodies::{
    Bodies, BodyKind, BodySpec, BodyState, CONTACT_CONSTANTS, DYNAMICS_CONSTANTS, Keyframe, MAX_MOVING_BODIES,
    PARTICLES_PER_GROUP, PrescribedMotion, StoppedMomentum,
};
use crate::sims::water::clock::{StepMaxima, TICKS_PER_SECOND};
use crate::sims::water::constants::{
    CFL_NUMBER, Constants, FORCE_STEP_FACTOR, MAX_MACH_NUMBER, MAX_TOOL_MACH_NUMBER, RIEMANN_LIMITER,
    SLIDING_MACH_NUMBER,
};
use crate::sims::water::inlets::{CLEAR_LAYERS, InletBuffer, LAYERS, PIPE_END_LAYERS};
use crate::sims::water::layout::MAX_OPENINGS;
use crate::sims::water::measure::{FRONT_BINS, GAUGE_FIXED_POINT_SCALE, SENSOR_FIXED_POINT_SCALE};
use crate::sims::water::motion::{BodyForces, TankMotion};
use crate::sims::water::obstacles::SkinVertex;
use crate::sims::water::outlets::OutletBox;
use crate::sims::water::particle::NOWHERE;
use crate::sims::water::tools::{GRIP_SECONDS, Touch};
use crate::sims::water::waves::WaveMaker;

// A workgroup's teams serve one group of boundary particles, and its threads one row of pairs.
const _: () =
    assert!(PARTICLES_PER_GROUP * TEAM_SIZE == GROUP_SIZE && FIRST_MOVING_PAIR + MAX_MOVING_BODIES <= GROUP_SIZE);

#[test]
fn the_shaders_structs_have_the_same_layouts() {
    assert_layout!(
        "water/types.wgsl",
        DeviceClock {
            body_forces,
            step,
            ticks,
            phase,
            dt,
            running,
            is_anchoring,
            list_travel,
            list_steps,
            wave_phase,
            piston_anchor,
            listed_piston,
            piston_x,
            piston_velocity,
            particle_count,
            step_ticks,
            end_time
        }
    );
    assert_layout!(
        "water/types.wgsl",
        ArrayLayout { first_boundary_cell, first_boundary_member, scan_blocks, list_columns, list_rows }
    );
    assert_layout!(
        "water/types.wgsl",
        BodyForces { gravity, angular_velocity, hydrostatic_gradient, angular_acceleration }
    );
    assert_layout!("water/types.wgsl", TankMotion { tilt, shake, angular_frequency, phase_per_tick });
    assert_layout!("water/types.wgsl", FieldGrid { origin, cell, nodes, node_count });
    assert_layout!(
        "water/types.wgsl",
        WaveMaker {
            rest,
            amplitude,
            angular_frequency,
            phase_per_tick,
            ramp_seconds,
            beach_start,
            beach_damping,
            padding
        }
    );
    assert_layout!(
        "water/types.wgsl",
        InletBuffer { layer_step, layers_per_second, low, sites, high, first_site, layers_per_metre, first_particle }
    );
    assert_layout!("water/types.wgsl", OutletBox { low, level, high, spill_height, normal, end, velocity });
    assert_layout!(
        "water/types.wgsl",
        Constants {
            grid,
            field_grid,
            motion,
            waves,
            inlets,
            outlets,
            tank_size,
            capacity,
            gravity,
            sound_speed,
            boundary_count,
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
            rest_density,
            viscosity,
            is_no_slip,
            max_step,
            min_wall_pressure,
            budget,
            first_released_id,
            inlet_sites,
            outlet_count,
            body_count,
            first_moving,
            first_inlet,
            has_owners,
            step_fraction,
            fall_height,
            given_speed,
            weight_scale
        }
    );
    assert_layout!("water/tick.wgsl", StepMaxima { speed, acceleration });
    assert_layout!("water/touch.wgsl", Touch { origin, radius, direction, strength, velocity, angular_velocity });
    assert_layout!("water/body_types.wgsl", PrescribedMotion { amplitude, axis, period, pivot, phase_per_tick });
    assert_layout!(
        "water/body_types.wgsl",
        BodySpec {
            field_grid,
            motion,
            inertia,
            start_centre,
            radius,
            free_translation,
            mass,
            free_rotation,
            volume,
            kind,
            first_group,
            end_group,
            first_distance,
            first_contact_point,
            contact_point_count,
            first_keyframe,
            keyframe_count
        }
    );
    assert_layout!(
        "water/body_types.wgsl",
        BodyState {
            orientation,
            centre,
            phase,
            velocity,
            progress,
            angular_velocity,
            released_layers,
            angular_momentum,
            new_layers,
            force,
            grip_seconds,
            torque,
            mean_force,
            grip_target,
            grip_velocity
        }
    );
    assert_layout!("water/bodies.wgsl", Keyframe { value, time });
    assert_layout!("water/skin.wgsl", SkinVertex { particles, weights });
}

#[test]
fn the_shaders_constants_have_the_same_values() {
    let of_contacts = CONTACT_CONSTANTS.map(|(name, value)| ("water/contacts.wgsl", name, value));
    let of_dynamics = DYNAMICS_CONSTANTS.map(|(name, value)| ("water/bodies.wgsl", name, value));
    let others = [
        ("water/tick.wgsl", "CFL_NUMBER", CFL_NUMBER),
        ("water/tick.wgsl", "FORCE_STEP_FACTOR", FORCE_STEP_FACTOR),
        ("water/tick.wgsl", "MAX_MACH_NUMBER", MAX_MACH_NUMBER),
        ("water/tick.wgsl", "TICKS_PER_SECOND", TICKS_PER_SECOND as f32),
        ("water/tick.wgsl", "STEPS_BETWEEN_CHANCES", STEPS_BETWEEN_CHANCES as f32),
        ("water/tick.wgsl", "MAX_LIST_TRAVEL", MAX_LIST_TRAVEL),
        ("water/tick.wgsl", "MAX_LIST_STEPS", MAX_LIST_STEPS as f32),
        ("water/force.wgsl", "TEAM_SIZE", TEAM_SIZE as f32),
        ("water/sorting.wgsl", "MAX_OUTSIDE", MAX_OUTSIDE),
        ("water/force.wgsl", "RIEMANN_LIMITER", RIEMANN_LIMITER),
        ("water/force.wgsl", "SLIDING_MACH_NUMBER", SLIDING_MACH_NUMBER),
        ("water/confine.wgsl", "CLEAR_LAYERS", CLEAR_LAYERS),
        ("water/confine.wgsl", "PIPE_END_LAYERS", PIPE_END_LAYERS),
        ("water/confine.wgsl", "MIN_CLEARANCE", Bodies::MIN_CLEARANCE),
        ("water/measure.wgsl", "SENSOR_FIXED_POINT_SCALE", SENSOR_FIXED_POINT_SCALE),
        ("water/measure.wgsl", "GAUGE_FIXED_POINT_SCALE", GAUGE_FIXED_POINT_SCALE),
        ("water/types.wgsl", "FRONT_BINS", FRONT_BINS as f32),
        ("water/types.wgsl", "MAX_OPENINGS", MAX_OPENINGS as f32),
        ("water/types.wgsl", "LAYERS", LAYERS as f32),
        ("water/types.wgsl", "NOWHERE", NOWHERE.x),
        ("water/sample.wgsl", "SAMPLE_SLOTS", SAMPLE_SLOTS as f32),
        ("water/body_types.wgsl", "FREE", BodyKind::Free as u8 as f32),
        ("water/body_types.wgsl", "PRESCRIBED", BodyKind::Prescribed as u8 as f32),
        ("water/body_types.wgsl", "INLET", BodyKind::Inlet as u8 as f32),
        ("water/body_types.wgsl", "MOMENTUM_SCALE", StoppedMomentum::SCALE),
        ("water/loads.wgsl", "FIRST_MOVING_PAIR", FIRST_MOVING_PAIR as f32),
        ("water/contacts.wgsl", "CFL_NUMBER", CFL_NUMBER),
        ("water/bodies.wgsl", "MAX_TOOL_MACH_NUMBER", MAX_TOOL_MACH_NUMBER),
        ("water/grip.wgsl", "GRIP_SECONDS", GRIP_SECONDS),
    ];
    for (file, name, value) in others.into_iter().chain(of_contacts).chain(of_dynamics) {
        assert!((constant(file, name) / f64::from(value) - 1.0).abs() < 1e-6, "{name}");
    }
}
