//! What an expression reads, found from its tree.

use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};

use super::{ENV, MAX_DEPTH};
use crate::ParseError;

pub(super) const SIMPLIFY: &str = "split it, or work the value out in a `script` step";
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Arc<str>,
    /// The keys by which each mention goes into it. A mention of the whole has none.
    pub paths: Vec<Vec<Arc<str>>>,
    /// The way to a list in it, and a key that a macro reads of that list's items.
    pub item_keys: Vec<(Vec<Arc<str>>, Arc<str>)>,
    /// The texts that it, or a part of it, is compared with by `==`, `!=` or `in`.
    pub compared_with: Vec<Arc<str>>,
    pub(super) may_be_type: bool,
}

/// A variable, and keys within it.
type Path<'t> = (&'t str, Vec<Arc<str>>);

#[derive(Default)]
struct Reads<'t> {
    variables: Vec<Variable>,
    /// The variables of the macros around the part at hand.
    bound: Vec<&'t str>,
    /// Of those, the items of lists that have a path.
    items: Vec<(&'t str, Path<'t>)>,
    asks_for_a_type: bool,
}

pub(super) fn variables(tree: &IdedExpr) -> Result<Vec<Variable>, ParseError> {
    let mut reads = Reads::default();
    reads.visit(tree, 0)?;
    for variable in &mut reads.variables {
        variable.may_be_type = reads.asks_for_a_type && TYPES.contains(&&*variable.name);
    }
    Ok(reads.variables)
}

impl<'t> Reads<'t> {
    fn visit(&mut self, part: &'t IdedExpr, depth: u16) -> Result<(), ParseError> {
        if depth > MAX_DEPTH {
            return ParseError::new(format!("this expression nests deeper than {MAX_DEPTH} levels"), SIMPLIFY);
        }
        if let Some((name, path)) = path_of(part) {
            self.variable(name).into_iter().for_each(|variable| variable.paths.push(path.clone()));
            if let Some(((_, (owner, list)), key)) =
                self.items.iter().rfind(|(item, _)| *item == name).cloned().zip(path.first())
            {
                self.variable(owner)
                    .into_iter()
                    .for_each(|variable| variable.item_keys.push((list.clone(), key.clone())));
            }
            return Ok(());
        }
        let parts: Vec<&IdedExpr> = match &part.expr {
            Expr::Unspecified | Expr::Literal(_) | Expr::Ident(_) => Vec::new(),
            Expr::Select(select) => vec![&select.operand],
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Map(map) => (map.entries.iter())
                .flat_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                    EntryExpr::StructField(field) => vec![&field.value],
                })
                .collect(),
            Expr::Struct(it) => {
                return ParseError::new(
                    format!("there is no type `{}`", it.type_name),
                    "write a map: `{'key': value}`",
                );
            }
            Expr::Call(call) => {
                self.call(call)?;
                call.target.as_deref().into_iter().chain(&call.args).collect()
            }
            Expr::Comprehension(it) => {
                [&it.iter_range, &it.accu_init].into_iter().try_for_each(|part| self.visit(part, depth + 1))?;
                let (outside, outer_items) = (self.bound.len(), self.items.clone());
                self.items.retain(|(item, _)| *item != it.iter_var);
                self.items.extend(path_of(&it.iter_range).map(|list| (it.iter_var.as_str(), list)));
                self.bound.extend([&it.iter_var, &it.accu_var].into_iter().chain(&it.iter_var2).map(String::as_str));
                [&it.loop_cond, &it.loop_step, &it.result].into_iter().try_for_each(|it| self.visit(it, depth + 1))?;
                self.bound.truncate(outside);
                self.items = outer_items;
                Vec::new()
            }
        };
        parts.into_iter().try_for_each(|part| self.visit(part, depth + 1))
    }

    fn call(&mut self, call: &'t CallExpr) -> Result<(), ParseError> {
        let name = call.func_name.as_str();
        self.asks_for_a_type |= name == "type";
        if name.starts_with(char::is_alphabetic) && ENV.function(name).is_none() {
            let help = "some that exist are `size`, `has`, `contains`, `startsWith`, `matches`, `int`, `string`, \
                        and on lists `exists(x, …)`, `all(x, …)`, `filter(x, …)`, `map(x, …)` and `sortBy(x, …)`";
            return ParseError::new(format!("there is no function `{name}` that takes these arguments"), help);
        }
        if let (operators::EQUALS | operators::NOT_EQUALS | operators::IN, [left, right]) = (name, &*call.args) {
            for (one, other) in [(left, right), (right, left)] {
                let texts = match &other.expr {
                    Expr::List(list) => list.elements.iter().filter_map(text_of).collect(),
                    _ if name == operators::IN => Vec::new(),
                    _ => Vec::from_iter(text_of(other)),
                };
                if let Some(variable) = path_of(one).and_then(|(name, _)| self.variable(name)) {
                    variable.compared_with.extend(texts);
                }
            }
        }
        Ok(())
    }

    /// None if a macro defines the name.
    fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        if self.bound.contains(&name) {
            return None;
        }
        if self.variables.iter().all(|known| *known.name != *name) {
            let (paths, item_keys, compared_with) = Default::default();
            self.variables.push(Variable { name: name.into(), paths, item_keys, compared_with, may_be_type: false });
        }
        self.variables.iter_mut().find(|known| *known.name == *name)
    }
}

/// The variable and the keys of `a.b['c']`, or of `has(a.b)`.
fn path_of(mut part: &IdedExpr) -> Option<Path<'_>> {
    let mut keys = Vec::new();
    while keys.len() < MAX_DEPTH.into() {
        let (whole, key) = match &part.expr {
            Expr::Ident(name) => return Some((name, keys)),
            Expr::Select(select) => (&*select.operand, select.field.as_str().into()),
            Expr::Call(call) if call.func_name == operators::INDEX => (call.args.first()?, text_of(call.args.get(1)?)?),
            _ => return None,
        };
        keys.insert(0, key);
        part = whole;
    }
    None
}

fn text_of(part: &IdedExpr) -> Option<Arc<str>> {
    if let Expr::Literal(LiteralValue::String(text)) = &part.expr { Some(text.inner().into()) } else { None }
}
