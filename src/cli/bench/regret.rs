//! `tandem bench --regret`.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::benchmark::Hardware;
use crate::cli::args::BenchArgs;
use crate::cli::output_file::OutputFile;
use crate::cli::{options, output};
use crate::controller::{Score, score_policies};
use crate::model::{Scene, format_number, usage};
use crate::select::{Backend, format_count};
use crate::store;

const USUAL_TIME: Duration = Duration::from_secs(10);
const COLUMNS: [&str; 9] =
    ["scene", "size", "steps", "policy", "seconds", "regret", "is_projected", "switches", "backend"];
/// What is scored where no scene is named.
pub const USUAL_SCRIPT: [(&str, [u64; 3]); 3] =
    [("dam-break", [500, 8000, 120_000]), ("heat", [500, 8000, 200_000]), ("brunel", [200, 2500, 40_000])];

/// `scenes` are in order of size, one kind after another.
pub fn execute(scenes: Vec<Scene>, args: &BenchArgs, json: bool) -> Result<()> {
    let (machine, duration) = (args.machine.machine(true)?, args.seconds.unwrap_or(USUAL_TIME));
    let mut file = OutputFile::in_folder(args.out.as_deref(), "regret.csv", &args.overwrite)?;
    let mut scores = Vec::new();
    for scene in scenes {
        let prepared = options::prepared(&machine, scene)?;
        if prepared.setup.description().time.last_step.is_some() || prepared.setup.description().time.converges {
            return Err(usage("--regret needs a scene that steps through time"));
        }
        let backends: Vec<_> = Backend::ALL
            .into_iter()
            .filter(|&backend| machine.unavailable_reason(backend, &*prepared.setup).is_none())
            .collect();
        let found = score_policies(&machine, &prepared, &backends, duration)?;
        let regrets: Vec<_> =
            found.iter().map(|score| format!("{} {:.1}%", score.policy, 100.0 * score.regret)).collect();
        output::tell(&format!(
            "{} at {}: {}",
            prepared.start.scene.name,
            prepared.setup.description().size,
            regrets.join("; ")
        ));
        scores.extend(found);
        if let Some(file) = &mut file {
            file.write(|out| store::write_table(out, COLUMNS, &scores))?;
        }
    }
    let row = |score: &Score| {
        let seconds =
            format!("{}{}", format_number(score.seconds), if score.is_projected { ", projected" } else { "" });
        let regret = format!("{:.1}%", 100.0 * score.regret);
        [
            score.scene.clone(),
            format_count(score.size as u64),
            score.policy.to_owned(),
            seconds,
            regret,
            score.switches.to_string(),
            score.backend.to_string(),
        ]
    };
    let remark = if machine.has_software_adapter() {
        "The adapter is software, which Rules and Auto only choose with rules.software_gpu."
    } else {
        ""
    };
    output::result(json, &json!({ "machine": Hardware::of(&machine), "regret": scores }), || {
        output::table(["scene", "size", "policy", "seconds", "regret", "switches", "ended on"], scores.iter().map(row))
            + remark
    })
}
