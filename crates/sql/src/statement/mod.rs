//! A statement as the file writes it: checked once, and cut at its placeholders.
//!
//! The checks catch an author's mistakes early. What a statement may really do is for the database to enforce.

mod places;
mod tokens;

use serde::{Deserialize, Serialize};
use tokens::{Kind, Token};

use crate::address::Dialect;
use crate::mistake::Mistake;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Verb {
    Select,
    Insert,
    Update,
    Delete,
    Merge,
}

impl Verb {
    pub fn word(self) -> &'static str {
        match self {
            Verb::Select => "SELECT",
            Verb::Insert => "INSERT",
            Verb::Update => "UPDATE",
            Verb::Delete => "DELETE",
            Verb::Merge => "MERGE",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Statement {
    pub verb: Verb,
    pub has_returning: bool,
    pub placeholders: Vec<Placeholder>,
    /// What follows the last placeholder, without a closing semicolon or comment.
    end: String,
}

#[derive(Serialize, Deserialize)]
pub struct Placeholder {
    pub name: String,
    /// The byte at which its name starts.
    pub start: usize,
    /// It stands alone in `IN (…)`, where it can be one value and no list.
    pub follows_in: bool,
    text_before: String,
}

impl Statement {
    /// `colon_names` are those that an input's `placeholder` allows to be written as `:name`.
    pub fn parse(text: &str, dialect: Dialect, colon_names: &[&str]) -> Result<Statement, Mistake> {
        let mut tokens = tokens::read(text, dialect)?;
        while tokens.pop_if(|token| token.is_sign(";")).is_some() {}
        if let Some(semicolon) = tokens.iter().find(|token| token.is_sign(";")) {
            let help = "give each its own procedure, and call them in steps; or call a stored procedure";
            return Err(Mistake::new("this is more than one statement", help).at(semicolon.range.start));
        }
        let tokens = with_markers_read(tokens, text, dialect, colon_names)?;
        let (verb, rest) = main_verb(&tokens)?;
        check_writes(verb, &tokens, rest)?;

        let (mut placeholders, mut copied) = (Vec::new(), 0);
        for (at, token) in tokens.iter().enumerate() {
            let Kind::Placeholder(name) = token.kind else { continue };
            places::check(name, &tokens[..at], tokens.get(at + 1), dialect).map_err(|it| it.at(token.range.start))?;
            let follows_in = matches!(&tokens[at.saturating_sub(2)..], [word, open, _, close, ..]
                if word.is("in") && open.is_sign("(") && close.is_sign(")"));
            let text_before = text[copied..token.range.start].to_owned();
            let start = token.range.start + text[token.range.clone()].find(name).unwrap_or(0);
            placeholders.push(Placeholder { name: name.to_owned(), start, follows_in, text_before });
            copied = token.range.end;
        }
        let end = text[copied..tokens.last().map_or(copied, |last| last.range.end)].to_owned();
        Ok(Statement { verb, has_returning: has_clause(rest, "returning"), placeholders, end })
    }

    /// The text for the database. `marker` is given each placeholder's number, from 0.
    pub fn text<M: AsRef<str>>(&self, mut marker: impl FnMut(usize) -> M) -> String {
        let mut text = String::new();
        for (number, placeholder) in self.placeholders.iter().enumerate() {
            // The spaces keep `limit{{n}}` from becoming one word.
            text.extend([&placeholder.text_before, " ", marker(number).as_ref(), " "]);
        }
        text + &self.end
    }
}

/// Refuses a driver's own markers, which nothing would fill, and turns an allowed `:name` into a placeholder.
fn with_markers_read<'s>(
    tokens: Vec<Token<'s>>,
    text: &str,
    dialect: Dialect,
    colon_names: &[&str],
) -> Result<Vec<Token<'s>>, Mistake> {
    let refusal = |start: usize, end: usize| {
        let help = "write `{{name}}`, with the name of one of the `inputParameters`";
        Err(Mistake::new(format!("`{}` is a driver's marker, which nothing fills", &text[start..end]), help).at(start))
    };
    let (mut read, mut tokens) = (Vec::<Token<'s>>::new(), tokens.into_iter().peekable());
    while let Some(mut token) = tokens.next() {
        let joined = tokens.peek().filter(|next| next.range.start == token.range.end);
        let joined = joined.and_then(|next| if let Kind::Word(word) = next.kind { Some(word) } else { None });
        let follows = |signs: &str| read.last().is_some_and(|last| last.is_sign(signs));
        match (token.kind, joined, dialect) {
            (Kind::Sign('{'), ..) => {
                return Err(
                    Mistake::new("`{` starts a JDBC escape", "write the database's own SQL").at(token.range.start)
                );
            }
            (Kind::Sign(':'), Some(name), _) if colon_names.contains(&name) && !follows(":") => {
                (token.kind, token.range.end) = (Kind::Placeholder(name), token.range.end + name.len());
                tokens.next();
            }
            // In PostgreSQL `:` is also in casts and in slices of arrays, and `?` is an operator.
            (Kind::Sign(':'), _, Dialect::Postgres) if !follows("=<>(,") => {}
            (Kind::Sign('?'), _, Dialect::Postgres) if !follows("=<>(,") => {}
            (Kind::Sign('?'), ..) => return refusal(token.range.start, token.range.end),
            (Kind::Sign(':' | '$'), Some(name), _) | (Kind::Sign('@'), Some(name), Dialect::Sqlite) => {
                return refusal(token.range.start, token.range.end + name.len());
            }
            _ => {}
        }
        read.push(token);
    }
    Ok(read)
}

fn verb_of(token: &Token<'_>) -> Option<Verb> {
    let Kind::Word(word) = token.kind else { return None };
    Some(match word.to_ascii_lowercase().as_str() {
        "select" | "values" | "table" => Verb::Select,
        "insert" | "replace" => Verb::Insert,
        "update" => Verb::Update,
        "delete" => Verb::Delete,
        "merge" => Verb::Merge,
        _ => return None,
    })
}

/// With the tokens from the verb on.
fn main_verb<'t, 's>(tokens: &'t [Token<'s>]) -> Result<(Verb, &'t [Token<'s>]), Mistake> {
    let Some(first) = tokens.iter().find(|token| !token.is_sign("(")) else {
        return Err(Mistake::new("the statement is empty", "write one such as `select 1`"));
    };
    if first.is("with") {
        let names_a_part = |before: &Token<'_>| before.is("with") || before.is("recursive") || before.is_sign(",");
        let main = tokens.windows(2).enumerate().find_map(|(at, pair)| match pair {
            [before, token] if token.depth == 0 && !names_a_part(before) => Some((verb_of(token)?, &tokens[at + 1..])),
            _ => None,
        });
        return Ok(main.unwrap_or((Verb::Select, tokens)));
    }
    verb_of(first).map(|verb| (verb, tokens)).ok_or_else(|| {
        let help = match first.is("call") {
            true => "name the procedure in `storedProcedure`",
            false => "start with SELECT, WITH or VALUES; or with INSERT, UPDATE, DELETE or MERGE",
        };
        let start = if let Kind::Word(word) = first.kind { format!("`{word}`") } else { "this".to_owned() };
        Mistake::new(format!("a statement cannot start with {start}"), help)
    })
}

