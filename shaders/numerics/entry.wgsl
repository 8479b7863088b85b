// The record that the radix sort moves: the low and the high word of a 48-bit key, and a value.

struct SortEntry {
    low: u32,
    high: u32,
    value: u32,
}
