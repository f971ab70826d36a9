//! Sorts an operation's parameters by where they travel, and finds those that callers may not set.

use naftiko_spec::model::{self, AuthKind, Authentication, Place};
use naftiko_spec::{Code, Node, NodeKind, Text, Version, loose};

use crate::binds::{self, BindKey, NamedSecret};
use crate::consumes::callee_scope::CalleeScope;
use crate::link::Declared;
use crate::report::{Checked, Report, all, fail_if_broken, non_empty_text};
use crate::{Expr, Field, Method, Parameter, SecretName, Style, ValueType, parameter};

/// The HTTP client sets these itself.
const TRANSPORT_HEADERS: [&str; 4] = ["content-length", "accept-encoding", "transfer-encoding", "connection"];
/// The file may fix these; a caller may not.
const FILE_ONLY_HEADERS: [&str; 2] = ["host", "content-type"];
const PRECONDITIONS: [&str; 4] = ["if-match", "if-none-match", "if-unmodified-since", "if-range"];
/// Names that say that a value is a credential, without case or punctuation.
const CREDENTIAL_NAMES: [&str; 8] =
    ["authorization", "apikey", "secret", "clientsecret", "password", "accesstoken", "authtoken", "apitoken"];

#[derive(Default)]
pub struct Fields {
    pub path: Vec<Field>,
    pub query: Vec<Field>,
    pub headers: Vec<Field>,
    pub cookies: Vec<Field>,
    pub body: Vec<(Place, Field)>,
    /// The one marked `wholeBody`.
    pub whole_body: Option<Field>,
}

/// The fields are given even after a mistake, so that the path and the body can still be checked.
pub fn sort(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    extra: &[model::Parameter],
    report: &mut Report,
) -> (Fields, Checked<()>) {
    let as_parameter = |(name, value): &(Text, Text)| model::Parameter {
        name: name.clone(),
        place: Some(Place::Header),
        value: Some(Node::from_text(value)),
        ..model::Parameter::default()
    };
    let headers: Vec<_> =
        declared.upstream.headers.0.iter().chain(&declared.operation.headers.0).map(as_parameter).collect();
    // `headers` come last, and so beat parameters, so that an overlay can fix one.
    let chosen = nearest(declared.parameters().chain(extra).chain(&headers), report);
    callee.scope.declared =
        chosen.iter().filter(|it| fixed_value(it).is_none()).map(|it| it.name.value.clone()).collect();
    let mut fields = Fields::default();
    let is_whole_body = |spec: &model::Parameter| spec.whole_body == Some(true);
    let fields_are_a_choice =
        declared.operation.optional_body == Some(true) || chosen.iter().any(|spec| is_whole_body(spec));
    let result = all(chosen.iter().map(|spec| {
        fail_if_broken(spec.fault)?;
        let place = spec.place.unwrap_or_else(|| guess_place(spec, declared));
        if is_never_sent(spec, place, declared, report)? {
            callee.reserved.push(spec.name.value.clone());
            return Ok(());
        }
        let is_in_body = matches!(place, Place::Body | Place::Form | Place::FormData);
        let demanded =
            lacks_its_default(spec, declared).then(|| model::Parameter { required: Some(true), ..(*spec).clone() });
        let field = field(
            callee,
            demanded.as_ref().unwrap_or(spec),
            place,
            is_in_body && fields_are_a_choice && !is_whole_body(spec),
            report,
        )?;
        match place {
            Place::Path => fields.path.push(field),
            Place::Query => fields.query.push(field),
            Place::Header => fields.headers.push(field),
            Place::Cookie => fields.cookies.push(field),
            Place::Body if is_whole_body(spec) => fields.whole_body = Some(field),
            Place::Body | Place::Form | Place::FormData => fields.body.push((place, field)),
            Place::Environment => {}
        }
        Ok(())
    }));
    callee.end_parameters();
    (fields, result.map(drop))
}

/// From beta10 on, a write needs its precondition unless the file says otherwise, since without it the write always wins.
fn lacks_its_default(spec: &model::Parameter, declared: Declared<'_>) -> bool {
    let sent = spec.sent_as.as_ref().unwrap_or(&spec.name);
    spec.written_in >= Version::Beta10
        && spec.required.is_none()
        && spec.place == Some(Place::Header)
        && PRECONDITIONS.iter().any(|name| name.eq_ignore_ascii_case(sent))
        && !matches!(declared.method(), Method::Get | Method::Head | Method::Options)
}

/// Of two declarations of one parameter, the later wins.
fn nearest<'p>(all: impl Iterator<Item = &'p model::Parameter>, report: &mut Report) -> Vec<&'p model::Parameter> {
    let mut chosen: Vec<&model::Parameter> = Vec::new();
    for spec in all {
        let is_same = |other: &str| {
            *other == *spec.name || (spec.place == Some(Place::Header) && other.eq_ignore_ascii_case(&spec.name))
        };
        chosen.retain(|earlier| !(earlier.place == spec.place && is_same(&earlier.name)));
        if fixed_value(spec).is_none() && chosen.iter().any(|it| *it.name == *spec.name && fixed_value(it).is_none()) {
            let message = format!("`{}` is declared in two places, and one value is sent to both", spec.name);
            let help = "rename one, and keep its upstream name with `sentAs`";
            report.warn(Code::AmbiguousParameter, spec.name.span, message, help);
        }
        chosen.push(spec);
    }
    chosen
}

