//! Gives arbitrary text to every parser. Whatever parses must print as text that parses to the same
//! thing.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use arbitrary::{Result, Unstructured};
use warpbits::{ElementType, Error, Layout, Order, Overflow, Padding, Rounding};

const TOKENS: &[&str] = &[
    "u",
    "i",
    "f",
    "bits",
    "@",
    ":",
    "ones",
    "lsb",
    "msb",
    "0",
    "+",
    "-",
    " ",
    "4294967296",
    "q",
    "fix",
    "ufix",
    "e",
    "m",
    "fn",
    "..",
    ".",
    "+nan",
    "inf",
    "/rice",
    "/eg",
    "/se",
    "/huffman",
    "abs",
    "rel",
    "lossless",
    ",",
];

pub fn run(input: &[u8]) -> Result<()> {
    for text in [&*String::from_utf8_lossy(input), &from_tokens(&mut Unstructured::new(input))?] {
        round_trip::<ElementType>(text);
        round_trip::<Layout>(text);
        round_trip::<Order>(text);
        round_trip::<Overflow>(text);
        round_trip::<Padding>(text);
        round_trip::<Rounding>(text);
    }
    Ok(())
}

/// Text made of the grammar's own words, which is valid, or nearly, far more often than raw bytes.
fn from_tokens(choices: &mut Unstructured<'_>) -> Result<String> {
    let mut text = String::new();
    while !choices.is_empty() {
        match TOKENS.get(choices.choose_index(TOKENS.len() + 2)?) {
            Some(token) => text += token,
            None => text += &choices.int_in_range(0..=70)?.to_string(),
        }
    }
    Ok(text)
}

fn round_trip<T: FromStr<Err = Error> + Display + Debug + PartialEq>(text: &str) {
    match text.parse::<T>() {
        Ok(parsed) => assert_eq!(parsed.to_string().parse(), Ok(parsed), "{text:?}"),
        Err(error) => assert!(matches!(error, Error::InvalidLayout { .. }), "{text:?}: {error}"),
    }
}
