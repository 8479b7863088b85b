// The ellipsoid that a particle is drawn as (Yu and Turk 2013).
//
// Its centre moves towards the mean of its neighbours, which smooths the surface. Its axes follow their covariance, so
// that it lies flat in a sheet and long in a jet. The tank's walls mirror the neighbours, as they are no free surface.

#include "view/liquid_cells.wgsl"

// In spacings: the radius of a particle whose neighbours lie evenly round it.
const ROUND_RADIUS = 2.0;
// The low quality draws every particle round. This radius is the largest that still shows a sheet of one layer.
const LOW_QUALITY_RADIUS = 1.9;
// In voxels: no axis is shorter, so that no sheet falls between voxels.
const MIN_RADIUS = 1.35;
// How far the centre moves towards the neighbours' mean.
const SMOOTHING = 0.85;
// Added to the covariance, in cells squared, so that a particle with few neighbours stays round.
const PRIOR_VARIANCE = 0.012;
// A particle is deep inside, and round, if each cell round it has this many particles of the 15.6 that fill it.
const FULL_CELL_COUNT = 8u;
// A lone drop of honey has this fraction of the round radius, and so stays in sight. One of water is left to the spray.
const LONE_HONEY_RADIUS = 0.62;

@group(0) @binding(8) var<storage, read> cell_counts: array<u32>;
@group(0) @binding(9) var<storage, read> cell_lists: array<u32>;

// The points `centre + offset` with `dot(offset, inverse(spread) * offset) < 1`.
struct Ellipsoid {
    centre: vec3<f32>,
    spread: mat3x3<f32>,
}

// Sums over a particle's neighbours, whose offsets from it are in cells.
struct Moments {
    weight: f32,
    offset: vec3<f32>,
    // The squares of the offset's components, and the products yz, zx and xy.
    squares: vec3<f32>,
    products: vec3<f32>,
}

fn diagonal(value: f32) -> mat3x3<f32> {
    return mat3x3(value, 0.0, 0.0, 0.0, value, 0.0, 0.0, 0.0, value);
}

fn trace(matrix: mat3x3<f32>) -> f32 {
    return matrix[0].x + matrix[1].y + matrix[2].z;
}

// The cell with this index among the 27 round `own`.
fn cell_around(own: vec3<i32>, index: u32) -> vec3<i32> {
    return own + vec3<i32>(place_of(index, vec3(3u))) - 1;
}

fn is_deep_inside(own: vec3<i32>) -> bool {
    // The last cell along an axis is cut short by the wall, so the one before stands in for it.
    let last_whole = max(vec3<i32>(liquid.cells) - 2, vec3(0));
    var least = FULL_CELL_COUNT;
    for (var index = 0u; index < 27u; index++) {
        let cell = vec3<u32>(clamp(cell_around(own, index), vec3(0), last_whole));
        least = min(least, cell_counts[flat_index(cell, liquid.cells)]);
    }
    return least == FULL_CELL_COUNT;
}

// Adds the neighbours of a particle's image at `position` in cells. `flips` is -1 on the axes that mirror the image.
fn add_neighbours(sums: ptr<function, Moments>, position: vec3<f32>, flips: vec3<f32>) {
    let first = vec3<u32>(max(position - 1.0, vec3(0.0)));
    let size = min(vec3<u32>(position + 1.0) + 1u, liquid.cells) - first;
    for (var index = 0u; index < min(size.x * size.y * size.z, 27u); index++) {
        let place = first + place_of(index, size);
        let cell = flat_index(place, liquid.cells);
        let corner = vec3<f32>(place) - position;
        let gap = max(max(corner, -1.0 - corner), vec3(0.0));
        let count = select(0u, min(cell_counts[cell], CELL_CAPACITY), dot(gap, gap) < 1.0);
        for (var rank = 0u; rank < count; rank++) {
            let offset = flips * (corner + unpacked_position(cell_lists[CELL_CAPACITY * cell + rank]));
            let squared = dot(offset, offset);
            let weight = max(1.0 - squared * sqrt(squared), 0.0);
            (*sums).weight += weight;
            (*sums).offset += weight * offset;
            (*sums).squares += weight * offset * offset;
            (*sums).products += weight * offset.yzx * offset.zxy;
        }
    }
}

fn neighbour_moments(position: vec3<f32>) -> Moments {
    let far_walls = grid_extent() / (NEIGHBOUR_RADIUS * liquid.spacing);
    let nearest_walls = select(vec3(0.0), far_walls, position > 0.5 * far_walls);
    var sums = Moments(0.0, vec3(0.0), vec3(0.0), vec3(0.0));
    for (var image = 0u; image < 8u; image++) {
        let is_mirrored = (vec3(image) & vec3(1u, 2u, 4u)) != vec3(0u);
        let to_walls = select(vec3(0.0), nearest_walls - position, is_mirrored);
        if dot(to_walls, to_walls) < 0.8 {
            add_neighbours(&sums, position + 2.0 * to_walls, select(vec3(1.0), vec3(-1.0), is_mirrored));
        }
    }
    return sums;
}

fn shape_of(position: vec3<f32>) -> Ellipsoid {
    let round_radius = select(ROUND_RADIUS, LOW_QUALITY_RADIUS, IS_LOW_QUALITY) * grain();
    let place = in_cells(position);
    // Where there is no search, no particle is in a cell.
    if IS_LOW_QUALITY || any(vec3<u32>(place) >= liquid.cells) || is_deep_inside(vec3<i32>(place)) {
        return Ellipsoid(position, diagonal(round_radius * round_radius));
    }

    let sums = neighbour_moments(place);
    let weight = max(sums.weight, 1.0);
    let mean = sums.offset / weight;
    let squares = sums.squares / weight - mean * mean + PRIOR_VARIANCE;
    let products = sums.products / weight - mean.yzx * mean.zxy;
    let covariance = mat3x3(
        vec3(squares.x, products.z, products.y),
        vec3(products.z, squares.y, products.x),
        vec3(products.y, products.x, squares.z),
    );

    // The axes are in proportion to the covariance's eigenvalues, so the spread is in proportion to its square.
    let radius = round_radius * mix(1.0, mix(LONE_HONEY_RADIUS, 1.0, smoothstep(1.0, 6.0, weight)), liquid.honey);
    let min_radius = MIN_RADIUS * grid.longest_voxel_side;
    let shape = covariance * covariance;
    let scale = 3.0 * max(radius * radius - min_radius * min_radius, 0.0) / trace(shape);
    let centre = position + SMOOTHING * NEIGHBOUR_RADIUS * liquid.spacing * mean;
    return Ellipsoid(centre, scale * shape + diagonal(min_radius * min_radius));
}
