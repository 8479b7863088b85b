// The walls of the tank that the camera looks in through.

#include "view/tank_pane.wgsl"

const SIDE = NEAR_SIDE;

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    return 0.6 * glass(in);
}
