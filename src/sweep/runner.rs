//! Doing a sweep's runs one after another, through the library.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::measure::read_statistics;
use super::plan::Plan;
use super::record::{Record, Status};
use super::table::Results;
use crate::api::{Error, Machine, Progress, Simulation};
use crate::error::{ErrorKind, lock};
use crate::model::{SweepChart, unknown_name};
use crate::store::{IfExists, SweepFolder, checkpoint};

/// Whoever has started a sweep.
pub trait Monitor: Send + Sync + 'static {
    /// The `fraction` of the runs that is done, and what is being done now.
    fn show_progress(&self, fraction: f64, message: String);

    fn warn(&self, warning: &str);

    /// What the runs so far have found.
    fn show_chart(&self, _chart: SweepChart) {}

    /// Whether the sweep should save its work and end.
    fn should_stop(&self) -> bool;
}

/// A sweep, with how to do it.
pub struct Sweep {
    pub plan: Plan,
    pub folder: PathBuf,
    /// The indices of the runs that this process is to do.
    pub share: Range<usize>,
    /// With [`IfExists::Replace`], runs that have results are done again, and an earlier sweep's table is not kept.
    pub if_exists: IfExists,
    /// The wall time between the saves of a long run, where they are cheap.
    pub checkpoint_interval: Option<Duration>,
}

/// What the machine's watcher knows of the present run.
#[derive(Default)]
struct Current {
    /// How many of this process's runs have been dealt with.
    position: usize,
    /// The fraction of the run that was done when its stepping last began.
    start_fraction: f64,
    title: String,
    /// When the stepping is to pause for a save. `None` unless the run is stepping.
    save_at: Option<Instant>,
    /// A save goes on whatever the monitor says.
    is_saving: bool,
}

struct Runner<'a> {
    sweep: &'a Sweep,
    machine: Machine,
    monitor: Arc<dyn Monitor>,
    current: Arc<Mutex<Current>>,
}

/// Passes a run's `progress` on as that of a sweep of `run_count` runs, and says whether the run should go on.
fn watch(monitor: &dyn Monitor, current: &Current, run_count: usize, progress: Progress) -> ControlFlow<()> {
    let stepped = current.save_at.and(progress.fraction).unwrap_or(0.0);
    let of_run = current.start_fraction + (1.0 - current.start_fraction) * stepped;
    if !current.is_saving {
        monitor.show_progress((current.position as f64 + of_run) / run_count as f64, current.title.clone());
    }
    let is_save_due = current.save_at.is_some_and(|moment| Instant::now() >= moment);
    if !current.is_saving && (is_save_due || monitor.should_stop()) {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}

impl Runner<'_> {
    /// Writes the run's folder, and gives its record. `earlier` is that of the sittings before this one.
    fn save(&self, simulation: &mut Simulation, folder: &Path, earlier: &Record, status: Status) -> Result<Record> {
        lock(&self.current).is_saving = true;
        simulation.export(folder, true)?;
        let summary = simulation.summarise()?;
        lock(&self.current).is_saving = false;

        let mut record = Record {
            status,
            backend: Some(summary.backend),
            steps: Some(summary.steps),
            sim_time: Some(summary.sim_time),
            wall_s: Some(summary.wall_s + earlier.wall_s.unwrap_or(0.0)),
            ..Record::default()
        };
        if status == Status::Done {
            record.metrics = summary.metrics;
            record.series = read_statistics(&folder.join("series.csv"))?;
            record.warnings = summary.warnings;
        }
        Ok(record)
    }

    /// Builds the run numbered `index`, or resumes it if it is unfinished. Also gives the record that it goes on from.
    fn open(&self, index: usize, earlier: &Record) -> Result<(Simulation, Record), Error> {
        let Sweep { plan, folder, .. } = self.sweep;
        let run = &plan.runs[index];
        let ready = |mut simulation: Simulation| simulation.record_spikes().map(|()| simulation);
        if earlier.status == Status::Unfinished {
            match Simulation::resume(&self.machine, folder.join(&run.folder)) {
                Err(error) if error.kind() != ErrorKind::Interrupted => {
                    self.monitor.warn(&format!("run {} starts anew: {error}", index + 1));
                }
                resumed => return Ok((ready(resumed?)?, earlier.clone())),
            }
        }
        Ok((ready(plan.scene_of(run)?.build_on(&self.machine)?)?, Record::default()))
    }

    /// Takes the run numbered `index` to its end, or until the monitor stops it. Gives its new record.
    fn finish(&self, index: usize, earlier: &Record) -> Result<Record> {
        let Sweep { plan, folder, checkpoint_interval, .. } = self.sweep;
        let run = &plan.runs[index];
        let scene = plan.scene_of(run)?.scene;
        let (mut simulation, earlier) = match self.open(index, earlier) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(earlier.clone()),
            opened => opened?,
        };
        let names = simulation.series_names();
        if let Some(measure) = plan.measures.iter().find(|measure| !names.contains(&measure.series.as_str())) {
            return Err(unknown_name("series", &measure.series, &names));
        }

        let mut interval = checkpoint::interval(*checkpoint_interval, Duration::ZERO);
        loop {
            lock(&self.current).start_fraction = scene.end.fraction_reached(simulation.steps(), simulation.time());
            lock(&self.current).save_at = Some(Instant::now() + interval);
            let stepped = simulation.run(scene.policy, scene.end);
            let status = match &stepped {
                Ok(()) => Status::Done,
                Err(error) if error.kind() == ErrorKind::Interrupted => Status::Unfinished,
                Err(_) => Status::Failed,
            };

            let saving_began = Instant::now();
            let saved = self.save(&mut simulation, &folder.join(&run.folder), &earlier, status);
            if status == Status::Failed {
                stepped?;
            }
            let record = saved?;
            if status == Status::Done || self.monitor.should_stop() {
                return Ok(record);
            }
            record.write(folder, run)?;
            interval = checkpoint::interval(*checkpoint_interval, saving_began.elapsed());
        }
    }

    /// Does the run numbered `index`. Whatever goes wrong with it becomes its record.
    fn attempt(&self, position: usize, index: usize, earlier: &Record) -> Record {
        let plan = &self.sweep.plan;
        let label = plan.label(&plan.runs[index]);
        let title = format!("run {} of {}: {label}", index + 1, plan.runs.len());
        self.monitor.show_progress(position as f64 / self.sweep.share.len() as f64, title.clone());
        *lock(&self.current) = Current { position, title, ..Current::default() };

        let outcome = catch_unwind(AssertUnwindSafe(|| self.finish(index, earlier)));
        outcome.unwrap_or_else(|_| Err(anyhow!("it panicked, which is a bug in Tandem"))).unwrap_or_else(|error| {
            self.monitor.warn(&format!("run {} ({label}) failed: {error:#}", index + 1));
            Record { status: Status::Failed, error: Some(format!("{error:#}")), ..Record::default() }
        })
    }
}

