//! A simulation's results as arrays, and overwriting a field with one.

use rayon::prelude::*;

use super::error::{Error, check_finite, check_length};
use super::simulation::Simulation;
use crate::controller::{Selection, Summary};
use crate::model::{Column, ColumnData, Elements, Metrics, State, format_number, state_table, unknown_name};

/// Elements are read this many at a time, so that the columns that nobody asked for stay in the cache.
const CHUNK_ELEMENTS: usize = 4096;

fn position_among(kind: &str, name: &str, names: &[&str]) -> Result<usize, Error> {
    names.iter().position(|known| *known == name).ok_or_else(|| Error::from_input(unknown_name(kind, name, names)))
}

impl Simulation {
    /// How many elements are read: the rows of `state.csv`.
    fn row_count(&self, state: &State) -> usize {
        state_table(&**self.run.setup(), state, &self.run.scene().params).row_count
    }

    fn warn_if_unsolved(&mut self) {
        let time = &self.run.description().time;
        if self.steps() == 0 && (time.converges || time.last_step.is_some()) {
            self.warn(format!("{} is not solved yet, so these are its starting values; run it first", self.name()));
        }
    }

    /// What `pick` takes from each chunk of the present elements, in order.
    fn read_chunks<T: Send>(&mut self, pick: impl Fn(Elements) -> T + Sync) -> Result<Vec<T>, Error> {
        let state = self.state()?;
        let count = self.row_count(&state);
        let results = self.run.setup().results();
        let params = &self.run.scene().params;
        let read = |first: usize| pick(results.elements(&state, params, first..count.min(first + CHUNK_ELEMENTS)));
        Ok(self.machine.install(|| (0..count).into_par_iter().step_by(CHUNK_ELEMENTS).map(read).collect()))
    }

