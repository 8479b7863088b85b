// Ripples finer than the particles can carry. They only turn the normal, and only where water flows.

#include "view/liquid.wgsl"
#include "view/volume.wgsl"

const RIPPLE_COUNT = 8;
// The longest ripple's wavenumber, in radians per `grain`. Each of the others is this factor shorter than the last.
const FIRST_WAVENUMBER = 0.27;
const WAVENUMBER_FACTOR = 1.27;
// The angular frequency of a ripple of unit wavenumber, for each `time_scale`.
const RIPPLE_FREQUENCY = 5.0;
const MAX_SLOPE = 0.024;
// Ripples are at their steepest from this fraction of the top speed on.
const RIPPLING_SPEED = 0.12;

// The normal of the liquid's surface at `point`, with ripples.
fn rippled_normal(point: vec3<f32>) -> vec3<f32> {
    let normal = normal_at(point, max(1.0, 1.1 * grain() / grid.longest_voxel_side));
    var slope = vec3(0.0);
    if !IS_LOW_QUALITY {
        let speed = length(values_of(texel_at(point))) * velocity_scale();
        let steepness = MAX_SLOPE * (1.0 - liquid.honey) * saturate(speed / (RIPPLING_SPEED * liquid.top_speed));
        var wave = FIRST_WAVENUMBER * vec3(0.83, 0.3, 0.47);
        var last_crest = 0.0;
        for (var ripple = 0; ripple < RIPPLE_COUNT; ripple++) {
            // Each ripple's phase is pushed about by the one before, so that they form no lattice.
            let wavenumber = length(wave);
            let frequency = RIPPLE_FREQUENCY * sqrt(wavenumber) / liquid.time_scale;
            let phase = dot(wave, point) / grain() - frequency * liquid.time + last_crest;
            slope += steepness * cos(phase) * wave / wavenumber;
            last_crest = 1.9 * sin(phase);
            // The next one is turned by the golden angle.
            wave = WAVENUMBER_FACTOR * vec3(-0.737 * wave.x - 0.675 * wave.z, -wave.y, 0.675 * wave.x - 0.737 * wave.z);
        }
    }
    return normalize(normal - slope + normal * dot(slope, normal));
}
