//! Running a future with no executor, for work that takes several submissions, each needing the result of the last.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use super::{Traffic, count_traffic};

/// A future that is never woken. It makes progress only in [`Self::poll`], on the thread that calls that.
pub(super) struct PolledFuture {
    /// `None` once the future has finished.
    future: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    /// What the future has asked of the device so far.
    pub traffic: Traffic,
}

impl PolledFuture {
    pub fn new(future: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { future: Some(Box::pin(future)), traffic: Traffic::default() }
    }

    /// Runs the future as far as it can go without blocking, and returns whether it has finished.
    pub fn poll(&mut self) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        let ((), traffic) = count_traffic(false, || {
            if let Some(future) = &mut self.future
                && future.as_mut().poll(&mut context).is_ready()
            {
                self.future = None;
            }
        });
        self.traffic += traffic;
        self.future.is_none()
    }
}

/// Ends the present poll, so that the polling thread can do its other work. The next poll goes on.
pub fn yield_once() -> impl Future<Output = ()> {
    let mut has_yielded = false;
    std::future::poll_fn(
        move |_| if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending },
    )
}
