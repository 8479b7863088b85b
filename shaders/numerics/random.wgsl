// Threefry-2x32 with 13 rounds (Salmon et al. 2011): counter-based random numbers. It gives the same words as
// `numerics/random.rs`.

const KEY_PARITY = 0x1bd11bdau;
const EARLY_ROTATIONS = vec4(13u, 15u, 26u, 6u);
const LATE_ROTATIONS = vec4(17u, 29u, 16u, 24u);

fn one_round(words: vec2<u32>, rotation: u32) -> vec2<u32> {
    let sum = words.x + words.y;
    return vec2(sum, ((words.y << rotation) | (words.y >> (32u - rotation))) ^ sum);
}

fn four_rounds(words: vec2<u32>, rotations: vec4<u32>) -> vec2<u32> {
    let half_way = one_round(one_round(words, rotations.x), rotations.y);
    return one_round(one_round(half_way, rotations.z), rotations.w);
}

fn threefry(key: vec2<u32>, counter: vec2<u32>) -> vec2<u32> {
    let third_key = key.x ^ key.y ^ KEY_PARITY;
    var words = counter + key;
    words = four_rounds(words, EARLY_ROTATIONS) + vec2(key.y, third_key + 1u);
    words = four_rounds(words, LATE_ROTATIONS) + vec2(third_key, key.x + 2u);
    words = four_rounds(words, EARLY_ROTATIONS) + vec2(key.x, key.y + 3u);
    return one_round(words, LATE_ROTATIONS.x);
}
