//! `tandem bench`: times a scene on each backend at several sizes, and finds where one backend overtakes another.

mod regret;
mod report;
mod timing;

use std::path::Path;

use anyhow::Result;

use self::report::{Report, find_crossovers, threads_chart, write_csv};
use self::timing::{Timing, time_backends};
use super::args::BenchArgs;
use super::output;
use super::output_file::OutputFile;
use crate::benchmark::{ParityCheck, Sweep};
use crate::model::{Scene, usage};
use crate::select::Backend;
use crate::store;

/// The default sizes, as fractions of the scene's own.
const DEFAULT_SIZE_FRACTIONS: [f64; 3] = [1.0 / 16.0, 1.0 / 4.0, 1.0];

pub fn execute(args: &BenchArgs, json: bool) -> Result<()> {
    if args.seconds.is_some() && !args.regret {
        return Err(usage("--seconds goes with --regret; use --steps to set how long a backend is timed"));
    }
    let times_parallel = args.backends.is_empty() || args.backends.contains(&Backend::Parallel);
    if args.threads.len() > 1 && (args.regret || !times_parallel) {
        return Err(usage(
            "a list of --threads times the parallel backend; leave out --regret, and --backends without it",
        ));
    }
    // Only `--regret` may come without a scene.
    let Some(name_or_path) = &args.scene else { return regret::execute(default_regret_scenes(args)?, args, json) };

    let scene = args.changes.load_scene(name_or_path)?;
    let sized_scenes = at_each_size(&scene, None, args)?;
    if args.regret {
        return regret::execute(sized_scenes, args, json);
    }
    let report = time_each_size(scene, sized_scenes, args)?;
    output::result(json, &report, || report.describe())
}

/// Times `sized_scenes`, which are copies of `scene` in order of size. The files of `--out` are written after each.
fn time_each_size(scene: Scene, sized_scenes: Vec<Scene>, args: &BenchArgs) -> Result<Report> {
    let times_gpu = args.backends.is_empty() || args.backends.contains(&Backend::Gpu);
    let machine = args.machine().open(times_gpu || args.draw.is_some() || args.window)?;
    let mut csv_file = OutputFile::in_folder(args.out.as_deref(), "bench.csv", &args.overwrite)?;
    let mut chart_file = OutputFile::in_folder(args.out.as_deref(), "bench.svg", &args.overwrite)?;
    let threads_folder = args.out.as_deref().filter(|_| args.threads.len() > 1);
    let mut threads_file = OutputFile::in_folder(threads_folder, "threads.svg", &args.overwrite)?;
    if times_gpu && machine.has_gpu() {
        // A small case compiles the shaders, which is no part of any size's upload.
        ParityCheck::new(&machine, &sized_scenes[sized_scenes.len() - 1], &[Backend::Gpu]).wait();
    }

    let mut results: Vec<Timing> = Vec::new();
    let mut sweep = Sweep { title: scene.title, items: scene.simulation.info().items.to_owned(), ..Sweep::default() };
    for sized_scene in sized_scenes {
        let timings = time_backends(&machine, sized_scene, args)?;
        // Two sizes that were asked for can give the same size.
        results.retain(|earlier| timings.iter().all(|timing| timing.size != earlier.size));
        results.extend(timings);
        sweep.points = results.iter().filter_map(|timing| timing.point).collect();

        if let Some(file) = &mut csv_file {
            file.write(|out| write_csv(out, &results))?;
        }
        if let Some(file) = &mut chart_file {
            file.write(|out| Ok(out.write_all(store::chart::svg(&sweep, None).as_bytes())?))?;
        }
        if let Some(file) = &mut threads_file {
            file.write(|out| Ok(out.write_all(threads_chart(&sweep, &results).as_bytes())?))?;
        }
    }

    Ok(Report {
        scene: scene.name,
        threads: machine.threads,
        adapter: machine.gpu().ok().map(|gpu| gpu.title()),
        results,
        crossovers: find_crossovers(&sweep),
    })
}

fn default_regret_scenes(args: &BenchArgs) -> Result<Vec<Scene>> {
    let mut scenes = Vec::new();
    for (name, sizes) in regret::DEFAULT_SCENES {
        let scene = args.changes.load_scene(Path::new(name))?;
        scenes.extend(at_each_size(&scene, Some(sizes), args)?);
    }
    Ok(scenes)
}

/// Copies `scene` at each size to time, from the smallest up.
///
/// The sizes are those of `--sizes` or `--size`, or else `default_sizes`, or else fractions of the scene's own.
fn at_each_size(scene: &Scene, default_sizes: Option<[u64; 3]>, args: &BenchArgs) -> Result<Vec<Scene>> {
    let size_override = scene.size_override();
    let mut sizes = if !args.sizes.is_empty() {
        if let Some(size_override) = size_override {
            return Err(usage(format!("--sizes has no effect on {size_override}")));
        }
        args.sizes.clone()
    } else if size_override.is_some() || args.changes.size.is_some() {
        vec![scene.size]
    } else {
        let scaled_size = |fraction: f64| ((fraction * scene.size as f64) as u64).max(scene.simulation.info().min_size);
        default_sizes.unwrap_or(DEFAULT_SIZE_FRACTIONS.map(scaled_size)).into()
    };
    sizes.sort_unstable();
    sizes.dedup();

    let mut scenes = Vec::new();
    for size in sizes {
        let mut resized = scene.clone();
        resized.resize(size)?;
        scenes.push(resized);
    }
    Ok(scenes)
}