fn is_never_sent(spec: &model::Parameter, place: Place, declared: Declared<'_>, report: &mut Report) -> Checked<bool> {
    let sent = spec.sent_as.as_ref().unwrap_or(&spec.name);
    let (lower, is_fixed) = (sent.to_ascii_lowercase(), fixed_value(spec).is_some());
    if is_credential(spec, &lower, place, declared.upstream.authentication.as_ref()) {
        return Ok(true);
    }
    if place != Place::Header {
        return Ok(false);
    }
    // Published files declare `Content-Type` without meaning callers to set it. With `sentAs` it is meant.
    let is_meant = is_fixed || (lower == "content-type" && spec.sent_as.is_some());
    if TRANSPORT_HEADERS.contains(&&*lower) || (FILE_ONLY_HEADERS.contains(&&*lower) && !is_meant) {
        return Ok(true);
    }
    if spec.required != Some(true) && !is_fixed && sent.parse::<http::HeaderName>().is_err() {
        let message = format!("`{sent}` cannot be a header name, so it is never sent");
        report.warn(Code::NoEffect, sent.span, message, "use letters, digits and hyphens");
        return Ok(true);
    }
    report.header_name(sent).map(|_| false)
}

/// `is_a_choice` says that it belongs to a body which need not be sent, so that only such a body can lack it.
fn field(
    callee: &mut CalleeScope<'_>,
    spec: &model::Parameter,
    place: Place,
    is_a_choice: bool,
    report: &mut Report,
) -> Checked<Field> {
    let (context, name) = (callee.scope.context, &spec.name.value);
    let sent = spec.sent_as.as_ref().unwrap_or(&spec.name);
    let first = callee.scope.references.len();
    let fixed = match (fixed_value(spec), place) {
        (Some(value), _) => Some(fixed(callee, sent, place, value, report)?),
        (None, Place::Environment) => {
            Some(Expr::Bind(binds::secret(context, &BindKey::environment(name), sent.span, report)?.keep(report)))
        }
        (None, _) => None,
    };
    let mut takes_null = false;
    let (value, required) = match fixed {
        Some(value) => {
            let is_essential = spec.required == Some(true) || place == Place::Path;
            let required = is_essential && callee.scope.references.len() > first;
            callee.fix(&spec.name, value.clone(), first, is_essential, report);
            (value, required)
        }
        None => {
            let own = parameter::declared(context, spec, false, report)?;
            let required = own.required || (place == Place::Path && spec.default.is_none());
            let is_essential = own.is_essential || place == Place::Path;
            let drops_empty = !matches!(place, Place::Body | Place::Path) && spec.style != Some(Style::Json);
            // A default of null would clear the field whenever a caller left it out.
            takes_null = own.takes_null() && own.default_value().is_none_or(|default| !default.is_null());
            let mut own = Parameter { required, is_essential, drops_empty, place: Some(place), ..own };
            if is_a_choice {
                (own.required, own.is_essential) = (false, false);
            }
            (callee.declare(own), is_essential)
        }
    };
    let objects_as_json = spec.written_in >= Version::Beta10 && place == Place::Query && spec.style.is_none();
    Ok(Field {
        name: sent.value.clone(),
        label: name.clone(),
        value,
        style: spec.style,
        explode: spec.explode,
        allow_reserved: spec.allow_reserved.unwrap_or(false),
        is_file: spec.kind == Some(ValueType::File),
        content_type: non_empty_text(&spec.content_type).or_else(|| objects_as_json.then(|| "application/json".into())),
        takes_null,
        required,
        takes_objects: spec.kind == Some(ValueType::Object)
            || spec.schema.is_some()
            || spec.style.is_some()
            || spec.explode.is_some(),
    })
}

/// A value that is written out under a credential's own name, such as `apiKey`, is a secret. A name that only ends
/// like one, such as `includeSecret`, may be anything, and so gets no more than a warning.
fn fixed(callee: &mut CalleeScope<'_>, name: &str, place: Place, value: &Node, report: &mut Report) -> Checked<Expr> {
    let name = loose(name);
    if let NodeKind::Text(text) = &value.kind
        && !matches!(&**text, "" | "true" | "false")
        && !text.contains('{')
        && CREDENTIAL_NAMES.iter().any(|known| name.ends_with(known))
    {
        let is_masked = place == Place::Header || CREDENTIAL_NAMES.contains(&&*name);
        binds::warn_written_secret(value.span, is_masked, report);
        if is_masked {
            let secret = NamedSecret::hide(callee.scope.context, SecretName::derived("text", &[], text), text, report);
            return Ok(Expr::Bind(secret.keep(report)));
        }
    }
    callee.scope.value(value, report)
}

fn fixed_value(spec: &model::Parameter) -> Option<&Node> {
    spec.value.as_ref().or(spec.template.as_ref())
}

fn guess_place(spec: &model::Parameter, declared: Declared<'_>) -> Place {
    if declared.path().contains(&format!("{{{}}}", spec.name)) {
        Place::Path
    } else if super::takes_a_body(declared.method()) {
        Place::Body
    } else {
        Place::Query
    }
}

/// Whether the parameter is the credential over again, which the configured one must win over.
fn is_credential(spec: &model::Parameter, name: &str, place: Place, auth: Option<&Authentication>) -> bool {
    let Some(auth) = auth.filter(|auth| auth.kind != Some(AuthKind::None) && place != Place::Path) else {
        return false;
    };
    let is_fixed = fixed_value(spec).is_some();
    let about = spec.description.as_deref().unwrap_or("");
    auth.key.as_deref().is_some_and(|key| key.eq_ignore_ascii_case(name))
        || (name == "authorization" && (!is_fixed || auth.kind != Some(AuthKind::ApiKey)))
        || (name == "token" && !is_fixed && (place == Place::Header || describes_a_token(about)))
}

pub fn describes_a_token(description: &str) -> bool {
    let description = description.to_lowercase();
    ["authentication token", "auth token", "bearer token"].iter().any(|words| description.contains(words))
}
