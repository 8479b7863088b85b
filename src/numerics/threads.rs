//! The only difference between the serial and the parallel backend.

use rayon::prelude::*;

/// Who works through a list of chunks. Results come back in the list's order either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Threads {
    /// The calling thread alone.
    One,
    /// The rayon pool that the caller is in.
    Pool,
}

impl Threads {
    pub fn pool_if(parallel: bool) -> Self {
        if parallel { Self::Pool } else { Self::One }
    }

    pub fn map<T: Send, R: Send>(self, chunks: impl Iterator<Item = T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
        match self {
            Self::One => chunks.map(work).collect(),
            Self::Pool => chunks.collect::<Vec<T>>().into_par_iter().map(work).collect(),
        }
    }

    pub fn each<T: Send>(self, chunks: impl Iterator<Item = T>, work: impl Fn(T) + Sync + Send) {
        self.map(chunks, work);
    }
}
