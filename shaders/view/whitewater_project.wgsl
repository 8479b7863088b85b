// Adds each fleck to the pixels that it covers, unless a solid hides it. One that is seen through liquid counts as
// submerged, and fades with the depth of that.

#include "common/dispatch.wgsl"
#include "view/whitewater.wgsl"

// A typical fleck's radius in spacings, if there were one for each particle.
const RADIUS = 0.2;
// A fleck is spread over a disc whose radius in pixels lies between these.
const PIXEL_RADII = vec2(1.2, 6.0);
// A fleck shrinks away over the last of its life, for this long.
const FADING_LIFE = 0.5;
// Foam and bubbles are this many times as wide as spray.
const FOAM_WIDTH = 1.7;
// A typical fleck's radius is at most this fraction of the tank's diagonal, so that few particles do not give beads.
const MAX_RADIUS = 0.0007;
const DEPTH_SAMPLES = 5;

@group(0) @binding(7) var depths: texture_2d<f32>;
@group(0) @binding(8) var<uniform> whitewater: WhitewaterUniform;
@group(0) @binding(9) var<storage, read> flecks: array<Fleck>;
@group(0) @binding(10) var<storage, read_write> coverage: array<atomic<u32>>;

// About how much liquid lies between `position` and the eye. The samples are closer together near the position.
fn thickness_before(position: vec3<f32>) -> f32 {
    let ray = Ray(position, normalize(eye_in_object() - position));
    let span = min(span_in_grid(ray).y, 1.5 * absorption_length());
    var thickness = 0.0;
    for (var index = 0; index < DEPTH_SAMPLES; index++) {
        let fraction = (f32(index) + 0.5) / f32(DEPTH_SAMPLES);
        let level = level_at(point_on(ray, span * fraction * fraction));
        thickness += smoothstep(SURFACE_LEVEL, 0.9, level) * 2.0 * fraction * span / f32(DEPTH_SAMPLES);
    }
    return thickness;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let index = item_index(thread);
    if index >= whitewater.capacity || flecks[index].life <= 0.0 {
        return;
    }
    let fleck = flecks[index];
    let clip = to_clip(to_view(fleck.position));
    if clip.z <= 0.0 || any(abs(clip.xy) >= vec2(clip.w)) {
        return;
    }
    let uv = 0.5 + vec2(0.5, -0.5) * clip.xy / clip.w;
    if clip.z / clip.w > textureLoad(depths, vec2<u32>(uv * view.pixels), 0).r {
        return;
    }

    let thickness = thickness_before(fleck.position);
    let is_submerged = thickness > 0.6 * grain();
    let strength = saturate(fleck.life / FADING_LIFE) * exp(-2.2 * thickness / absorption_length());

    let size = vec2<f32>(whitewater.coverage_size);
    let width = fleck.size * mix(1.0, FOAM_WIDTH, smoothstep(SPRAY_LEVEL, SURFACE_LEVEL, level_at(fleck.position)));
    let typical_radius = RADIUS * liquid.spacing * inverseSqrt(whitewater.flecks_per_particle);
    let world_radius = width * min(typical_radius, MAX_RADIUS * length(bounds_size()));
    let true_radius = world_radius / pixel_size(clip.w) * size.y / view.pixels.y;
    let radius = clamp(1.5 * true_radius + 0.6, PIXEL_RADII.x, PIXEL_RADII.y);
    let area = true_radius * true_radius / (radius * radius);
    // The profile 1 - r² has half the area of its disc.
    let peak = FULL_COVERAGE * strength * 2.0 * min(area, 1.0);

    let centre = uv * size - 0.5;
    let first = vec2<u32>(max(ceil(centre - radius), vec2(0.0)));
    let last = vec2<u32>(clamp(floor(centre + radius), vec2(0.0), size - 1.0));
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            let offset = (vec2<f32>(vec2(x, y)) - centre) / radius;
            let amount = u32(peak * saturate(1.0 - dot(offset, offset)) + 0.5);
            if amount > 0u {
                atomicAdd(&coverage[2u * (x + whitewater.coverage_size.x * y) + u32(is_submerged)], amount);
            }
        }
    }
}
