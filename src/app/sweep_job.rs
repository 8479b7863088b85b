//! A parameter sweep that the window has started. It runs on a worker, with a device of its own.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};

use super::saving::scene_as_seen;
use crate::api::Machine;
use crate::controller::Controller;
use crate::error::lock;
use crate::model::{Scene, SweepChart, SweepStatus, usage};
use crate::run::Job;
use crate::store::IfExists;
use crate::sweep::{Monitor, Plan, Sweep};
use crate::ui::{Panels, SweepRequest};

impl Monitor for Mutex<SweepStatus> {
    fn show_progress(&self, fraction: f64, message: String) {
        let mut status = lock(self);
        status.fraction = fraction;
        status.message = message;
    }

    fn warn(&self, warning: &str) {
        lock(self).warnings.push(warning.to_owned());
    }

    fn show_chart(&self, chart: SweepChart) {
        lock(self).chart = chart;
    }

    fn should_stop(&self) -> bool {
        lock(self).is_stopping
    }
}

/// What each of the `items` that is not blank stands for.
fn parse_each<'a, T: std::str::FromStr<Err = String>>(items: impl Iterator<Item = &'a str>) -> Result<Vec<T>> {
    let parse = |item: &str| item.parse().map_err(|problem| usage(format!("{item}: {problem}")));
    items.map(str::trim).filter(|item| !item.is_empty()).map(parse).collect()
}

/// Does the sweep, and gives its verdict.
fn sweep(request: &SweepRequest, scene: Scene, threads: usize, adapter: Option<&str>) -> Result<String> {
    let plan = Plan::new(scene, parse_each(request.vary.lines())?, parse_each(request.measures.split(','))?)?;
    let sweep = Sweep {
        share: 0..plan.run_count(),
        plan,
        folder: request.folder.clone(),
        if_exists: IfExists::Keep,
        checkpoint_interval: None,
    };
    let results = sweep.run(Machine::new(Some(threads), adapter)?, request.status.clone())?;
    let verdict = results.verdict(sweep.share).map_err(anyhow::Error::msg)?;
    Ok(format!("{verdict}; the table and the chart are in {}", request.folder.display()))
}

pub struct SweepJob {
    job: Job<String>,
    status: Arc<Mutex<SweepStatus>>,
}

impl SweepJob {
    /// Starts to sweep the running scene, as it would start over.
    pub fn start(request: SweepRequest, controller: &Controller, panels: &Panels) -> Result<Self> {
        let scene = scene_as_seen(controller, panels).context("there is no scene to sweep")?;
        let threads = controller.machine().threads;
        let adapter = controller.machine().gpu().ok().map(|gpu| gpu.title());
        let status = Arc::clone(&request.status);
        Ok(Self { job: Job::spawn_outside_pools(move |_| sweep(&request, scene, threads, adapter.as_deref())), status })
    }

    /// Has the sweep save its work and end.
    pub fn stop(&self) {
        lock(&self.status).is_stopping = true;
    }

    /// Whether the sweep has ended. Its status then says how.
    pub fn poll(&self) -> bool {
        let Some(result) = self.job.poll() else { return false };
        let mut status = lock(&self.status);
        status.has_succeeded = Some(result.is_ok());
        status.message = result.unwrap_or_else(|error| format!("{error:#}"));
        true
    }
}
