//! `tandem calibrate` and `tandem report`, which both time every family of work over its sizes.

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
use crate::store::{self, ProfileFile, Report};

/// `keep` is given the profile as each family begins, so that Ctrl-C loses little.
fn survey(
    machine: &Machine,
    aim: SweepPurpose,
    budget: Option<Duration>,
    profile: &mut Profile,
    mut keep: impl FnMut(&Profile) -> Result<()>,
) -> Result<Vec<Sweep>> {
    let mut survey = SizeSweep::new(machine, aim, calibration_scenes()?, budget.unwrap_or(aim.default_budget()));
    let progress = output::progress_bar()?;
    while !survey.is_done() {
        survey.sleep();
        survey.poll(profile);
        if let Some(sweep) = survey.results().last().filter(|sweep| progress.message() != sweep.scene) {
            progress.set_message(sweep.scene.clone());
            keep(profile)?;
        }
        output::show_share(&progress, survey.progress().into());
    }
    progress.finish_and_clear();
    Ok(survey.results().to_vec())
}

fn verdicts(sweeps: &[Sweep]) -> String {
    output::table(["scene", ""], sweeps.iter().map(|sweep| [sweep.scene.clone(), sweep.verdict()]))
}

pub fn calibrate(args: &CalibrateArgs, json: bool) -> Result<()> {
    let machine = args.machine.machine(true)?;
    let mut file = ProfileFile::of(Hardware::of(&machine))?;
    if args.forget {
        file.forget()?;
        return output::result(json, &json!({ "forgotten": file.path }), || format!("Forgot {}", file.path.display()));
    }
    let mut profile = file.load().inspect_err(|error| output::warn(&format!("{error:#}"))).unwrap_or_default();
    store::prepare_file(&file.path)?;
    let sweeps = survey(&machine, SweepPurpose::Calibration, args.seconds, &mut profile, |profile| file.save(profile))?;
    file.keep_sweeps(&sweeps);
    file.save(&profile)?;
    let value = json!({ "profile": file.path, "machine": Hardware::of(&machine), "families": sweeps });
    output::result(json, &value, || format!("{}Saved in {}", verdicts(&sweeps), file.path.display()))
}

/// `out` is the page itself if it ends in `.html`, and otherwise its folder.
fn page_path(out: Option<&Path>) -> Result<PathBuf> {
    let is_page = |path: &Path| {
        path.extension()
            .is_some_and(|extension| ["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
    };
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

pub fn report(args: &ReportArgs, json: bool) -> Result<()> {
    let against = args.against.as_deref().map(Report::read).transpose()?;
    let path = page_path(args.out.as_deref())?;
    if args.against.as_ref().is_some_and(|other| is_same_file(other, &path)) {
        return Err(usage(format!("--out would replace {}; choose another name", path.display())));
    }
    let machine = args.machine.machine(true)?;
    let (mut file, mut profile) = ProfileFile::open(Hardware::of(&machine), output::warn);
    let report = Report::new(
        Hardware::of(&machine),
        survey(&machine, SweepPurpose::Report, args.seconds, &mut profile, |_| Ok(()))?,
    );
    output::tell_kept(report.write(&path, against.as_ref(), args.overwrite.older())?);
    file.iter_mut().for_each(|file| file.keep_sweeps(&report.families));
    options::save_profile(file, &profile);
    let mut value = serde_json::to_value(&report)?;
    (value["verdict"], value["file"]) = (report.verdict().into(), json!(path));
    output::result(json, &value, || {
        format!("{}\n\n{}Wrote {}", report.verdict(), verdicts(&report.families), path.display())
    })
}
