// Unsigned 64-bit integers, which core WGSL lacks, as a low word (`x`) and a high word (`y`).

fn add_u64(count: vec2<u32>, increment: u32) -> vec2<u32> {
    let low = count.x + increment;
    return vec2(low, count.y + u32(low < increment));
}

// Whether `a` is less than `b`.
fn is_less_u64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}
