// What every stage of an iteration binds first, and the records that `sims/nuclei/axial/` documents.

#include "nuclei/types.wgsl"

// The slots that a dispatch works on. It has as many workgroups as they need.
struct SlotRange {
    first: u32,
    // Whether a slot with no solve left repeats its last iteration, to no effect.
    repeats_when_solved: u32,
}

struct Sizes {
    solves: u32,
    slots: u32,
    heights: u32,
    radii: u32,
    axial_functions: u32,
    blocks: u32,
    pairs: u32,
    levels: u32,
    entries: u32,
    scratch: u32,
    first_axial: u32,
    first_radial: u32,
    first_wave: u32,
    first_pair: u32,
    first_state: u32,
    first_entry: u32,
}

struct PairingForce {
    strength: real,
    continuum: real,
}

struct Problem {
    counts: array<real, SPECIES_COUNT>,
    pairing_forces: array<PairingForce, SPECIES_COUNT>,
    kinetic_coefficient: real,
    oscillator_length: real,
    start_radius: real,
    start_deformation: real,
    is_constrained: real,
    stretches_basis: real,
}

struct AxialOutcome {
    base: Outcome,
    gaps: array<real, SPECIES_COUNT>,
    deformation: real,
    quadrupole_moment: real,
}

// The first stage of an iteration sets these for the others.
struct Slot {
    solve: real,
    is_active: real,
    along: real,
    across: real,
}

// The matrix of one Omega and parity. Its offsets are within the data of one species.
struct Block {
    side: u32,
    first_level: u32,
    first_entry: u32,
    first_scratch: u32,
}

@group(0) @binding(0) var<uniform> range: SlotRange;
@group(0) @binding(1) var<uniform> model: Model;
@group(0) @binding(2) var<uniform> sizes: Sizes;
@group(0) @binding(3) var<storage, read> problems: array<Problem>;
@group(0) @binding(4) var<storage, read_write> outcomes: array<AxialOutcome>;
@group(0) @binding(5) var<storage, read_write> slots: array<Slot>;

fn solve_in(slot: u32) -> u32 {
    return u32(slots[slot].solve);
}

// Whether this iteration works on the slot.
fn is_active(slot: u32) -> bool {
    return slots[slot].is_active != 0.0;
}

fn is_running(solve: u32) -> bool {
    return outcomes[solve].base.status == RUNNING;
}

// The oscillator's lengths along the axis and across it.
fn lengths_in(slot: u32) -> vec2<real> {
    return vec2(slots[slot].along, slots[slot].across);
}

// The volume of the grid's unit.
fn unit_volume(lengths: vec2<real>) -> real {
    return lengths.x * lengths.y * lengths.y;
}

fn ring_count() -> u32 {
    return sizes.heights * sizes.radii;
}

// A slot has a site for each species and ring, and then one for the constraint's multiplier.
fn site_count() -> u32 {
    return SPECIES_COUNT * ring_count() + 1u;
}

fn site_index(slot: u32, species: u32, ring: u32) -> u32 {
    return slot * site_count() + species * ring_count() + ring;
}

fn multiplier_index(slot: u32) -> u32 {
    return (slot + 1u) * site_count() - 1u;
}

// A block, from its record in the buffer of indices.
fn block_of(record: vec4<u32>) -> Block {
    return Block(record.x, record.y, record.z, record.w);
}
