//! A weighted graph's Laplacian, stored as compressed sparse rows. [`Laplacian::robust`] builds that of a mesh or
//! cloud.

use super::disjoint_sets::DisjointSets;

/// Two rows, and the weight between them.
type Edge = ([u32; 2], f64);

/// The stiffness matrix `L` and lumped mass `M`, with `(L u)_i = sum_j w_ij (u_i - u_j)`.
#[derive(Clone)]
pub struct Laplacian {
    /// The area that each vertex stands for.
    pub mass: Vec<f64>,
    /// Where each row begins in `entries`, followed by where the last one ends.
    row_starts: Vec<usize>,
    /// Each row's neighbours `j` in ascending order, with `w_ij`.
    entries: Vec<(u32, f64)>,
}

impl Laplacian {
    /// Builds a Laplacian with one row for each mass. Each edge counts in both of its rows, and repeated edges add up.
    pub fn new(mass: Vec<f64>, edges: &[Edge]) -> Self {
        // A counting sort by row. Each row's cursor moves from the row's start to its end.
        let mut cursors = vec![0; mass.len() + 1];
        for &([a, b], _) in edges {
            cursors[a as usize + 1] += 1;
            cursors[b as usize + 1] += 1;
        }
        for row in 0..mass.len() {
            cursors[row + 1] += cursors[row];
        }
        let mut entries = vec![(0, 0.0); 2 * edges.len()];
        for (row, column, weight) in edges.iter().flat_map(|&([a, b], weight)| [(a, b, weight), (b, a, weight)]) {
            entries[cursors[row as usize]] = (column, weight);
            cursors[row as usize] += 1;
        }

        // Sort each row by column, and merge repeated columns in place.
        let mut row_starts = vec![0];
        let mut start = 0;
        let mut kept = 0;
        for &end in &cursors[..mass.len()] {
            entries[start..end].sort_by_key(|entry| entry.0);
            for index in start..end {
                if index > start && entries[index].0 == entries[kept - 1].0 {
                    entries[kept - 1].1 += entries[index].1;
                } else {
                    entries[kept] = entries[index];
                    kept += 1;
                }
            }
            row_starts.push(kept);
            start = end;
        }
        entries.truncate(kept);
        Self { mass, row_starts, entries }
    }

    /// For each row, the lowest row of its connected component.
    pub fn component_labels(&self) -> Vec<u32> {
        let mut components = DisjointSets::new(self.rows());
        for row in 0..self.rows() {
            let columns = self.row(row).iter().map(|&(column, _)| column as usize);
            for column in columns.take_while(|&column| column < row) {
                components.union(row, column);
            }
        }
        components.labels()
    }

    /// The Laplacian of only `rows`, which must be whole connected components, in ascending order.
    pub fn restricted(&self, rows: &[u32]) -> Self {
        let new_index = |column: u32| rows.partition_point(|&row| row < column) as u32;
        let mass = rows.iter().map(|&row| self.mass[row as usize]).collect();
        let mut row_starts = vec![0];
        let mut entries = Vec::new();
        for &row in rows {
            entries.extend(self.row(row as usize).iter().map(|&(column, weight)| (new_index(column), weight)));
            row_starts.push(entries.len());
        }
        Self { mass, row_starts, entries }
    }

    /// A copy with every weight multiplied by `factor`.
    pub fn with_weights_scaled(&self, factor: f64) -> Self {
        let entries = self.entries.iter().map(|&(column, weight)| (column, factor * weight)).collect();
        Self { mass: self.mass.clone(), row_starts: self.row_starts.clone(), entries }
    }

    /// The sum of the masses, which is the surface's area.
    pub fn area(&self) -> f64 {
        self.mass.iter().sum()
    }

    pub fn rows(&self) -> usize {
        self.mass.len()
    }

    /// The neighbours of `row` with their weights.
    pub fn row(&self, row: usize) -> &[(u32, f64)] {
        &self.entries[self.row_starts[row]..self.row_starts[row + 1]]
    }

    /// The diagonal entry `L_ii`, which is the sum of the row's weights.
    pub fn diagonal(&self, row: usize) -> f64 {
        self.row(row).iter().map(|(_, weight)| weight).sum()
    }

    /// One entry of the product, `(L u)_i`, formed from differences so that a constant gives exactly zero.
    pub fn apply_row(&self, row: usize, u: &[f64]) -> f64 {
        self.row(row).iter().map(|&(column, weight)| weight * (u[row] - u[column as usize])).sum()
    }
}

/// Sorts `edges` by their rows, and adds up the weights of those that repeat.
pub(super) fn merge_repeated_edges(mut edges: Vec<Edge>) -> Vec<Edge> {
    edges.sort_unstable_by_key(|&([a, b], _)| u64::from(a) << 32 | u64::from(b));
    edges.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|edge| edge.1).sum())).collect()
}
