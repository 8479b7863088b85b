//! The only difference between the serial and the parallel backend.
//!
//! Both run the same function on the same chunks, so they give the same bits at any thread count.

use rayon::prelude::*;

/// Which threads work through a list of chunks. Results come back in the list's order either way.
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

    /// Runs `work` on every chunk, and returns the results in the order of the chunks.
    pub fn map<T: Send, R: Send>(self, chunks: impl Iterator<Item = T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
        match self {
            Self::One => chunks.map(work).collect(),
            Self::Pool => chunks.collect::<Vec<T>>().into_par_iter().map(work).collect(),
        }
    }

    /// Runs `work` on every chunk.
    pub fn each<T: Send>(self, chunks: impl Iterator<Item = T>, work: impl Fn(T) + Sync + Send) {
        self.map(chunks, work);
    }
}
