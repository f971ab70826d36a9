//! How an operation's reply is read.

use naftiko_spec::{Code, model};

use crate::context::Context;
use crate::report::{Checked, Report, non_empty_text};
use crate::{Purpose, RawFormat, ReplyFormat, Returns, locations};

pub fn returns(context: &Context<'_>, operation: &model::Operation, report: &mut Report) -> Checked<Option<Returns>> {
    let (Some(node), definitions) = (&operation.returns, &context.definitions) else { return Ok(None) };
    let schema = definitions.schema("returns", node, report)?;
    // It is only ever shown, so a server need not spend its start on compiling it.
    if context.options.purpose == Purpose::Validate {
        definitions.check_used(node, &schema, report)?;
        if node.is_map() {
            definitions.check("returns", (*schema).clone(), node.span, report)?;
        }
    }
    Ok(Some(Returns { schema, shared: definitions.schemas.clone() }))
}

pub fn format(context: &Context<'_>, operation: &model::Operation, report: &mut Report) -> Checked<ReplyFormat> {
    let written = operation.output_schema.as_ref();
    let schema = match (operation.raw_format, written) {
        (Some(format @ (RawFormat::Protobuf | RawFormat::Avro)), _) => {
            let owner = format!("`outputRawFormat: {}`", format.name());
            let location = report.required(written, "outputSchema", &owner, operation.span)?;
            Some(locations::read_location(context, location, report)?.into())
        }
        (Some(RawFormat::Html | RawFormat::Markdown), _) => non_empty_text(&operation.output_schema),
        (_, Some(unused)) => {
            let help = "it applies to `outputRawFormat` protobuf, avro, html and markdown";
            report.warn(Code::NoEffect, unused.span, "`outputSchema` does nothing for this format", help);
            None
        }
        (_, None) => None,
    };
    let format = ReplyFormat {
        format: operation.raw_format,
        schema,
        media_type: non_empty_text(&operation.media_type),
        max_binary_size: operation.max_binary_size.map(|size| size.0),
    };
    match written.map(|written| (written, (context.options.check_format)(&format))) {
        Some((written, Err(cause))) => {
            let message = format!("`{written}` cannot be used: {cause}");
            report.fail(Code::BadSchema, written.span, message, "mend it, or name another")
        }
        _ => Ok(format),
    }
}
