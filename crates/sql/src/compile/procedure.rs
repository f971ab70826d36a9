//! One entry of `procedures`.

use naftiko_plan::protocol::{Checker, Operations, ProtocolInput, ProtocolOperation};
use naftiko_plan::{Checked, Parameter, Signature, ValueType, all};
use naftiko_spec::model::{self, SqlProcedure, SqlType};
use naftiko_spec::{Code, Node, Text, suggest};
use serde_json::json;

use super::{positive, stored};
use crate::address::Dialect;
use crate::mistake::Mistake;
use crate::procedure::{Action, Input, Procedure};
use crate::statement::{Placeholder, Statement, Verb};

const MAX_ROWS: u32 = 10_000;

pub struct Procedures {
    /// None while the URL is a bind with no value.
    pub dialect: Option<Dialect>,
    /// The connection allows no write.
    pub read_only: bool,
}

impl Operations for Procedures {
    fn operation(&self, spec: &model::Upstream, index: usize, checker: &mut Checker<'_>) -> Checked<ProtocolOperation> {
        let spec = spec.procedures.get(index).ok_or(Code::UnknownOperation)?;
        let mut inputs = checker.inputs(&spec.inputs, true)?;
        let (action, text) = match (&spec.statement, &spec.stored_procedure) {
            (Some(text), None) => (self.statement(text, spec, &mut inputs, checker)?, text.value.clone()),
            (None, Some(name)) => (stored::compile(name, spec, self.dialect, checker)?, format!("CALL {name}").into()),
            _ => {
                let message = format!("`{}` needs either a `statement` or a `storedProcedure`", spec.name);
                return checker.report.fail(Code::MissingKey, spec.span, message, "write one of the two");
            }
        };
        check_write_keys(spec, &action, checker)?;
        let writes = spec.read_only == Some(false);
        if writes && self.read_only {
            let message = format!("`{}` writes, but the connection is read-only", spec.name);
            return checker.report.fail(
                Code::NotReadOnly,
                spec.span,
                message,
                "remove that property of the connection",
            );
        }
        let verb = Some(if let Action::Statement { statement, .. } = &action { statement.verb.word() } else { "CALL" });
        // MySQL would drop the offset of such text, and compare what is left.
        let implied = |parameter: &Parameter| {
            let is_instant =
                parameter.keywords.as_ref().and_then(|it| it.get("format")).is_some_and(|it| it == "date-time");
            (is_instant && self.dialect == Some(Dialect::MySql)).then_some(SqlType::TimestampWithZone)
        };
        let input = |(at, input): (usize, &ProtocolInput)| Input {
            name: input.sent_as.to_string(),
            kind: input.parameter.kind,
            sql_type: spec.inputs.get(at).and_then(|spec| spec.sql_type).or_else(|| implied(&input.parameter)),
        };
        let procedure = Procedure {
            action,
            inputs: inputs.iter().enumerate().map(input).collect(),
            writes,
            max_rows: positive(spec.max_rows, "maxRows", checker)?.unwrap_or(MAX_ROWS) as usize,
            max_affected_rows: positive(spec.max_affected_rows, "maxAffectedRows", checker)?.map(u64::from),
            generated_keys: spec.generated_keys.iter().map(Text::to_string).collect(),
            json_columns: spec.json_columns.iter().map(Text::to_string).collect(),
        };
        let output = (spec.outputs.is_empty() && spec.returns.is_none()).then(|| procedure.result_schema());
        let signature = Signature { writes, surely_writes: writes, output, ..Signature::default() };
        Ok(ProtocolOperation { inputs, signature, definition: json!(procedure), text: Some(text), verb })
    }
}

