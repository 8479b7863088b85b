// A liquid's particles, and how far each is spray rather than part of the liquid's body.

#include "view/corners.wgsl"
#include "view/object.wgsl"

// Between these heights above the floor, in spacings, a particle becomes airborne.
const GROUNDED_HEIGHT = 1.5;
const AIRBORNE_HEIGHT = 3.5;
// Between these local counts, a particle turns from spray into a part of the body.
const SPRAY_COUNT = 3.2;
const BODY_COUNT = 6.2;
// A film on the floor is sparse but is not spray, so its count is multiplied by this.
const FILM_COUNT_FACTOR = 3.0;

struct Particle {
    position: vec3<f32>,
    // Particles in a cell of the grid here: about 16 in the body of the liquid, and under 1 for a lone drop.
    local_count: f32,
}

@group(0) @binding(3) var<storage, read> particles: array<Particle>;

// 0 on the floor, and 1 well above it.
fn airborne_fraction(particle: Particle) -> f32 {
    return smoothstep(GROUNDED_HEIGHT, AIRBORNE_HEIGHT, (particle.position.y - view.bounds_min.y) / object.spacing);
}

// 0 for spray, rising to 1 for a particle that belongs to the body of the liquid.
fn body_fraction(particle: Particle) -> f32 {
    let count = particle.local_count * mix(FILM_COUNT_FACTOR, 1.0, airborne_fraction(particle));
    return smoothstep(SPRAY_COUNT, BODY_COUNT, count);
}
