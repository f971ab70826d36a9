//! Request bodies.

use serde_json::json;

use super::document::Endpoint;
use super::form;
use super::media::{Encoding, JSON, Media, is_bytes, is_structured};
use super::parameter::Parameter;
use super::part::Part;
use super::schema::{Argument, Schemas};

const BYTES: &str = "application/octet-stream";

pub struct Body {
    pub encoding: Encoding,
    /// Where it is not the encoding's own.
    pub content_type: Option<String>,
    /// It has fields, and need not be sent at all.
    pub is_optional: bool,
    pub parameters: Vec<Parameter>,
}

/// A Request Body Object, or Swagger's `in: body` parameter.
struct Offer<'o, 'a> {
    source: Part<'a>,
    /// The best first.
    media: Vec<Media<'a>>,
    /// What its schema is called if it needs a name.
    name: &'o str,
}

impl Body {
    /// `sources` are the operation's parameters, and `preferred` the media types that the user asks for.
    pub fn read<'a>(
        endpoint: &Endpoint<'a>,
        sources: &[Part<'a>],
        preferred: &[String],
        schemas: &mut Schemas<'a>,
    ) -> Result<Option<Self>, String> {
        let is_in = |source: &Part, place| source.get("in").text() == Some(place);
        let consumed = || endpoint.inherited("consumes").texts();
        let (source, mut media): (Part, Vec<Media>) = match sources.iter().find(|source| is_in(source, "body")) {
            Some(source) => {
                let schema = source.get("schema");
                let implied = consumed().next().is_none().then_some(if is_bytes(schema) { BYTES } else { JSON });
                (*source, consumed().chain(implied).map(|name| Media::new(name, schema)).collect())
            }
            None => {
                let source = endpoint.operation.get("requestBody");
                source.checked()?;
                (source, Media::all(source.get("content")).collect())
            }
        };
        if media.is_empty() {
            let fields = sources.iter().filter(|source| is_in(source, "formData"));
            return Ok(form::from_parameters(fields.copied(), consumed(), schemas));
        }
        let wish = |media: &Media| preferred.iter().position(|name| media.is(name));
        media.sort_by_key(|it| {
            (wish(it).unwrap_or(usize::MAX), is_misfit(it), it.encoding, !it.is(JSON), !it.is_literal(), it.name.len())
        });
        let is_wished = media.first().and_then(wish).is_some();
        Offer { source, media, name: &endpoint.tool_name() }.body(is_wished, schemas)
    }
}

/// Whether its type contradicts its schema, or we cannot write it.
fn is_misfit(media: &Media<'_>) -> bool {
    let is_list = media.schema.get("type").text() == Some("array") || media.schema.get("items").exists();
    match media.encoding {
        Encoding::Json if is_bytes(media.schema) => true,
        // A JSON Patch is a list of changes, and a merge patch is an object.
        Encoding::Json if media.is("application/json-patch+json") => !is_list,
        Encoding::Json => is_list && media.name.contains("merge-patch"),
        Encoding::Multipart => !media.is("multipart/form-data"),
        _ => false,
    }
}

