// Each point that is not part of a body, as a soft puff of gas. It glows, and hides a little of what is behind it.

#include "view/corners.wgsl"
#include "view/matter_points.wgsl"

// In distances to the point's neighbours.
const PUFF_RADIUS = 2.0;
// A thinner point is drawn at this size.
const MAX_SIZE = 5.0;
// Of a cloud's points that are thinner than this, ever fewer are drawn and each stands for more, since they all cover
// the same pixels. A planet's debris is too sparse for that.
const THINNING_SIZE = 1.9;
const MIN_DRAWN_FRACTION = 0.3;
// A puff's square ends at this fraction of its radius, where little of it is left.
const CROP = 0.88;
// How much of the light a point at the typical density takes at its centre. A larger puff spreads the same matter.
const OPACITY = 0.7;
// A fainter puff is not drawn.
const MIN_OPACITY = 0.0006;
// A planet's debris is drawn this much redder and brighter than a body, as its dim yellow would look brown.
const GAS_TINT = vec3(1.7, 1.0, 0.6);
// Hotter debris is drawn at this temperature, as its dim yellow would look brown.
const MAX_GAS_KELVIN = 4300.0;
// A puff of debris has a spark at its centre, of this radius in points of the interface.
const SPARK_RADIUS = 0.9;
const SPARK_BRIGHTNESS = 1.2;
// The sunlight that cold dust scatters.
const DUST_COLOUR = vec3(0.03, 0.02, 0.02);

struct Fragment {
    @builtin(position) pixel: vec4<f32>,
    @location(0) corner: vec2<f32>,
    @location(1) @interpolate(flat, either) colour: vec4<f32>,
    // The colour of the spark, and its radius as a fraction of the puff's.
    @location(2) @interpolate(flat, either) spark: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) vertex_index: u32) -> Fragment {
    let index = vertex_index / QUAD_VERTICES;
    let point = points[index];
    let centre = to_view(point.xyz);
    let gas = (1.0 - body_fraction(point)) * f32(!all(point.xyz > matter.cut_corner));
    let is_debris = is_planet();
    let values = values_of_point(index);

    // A puff fades as the drawn fraction passes its own number, so that it does not vanish between two frames.
    let size = min(point.w, MAX_SIZE);
    let drawn_fraction = clamp(pow(THINNING_SIZE / size, 3.0), select(MIN_DRAWN_FRACTION, 1.0, is_debris), 1.0);
    let share = saturate(0.5 + 16.0 * (1.04 * drawn_fraction - random3(index).z)) / drawn_fraction;
    let thinness = select(size, point.w, is_debris);
    let opacity = gas * min(share * OPACITY / (size * thinness * thinness), 1.0);
    let puff_radius = select(0.0, PUFF_RADIUS * size * matter.spacing, opacity > MIN_OPACITY);

    let of_debris = DUST_COLOUR + GAS_TINT * glow(min(values, vec3(MAX_GAS_KELVIN / TOP_KELVIN)));
    let of_cloud = select(legend_colour(values), glow(values + 0.03), is_natural());
    let colour = select(vec4(of_cloud, 1.0), vec4(of_debris, 0.3), is_debris);
    let spark = SPARK_BRIGHTNESS * f32(is_debris) * gas * values.y * values.y * (4.0 * DUST_COLOUR + of_debris);
    let spark_radius = max(SPARK_RADIUS * view.pixels_per_point, 1.0) * pixel_size(-centre.z);
    let radius = max(puff_radius, select(0.0, 2.0 * spark_radius, is_debris & (gas > 0.0)));

    let corner = CROP * quad_corner(vertex_index);
    let pixel = clamp_depth(to_clip(centre + vec3(radius * corner, 0.0)));
    return Fragment(pixel, corner, opacity * colour, vec4(spark, spark_radius / max(radius, 1e-20)));
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    let off_centre = dot(in.corner, in.corner);
    let inside = saturate(1.0 - off_centre);
    let in_spark = saturate(1.0 - 0.5 * off_centre / (in.spark.a * in.spark.a));
    let at_crop = pow(1.0 - CROP * CROP, 3.0);
    return in.colour * saturate(inside * inside * inside - at_crop) + vec4(in.spark.rgb * in_spark * in_spark, 0.0);
}