impl Procedures {
    fn statement(
        &self,
        text: &Text,
        spec: &SqlProcedure,
        inputs: &mut Vec<ProtocolInput>,
        checker: &mut Checker<'_>,
    ) -> Checked<Action> {
        let colon_names: Vec<&str> = spec.inputs.iter().filter_map(|input| input.placeholder.as_deref()).collect();
        let parse = |dialect: Dialect| Statement::parse(text, dialect, &colon_names);
        // Until the database is known, it is enough that one could take it.
        let parsed = self.dialect.map_or_else(
            || {
                parse(Dialect::Postgres)
                    .or_else(|first| parse(Dialect::MySql).or_else(|_| parse(Dialect::Sqlite)).or(Err(first)))
            },
            parse,
        );
        let statement = parsed.or_else(|mistake| fail(mistake, text, checker))?;
        if statement.verb != Verb::Select && spec.read_only != Some(false) {
            let message = format!("`{}` writes, and does not say so", spec.name);
            return checker.report.fail(Code::NotReadOnly, text.span, message, "add `readOnly: false`");
        }
        let filling = all(statement.placeholders.iter().map(|it| self.input_for(it, text, spec, inputs, checker)))?;
        // A fixed value may be made of other inputs.
        let is_read = |name: &str| inputs.iter().flat_map(|it| it.fixed.as_ref()?.text()).any(|it| it.contains(name));
        for (_, unused) in spec.inputs.iter().enumerate().filter(|(at, it)| !filling.contains(at) && !is_read(&it.name))
        {
            let (name, help) = (&unused.name, "write it into the statement, or remove it");
            checker.report.warn(Code::NoEffect, name.span, format!("the statement has no `{{{{{name}}}}}`"), help);
        }
        Ok(Action::Statement { statement, inputs: filling })
    }

    fn input_for(
        &self,
        Placeholder { name, start, follows_in, .. }: &Placeholder,
        text: &Text,
        spec: &SqlProcedure,
        inputs: &mut Vec<ProtocolInput>,
        checker: &mut Checker<'_>,
    ) -> Checked<usize> {
        let renamed = || spec.inputs.iter().position(|input| input.placeholder.as_deref() == Some(name));
        let Some(at) = inputs.iter().position(|input| *input.parameter.name == **name).or_else(renamed) else {
            let span = checker.span_within(text, *start);
            if name.starts_with("auth.claims.") {
                let (sent_as, template) = (Text::new(name, span), Text::new(&format!("{{{{{name}}}}}"), span));
                let parameter = Parameter { is_essential: true, ..Parameter::named(&sent_as.value) };
                inputs.push(ProtocolInput { sent_as, parameter, fixed: Some(Node::from_text(&template)) });
                return Ok(inputs.len() - 1);
            }
            let help = suggest(name, spec.inputs.iter().map(|input| &*input.name));
            return checker.report.fail(Code::UnknownInput, span, format!("`inputParameters` has no `{name}`"), help);
        };
        if !follows_in || inputs[at].parameter.kind != Some(ValueType::Array) {
            return Ok(at);
        }
        let help = match self.dialect.unwrap_or(Dialect::Postgres) {
            Dialect::Postgres => format!("write `column = any({{{{{name}}}}})`"),
            Dialect::MySql => format!("write `json_contains({{{{{name}}}}}, json_array(column))`, or use `json_table`"),
            Dialect::Sqlite => format!("write `column in (select value from json_each({{{{{name}}}}}))`"),
        };
        fail(
            Mistake::new(format!("the list `{name}` is one value, so `IN` would match nothing"), help).at(*start),
            text,
            checker,
        )
    }
}

fn fail<T>(mistake: Mistake, text: &Text, checker: &mut Checker<'_>) -> Checked<T> {
    let span = mistake.start.map_or(text.span, |start| checker.span_within(text, start));
    checker.report.fail(Code::BadStatement, span, mistake.message, mistake.help)
}

/// Each of these keys is a promise, so one that cannot be kept is an error.
fn check_write_keys(spec: &SqlProcedure, action: &Action, checker: &mut Checker<'_>) -> Checked<()> {
    let statement = if let Action::Statement { statement, .. } = action { Some(statement) } else { None };
    let mut refuse = |span, message: &str, help: &str| checker.report.fail(Code::InvalidValue, span, message, help);
    if let Some(most) = spec.max_affected_rows.filter(|_| statement.is_none_or(|it| it.verb == Verb::Select)) {
        let message = "only the changes of an INSERT, UPDATE, DELETE or MERGE can be counted";
        return refuse(most.span, message, "remove `maxAffectedRows`");
    }
    if let Some((name, _)) = spec.out_parameters.0.first().filter(|_| statement.is_some()) {
        return refuse(name.span, "only a `storedProcedure` has `outParameters`", "remove them, and read `rows`");
    }
    spec.generated_keys.iter().try_for_each(|key| match statement {
        Some(Statement { verb: Verb::Insert, has_returning: false, .. }) if stored::is_plain_name(key) => Ok(()),
        Some(Statement { verb: Verb::Insert, has_returning: false, .. }) => {
            refuse(key.span, &format!("`{key}` is not a plain column name"), "write `RETURNING`, and read `rows`")
        }
        _ => refuse(key.span, "only an INSERT without `RETURNING` has `generatedKeys`", "remove them, and read `rows`"),
    })
}
