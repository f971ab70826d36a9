//! Rewrites a filter of Jayway, the Java engine's library, as one of RFC 9535. A standard filter keeps its meaning.

use serde_json::Value;

/// The query parser backtracks, so its time doubles with each level.
pub(super) const DEEPEST: usize = 8;
pub(super) const TOO_DEEP: &str = "its brackets nest deeper than 8";
pub(super) const NEVER_CLOSED: &str = "a `[` is never closed";
/// A rewrite repeats its left side, so a short filter could become a huge one.
const LONGEST: usize = 64 * 1024;
const TOO_LONG: &str = "its filter is too long";
const OPERATORS: [&str; 8] = ["in", "nin", "anyof", "noneof", "subsetof", "contains", "size", "empty"];

type Rewritten = Result<String, String>;

/// Splits `[?…]rest` into the standard filter and the rest.
pub(super) fn split_filter(text: &str) -> Result<(String, &str), String> {
    let mut reader = Reader { rest: text };
    Ok((reader.selector(0)?, reader.rest))
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn skip_after_spaces(&mut self, mark: &str) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    /// From the `mark` that the text starts with to the next one that is not escaped, both included.
    fn enclosed(&mut self, mark: char) -> Result<&'a str, String> {
        let mut escaped = false;
        for (at, c) in self.rest.char_indices().skip(1) {
            if c == mark && !escaped {
                return Ok(self.take(at + 1));
            }
            escaped = c == '\\' && !escaped;
        }
        Err(format!("a `{mark}` is never closed"))
    }

    fn selector(&mut self, depth: usize) -> Rewritten {
        if depth >= DEEPEST {
            return Err(TOO_DEEP.into());
        }
        let mut standard = self.take(1).to_owned();
        while !self.skip("]") {
            let next = self.rest.chars().next().ok_or(NEVER_CLOSED)?;
            match self.operand(depth)? {
                Some(left) => standard += &self.comparison(left, depth)?,
                None if next == '[' => standard += &self.selector(depth + 1)?,
                None => standard += self.take(next.len_utf8()),
            }
            if standard.len() > LONGEST {
                return Err(TOO_LONG.into());
            }
        }
        Ok(standard + "]")
    }

    fn operand(&mut self, depth: usize) -> Result<Option<String>, String> {
        let operand = match self.rest.chars().next() {
            Some(quote @ ('\'' | '"')) => self.enclosed(quote)?.to_owned(),
            Some('@' | '$') => self.path(depth)?,
            _ => self.take_while(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c)).to_owned(),
        };
        Ok((!operand.is_empty()).then_some(operand))
    }

    fn path(&mut self, depth: usize) -> Rewritten {
        let mut path = self.take(1).to_owned();
        loop {
            if self.skip(".length()") || self.skip(".size()") {
                return Ok(format!("length({path})"));
            } else if self.rest.starts_with('[') {
                path += &self.selector(depth + 1)?;
            } else if self.rest.starts_with('.') {
                let dots = self.take_while(|c| c == '.');
                match self.take_while(|c| c.is_ascii_alphanumeric() || !c.is_ascii() || "_-@$".contains(c)) {
                    "" if self.skip("*") => path += &format!("{dots}*"),
                    "" => path += dots,
                    name => path += &format!("{}[{}]", if dots == "." { "" } else { dots }, Value::from(name)),
                }
            } else {
                return Ok(path);
            }
        }
    }

    /// `left`, with the operator and the right side that follow it if they are Jayway's own.
    fn comparison(&mut self, left: String, depth: usize) -> Rewritten {
        if self.skip_after_spaces("=~") {
            let pattern = Value::from(self.pattern()?);
            return Ok(format!("(match({left},{pattern})||{left}[?match(@,{pattern})])"));
        }
        let mut ahead = Reader { rest: self.rest.trim_start() };
        let operator = ahead.take_while(|c| c.is_ascii_alphabetic()).to_ascii_lowercase();
        if !OPERATORS.contains(&&*operator) {
            return Ok(left);
        }
        self.rest = ahead.rest;
        if self.skip_after_spaces("[") {
            return with_list(&left, &operator, &self.list(depth)?);
        }
        with_value(&left, &operator, &self.value(depth)?)
    }

    fn value(&mut self, depth: usize) -> Rewritten {
        self.rest = self.rest.trim_start();
        self.operand(depth)?.ok_or_else(|| "a value is missing after an operator or a comma".into())
    }

    fn list(&mut self, depth: usize) -> Result<Vec<String>, String> {
        let mut items = Vec::new();
        while !self.skip_after_spaces("]") {
            if !items.is_empty() && !self.skip_after_spaces(",") {
                return Err("expected `,` or `]` in a list".into());
            }
            items.push(self.value(depth)?);
        }
        Ok(items)
    }

    fn pattern(&mut self) -> Rewritten {
        self.rest = self.rest.trim_start();
        if !self.rest.starts_with('/') {
            return Err("`=~` takes a pattern such as `/a.*/i`".into());
        }
        let body = inside(self.enclosed('/')?);
        let pattern = match self.take_while(|c| c.is_ascii_alphabetic()) {
            "" => body.to_owned(),
            flags => format!("(?{flags}){body}"),
        };
        // The query engine would take a broken pattern for one that matches nothing.
        match regex_syntax::parse(&pattern) {
            Ok(_) => Ok(pattern),
            Err(error) => {
                let cause = error.to_string();
                Err(format!("`/{body}/` does not compile: {}", cause.rsplit("error: ").next().unwrap_or_default()))
            }
        }
    }
}

