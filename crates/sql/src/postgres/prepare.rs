//! Prepares a procedure for the types of its arguments, in a form that gives JSON.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error, Statement};

use super::mend::Mended;
use super::parameter::type_of;
use crate::argument::Argument;
use crate::failure::Failure;
use crate::procedure::{Action, Position, Procedure};

/// A procedure, with a type for each of its inputs.
pub struct Key {
    procedure: Arc<Procedure>,
    types: Vec<Type>,
}

impl Key {
    pub fn new(procedure: &Arc<Procedure>, arguments: Option<&[Argument]>) -> Key {
        let inputs = procedure.inputs.iter().enumerate();
        let types = inputs.map(|(at, input)| type_of(input, arguments.and_then(|all| all.get(at)))).collect();
        Key { procedure: procedure.clone(), types }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        Arc::ptr_eq(&self.procedure, &other.procedure) && self.types == other.types
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.procedure).hash(state);
    }
}

pub struct Prepared {
    pub statement: Statement,
    /// The input that fills each parameter.
    pub inputs: Vec<usize>,
    pub output: Output,
}

pub enum Output {
    /// Each row is one JSON object.
    Json { mended: Mended },
    /// No rows, or the one that holds a stored procedure's `OUT` values.
    Plain,
}

/// A statement that the server has taken.
struct Accepted {
    text: String,
    statement: Statement,
    inputs: Vec<usize>,
}

pub async fn prepare(client: &Client, key: &Key) -> Result<Prepared, Failure> {
    let procedure = &*key.procedure;
    let (Accepted { text, statement, inputs }, is_query) = match &procedure.action {
        Action::Statement { statement, inputs } => (written(client, key, statement, inputs).await?, true),
        Action::Stored { name, positions } => stored(client, key, name, positions).await?,
    };
    if !is_query || statement.columns().is_empty() || procedure.outs().next().is_some() {
        return Ok(Prepared { statement, inputs, output: Output::Plain });
    }
    let mended = Mended::new(statement.columns(), procedure)?;
    let text = match procedure.writes {
        // All rows of a write are read, to count them.
        true => format!("WITH naftiko_row AS ({text}\n) SELECT row_to_json(naftiko_row.*) FROM naftiko_row"),
        false => {
            let most = procedure.max_rows + 1;
            format!("SELECT row_to_json(naftiko_row.*) FROM ({text}\n) AS naftiko_row LIMIT {most}")
        }
    };
    let statement = client.prepare_typed(&text, statement.params()).await?;
    Ok(Prepared { statement, inputs, output: Output::Json { mended } })
}

async fn written(
    client: &Client,
    key: &Key,
    statement: &crate::statement::Statement,
    inputs: &[usize],
) -> Result<Accepted, Error> {
    let returning = key.procedure.returning('"');
    // Each mention of an input is a parameter of its own, so that it can take the type of its own place.
    let apart = statement.text(|number| format!("${}", number + 1)) + &returning;
    let must_match = [SqlState::GROUPING_ERROR, SqlState::INVALID_COLUMN_REFERENCE];
    match offer(client, key, apart, inputs.to_vec()).await {
        // But an expression in GROUP BY or DISTINCT ON must be the very one that is selected.
        Err(error) if error.code().is_some_and(|state| must_match.contains(state)) => {
            let mut shared = inputs.to_vec();
            shared.sort_unstable();
            shared.dedup();
            let text = statement.text(|number| format!("${}", shared.partition_point(|it| *it <= inputs[number])));
            offer(client, key, text + &returning, shared).await
        }
        accepted => accepted,
    }
}

/// The name is that of a function, which is a query, or else of a procedure.
async fn stored(client: &Client, key: &Key, name: &str, positions: &[Position]) -> Result<(Accepted, bool), Error> {
    let inputs: Vec<usize> = key.procedure.bound_inputs().collect();
    let mut numbers = (1..).map(|number| format!("${number}"));
    let markers: Vec<Option<String>> = positions.iter().map(|it| it.input.and_then(|_| numbers.next())).collect();
    // A function is not given its OUT parameters, and a procedure is.
    let given: Vec<&str> = markers.iter().flatten().map(String::as_str).collect();
    let all: Vec<&str> = markers.iter().map(|marker| marker.as_deref().unwrap_or("NULL")).collect();
    let (function, procedure) = (given.join(", "), all.join(", "));
    let is_unknown = |error: &Error| error.code() == Some(&SqlState::UNDEFINED_FUNCTION);
    let no_function = match offer(client, key, format!("SELECT * FROM {name}({function})"), inputs.clone()).await {
        Err(error) if is_unknown(&error) || error.code() == Some(&SqlState::WRONG_OBJECT_TYPE) => error,
        accepted => return Ok((accepted?, true)),
    };
    match offer(client, key, format!("CALL {name}({procedure})"), inputs).await {
        Err(error) if is_unknown(&error) && is_unknown(&no_function) => Err(no_function),
        accepted => Ok((accepted?, false)),
    }
}

/// A parameter whose place gives it no type, as in `{{name}} IS NULL`, is text, as a literal would be.
async fn offer(client: &Client, key: &Key, text: String, inputs: Vec<usize>) -> Result<Accepted, Error> {
    let mut types: Vec<Type> = inputs.iter().map(|input| key.types[*input].clone()).collect();
    loop {
        let error = match client.prepare_typed(&text, &types).await {
            Ok(statement) => return Ok(Accepted { text, statement, inputs }),
            Err(error) => error,
        };
        match untyped_parameter(&error).and_then(|at| types.get_mut(at)) {
            Some(open) if *open == Type::UNKNOWN => *open = Type::TEXT,
            _ => return Err(error),
        }
    }
}

/// The message may be in any language, but has the parameter as `$3`.
fn untyped_parameter(error: &Error) -> Option<usize> {
    let told = error.as_db_error().filter(|told| *told.code() == SqlState::INDETERMINATE_DATATYPE)?;
    let number = told.message().split_once('$')?.1.split(|c: char| !c.is_ascii_digit()).next()?;
    number.parse::<usize>().ok()?.checked_sub(1)
}
