// Light for what a field colours. It is white, so it changes a colour's brightness and never its hue, and a side that
// faces the viewer has about the brightness of the legend.

#include "view/sky.wgsl"

const FIELD_ROUGHNESS = 0.42;
// The top of a radiant field is this many times as bright as its legend, which makes it bloom.
const RADIANT_GAIN = 1.35;

// The brightness of a matt surface. Its directions are in the world, and `sunlit` is the fraction of
// the sun that it sees.
fn field_brightness(normal: vec3<f32>, to_eye: vec3<f32>, sunlit: f32) -> f32 {
    let sun = saturate(0.15 + 0.85 * dot(normal, view.sun));
    return 0.16 + 0.09 * normal.y + 0.34 * saturate(dot(normal, to_eye)) + 0.62 * sun * sunlit;
}

// `colour` under that light, with a little gloss. It gives off the fraction `shine` of its light itself.
fn lit_field(colour: vec3<f32>, shine: f32, normal: vec3<f32>, to_eye: vec3<f32>, sunlit: f32) -> vec3<f32> {
    let brightness = mix(field_brightness(normal, to_eye, sunlit), RADIANT_GAIN, shine);
    let grazing = 1.0 - saturate(dot(normal, to_eye));
    let rim = grazing * grazing * grazing * (0.11 + 0.09 * normal.y);
    // Even the gloss has the colour's hue, since it can cover the whole of a flat face.
    let gloss = (0.03 * highlight(normal, to_eye, FIELD_ROUGHNESS) * sunlit + 0.7 * rim) / (max_element(colour) + 0.1);
    return colour * mix(1.0, brightness + gloss * (1.0 - shine), view.lighting);
}

// The fraction of its light that a surface gives off itself where the shown field is at `level`.
fn shine_at(level: f32) -> f32 {
    return 0.85 * view.radiance * level * level;
}
