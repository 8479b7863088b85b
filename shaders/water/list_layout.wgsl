// How the neighbour lists are stored.
//
// They are a table with a column for each item of the sort, so that a warp reads a row in one piece. Row 0 has two counts of
// rows: those of water, and those of water and walls together. Each further row has four entries. A particle adds
// nothing to its own sums, so it fills up its last row of each kind.
//
// A particle whose list does not fit, or for whose column there is no room, searches the grid in every pass instead.
// That finds the same neighbours.

#include "water/search.wgsl"

// The count of rows that marks a list that does not fit.
const UNLISTED = 0xffffffffu;
