//! What the catalogue keeps of a procedure.

use naftiko_spec::model::{SqlType, ValueType};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::statement::{Statement, Verb};

#[derive(Serialize, Deserialize)]
pub struct Procedure {
    pub action: Action,
    pub inputs: Vec<Input>,
    pub writes: bool,
    pub max_rows: usize,
    pub max_affected_rows: Option<u64>,
    pub generated_keys: Vec<String>,
    pub json_columns: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub kind: Option<ValueType>,
    pub sql_type: Option<SqlType>,
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    /// With the input that fills each placeholder.
    Statement {
        statement: Statement,
        inputs: Vec<usize>,
    },
    Stored {
        name: String,
        positions: Vec<Position>,
    },
}

/// One parameter of a stored procedure. `INOUT` has both.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Position {
    pub input: Option<usize>,
    pub out: Option<String>,
}

impl Procedure {
    fn positions(&self) -> &[Position] {
        if let Action::Stored { positions, .. } = &self.action { positions } else { &[] }
    }

    /// The inputs in the order in which they are bound.
    pub fn bound_inputs(&self) -> impl Iterator<Item = usize> {
        let mentioned = if let Action::Statement { inputs, .. } = &self.action { &inputs[..] } else { &[] };
        mentioned.iter().copied().chain(self.positions().iter().filter_map(|position| position.input))
    }

    pub fn outs(&self) -> impl Iterator<Item = &str> {
        self.positions().iter().filter_map(|position| position.out.as_deref())
    }

    pub fn is_out(&self, position: usize) -> bool {
        self.positions().get(position).is_some_and(|position| position.out.is_some())
    }

    pub fn check_out_count(&self, given: usize) -> Result<(), Failure> {
        match self.outs().count() {
            declared if declared == given => Ok(()),
            declared => Err(Failure::bad_reply(format!("it has {declared} `outParameters`, but {given} values came"))),
        }
    }

    /// No database tells how many rows a stored procedure has changed.
    pub fn counts_changes(&self) -> bool {
        matches!(&self.action, Action::Statement { statement, .. } if statement.verb != Verb::Select)
    }

    /// The clause that asks for its `generatedKeys`, if it has any. Those are plain names, so they need no escaping.
    pub fn returning(&self, quote: char) -> String {
        let names: Vec<String> = self.generated_keys.iter().map(|name| format!("{quote}{name}{quote}")).collect();
        if names.is_empty() { String::new() } else { format!(" RETURNING {}", names.join(", ")) }
    }

    pub fn reads_as_json(&self, label: &str) -> bool {
        self.json_columns.iter().any(|column| column == label)
    }

    /// The columns are unknown without the database.
    pub fn result_schema(&self) -> Value {
        let rows = json!({"type": "array", "items": {"type": "object"}});
        let mut members = json!({"rows": rows, "rowCount": {"type": "integer"}});
        if !self.generated_keys.is_empty() {
            members["generatedKeys"] = rows;
        }
        if self.outs().next().is_some() {
            members["out"] =
                json!({"type": "object", "properties": self.outs().map(|name| (name, json!({}))).collect::<Value>()});
        }
        json!({"type": "object", "properties": members})
    }

    pub fn cut_notice(&self) -> String {
        format!("only the first {} rows are given; ask for less, or raise `maxRows`", self.max_rows)
    }
}