impl Sweep {
    /// The results so far, as the folder has them.
    pub fn read_results(&self) -> Results {
        Results::new(&self.plan, Vec::from_iter(self.plan.runs.iter().map(|run| Record::read(&self.folder, run))))
    }

    /// Writes the table and the chart. Other processes wait meanwhile, so the last to write has seen every result.
    fn publish(&self, monitor: &dyn Monitor) -> Result<Results> {
        let folder = SweepFolder::open(&self.folder, self.plan.base(), self.if_exists, crate::sims::SIMULATIONS)?;
        let results = self.read_results();
        let chart = results.chart(&self.plan);
        let run_folders = Vec::from_iter(self.plan.runs.iter().map(|run| run.folder.as_str()));
        if let Some(kept) = folder.publish(&run_folders, &results.table(), &chart)? {
            monitor.warn(&kept.to_string());
        }
        monitor.show_chart(chart);
        Ok(results)
    }

    /// Does the runs of this process's share that are not done yet. It fails only if the folder cannot be written.
    pub fn run(&self, machine: Machine, monitor: Arc<dyn Monitor>) -> Result<Results> {
        let mut next_publishing = Instant::now();
        self.publish(&*monitor)?;
        if self.if_exists == IfExists::Replace {
            for run in &self.plan.runs[self.share.clone()] {
                Record::default().write(&self.folder, run)?;
            }
        }

        let current = Arc::<Mutex<Current>>::default();
        let run_count = self.share.len();
        let machine = machine.watched({
            let monitor = Arc::clone(&monitor);
            let current = Arc::clone(&current);
            move |progress| watch(&*monitor, &lock(&current), run_count, progress)
        });
        let runner = Runner { sweep: self, machine, monitor: Arc::clone(&monitor), current };
        let mut known_warnings = BTreeSet::new();
        for (position, index) in self.share.clone().enumerate().take_while(|_| !monitor.should_stop()) {
            let run = &self.plan.runs[index];
            let earlier = Record::read(&self.folder, run);
            if earlier.status == Status::Done {
                continue;
            }
            let record = runner.attempt(position, index, &earlier);
            record.write(&self.folder, run)?;
            for warning in record.warnings.iter().filter(|warning| known_warnings.insert((*warning).clone())) {
                monitor.warn(&format!("run {}: {warning}", index + 1));
            }

            let began = Instant::now();
            if began >= next_publishing {
                // A table that a spreadsheet holds open must not stop the runs. The last writing reports any failure.
                drop(self.publish(&*monitor));
                next_publishing = Instant::now() + began.elapsed() * checkpoint::MIN_INTERVAL_OVER_COST;
            }
        }
        self.publish(&*monitor)
    }
}
