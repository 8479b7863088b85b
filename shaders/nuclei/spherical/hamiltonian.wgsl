// The Hamiltonian matrices, with a thread for each block of four by four on or below the diagonal.

#include "nuclei/spherical/basis.wgsl"

const BLOCKS_PER_MATRIX = 10u;
// The potential beyond the grid. It is subtracted on the grid, and added to the diagonal.
const WALL_POTENTIAL: real = 100.0;

@group(0) @binding(5) var<storage, read> fields: array<vec4<real>>;
@group(0) @binding(6) var<storage, read_write> matrices: array<vec4<real>>;

@compute @workgroup_size(GROUP_SIZE)
fn main(thread: Thread) {
    let matrix = range.first * MATRICES_PER_NUCLEUS + item_index(thread) / BLOCKS_PER_MATRIX;
    let nucleus = matrix / MATRICES_PER_NUCLEUS;
    if !is_active(nucleus) {
        return;
    }
    let channel = matrix % CHANNEL_COUNT;
    let block = item_index(thread) % BLOCKS_PER_MATRIX;
    // The rows of the triangle start at blocks 0, 1, 3 and 6.
    let block_row = u32(block >= 1u) + u32(block >= 3u) + u32(block >= 6u);
    let block_column = block - block_row * (block_row + 1u) / 2u;

    var sum = mat4x4<real>();
    for (var point = 0u; point < GRID_POINTS; point++) {
        let radius = radius_of(point);
        let field = fields[matrix / CHANNEL_COUNT * GRID_POINTS + point];
        let spin_orbit = kappa_of(channel) * field.w / radius;
        let potential = field.x * centrifugal_at(channel, radius) + field.y - WALL_POTENTIAL + spin_orbit;
        let weights = mat2x2(potential, field.z, field.z, field.x) * (radius * radius * GRID_SPACING);
        let weighted = functions_at(nucleus, channel, point, block_row) * weights;
        sum += weighted * transpose(functions_at(nucleus, channel, point, block_column));
    }

    var mirrored = transpose(sum);
    for (var line = 0u; line < 4u; line++) {
        let on_diagonal = (vec4(0u, 1u, 2u, 3u) == vec4(line)) & vec4(block_row == block_column);
        let wall = select(vec4<real>(), vec4(WALL_POTENTIAL), on_diagonal);
        let row = matrix * BASIS_SIZE + line;
        matrices[(row + 4u * block_row) * VECTORS_PER_ROW + block_column] = mirrored[line] + wall;
        matrices[(row + 4u * block_column) * VECTORS_PER_ROW + block_row] = sum[line] + wall;
    }
}
