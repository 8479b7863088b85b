//! Tests of parsing, compiling and evaluating formulas.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{BatchEvaluator, LANES, Meaning, Program, Tree};

fn compile(text: &str) -> anyhow::Result<Program> {
    let mut program = Program::default();
    program.add(&Tree::parse(text)?, &[("u", Meaning::Input(0)), ("α", Meaning::Number(0.5))])?;
    Ok(program)
}

/// The value at `u`, after checking that a batch in 32 bits agrees.
fn value(text: &str, u: f64) -> f64 {
    let program = compile(text).unwrap();
    let precise = program.evaluate(&[u], &mut Vec::new()).next().unwrap();
    let mut outputs = [[0.0; LANES]];
    BatchEvaluator::new(&program).evaluate(&[[u as f32; LANES]], &mut outputs);
    assert!((f64::from(outputs[0][LANES - 1]) - precise).abs() <= 1e-5 * (1.0 + precise.abs()), "{text}");
    precise
}

#[test]
fn operators_bind_as_in_mathematics() {
    for (text, expected) in [
        ("1 - u - 2", -4.0),
        ("12 / u / 2", 2.0),
        ("-u^2", -9.0),
        ("2^u^2", 512.0),
        ("u ** -2 * 18", 2.0),
        ("(-u)^3", -27.0),
        ("2 * -u + +1", -5.0),
        ("1 + u > 3.5", 1.0),
        ("(u >= 3) + (u <= 3) + (u < 3)", 2.0),
        (" 1.e1 − .5E+1 × α ", 7.5),
        ("max( u , 4 ) + min(u, 4) + abs(-u) + sign(-u) + floor(u / 2)", 10.0),
        ("exp(ln(u)) + sqrt(u * u) + pow(u, α)^2", 9.0),
        ("sin(u)^2 + cos(u)^2 + tan(atan(u)) + tanh(0 * u) + atan2(0, u)", 4.0),
    ] {
        assert!((value(text, 3.0) - expected).abs() < 1e-12, "{text}");
    }
}

#[test]
fn an_error_marks_its_place_and_names_the_cause() {
    for (text, expected) in [
        ("α * w + 1", "unknown name (it may use u, α), at character 5: α * «w» + 1"),
        ("2u", "write * to multiply, at character 2: 2«u»"),
        ("u(1 - u)", "write * to multiply, at character 1: «u»(1 - u)"),
        ("u * (1 - u", "a closing bracket is missing, at character 11"),
        ("u * * 2", "an opening bracket is missing, at character 5"),
        ("u +", "an opening bracket is missing, at character 4"),
        ("", "an opening bracket is missing, at character 1"),
        ("u)", "closes nothing"),
        ("0,5 * u", "write decimals with a point"),
        ("0 < u < 1", "cannot be chained"),
        ("u; discard", "no meaning in a formula, at character 2"),
        ("sine(u)", "unknown function"),
        ("min(u)", "takes two arguments"),
        ("u + 1 / 0", "no finite value"),
        (&"(".repeat(41), "at most 40 brackets"),
    ] {
        let error = compile(text).unwrap_err().to_string();
        assert!(error.contains(expected), "{text}: {error}");
    }
    assert_eq!(value(&format!("{}u", "-".repeat(998)), 3.0), 3.0);
}

/// A formula with brackets round every part, and its value where u is 3.
fn formulas() -> impl Strategy<Value = (String, f64)> {
    let leaf =
        prop_oneof![Just(("u".to_owned(), 3.0)), (0..9u8).prop_map(|digit| (digit.to_string(), f64::from(digit)))];
    leaf.prop_recursive(3, 12, 2, |inner| {
        (inner.clone(), inner, 0..4).prop_map(|((left, a), (right, b), operator)| match operator {
            0 => (format!("({left}+{right})"), a + b),
            1 => (format!("( {left} - {right} )"), a - b),
            2 => (format!("(-{left} *{right})"), -a * b),
            _ => (format!("max({left},\n{right})"), a.max(b)),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_formula_has_the_value_of_the_tree_that_it_was_written_from((text, expected) in formulas()) {
        prop_assert_eq!(value(&text, 3.0), expected);
    }

    #[test]
    fn any_text_is_an_error_or_a_program_whose_shader_has_none_of_it(text in "[uα0-9.e+*/^(),<>= ;}−-]{0,12}") {
        if let Ok(program) = compile(&text) {
            let shader = program.to_wgsl(|_| "input".to_owned());
            prop_assert!(shader.is_ascii() && !shader.contains(['}', '^']), "{}", shader);
        }
    }
}
