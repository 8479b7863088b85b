// The matrices, with a thread for each block of four by four on or below the diagonal.

#include "nuclei/basis.wgsl"

const BLOCKS = 10u;
// The potential beyond the grid.
const WALL: real = 100.0;

@group(0) @binding(5) var<storage, read> fields: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> matrices: array<vec4<real>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let matrix = share.first * MATRICES + item_index(thread) / BLOCKS;
    let nucleus = matrix / MATRICES;
    if !takes_part(nucleus) {
        return;
    }
    let channel = matrix % CHANNELS;
    let block = item_index(thread) % BLOCKS;
    // The rows of the triangle start at blocks 0, 1, 3 and 6.
    let down = u32(block >= 1u) + u32(block >= 3u) + u32(block >= 6u);
    let across = block - down * (down + 1u) / 2u;

    var sum = mat4x4<real>();
    for (var point = 0u; point < POINTS; point++) {
        let radius = radius_of(point);
        let field = fields[matrix / CHANNELS * POINTS + point];
        let potential = field.x * barrier_at(channel, radius) + field.y - WALL + kappa_of(channel) * field.w / radius;
        let weights = mat2x2(potential, field.z, field.z, field.x) * (radius * radius * SPACING);
        let weighted = functions_at(nucleus, channel, point, down) * weights;
        sum += weighted * transpose(functions_at(nucleus, channel, point, across));
    }

    var mirrored = transpose(sum);
    for (var line = 0u; line < 4u; line++) {
        let on_diagonal = (vec4(0u, 1u, 2u, 3u) == vec4(line)) & vec4(down == across);
        let wall = select(vec4<real>(), vec4(WALL), on_diagonal);
        matrices[(matrix * SIDE + 4u * down + line) * QUARTETS + across] = mirrored[line] + wall;
        matrices[(matrix * SIDE + 4u * across + line) * QUARTETS + down] = sum[line] + wall;
    }
}
