//! `tandem bench --regret`: scores the policies that choose a backend.
//!
//! A policy's regret is the extra time that it takes, as a fraction of the time of the best fixed backend.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::benchmark::Hardware;
use crate::cli::args::BenchArgs;
use crate::cli::output_file::OutputFile;
use crate::cli::{options, output};
use crate::controller::{Score, score_policies};
use crate::model::{Scene, format_number, usage};
use crate::run::Machine;
use crate::select::{Backend, format_count};
use crate::store;

/// How long Auto runs at each size, unless `--seconds` says otherwise.
const DEFAULT_DURATION: Duration = Duration::from_secs(10);
const CSV_COLUMNS: [&str; 9] =
    ["scene", "size", "steps", "policy", "seconds", "regret", "is_projected", "switches", "backend"];
/// The scenes that are scored if none is named, each with its sizes.
pub const DEFAULT_SCENES: [(&str, [u64; 3]); 3] =
    [("dam-break", [500, 8000, 120_000]), ("heat", [500, 8000, 200_000]), ("brunel", [200, 2500, 40_000])];

/// Scores the policies on each of `scenes`, in which the sizes of one scene stand together, from the smallest up.
pub fn execute(scenes: Vec<Scene>, args: &BenchArgs, json: bool) -> Result<()> {
    let machine = args.machine().open(true)?;
    let duration = args.seconds.unwrap_or(DEFAULT_DURATION);
    let mut file = OutputFile::in_folder(args.out.as_deref(), "regret.csv", &args.overwrite)?;

    let mut scores = Vec::new();
    for scene in scenes {
        scores.extend(score_scene(&machine, scene, duration)?);
        if let Some(file) = &mut file {
            file.write(|out| store::write_table(out, CSV_COLUMNS, &scores))?;
        }
    }

    let value = json!({ "machine": Hardware::from_machine(&machine), "regret": scores });
    output::result(json, &value, || describe(&scores, &machine))
}

/// Scores every policy on `scene`, and prints their regrets to stderr as progress.
fn score_scene(machine: &Machine, scene: Scene, duration: Duration) -> Result<Vec<Score>> {
    let prepared = options::prepare_scene(machine, scene)?;
    let description = prepared.setup.description();
    if description.time.last_step.is_some() || description.time.converges {
        return Err(usage("--regret needs a scene that steps through time"));
    }

    let backends: Vec<_> = Backend::ALL
        .into_iter()
        .filter(|&backend| machine.unavailable_reason(backend, &*prepared.setup).is_none())
        .collect();
    let scores = score_policies(machine, &prepared, &backends, duration)?;

    let regrets: Vec<_> = scores.iter().map(|score| format!("{} {}", score.policy, format_regret(score))).collect();
    output::tell(&format!("{} at {}: {}", prepared.start.scene.name, description.size, regrets.join("; ")));
    Ok(scores)
}

fn format_regret(score: &Score) -> String {
    format!("{:.1}%", 100.0 * score.regret)
}

fn describe(scores: &[Score], machine: &Machine) -> String {
    let header = ["scene", "size", "policy", "seconds", "regret", "switches", "ended on"];
    let mut text = output::table(header, scores.iter().map(table_row));
    if machine.has_software_adapter() {
        text += "The adapter is software, which Rules and Auto only choose with rules.software_gpu.";
    }
    text
}

fn table_row(score: &Score) -> [String; 7] {
    let projected = if score.is_projected { ", projected" } else { "" };
    [
        score.scene.clone(),
        format_count(score.size as u64),
        score.policy.to_owned(),
        format!("{}{projected}", format_number(score.seconds)),
        format_regret(score),
        score.switches.to_string(),
        score.backend.to_string(),
    ]
}
