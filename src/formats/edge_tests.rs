//! Edge lists and node tables.

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{edges, nodes};

fn rows(text: &str) -> anyhow::Result<Vec<(String, String, f32)>> {
    let list = edges::parse(&super::text::decode(text.into()), "x.csv", &|_| true)?;
    let name = |index: u32| list.names[index as usize].clone();
    Ok(list.edges.iter().map(|edge| (name(edge.source), name(edge.target), edge.weight)).collect())
}

#[test]
fn every_way_of_saving_a_list_gives_the_same_edges() {
    let expected = [("A".to_owned(), "7".to_owned(), 1.5), ("7".to_owned(), "B".to_owned(), -2.0)];
    for text in [
        "source,target,weight\nA,7,1.5\n7,B,-2",
        "\u{feff}SOURCE;Target;Weight (mV)\r\nA;7;1,5\r\n;;\r\n\r\n7;B;\u{2212}2\r\n",
        "sep=,\nFrom source to target, by me,,\n,,\n\"Source\",\"Target\",\"Weight\",,\n\"A\",\"7\",\"1,5\",,\n\"7\",\"B\",\"-2\",,",
        "weight\tpost\tpre\tnote\n1.5\t7  \t A\t\"two\nlines\"\n-2\tB\t7\t",
        ",source, target, weight, sign\n0, \"A\", 7.0, 1.5, +1\n# checked\n1, 7, B, 2, Inhibitory",
        "source,target,weight\nA,=\"7\",1.5\nsource,target,weight\n'7,B,-2",
        "# Synapses from one cell to another\n# source target weight\nA  7  1.5\n7  B  -2",
        "A,7,1.5\n7,B,-2",
        ",i,j,w\n#1,A,7.000000000000000000e+00,1.5\n,I,J,W\n#2,7,B,-2",
        "postsynaptic_neuron,presynaptic_neuron,weight,synapse_type\n7,A,1.5,exc\nB,7,2,inhib",
        "My worm\n\ncell,partner,size\nA,7,1.5\n7,B,-2",
    ] {
        assert_eq!(rows(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn flywires_ids_stay_apart_and_its_transmitters_give_signs_also_when_gzipped() {
    let text = "pre_root_id,post_root_id,neuropil,syn_count,nt_type\n720575940629970489,720575940629970488,AVLP_R,7,GABA\n\
        720575940629970488,720575940629970489,SLP_R,5,\n720575940629970488,9,SLP_R,3,glut\n9,9,X,1,ACH\n";
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut packer = flate2::write::GzEncoder::new(&file, flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap();
    let mut list = edges::read(file.path(), &|_| true).unwrap();
    list.include_and_sort(["10"].into_iter());
    assert!(edges::looks_like_one(file.path()));
    assert_eq!(list.names, ["9", "10", "720575940629970488", "720575940629970489"]);
    let found: Vec<_> = list.edges.iter().map(|edge| (edge.source, edge.target, edge.weight)).collect();
    assert_eq!(found, [(3, 2, -7.0), (2, 3, 5.0), (2, 0, -3.0), (0, 0, 1.0)]);

    file.as_file().set_len(40).unwrap();
    assert!(edges::read(file.path(), &|_| true).unwrap_err().to_string().contains("unfinished gzip"));
}

#[test]
fn a_bad_list_is_refused_with_its_cause_and_line() {
    for (text, message) in [
        ("source,weight\nA,1", "x.csv has no column named target"),
        ("source,target", "x.csv has a header, but no edges"),
        ("x,y,z\n1,2,3", "list of points"),
        (",A,B,C,D\nA,0,1,0,0\nB,1,0,0,0", "not an edge list"),
        ("title\nsource,target,weight\nA,B,1\n\n\nTotal,,1", "line 6: the target is missing"),
        ("source,target,weight\nA,B,many", "line 2: the weight \"many\" is not a finite number"),
        ("source,target,weight\nA,B,nan", "the weight is missing"),
        ("source,target\n#N/A,B", "line 2: the source is missing"),
        ("pre;post;syn_count\nA;B;2.000", "not whole"),
        ("source,target,weight\nA,B,\"1,200\"\nB,A,35", "\"1,200\" could be thousands or a fraction"),
        ("source,target,delay (ticks)\nA,B,5", "the unit of the delays is not known"),
        (",a,b\na,0,1\nb,1,0", "not an edge list"),
        ("0 1 {}\n1 2 {}", "networkx"),
        ("source,target,weight\nA,B,1,5", "line 2: it has 4 cells, but the header has 3"),
        ("source;target;weight\nA;B;1,5\nB;A;1.200", "line 3: the numbers up to \"1.200\" have both points and commas"),
        ("pre,post,syn_count\nA,B,\"1,204\"", "not whole"),
        ("pre_root_id,post_root_id\n7.20576E+17,1", "line 2: the source \"7.20576E+17\" was saved as a number"),
        ("source,target,delay (s)\nA,B,0.5", "the delay is 500 ms"),
        ("source,target,note\nA,B,\"open\nB,A,x\n", "line 2: a quotation mark is never closed"),
        ("source,target,target\nA,B,C", "two columns named \"target\""),
    ] {
        let error = rows(text).unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn a_delay_is_read_in_the_unit_of_its_header() {
    for (header, value) in [
        ("delay", "1.5"),
        ("Delays", "1.5"),
        ("delay_us", "1500"),
        ("Delay (µs)", "1500"),
        ("delay [sec]", "0.0015"),
        ("DelaySec", "0.0015"),
        ("DelayTime", "1.5"),
    ] {
        let list = edges::parse(&format!("source,target,{header}\nA,B,{value}"), "x.csv", &|_| true).unwrap();
        assert_eq!(list.edges[0].delay_ms, 1.5, "{header}");
    }
}

#[test]
fn ids_that_differ_in_case_stay_apart_with_a_warning() {
    let list = edges::parse("source,target,weight\nAVAL,aval,1", "x.csv", &|_| true).unwrap();
    assert!(list.names.len() == 2 && list.warnings[0].ends_with("such as \"AVAL\" and \"aval\""));
}

#[test]
fn a_list_of_points_is_not_taken_for_edges() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, expected) in [
        ("1,2,3\n4,5,6", false),
        ("x,y,z,source,weight\n1,2,3,scan,1", false),
        ("# From the scanner to us\n1 2 3 4 5\n4 5 6 7 8", false),
        ("Converted from LAS to text\n1 2 3 4 5\n4 5 6 7 8", false),
        ("A,B,3\nB,C,1", true),
        ("Pre\tPost\n1\t2", true),
    ] {
        std::fs::write(file.path(), text).unwrap();
        assert_eq!(edges::looks_like_one(file.path()), expected, "{text}");
    }
}

#[test]
fn a_node_table_may_leave_any_column_but_the_id_empty() {
    let parse = |text| nodes::parse(text, "n.csv", &|_| true);
    let found = parse("Cells\nID;Population;Sign;X;Y\n A ;motor;-1;0,5;2\nB").unwrap();
    let first = nodes::Node {
        id: "A".into(),
        population: "motor".into(),
        inhibits: Some(true),
        position: Some(glam::dvec3(0.5, 2.0, 0.0)),
    };
    assert_eq!(found, [first, nodes::Node { id: "B".into(), ..Default::default() }]);
    assert!(parse("id,sign\nA,1\nA,1").unwrap_err().to_string().contains("line 3: the id \"A\" is listed twice"));
    assert!(parse("id,sign\nA,yes").unwrap_err().to_string().contains("the sign \"yes\""));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_finite_edges_or_an_error_that_names_the_file(
        header in "(source,target,weight\n|id;x\n)?",
        body in "[-0-9.,;\"\t\n e#aé]{0,40}",
    ) {
        let text = header + &body;
        match rows(&text) {
            Ok(rows) => prop_assert!(rows.iter().all(|row| !row.0.is_empty() && !row.1.is_empty() && row.2.is_finite())),
            Err(error) => prop_assert!(error.to_string().contains("x.csv")),
        }
        match nodes::parse(&text, "x.csv", &|_| true) {
            Ok(nodes) => prop_assert!(nodes.iter().all(|node| node.position.is_none_or(|at| at.is_finite()))),
            Err(error) => prop_assert!(error.to_string().contains("x.csv")),
        }
    }

    #[test]
    fn what_a_csv_writer_saves_comes_back(
        edges in prop::collection::vec(("[A-Z][a-z,; ]{0,4}[0-9]", "[0-9]{1,18}", -999i16..999), 1..20),
        separator in "[,;\t|]",
    ) {
        let mut table = csv::WriterBuilder::new().delimiter(separator.as_bytes()[0]).from_writer(Vec::new());
        table.write_record(["source", "target", "weight"]).unwrap();
        edges.iter().for_each(|edge| table.serialize(edge).unwrap());
        let expected: Vec<_> = edges.into_iter().map(|edge| (edge.0, edge.1, f32::from(edge.2))).collect();
        prop_assert_eq!(rows(&String::from_utf8(table.into_inner().unwrap()).unwrap()).unwrap(), expected);
    }
}
