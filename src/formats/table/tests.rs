//! The formats other than text, on files that other programs wrote.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glam::DVec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{TableFile, graphml};
use crate::columns::Mapping;
use crate::formats::edges::{self, EdgeList, Options};
use crate::formats::id_list;
use crate::formats::nodes::{self, Node};

const IDS: [&str; 3] = ["720575940629970489", "720575940629970491", "720575940612345677"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/tables").join(name)
}

/// The files that have the connections of `wiring.csv`.
const SAME_WIRING: [&str; 13] = [
    "wiring.csv",
    "pandas-snappy.parquet",
    "pandas-gzip.parquet",
    "shiu-brotli.parquet",
    "polars-zstd.parquet",
    "polars-zstd.arrow",
    "polars-stream.arrow",
    "flywire-lz4.feather",
    "text-ids.xlsx",
    "text-ids.xls",
    "text-ids.ods",
    "networkx.graphml",
    "igraph.graphml",
];

/// Each edge's two ids and its weight, sorted.
fn triples(list: &EdgeList) -> Vec<(String, String, i32)> {
    let id = |neuron: u32| list.names[neuron as usize].clone();
    let mut triples: Vec<_> =
        list.edges.iter().map(|edge| (id(edge.source), id(edge.target), edge.weight as i32)).collect();
    triples.sort();
    triples
}

fn expected(ids: [&str; 3], edges: &[(usize, usize, i32)]) -> Vec<(String, String, i32)> {
    let mut triples: Vec<_> =
        edges.iter().map(|&(from, to, weight)| (ids[from].to_owned(), ids[to].to_owned(), weight)).collect();
    triples.sort();
    triples
}

fn read_edges(path: &Path, sheet: Option<&'static str>) -> Result<EdgeList> {
    Ok(edges::read(path, &Options { sheet, ..Options::default() }, &|_| true)?.0)
}

fn read_nodes(path: &Path) -> Result<Vec<Node>> {
    Ok(nodes::read(path, &nodes::ROLES, &Mapping::default(), None, &|_| true)?.nodes)
}

fn graph(body: &str) -> Result<EdgeList> {
    edges::parse(
        &graphml::parse(&format!("<graphml>{body}</graphml>"), "g.graphml", None)?,
        &Options::default(),
        &|_| true,
    )
}

#[test]
fn every_format_gives_the_same_edges_with_exact_ids_whatever_its_extension() {
    let folder = tempfile::tempdir().unwrap();
    let misnamed = folder.path().join("download.csv");
    for name in SAME_WIRING {
        std::fs::write(&misnamed, std::fs::read(fixture(name)).unwrap()).unwrap();
        for path in [&fixture(name), &misnamed] {
            let list = read_edges(path, None).unwrap_or_else(|error| panic!("{name}: {error:#}"));
            assert_eq!(triples(&list), expected(IDS, &[(0, 1, 5), (1, 2, -7), (2, 0, 2), (0, 2, 11)]), "{name}");
        }
    }
}

