// The gravity of a group of masses from afar, to the order of the quadrupole.

// The acceleration, and in `w` the potential. `offset` leads to the group's centre of mass, and `inverse_distance` may
// be softened. The second moments about that centre are xx, yy and zz, and then xy, yz and zx.
fn multipole_gravity(
    offset: vec3<f32>,
    inverse_distance: f32,
    mass: f32,
    diagonal: vec3<f32>,
    off_diagonal: vec3<f32>,
) -> vec4<f32> {
    let inverse_square = inverse_distance * inverse_distance;
    let moments_times_offset = diagonal * offset + off_diagonal * offset.yzx + off_diagonal.zxy * offset.zxy;
    let projected = dot(moments_times_offset, offset) * inverse_square;
    let trace = diagonal.x + diagonal.y + diagonal.z;
    let radial = mass + (7.5 * projected - 1.5 * trace) * inverse_square;
    let effective_mass = mass + (1.5 * projected - 0.5 * trace) * inverse_square;
    let direction = radial * offset - 3.0 * inverse_square * moments_times_offset;
    return inverse_distance * vec4(inverse_square * direction, -effective_mass);
}
