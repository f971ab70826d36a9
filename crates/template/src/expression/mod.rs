//! Expressions in CEL, the language of conditions: parsed once, and evaluated within a budget.

mod reads;
mod values;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use cel::{Context, Env, ExecutionError, IdedExpr, extensions};
pub use reads::Variable;
use serde_json::Value;

use crate::ParseError;

/// The parser and the evaluator both recurse, and a thread's stack is small.
const MAX_DEPTH: u16 = 24;
const MAX_LENGTH: usize = 2000;
/// One turn of a macro may itself walk a long list, which the count of turns does not see.
const MAX_TIME: Duration = Duration::from_secs(2);

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // Either fails only if it declares a function twice.
    env.add_extension(extensions::strings).and_then(|()| env.add_extension(extensions::lists)).ok();
    crate::patterns::add_to(&mut env);
    Arc::new(env)
});

#[derive(Clone, PartialEq)]
pub struct Cel {
    source: Arc<str>,
    form: Form,
    variables: Vec<Variable>,
}

#[derive(Clone, PartialEq)]
enum Form {
    /// A dotted name alone, such as `order.paid`: the keys after its variable.
    Name(Vec<Arc<str>>),
    Program(Arc<IdedExpr>),
}

impl Cel {
    pub fn parse(source: &str) -> Result<Cel, ParseError> {
        let source = source.trim();
        if let Some((name, keys)) = dotted_name(source) {
            let variable = Variable {
                name,
                paths: vec![keys.clone()],
                item_keys: Vec::new(),
                compared_with: Vec::new(),
                may_be_type: false,
            };
            return Ok(Cel { source: source.into(), form: Form::Name(keys), variables: vec![variable] });
        }
        if source.len() > MAX_LENGTH {
            return ParseError::new(format!("this expression is longer than {MAX_LENGTH} bytes"), reads::SIMPLIFY);
        }
        let tree = ENV.parser().max_recursion_depth(MAX_DEPTH).parse(source).or_else(|errors| {
            let first = errors.errors.first();
            let cause = first.map(|it| format!(" at column {}: {}", it.pos.1, cause(&it.msg))).unwrap_or_default();
            ParseError::new(format!("this is not valid CEL{cause}"), syntax_help(source))
        })?;
        let variables = reads::variables(&tree)?;
        Ok(Cel { source: source.into(), form: Form::Program(Arc::new(tree)), variables })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The names that it reads, each once.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// Leaves out the variables that `is_type` says are CEL's own names, as `string` is in `type(x) == string`.
    pub fn without_types(mut self, is_type: impl Fn(&str) -> bool) -> Cel {
        self.variables.retain(|variable| !(variable.may_be_type && is_type(&variable.name)));
        self
    }

    /// Whether it holds. `values` go with [`Cel::variables`], and macros may take `max_turns` turns in all.
    pub fn holds(&self, values: &[&Value], max_turns: u64) -> Result<bool, String> {
        match &self.form {
            Form::Name(keys) => Ok(descend(values, keys).is_some_and(|it| !it.is_null() && *it != false)),
            Form::Program(tree) => match self.run(tree, values, max_turns)? {
                None => Ok(false),
                Some(cel::Value::Bool(holds)) => Ok(holds),
                Some(other) => Err(format!("it gives a value of type {}, and not true or false", other.type_of())),
            },
        }
    }

    /// Its value, or none if a dotted name in it leads nowhere.
    pub fn value(&self, values: &[&Value], max_turns: u64) -> Result<Option<Value>, String> {
        match &self.form {
            Form::Name(keys) => Ok(descend(values, keys).cloned()),
            Form::Program(tree) => match self.run(tree, values, max_turns)? {
                Some(value) => values::to_json(&value).map(Some),
                None if self.names_something_missing(values) => Ok(None),
                // To give nothing would drop the whole list for the sake of one element.
                None => Err("an element lacks a field that it reads; test for that with `has()`".to_owned()),
            },
        }
    }

    fn names_something_missing(&self, values: &[&Value]) -> bool {
        let lacks = |value, path: &Vec<Arc<str>>| descend(&[value], path).is_none_or(Value::is_null);
        self.variables.iter().zip(values).any(|(it, value)| it.paths.iter().any(|path| lacks(*value, path)))
    }

    fn run(&self, tree: &IdedExpr, values: &[&Value], max_turns: u64) -> Result<Option<cel::Value>, String> {
        let (turns, began) = (AtomicU64::new(0), Instant::now());
        let is_spent = || turns.fetch_add(1, Ordering::Relaxed) >= max_turns || began.elapsed() > MAX_TIME;
        let mut context = Context::with_env(ENV.clone());
        context.set_interrupt(&is_spent);
        for (variable, value) in self.variables.iter().zip(values) {
            let paths: Vec<&[Arc<str>]> = variable.paths.iter().map(Vec::as_slice).collect();
            context.add_variable_from_value(&*variable.name, values::parts_of(value, &paths));
        }
        match context.resolve(tree) {
            Ok(value) => Ok(Some(value)),
            Err(ExecutionError::NoSuchKey(_)) => Ok(None),
            // `order.customer.id`, where the customer is null.
            Err(ExecutionError::NoSuchOverload(it))
                if matches!(it.function(), "_._" | "_[_]")
                    && it.argument_types().first().is_some_and(|kind| kind == "null_type") =>
            {
                Ok(None)
            }
            Err(ExecutionError::Interrupted) if turns.load(Ordering::Relaxed) > max_turns => {
                Err(format!("it takes more than {max_turns} turns; raise `management.guards.evaluationLimit`"))
            }
            Err(ExecutionError::Interrupted) => Err(format!("it takes more than {} s", MAX_TIME.as_secs())),
            // The text may quote a whole reply.
            Err(error) => Err(error.to_string().chars().take(200).collect()),
        }
    }
}

fn dotted_name(source: &str) -> Option<(Arc<str>, Vec<Arc<str>>)> {
    let is_segment = |text: &str| {
        text.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    };
    let is_name = source.split('.').all(is_segment) && !["true", "false", "null"].contains(&source);
    let mut segments = source.split('.').map(Arc::from);
    Some((segments.next().filter(|_| is_name)?, segments.collect()))
}

fn descend<'v>(values: &[&'v Value], keys: &[Arc<str>]) -> Option<&'v Value> {
    keys.iter().try_fold(*values.first()?, |value, key| value.get(&**key))
}

/// The parser goes on to list every token that could have come.
fn cause(message: &str) -> &str {
    message.trim_start_matches("Syntax error: ").split(" expecting {").next().unwrap_or(message)
}

fn syntax_help(source: &str) -> &'static str {
    if source.contains("{{") || source.starts_with('$') {
        "write names plainly, with no braces or `$`, as in `order.total > 100`"
    } else if source.split_whitespace().any(|word| ["and", "or", "not", "="].contains(&word)) {
        "write `&&`, `||`, `!` and `==`"
    } else {
        "write a condition such as `order.state == 'paid' && size(order.lines) > 0`"
    }
}

impl std::fmt::Debug for Cel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", self.source)
    }
}
