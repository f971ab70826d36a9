//! What an operation answers when it succeeds.

use super::document::Endpoint;
use super::media::{Encoding, JSON, Media};
use super::part::Part;
use super::schema::{SchemaId, Schemas};

#[derive(Default)]
pub struct Reply<'a> {
    /// The `Accept` header and `outputRawFormat`, where JSON's will not do.
    pub accept: Option<&'a str>,
    pub format: Option<&'static str>,
    pub schema: Option<SchemaId>,
}

impl<'a> Reply<'a> {
    pub fn read(endpoint: &Endpoint<'a>, name: &str, schemas: &mut Schemas<'a>) -> Self {
        let responses = endpoint.operation.get("responses");
        let mut successes: Vec<(&str, Part)> =
            responses.members().filter(|(status, _)| status.starts_with('2')).collect();
        successes.sort_by_key(|(status, _)| *status);
        if successes.is_empty() {
            successes.push(("default", responses.get("default")));
        }
        let mut offered: Vec<Media> =
            successes.iter().flat_map(|(_, reply)| Media::all(reply.get("content"))).collect();
        if responses.document.is_swagger {
            let schema = successes.iter().map(|(_, reply)| reply.get("schema")).find(|schema| schema.exists());
            let schema = schema.unwrap_or(responses.at(&serde_json::Value::Null));
            offered.extend(endpoint.inherited("produces").texts().map(|name| Media::new(name, schema)));
            offered.extend(offered.is_empty().then(|| Media::new(JSON, schema)));
        }
        let Some(best) = offered.into_iter().min_by_key(|media| (media.encoding, media.name != JSON)) else {
            return Reply::default();
        };
        let format = match best.encoding {
            Encoding::Json => None,
            Encoding::Xml | Encoding::Text | Encoding::Form => Some("text"),
            Encoding::Binary | Encoding::Multipart => Some("binary"),
        };
        let is_described = format.is_none() && best.schema.exists() && !super::media::is_bytes(best.schema);
        Reply {
            accept: (best.name != JSON && best.is_literal()).then_some(best.name),
            format,
            schema: is_described.then(|| schemas.reply(best.schema, name)).flatten(),
        }
    }
}
