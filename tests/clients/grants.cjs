// Token exchange and refresh tokens, for authorization_server.cjs.
const { randomUUID, verify } = require("node:crypto");

const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const RELAY = {
  client_id: "relay",
  client_secret: "relay-secret",
  grant_types: ["refresh_token", EXCHANGE],
  redirect_uris: [],
  response_types: [],
};

// oidc-provider checks the client, and leaves the rules of RFC 8693 to us. It refuses a subject that is `barred`.
function allowExchange(provider, key, signed) {
  const exchange = (context) => {
    const { subject_token, subject_token_type, audience, scope } = context.oidc.params;
    const [header, claims, signature = ""] = subject_token.split(".");
    const isOurs = verify("sha256", Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url"));
    const { sub, barred } = isOurs ? JSON.parse(Buffer.from(claims, "base64url")) : { barred: true };
    if (barred || subject_token_type !== ACCESS_TOKEN) {
      context.status = 400;
      context.body = { error: "invalid_request", error_description: `cannot exchange ${subject_token}` };
      return;
    }
    const exp = Math.floor(Date.now() / 1000) + 600;
    const access_token = signed({ iss: provider.issuer, sub, aud: audience, scope, exp, jti: randomUUID() });
    context.body = { access_token, issued_token_type: ACCESS_TOKEN, token_type: "Bearer", expires_in: 600 };
  };
  provider.registerGrantType(EXCHANGE, exchange, ["subject_token", "subject_token_type", "audience", "scope"]);
}

// The refresh token that a person's consent would end in. Each use replaces it, and a second use revokes the grant.
async function consent(provider) {
  const [accountId, scope] = ["ada", "offline_access read"];
  const grant = new provider.Grant({ accountId, clientId: RELAY.client_id });
  grant.addOIDCScope(scope);
  const client = await provider.Client.find(RELAY.client_id);
  return new provider.RefreshToken({ accountId, client, scope, grantId: await grant.save() }).save();
}

module.exports = { RELAY, allowExchange, consent };
