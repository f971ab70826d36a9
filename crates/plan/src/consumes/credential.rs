//! The credential that an upstream is sent.

use base64::prelude::{BASE64_STANDARD, Engine};
use naftiko_spec::model::{AuthKind, Authentication};
use naftiko_spec::{Code, Span, Text};
use naftiko_template::Secret;

use crate::compiler::{Checked, Compiler, sound};
use crate::{ClientCredentials, Credential, Placement};

impl Compiler<'_> {
    pub fn credential(&mut self, auth: &Authentication) -> Checked<Option<Credential>> {
        sound(auth.fault)?;
        let owner = format!("`type: {}`", auth.kind.map_or("", AuthKind::name));
        let secret = |compiler: &mut Self, text: Option<&Text>, key: &str| {
            compiler
                .required(text.filter(|text| !text.is_empty()), key, &owner, auth.span)
                .and_then(|text| compiler.secret_text(text))
        };
        Ok(Some(match auth.kind {
            None | Some(AuthKind::None) => return Ok(None),
            Some(AuthKind::Bearer) => {
                if auth.placement.is_some_and(|placement| placement != Placement::Header) {
                    let message = "`placement` does nothing here: a bearer token goes in the `Authorization` header";
                    self.warn(Code::NoEffect, auth.span, message, "use `type: apikey` to send it elsewhere");
                }
                let token = secret(self, auth.token.as_ref().or(auth.value.as_ref()), "token")?;
                self.header_credential("Authorization", format!("Bearer {}", token.reveal()), auth.span)?
            }
            Some(AuthKind::ApiKey) => {
                let (name, value) = (
                    self.required(auth.key.as_ref(), "key", &owner, auth.span),
                    secret(self, auth.value.as_ref(), "value"),
                );
                let (name, value) = (self.key_name(name?, auth.placement)?, value?);
                match auth.placement.unwrap_or(Placement::Header) {
                    Placement::Header => self.header_credential(&name, value.reveal().to_owned(), auth.span)?,
                    placement => Credential::Key { name, placement, value },
                }
            }
            Some(kind @ (AuthKind::Basic | AuthKind::Digest)) => {
                let username = self
                    .required(auth.username.as_ref(), "username", &owner, auth.span)
                    .and_then(|name| self.credential_text(name));
                let password = self.upstream_password(auth);
                let (username, password) = (username?, password?);
                if kind == AuthKind::Digest {
                    return Ok(Some(Credential::Digest { username: Secret::new(username), password }));
                }
                let pair = self.keep_secret(BASE64_STANDARD.encode(format!("{username}:{}", password.reveal())));
                self.header_credential("Authorization", format!("Basic {}", pair.reveal()), auth.span)?
            }
            Some(AuthKind::OAuth2) => {
                let token_url = auth.token_url.as_ref().or(auth.token_endpoint.as_ref());
                let token_url =
                    self.required(token_url, "tokenUrl", &owner, auth.span).and_then(|url| self.url_setting(url));
                let id = self
                    .required(auth.client_id.as_ref(), "clientId", &owner, auth.span)
                    .and_then(|id| self.credential_text(id));
                let client_secret = secret(self, auth.client_secret.as_ref(), "clientSecret");
                Credential::ClientCredentials(Box::new(ClientCredentials {
                    token_url: token_url?,
                    client_id: Secret::new(id?),
                    client_secret: client_secret?,
                    scopes: auth.scopes.iter().map(Text::to_string).collect(),
                    audience: auth.audience.as_ref().map_or(Ok(None), |text| self.setting(text))?,
                    resource: auth.resource.as_ref().map_or(Ok(None), |text| self.setting(text))?,
                    client_auth: auth.client_auth,
                }))
            }
        }))
    }

    /// APIs that take their key as the user name take no password, or a filler such as `x`.
    fn upstream_password(&mut self, auth: &Authentication) -> Checked<Secret> {
        match &auth.password {
            None => Ok(Secret::new("")),
            Some(filler) if filler.eq_ignore_ascii_case("x") => Ok(Secret::new(&**filler)),
            Some(password) => self.secret_text(password),
        }
    }

    pub fn key_name(&mut self, written: &Text, placement: Option<Placement>) -> Checked<String> {
        let name = self.setting(written)?.unwrap_or_else(|| "unknown".to_owned());
        if placement.is_none_or(|placement| placement == Placement::Header) {
            self.header_name(&Text::new(&name, written.span))?;
        }
        Ok(name)
    }

    fn header_credential(&mut self, name: &str, value: String, span: Span) -> Checked<Credential> {
        if value.contains(char::is_control) {
            let message = "the credential holds a line break or another control character";
            return self.fail(Code::InvalidValue, span, message, "set it again, as one line");
        }
        Ok(Credential::Key { name: name.to_owned(), placement: Placement::Header, value: Secret::new(value) })
    }
}
