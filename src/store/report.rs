//! The report on a machine: one self-contained HTML page.
//!
//! The page also holds its figures as JSON, so that it can be read back and compared with another machine's.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::atomic::{AtomicFile, Backup, IfExists};
use super::chart::{self, escape_markup};
use crate::benchmark::{Explanation, Hardware, Lead, Sweep};
use crate::formats::text;
use crate::model::{check_format, format_number, format_rough_count, format_size};
use crate::select::{Backend, format_count};

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: u64 = 16 << 20;
const TEMPLATE: &str = include_str!("../../assets/report.html");
/// Marks each place in [`TEMPLATE`] that is filled in.
const PLACEHOLDER: &str = "<!-- part -->";
/// The attribute of the `<script>` element that holds the figures.
const DATA_ELEMENT_ID: &str = "id=\"tandem-report\"";

#[derive(Serialize, Deserialize)]
pub struct Report {
    format: u32,
    pub machine: Hardware,
    /// One size sweep for each kind of work.
    pub families: Vec<Sweep>,
}

/// Only the format, which is read first so that a newer report is not taken for a damaged one.
#[derive(Deserialize)]
struct FormatOnly {
    format: u32,
}

impl Report {
    pub fn new(machine: Hardware, families: Vec<Sweep>) -> Self {
        Self { format: FORMAT, machine, families }
    }

    /// Reads a report from its HTML page, or from what `--json` printed.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let damaged = || format!("{name} is not a report that `tandem report` wrote, or it is damaged");
        let text = text::decode(text::read_bytes(path, MAX_FILE_BYTES)?, &name.to_string(), "HTML or JSON")?;
        let json = embedded_json(&text).unwrap_or(&text);

        let FormatOnly { format } = serde_json::from_str(json).with_context(damaged)?;
        check_format(&name, "report", format, FORMAT)?;

        let report: Self = serde_json::from_str(json).with_context(damaged)?;
        ensure!(report.families.iter().all(Sweep::is_valid), damaged());
        Ok(report)
    }

    /// Says whether the GPU is worth using on this machine, and whether the backends' answers agree.
    pub fn verdict(&self) -> String {
        let speed = self.speed_verdict();
        let disagreeing_scenes: Vec<&str> = self
            .families
            .iter()
            .filter(|sweep| sweep.agrees() == Some(false))
            .map(|sweep| sweep.scene.as_str())
            .collect();

        if !disagreeing_scenes.is_empty() {
            format!("{speed} The answers differ in {}.", disagreeing_scenes.join(", "))
        } else if self.families.iter().all(|sweep| sweep.agrees().is_some()) {
            format!("{speed} The backends' answers agree.")
        } else {
            speed
        }
    }

    fn speed_verdict(&self) -> String {
        if self.machine.adapter.is_none() {
            return "This machine has no GPU that Tandem can use.".to_owned();
        }
        if self.machine.is_software {
            return "This machine's only adapter is software that runs on the CPU, so there is no GPU to gain from."
                .to_owned();
        }

        let gpu_wins = |sweep: &&Sweep| {
            matches!(sweep.gpu_lead(), Some(Lead::From(_) | Lead::Always(_))) && sweep.agrees() != Some(false)
        };
        let total = self.families.len();
        match self.families.iter().filter(gpu_wins).count() {
            0 => "The GPU is not worth it on this machine: it wins none of these kinds of work at their largest sizes."
                .to_owned(),
            wins => format!("The GPU is worth it for {wins} of {total} kinds of work, from the sizes below."),
        }
    }

    /// Writes the HTML page. The figures of `against`, another machine's report, are shown beside this one's.
    pub fn write(&self, path: &Path, against: Option<&Self>, if_exists: IfExists) -> Result<Option<Backup>> {
        let page = self.to_html(against)?;
        AtomicFile::with(path, |out| Ok(out.write_all(page.as_bytes())?))?.commit(if_exists)
    }

    fn to_html(&self, against: Option<&Self>) -> Result<String> {
        let mut rows = String::new();
        let mut sections = String::new();
        for sweep in &self.families {
            let other = against.and_then(|report| report.families.iter().find(|other| other.scene == sweep.scene));
            rows += &summary_row(sweep, &sweep.title);
            if let Some(other) = other {
                rows += &summary_row(other, "on the other machine").replace("<tr>", "<tr class=\"other\">");
            }
            sections += &section(sweep, other);
        }

        let other_machine = match against {
            Some(report) => {
                format!("<p class=\"other\">The other machine, drawn dashed. {}</p>", machine_html(&report.machine))
            }
            None => String::new(),
        };
        // With `<` escaped, no text in the figures can close their `<script>` element.
        let json = serde_json::to_string(self)?.replace('<', "\\u003c");
        let verdict = escape_markup(&self.verdict());
        Ok(fill_template(&[verdict, machine_html(&self.machine), other_machine, rows, sections, json]))
    }
}