    /// The names of the fields, which have one number for each element.
    pub fn field_names(&self) -> Vec<&'static str> {
        self.run.description().fields.iter().map(|field| field.name).collect()
    }

    /// The names of the quantities that are sampled against time.
    pub fn series_names(&self) -> Vec<&str> {
        self.run.description().series.iter().map(|series| series.name.as_str()).collect()
    }

    /// The names of the quantities that have a vector for each element.
    pub fn vector_names(&self) -> Vec<&'static str> {
        self.run.description().vector_names().map(|(name, _)| name).collect()
    }

    /// A field's value for each element, as in that column of `state.csv`. The error for an unknown name lists the
    /// fields.
    pub fn field(&mut self, name: &str) -> Result<Vec<f32>, Error> {
        self.field_in_full(name).map(ColumnData::into_f32)
    }

    /// A field's value for each element, in `f64` where `f32` would lose digits, as of temperatures in kelvin.
    pub fn field_in_full(&mut self, name: &str) -> Result<ColumnData, Error> {
        let index = position_among("field", name, &self.field_names())?;
        self.warn_if_unsolved();
        let chunks = self.read_chunks(|mut elements| elements.fields.swap_remove(index))?;
        Ok(ColumnData::concat(chunks))
    }

    /// Each element's vector of this name, such as water's `velocity`.
    pub fn vectors(&mut self, name: &str) -> Result<Vec<[f32; 3]>, Error> {
        let index = position_among("vector", name, &self.vector_names())?;
        self.warn_if_unsolved();
        let chunks = self.read_chunks(|mut elements| elements.vectors.swap_remove(index))?;
        Ok(bytemuck::cast_vec(chunks.concat()))
    }

    /// Each element's position, in the units and axes of the scene or of its input.
    pub fn positions(&mut self) -> Result<Vec<[f64; 3]>, Error> {
        Ok(bytemuck::cast_vec(self.read_chunks(|elements| elements.positions)?.concat()))
    }

    /// The triangles over the elements of a built-in shape or an unrefined mesh. Other scenes have none.
    pub fn triangles(&self) -> Result<&[[u32; 3]], Error> {
        let mesh = &self.run.description().mesh;
        let rows = mesh.file_elements.unwrap_or(usize::MAX);
        if mesh.triangles.as_flattened().iter().any(|&corner| corner as usize >= rows) {
            return Err(Error::bad_input(
                "the mesh was refined, but fields are read at its own vertices; use its own triangles",
            ));
        }
        Ok(&mesh.triangles)
    }

    /// What the input calls each element, such as a neuron's id. `None` if it names none.
    pub fn ids(&self) -> Option<Vec<String>> {
        let results = self.run.setup().results();
        (0..self.run.description().size).map(|index| results.element_name(index).map(str::to_owned)).collect()
    }

    /// Overwrites a field, or a vector with three values for each element. The run goes on from the result.
    ///
    /// Only what the state holds can be written. The error for anything else lists what can.
    pub fn set_field(&mut self, name: &str, values: &[f64]) -> Result<(), Error> {
        position_among("field", name, &[self.field_names(), self.vector_names()].concat())?;
        let state = self.state()?;
        let setup = self.run.setup();
        let Some(writer) = setup.field_writer().filter(|writer| writer.writable().contains(&name)) else {
            let others = setup.field_writer().map_or("none".to_owned(), |writer| writer.writable().join(", "));
            let message = format!("{name} is computed, and cannot be written; in {} these can: {others}", self.name());
            return Err(Error::bad_input(message));
        };

        let width = if self.field_names().contains(&name) { 1 } else { 3 };
        let item = self.run.scene().simulation.info().item.to_lowercase();
        let rows = self.row_count(&state);
        check_length(name, values.len().div_ceil(width), rows, &item)?;
        check_length(name, values.len(), rows * width, "component")?;
        check_finite(name, values, width)?;
        if let Some(value) = values.iter().find(|value| value.abs() > f32::MAX.into()) {
            return Err(Error::bad_input(format!("{name} has {value:e}, which is beyond the range of 32-bit floats")));
        }

        let params = &self.run.scene().params;
        let written = self.machine.install(|| writer.write(&state, params, name, values)).map_err(Error::from_input)?;
        // No replay could get past this change.
        self.record_spikes()?;
        self.warn_all(written.warning);
        self.has_written_field = true;
        if state.time == 0.0 {
            self.resumed_from = None;
        }
        self.run.replace_state(written.state).map_err(Error::from_backend)?;
        self.settle()
    }

    /// The columns of `series.csv`: `time`, and then each series.
    pub fn series(&mut self) -> Result<Vec<Column>, Error> {
        let state = self.state()?;
        let mut values = match self.resumed_from.clone() {
            Some(point) => {
                if !point.series.is_complete() {
                    let time = format_number(point.series.complete_from());
                    self.warn(format!("the series begin at t = {time}, since a checkpoint holds only its latest rows"));
                }
                point.series.recent().rows().concat()
            }
            None => self.run.samples().series().first_row().to_vec(),
        };

        let names = [vec!["time"], self.series_names()].concat();
        let width = names.len();
        let append = |rows: &[f64]| {
            values.extend_from_slice(rows);
            Ok(())
        };
        self.history.rows().and_then(|rows| rows.read(width, append)).map_err(Error::from_file)?;
        if state.is_between_steps() {
            let (results, params) = (self.run.setup().results(), &self.run.scene().params);
            values.extend(self.machine.install(|| results.series_row(&state, params)));
        }

        let column = |(index, name)| Column::new(name, "", values.iter().skip(index).step_by(width).copied());
        Ok(names.into_iter().enumerate().map(column).collect())
    }

    /// The columns of a table that an export writes, by its name without `.csv`: `state`, `rates`, `modes` and so on.
    pub fn table(&mut self, name: &str) -> Result<Vec<Column>, Error> {
        self.warn_if_unsolved();
        let state = self.state()?;
        let (setup, params) = (&**self.run.setup(), &self.run.scene().params);
        self.machine.install(|| {
            let mut tables = setup.results().tables(&state, params);
            tables.insert(0, state_table(setup, &state, params));
            let names: Vec<&str> = tables.iter().map(|table| table.file_name.trim_end_matches(".csv")).collect();
            let table = &tables[position_among("table", name.trim_end_matches(".csv"), &names)?];
            Ok(table.read(0..table.row_count))
        })
    }

    /// The figures that `tandem run --json` reports as `metrics`.
    pub fn metrics(&mut self) -> Result<Metrics, Error> {
        self.warn_if_unsolved();
        let state = self.state()?;
        let (setup, params) = (self.run.setup(), &self.run.scene().params);
        let series = self.run.samples().series();
        let measure = || (setup.metrics(&state, series, params), setup.analysis().verdict(&state, params));
        let (metrics, verdict) = self.machine.install(measure);
        // A solver that has not begun has not failed to converge.
        if state.step > 0 {
            self.warn_all(verdict.warnings);
        }
        Ok(metrics)
    }

    /// All that `tandem run --json` prints.
    pub fn summary(&mut self) -> Result<serde_json::Value, Error> {
        Ok(serde_json::json!(self.summarise()?))
    }

    pub(crate) fn summarise(&mut self) -> Result<Summary, Error> {
        self.state()?;
        let selection = Selection::new(&self.tuner, &self.run, self.batching);
        let (run, wall_seconds) = (&mut self.run, self.wall_seconds);
        let mut summary = self.machine.install(move || Summary::new(run, selection, wall_seconds));
        self.warn_all(std::mem::take(&mut summary.warnings));
        summary.warnings.clone_from(&self.warnings.0);
        if self.has_written_field {
            summary.notes.push("A script has overwritten a field, so scene.toml does not repeat this run.".to_owned());
        }
        Ok(summary)
    }
}
