// Counts of 64 bits, as a low word and a high word.

fn add(count: vec2<u32>, more: u32) -> vec2<u32> {
    let low = count.x + more;
    return vec2(low, count.y + u32(low < more));
}

fn is_before(a: vec2<u32>, b: vec2<u32>) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}
