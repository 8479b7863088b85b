// Flushes tiny values to zero, to match `flush_to_zero` in `numerics/sliced.rs`. The CPU does it because denormals are
// slow.

const FLUSH_THRESHOLD: f32 = 1e-25;

fn flush_to_zero(value: f32) -> f32 {
    return select(value, 0.0, abs(value) < FLUSH_THRESHOLD);
}