/// The figures in a report's page, or `None` if `page` has no element for them.
fn embedded_json(page: &str) -> Option<&str> {
    let (_, after_id) = page.split_once(DATA_ELEMENT_ID)?;
    let (_, after_tag) = after_id.split_once('>')?;
    let (json, _) = after_tag.split_once("</script")?;
    Some(json)
}

/// Replaces the template's placeholders with `parts`, in order. It takes one pass, so one within a part stays text.
fn fill_template(parts: &[String]) -> String {
    let mut page = String::new();
    for (index, fixed_text) in TEMPLATE.split(PLACEHOLDER).enumerate() {
        page += fixed_text;
        if let Some(part) = parts.get(index) {
            page += part;
        }
    }
    page
}

fn machine_html(machine: &Hardware) -> String {
    let gpu = match (&machine.adapter, &machine.driver) {
        (Some(adapter), Some(driver)) => format!("{adapter}, driver {driver}"),
        _ => "none".to_owned(),
    };
    let Hardware { cpu, threads, version, .. } = machine;
    escape_markup(&format!("CPU: {cpu}, {threads} threads. GPU: {gpu}. Tandem {version}."))
}

/// The heading, the verdict and the charts of one sweep. `other` is the same scene on another machine.
fn section(sweep: &Sweep, other: Option<&Sweep>) -> String {
    let title = escape_markup(&sweep.title);
    let scene = escape_markup(&sweep.scene);
    let verdict = escape_markup(&sweep.verdict());
    let other_verdict = match other {
        Some(other) => format!("<p class=\"other\">On the other machine: {}</p>\n", escape_markup(&other.verdict())),
        None => String::new(),
    };
    let chart = chart::svg(sweep, other);
    let explanation = sweep.explanation.as_ref().map(|explanation| explanation_figures(explanation, &sweep.items));
    format!(
        "<h2>{title} <code>{scene}</code></h2>\n<section>\n<figure>\n<p>{verdict}</p>\n{other_verdict}{chart}</figure>\n\
         {}</section>\n",
        explanation.unwrap_or_default()
    )
}

/// The charts of speed-up against threads and of the parts of a step, each under a sentence.
fn explanation_figures(explanation: &Explanation, items: &str) -> String {
    let size = format_size(explanation.size, items);
    let figure = |subject: &str, finding: Option<String>, chart: String| {
        let text = escape_markup(&format!("{subject}, with {size}. {}", finding.unwrap_or_default()));
        format!("<figure>\n<p>{text}</p>\n{chart}</figure>\n")
    };
    let threads = chart::threads_svg("", &[("measured".to_owned(), explanation.threads.clone())]);
    let parts = chart::step_parts_svg(&explanation.steps);
    figure("Speed-up against threads", explanation.threads_sentence(), threads)
        + &figure("Where the time of a step goes", explanation.gpu_sentence(), parts)
}

