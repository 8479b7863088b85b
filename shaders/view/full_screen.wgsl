// The vertex stage of a draw that covers its whole target.

#include "view/corners.wgsl"

struct ScreenFragment {
    @builtin(position) pixel: vec4<f32>,
    // From (0, 0) at the target's top left to (1, 1).
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> ScreenFragment {
    let screen = screen_corner(index);
    return ScreenFragment(vec4(screen, 0.0, 1.0), 0.5 + vec2(0.5, -0.5) * screen);
}
