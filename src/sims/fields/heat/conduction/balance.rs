//! The heat balance of a state, in watts, and what else a real part's run says about it.

use serde_json::json;

use crate::model::{Metrics, Verdict, format_number, format_within};
use crate::sims::fields::evolving::{FieldData, Findings, MAX, MIN};
use crate::sims::fields::heat::body::{Body, Exchange};
use crate::sims::fields::heat::problem::Problem;

/// A steady state is doubted if this share of the heat that enters is not accounted for.
const MAX_IMBALANCE: f64 = 1e-3;
/// A temperature is doubted until heat has spread over this many cells.
const MIN_RESOLVED_CELLS: f64 = 1.0;

const ABSOLUTE_ZERO_CELSIUS: f64 = -273.15;

pub struct Balance {
    pub body: Body,
    pub ambient: f64,
    /// Each source's title and watts.
    sources: Vec<(String, f64)>,
    /// The title of each held region.
    held: Vec<String>,
    has_watts: bool,
    is_steady: bool,
    /// What the mesh stands for, with no full stop.
    headline: String,
    mesh_diffusivity: f64,
}

impl Balance {
    pub fn new(problem: &Problem, body: Body, headline: String, mesh_diffusivity: f64) -> Self {
        let layout = &problem.layout;
        Self {
            body,
            ambient: layout.ambient,
            sources: layout.sources.iter().map(|source| (source.title.clone(), source.value)).collect(),
            held: layout.held.iter().map(|held| held.title.clone()).collect(),
            has_watts: problem.has_watts(),
            is_steady: problem.is_steady,
            headline,
            mesh_diffusivity,
        }
    }

    /// Each way by which heat enters, with its watts. They are negative where it leaves.
    fn flows(
        &self,
        data: &FieldData,
        first_row: usize,
        is_held_by_layout: impl Fn(usize) -> bool,
    ) -> Vec<(String, f64)> {
        let Body { network, exchanges, watts_per_degree, held_watts, convection_watts, .. } = &self.body;
        let (values, remainders) = data.values.as_flattened().split_at(data.values.as_flattened().len() / 2);
        let temperature = |row: usize| f64::from(values[row]) + f64::from(remainders[row]);

        // A node that paint or `hold` keeps fixed is given whatever it loses.
        let loss = |node: usize| {
            let Exchange { sink, target, source } = exchanges[node];
            let own = temperature(first_row + node);
            let outflow = |&(other, weight): &(u32, f64)| weight * (own - temperature(first_row + other as usize));
            network.row(node).iter().map(outflow).sum::<f64>() + sink * (own - target) - source
        };
        let free = &data.free.as_flattened()[first_row..];
        let kept = (0..network.rows()).filter(|&node| free[node] == 0.0 && !is_held_by_layout(node));

        let mut flows = self.sources.clone();
        flows.extend(self.held.iter().cloned().zip(held_watts.iter().map(|watts| watts.evaluate(temperature))));
        let others = [
            ("what is kept fixed", watts_per_degree * kept.map(loss).sum::<f64>()),
            ("convection", -convection_watts.evaluate(temperature)),
        ];
        flows.extend(others.into_iter().filter(|(_, watts)| *watts != 0.0).map(|(way, watts)| (way.to_owned(), watts)));
        flows
    }

    /// `row` is the state's row of the series, and `cell_width` that of a solid's typical cell.
    pub fn findings(
        &self,
        data: &FieldData,
        first_row: usize,
        row: &[f64],
        cell_width: Option<f64>,
        is_held_by_layout: impl Fn(usize) -> bool,
    ) -> Findings {
        let time = row[0];
        let span = row[1 + MAX] - row[1 + MIN];
        let [coldest, hottest] = [MIN, MAX].map(|series| format_within(row[1 + series], span));
        let is_unsolved = self.is_steady && time == 0.0;
        let mut readings = vec![format!("From {coldest}° to {hottest}°.")];
        let mut verdict = Verdict::default();
        if self.is_steady && !is_unsolved {
            verdict.finding = Some(format!("{}. It settles between {coldest}° and {hottest}°.", self.headline));
        }
        if self.has_watts && self.sources.is_empty() && self.held.is_empty() && coldest == hottest {
            verdict.finding =
                Some(format!("{}. Nothing heats it yet: click a face with + Watts or + Held.", self.headline));
        }
        if self.has_watts && row[1 + MIN] < ABSOLUTE_ZERO_CELSIUS {
            verdict
                .warnings
                .push("it falls below absolute zero, so a source takes more heat than can reach it".to_owned());
        }
        let depth = (self.mesh_diffusivity * time).sqrt();
        if !self.is_steady
            && span > 0.0
            && time > 0.0
            && cell_width.is_some_and(|width| depth < MIN_RESOLVED_CELLS * width)
        {
            verdict
                .warnings
                .push("heat has not yet crossed a cell, so the surface's values are rough; raise cells".to_owned());
        }
        if !self.has_watts {
            return Findings { metrics: Metrics::new(), readings, verdict };
        }

        let flows = self.flows(data, first_row, is_held_by_layout);
        let total = |sign: f64| flows.iter().map(|(_, watts)| (sign * watts).max(0.0)).sum::<f64>() + 0.0;
        let [entering, leaving] = [1.0, -1.0].map(total);
        readings.extend(flows.iter().map(|(way, watts)| {
            format!("{} W {} by {way}", format_number(watts.abs()), if *watts < 0.0 { "out" } else { "in" })
        }));
        let stored =
            if self.is_steady { String::new() } else { format!(", {} W stored", format_number(entering - leaving)) };
        readings.push(format!("Balance: {} W in, {} W out{stored}.", format_number(entering), format_number(leaving)));
        let is_even = coldest == hottest;
        if self.is_steady && !is_unsolved && !is_even && (entering - leaving).abs() > MAX_IMBALANCE * entering {
            verdict
                .warnings
                .push("the heat that leaves does not match what enters, so the steady state is in doubt".to_owned());
        }

        let metrics = Metrics::from_iter([
            ("source_watts".into(), json!(self.sources.iter().map(|(_, watts)| watts).sum::<f64>() + 0.0)),
            ("watts_in".into(), json!(entering)),
            ("watts_out".into(), json!(leaving)),
            ("watts_stored".into(), json!(entering - leaving)),
        ]);
        Findings { metrics, readings, verdict }
    }
}
