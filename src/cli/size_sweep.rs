//! `tandem calibrate` and `tandem report`, which both run a size sweep: they time one scene of each family of work
//! over a range of sizes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::args::{CalibrateArgs, ReportArgs};
use super::{options, output};
use crate::benchmark::{Hardware, SizeSweep, Sweep, SweepPurpose};
use crate::model::{is_same_file, usage};
use crate::run::Machine;
use crate::select::Profile;
use crate::sims::calibration_scenes;
use crate::store::{self, ProfileFile, Report, has_extension};

/// Times each calibration scene over its sizes, with a progress bar, and adds the measurements to `profile`.
///
/// `on_next_scene` is given the profile as each scene begins. Saving it there means that Ctrl-C loses little.
fn run_size_sweep(
    machine: &Machine,
    purpose: SweepPurpose,
    budget: Option<Duration>,
    profile: &mut Profile,
    mut on_next_scene: impl FnMut(&Profile) -> Result<()>,
) -> Result<Vec<Sweep>> {
    let budget = budget.unwrap_or(purpose.default_budget());
    let mut size_sweep = SizeSweep::new(machine, purpose, calibration_scenes()?, budget);
    let progress = output::progress_bar()?;

    while !size_sweep.is_done() {
        size_sweep.sleep();
        size_sweep.poll(profile);
        if let Some(sweep) = size_sweep.results().last()
            && progress.message() != sweep.scene
        {
            progress.set_message(sweep.scene.clone());
            on_next_scene(profile)?;
        }
        output::set_progress(&progress, size_sweep.progress().into());
    }

    progress.finish_and_clear();
    Ok(size_sweep.results().to_vec())
}

fn verdict_table(sweeps: &[Sweep]) -> String {
    output::table(["scene", ""], sweeps.iter().map(|sweep| [sweep.scene.clone(), sweep.verdict()]))
}

/// Measures this machine into Auto's profile, or with `--forget` deletes the profile.
pub fn calibrate(args: &CalibrateArgs, json: bool) -> Result<()> {
    let machine = args.machine.open(true)?;
    let mut file = ProfileFile::for_hardware(Hardware::from_machine(&machine))?;
    if args.forget {
        file.forget()?;
        return output::result(json, &json!({ "forgotten": file.path }), || format!("Forgot {}", file.path.display()));
    }

    let mut profile = match file.load() {
        Ok(profile) => profile,
        Err(error) => {
            output::warn(&format!("{error:#}"));
            Profile::default()
        }
    };
    store::prepare_file(&file.path)?;

    let sweeps =
        run_size_sweep(&machine, SweepPurpose::Calibration, args.seconds, &mut profile, |profile| file.save(profile))?;
    file.record_sweeps(&sweeps);
    file.save(&profile)?;

    let value = json!({ "profile": file.path, "machine": Hardware::from_machine(&machine), "families": sweeps });
    output::result(json, &value, || format!("{}Saved in {}", verdict_table(&sweeps), file.path.display()))
}

/// Chooses the path of the report's page, and checks that it can be written.
///
/// `out` is the page itself if it ends in `.html` or `.htm`, and otherwise its folder.
fn prepare_page_path(out: Option<&Path>) -> Result<PathBuf> {
    let is_page = |path: &Path| has_extension(path, "html") || has_extension(path, "htm");
    let path = match out {
        Some(page) if is_page(page) => std::path::absolute(page)?,
        Some(folder) => std::path::absolute(folder.join("report.html"))?,
        None => store::unused_path("tandem-report", ".html"),
    };

    if path.is_dir() {
        return Err(usage(format!("{} is a folder, so the page cannot have that name", path.display())));
    }
    store::prepare_file(&path)?;
    Ok(path)
}

/// Measures this machine and writes the HTML report. The measurements also go into Auto's profile.
pub fn report(args: &ReportArgs, json: bool) -> Result<()> {
    let against = args.against.as_deref().map(Report::read).transpose()?;
    let path = prepare_page_path(args.out.as_deref())?;
    if args.against.as_ref().is_some_and(|other| is_same_file(other, &path)) {
        return Err(usage(format!("--out would replace {}; choose another name", path.display())));
    }

    let machine = args.machine.open(true)?;
    let (mut file, mut profile) = ProfileFile::open(Hardware::from_machine(&machine), output::warn);
    let sweeps = run_size_sweep(&machine, SweepPurpose::Report, args.seconds, &mut profile, |_| Ok(()))?;
    let report = Report::new(Hardware::from_machine(&machine), sweeps);

    let kept = report.write(&path, against.as_ref(), args.overwrite.if_exists())?;
    output::tell_kept(kept);
    if let Some(file) = &mut file {
        file.record_sweeps(&report.families);
    }
    options::save_profile(file, &profile);

    let mut value = serde_json::to_value(&report)?;
    value["verdict"] = report.verdict().into();
    value["file"] = json!(path);
    output::result(json, &value, || {
        format!("{}\n\n{}Wrote {}", report.verdict(), verdict_table(&report.families), path.display())
    })
}
