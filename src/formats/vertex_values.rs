//! A value for each vertex of a mesh, from a table such as an exported `state.csv`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::DVec3;

use super::points::assign_axes;
use super::table::{Mapper, NumericTable, SheetChoice, TableFile};
use super::tokens::parse_number;
use crate::columns::{ColumnReport, Mapping, Role};

pub const VALUE: Role = Role { key: "initial_column", name: "value" };
pub const VERTEX: Role = Role { key: "initial_vertex_column", name: "vertex" };
/// Coordinates only serve to check the order of the rows, so no parameter chooses their columns.
const AXES: [Role; 3] = [Role { key: "", name: "x" }, Role { key: "", name: "y" }, Role { key: "", name: "z" }];

// A column is found by its whole normalised name among the `_NAMES`, or else by one of its words among the `_WORDS`.
const VALUE_NAMES: &[&str] = &["u", "temperature", "temp", "value"];
const VALUE_WORDS: &[&str] = &["t", "temperature", "temp", "value"];
const VERTEX_NAMES: &[&str] =
    &["id", "vertex", "vertexid", "index", "node", "nodeid", "nodenumber", "point", "pointid"];
const VERTEX_WORDS: &[&str] =
    &["id", "ids", "vertex", "vertices", "vert", "vtx", "vid", "index", "idx", "node", "point", "no", "nr", "unnamed"];
/// The limit on a value's magnitude, far within what sums in `f32` can hold.
const MAX_VALUE: f64 = 1e20;
/// A row's position is a vertex's within this fraction of the model's size.
const POSITION_TOLERANCE: f64 = 1e-3;

pub struct VertexValues {
    /// NaN for each vertex that the table gives no value.
    pub values: Vec<f64>,
    pub report: ColumnReport,
    pub warnings: Vec<String>,
}

/// Reads a value for each of `positions`, which are the vertices as the mesh's file lists them.
pub fn read(path: &Path, positions: &[DVec3], mapping: &Mapping) -> Result<VertexValues> {
    parse(&TableFile::open(path, mapping, SheetChoice::ONLY)?, positions, mapping)
}

/// Assigns the columns, and gives the one with the values.
fn map_columns(numeric: &NumericTable, mapper: &mut Mapper) -> Result<usize> {
    let is_whole = |column: usize| {
        let mut cells = numeric.table.sampled_cells(column);
        numeric.has_numbers(column)
            && cells.all(|cell| parse_number(cell).is_some_and(|value| value >= 0.0 && value.fract() == 0.0))
    };
    let unused_numeric =
        |mapper: &Mapper| Vec::from_iter(mapper.unused_columns().filter(|&column| numeric.has_numbers(column)));

    mapper.assign_by_name(VALUE, VALUE_NAMES)?;
    if numeric.table.width > 1 {
        mapper.assign_by_name(VERTEX, VERTEX_NAMES)?;
        mapper.assign_matching(VERTEX, |mapper, column| mapper.has_word(column, VERTEX_WORDS) && is_whole(column))?;
    }
    assign_axes(mapper, AXES)?;
    mapper.assign_matching(VALUE, |mapper, column| mapper.has_word(column, VALUE_WORDS) && !mapper.is_as_stored())?;

    // With no names, the columns are a vertex's number or not, its position or not, and its value.
    let unused = unused_numeric(mapper);
    let beside_value = unused.len() - usize::from(mapper.is_unassigned(VALUE) && !unused.is_empty());
    let is_nameless = numeric.table.header.is_empty();
    let has_room_for_vertex = beside_value == 1 || is_nameless && beside_value == 1 + AXES.len();
    if has_room_for_vertex && unused.first().is_some_and(|&first| is_whole(first)) {
        mapper.assign_in_order(&[VERTEX], &unused);
    }
    let unused = unused_numeric(mapper);
    if is_nameless && unused.len() == AXES.len() + 1 {
        mapper.assign_in_order(&AXES, &unused);
    }
    if mapper.is_as_stored()
        && let Some(&last) = unused.last()
    {
        mapper.assign_in_order(&[VALUE], &[last]);
    }
    mapper.assign_matching(VALUE, |_, column| numeric.has_numbers(column))?;
    mapper.require(VALUE)
}

