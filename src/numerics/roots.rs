//! Root finding by bisection, which needs only a condition that turns from false to true once.

/// Halves a range `halvings` times, and returns the part that brackets the value at which `is_too_high` turns true.
/// Pass the type's own function, such as `f64::midpoint`, as `midpoint`.
pub fn bisect<T: Copy>(
    [mut low, mut high]: [T; 2],
    halvings: usize,
    midpoint: fn(T, T) -> T,
    is_too_high: impl Fn(T) -> bool,
) -> [T; 2] {
    for _ in 0..halvings {
        let middle = midpoint(low, high);
        if is_too_high(middle) {
            high = middle;
        } else {
            low = middle;
        }
    }
    [low, high]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_halving_gives_a_bit_of_the_root_of_two() {
        // In binary it is 1.0110101.
        assert_eq!(bisect([1.0, 2.0], 4, f64::midpoint, |x| x * x > 2.0), [1.375, 1.4375]);
    }
}
