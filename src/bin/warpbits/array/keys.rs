//! Choosing one of an archive's arrays by its name.

use super::{Failure, Result, quoted, quoted_list};

/// Returns the position in `names` of the array that `key` names or, with no key, of the only one.
pub fn choose(names: &[String], key: Option<&str>) -> Result<usize> {
    let mut found = (0..names.len()).filter(|&at| key.is_none_or(|key| names[at] == key));
    let listed = || quoted_list(names.iter().map(String::as_str));
    match (found.next(), found.next(), key) {
        (Some(position), None, _) => Ok(position),
        _ if names.is_empty() => Err(Failure::data("the archive has no arrays")),
        (.., None) => Err(Failure::usage(format!(
            "the archive has {} arrays, so --key must name one: {}",
            names.len(),
            listed()
        ))),
        (None, _, Some(key)) => Err(Failure::usage(format!(
            "the archive has no array {}; it has {}",
            quoted(key),
            listed()
        ))),
        (.., Some(key)) => Err(Failure::data(format!("the archive has {} twice", quoted(key)))),
    }
}
