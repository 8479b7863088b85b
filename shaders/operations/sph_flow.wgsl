// What the sums for the forces read of each point. `Flow` in `operations/sph.rs` documents the members.

struct Flow {
    velocity: vec3<f32>,
    density: f32,
    pressure_term: f32,
    sound_speed: f32,
    balsara: f32,
}

@group(0) @binding(5) var<storage, read> flows: array<Flow>;
