//! How an operation's reply is read.

use naftiko_spec::{Code, model};

use crate::context::Context;
use crate::report::{Checked, Report, non_empty_text};
use crate::{RawFormat, ReplyFormat, locations};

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
