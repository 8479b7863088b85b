//! `tandem` with no command: the window, or what can be shown without one.

use std::path::Path;

use anyhow::{Error, Result, anyhow};

use super::args::{RunArgs, SceneArgs};
use super::{compare, options, output, run};
use crate::app::{Launch, Show, WindowError, run_window};
use crate::model::{Scene, usage};
use crate::run::{Machine, Stepping};
use crate::sims::SIMULATIONS;
use crate::store::tour;

const FIRST_SCENE: &str = "dam-break";
/// Small enough that even a software adapter is through all three in seconds.
const SMALL_SCENES: [(&str, u64); 3] = [("dam-break", 4000), ("heat", 8000), ("brunel", 2500)];

pub fn execute(mut args: RunArgs, json: bool) -> Result<()> {
    args.tour = args.tour.or_else(|| args.scene.take_if(|path| tour::is_tour(path)));
    let file = [&args.tour, &args.resume, &args.changes.input, &args.scene].into_iter().find_map(Option::clone);
    if args.scene.is_none() && args.resume.is_none() {
        // An input file alone opens in the scene that takes it.
        args.scene = Some(args.changes.input.clone().unwrap_or(FIRST_SCENE.into()));
    }
    if args.pictures.are_wanted() {
        return run::execute(args, json);
    }
    let needs_run = [
        ("--json", json),
        ("--out", args.out.is_some()),
        ("--overwrite", args.overwrite.overwrite),
        ("--switch-every", args.switch_every.is_some()),
    ];
    if let Some((flag, _)) = needs_run.into_iter().find(|(_, is_given)| *is_given) {
        return Err(usage(format!(
            "{flag} does not apply to the window; put a command first, as in `tandem run SCENE {flag}`"
        )));
    }

    let SceneArgs { size, set, seed, .. } = &args.changes;
    let names_a_run = file.is_some() || args.backend.is_some() || size.is_some() || seed.is_some() || !set.is_empty();
    let show = match &args.tour {
        Some(path) => Show::Tour(tour::read(path, SIMULATIONS)?),
        None if (args.present || args.loops) && !names_a_run => Show::BuiltInTour,
        None if args.loops => {
            return Err(usage("--loop runs a tour; leave out the scene and its options, or give --tour FILE"));
        }
        None if args.present => Show::Scene,
        None => Show::Work,
    };
    let ((scene, resume), is_bare) = (args.resolve()?, file.is_none() && matches!(show, Show::Work));
    let launch = Launch {
        scene: scene.clone(),
        resume,
        file,
        show,
        loops: args.loops,
        is_light: args.light,
        stepping: args.stepping.stepping(),
        threads: args.machine.threads,
        adapter: args.machine.adapter.clone(),
        rehearsed_losses: options::rehearsed_losses()?,
    };
    match run_window(launch) {
        Ok(()) => Ok(()),
        Err(WindowError::Failed(error)) => Err(error),
        Err(WindowError::Unavailable(missing)) => without_window(&args.machine.machine(true)?, scene, missing, is_bare),
    }
}

/// Bare `tandem` still answers its question, in the terminal. A call that named something fails.
fn without_window(machine: &Machine, scene: Scene, missing: Error, is_bare: bool) -> Result<()> {
    machine.check_forced(scene.policy.forced())?;
    if !is_bare {
        // A broken file is the more useful thing to hear about.
        options::prepared(machine, scene)?;
        return Err(anyhow!("cannot open the window: {missing:#}. `tandem run` needs none"));
    }
    let mut message = format!("Tandem cannot open its window: {missing:#}.");
    if let Some(reason) = machine.gpu.as_ref().err().filter(|reason| !message.contains(*reason)) {
        message += &format!("\nAlso, {reason}.");
    }
    output::tell(&format!(
        "{message}\nHere is `tandem compare` for three small scenes instead; `tandem --help` lists the commands."
    ));
    for (name, size) in SMALL_SCENES {
        let prepared =
            options::prepared(machine, SceneArgs { size: Some(size), ..SceneArgs::default() }.scene(Path::new(name))?)?;
        let goal = prepared.comparison_goal();
        output::print(&format!("\n{}", compare::compare(machine, prepared, goal, Stepping::default()).describe()))?;
    }
    Ok(())
}
