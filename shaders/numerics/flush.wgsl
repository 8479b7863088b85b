// Tiny values become zero, as they do on the CPU, where denormals are slow.

const NEGLIGIBLE: f32 = 1e-25;

fn flushed(value: f32) -> f32 {
    return select(value, 0.0, abs(value) < NEGLIGIBLE);
}
