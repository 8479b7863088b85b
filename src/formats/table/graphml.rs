//! GraphML, as NetworkX, igraph, Gephi and yEd write it. It becomes a table of edges and a table of nodes, with a
//! column for each attribute that has a name.

use anyhow::{Context, Result, anyhow, bail, ensure};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{RowPlace, TableFile};
use super::typed_cells::{into_text, text_writer};
use crate::formats::text;
use crate::formats::tokens::quoted;

/// The root element starts within this many bytes.
const MAX_PROLOGUE_BYTES: usize = 4096;
/// An element has room for every attribute, so their number is limited.
const MAX_ATTRIBUTES: usize = 1000;
/// The attributes that may hold the ids of nodes which the file only numbers, in order of preference.
const ID_ATTRIBUTES: [&str; 5] = ["id", "_nx_name", "root_id", "bodyId", "name"];

/// The nodes or the edges. Their first columns are the element's own attributes.
struct Records {
    header: Vec<String>,
    /// What each column holds where a row says nothing.
    defaults: Vec<String>,
    /// The column that each key's id stands for. A key with no name, such as yEd's drawing, has none.
    keys: FxHashMap<String, Option<usize>>,
    own_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Records {
    fn new(own_columns: &[&str]) -> Self {
        Self {
            header: own_columns.iter().map(|name| (*name).to_owned()).collect(),
            defaults: vec![String::new(); own_columns.len()],
            keys: FxHashMap::default(),
            own_columns: own_columns.len(),
            rows: Vec::new(),
        }
    }

    /// The column of the attribute with this name.
    fn attribute(&self, name: &str) -> Option<usize> {
        (self.own_columns..self.header.len()).find(|&column| self.header[column] == name)
    }

    /// Declares a key. NetworkX gives one attribute a key for each type that its values have.
    fn declare(&mut self, id: &str, name: Option<&str>) -> Result<()> {
        let column = name.map(|name| {
            self.attribute(name).unwrap_or_else(|| {
                self.header.push(name.to_owned());
                self.defaults.push(String::new());
                self.header.len() - 1
            })
        });
        ensure!(self.header.len() <= MAX_ATTRIBUTES, "it has more attributes than the limit of {MAX_ATTRIBUTES}");
        self.keys.insert(id.to_owned(), column);
        Ok(())
    }

    fn set(&mut self, row: usize, key: &str, value: &str) -> Result<()> {
        let column = self.keys.get(key).with_context(|| format!("the key {} is not declared", quoted(key)))?;
        if let &Some(column) = column {
            let row = &mut self.rows[row];
            row.resize(row.len().max(column + 1), String::new());
            row[column] = value.to_owned();
        }
        Ok(())
    }

    /// The table, whose errors call a row a `word`.
    fn into_table(mut self, name: &str, word: &'static str) -> Result<TableFile> {
        for column in self.own_columns..self.header.len() {
            if self.header[..self.own_columns].iter().any(|own| own.eq_ignore_ascii_case(&self.header[column])) {
                self.header[column].insert_str(0, "attribute ");
            }
        }
        let mut writer = text_writer();
        writer.write_record(&self.header)?;
        for row in &self.rows {
            let cell = |(column, default)| row.get(column).filter(|cell: &&String| !cell.is_empty()).unwrap_or(default);
            writer.write_record(self.defaults.iter().enumerate().map(cell))?;
        }
        Ok(TableFile { row_place: RowPlace::Record(word), ..TableFile::from_text(into_text(writer)?, name) })
    }
}

/// An element that has begun and not ended.
enum Open {
    Key(String),
    Default,
    /// A graph, and whether its edges are directed unless they say otherwise.
    Graph(bool),
    Node(usize),
    Edge(usize),
    Data(String),
    Other,
}

struct Graph {
    nodes: Records,
    edges: Records,
    /// The indices of the edges that are undirected.
    undirected: Vec<usize>,
    open: Vec<Open>,
    /// The text since the latest `data` or `default` began.
    text: String,
    outer_graphs: usize,
}

fn optional(element: &BytesStart, name: &str) -> Result<Option<String>> {
    let Some(attribute) = element.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(attribute.normalized_value(XmlVersion::Implicit1_0)?.trim().to_owned()))
}

