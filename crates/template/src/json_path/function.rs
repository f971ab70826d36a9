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

    pub fn of_list(self, items: &[&Value]) -> Option<Value> {
        let mut numbers = Numbers::default();
        match self {
            Function::First => return items.first().copied().cloned(),
            Function::Last => return items.last().copied().cloned(),
            Function::Length | Function::Keys => {}
            _ => items.iter().for_each(|item| numbers.add(item)),
        }
        self.of_numbers(numbers, items.len())
    }

    /// For a list of `length` items, unless it picks one by its place.
    pub fn of_numbers(self, numbers: Numbers, length: usize) -> Option<Value> {
        match self {
            Function::Length => Some(length.into()),
            Function::Keys | Function::First | Function::Last => None,
            Function::Sum if length == 0 => Some(0.into()),
            _ if numbers.count == 0 => None,
            Function::Min => numbers.least.map(|(_, item)| item),
            Function::Max => numbers.greatest.map(|(_, item)| item),
            Function::Sum => Some(numbers.whole_total.map_or_else(|| numbers.total.into(), Value::from)),
            Function::Average => Some((numbers.total / numbers.count as f64).into()),
        }
    }
}

/// The numbers of a list, as they pass.
pub(super) struct Numbers {
    count: usize,
    total: f64,
    /// None once one is no integer, or the sum is too large for one.
    whole_total: Option<i64>,
    least: Option<(f64, Value)>,
    greatest: Option<(f64, Value)>,
}

impl Default for Numbers {
    fn default() -> Self {
        Numbers { count: 0, total: 0.0, whole_total: Some(0), least: None, greatest: None }
    }
}

impl Numbers {
    /// Arithmetic passes over what is not a number, as Jayway's does.
    pub fn add(&mut self, item: &Value) {
        let Some(number) = item.as_f64() else { return };
        self.count += 1;
        self.total += number;
        self.whole_total = self.whole_total.and_then(|total| total.checked_add(item.as_i64()?));
        if self.least.as_ref().is_none_or(|(least, _)| number.total_cmp(least).is_lt()) {
            self.least = Some((number, item.clone()));
        }
        if self.greatest.as_ref().is_none_or(|(greatest, _)| number.total_cmp(greatest).is_ge()) {
            self.greatest = Some((number, item.clone()));
        }
    }
}
