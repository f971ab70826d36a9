//! What an adapter demands of its callers. Anything unclear keeps the adapter closed.

use naftiko_spec::model::{AuthKind, Authentication};
use naftiko_spec::{Code, Text};
use naftiko_template::Secret;

use crate::compiler::{Checked, Compiler, sound};
use crate::{Guard, OAuthGuard, Placement, TokenValidation};

impl Compiler<'_> {
    pub fn guard(&mut self, auth: &Authentication) -> Checked<Option<Guard>> {
        sound(auth.fault)?;
        Ok(Some(match auth.kind.ok_or(Code::BadGuard)? {
            AuthKind::None => return Ok(None),
            AuthKind::Bearer => {
                Guard::Bearer(self.guard_secret(auth, auth.token.as_ref().or(auth.value.as_ref()), "token")?)
            }
            AuthKind::ApiKey => {
                let placement = auth.placement.unwrap_or(Placement::Header);
                if !matches!(placement, Placement::Header | Placement::Query) {
                    return self.fail(
                        Code::BadGuard,
                        auth.span,
                        "callers can send a key only in a header or the query",
                        "set `placement: header`",
                    );
                }
                let (name, value) = (
                    self.guard_field(auth, auth.key.as_ref(), "key"),
                    self.guard_secret(auth, auth.value.as_ref(), "value"),
                );
                Guard::ApiKey { name: self.key_name(name?, auth.placement)?, placement, value: value? }
            }
            AuthKind::Basic => {
                let username = self
                    .guard_field(auth, auth.username.as_ref(), "username")
                    .and_then(|name| self.credential_text(name));
                Guard::Basic {
                    password: self.guard_secret(auth, auth.password.as_ref(), "password")?,
                    username: Secret::new(username?),
                }
            }
            AuthKind::Digest => {
                let message = "digest authentication of callers is not supported";
                return self.fail(Code::Unsupported, auth.span, message, "use `basic` or `bearer` behind TLS");
            }
            AuthKind::OAuth2 => Guard::OAuth(Box::new(self.oauth_guard(auth)?)),
        }))
    }

    fn oauth_guard(&mut self, auth: &Authentication) -> Checked<OAuthGuard> {
        let issuer = self
            .guard_field(auth, auth.authorization_server.as_ref(), "authorizationServerUri")
            .and_then(|uri| self.url_setting(uri));
        let resource = self
            .guard_field(auth, auth.resource.as_ref(), "resource")
            .and_then(|uri| self.setting(uri))?
            .unwrap_or_default();
        let audience = auth.audience.as_ref().map_or(Ok(None), |audience| self.setting(audience))?;
        let client = match &auth.client_id {
            Some(id) => Some((
                Secret::new(self.credential_text(id)?),
                self.guard_secret(auth, auth.client_secret.as_ref(), "clientSecret")?,
            )),
            None => None,
        };
        Ok(OAuthGuard {
            issuer: issuer?,
            audience: audience.filter(|audience| !audience.is_empty()).unwrap_or_else(|| resource.clone()),
            resource,
            scopes: auth.scopes.iter().map(Text::to_string).collect(),
            validation: auth.token_validation.unwrap_or(TokenValidation::Jwks),
            token_endpoint: auth.token_endpoint.as_ref().or(auth.token_url.as_ref()).map(Text::to_string),
            client,
        })
    }

    fn guard_field<'t>(&mut self, auth: &Authentication, text: Option<&'t Text>, key: &str) -> Checked<&'t Text> {
        text.filter(|text| !text.trim().is_empty()).map_or_else(
            || {
                self.fail(
                    Code::BadGuard,
                    auth.span,
                    format!("`authentication` has no `{key}`, so the adapter stays closed"),
                    format!("set `{key}`"),
                )
            },
            Ok,
        )
    }

    fn guard_secret(&mut self, auth: &Authentication, text: Option<&Text>, key: &str) -> Checked<Secret> {
        let text = self.guard_field(auth, text, key)?;
        let secret = self.secret_text(text)?;
        // Half a template, or one that renders to nothing, would make a password that anyone can guess.
        if secret.reveal().trim().is_empty() || (!text.contains("{{") && text.starts_with('{') && text.ends_with('}')) {
            return self.fail(
                Code::BadGuard,
                text.span,
                format!("`{key}` resolves to no secret"),
                "write `\"{{env.NAME}}\"`",
            );
        }
        Ok(secret)
    }
}
