//! Puts an HTTP request together from its parts.

use std::sync::Arc;
use std::time::Duration;

use naftiko_spec::Code;
use naftiko_spec::model::{self, Parameter};

use super::{Callee, Declared, Host};
use crate::compiler::{Checked, Compiler, all, shared};
use crate::{Memo, RawFormat, ReplyFormat, Request, Retry, Target, Throttle, want};

const TIMEOUT: Duration = Duration::from_secs(30);
const RETRY: Retry = Retry { max: 2, backoff: Duration::from_millis(100), idempotent: None };

impl Compiler<'_> {
    pub fn request(&mut self, declared: Declared<'_>, host: &Host, extra: &[Parameter]) -> Checked<Callee> {
        let Declared { upstream, operation, .. } = declared;
        let (mut parameters, sorted) = self.parameters(declared, extra);
        let path = self.request_path(declared, &host.base_path, &mut parameters);
        let body = self.body(declared, &mut parameters);
        let reply = self.reply_format(operation);
        let outputs = self.step_outputs(&operation.outputs);
        let paginate = operation.paginate.as_ref().map(|paginate| self.paginate(paginate, &parameters)).transpose();
        let forward_headers =
            all(upstream.forward_headers.iter().chain(&operation.forward_headers).map(|name| self.header_name(name)));
        let ((), (path, written_query)) = (sorted?, path?);
        let request = Request {
            name: declared.name().into(),
            upstream: host.upstream.clone(),
            method: declared.method(),
            defaults: want::defaults(&parameters.wants),
            fixed: parameters.fixed.clone(),
            path,
            written_query,
            query: std::mem::take(&mut parameters.query),
            headers: std::mem::take(&mut parameters.headers),
            cookies: std::mem::take(&mut parameters.cookies),
            body: body?,
            reply: reply?,
            media_type: shared(&operation.media_type),
            max_binary_size: operation.max_binary_size.map(|size| size.0),
            outputs: outputs?,
            paginate: paginate?,
            timeout: operation.timeout.or(upstream.timeout).map_or(TIMEOUT, |period| period.0),
            retry: upstream.retry.iter().chain(&operation.retry).fold(RETRY, |outer, model::Retry(rule)| Retry {
                max: rule.max.unwrap_or(outer.max),
                backoff: rule.backoff.map_or(outer.backoff, |period| period.0),
                idempotent: rule.idempotent.or(outer.idempotent),
            }),
            throttle: Throttle {
                rate: operation.rate_limit,
                max_concurrency: operation.max_concurrency.filter(|cap| *cap > 0),
            },
            forward_headers: forward_headers?,
            memo: Memo::default(),
        };
        let (wants, hidden) = parameters.into_wants();
        Ok(Callee { target: Target::Http(Arc::new(request)), wants, hidden })
    }

    fn reply_format(&mut self, operation: &model::Operation) -> Checked<ReplyFormat> {
        let written = operation.output_schema.as_ref();
        let schema = match (operation.raw_format, written) {
            (Some(format @ (RawFormat::Protobuf | RawFormat::Avro)), _) => {
                let location = self.required(
                    written,
                    "outputSchema",
                    &format!("`outputRawFormat: {}`", format.name()),
                    operation.span,
                )?;
                Some(self.read_location(location)?.into())
            }
            (Some(RawFormat::Html | RawFormat::Markdown), _) => shared(&operation.output_schema),
            (_, Some(unused)) => {
                let help = "it applies to `outputRawFormat` protobuf, avro, html and markdown";
                self.warn(Code::NoEffect, unused.span, "`outputSchema` does nothing for this format", help);
                None
            }
            (_, None) => None,
        };
        let format = ReplyFormat { format: operation.raw_format, schema, memo: Memo::default() };
        match written.map(|written| (written, (self.options.check_format)(&format))) {
            Some((written, Err(cause))) => self.fail(
                Code::BadSchema,
                written.span,
                format!("`{written}` cannot be used: {cause}"),
                "mend it, or name another",
            ),
            _ => Ok(format),
        }
    }
}