fn required(element: &BytesStart, name: &str) -> Result<String> {
    let tag = element.local_name().into_inner();
    optional(element, name)?.with_context(|| format!("<{tag}> has no {name}"))
}

impl Graph {
    fn declare_key(&mut self, element: &BytesStart) -> Result<Open> {
        let id = required(element, "id")?;
        let name = optional(element, "attr.name")?;
        let domain = optional(element, "for")?;
        for (records, kind) in [(&mut self.nodes, "node"), (&mut self.edges, "edge")] {
            if domain.as_deref().is_none_or(|domain| domain == kind || domain == "all") {
                records.declare(&id, name.as_deref())?;
            }
        }
        Ok(Open::Key(id))
    }

    fn add_edge(&mut self, element: &BytesStart) -> Result<Open> {
        let default = self
            .open
            .iter()
            .rev()
            .find_map(|open| if let Open::Graph(is_directed) = open { Some(*is_directed) } else { None });
        let stated = optional(element, "directed")?.map(|word| word == "true" || word == "1");
        if !stated.or(default).context("an edge lies outside any graph")? {
            self.undirected.push(self.edges.rows.len());
        }
        self.edges.rows.push(vec![required(element, "source")?, required(element, "target")?]);
        Ok(Open::Edge(self.edges.rows.len() - 1))
    }

