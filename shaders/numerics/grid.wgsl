// The uniform grid of `numerics/grid.rs`.

struct Grid {
    cells: vec3<u32>,
    cell_count: u32,
    cells_per_length: vec3<f32>,
    radius: f32,
}

// The minimum is taken on integers, so that even NaN gives a cell that exists.
fn cell_coordinates(grid: Grid, position: vec3<f32>) -> vec3<u32> {
    return min(vec3<u32>(max(position * grid.cells_per_length, vec3(0.0))), grid.cells - 1u);
}

fn row_start(grid: Grid, y: u32, z: u32) -> u32 {
    return (y * grid.cells.z + z) * grid.cells.x;
}

fn cell_of(grid: Grid, position: vec3<f32>) -> u32 {
    let cell = cell_coordinates(grid, position);
    return row_start(grid, cell.y, cell.z) + cell.x;
}

// The first cell and the end of the run in row (y, z) that a sphere of the grid's radius reaches.
// They are equal if it reaches none.
fn run_near(grid: Grid, centre: vec3<f32>, y: u32, z: u32) -> vec2<u32> {
    let row_low = vec2<f32>(vec2(y, z)) * grid.radius;
    let gap = max(max(row_low - centre.yz, centre.yz - row_low - grid.radius), vec2(0.0));
    let chord_squared = grid.radius * grid.radius - dot(gap, gap);
    if chord_squared <= 0.0 {
        return vec2(0u);
    }
    let ends = centre.x + sqrt(chord_squared) * vec2(-1.0, 1.0);
    let columns = min(vec2<u32>(max(ends * grid.cells_per_length.x, vec2(0.0))), vec2(grid.cells.x - 1u));
    return row_start(grid, y, z) + columns + vec2(0u, 1u);
}
