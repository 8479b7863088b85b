//! Geomview's OFF, as text.

use std::io::Write;

use anyhow::{Context, Result, anyhow, ensure};

use super::colours::Colours;
use super::model::MOST_CORNERS;
use super::text::{self, quoted};
use crate::geometry::{Mesh, Polygons, Progress};

/// Where the keyword ends in a file's first word. ModelNet's files run it into the count of vertices.
pub(super) fn keyword_end(word: &str) -> Option<usize> {
    let (prefix, rest) = word.split_once("OFF")?;
    let is_keyword =
        prefix.chars().all(|letter| "STCN4n".contains(letter)) && rest.chars().all(|digit| digit.is_ascii_digit());
    is_keyword.then_some(word.len() - rest.len())
}

fn whole(word: Option<&str>, what: &str) -> Result<usize> {
    let word = word.with_context(|| format!("{what} is missing"))?;
    word.parse().map_err(|_| anyhow!("{what}, {}, is not a whole number", quoted(word)))
}

pub(super) fn parse(text: &str, name: &str, progress: Progress) -> Result<Polygons> {
    let mut lines = text::numbered_lines(text, progress);
    let mut line = 0;
    let mut next = |what: &str| -> Result<&str> {
        while let Some((number, statement)) = lines.next().transpose()? {
            line = number;
            if !text::without_comment(statement).is_empty() {
                return Ok(text::without_comment(statement));
            }
        }
        Err(anyhow!("the file ends before its last {what}; it has been cut short"))
    };
    read(&mut next).map_err(|problem| anyhow!("{name}, line {line}: {problem}"))
}

/// `next` gives the next statement, and is told what that should be.
fn read<'a>(next: &mut impl FnMut(&str) -> Result<&'a str>) -> Result<Polygons> {
    let first = next("count")?;
    let (keyword, rest) = first.split_at(first.split_whitespace().next().and_then(keyword_end).unwrap_or(0));
    ensure!(
        !keyword.contains('n') && !rest.contains("BINARY"),
        "this kind of OFF is not read; export it as plain OFF or PLY"
    );
    let mut counts = if rest.is_empty() { next("count")? } else { rest }.split_whitespace();
    let (vertices, faces) =
        (whole(counts.next(), "the count of vertices")?, whole(counts.next(), "the count of faces")?);
    let before_colour = if keyword.contains('N') { 3 } else { 0 };

    let (mut polygons, mut colours) = (Polygons::default(), Colours::default());
    for vertex in 0..vertices {
        let mut words = next("vertex")?.split_whitespace();
        let mut position = text::point(&mut words)?;
        if keyword.contains('4') {
            position /= words.next().and_then(text::number).context("a vertex of 4OFF needs 4 coordinates")?;
            ensure!(position.is_finite(), "this vertex of 4OFF lies at infinity, since its fourth coordinate is 0");
        }
        polygons.positions.push(position);
        let mut extras = words.skip(before_colour).map_while(text::number).filter(|_| keyword.contains('C'));
        if let (Some(red), Some(green), Some(blue)) = (extras.next(), extras.next(), extras.next()) {
            colours.set(vertex, [red, green, blue]);
        }
    }
    for _ in 0..faces {
        let mut words = next("face")?.split_whitespace();
        let arity = whole(words.next(), "the count of corners")?;
        ensure!(arity <= MOST_CORNERS, "a face has {arity} corners, more than the limit of {MOST_CORNERS}");
        let face = (0..arity).map(|_| {
            let index = whole(words.next(), "a face's corner")?;
            ensure!(
                index < vertices,
                "a face uses index {index}, but the file has {vertices} vertices, counted from 0"
            );
            Ok(index as u32)
        });
        polygons.add_face(&face.collect::<Result<Vec<_>>>()?);
    }
    // Edges may follow, as pairs. Anything wider is a vertex or a face that the header has left out.
    while let Ok(statement) = next("") {
        ensure!(
            statement.split_whitespace().map_while(text::number).count() < 3,
            "the file goes on after the {vertices} vertices and {faces} faces that its header counts; correct the header"
        );
    }
    Ok(Polygons { colours: colours.finish(vertices), ..polygons })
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
