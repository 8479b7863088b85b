//! The report on a machine: one HTML page that needs nothing else, and holds its own figures as JSON.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::chart::{self, escaped};
use super::{Draft, Kept, Older};
use crate::benchmark::{Hardware, Lead, Sweep};
use crate::formats::text;
use crate::model::check_format;
use crate::model::{format_number, rough_count};
use crate::select::{Backend, format_count};

const FORMAT: u32 = 1;
const LARGEST_BYTES: u64 = 16 << 20;
const DATA_MARK: &str = "id=\"tandem-report\"";
const PAGE: &str = include_str!("../../assets/report.html");

#[derive(Serialize, Deserialize)]
pub struct Report {
    format: u32,
    pub machine: Hardware,
    pub families: Vec<Sweep>,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

fn describe(machine: &Hardware) -> String {
    let gpu = machine
        .adapter
        .as_ref()
        .zip(machine.driver.as_ref())
        .map(|(adapter, driver)| format!("{adapter}, driver {driver}"));
    escaped(&format!(
        "CPU: {}, {} threads. GPU: {}. Tandem {}.",
        machine.cpu,
        machine.threads,
        gpu.as_deref().unwrap_or("none"),
        machine.version
    ))
}

fn summary_row(sweep: &Sweep, title: &str) -> String {
    let crossover = match sweep.gpu_lead() {
        None => "not timed".to_owned(),
        Some(Lead::Never) => {
            let doubt = if sweep.is_cut_short { ", where the time ran out" } else { "" };
            format!("not up to {}{doubt}", format_count(sweep.largest_compared().unwrap_or(0)))
        }
        Some(Lead::Always(_)) => "at every size".to_owned(),
        Some(Lead::From(size)) => format!("from {}", rough_count(size)),
        Some(Lead::Until(size)) => format!("below {}", rough_count(size)),
    };
    let live = Backend::ALL.map(|backend| match sweep.live_size(backend) {
        Some((size, true)) => format!("{} or more", format_count(size as u64)),
        Some((size, false)) => rough_count(size),
        None => if sweep.of(backend).next().is_some() { "none" } else { "not timed" }.to_owned(),
    });
    let agreement = match sweep.agrees().zip(sweep.max_difference) {
        Some((true, 0.0)) => "yes, exactly".to_owned(),
        Some((agrees, difference)) => {
            format!("{}, within {}", if agrees { "yes" } else { "NO" }, format_number(difference))
        }
        None => "not compared".to_owned(),
    };
    let cells = [title, &sweep.items, &crossover, &live[0], &live[1], &live[2], &agreement];
    format!("<tr>{}</tr>\n", cells.map(|cell| format!("<td>{}</td>", escaped(cell))).concat())
}

impl Report {
    pub fn new(machine: Hardware, families: Vec<Sweep>) -> Self {
        Self { format: FORMAT, machine, families }
    }

    /// From the page, or from what `--json` printed.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let text = text::decode(text::read_bytes(path, LARGEST_BYTES)?, &name.to_string(), "HTML or JSON")?;
        let script = text.split_once(DATA_MARK).and_then(|(_, rest)| rest.split_once('>')?.1.split_once("</script"));
        let (data, damaged) = (script.map_or(text.as_str(), |(data, _)| data), || {
            format!("{name} is not a report that `tandem report` wrote, or it is damaged")
        });
        let Version { format } = serde_json::from_str(data).with_context(damaged)?;
        check_format(&name, "report", format, FORMAT)?;
        let report: Self = serde_json::from_str(data).with_context(damaged)?;
        ensure!(report.families.iter().all(Sweep::is_valid), damaged());
        Ok(report)
    }

