//! `tandem inspect`: prints what a scene's simulation finds in its input file.

use anyhow::Result;

use super::args::InspectArgs;
use super::output;
use crate::model::{Task, format_metric};

pub fn execute(args: &InspectArgs, json: bool) -> Result<()> {
    let scene = args.changes.load_scene(&args.file)?;
    let report = scene.simulation.inspect(&scene, &Task::default())?;
    let rows = report.iter().map(|(key, value)| [key.clone(), format_metric(value)]);
    output::result(json, &report, || output::table(["file", &args.file.to_string_lossy()], rows))
}
