//! The median.

/// The middle one of `values`, or the upper of the middle two. There must be at least one.
pub fn median(values: impl IntoIterator<Item: Into<f64>>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().map(Into::into).collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
