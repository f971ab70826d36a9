//! The `| filter` part of a template, which minijinja evaluates.

use std::sync::{Arc, LazyLock};

use minijinja::machinery::ast::{CallArg, Expr, Filter};
use minijinja::machinery::parse_expr;
use minijinja::value::ValueKind;
use minijinja::{Environment, ErrorKind, Expression, Value as Jinja};
use serde_json::Value;

use crate::ParseError;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_fuel(Some(10_000));
    environment
});

#[derive(Clone)]
pub(crate) struct Filters {
    source: Arc<str>,
    expression: Arc<Expression<'static, 'static>>,
    has_default: bool,
    /// It is `default(x)` and nothing else.
    is_only_default: bool,
}

impl PartialEq for Filters {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl std::fmt::Debug for Filters {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.source)
    }
}

impl Filters {
    pub fn compile(source: &str) -> Result<Filters, ParseError> {
        const HELP: &str =
            "use minijinja's built-in filters with literal arguments, such as `default(\"x\")` or `upper`";
        let broken =
            |cause: &dyn std::fmt::Display| ParseError::new(format!("`|{source}` is not a filter: {cause}"), HELP);
        if source.len() > 512 {
            return broken(&"it is over 512 bytes long");
        }
        let whole = format!("value | {source}");
        let (expression, tree) = match (ENVIRONMENT.compile_expression_owned(whole.clone()), parse_expr(&whole)) {
            (Ok(expression), Ok(tree)) => (expression, tree),
            (Err(error), _) | (_, Err(error)) => return broken(&error.detail().unwrap_or("it does not parse")),
        };
        if let Some(name) = expression.undeclared_variables(false).iter().filter(|name| *name != "value").min() {
            return broken(&format!("`{name}` needs quotes"));
        }
        let mut filters = Vec::new();
        collect_filters(&tree, &mut filters);
        // minijinja looks a filter up only when it runs, so each is tried here.
        for Filter { name, .. } in &filters {
            let tried = ENVIRONMENT.empty_state().apply_filter(name, &[Jinja::from("")]);
            if tried.is_err_and(|error| error.kind() == ErrorKind::UnknownFilter) {
                return broken(&format!("there is no `{name}`"));
            }
        }
        let has_default = filters.iter().any(|filter| matches!(filter.name, "default" | "d"));
        let is_lone = matches!((&tree, filters.as_slice()), (Expr::Filter(_), [only]) if only.args.len() <= 1);
        let (source, expression) = (source.trim().into(), Arc::new(expression));
        Ok(Filters { source, expression, has_default, is_only_default: has_default && is_lone })
    }

    pub fn has_default(&self) -> bool {
        self.has_default
    }

    pub fn apply(&self, value: Option<&Value>) -> Result<Option<Value>, String> {
        let given = value.filter(|value| !value.is_null());
        // `default` is the one filter with work to do on nothing, and none to do on something.
        if (given.is_none() && !self.has_default) || (given.is_some() && self.is_only_default) {
            return Ok(given.cloned());
        }
        let context = Jinja::from_pairs([("value", given.map_or(Jinja::UNDEFINED, to_jinja))]);
        let result =
            self.expression.eval(context).map_err(|error| format!("the filter `{}` failed: {error}", self.source))?;
        Ok((!result.is_undefined()).then(|| from_jinja(&result)))
    }
}

/// The filters that `value` passes through, also within arguments and beside operators.
fn collect_filters<'t>(expression: &'t Expr<'t>, found: &mut Vec<&'t Filter<'t>>) {
    let operands: Vec<&Expr<'_>> = match expression {
        Expr::Filter(filter) => {
            found.push(filter);
            let arguments = filter.args.iter().map(|argument| match argument {
                CallArg::Pos(it) | CallArg::Kwarg(_, it) | CallArg::PosSplat(it) | CallArg::KwargSplat(it) => it,
            });
            filter.expr.iter().chain(arguments).collect()
        }
        Expr::BinOp(both) => vec![&both.left, &both.right],
        Expr::UnaryOp(one) => vec![&one.expr],
        Expr::Test(test) => vec![&test.expr],
        Expr::IfExpr(choice) => [&choice.true_expr, &choice.test_expr].into_iter().chain(&choice.false_expr).collect(),
        _ => Vec::new(),
    };
    operands.into_iter().for_each(|operand| collect_filters(operand, found));
}

fn to_jinja(value: &Value) -> Jinja {
    match value {
        Value::Null => Jinja::from(()),
        Value::Bool(flag) => Jinja::from(*flag),
        Value::Number(number) => number.as_i128().map_or_else(|| Jinja::from(number.as_f64()), Jinja::from),
        Value::String(text) => Jinja::from(text.clone()),
        Value::Array(items) => items.iter().map(to_jinja).collect(),
        Value::Object(members) => Jinja::from_pairs(members.iter().map(|(key, value)| (key.clone(), to_jinja(value)))),
    }
}

fn from_jinja(value: &Jinja) -> Value {
    let members = || value.try_iter().into_iter().flatten();
    match value.kind() {
        ValueKind::Undefined | ValueKind::None => Value::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => value.to_string().parse().map_or(Value::Null, Value::Number),
        ValueKind::Seq | ValueKind::Iterable => members().map(|item| from_jinja(&item)).collect(),
        ValueKind::Map => {
            members().map(|key| (key.to_string(), from_jinja(&value.get_item(&key).unwrap_or_default()))).collect()
        }
        _ => value.to_string().into(),
    }
}
