//! Parses a formula with winnow's precedence parser. An error marks its place in the text with « and ».

use std::ops::Range;

use anyhow::{Error, Result, anyhow, ensure};
use winnow::ascii::{digit0, digit1, multispace0};
use winnow::combinator::{Infix, Prefix, alt, cut_err, delimited, expression, opt, preceded, separated, terminated};
use winnow::error::{ContextError, ErrMode};
use winnow::prelude::*;
use winnow::stream::LocatingSlice;
use winnow::token::{one_of, take_while};

use super::operation::Binary;

/// The parser and the compiler recurse, so these bound their depth.
const MAX_CHARACTERS: usize = 1000;
const MAX_NESTING: i32 = 40;
/// An error quotes this many characters on either side of its place.
const QUOTED_CHARACTERS: usize = 30;

const COMPARING: i64 = 1;
const ADDING: i64 = 3;
const MULTIPLYING: i64 = 5;
/// A sign binds less tightly than a power, so `-u^2` is `-(u^2)`.
const SIGNING: i64 = 7;
const RAISING: i64 = 9;

type Input<'a> = LocatingSlice<&'a str>;
type Failure = ErrMode<ContextError>;

#[derive(Clone, Debug)]
pub enum Node {
    Number(f64),
    /// A variable or a constant, by the bytes of the text that spell it.
    Name(Range<usize>),
    /// A function's name, by the bytes that spell it, and its arguments.
    Call(Range<usize>, Vec<Node>),
    Negate(Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
}

/// A parsed formula.
pub struct Tree {
    pub(super) text: String,
    pub(super) root: Node,
}

fn starts_name(character: char) -> bool {
    character.is_alphabetic() || character == '_'
}

fn continues_name(character: char) -> bool {
    starts_name(character) || character.is_ascii_digit()
}

/// Whether `text` can stand for a variable in a formula.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

fn number(input: &mut Input) -> ModalResult<Node> {
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1));
    (digits, exponent).take().parse_to().map(Node::Number).parse_next(input)
}

fn name_or_call(input: &mut Input) -> ModalResult<Node> {
    let name = (one_of(starts_name), take_while(0.., continues_name)).span().parse_next(input)?;
    let arguments = preceded((multispace0, '('), cut_err(terminated(separated(1.., cut_err(formula), ','), ')')));
    Ok(match opt(arguments).parse_next(input)? {
        Some(arguments) => Node::Call(name, arguments),
        None => Node::Name(name),
    })
}

fn binary(operator: Binary, operands: [Node; 2]) -> ModalResult<Node> {
    Ok(Node::Binary(operator, Box::new(operands)))
}

/// The typographic minus and the signs for times come with formulas that are pasted from a paper.
fn infix<'a>(input: &mut Input<'a>) -> ModalResult<Infix<Input<'a>, Node, Failure>> {
    let arithmetic = alt((
        alt(("**", "^")).value(Infix::Right(RAISING, |_, a, b| binary(Binary::Power, [a, b]))),
        one_of(['*', '×', '·']).value(Infix::Left(MULTIPLYING, |_, a, b| binary(Binary::Multiply, [a, b]))),
        '/'.value(Infix::Left(MULTIPLYING, |_, a, b| binary(Binary::Divide, [a, b]))),
        '+'.value(Infix::Left(ADDING, |_, a, b| binary(Binary::Add, [a, b]))),
        one_of(['-', '−']).value(Infix::Left(ADDING, |_, a, b| binary(Binary::Subtract, [a, b]))),
    ));
    let comparison = alt((
        "<=".value(Infix::Neither(COMPARING, |_, a, b| binary(Binary::AtMost, [a, b]))),
        ">=".value(Infix::Neither(COMPARING, |_, a, b| binary(Binary::AtMost, [b, a]))),
        '<'.value(Infix::Neither(COMPARING, |_, a, b| binary(Binary::Less, [a, b]))),
        '>'.value(Infix::Neither(COMPARING, |_, a, b| binary(Binary::Less, [b, a]))),
    ));
    terminated(alt((arithmetic, comparison)), multispace0).parse_next(input)
}

fn formula(input: &mut Input) -> ModalResult<Node> {
    let bracketed = preceded('(', cut_err(terminated(formula, ')')));
    let operand = terminated(alt((number, name_or_call, bracketed)), multispace0);
    let signs = alt((
        one_of(['-', '−']).value(Prefix(SIGNING, |_, node| Ok(Node::Negate(Box::new(node))))),
        '+'.value(Prefix(SIGNING, |_, node| Ok(node))),
    ));
    delimited(multispace0, expression(operand).prefix(terminated(signs, multispace0)).infix(infix), multispace0)
        .parse_next(input)
}

/// The error for a `problem` with the bytes `span` of `text`.
pub(super) fn error_at(text: &str, span: Range<usize>, problem: &str) -> Error {
    let before: Vec<char> = text[..span.start].chars().collect();
    let quoted_before = String::from_iter(&before[before.len().saturating_sub(QUOTED_CHARACTERS)..]);
    let quoted_after: String = text[span.end..].chars().take(QUOTED_CHARACTERS).collect();
    anyhow!("{problem}, at character {}: {quoted_before}«{}»{quoted_after}", before.len() + 1, &text[span])
}

/// Says what is wrong at the byte `offset`, where parsing has stopped.
fn syntax_error(text: &str, offset: usize) -> Error {
    let rest = text[offset..].trim_start();
    let start = text.len() - rest.len();
    let before = text[..start].trim_end();
    let follows_value = before.ends_with(|last| continues_name(last) || last == ')' || last == '.');
    let problem = match rest.chars().next() {
        None if follows_value => "a closing bracket is missing",
        Some('=') => "write only the right-hand side of the equation",
        Some(')') if follows_value => "this bracket closes nothing",
        Some(',') if follows_value => "a comma only separates a function's arguments; write decimals with a point",
        Some('<' | '>') if follows_value => "comparisons cannot be chained; write (a < b) * (b < c)",
        Some(next) if follows_value && (continues_name(next) || next == '(') => {
            "an operator is missing; write * to multiply"
        }
        Some(next) if !"+-*/^()<>,".contains(next) => "this character has no meaning in a formula",
        _ => "a number, a name or an opening bracket is missing",
    };
    error_at(text, start..start + rest.chars().next().map_or(0, char::len_utf8), problem)
}

impl Tree {
    pub fn parse(text: &str) -> Result<Self> {
        ensure!(text.chars().count() <= MAX_CHARACTERS, "a formula may have at most {MAX_CHARACTERS} characters");
        let mut depths = text.chars().scan(0, |depth, character| {
            *depth += i32::from(character == '(') - i32::from(character == ')');
            Some(*depth)
        });
        ensure!(depths.all(|depth| depth <= MAX_NESTING), "a formula may nest at most {MAX_NESTING} brackets");
        let root = formula.parse(LocatingSlice::new(text)).map_err(|error| syntax_error(text, error.offset()))?;
        Ok(Self { text: text.to_owned(), root })
    }

    /// Whether the formula uses the variable or the constant `name`.
    pub fn mentions(&self, name: &str) -> bool {
        let mut nodes = vec![&self.root];
        while let Some(node) = nodes.pop() {
            match node {
                Node::Name(span) if self.text[span.clone()] == *name => return true,
                Node::Number(_) | Node::Name(_) => {}
                Node::Call(_, arguments) => nodes.extend(arguments),
                Node::Negate(operand) => nodes.push(operand),
                Node::Binary(_, operands) => nodes.extend(&**operands),
            }
        }
        false
    }
}
