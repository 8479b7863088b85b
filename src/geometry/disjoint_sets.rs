//! Disjoint sets (union-find) with path halving, for finding what is connected.

/// A partition of the numbers below some count. The root of each set is its lowest member.
pub(super) struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// Puts each number below `count` in a set of its own.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The lowest member of the set that holds `member`.
    pub fn find(&mut self, mut member: usize) -> usize {
        while self.parents[member] as usize != member {
            self.parents[member] = self.parents[self.parents[member] as usize];
            member = self.parents[member] as usize;
        }
        member
    }

    /// Merges the sets that hold `a` and `b`.
    pub fn union(&mut self, a: usize, b: usize) {
        let root_a = self.find(a);
        let root_b = self.find(b);
        self.parents[root_a.max(root_b)] = root_a.min(root_b) as u32;
    }

    /// For each member, the lowest member of its set.
    pub fn labels(mut self) -> Vec<u32> {
        (0..self.parents.len()).map(|member| self.find(member) as u32).collect()
    }
}
