//! What an import leaves out, in few lines.

use std::fmt;

use indexmap::IndexMap;

/// Up to this many like losses are each given a line.
const SHOWN: usize = 3;

#[derive(Debug)]
pub struct Loss {
    /// Such as `GET /ships`.
    pub place: String,
    pub what: String,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "left out of {}: {}", self.place, self.what)
    }
}

/// One line for each loss, or for each kind of loss that is frequent.
pub fn summarise(losses: &[Loss]) -> Vec<String> {
    // Losses are of a kind if they differ only in what they quote, and in line numbers.
    let kind = |loss: &Loss| loss.what.split('`').step_by(2).collect::<String>().replace(char::is_numeric, "");
    let mut lines = Vec::new();
    for alike in group(losses.iter(), kind) {
        let equal = group(alike.iter().copied(), |loss| loss.what.clone());
        for losses in if equal.len() <= SHOWN { equal } else { vec![alike] } {
            match losses.as_slice() {
                [first, rest @ ..] if rest.len() >= SHOWN => {
                    lines.push(format!("{first} (and {} more like it)", rest.len()))
                }
                few => lines.extend(few.iter().map(ToString::to_string)),
            }
        }
    }
    lines
}

fn group<'l>(losses: impl Iterator<Item = &'l Loss>, key: impl Fn(&Loss) -> String) -> Vec<Vec<&'l Loss>> {
    let mut groups: IndexMap<String, Vec<&Loss>> = IndexMap::new();
    losses.for_each(|loss| groups.entry(key(loss)).or_default().push(loss));
    groups.into_values().collect()
}
