//! Sorts an operation's parameters by where they travel, and finds those that callers may not set.

use std::sync::Arc;

use naftiko_spec::model::{AuthKind, Authentication, Parameter, Place};
use naftiko_spec::{Code, Node, NodeKind, Text, loose};
use naftiko_template::{Meaning, Template};

use super::Declared;
use crate::binds::Bound;
use crate::compiler::{Checked, Compiler, all};
use crate::templates::Names;
use crate::want::{self, Want};
use crate::{Binding, Field, ValueType};

/// The HTTP client sets these itself.
const TRANSPORT_HEADERS: [&str; 4] = ["content-length", "accept-encoding", "transfer-encoding", "connection"];
/// The file may fix these; a caller may not.
const FILE_ONLY_HEADERS: [&str; 2] = ["host", "content-type"];

#[derive(Default)]
pub struct Parameters<'n> {
    pub fixed: Vec<(Arc<str>, Binding)>,
    pub path: Vec<Field>,
    pub query: Vec<Field>,
    pub headers: Vec<Field>,
    pub cookies: Vec<Field>,
    pub body: Vec<(Place, Field)>,
    /// The path parameters that a placeholder took.
    pub placed: Vec<Arc<str>>,
    pub wants: Vec<Want>,
    pub hidden: Vec<Arc<str>>,
    pub names: Names<'n>,
}

pub fn field(name: Arc<str>, value: Binding) -> Field {
    Field { name, value, style: None, explode: None, allow_reserved: false, is_file: false }
}

fn fixed_value(parameter: &Parameter) -> Option<&Node> {
    parameter.value.as_ref().or(parameter.template.as_ref())
}

impl Parameters<'_> {
    /// The declared parameters, then whatever else the templates read.
    pub fn into_wants(mut self) -> (Vec<Want>, Vec<Arc<str>>) {
        for want in self.names.wants {
            let head = want.key.split('.').next().unwrap_or("");
            let is_fixed = self.fixed.iter().any(|(key, _)| *key == want.key) && self.hidden.contains(&want.key);
            if !is_fixed && !self.wants.iter().any(|known| *known.key == *head || known.key == want.key) {
                want::add(&mut self.wants, Want { required: false, named_at: None, ..want });
            }
        }
        (self.wants, self.hidden)
    }
}