fn has_clause(tokens: &[Token<'_>], keyword: &str) -> bool {
    tokens.iter().any(|token| token.depth == 0 && token.is(keyword))
}

fn check_writes(verb: Verb, tokens: &[Token<'_>], main: &[Token<'_>]) -> Result<(), Mistake> {
    // Columns and functions may have these names too, so the word after each has a say.
    let is_nested_write = |three: &[Token<'_>]| match three {
        [before, word, after] if word.depth > 0 && before.is_sign("()") => match verb_of(word) {
            Some(Verb::Insert | Verb::Merge) => after.is("into"),
            Some(Verb::Delete) => after.is("from"),
            Some(Verb::Update) => matches!(after.kind, Kind::Word(_) | Kind::Quoted),
            Some(Verb::Select) | None => false,
        },
        _ => false,
    };
    if let Some([_, word, _]) = tokens.windows(3).find(|three| is_nested_write(three)) {
        let help = "make it a procedure of its own, or put both into a stored procedure";
        return Err(Mistake::new("a write stands inside `WITH` or a subquery", help).at(word.range.start));
    }
    match verb {
        Verb::Select if tokens.iter().any(|token| token.is("into")) => {
            Err(Mistake::new("`SELECT … INTO` writes a table, a file or a variable", "remove `INTO`"))
        }
        Verb::Update | Verb::Delete if !has_clause(main, "where") => Err(Mistake::new(
            "without a `WHERE` of its own, this changes every row",
            "add one; write `where true` if every row is meant",
        )),
        _ => Ok(()),
    }
}