    fn begin(&mut self, element: &BytesStart) -> Result<()> {
        let is_within_data = matches!(self.open.last(), Some(Open::Data(_) | Open::Other)) && self.open.len() > 1;
        let open = match element.local_name().into_inner() {
            _ if is_within_data => Open::Other,
            "key" => self.declare_key(element)?,
            "default" => Open::Default,
            "graph" => {
                self.outer_graphs += usize::from(self.open.len() == 1);
                ensure!(self.outer_graphs <= 1, "it has several graphs; save each as a file of its own");
                Open::Graph(optional(element, "edgedefault")?.is_none_or(|word| word != "undirected"))
            }
            "node" => {
                self.nodes.rows.push(vec![required(element, "id")?]);
                Open::Node(self.nodes.rows.len() - 1)
            }
            "edge" => self.add_edge(element)?,
            "hyperedge" => bail!("it has a hyperedge, but a synapse joins two neurons"),
            "data" => Open::Data(required(element, "key")?),
            _ => Open::Other,
        };
        if matches!(open, Open::Data(_) | Open::Default) {
            self.text.clear();
        }
        self.open.push(open);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let value = || self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        match (self.open.pop(), self.open.last()) {
            (Some(Open::Data(key)), Some(&Open::Node(row))) => self.nodes.set(row, &key, &value())?,
            (Some(Open::Data(key)), Some(&Open::Edge(row))) => self.edges.set(row, &key, &value())?,
            (Some(Open::Default), Some(Open::Key(key))) => {
                for records in [&mut self.nodes, &mut self.edges] {
                    if let Some(&Some(column)) = records.keys.get(key) {
                        records.defaults[column] = value();
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn read(&mut self, reader: &mut Reader<&[u8]>) -> Result<()> {
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event()? {
                Event::Start(element) => self.begin(&element)?,
                Event::End(_) => self.end()?,
                Event::Text(text) => self.text += &text,
                Event::CData(text) => self.text += &text,
                Event::GeneralRef(name) => self.text += &quick_xml::escape::unescape(&format!("&{};", &*name))?,
                Event::Eof if self.open.is_empty() => return Ok(()),
                Event::Eof => bail!("the file is cut short; download or save it again"),
                _ => {}
            }
        }
    }

    /// Each node's value of this attribute, if all have one and it tells them apart.
    fn distinct_values(&self, attribute: &str) -> Option<Vec<String>> {
        let column = self.nodes.attribute(attribute)?;
        let value = |row: &Vec<String>| row.get(column).filter(|value| !value.is_empty()).cloned();
        let values = self.nodes.rows.iter().map(value).collect::<Option<Vec<_>>>()?;
        // Ids that rounding has merged are passed on, for the reader of ids to refuse.
        let is_rounded = |value: &String| value.contains("e+") && value.parse::<f64>().is_ok();
        (FxHashSet::from_iter(&values).len() == values.len() || values.iter().all(is_rounded)).then_some(values)
    }

    /// igraph calls its nodes `n0`, `n1` and so on, and keeps the user's ids as an attribute. This puts those back, or
    /// else the `chosen` attribute.
    fn restore_ids(&mut self, chosen: Option<&str>) -> Option<String> {
        let rows = &self.nodes.rows;
        let is_numbered = !rows.is_empty() && rows.iter().enumerate().all(|(index, row)| row[0] == format!("n{index}"));
        let mut attributes = chosen.into_iter().chain(ID_ATTRIBUTES.into_iter().filter(|_| is_numbered));
        let Some((attribute, ids)) = attributes.find_map(|name| Some((name, self.distinct_values(name)?))) else {
            return is_numbered
                .then(|| "its ids are n0, n1 and so on; node_id_column takes an attribute instead".into());
        };

        let restored: FxHashMap<String, String> = rows.iter().map(|row| row[0].clone()).zip(ids).collect();
        let own_ids = self.nodes.rows.iter_mut().map(|row| &mut row[..1]);
        for id in own_ids.chain(self.edges.rows.iter_mut().map(|row| &mut row[..2])).flatten() {
            if let Some(restored) = restored.get(id) {
                id.clone_from(restored);
            }
        }
        let warning = format!("its nodes are only numbered, so their attribute {attribute} was taken as their ids");
        (chosen != Some(attribute)).then_some(warning)
    }

    /// Lists each undirected edge the other way too, after all others.
    fn join_both_ways(&mut self) -> Option<String> {
        for &index in &self.undirected {
            let mut reversed = self.edges.rows[index].clone();
            reversed.swap(0, 1);
            if reversed[0] != reversed[1] {
                self.edges.rows.push(reversed);
            }
        }
        (!self.undirected.is_empty())
            .then(|| format!("{} edges are undirected, so they join both ways", self.undirected.len()))
    }
}

pub fn is_graphml(bytes: &[u8]) -> bool {
    let start = text::decode(bytes[..bytes.len().min(MAX_PROLOGUE_BYTES)].to_vec(), "", "").unwrap_or_default();
    start.trim_start().starts_with('<') && start.contains("<graphml")
}

/// The table of the edges, which holds that of the nodes if the file lists any. Errors call the file `name`.
///
/// `id_attribute` is the one that the user has chosen for the nodes' ids.
pub fn parse(text: &str, name: &str, id_attribute: Option<&str>) -> Result<TableFile> {
    let mut graph = Graph {
        nodes: Records::new(&["id"]),
        edges: Records::new(&["source", "target"]),
        undirected: Vec::new(),
        open: Vec::new(),
        text: String::new(),
        outer_graphs: 0,
    };
    let mut reader = Reader::from_str(text);
    graph.read(&mut reader).map_err(|error| {
        let line = 1 + text.bytes().take(reader.buffer_position() as usize).filter(|byte| *byte == b'\n').count();
        anyhow!("{name}, line {line}: {error}")
    })?;

    let warnings = [graph.restore_ids(id_attribute), graph.join_both_ways()].into_iter().flatten().collect();
    let has_nodes = !graph.nodes.rows.is_empty();
    let nodes = has_nodes.then(|| graph.nodes.into_table(&format!("{name}, nodes"), "node")).transpose()?;
    Ok(TableFile { nodes: nodes.map(Box::new), warnings, ..graph.edges.into_table(name, "edge")? })
}
