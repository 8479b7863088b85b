//! `tandem` with no command: opens the window, or where that is impossible compares the backends in the terminal.

use std::path::Path;

use anyhow::{Error, Result, anyhow};

use super::args::{RunArgs, SceneArgs};
use super::{compare, options, output, run};
use crate::app::{LaunchOptions, StartMode, WindowError, run_window};
use crate::memory::limit_kept_memory;
use crate::model::{Scene, usage};
use crate::run::{Machine, Stepping};
use crate::sims::SIMULATIONS;
use crate::store::tour;

const DEFAULT_SCENE: &str = "dam-break";
/// The scenes and sizes that are compared when there is no window. Even a software adapter finishes them in seconds.
const FALLBACK_SCENES: [(&str, u64); 3] = [("dam-break", 4000), ("heat", 8000), ("brunel", 2500)];

pub fn execute(mut args: RunArgs, json: bool) -> Result<()> {
    if args.tour.is_none() {
        args.tour = args.scene.take_if(|path| tour::is_tour(path)).map(Some);
    }
    if args.tour.is_some() && args.race {
        return Err(usage("--race does not go with a tour; give its stops `race = true`"));
    }
    let file = [&args.tour.clone().flatten(), &args.resume, &args.changes.input, &args.scene]
        .into_iter()
        .find_map(Option::clone);
    if args.scene.is_none() && args.resume.is_none() {
        // An input file alone opens in the scene that takes it.
        args.scene = Some(args.changes.input.clone().unwrap_or(DEFAULT_SCENE.into()));
    }

    if args.pictures.are_wanted() {
        return run::execute(args, json);
    }
    reject_headless_flags(&args, json)?;
    args.check_lanes()?;

    let start_mode = choose_show(&args, file.is_some())?;
    let is_bare = file.is_none() && matches!(start_mode, StartMode::Panels) && !args.race;
    leave_root_folder();
    limit_kept_memory();
    let (scene, resume) = args.resolve()?;
    let launch = LaunchOptions {
        scene: scene.clone(),
        resume,
        file,
        start_mode,
        race: args.race.then(|| args.lanes.settings()).transpose()?,
        loops: args.loops,
        is_light: args.light,
        quality: args.pictures.quality,
        stepping: args.stepping.stepping(),
        threads: args.machine.threads,
        adapter: args.machine.adapter.clone(),
        planned_device_losses: options::planned_device_losses()?,
    };

    match run_window(launch) {
        Ok(()) => Ok(()),
        Err(WindowError::Failed(error)) => Err(error),
        Err(WindowError::Unavailable(cause)) => without_window(&args.machine.open(true)?, scene, cause, is_bare),
    }
}

/// Moves to the user's documents if the program was started in `/`, as the Finder starts it. Pictures and tours are
/// saved in the working folder, and that one cannot be written.
fn leave_root_folder() {
    let has_no_arguments = std::env::args_os().len() == 1;
    if has_no_arguments
        && std::env::current_dir().is_ok_and(|folder| folder == Path::new("/"))
        && let Some(folders) = directories::UserDirs::new()
        && let Err(error) = std::env::set_current_dir(folders.document_dir().unwrap_or(folders.home_dir()))
    {
        output::warn(&format!("files will be saved in /, since your documents cannot be reached: {error}"));
    }
}

/// Fails if a flag was given that only means something without the window.
fn reject_headless_flags(args: &RunArgs, json: bool) -> Result<()> {
    let flags = [
        ("--json", json),
        ("--out", args.out.is_some()),
        ("--overwrite", args.overwrite.overwrite),
        ("--switch-every", args.switch_every.is_some()),
    ];
    for (flag, is_given) in flags {
        if is_given {
            return Err(usage(format!(
                "{flag} does not apply to the window; put a command first, as in `tandem run SCENE {flag}`"
            )));
        }
    }
    Ok(())
}

/// Decides whether the window presents a tour, presents one scene, or opens for ordinary work.
fn choose_show(args: &RunArgs, names_scene_or_file: bool) -> Result<StartMode> {
    let SceneArgs { size, set, seed, .. } = &args.changes;
    let names_a_run = names_scene_or_file
        || args.race
        || args.backend.is_some()
        || size.is_some()
        || seed.is_some()
        || !set.is_empty();
    match &args.tour {
        Some(Some(path)) => Ok(StartMode::Tour(tour::read(path, SIMULATIONS)?)),
        Some(None) => Ok(StartMode::BuiltInTour),
        None if (args.present || args.loops) && !names_a_run => Ok(StartMode::BuiltInTour),
        None if args.loops => {
            Err(usage("--loop runs a tour; leave out the scene and its options, or give --tour FILE"))
        }
        None if args.present => Ok(StartMode::Presentation),
        None => Ok(StartMode::Panels),
    }
}

/// Handles a window that cannot open, for the reason `cause`.
///
/// A call that `is_bare`, naming no scene, file or tour, compares the backends in the terminal. Any other call fails.
fn without_window(machine: &Machine, scene: Scene, cause: Error, is_bare: bool) -> Result<()> {
    machine.check_forced(scene.policy.forced())?;
    if !is_bare {
        // A broken file is the more useful thing to hear about.
        options::prepare_scene(machine, scene)?;
        return Err(anyhow!("cannot open the window: {cause:#}. `tandem run` and `tandem race` need none"));
    }

    let mut message = format!("Tandem cannot open its window: {cause:#}.");
    if let Err(reason) = &machine.gpu()
        && !message.contains(reason)
    {
        message += &format!("\nAlso, {reason}.");
    }
    output::tell(&format!(
        "{message}\nHere is `tandem compare` for three small scenes instead; `tandem --help` lists the commands."
    ));
    compare_fallback_scenes(machine)
}

fn compare_fallback_scenes(machine: &Machine) -> Result<()> {
    for (name, size) in FALLBACK_SCENES {
        let changes = SceneArgs { size: Some(size), ..SceneArgs::default() };
        let scene = changes.load_scene(Path::new(name))?;
        let prepared = options::prepare_scene(machine, scene)?;
        let goal = prepared.comparison_goal();
        let report = compare::compare_backends(machine, prepared, goal, Stepping::default());
        output::print(&format!("\n{}", report.describe()))?;
    }
    Ok(())
}
