//! Wavefront OBJ.
//!
//! tobj parses it, behind a filter. Alone, tobj cuts a surface at every group, renumbers vertices, divides by `w`
//! and names no line in its errors. The filter checks each statement where its line is known, and passes on only
//! positions and position indices.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::Write;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::DVec3;

use super::colours::Colours;
use super::model::MOST_CORNERS;
use super::text::{self, quoted, without_comment};
use crate::geometry::{Mesh, Polygons, Progress};

/// Statements of the format that say nothing about polygons.
const IGNORED: &str = "vt vn vp vc g o s mg usemtl mtllib usemap maplib l p deg bmat step curv curv2 parm trim hole \
    scrv sp end con bevel c_interp d_interp lod shadow_obj trace_obj ctech stech cstype surf";

/// A file with no faces gives a point cloud.
pub(super) fn parse(text: String, name: &str, progress: Progress) -> Result<Polygons> {
    let mut filter = Filter::default();
    let mut lines = text::numbered_lines(&text, progress);
    while let Some((line, first)) = lines.next().transpose()? {
        let first = without_comment(first);
        let mut statement = Cow::Borrowed(first);
        // A name may end in a backslash too, so only geometry is continued.
        while statement.ends_with('\\') && first.starts_with(['v', 'V', 'f', 'F', 'l', 'p']) {
            let joined = statement.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().transpose()?.map_or("", |(_, more)| without_comment(more))]);
        }
        filter.take(&statement, line).map_err(|problem| anyhow!("{name}, line {line}: {problem}"))?;
    }
    drop(lines);
    drop(text);
    filter.check_whole(name)?;
    filter.into_polygons().with_context(|| format!("cannot parse {name}"))
}

/// The clean OBJ text that is built up for tobj, and what was noticed on the way.
#[derive(Default)]
struct Filter {
    vertex_text: String,
    face_text: String,
    vertices: usize,
    /// The line and index of faces that name a vertex further down the file, in rising order of index.
    references_ahead: Vec<(usize, u64)>,
    colours: Colours,
    has_lines: bool,
    has_free_form: bool,
    first_comma_line: Option<usize>,
    unknown_lines: usize,
    first_unknown: Option<(usize, String)>,
}

impl Filter {
    fn take(&mut self, statement: &str, line: usize) -> Result<()> {
        let (keyword, rest) = statement.split_once(char::is_whitespace).unwrap_or((statement, ""));
        match keyword {
            "" => {}
            "v" | "V" => self.take_vertex(rest, line)?,
            "f" | "F" | "fo" => self.take_face(rest, line)?,
            "vt" | "vn" => {}
            "l" => self.has_lines = true,
            "surf" | "cstype" => self.has_free_form = true,
            _ if IGNORED.split(' ').any(|known| known.eq_ignore_ascii_case(keyword)) => {}
            _ => {
                self.unknown_lines += 1;
                self.first_unknown.get_or_insert_with(|| (line, quoted(keyword)));
            }
        }
        Ok(())
    }

    /// One number after x, y and z is a weight, which only free-form surfaces use. Three or more are a colour.
    fn take_vertex(&mut self, fields: &str, line: usize) -> Result<()> {
        let has_commas = fields.contains(',');
        if has_commas {
            self.first_comma_line.get_or_insert(line);
        }
        // With no point in sight and blanks between the numbers, a comma inside one is a decimal comma.
        let decimal_commas = has_commas && !fields.contains('.') && fields.trim().contains(char::is_whitespace);
        let separates = |character: char| character.is_whitespace() || character == ',' && !decimal_commas;
        let mut words = fields.split(separates).map(|word| word.trim_matches(',')).filter(|word| !word.is_empty());

        self.vertex_text.push('v');
        for found in 0..3 {
            let word =
                words.next().with_context(|| format!("a vertex needs 3 coordinates, but this one has {found}"))?;
            let number = if decimal_commas { Cow::Owned(word.replace(',', ".")) } else { Cow::Borrowed(word) };
            let value: f64 = number.parse().map_err(|_| anyhow!("the coordinate {} is not a number", quoted(word)))?;
            ensure!(value.is_finite(), "non-finite coordinate {}", quoted(word));
            self.vertex_text.extend([" ", &number]);
        }
        self.vertex_text.push('\n');
        let mut extras = words.map_while(text::number);
        if let (Some(red), Some(green), Some(blue)) = (extras.next(), extras.next(), extras.next()) {
            self.colours.set(self.vertices, [red, green, blue]);
        }
        self.vertices += 1;
        Ok(())
    }