fn inside(enclosed: &str) -> &str {
    enclosed.get(1..enclosed.len().saturating_sub(1)).unwrap_or_default()
}

fn with_list(left: &str, operator: &str, items: &[String]) -> Rewritten {
    if left.len().saturating_mul(items.len()) > LONGEST {
        return Err(TOO_LONG.into());
    }
    if items.iter().any(|item| item.starts_with('@')) {
        return Err("a list cannot hold `@`".into());
    }
    let is_listed = |subject: &str| match items {
        [] => "(0==1)".to_owned(),
        _ => format!("({})", items.iter().map(|item| format!("{subject}=={item}")).collect::<Vec<_>>().join("||")),
    };
    Ok(match operator {
        "in" => is_listed(left),
        "nin" => format!("!{}", is_listed(left)),
        "anyof" => format!("{left}[?{}]", is_listed("@")),
        "noneof" => format!("({left}&&!{left}[?{}])", is_listed("@")),
        "subsetof" => format!("({left}&&!{left}[?!{}])", is_listed("@")),
        _ => return Err(format!("`{operator}` takes one value, not a list")),
    })
}

fn with_value(left: &str, operator: &str, right: &str) -> Rewritten {
    // Inside the filter that looks through `list`, `@` is no longer the outer item.
    let holds = |list: &str, item: &str| match item.contains('@') && !item.starts_with(['\'', '"']) {
        true => Err(format!("`{operator}` cannot look for a path from `@` in another path")),
        false => Ok(format!("{list}[?@=={item}]")),
    };
    Ok(match (operator, right) {
        ("in", _) => holds(right, left)?,
        ("nin", _) => format!("!{}", holds(right, left)?),
        ("contains", _) if right.starts_with(['\'', '"']) => {
            let needle = Value::from(regex_syntax::escape(&unquoted(right)?));
            format!("({}||search({left},{needle}))", holds(left, right)?)
        }
        ("contains", _) => holds(left, right)?,
        ("size", _) => format!("length({left})=={right}"),
        ("empty", "true") => format!("length({left})==0"),
        ("empty", "false") => format!("length({left})>0"),
        ("empty", _) => return Err("`empty` takes `true` or `false`".into()),
        _ => return Err(format!("`{operator}` takes a list such as `['a', 'b']`")),
    })
}

fn unquoted(literal: &str) -> Rewritten {
    let mut json = String::from('"');
    let mut characters = inside(literal).chars();
    while let Some(c) = characters.next() {
        match (c, (c == '\\').then(|| characters.next()).flatten()) {
            (_, Some('\'')) => json.push('\''),
            (_, Some(escaped)) => json.extend([c, escaped]),
            ('"', None) => json += "\\\"",
            _ => json.push(c),
        }
    }
    serde_json::from_str(&(json + "\"")).map_err(|_| format!("{literal} has a wrong escape"))
}
