//! Geomview's OFF, as text: a keyword, the counts, a line for each vertex, and a line for each face.
//!
//! Letters before the keyword say what a vertex has: `C` a colour, `N` a normal and `4` a homogeneous coordinate.

use std::io::Write;

use anyhow::{Context, Result, anyhow, ensure};
use glam::DVec3;

use super::colours::VertexColours;
use super::limits::MAX_CORNERS;
use super::tokens::{self, parse_number, quoted};
use crate::geometry::{Mesh, Polygons, Progress};

/// Where the keyword ends in a file's first word. ModelNet's files run it into the count of vertices.
pub(super) fn keyword_end(word: &str) -> Option<usize> {
    let (prefix, rest) = word.split_once("OFF")?;
    let is_keyword =
        prefix.chars().all(|letter| "STCN4n".contains(letter)) && rest.chars().all(|digit| digit.is_ascii_digit());
    is_keyword.then_some(word.len() - rest.len())
}

pub(super) fn parse(text: &str, name: &str, progress: Progress) -> Result<Polygons> {
    let mut statements = Statements { lines: tokens::numbered_lines(text, progress), line_number: 0 };
    read_polygons(&mut statements).map_err(|problem| anyhow!("{name}, line {}: {problem}", statements.line_number))
}

/// The lines that hold more than a comment.
struct Statements<Lines> {
    lines: Lines,
    /// The number of the line that was read last.
    line_number: usize,
}

impl<'a, Lines: Iterator<Item = Result<(usize, &'a str)>>> Statements<Lines> {
    /// The next statement. If there is none, the error names what was `expected`.
    fn next(&mut self, expected: &str) -> Result<&'a str> {
        while let Some((line_number, line)) = self.lines.next().transpose()? {
            self.line_number = line_number;
            let statement = tokens::without_comment(line);
            if !statement.is_empty() {
                return Ok(statement);
            }
        }
        Err(anyhow!("the file ends before its last {expected}; it has been cut short"))
    }
}

fn read_polygons<'a>(statements: &mut Statements<impl Iterator<Item = Result<(usize, &'a str)>>>) -> Result<Polygons> {
    let first = statements.next("count")?;
    let (keyword, rest) = first.split_at(first.split_whitespace().next().and_then(keyword_end).unwrap_or(0));
    ensure!(
        !keyword.contains('n') && !rest.contains("BINARY"),
        "this kind of OFF is not read; export it as plain OFF or PLY"
    );
    let mut counts = if rest.is_empty() { statements.next("count")? } else { rest }.split_whitespace();
    let vertices = parse_whole_number(counts.next(), "the count of vertices")?;
    let faces = parse_whole_number(counts.next(), "the count of faces")?;

    let mut polygons = Polygons::default();
    let mut colours = VertexColours::default();
    for vertex in 0..vertices {
        let (position, colour) = parse_vertex(statements.next("vertex")?, keyword)?;
        polygons.positions.push(position);
        if let Some(colour) = colour {
            colours.set(vertex, colour);
        }
    }
    for _ in 0..faces {
        polygons.add_face(&parse_face(statements.next("face")?, vertices)?);
    }

    // Edges may follow, as pairs. Anything wider is a vertex or a face that the header has left out.
    while let Ok(statement) = statements.next("edge") {
        ensure!(
            statement.split_whitespace().map_while(parse_number).count() < 3,
            "the file goes on after the {vertices} vertices and {faces} faces that its header counts; correct the header"
        );
    }
    Ok(Polygons { colours: colours.finish(vertices), ..polygons })
}

/// A vertex's position, and its colour if the file's `keyword` announces one.
fn parse_vertex(statement: &str, keyword: &str) -> Result<(DVec3, Option<[f64; 3]>)> {
    let mut words = statement.split_whitespace();
    let mut position = tokens::parse_point(&mut words)?;
    if keyword.contains('4') {
        position /= words.next().and_then(parse_number).context("a vertex of 4OFF needs 4 coordinates")?;
        ensure!(position.is_finite(), "this vertex of 4OFF lies at infinity, since its fourth coordinate is 0");
    }
    if !keyword.contains('C') {
        return Ok((position, None));
    }

    let normal_components = if keyword.contains('N') { 3 } else { 0 };
    let mut channels = words.skip(normal_components).map_while(parse_number);
    match (channels.next(), channels.next(), channels.next()) {
        (Some(red), Some(green), Some(blue)) => Ok((position, Some([red, green, blue]))),
        _ => Ok((position, None)),
    }
}

/// The corners of a face, in a file that has so many `vertices`.
fn parse_face(statement: &str, vertices: usize) -> Result<Vec<u32>> {
    let mut words = statement.split_whitespace();
    let arity = parse_whole_number(words.next(), "the count of corners")?;
    ensure!(arity <= MAX_CORNERS, "a face has {arity} corners, more than the limit of {MAX_CORNERS}");

    let mut corners = Vec::with_capacity(arity);
    for _ in 0..arity {
        let index = parse_whole_number(words.next(), "a face's corner")?;
        ensure!(index < vertices, "a face uses index {index}, but the file has {vertices} vertices, counted from 0");
        corners.push(index as u32);
    }
    Ok(corners)
}

/// Parses a count or an index. Errors call it `what`.
fn parse_whole_number(word: Option<&str>, what: &str) -> Result<usize> {
    let word = word.with_context(|| format!("{what} is missing"))?;
    word.parse().map_err(|_| anyhow!("{what}, {}, is not a whole number", quoted(word)))
}

pub(super) fn write(out: &mut impl Write, mesh: &Mesh) -> std::io::Result<()> {
    writeln!(out, "OFF\n{} {} 0", mesh.positions.len(), mesh.triangles.len())?;
    for position in &mesh.positions {
        writeln!(out, "{} {} {}", position.x, position.y, position.z)?;
    }
    for [a, b, c] in &mesh.triangles {
        writeln!(out, "3 {a} {b} {c}")?;
    }
    Ok(())
}
