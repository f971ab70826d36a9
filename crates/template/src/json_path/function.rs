//! The functions that may end a path, as in `$.prices.sum()`.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Function {
    Length,
    Keys,
    First,
    Last,
    Min,
    Max,
    Sum,
    Average,
}

const SUFFIXES: [(&str, Function); 9] = [
    (".length()", Function::Length),
    (".size()", Function::Length),
    (".keys()", Function::Keys),
    (".first()", Function::First),
    (".last()", Function::Last),
    (".min()", Function::Min),
    (".max()", Function::Max),
    (".sum()", Function::Sum),
    (".avg()", Function::Average),
];

impl Function {
    /// The path without its final function, and that function.
    pub fn split_off(path: &str) -> (&str, Option<Function>) {
        let split = SUFFIXES.iter().find_map(|(suffix, function)| Some((path.strip_suffix(suffix)?, Some(*function))));
        split.unwrap_or((path, None))
    }

    pub fn suffix(self) -> &'static str {
        SUFFIXES.iter().find(|(_, function)| *function == self).map_or("", |(suffix, _)| suffix)
    }

    pub fn of_value(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (_, Value::Array(items)) => self.of_list(&items.iter().collect::<Vec<_>>()),
            (Function::Length, Value::Object(members)) => Some(members.len().into()),
            (Function::Length, Value::String(text)) => Some(text.chars().count().into()),
            (Function::Keys, Value::Object(members)) => Some(members.keys().cloned().collect()),
            _ => None,
        }
    }

    /// Arithmetic passes over what is not a number, as Jayway's does.
    pub fn of_list(self, items: &[&Value]) -> Option<Value> {
        let numbers = || items.iter().filter_map(|item| Some((item.as_f64()?, *item)));
        let total = || numbers().map(|(number, _)| number).sum::<f64>();
        match self {
            Function::Length => Some(items.len().into()),
            Function::Keys => None,
            Function::First => items.first().copied().cloned(),
            Function::Last => items.last().copied().cloned(),
            Function::Sum if items.is_empty() => Some(0.into()),
            _ if numbers().next().is_none() => None,
            Function::Min => numbers().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item.clone()),
            Function::Max => numbers().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item.clone()),
            Function::Sum => {
                let whole = numbers().try_fold(0_i64, |sum, (_, item)| sum.checked_add(item.as_i64()?));
                Some(whole.map_or_else(|| total().into(), Value::from))
            }
            Function::Average => Some((total() / numbers().count() as f64).into()),
        }
    }
}
