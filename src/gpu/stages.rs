//! Work that takes several submissions, each of which needs the result of one before. Nothing blocks.

use std::pin::Pin;
use std::task::{Context, Waker};

use super::{Traffic, tallied};

/// Moves on only while it is asked whether it is done, and on the thread that asks.
pub(super) struct Stages {
    rest: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    pub traffic: Traffic,
}

impl Stages {
    pub fn new(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { rest: Some(Box::pin(work)), traffic: Traffic::default() }
    }

    pub fn are_done(&mut self) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        let (_, traffic) = tallied(false, || self.rest.take_if(|rest| rest.as_mut().poll(&mut context).is_ready()));
        self.traffic += traffic;
        self.rest.is_none()
    }
}
