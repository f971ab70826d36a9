// A real authorization server on loopback. It prints its URL, and ends when stdin closes.
// The resource that a client asks for decides the token: `opaque` in it gives no JWT, `brief` one second of life,
// and `ec` an ES256 signature. `POST /sign` signs any claims with the server's RSA key, and `POST /rotate` replaces it.
// The client `relay` may exchange a signed token, and use a refresh token from `POST /consent`.
const { generateKeyPairSync, randomUUID, sign } = require("node:crypto");
const { createServer } = require("node:http");
const { json } = require("node:stream/consumers");
const { pathToFileURL } = require("node:url");
const { RELAY, allowExchange, consent } = require("./grants.cjs");

const client = (client_id, client_secret) => ({
  client_id,
  client_secret,
  grant_types: ["client_credentials"],
  redirect_uris: [],
  response_types: [],
});
// The callers of docs/team-guide.md. Only the first may have the scope `admin`.
const TEAM = ["release-job", "triage-bot"].map((name) => client(name, `${name}-secret`));
const jwk = (key, kid) => ({ ...key.export({ format: "jwk" }), kid, use: "sig" });
const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");

async function main() {
  const { default: Provider } = await import(pathToFileURL(require.resolve("oidc-provider")));
  const server = createServer();
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const issuer = `http://127.0.0.1:${server.address().port}`;
  let rsa, kid, provider;

  function signed(claims) {
    const text = `${encode({ alg: "RS256", kid })}.${encode(claims)}`;
    return `${text}.${sign("sha256", Buffer.from(text), rsa).toString("base64url")}`;
  }

  function rotate() {
    rsa = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
    kid = randomUUID();
    const ec = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
    provider = new Provider(issuer, {
      clients: [client("agent", "agent-secret"), client("gate", "gate secret:+%"), RELAY, ...TEAM],
      rotateRefreshToken: true,
      scopes: ["openid", "offline_access", "read", "write"],
      jwks: { keys: [jwk(ec, randomUUID()), jwk(rsa, kid)] },
      ttl: { ClientCredentials: (_, token) => token.resourceServer.accessTokenTTL },
      features: {
        clientCredentials: { enabled: true },
        devInteractions: { enabled: false },
        introspection: { enabled: true, allowedPolicy: () => true },
        revocation: { enabled: true },
        resourceIndicators: {
          enabled: true,
          getResourceServerInfo: (_, resource, { clientId }) => ({
            audience: resource.split("?")[0],
            scope: clientId === TEAM[0].client_id ? "read write admin" : "read write",
            accessTokenTTL: resource.includes("?brief") ? 1 : 600,
            accessTokenFormat: resource.includes("?opaque") ? "opaque" : "jwt",
            jwt: { sign: { alg: resource.includes("?ec") ? "ES256" : "RS256" } },
          }),
        },
      },
    });
    allowExchange(provider, rsa, signed);
  }

  rotate();
  server.on("request", async (request, response) => {
    if (request.url === "/rotate") {
      rotate();
      response.end();
    } else if (request.url === "/sign") {
      response.end(signed(await json(request)));
    } else if (request.url === "/consent") {
      response.end(await consent(provider));
    } else {
      provider.callback()(request, response);
    }
  });
  console.log(issuer);
  process.stdin.on("end", () => process.exit()).resume();
}

main();
