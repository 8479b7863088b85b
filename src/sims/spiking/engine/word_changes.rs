//! An array of words as its differences from another, so that neurons which never left their rest take no room.
//!
//! The array is cut into groups of 32 words. Each group that differs is stored as its index, a mask of the words that
//! differ, and those words. An array that differs everywhere grows by a sixteenth.

const GROUP_WORDS: usize = u32::BITS as usize;

/// How `words` differ from `base`, which is as long.
pub fn changes(base: &[u32], words: &[u32]) -> Vec<u32> {
    let mut changes = Vec::new();
    for ((old, new), index) in base.chunks(GROUP_WORDS).zip(words.chunks(GROUP_WORDS)).zip(0..) {
        if old == new {
            continue;
        }
        let mask = old.iter().zip(new).zip(0..).fold(0, |mask, ((old, new), bit)| mask | u32::from(old != new) << bit);
        changes.extend([index, mask]);
        changes.extend(set_bits(mask).map(|bit| new[bit as usize]));
    }
    changes
}

/// `base` with these changes, or `None` if they do not fit it.
pub fn with_changes(base: &[u32], mut changes: &[u32]) -> Option<Vec<u32>> {
    let mut words = base.to_vec();
    while !changes.is_empty() {
        let (&[index, mask], rest) = changes.split_first_chunk()?;
        let (values, rest) = rest.split_at_checked(mask.count_ones() as usize)?;
        for (bit, &value) in set_bits(mask).zip(values) {
            *words.get_mut(index as usize * GROUP_WORDS + bit as usize)? = value;
        }
        changes = rest;
    }
    Some(words)
}

/// The places of the bits that are set in `mask`, from the lowest up.
pub fn set_bits(mask: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(mask), |left| Some(left & left.wrapping_sub(1)))
        .take_while(|left| *left != 0)
        .map(u32::trailing_zeros)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn changes_give_the_words_back_and_damaged_ones_never_panic(
            pairs in prop::collection::vec((0..2u32, 0..2u32), 0..200),
            damaged in prop::collection::vec(0..9u32, 0..12),
        ) {
            let (base, words): (Vec<u32>, Vec<u32>) = pairs.into_iter().unzip();
            prop_assert_eq!(with_changes(&base, &changes(&base, &words)), Some(words));
            prop_assert!(changes(&base, &base).is_empty());
            prop_assert!(with_changes(&base, &damaged).is_none_or(|words| words.len() == base.len()));
        }
    }
}
