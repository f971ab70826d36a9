//! Places where an author may expect a placeholder to stand for a name, though it is only ever a value.

use super::tokens::Token;
use crate::address::Dialect;
use crate::mistake::Mistake;

const CLAUSES: [&str; 9] = ["select", "from", "where", "by", "having", "limit", "values", "set", "returning"];
const AFTER_A_SORT_KEY: [&str; 7] = ["asc", "desc", "nulls", "limit", "offset", "fetch", "having"];

/// `before` are the tokens that lead up to the placeholder `name`.
pub fn check(name: &str, before: &[Token<'_>], after: Option<&Token<'_>>, dialect: Dialect) -> Result<(), Mistake> {
    let Some((last, earlier)) = before.split_last() else { return Ok(()) };
    let tag = format!("{{{{{name}}}}}");
    // `extract(year from x)` has no clause of its own before its `from`.
    let own_level = || earlier.iter().rev().take_while(|it| it.depth >= last.depth).filter(|it| it.depth == last.depth);
    let clause = own_level().find(|token| CLAUSES.iter().any(|word| token.is(word)) || token.is("delete"));
    let is_table = ["join", "into"].iter().any(|word| last.is(word))
        || (last.is("update") && earlier.is_empty())
        || (last.is("from") && clause.is_some() && !earlier.last().is_some_and(|token| token.is("distinct")));
    // To group by a value is of use, where the same value is selected.
    let sorts = own_level().find(|token| token.is("order") || token.is("group")).is_some_and(|token| token.is("order"));
    let starts_a_key = sorts && (last.is("by") || (last.is_sign(",") && clause.is_some_and(|token| token.is("by"))));
    let ends_a_key = after.is_none_or(|next| next.is_sign(",)") || AFTER_A_SORT_KEY.iter().any(|word| next.is(word)));
    if is_table {
        Err(Mistake::new(
            format!("`{tag}` is bound as a value, and cannot name a table"),
            "write a procedure for each table",
        ))
    } else if starts_a_key && ends_a_key {
        let help = format!("choose among columns, as in `case {tag} when 'title' then title else author end`");
        Err(Mistake::new(
            format!("`{tag}` is bound as a value, so it is the same for every row, and names no column"),
            help,
        ))
    } else if last.is("interval") && dialect == Dialect::Postgres {
        Err(Mistake::new("PostgreSQL takes only a literal after `interval`", format!("write `{tag}::interval`")))
    } else {
        Ok(())
    }
}
