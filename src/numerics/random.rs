//! Counter-based random numbers.
//!
//! A random word is a pure function of a key and a counter, with no state. So every backend gets the same words, in
//! whatever order and on whatever thread it asks for them.

const EARLY_ROTATIONS: [u32; 4] = [13, 15, 26, 6];
const LATE_ROTATIONS: [u32; 4] = [17, 29, 16, 24];
const KEY_PARITY: u32 = 0x1bd1_1bda;

/// Threefry-2x32 with 13 rounds (Salmon et al. 2011). `numerics/random.wgsl` is its GPU version.
///
/// The rounds are written out, because as a loop they keep a caller's loop from being compiled to SIMD.
#[inline(always)]
pub fn threefry(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    let third_key = key[0] ^ key[1] ^ KEY_PARITY;
    let mut words = add(counter, key);
    words = add(four_rounds(words, EARLY_ROTATIONS), [key[1], third_key.wrapping_add(1)]);
    words = add(four_rounds(words, LATE_ROTATIONS), [third_key, key[0].wrapping_add(2)]);
    words = add(four_rounds(words, EARLY_ROTATIONS), [key[0], key[1].wrapping_add(3)]);
    one_round(words, LATE_ROTATIONS[0])
}

#[inline(always)]
fn add(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])]
}

#[inline(always)]
fn one_round([a, b]: [u32; 2], rotation: u32) -> [u32; 2] {
    let sum = a.wrapping_add(b);
    [sum, b.rotate_left(rotation) ^ sum]
}

#[inline(always)]
fn four_rounds(words: [u32; 2], [first, second, third, fourth]: [u32; 4]) -> [u32; 2] {
    one_round(one_round(one_round(one_round(words, first), second), third), fourth)
}

/// Maps a random word to a uniform integer in `0..count`.
#[inline(always)]
pub fn below(word: u32, count: u32) -> u32 {
    ((u64::from(word) * u64::from(count)) >> 32) as u32
}

/// Maps a random word to a uniform number strictly between 0 and 1.
pub fn unit(word: u32) -> f64 {
    (f64::from(word) + 0.5) / (1u64 << u32::BITS) as f64
}

/// Maps two random words to two independent standard normal numbers, by Box and Muller's method.
pub fn normal(words: [u32; 2]) -> [f64; 2] {
    let radius = (-2.0 * libm::log(unit(words[0]))).sqrt();
    let (sine, cosine) = libm::sincos(std::f64::consts::TAU * unit(words[1]));
    [radius * cosine, radius * sine]
}

/// A uniform random number from -1 to 1.
pub fn uniform_signed(key: [u32; 2], counter: [u32; 2]) -> f64 {
    f64::from(threefry(key, counter)[0] as i32) / f64::from(i32::MAX)
}

/// A uniform random point in the unit cube, one for each `index`.
pub fn in_unit_cube(key: [u32; 2], index: u32) -> glam::Vec3 {
    const STEPS: u32 = 1 << f32::MANTISSA_DIGITS;
    let [x, y] = threefry(key, [index, 0]);
    let [z, _] = threefry(key, [index, 1]);
    glam::Vec3::from_array([x, y, z].map(|word| below(word, STEPS) as f32 / STEPS as f32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threefry_gives_its_published_answer() {
        assert_eq!(threefry([0, 0], [0, 0]), [0x9d1c_5ec6, 0x8bd5_0731]);
    }
}