    fn take_face(&mut self, fields: &str, line: usize) -> Result<()> {
        self.face_text.push('f');
        let mut corners = 0;
        for word in fields
            .split(|character: char| character.is_whitespace() || character == ',')
            .filter(|word| !word.is_empty())
        {
            let position = &word[..word.bytes().position(|byte| byte == b'/').unwrap_or(word.len())];
            let index: i64 =
                position.parse().map_err(|_| anyhow!("the face corner {} is not a vertex number", quoted(word)))?;
            ensure!(index != 0, "a face uses index 0, but OBJ counts vertices from 1");
            let absolute = if index < 0 { self.vertices as i64 + 1 + index } else { index };
            ensure!(absolute > 0, "a face uses index {index}, but only {} vertices come before it", self.vertices);

            let furthest = self.references_ahead.last().map_or(0, |&(_, index)| index).max(self.vertices as u64);
            if absolute as u64 > furthest {
                self.references_ahead.push((line, absolute as u64));
            }
            if index > 0 {
                self.face_text.extend([" ", position]);
            } else {
                write!(self.face_text, " {absolute}")?;
            }
            corners += 1;
        }
        self.face_text.push('\n');
        ensure!(corners >= 3, "a face with fewer than 3 vertices; the file may have been cut short");
        ensure!(corners <= MOST_CORNERS, "a face has {corners} corners, more than the limit of {MOST_CORNERS}");
        Ok(())
    }

    fn check_whole(&self, name: &str) -> Result<()> {
        let vertices = self.vertices;
        ensure!(vertices > 0, "{name} has no vertices: no line starts with `v`, so it is not an OBJ mesh");
        if let Some((line, index)) = self.references_ahead.iter().find(|&&(_, index)| index > vertices as u64) {
            bail!("{name}, line {line}: a face uses index {index}, but the file has {vertices} vertices");
        }
        ensure!(
            !(self.face_text.is_empty() && self.has_free_form),
            "{name} holds a free-form (NURBS) surface and no polygons; export it as a mesh"
        );
        Ok(())
    }

    fn into_polygons(self) -> Result<Polygons> {
        // tobj numbers vertices as faces first use them. A leading face that lists them all keeps the file's order.
        let mut text = self.vertex_text;
        text.push('f');
        (1..=self.vertices).try_for_each(|vertex| write!(text, " {vertex}"))?;
        text.extend(["\n", &self.face_text]);
        drop(self.face_text);
        let (models, _) =
            tobj::load_obj_buf(&mut text.as_bytes(), &tobj::LoadOptions::default(), |_| Ok(Default::default()))?;
        let mut mesh = models.into_iter().next().context("no model")?.mesh;

        let corners = mesh.indices.split_off(self.vertices);
        // tobj lists no arities where all faces are triangles.
        let arities =
            if mesh.face_arities.is_empty() { vec![3; corners.len() / 3] } else { mesh.face_arities.split_off(1) };
        let commas = self
            .first_comma_line
            .map(|line| format!("commas in coordinates read as decimal commas or separators, from line {line}"));
        let unknown = self.first_unknown.map(|(line, keyword)| {
            format!("lines skipped that are not OBJ: {}, the first being {keyword} on line {line}", self.unknown_lines)
        });
        let free_form = self.has_free_form.then(|| "free-form (NURBS) surfaces skipped".to_owned());
        let lines = (self.has_lines && corners.is_empty())
            .then(|| "the file has only lines and no faces, so its vertices are read as points".to_owned());
        Ok(Polygons {
            table: None,
            positions: mesh.positions.as_chunks().0.iter().copied().map(DVec3::from_array).collect(),
            corners,
            arities,
            colours: self.colours.finish(self.vertices),
            warnings: [commas, unknown, free_form, lines].into_iter().flatten().collect(),
        })
    }
}

/// Writes `mesh` as OBJ under a one-line comment.
pub fn write(out: &mut impl Write, mesh: &Mesh, comment: &str) -> std::io::Result<()> {
    writeln!(out, "# {comment}")?;
    for DVec3 { x, y, z } in &mesh.positions {
        writeln!(out, "v {x:.6} {y:.6} {z:.6}")?;
    }
    for [a, b, c] in &mesh.triangles {
        writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1)?;
    }
    Ok(())
}