impl<'a> Offer<'_, 'a> {
    fn is_required(&self) -> bool {
        self.source.get("required").is_true()
    }

    fn body(&self, is_wished: bool, schemas: &mut Schemas<'a>) -> Result<Option<Body>, String> {
        let Some(&best) = self.media.first() else { return Ok(None) };
        // Only multipart can carry a file, so it wins wherever it has one.
        let multipart =
            self.media.iter().find(|it| it.is("multipart/form-data") && !is_wished && best.encoding < it.encoding);
        if let Some(&multipart) = multipart.filter(|media| form::has_file(media, schemas)) {
            let json = Some(best).filter(|best| best.is(JSON));
            let mut body = self.form(multipart, json.is_some(), schemas)?;
            if let (Some(json), Some(body)) = (json, &mut body) {
                let about = "The whole body, as JSON. Give either this or the fields, which can carry a file.";
                let mut whole = self.whole(json, false, Some(about), schemas);
                whole.keys.insert("wholeBody".to_owned(), true.into());
                body.parameters.push(whole);
            }
            self.name_the_rest(&[multipart, json.unwrap_or(multipart)]);
            return Ok(body);
        }
        match best.encoding {
            Encoding::Form | Encoding::Multipart => {
                self.name_the_rest(&[best]);
                self.form(best, false, schemas)
            }
            // JSON is YAML too, and its schema can be checked.
            Encoding::Text if best.name.contains("yaml") && is_structured(best.schema) => {
                Ok(Some(self.json(best, schemas)))
            }
            Encoding::Json => Ok(Some(self.json(best, schemas))),
            Encoding::Xml => Ok(Some(self.xml(best, schemas))),
            Encoding::Text | Encoding::Binary => Ok(Some(self.raw(best))),
        }
    }

    fn json(&self, media: Media<'a>, schemas: &mut Schemas<'a>) -> Body {
        self.name_the_rest(&[media]);
        Body {
            encoding: Encoding::Json,
            content_type: (media.name != JSON && media.is_literal()).then(|| media.name.to_owned()),
            is_optional: false,
            parameters: vec![self.whole(media, self.is_required(), None, schemas)],
        }
    }

    fn xml(&self, media: Media<'a>, schemas: &mut Schemas<'a>) -> Body {
        self.name_the_rest(&[media]);
        let about = self.source.get("description").text().unwrap_or_default();
        let description = format!("The body, which is sent as XML. It may also be given as XML text. {about}");
        let body = Parameter {
            name: "body".to_owned(),
            place: "body",
            required: self.is_required(),
            schema: Some(schemas.xml_body(media.schema, self.name, description.trim_end())),
            is_whole_body: true,
            ..Parameter::default()
        };
        let content_type = media.is_literal().then(|| media.name.to_owned());
        Body { encoding: Encoding::Xml, content_type, is_optional: false, parameters: vec![body] }
    }

    /// `has_rival` says that the caller may give a JSON body in its place.
    fn form(&self, media: Media<'a>, has_rival: bool, schemas: &mut Schemas<'a>) -> Result<Option<Body>, String> {
        let is_unusual = media.encoding == Encoding::Multipart && !media.is("multipart/form-data");
        let mut parameters = form::fields(&media, self.is_required() && !has_rival, schemas);
        // An empty form is as good as none, and some servers demand its `Content-Type`.
        let cannot_be_empty = media.encoding == Encoding::Multipart || parameters.iter().any(|field| field.required);
        let is_optional = !self.is_required() && !parameters.is_empty() && cannot_be_empty;
        if parameters.is_empty() {
            if is_unusual {
                return Err(format!("a `{}` body cannot be written", media.name));
            }
            // Stripe declares one with no fields on every GET.
            if media.schema.get("additionalProperties").flag() == Some(false) && !self.is_required() {
                return Ok(None);
            }
            parameters.push(self.whole(media, self.is_required(), None, schemas));
        }
        let content_type = (is_unusual && media.is_literal()).then(|| media.name.to_owned());
        Ok(Some(Body { encoding: media.encoding, content_type, is_optional, parameters }))
    }

    /// Text or bytes, which go as they are under any of the types that take them.
    fn raw(&self, best: Media<'a>) -> Body {
        let alike: Vec<Media> = self.media.iter().filter(|media| media.encoding == best.encoding).copied().collect();
        self.name_the_rest(&alike);
        // There the base64 text is itself what the API wants.
        let stays_encoded = matches!(best.schema.get("format").text(), Some("base64"))
            || best.schema.get("contentEncoding").text() == Some("base64");
        let encoding = if stays_encoded { Encoding::Text } else { best.encoding };
        let way = if best.encoding == Encoding::Binary || stays_encoded { "in base64" } else { "as text" };
        let about = self.source.get("description").text().or_else(|| best.schema.get("description").text());
        let mut description = format!("The `{}` body, {way}. {}", best.name, about.unwrap_or_default());
        if is_structured(best.schema) {
            self.source.document.lose(format!("the schema of its `{}` body, which callers give {way}", best.name));
            let names: Vec<&str> = form::properties(best.schema).into_keys().collect();
            description.extend((!names.is_empty()).then(|| format!(" It has {}.", names.join(", "))));
        }
        let mut body = Parameter::text("body", "body", self.is_required()).with("description", description.trim_end());
        body.is_whole_body = true;
        let mut parameters = vec![body];
        if alike.len() == 1 && best.is_literal() {
            return Body { encoding, content_type: Some(best.name.to_owned()), is_optional: false, parameters };
        }
        let names: Vec<&str> = alike.iter().map(|media| media.name).collect();
        let is_any = |media: &Media| media.is("*/*") || media.is("application/*");
        let default = best.is_literal().then_some(best.name).or(alike.iter().any(is_any).then_some(BYTES));
        let mut label = Parameter::text("Content-Type", "header", default.is_none() && self.is_required())
            .with("description", format!("The media type of the body: `{}`.", names.join("` or `")));
        label.argument = "contentType".to_owned();
        label.keys.extend(default.map(|name| ("default".to_owned(), json!(name))));
        parameters.push(label);
        Body { encoding, content_type: None, is_optional: false, parameters }
    }

    fn whole(&self, media: Media<'a>, is_required: bool, about: Option<&str>, schemas: &mut Schemas<'a>) -> Parameter {
        let argument = Argument {
            owner: Some(self.source).filter(|_| about.is_none()),
            name: &format!("{}.body", self.name),
            choices: &[media.schema],
            description: about.or_else(|| self.source.get("description").text()),
            is_required,
        };
        Parameter { name: "body".to_owned(), is_whole_body: true, ..Parameter::new(&argument, "body", schemas) }
    }

    /// Notes each form of the body that says something which those that are `sent` do not.
    fn name_the_rest(&self, sent: &[Media<'a>]) {
        let is_covered = |other: &Media| {
            let is_synonym = |own: &Media| {
                own.encoding == other.encoding
                    && (own.schema.address() == other.schema.address() || own.schema.written == other.schema.written)
                    && (own.is(JSON) || !other.name.contains("patch"))
            };
            sent.iter().any(|own| own.name == other.name || is_synonym(own))
        };
        let chosen = sent.first().map_or("", |media| media.name);
        for other in self.media.iter().filter(|other| !is_covered(other)) {
            let cure = "unless `--body-type` names another";
            self.source.document.lose(format!("the `{}` form of its body; `{chosen}` is sent, {cure}", other.name));
        }
    }
}