/// One sweep's row in the table at the top of the page.
fn summary_row(sweep: &Sweep, title: &str) -> String {
    let [serial, parallel, gpu] = Backend::ALL.map(|backend| live_size_cell(sweep, backend));
    let cells = [title, &sweep.items, &crossover_cell(sweep), &serial, &parallel, &gpu, &agreement_cell(sweep)];
    format!("<tr>{}</tr>\n", cells.map(|cell| format!("<td>{}</td>", escape_markup(cell))).concat())
}

/// Says at which sizes the GPU wins.
fn crossover_cell(sweep: &Sweep) -> String {
    match sweep.gpu_lead() {
        None => "not timed".to_owned(),
        Some(Lead::Never) => {
            let caveat = if sweep.is_cut_short { ", where the time ran out" } else { "" };
            format!("not up to {}{caveat}", format_count(sweep.max_compared_size().unwrap_or(0)))
        }
        Some(Lead::Always(_)) => "at every size".to_owned(),
        Some(Lead::From(size)) => format!("from {}", format_rough_count(size)),
        Some(Lead::Until(size)) => format!("below {}", format_rough_count(size)),
    }
}

/// Says up to which size `backend` keeps the scene's pace.
fn live_size_cell(sweep: &Sweep, backend: Backend) -> String {
    match sweep.max_live_size(backend) {
        Some(live) if live.is_lower_bound => format!("{} or more", format_count(live.size as u64)),
        Some(live) => format_rough_count(live.size),
        None if sweep.points_of(backend).next().is_some() => "none".to_owned(),
        None => "not timed".to_owned(),
    }
}

/// Says whether the backends' answers agree, and how closely.
fn agreement_cell(sweep: &Sweep) -> String {
    match sweep.max_difference {
        None => "not compared".to_owned(),
        Some(0.0) => "yes, exactly".to_owned(),
        Some(difference) => {
            let answer = if sweep.agrees() == Some(true) { "yes" } else { "NO" };
            format!("{answer}, within {}", format_number(difference))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::benchmark::{PartKind, Point, StepBreakdown, StepPart, ThreadPoint};

    fn report(text: &str) -> Report {
        let point = |size, backend| Point {
            size,
            backend,
            ms_per_step: 0.25,
            ms_low: 0.2,
            ms_high: 0.3,
            live_steps: 60.0,
            by_rules: None,
            situation: None,
        };
        let points = vec![point(10, Backend::Serial), point(10, Backend::Gpu), point(900, Backend::Serial)];
        let parts = vec![StepPart { name: text.to_owned(), kind: PartKind::FixedCost, ms: 0.25 }];
        let explanation = Some(Explanation {
            size: 900,
            threads: vec![ThreadPoint { threads: 2, speedup: 1.5 }],
            steps: vec![StepBreakdown { backend: Backend::Gpu, reads_back: false, parts }],
        });
        let sweep = Sweep { title: text.to_owned(), items: text.to_owned(), points, explanation, ..Sweep::default() };
        Report::new(Hardware { cpu: text.to_owned(), ..Hardware::new(2, None) }, vec![sweep])
    }

    #[test]
    fn text_stays_text_and_the_page_gives_its_figures_back() {
        let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let text = "</script><b id=\"tandem-report\">&<!-- part -->";
        report(text).write(&file, Some(&report(text)), IfExists::Replace).unwrap();
        assert!(!std::fs::read_to_string(&file).unwrap().contains("<b id"));
        assert_eq!(
            serde_json::to_value(Report::read(&file).unwrap()).unwrap(),
            serde_json::to_value(report(text)).unwrap()
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_mangled_report_is_refused_by_name_or_can_be_drawn(position: prop::sample::Index, typed in "[-0-9e\",]{0,3}") {
            let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
            let mut text = serde_json::to_string(&report("a")).unwrap();
            let position = position.index(text.len());
            text.replace_range(position..=position, &typed);
            std::fs::write(&file, text).unwrap();
            match Report::read(&file) {
                Ok(other) => prop_assert!(report("b").write(&file, Some(&other), IfExists::Replace).is_ok()),
                Err(error) => prop_assert!(error.to_string().starts_with(file.to_str().unwrap())),
            }
        }
    }
}
