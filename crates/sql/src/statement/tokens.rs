//! Cuts a statement into words, quoted text and placeholders. Comments and white space are passed over.

use std::ops::Range;

use crate::address::Dialect;
use crate::mistake::Mistake;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind<'s> {
    /// A keyword, a name or a number.
    Word(&'s str),
    /// A string or a quoted name.
    Quoted,
    /// The name in `{{name}}`.
    Placeholder(&'s str),
    Sign(char),
}

#[derive(Clone, Debug)]
pub struct Token<'s> {
    pub kind: Kind<'s>,
    pub range: Range<usize>,
    /// How many parentheses are open around it.
    pub depth: usize,
}

impl Token<'_> {
    pub fn is(&self, keyword: &str) -> bool {
        matches!(self.kind, Kind::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    pub fn is_sign(&self, signs: &str) -> bool {
        matches!(self.kind, Kind::Sign(sign) if signs.contains(sign))
    }
}

pub fn read(text: &str, dialect: Dialect) -> Result<Vec<Token<'_>>, Mistake> {
    let (mut tokens, mut at, mut depth) = (Vec::new(), 0, 0_usize);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if let Some(length) = ignored_length(rest, first, dialect).map_err(|it| it.at(at))? {
            at += length;
            continue;
        }
        let (kind, length) = token(rest, first, dialect).map_err(|it| it.at(at))?;
        if kind == Kind::Sign(')') {
            depth = depth.checked_sub(1).ok_or_else(|| Mistake::new("a `)` has no `(`", "remove it").at(at))?;
        }
        tokens.push(Token { kind, range: at..at + length, depth });
        depth += usize::from(kind == Kind::Sign('('));
        at += length;
    }
    if depth == 0 { Ok(tokens) } else { Err(Mistake::new("a `(` is never closed", "add the `)`")) }
}

/// Of the white space or the comment that `rest` starts with, if it does.
fn ignored_length(rest: &str, first: char, dialect: Dialect) -> Result<Option<usize>, Mistake> {
    let is_mysql = dialect == Dialect::MySql;
    let dashes = rest.strip_prefix("--").is_some_and(|after| !is_mysql || !after.starts_with(|c: char| c > ' '));
    if first.is_whitespace() {
        return Ok(Some(first.len_utf8()));
    } else if dashes || (is_mysql && first == '#') {
        return Ok(Some(rest.find('\n').unwrap_or(rest.len())));
    } else if !rest.starts_with("/*") {
        return Ok(None);
    } else if is_mysql && (rest.starts_with("/*!") || rest.starts_with("/*M!")) {
        return Err(Mistake::new("the server would run what `/*! … */` holds", "write it outside the comment"));
    }
    let (mut at, mut open) = (2, 1);
    while open > 0 {
        match rest.as_bytes().get(at..at + 2) {
            Some(b"*/") => (at, open) = (at + 2, open - 1),
            Some(b"/*") if dialect == Dialect::Postgres => (at, open) = (at + 2, open + 1),
            Some(_) => at += 1,
            None => return Err(Mistake::new("a comment is never closed", "end it with `*/`")),
        }
    }
    Ok(Some(at))
}

fn token(rest: &str, first: char, dialect: Dialect) -> Result<(Kind<'_>, usize), Mistake> {
    if let Some(length) = quoted_length(rest, first, dialect)? {
        let quoted = &rest[..length];
        let Some((name, _)) = quoted.match_indices("{{").find_map(|(at, _)| placeholder(&quoted[at..])) else {
            return Ok((Kind::Quoted, length));
        };
        let help = format!("take the quotes away; to add text to the value, write `concat('%', {{{{{name}}}}}, '%')`");
        return Err(Mistake::new(format!("`{{{{{name}}}}}` stands in quotes, where no value can be bound"), help));
    }
    if let Some((name, length)) = placeholder(rest) {
        return Ok((Kind::Placeholder(name), length));
    }
    if rest.starts_with("{{") {
        let help = "a statement is no template: only `{{name}}` may stand in it, and takes the place of one value";
        return Err(Mistake::new("`{{` starts something that is not a plain name", help));
    }
    if !is_in_word(first) {
        return Ok((Kind::Sign(first), first.len_utf8()));
    }
    let length = rest.find(|c| !is_in_word(c) && c != '$').unwrap_or(rest.len());
    Ok((Kind::Word(&rest[..length]), length))
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// PostgreSQL's array `'{{1,2},{3,4}}'` is none.
fn placeholder(rest: &str) -> Option<(&str, usize)> {
    let (inner, _) = rest.strip_prefix("{{")?.split_once("}}")?;
    let name = inner.trim();
    let is_name = name.contains(char::is_alphabetic) && name.chars().all(|c| is_in_word(c) || "-.".contains(c));
    is_name.then_some((name, inner.len() + 4))
}

fn quoted_length(rest: &str, first: char, dialect: Dialect) -> Result<Option<usize>, Mistake> {
    use Dialect::{MySql, Postgres, Sqlite};
    let (opening, closing, has_escapes) = match (first, dialect) {
        ('\'' | '"', _) => (1, &rest[..1], dialect == MySql),
        ('`', MySql | Sqlite) => (1, "`", false),
        ('[', Sqlite) => (1, "]", false),
        ('e' | 'E', Postgres) if rest[1..].starts_with('\'') => (2, "'", true),
        ('$', Postgres) => match rest[1..].split_once('$') {
            Some((tag, _)) if tag.chars().all(is_in_word) && !tag.starts_with(|c: char| c.is_ascii_digit()) => {
                (tag.len() + 2, &rest[..tag.len() + 2], false)
            }
            _ => return Ok(None),
        },
        _ => return Ok(None),
    };
    let (bytes, mut at) = (rest.as_bytes(), opening);
    while let Some(ahead) = bytes.get(at..).filter(|ahead| !ahead.is_empty()) {
        match ahead.strip_prefix(closing.as_bytes()) {
            Some(after) if !"$[".contains(first) && after.starts_with(closing.as_bytes()) => at += 2,
            Some(_) => return Ok(Some(at + closing.len())),
            None => at += 1 + usize::from(has_escapes && ahead.starts_with(b"\\")),
        }
    }
    Err(Mistake::new(
        format!("the text after `{}` is never closed", &rest[..opening]),
        format!("end it with `{closing}`"),
    ))
}