#[test]
fn ids_that_a_float_or_a_date_has_changed_are_refused_at_their_row() {
    for (name, message) in [
        (
            "err-float-ids.parquet",
            "err-float-ids.parquet, row 1: the target \"7.205759406299704e+17\" was saved as a number",
        ),
        ("err-number-ids.xlsx", "err-number-ids.xlsx, row 2: the source"),
        ("err-date-id.xlsx", "err-date-id.xlsx, row 3: the source has been turned into a date"),
    ] {
        let error = read_edges(&fixture(name), None).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_workbook_of_several_matrices_asks_for_its_sheet_and_skips_the_headings_of_groups() {
    let path = fixture("matrices.xlsx");
    let error = read_edges(&path, None).unwrap_err().to_string();
    assert!(error.ends_with("set sheet to one of \"chemical\", \"gap junctions\""), "{error}");
    assert!(read_edges(&path, Some("3")).unwrap_err().to_string().contains("has no sheet \"3\""));

    for (sheet, factor) in [("Chemical", 1), ("2", 2)] {
        let edges = [(0, 1, 5 * factor), (1, 2, 7 * factor), (2, 0, 2 * factor)];
        assert_eq!(triples(&read_edges(&path, Some(sheet)).unwrap()), expected(["I1L", "I1R", "ASHL"], &edges));
    }
}

#[test]
fn a_sheet_of_a_file_that_is_no_workbook_is_refused() {
    assert!(read_edges(&fixture("wiring.csv"), Some("male")).unwrap_err().to_string().contains("is not a workbook"));
}

#[test]
fn nodes_come_from_a_workbooks_own_sheet_a_graph_and_a_column_of_lists() {
    let populations =
        |name: &str| Vec::from_iter(read_nodes(&fixture(name)).unwrap().into_iter().map(|node| node.population));
    assert_eq!(populations("text-ids.xlsx"), ["sensory", "inter", "motor"]);
    assert_eq!(populations("networkx.graphml"), ["sensory", "inter & co", "motor"]);

    let nodes = read_nodes(&fixture("nodes.parquet")).unwrap();
    assert_eq!((nodes[1].id.as_str(), nodes[1].name.as_str()), (IDS[1], "y"));
    assert_eq!([nodes[1].position, nodes[2].position], [Some(DVec3::new(4.0, -5.0, -6.0)), None]);
}

#[test]
fn flywires_coordinates_give_each_neuron_the_mean_of_its_points_with_y_up() {
    let parse =
        |text: &str| nodes::parse(&TableFile::from_text(text, "c.csv"), &nodes::ROLES, &Mapping::default(), &|_| true);
    let table = parse(
        "root_id,position,supervoxel_id\n7,[352484 175164 229040],81\n9,[ 10  20  30],82\n7,[352486  75164 229044],83",
    )
    .unwrap();
    let positions = Vec::from_iter(table.nodes.iter().map(|node| node.position.unwrap().to_array()));
    assert_eq!(positions, [[352_485.0, -125_164.0, -229_042.0], [10.0, -20.0, -30.0]]);
    assert!(table.warning.unwrap().starts_with("1 neurons have several positions"));

    assert!(
        parse("id,position\na,[1 2 3]\nb,[1 2]")
            .unwrap_err()
            .to_string()
            .contains("line 3: the position \"[1 2]\" is not three")
    );
    assert!(parse("id,class,position\na,x,[1 2 3]\na,y,[1 2 4]").unwrap_err().to_string().contains("listed twice"));
}

#[test]
fn a_graph_has_its_defaults_its_directions_and_its_nested_graphs() {
    let list = graph(
        "<key id='w' for='edge' attr.name='weight'><default>3</default></key>
        <key id='look' for='edge' yfiles.type='edgegraphics'/>
        <graph edgedefault='undirected'>
            <node id='a'/><node id='group'><graph edgedefault='directed'><node id='b'/><edge source='b' target='c'/></graph></node>
            <edge source='a' target='b'><data key='w'><![CDATA[ 4 ]]></data><data key='look'><y:Line><node id='x'/></y:Line></data></edge>
            <edge source='c' target='a' directed='true'/>
        </graph>",
    );
    let list = list.unwrap();
    assert_eq!(triples(&list), expected(["a", "b", "c"], &[(1, 2, 3), (0, 1, 4), (1, 0, 4), (2, 0, 3)]));
    assert!(list.warnings.contains(&"1 edges are undirected, so they join both ways".to_owned()));

    for (body, message) in [
        ("<graph>\n<edge source='a'/></graph>", "line 2: <edge> has no target"),
        ("<graph><hyperedge/></graph>", "hyperedge"),
        ("<graph/><graph/>", "several graphs"),
        ("<graph><edge source='a' target='b'><data key='w'>1</data></edge></graph>", "the key \"w\" is not declared"),
        ("<graph><node id='a'/></graph>", "no edges"),
    ] {
        let error = graph(body).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_numbered_graph_takes_its_ids_from_an_attribute_or_says_that_it_has_none() {
    let read = |attribute: &str, [a, b]: [&str; 2], chosen| {
        let text = format!(
            "<graphml><key id='k' for='node' attr.name='{attribute}'/><graph edgedefault='directed'>
            <node id='n0'><data key='k'>{a}</data></node><node id='n1'><data key='k'>{b}</data></node>
            <edge source='n0' target='n1'/></graph></graphml>"
        );
        edges::parse(&graphml::parse(&text, "g.graphml", chosen)?, &Options::default(), &|_| true)
    };
    assert_eq!(read("_nx_name", [IDS[0], IDS[1]], None).unwrap().names, IDS[..2]);
    assert_eq!(read("cell", ["a", "b"], Some("cell")).unwrap().names, ["a", "b"]);
    assert!(read("name", ["a", "a"], None).unwrap().warnings.concat().contains("its ids are n0, n1"));
    assert!(read("name", ["7.20575940625213e+17"; 2], None).unwrap_err().to_string().contains("lost its digits"));
}

#[test]
fn a_list_of_ids_reads_the_same_however_it_was_pasted_or_saved() {
    let parse = |text: &str| id_list::parse(&TableFile::from_text(text, "ids.txt"), &Mapping::default(), &|_| true);
    for text in [
        "11\n22\n33\n",
        "11,22,33",
        "11, 22, 33,\n",
        "11 22 33",
        "# sugar neurons\n11\n\n22 # the second\n33",
        "[11, 22, 33]",
        "['11', '22', '33']",
        "[11, '22', 33]",
        "[\n    11,\n    22,\n    33,\n]",
        "sugar = [11, # left\n 22, 33]\n",
        "[np.int64(11), np.int64(22), np.int64(33)]",
        "array([11, 22,\n       33], dtype=uint64)",
        "Index(['11', '22', '33'], dtype='object')",
        "ids <- c(\"11\", \"22\", \"33\")",
        "c(11L, 22L, 33L)",
        "ids = [11 22 33];",
        ",root_id\n0,11\n1,22\n2,33",
        "root_id\n11\n22\n33",
        "Root ID\n11.0\n22.0\n33.0",
        ",side,root_id\n0,left,11\n1,right,22\n2,left,33",
        "name;bodyId\n\"a;b\";11\nc;22\nd;33",
    ] {
        assert_eq!(parse(text).unwrap_or_else(|error| panic!("{text}: {error}")), ["11", "22", "33"], "{text}");
    }
    assert_eq!(parse("cell one\ncell two").unwrap(), ["cell one", "cell two"]);
    assert_eq!(parse("cell 1\ncell 2").unwrap(), ["cell 1", "cell 2"]);
    assert_eq!(parse("side root_id\nleft 11\nright 22").unwrap(), ["11", "22"]);
    assert_eq!(parse("LC4(R)\nLC4(L)").unwrap(), ["LC4(R)", "LC4(L)"]);
    assert_eq!(parse("['LC4(R)', 'a b']").unwrap(), ["LC4(R)", "a b"]);
    assert_eq!(parse("[\"KCa'b'\", 'KCg']").unwrap(), ["KCa'b'", "KCg"]);
    assert!(parse("pre,post\n1,2\n3,4").unwrap_err().to_string().contains("\"pre\", \"post\""));
    assert!(parse("11,5\n22,6\n33,7").unwrap_err().to_string().contains("set column"));
    assert!(parse("id\n").unwrap_err().to_string().contains("lists no ids"));
    assert_eq!(id_list::read(&fixture("nodes.parquet"), Some("name"), &|_| true).unwrap(), ["x", "y", "z"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_by_name(
        name in prop::sample::select(&SAME_WIRING[1..]),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        cut in prop::option::weighted(0.2, any::<prop::sample::Index>()),
    ) {
        let mut bytes = std::fs::read(fixture(name)).unwrap();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        if let Err(error) = read_edges(&path, None) {
            prop_assert!(error.to_string().contains(name), "{error}");
        }
    }

    #[test]
    fn any_text_is_a_list_of_ids_or_is_refused(text in "[a-c0-9,;\t \n\"'\\[\\]#]{0,40}") {
        if let Ok(ids) = id_list::parse(&TableFile::from_text(text, "ids.txt"), &Mapping::default(), &|_| true) {
            prop_assert!(!ids.is_empty() && ids.iter().all(|id| !id.is_empty()));
        }
    }
}