    pub fn verdict(&self) -> String {
        let winning = |sweep: &&Sweep| {
            matches!(sweep.gpu_lead(), Some(Lead::From(_) | Lead::Always(_))) && sweep.agrees() != Some(false)
        };
        let (wins, all) = (self.families.iter().filter(winning).count(), self.families.len());
        let speed = match wins {
            _ if self.machine.adapter.is_none() => "This machine has no GPU that Tandem can use.".to_owned(),
            _ if self.machine.is_software => {
                "This machine's only adapter is software that runs on the CPU, so there is no GPU to gain from."
                    .to_owned()
            }
            0 => "The GPU is not worth it on this machine: it wins none of these kinds of work at their largest sizes."
                .to_owned(),
            _ => format!("The GPU is worth it for {wins} of {all} kinds of work, from the sizes below."),
        };
        let wrong: Vec<&str> = self
            .families
            .iter()
            .filter(|sweep| sweep.agrees() == Some(false))
            .map(|sweep| sweep.scene.as_str())
            .collect();
        match wrong.is_empty() {
            true if self.families.iter().all(|sweep| sweep.agrees().is_some()) => {
                format!("{speed} The backends' answers agree.")
            }
            true => speed,
            false => format!("{speed} The answers differ in {}.", wrong.join(", ")),
        }
    }

    pub fn write(&self, path: &Path, against: Option<&Self>, older: Older) -> Result<Option<Kept>> {
        let (mut rows, mut sections) = (String::new(), String::new());
        for sweep in &self.families {
            let other = against.and_then(|other| other.families.iter().find(|other| other.scene == sweep.scene));
            rows += &summary_row(sweep, &sweep.title);
            rows.extend(
                other.map(|other| summary_row(other, "on the other machine").replace("<tr>", "<tr class=\"other\">")),
            );
            let (title, scene, verdict) = (escaped(&sweep.title), escaped(&sweep.scene), escaped(&sweep.verdict()));
            let remark = other
                .map(|other| format!("<p class=\"other\">On the other machine: {}</p>\n", escaped(&other.verdict())))
                .unwrap_or_default();
            sections += &format!(
                "<section>\n<h2>{title} <code>{scene}</code></h2>\n<p>{verdict}</p>\n{remark}{}</section>\n",
                chart::svg(sweep, other)
            );
        }
        let other = against
            .map(|other| {
                format!("<p class=\"other\">The other machine, drawn dashed. {}</p>", describe(&other.machine))
            })
            .unwrap_or_default();
        let data = serde_json::to_string(self)?.replace('<', "\\u003c");
        let parts = [escaped(&self.verdict()), describe(&self.machine), other, rows, sections, data];
        // One pass, so that a mark within a part stays text.
        let page: String = PAGE
            .split("<!-- part -->")
            .zip(parts.iter().map(String::as_str).chain([""]))
            .flat_map(|(frame, part)| [frame, part])
            .collect();
        Draft::with(path, |out| Ok(out.write_all(page.as_bytes())?))?.commit(older)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::benchmark::Point;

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
        let sweep = Sweep { title: text.to_owned(), items: text.to_owned(), points, ..Sweep::default() };
        Report::new(Hardware { cpu: text.to_owned(), ..Hardware::new(2, None) }, vec![sweep])
    }

    #[test]
    fn text_stays_text_and_the_page_gives_its_figures_back() {
        let (file, text) = (tempfile::NamedTempFile::new().unwrap(), "</script><b id=\"tandem-report\">&<!-- part -->");
        report(text).write(file.path(), Some(&report(text)), Older::Replace).unwrap();
        assert!(!std::fs::read_to_string(&file).unwrap().contains("<b id"));
        assert_eq!(
            serde_json::to_value(Report::read(file.path()).unwrap()).unwrap(),
            serde_json::to_value(report(text)).unwrap()
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_mangled_report_is_refused_by_name_or_can_be_drawn(place: prop::sample::Index, typed in "[-0-9e\",]{0,3}") {
            let (file, mut text) = (tempfile::NamedTempFile::new().unwrap(), serde_json::to_string(&report("a")).unwrap());
            let place = place.index(text.len());
            text.replace_range(place..=place, &typed);
            std::fs::write(&file, text).unwrap();
            match Report::read(file.path()) {
                Ok(other) => prop_assert!(report("b").write(file.path(), Some(&other), Older::Replace).is_ok()),
                Err(error) => prop_assert!(error.to_string().starts_with(file.path().to_str().unwrap())),
            }
        }
    }
}
