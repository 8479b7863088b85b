//! `tandem validate`: runs the validation cases, prints a row for each check, and fails if any check does.

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::args::ValidateArgs;
use super::{options, output};
use crate::gpu::AdapterClass;
use crate::model::{format_number, unknown_name, usage};
use crate::run::Machine;
use crate::select::{Backend, Policy};
use crate::sims::VALIDATION_CASES;
use crate::validation::{Case, Validation};

#[derive(Serialize)]
struct CheckRow {
    case: &'static str,
    check: String,
    backend: &'static str,
    measured: f64,
    expected: f64,
    tolerance: f64,
    /// Where the expected value comes from. The tolerance is always Tandem's own.
    source: &'static str,
    passed: bool,
}

#[derive(Serialize)]
struct Report {
    passed: bool,
    adapter: Option<String>,
    checks: Vec<CheckRow>,
    /// The long cases that were left out.
    skipped: Vec<&'static str>,
}

pub fn execute(args: &ValidateArgs, json: bool) -> Result<()> {
    let mut cases = chosen_cases(args)?;
    let forced = options::requested_policy(args.backend)?.and_then(Policy::forced);
    let machine = args.machine.open(true)?;
    machine.check_forced(forced)?;
    let backends = match (forced, &machine.gpu()) {
        (Some(backend), _) => vec![backend],
        (None, Ok(gpu)) if gpu.class() != AdapterClass::Software => vec![Backend::Parallel, Backend::Gpu],
        (None, _) => vec![Backend::Parallel],
    };
    if let Err(reason) = &machine.gpu() {
        output::warn(&format!("the GPU is not checked: {reason}"));
    }

    let is_on_hardware_gpu =
        backends.contains(&Backend::Gpu) && machine.gpu().is_ok_and(|gpu| gpu.class() != AdapterClass::Software);
    let is_skipped = |case: &mut &Case| case.is_long && args.name.is_none() && !is_on_hardware_gpu;
    let skipped: Vec<&str> = cases.extract_if(.., is_skipped).map(|case| case.name).collect();
    if !skipped.is_empty() {
        output::warn(&format!(
            "these cases take minutes without a hardware GPU, and are left out unless you name one: {}",
            skipped.join(", ")
        ));
    }

    let data_folder = std::env::var_os("TANDEM_TEST_DATA").map(std::path::PathBuf::from);
    let gpu = machine.gpu().ok();
    let validation = Validation {
        data: data_folder.as_deref(),
        gpu: gpu.as_ref(),
        backends: &backends,
        input: args.input.as_deref(),
    };
    let mut checks = Vec::new();
    for case in cases {
        checks.extend(run_case(case, &validation, &machine)?);
    }

    ensure!(!checks.is_empty(), "no check was run");
    if let Some(backend) = forced
        && checks.iter().all(|row| row.backend != backend.name())
    {
        bail!("nothing was checked on {backend}, which this case does not run on; leave out --backend");
    }

    let failures = checks.iter().filter(|row| !row.passed).count();
    let total = checks.len();
    let report = Report { passed: failures == 0, adapter: validation.gpu.map(|gpu| gpu.title()), checks, skipped };
    output::result(json, &report, || report.describe())?;
    ensure!(report.passed, "{failures} of {total} checks missed their mark");
    Ok(())
}

/// The case that `args` names, or all cases. `--input` narrows them to those that take an input file.
fn chosen_cases(args: &ValidateArgs) -> Result<Vec<&'static Case>> {
    let mut cases: Vec<&Case> = VALIDATION_CASES.iter().copied().flatten().collect();
    if let Some(name) = &args.name {
        let known_names: Vec<_> = cases.iter().map(|case| case.name).collect();
        cases.retain(|case| name.eq_ignore_ascii_case(case.name));
        if cases.is_empty() {
            return Err(unknown_name("case", name, &known_names));
        }
    }

    cases.retain(|case| case.takes_input || args.input.is_none());
    if cases.is_empty() { Err(usage("this case takes no input file")) } else { Ok(cases) }
}

/// Runs `case` on the machine's threads, and returns a row for each of its checks.
fn run_case(case: &Case, validation: &Validation, machine: &Machine) -> Result<Vec<CheckRow>> {
    output::tell(&format!("validating {}", case.name));
    let checks =
        machine.install(|| (case.run)(validation)).with_context(|| format!("the case {} could not run", case.name))?;
    if checks.is_empty() {
        output::warn(&format!("the case {} was skipped: it has nothing to check on this machine", case.name));
    }

    let rows = checks.into_iter().map(|check| CheckRow {
        case: case.name,
        check: check.name.clone(),
        backend: check.backend.name(),
        measured: check.measured,
        expected: check.expected,
        tolerance: check.tolerance(),
        source: check.source,
        passed: check.passed(),
    });
    Ok(rows.collect())
}

impl Report {
    fn describe(&self) -> String {
        let cells = |row: &CheckRow| {
            let [measured, expected, tolerance] = [row.measured, row.expected, row.tolerance].map(format_number);
            let verdict = if row.passed { "pass" } else { "MISS" };
            [verdict, row.case, &row.check, row.backend, &measured, &expected, &tolerance, row.source]
                .map(str::to_owned)
        };
        let header = ["", "case", "check", "backend", "measured", "expected", "tolerance", "source"];
        format!(
            "{}A source gave the expected value. Every tolerance is Tandem's own.\nGPU: {}",
            output::table(header, self.checks.iter().map(cells)),
            self.adapter.as_deref().unwrap_or("none")
        )
    }
}