fn parse(file: &TableFile, positions: &[DVec3], mapping: &Mapping) -> Result<VertexValues> {
    let name = &file.name;
    let numeric = NumericTable::find(&file.sample(), 1).with_context(|| format!("{name} has no numbers"))?;
    let mut mapper = Mapper::new(&numeric.table, &[&[VALUE, VERTEX][..], &AXES].concat(), mapping)?;
    let value_column = map_columns(&numeric, &mut mapper)?;
    let vertex_column = mapper.column(VERTEX);

    let mut warnings = Vec::new();
    let values = match vertex_column {
        Some(vertex_column) => {
            let numbered = read_by_vertex(&numeric, value_column, vertex_column, positions.len())?;
            if numbered.counts_from_one {
                warnings.push(format!("{} numbers the vertices from 1, and was read so", mapper.report.file));
            }
            numbered.values
        }
        None => read_in_order(&numeric, &mapper, value_column, positions)?,
    };

    let missing = values.iter().filter(|value| value.is_nan()).count();
    ensure!(missing < positions.len(), "{name} has no values");
    if missing > 0 {
        warnings.push(format!(
            "vertices that have no value in {}, and start at the ambient one: {missing}",
            mapper.report.file
        ));
    }
    // The report names the coordinates only where they were looked at.
    mapper.report.roles.retain(|(role, column)| !AXES.contains(role) || vertex_column.is_none() && column.is_some());
    Ok(VertexValues { values, report: mapper.report, warnings })
}

fn check_magnitude(value: f64) -> Result<()> {
    ensure!(value.is_nan() || value.abs() <= MAX_VALUE, "{value} is beyond {MAX_VALUE:e}");
    Ok(())
}

/// What a table with a column of vertex numbers gave.
struct NumberedValues {
    /// One for each vertex, and NaN where the table has none.
    values: Vec<f64>,
    counts_from_one: bool,
}

/// Reads a table whose rows name their vertices, for a mesh that has `count` of them.
fn read_by_vertex(
    numeric: &NumericTable,
    value_column: usize,
    vertex_column: usize,
    count: usize,
) -> Result<NumberedValues> {
    // The slot after the last vertex's is for a table that counts from 1.
    let mut by_vertex: Vec<Option<f64>> = vec![None; count + 1];
    numeric.for_each_row(&[value_column, vertex_column], &|_| true, |row| {
        let value = row[0];
        let id = row[1];
        check_magnitude(value)?;
        if value.is_nan() && id.is_nan() {
            return Ok(());
        }
        ensure!(
            (0.0..=count as f64).contains(&id) && id.fract() == 0.0,
            "{id} is not a vertex; the mesh's file has vertices 0 to {}",
            count - 1
        );
        let earlier = by_vertex[id as usize].replace(value);
        ensure!(
            earlier.is_none_or(|earlier| earlier.total_cmp(&value).is_eq()),
            "vertex {id} has had another value already"
        );
        Ok(())
    })?;

    let counts_from_one = by_vertex[0].is_none() && by_vertex[1..].iter().all(Option::is_some);
    ensure!(
        counts_from_one || by_vertex[count].is_none(),
        "{}: {count} is not a vertex; the mesh's file has vertices 0 to {}",
        numeric.table.name,
        count - 1
    );
    let slots = &by_vertex[usize::from(counts_from_one)..][..count];
    Ok(NumberedValues { values: slots.iter().map(|value| value.unwrap_or(f64::NAN)).collect(), counts_from_one })
}

/// Reads a table with a row for each of `positions` in turn. Any coordinates in it must not show another order.
fn read_in_order(
    numeric: &NumericTable,
    mapper: &Mapper,
    value_column: usize,
    positions: &[DVec3],
) -> Result<Vec<f64>> {
    let axis_columns: Option<Vec<usize>> = AXES.into_iter().map(|axis| mapper.column(axis)).collect();
    let columns = [vec![value_column], axis_columns.unwrap_or_default()].concat();
    let mut values = Vec::new();
    let mut listed_positions = Vec::new();
    numeric.for_each_row(&columns, &|_| true, |row| {
        check_magnitude(row[0])?;
        values.push(row[0]);
        if let [_, x, y, z] = *row {
            listed_positions.push(DVec3::new(x, y, z));
        }
        Ok(())
    })?;

    if values.len() != positions.len() {
        return Err(mapper.choice_error(&format!(
            "has {} rows, but the mesh's file has {} vertices; give a row for each, or a column `id`",
            values.len(),
            positions.len()
        )));
    }
    ensure!(
        mapper.is_as_stored() || !is_reordered(&listed_positions, positions),
        "{} lists the mesh's vertices in another order than its file does; add a column `id`",
        numeric.table.name
    );
    Ok(values)
}

