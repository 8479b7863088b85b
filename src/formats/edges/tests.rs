//! Edge lists and node tables.

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Animal, EdgeList, Effect, Options};
use crate::columns::Mapping;
use crate::formats::table::TableFile;
use crate::formats::{edges, nodes};

/// Parses a table with these choices of columns.
fn parse_with(text: &str, chosen: &[(&'static str, &'static str)]) -> anyhow::Result<EdgeList> {
    let options = Options { mapping: Mapping { chosen: chosen.to_vec(), ..Mapping::default() }, ..Options::default() };
    let text = crate::formats::text::decode(text.into(), "x.csv", "CSV")?;
    super::read::parse(&TableFile::from_text(text, "x.csv"), &options, &|_| true)
}

fn parse_nodes(text: &str) -> anyhow::Result<Vec<nodes::Node>> {
    Ok(nodes::parse(&TableFile::from_text(text, "x.csv"), &nodes::ROLES, &Mapping::default(), &|_| true)?.nodes)
}

fn is_recognised(text: &str) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), text).unwrap();
    edges::looks_like_edge_list(file.path())
}

/// The edges of a table as `source>target:weight`, sorted.
fn edge_summary(text: &str) -> String {
    let rows = rows(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let mut edges: Vec<String> =
        rows.iter().map(|(source, target, weight)| format!("{source}>{target}:{weight}")).collect();
    edges.sort();
    edges.join(" ")
}

fn rows(text: &str) -> anyhow::Result<Vec<(String, String, f32)>> {
    let list = parse_with(text, &[])?;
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
    let (mut list, _) = edges::read(file.path(), &Options::default(), &|_| true).unwrap();
    list.add_and_sort_neurons(["10"].into_iter());
    assert!(edges::looks_like_edge_list(file.path()));
    assert_eq!(list.names, ["9", "10", "720575940629970488", "720575940629970489"]);
    let found: Vec<_> = list.edges.iter().map(|edge| (edge.source, edge.target, edge.weight)).collect();
    assert_eq!(found, [(3, 2, -7.0), (2, 3, 5.0), (2, 0, 3.0), (0, 0, 1.0)]);
    assert_eq!((list.glutamate_edges, list.animals), (vec![2], vec![Animal::Fly]));

    file.as_file().set_len(40).unwrap();
    let error = edges::read(file.path(), &Options::default(), &|_| true).err().unwrap();
    assert!(error.to_string().contains("unfinished gzip"));
}

#[test]
fn other_programs_tables_are_recognised_and_give_the_same_edges() {
    for text in [
        "body_pre,body_post,weight\n11,12,5\n12,13,7",
        "type_pre,bodyId_post,bodyId_pre,roi,weightHP,weight,type_post\nKC,12,11,AL,4,5,MB\nMB,13,12,AL,6,7,KC",
        ":START_ID(Body-ID),weight:int,:END_ID(Body-ID)\n11,5,12\n12,7,13",
        "connector_id,x,y,z,pre_treenode_id,pre_skeleton_id,post_treenode_id,post_skeleton_id,n_syn\n\
         9,1,2,3,70,11,71,12,5\n8,1,2,3,72,12,73,13,7",
        "# columns = ['j', 'i', 'weight']\n1.2e+01\t1.1e+01\t5.0e+00\n1.3e+01\t1.2e+01\t7.0e+00",
        "Cell 1,Cell 2,Number of Connections\n11,12,5\n12,13,7",
        "\"from\" \"to\" \"weight\"\n\"1\" 11 12 5\n\"2\" 12 13 7",
        "Neuron 1,Neuron 2,Type,Nbr\n11,12,S,5\n12,11,R,5\n13,12,Rp,7\n13,NMJ,NMJ,2",
        ",11,12,13\n11,0,5,0\n12,,,7\n13,0,0,0",
        "pre/post;13;12;11\n12;7;0;0\n11;0;5;0",
        "\"11\" \"12\" \"13\"\n\"11\" 0 5 0\n\"12\" 0 0 7\n\"13\" 0 0 0",
    ] {
        assert_eq!(edge_summary(text), "11>12:5 12>13:7", "{text}");
        assert!(is_recognised(text), "{text}");
    }
    let bare = "0 2 0 0 0\n0 0 0 0 0\n0 0 0 0 0\n0 0 0 0 0\n-3 0 0 0 0";
    assert!(edge_summary(bare) == "0>1:2 4>0:-3" && is_recognised(bare));
}

#[test]
fn undirected_edges_and_gap_junctions_join_both_ways_once() {
    assert_eq!(
        edge_summary("Source,Target,Type,Weight\na,b,Undirected,5\nb,c,Directed,7\nc,c,Undirected,1"),
        "a>b:5 b>a:5 b>c:7 c>c:1"
    );
    assert_eq!(edge_summary("from,to,directed\na,b,FALSE\nb,c,TRUE"), "a>b:1 b>a:1 b>c:1");
    let worm = "pre,post,type,synapses\na,b,electrical,2\nb,a,electrical,2\nb,c,electrical,3\nc,b,chemical,4";
    assert_eq!(edge_summary(worm), "a>b:2 b>a:2 b>c:3 c>b:3 c>b:4");
}

#[test]
fn signs_come_from_any_column_of_transmitters_receptors_flags_or_probabilities() {
    for (header, excites, inhibits) in [
        ("type", "AMPA", "GABA_A"),
        ("receptor", "NMDAR", "GlyR glycine"),
        ("consensusNt", "acetylcholine", "gaba"),
        ("post_chemistry,chemistry", "GABA,Cholinergic", "ACh,GABAergic"),
        ("is_inhibitory", "False", "True"),
        ("Excitatory", "1", "0"),
        ("gaba_avg,ach_avg,da_avg", "0.2,0.7,0.1", "0.5,0.4,0.1"),
    ] {
        assert_eq!(
            edge_summary(&format!("source,target,weight,{header}\na,b,2,{excites}\nb,a,3,{inhibits}")),
            "a>b:2 b>a:-3",
            "{header}"
        );
    }
}

#[test]
fn the_user_can_choose_each_column_and_the_report_names_the_rest() {
    let text = "note,wer,wen,wie,wann,rest\nx,a,b,5,1.5,9\ny,b,c,7,2.5,9";
    assert!(parse_with(text, &[]).unwrap_err().is::<crate::columns::ChoiceNeeded>());
    let chosen = [("source_column", "wer"), ("target_column", "3"), ("weight_column", "WIE"), ("delay_column", "wann")];
    let list = parse_with(text, &chosen).unwrap();
    assert_eq!((list.names.join(""), list.edges[1].weight, list.edges[1].delay_ms), ("abc".to_owned(), 7.0, 2.5));
    assert_eq!(
        list.report.unwrap().sentence(),
        "x.csv: took source from wer, target from wen, weight from wie, delay from wann; ignored note, rest"
    );
    assert_eq!(parse_with("source,target,size\na,b,99", &[("weight_column", "none")]).unwrap().edges[0].weight, 1.0);
    let error = parse_with("source,target\na,b", &[("weight_column", "size")]).unwrap_err().to_string();
    assert!(error.contains("no column \"size\" for weight_column; it has \"source\", \"target\""), "{error}");
}

#[test]
fn a_bad_list_is_refused_with_its_cause_and_line() {
    for (text, message) in [
        ("source,weight\nA,1", "x.csv has no column named target"),
        ("source,target", "x.csv has a header, but no edges"),
        ("x,y,z\n1,2,3", "list of points"),
        (",A,B,A\nA,0,1,0\nB,1,0,0", "two columns named \"A\""),
        ("source,target,distance\nA,B,12.5", "has numbers in \"distance\"; set weight_column"),
        (
            "source,target,delay_min,delay_max\nA,B,1,2",
            "could be the delay: \"delay_min\", \"delay_max\"; set delay_column",
        ),
        ("source,target,delay\nA,B,0.0015", "may be in seconds"),
        ("source,target,sign\nA,B,GABBA", "line 2: the sign \"GABBA\" does not tell"),
        ("source,target,sign\nA,B,ACh GABA", "does not tell"),
        ("source,target,weight\nA,B,1\n#N/A\nB,A,1", "line 3: the source is missing"),
        ("title\nsource,target,weight\nA,B,1\n\n\nTotal,,1", "line 6: the target is missing"),
        ("source,target,weight\nA,B,many", "line 2: the weight \"many\" is not a finite number"),
        ("source,target,weight\nA,B,nan", "the weight is missing"),
        ("source,target\n#N/A,B", "line 2: the source is missing"),
        ("pre;post;syn_count\nA;B;2.000", "not whole"),
        ("source,target,weight\nA,B,\"1,200\"\nB,A,35", "\"1,200\" could be thousands or a fraction"),
        ("source,target,delay (ticks)\nA,B,5", "whose unit is not known; set delay_unit"),
        ("0 1 {}\n1 2 {}", "networkx"),
        ("source,target,weight\nA,B,1,5", "line 2: it has 4 cells, but the header has 3"),
        ("source;target;weight\nA;B;1,5\nB;A;1.200", "line 3: the numbers up to \"1.200\" have both points and commas"),
        ("pre,post,syn_count\nA,B,\"1,204\"", "not whole"),
        ("pre_root_id,post_root_id\n7.20576E+17,1", "line 2: the source \"7.20576E+17\" was saved as a number"),
        ("source,target,delay (s)\nA,B,0.5", "the delay is 500 ms"),
        ("source,target,note\nA,B,\"open\nB,A,x\n", "line 2: a quotation mark is never closed"),
        ("source,target,target\nA,B,C", "several columns that could be the target"),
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
        ("axonal_delay", "1.5"),
        ("synDelay_s", "0.0015"),
        ("Latency (ms)", "1.5"),
    ] {
        let list = parse_with(&format!("source,target,{header}\nA,B,{value}"), &[]).unwrap();
        assert_eq!(list.edges[0].delay_ms, 1.5, "{header}");
    }
}

#[test]
fn ids_that_differ_in_case_stay_apart_with_a_warning() {
    let list = parse_with("source,target,weight\nAVAL,aval,1", &[]).unwrap();
    assert!(list.names.len() == 2 && list.warnings[0].ends_with("such as \"AVAL\" and \"aval\""));
}

#[test]
fn a_list_of_points_is_not_taken_for_edges() {
    for (text, expected) in [
        ("1,2,3\n4,5,6", false),
        ("x,y,z,source,weight\n1,2,3,scan,1", false),
        ("# From the scanner to us\n1 2 3 4 5\n4 5 6 7 8", false),
        ("Converted from LAS to text\n1 2 3 4 5\n4 5 6 7 8", false),
        (",0,1,2\n0,1.5,2,3\n1,4,5,6\n2,7,8,9\n3,1,1,1", false),
        (",x,y,z\nP1,1,2,3\nP2,4,5,6", false),
        ("i,j,k,x,y,z\n0,0,0,1,2,3", false),
        ("pixelx,pixely,count\n1,2,3\n2,1,4", false),
        ("xpos,zpos,count\n1,2,3\n2,1,4", false),
        ("Grid X,Grid Y,count\n1,2,3\n2,1,4", false),
        ("pixel_col,pixel_row,count\n1,2,3\n2,1,4", false),
        ("body_a,body_b,weight\n1,2,3\n2,1,4", true),
        ("index1,index2,weight\n1,2,3\n2,1,4", true),
        ("id,id,weight\n1,2,3\n2,1,4", true),
        ("A,B,3\nB,C,1", true),
        ("Pre\tPost\n1\t2", true),
    ] {
        assert_eq!(is_recognised(text), expected, "{text}");
    }
}

#[test]
fn a_node_table_may_leave_any_column_but_the_id_empty() {
    let found = parse_nodes("Cells\nID;Population;Sign;X;Y\n A ;motor;-1;0,5;2\nB").unwrap();
    let first = nodes::Node {
        id: "A".into(),
        name: String::new(),
        population: "motor".into(),
        effect: Some(Effect::Inhibits),
        position: Some(glam::dvec3(0.5, 2.0, 0.0)),
    };
    assert_eq!(found, [first, nodes::Node { id: "B".into(), ..Default::default() }]);
    assert!(parse_nodes("id,sign\nA,1\nA,1").unwrap_err().to_string().contains("line 3: the id \"A\" is listed twice"));
    assert!(parse_nodes("id,sign\nA,yes").unwrap_err().to_string().contains("the sign \"yes\""));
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
        match parse_nodes(&text) {
            Ok(nodes) => prop_assert!(nodes.iter().all(|node| node.position.is_none_or(|position| position.is_finite()))),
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

#[test]
fn a_matrixs_totals_are_no_neuron() {
    for text in [",A,B,Total\nA,0,5,5\nB,2,0,2\nTotal,2,5,7", "pre,A,B,All\nA,0,5,5\nB,2,0,2\nAll,2,5,7"] {
        assert_eq!(edge_summary(text), "A>B:5 B>A:2");
        assert_eq!(parse_with(text, &[]).unwrap().names.len(), 2);
    }
}

#[test]
fn a_column_of_times_is_asked_about_and_a_contrary_sign_is_reported() {
    let text = "source,target,weight,Conduction time (ms),nt\nA,B,-4,3,5-HT";
    assert!(rows(text).unwrap_err().to_string().contains("set delay_column"));
    let list = parse_with(text, &[("delay_column", "4")]).unwrap();
    assert_eq!((list.edges[0].weight, list.edges[0].delay_ms), (-4.0, 3.0));
    assert!(list.warnings.iter().any(|warning| warning.contains("negative weight")));
}

#[test]
fn a_pivot_table_need_not_be_square() {
    assert_eq!(edge_summary("source,2,3,4\n0,5,0,0\n2,0,0,7\n"), "0>2:5 2>4:7");
    assert_eq!(edge_summary("source,B,C,D\nA,5,,\nB,,,7\nE,,1,\nF,,2,\n"), "A>B:5 B>D:7 E>C:1 F>C:2");
}

#[test]
fn coordinates_are_no_ids_and_a_row_that_may_be_pandas_header_is_reported() {
    let error = rows("0.35 -0.33 0.1\n0.31 -0.4 0.9\n0.27 0.18 0.1\n").unwrap_err();
    assert!(error.to_string().contains("a list of points"), "{error}");
    let warnings = parse_with("0,1,2\n0,22,33\n0,25,25\n", &[]).unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.contains("pandas")), "{warnings:?}");
}

/// Each of these words could name an end. Joining the others for each of them would take minutes.
#[test]
fn one_long_line_of_another_format_is_no_edge_list() {
    assert!(!is_recognised(&"<edge source='1' target='2'/>".repeat(20_000).replace(' ', "_")));
}
