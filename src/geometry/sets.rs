//! Disjoint sets of numbers, for finding what is connected.

/// Each set is known by its lowest member.
pub(super) struct Sets(Vec<u32>);

impl Sets {
    pub fn new(members: usize) -> Self {
        Self((0..members as u32).collect())
    }

    pub fn lowest(&mut self, mut member: usize) -> usize {
        while self.0[member] as usize != member {
            self.0[member] = self.0[self.0[member] as usize];
            member = self.0[member] as usize;
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.lowest(a), self.lowest(b));
        self.0[a.max(b)] = a.min(b) as u32;
    }

    /// For each member, the lowest of its set.
    pub fn labels(mut self) -> Vec<u32> {
        (0..self.0.len()).map(|member| self.lowest(member) as u32).collect()
    }
}
