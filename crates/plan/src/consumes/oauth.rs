//! `type: oauth2` on an upstream: our client, and the grant by which it gets tokens.

use std::path::PathBuf;

use naftiko_spec::model::{Authentication, Grant};
use naftiko_spec::{Code, Text};

use super::credential::{field, secret};
use crate::context::Context;
use crate::report::{Checked, Report};
use crate::{Credential, OAuthClient, Purpose, SecretName, TokenFlow, TokenGrant, binds, is_loopback, locations};

const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

pub fn client(context: &Context<'_>, auth: &Authentication, report: &mut Report) -> Checked<Credential> {
    let grant =
        auth.flow.or(auth.refresh_token.as_ref().map(|_| Grant::RefreshToken)).unwrap_or(Grant::ClientCredentials);
    let written_url = field(auth, auth.token_url.as_ref().or(auth.token_endpoint.as_ref()), "tokenUrl", report);
    let token_url = written_url.and_then(|url| binds::url_setting(context, url, report));
    let id = field(auth, auth.client_id.as_ref(), "clientId", report);
    let id = id.and_then(|id| binds::credential_text(context, id, report));
    let has_secret = auth.client_secret.is_some() || grant == Grant::ClientCredentials;
    let secret = has_secret.then(|| secret(context, auth, auth.client_secret.as_ref(), "clientSecret", report));
    let flow = flow(context, auth, grant, report);
    let (token_url, id, flow) = (token_url?, id?.keep(report), flow?);
    let secret = secret.transpose()?.map(|secret| secret.keep(report));
    if let (Ok(url), Ok(written)) = (url::Url::parse(&token_url), written_url)
        && let Some(host) = url.host_str().filter(|host| url.scheme() == "http" && !is_loopback(host))
        && grant != Grant::ClientCredentials
    {
        report.warn(Code::PlainHttp, written.span, format!("tokens travel to `{host}` unencrypted"), "use `https://`");
    }
    let mut setting =
        |text: &Option<Text>| text.as_ref().map_or(Ok(None), |text| binds::setting(context, text, report));
    let grant = TokenGrant {
        token_url,
        scopes: auth.scopes.iter().map(Text::to_string).collect(),
        audience: setting(&auth.audience)?,
        resource: setting(&auth.resource)?,
        client_auth: auth.client_auth,
    };
    Ok(Credential::OAuth(Box::new(OAuthClient { id, secret, flow, grant })))
}

fn flow(
    context: &Context<'_>,
    auth: &Authentication,
    grant: Grant,
    report: &mut Report,
) -> Checked<TokenFlow<SecretName>> {
    for (key, text, owner) in [
        ("refreshToken", &auth.refresh_token, Grant::RefreshToken),
        ("tokenFile", &auth.token_file, Grant::RefreshToken),
        ("subjectTokenType", &auth.subject_token_type, Grant::TokenExchange),
    ] {
        // To pass over it would have callers act as the client itself, which may be allowed more.
        if let Some(text) = text.as_ref().filter(|_| grant != owner) {
            let message = format!("`{key}` belongs to `flow: {}`, and this is `{}`", owner.name(), grant.name());
            return report.fail(Code::InvalidValue, text.span, message, "set that `flow`, or remove the key");
        }
    }
    Ok(match grant {
        Grant::ClientCredentials => TokenFlow::ClientCredentials,
        Grant::RefreshToken => {
            let token = secret(context, auth, auth.refresh_token.as_ref(), "refreshToken", report);
            let file = auth.token_file.as_ref().map_or(Ok(None), |file| token_file(context, file, report));
            TokenFlow::Refresh { token: token?.keep(report), file: file? }
        }
        Grant::TokenExchange => TokenFlow::Exchange {
            subject_token_type: auth.subject_token_type.as_deref().unwrap_or(ACCESS_TOKEN).into(),
        },
    })
}

/// Neither a test nor a dry run may touch it.
fn token_file(context: &Context<'_>, written: &Text, report: &mut Report) -> Checked<Option<PathBuf>> {
    let filled = binds::setting(context, written, report)?.filter(|_| context.options.purpose == Purpose::Run);
    filled.map(|path| locations::locate_to_write(context, &Text::new(&path, written.span), report)).transpose()
}
