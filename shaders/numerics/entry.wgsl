// What the radix sort moves: a key of 48 bits, and a value.

struct Entry {
    low: u32,
    high: u32,
    value: u32,
}