impl Compiler<'_> {
    pub fn parameters(&mut self, declared: Declared<'_>, extra: &[Parameter]) -> (Parameters<'static>, Checked<()>) {
        let headers = declared.upstream.headers.0.iter().chain(&declared.operation.headers.0);
        let headers: Vec<Parameter> = headers
            .map(|(name, value)| Parameter {
                name: name.clone(),
                place: Some(Place::Header),
                value: Some(Node::from_text(value)),
                ..Parameter::default()
            })
            .collect();
        // The nearest declaration wins, and `headers` beat parameters so that an overlay can fix one.
        let mut chosen: Vec<&Parameter> = Vec::new();
        for parameter in declared.parameters().chain(extra).chain(&headers) {
            let same_name = |other: &str| {
                *other == *parameter.name
                    || (parameter.place == Some(Place::Header) && other.eq_ignore_ascii_case(&parameter.name))
            };
            chosen.retain(|earlier| !(earlier.place == parameter.place && same_name(&earlier.name)));
            if fixed_value(parameter).is_none()
                && chosen.iter().any(|other| *other.name == *parameter.name && fixed_value(other).is_none())
            {
                let message = format!("`{}` is declared in two places, and one value is sent to both", parameter.name);
                self.warn(
                    Code::AmbiguousParameter,
                    parameter.name.span,
                    message,
                    "rename one, and keep its upstream name with `sentAs`",
                );
            }
            chosen.push(parameter);
        }
        let mut sorted = Parameters::default();
        sorted.names.callee = Some(declared.name());
        sorted.names.declared =
            chosen.iter().filter(|it| fixed_value(it).is_none()).map(|it| it.name.value.clone()).collect();
        let result = all(chosen.iter().map(|parameter| self.sort_parameter(parameter, declared, &mut sorted)));
        (sorted, result.map(drop))
    }

    fn sort_parameter(
        &mut self,
        parameter: &Parameter,
        declared: Declared<'_>,
        sorted: &mut Parameters<'_>,
    ) -> Checked<()> {
        crate::compiler::sound(parameter.fault)?;
        let key = parameter.name.value.clone();
        let sent = parameter.sent_as.as_ref().unwrap_or(&parameter.name);
        let place = parameter.place.unwrap_or_else(|| guess_place(parameter, declared));
        let lower = sent.to_ascii_lowercase();
        let is_ours = TRANSPORT_HEADERS.contains(&&*lower)
            || (FILE_ONLY_HEADERS.contains(&&*lower) && fixed_value(parameter).is_none());
        if (place == Place::Header && is_ours)
            || is_credential(parameter, &lower, place, declared.upstream.authentication.as_ref())
        {
            sorted.hidden.push(key);
            return Ok(());
        }
        if place == Place::Header {
            let is_optional = parameter.required != Some(true) && fixed_value(parameter).is_none();
            if is_optional && sent.parse::<http::HeaderName>().is_err() {
                let message = format!("`{sent}` cannot be a header name, so it is never sent");
                self.warn(Code::NoEffect, sent.span, message, "use letters, digits and hyphens");
                sorted.hidden.push(key);
                return Ok(());
            }
            self.header_name(sent)?;
        }
        let first_want = sorted.names.wants.len();
        let value = match (fixed_value(parameter), place) {
            (Some(value), _) => Some(self.fixed_binding(sent, value, &mut sorted.names)?),
            (None, Place::Environment) => {
                let secret = self.secret(&Bound::environment(&key), sent.span)?;
                Some(Binding::Template(Template::variable(Meaning::Secret(secret))))
            }
            (None, _) => None,
        };
        if let Some(value) = &value {
            // Its template may read the caller's value of the same name.
            if !sorted.names.wants.iter().skip(first_want).any(|want| want.key == key) {
                sorted.hidden.push(key.clone());
            }
            sorted.fixed.push((key.clone(), value.clone()));
        } else {
            let want = self.declared(parameter, false)?;
            let required = want.required || (place == Place::Path && parameter.default.is_none());
            want::add(&mut sorted.wants, Want { required, target: Some(place), ..want });
        }
        // What is computed goes through the scope once; a constant or a copy is read directly.
        let value = value.filter(|value| !matches!(value, Binding::Template(_))).unwrap_or(Binding::Copy(key));
        let field = Field {
            style: parameter.style,
            explode: parameter.explode,
            allow_reserved: parameter.allow_reserved.unwrap_or(false),
            is_file: parameter.kind == Some(ValueType::File),
            ..field(sent.value.clone(), value)
        };
        match place {
            Place::Path => sorted.path.push(field),
            Place::Query => sorted.query.push(field),
            Place::Header => sorted.headers.push(field),
            Place::Cookie => sorted.cookies.push(field),
            Place::Body | Place::Form | Place::FormData => sorted.body.push((place, field)),
            Place::Environment => {}
        }
        Ok(())
    }

    fn fixed_binding(&mut self, name: &Text, value: &Node, names: &mut Names<'_>) -> Checked<Binding> {
        let name = loose(name);
        let is_secret = name == "authorization"
            || ["apikey", "secret", "password", "accesstoken", "authtoken", "apitoken"]
                .iter()
                .any(|end| name.ends_with(end));
        match &value.kind {
            NodeKind::Text(text) if is_secret && !text.is_empty() && !text.contains('{') => {
                self.warn_written_secret(value.span);
                Ok(Binding::Template(Template::variable(Meaning::Secret(self.keep_secret(text.to_string())))))
            }
            _ => self.binding(value, names),
        }
    }
}

fn guess_place(parameter: &Parameter, declared: Declared<'_>) -> Place {
    if declared.path().contains(&format!("{{{}}}", parameter.name)) {
        Place::Path
    } else if super::body::takes_a_body(declared.method()) {
        Place::Body
    } else {
        Place::Query
    }
}

/// Whether the parameter is the credential over again, which the configured one must win over.
fn is_credential(parameter: &Parameter, name: &str, place: Place, auth: Option<&Authentication>) -> bool {
    let Some(auth) = auth.filter(|auth| auth.kind != Some(AuthKind::None) && place != Place::Path) else {
        return false;
    };
    let is_fixed = fixed_value(parameter).is_some();
    let about = parameter.description.as_deref().unwrap_or("");
    let says_so = || {
        ["authentication token", "auth token", "bearer token"].iter().any(|words| about.to_lowercase().contains(words))
    };
    auth.key.as_deref().is_some_and(|key| key.eq_ignore_ascii_case(name))
        || (name == "authorization" && (!is_fixed || auth.kind != Some(AuthKind::ApiKey)))
        || (name == "token" && !is_fixed && (place == Place::Header || says_so()))
}