/// Whether two lists hold the same positions in another order: they differ, but agree once each axis is sorted.
fn is_reordered(listed: &[DVec3], positions: &[DVec3]) -> bool {
    let size = positions.iter().map(|position| position.distance(positions[0])).fold(0.0, f64::max);
    let differ = |a: &[f64], b: &[f64]| a.iter().zip(b).any(|(a, b)| (a - b).abs() > POSITION_TOLERANCE * size);
    let coordinates = |list: &[DVec3], axis: usize| Vec::from_iter(list.iter().map(|position| position[axis]));
    let sorted_coordinates = |list: &[DVec3], axis: usize| {
        let mut values = coordinates(list, axis);
        values.sort_unstable_by(f64::total_cmp);
        values
    };

    (0..3).any(|axis| differ(&coordinates(listed, axis), &coordinates(positions, axis)))
        && !(0..3).any(|axis| differ(&sorted_coordinates(listed, axis), &sorted_coordinates(positions, axis)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, chosen: &[(&'static str, &'static str)]) -> Result<VertexValues> {
        let mapping = Mapping { chosen: chosen.to_vec(), ..Mapping::default() };
        parse(&TableFile::from_text(text, "x.csv"), &[DVec3::X, DVec3::Y, DVec3::Z], &mapping)
    }

    #[test]
    fn values_come_by_row_or_by_id_however_they_were_saved() {
        for text in [
            "1.5\n2\n-3",
            "u\n1,5\n2\n-3",
            "Vertex;T (°C)\n2;-3\n0;1,5\n1;2",
            "id,x,y,z,u,v\n0,9,9,9,1.5,7\n1,9,9,9,2,7\n2,9,9,9,-3,7",
            "vertex_index,temperature\n2,-3\n1,2\n0,1.5",
            "Temp_K,vtkOriginalPointIds,flux\n-3,2,0.1\n2,1,0.1\n1.5,0,0.1",
            ",kelvin\n2,-3\n1,2\n0,1.5",
            "Knoten,Wert\n2,-3\n1,2\n0,1.5",
            "Node Number\tTemperature\n3\t-3\n1\t1.5\n2\t2",
            "1 0 0 1.5\n0 1 0 2\n0 0 1 -3",
            "2 0 0 1 -3\n0 1 0 0 1.5\n1 0 1 0 2",
        ] {
            assert_eq!(read(text, &[]).unwrap().values, [1.5, 2.0, -3.0], "{text}");
        }
        assert_eq!(read("a,b\n1.5,0.5\n2,0.5\n-3,0.5", &[("initial_column", "A")]).unwrap().values, [1.5, 2.0, -3.0]);
    }

    #[test]
    fn a_missing_value_keeps_the_other_rows_in_place_and_is_reported() {
        for (text, gap) in [("#N/A\n1\n2", 0), ("u\n0\n#N/A\n2", 1), ("u,id\n#DIV/0!,2\n0,0\n1,1", 2)] {
            let VertexValues { values, warnings, .. } = read(text, &[]).unwrap();
            assert!(
                (0..3).all(|vertex| if vertex == gap {
                    values[vertex].is_nan()
                } else {
                    values[vertex] == vertex as f64
                }),
                "{text}"
            );
            assert!(warnings[0].ends_with("start at the ambient one: 1"));
        }
    }

    #[test]
    fn a_table_that_leaves_a_doubt_is_refused() {
        for (text, cause) in [
            ("1\n2", "has 2 rows"),
            ("id,u\n4,1", "line 2: 4 is not a vertex"),
            ("id,u\n3,1", "3 is not a vertex"),
            ("id,u\n1,1\n1,2", "line 3: vertex 1 has had another value"),
            ("before,after\n1.5,2\n1,2\n1,2", "set initial_column"),
            ("x,y,z,u\n0,0,1,5\n0,1,0,6\n1,0,0,7", "in another order"),
        ] {
            let error = read(text, &[]).err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
