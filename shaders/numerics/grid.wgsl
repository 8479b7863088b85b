// A uniform grid for fixed-radius neighbour search; the GPU version of `numerics/grid.rs`. Cells are numbered with x
// fastest, then z, then y. They are one radius wide in y and z, and shorter in x.

struct Grid {
    // The number of cells along each axis.
    cells: vec3<u32>,
    cell_count: u32,
    cells_per_length: vec3<f32>,
    radius: f32,
}

// The coordinates of the cell that holds `position`. They are clamped as integers, so even NaN gives a real cell.
fn cell_coordinates(grid: Grid, position: vec3<f32>) -> vec3<u32> {
    return min(vec3<u32>(max(position * grid.cells_per_length, vec3(0.0))), grid.cells - 1u);
}

// The index of the first cell in the row (y, z).
fn row_start(grid: Grid, y: u32, z: u32) -> u32 {
    return (y * grid.cells.z + z) * grid.cells.x;
}

// The index of the cell that holds `position`.
fn cell_of(grid: Grid, position: vec3<f32>) -> u32 {
    let cell = cell_coordinates(grid, position);
    return row_start(grid, cell.y, cell.z) + cell.x;
}

// The range of cell indices in the row (y, z) that lie within the grid's radius of `centre`, as a start and an
// exclusive end. The two are equal if the row is out of reach.
fn run_near(grid: Grid, centre: vec3<f32>, y: u32, z: u32) -> vec2<u32> {
    let row_low = vec2<f32>(vec2(y, z)) * grid.radius;
    let gap = max(max(row_low - centre.yz, centre.yz - row_low - grid.radius), vec2(0.0));
    let half_chord_squared = grid.radius * grid.radius - dot(gap, gap);
    if half_chord_squared <= 0.0 {
        return vec2(0u);
    }

    let chord_ends = centre.x + sqrt(half_chord_squared) * vec2(-1.0, 1.0);
    let columns = min(vec2<u32>(max(chord_ends * grid.cells_per_length.x, vec2(0.0))), vec2(grid.cells.x - 1u));
    return row_start(grid, y, z) + columns + vec2(0u, 1u);
}
