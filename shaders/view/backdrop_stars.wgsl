// A starry sky with a faint galaxy. Each cell of a grid on the faces of a cube round the eye holds one star.

#include "view/common.wgsl"
#include "view/full_screen.wgsl"
#include "view/random.wgsl"

const CELLS_PER_FACE = 150.0;
// As a fraction of the view's height.
const STAR_RADIUS = 0.0009;
const BRIGHTEST_STAR = 1.3;
const SPACE_COLOUR = vec3(0.0012, 0.0017, 0.0036);
const GALAXY_COLOUR = vec3(0.0045, 0.0048, 0.009);
const GALAXY_POLE = vec3(0.52, 0.36, -0.77);

@fragment
fn fragment(in: ScreenFragment) -> @location(0) vec4<f32> {
    let direction = normalize(direction_in_world(ray_through(in.pixel.xy)));
    let lengths = abs(direction);
    let longest = max_element(lengths);
    let face = select(select(direction.zxy, direction.yzx, lengths.y == longest), direction, lengths.x == longest);
    let on_face = 0.5 * CELLS_PER_FACE * (face.yz / longest + 1.0);
    let cell = vec2<u32>(on_face);
    let seed = hash(cell.x + 1024u * cell.y + u32(face.x > 0.0) * 512u);
    let random = random3(seed);

    let from_galaxy = dot(direction, GALAXY_POLE);
    let galaxy = exp(-22.0 * from_galaxy * from_galaxy);
    let cell_in_pixels = 2.0 * longest / (CELLS_PER_FACE * pixel_size(1.0));
    let wanted_radius = STAR_RADIUS * view.pixels.y;
    let radius = max(wanted_radius, 0.8);
    let offset = (fract(on_face) - 0.2 - 0.6 * random.xy) * cell_in_pixels / radius;

    // Most stars are faint, and there are more in the galaxy.
    let brightness = BRIGHTEST_STAR * (0.9 * pow(random.z, 70.0) + (0.03 + 0.08 * galaxy) * pow(random.z, 7.0));
    let tint = mix(vec3(1.0, 0.8, 0.6), vec3(0.7, 0.82, 1.0), f32(seed & 255u) / 255.0);
    let star = brightness * exp(-dot(offset, offset)) * wanted_radius * wanted_radius / (radius * radius);
    return vec4(SPACE_COLOUR + galaxy * GALAXY_COLOUR + star * tint, 1.0);
}
