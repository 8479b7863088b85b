//! Counter-based random numbers: the same words on every backend, in any order of asking.

const ROUNDS: usize = 13;
const ROTATIONS: [u32; 8] = [13, 15, 26, 6, 17, 29, 16, 24];
const KEY_PARITY: u32 = 0x1bd1_1bda;

/// Threefry-2x32 with 13 rounds (Salmon et al. 2011). `numerics/random.wgsl` is its twin.
#[inline(always)]
pub fn threefry(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    let keys = [key[0], key[1], key[0] ^ key[1] ^ KEY_PARITY];
    let (mut a, mut b) = (counter[0].wrapping_add(key[0]), counter[1].wrapping_add(key[1]));
    for round in 0..ROUNDS {
        a = a.wrapping_add(b);
        b = b.rotate_left(ROTATIONS[round % 8]) ^ a;
        if round % 4 == 3 {
            let injection = round / 4 + 1;
            a = a.wrapping_add(keys[injection % 3]);
            b = b.wrapping_add(keys[(injection + 1) % 3]).wrapping_add(injection as u32);
        }
    }
    [a, b]
}

/// A word mapped to `0..count`.
#[inline(always)]
pub fn below(word: u32, count: u32) -> u32 {
    ((u64::from(word) * u64::from(count)) >> 32) as u32
}

/// A point of the unit cube for each `index`.
pub fn in_unit_cube(key: [u32; 2], index: u32) -> glam::Vec3 {
    const STEPS: u32 = 1 << f32::MANTISSA_DIGITS;
    let ([x, y], [z, _]) = (threefry(key, [index, 0]), threefry(key, [index, 1]));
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
