- name: a bind is sent, and an argument cannot replace it
  tool: bearer
  except: call
  arguments: '{"KEY": "mine"}'
  upstream: [{request: GET /bearer, headers: {authorization: Bearer planted/secret+1}}]
- {name: basic, tool: basic, upstream: [{request: GET /basic, headers: {authorization: Basic dTpw}}]}
- {name: a key in the query, tool: query, upstream: [{request: GET /query?key=planted%2Fsecret%2B1}]}
- {name: a key in the body, tool: body, upstream: [{request: POST /body, body: '{"key":"planted/secret+1"}'}]}
- name: the caller's headers stay with us
  tool: bearer
  headers: {authorization: Bearer mine, cookie: a=1, x-tenant: one}
  upstream:
    - {request: GET /bearer, headers: {authorization: Bearer planted/secret+1, cookie: null, x-tenant: null}}
- name: a listed header is passed on
  tool: own
  headers: {authorization: Bearer first, x-tenant: one}
  upstream: [{request: GET /own, headers: {authorization: Bearer first, x-tenant: null}}]
- name: the next caller's own header is passed on
  tool: own
  headers: {authorization: Bearer second}
  upstream: [{request: GET /own, headers: {authorization: Bearer second}}]
- name: no earlier caller's header lingers
  tool: own
  upstream: [{request: GET /own, headers: {authorization: Bearer planted/secret+1}}]
- name: a key follows a redirect within its origin
  tool: read
  upstream:
    - {request: GET /data, status: 302, reply_headers: {location: /moved}}
    - {request: GET /moved, headers: {x-api-key: planted/secret+1}, reply: "[1]"}
  result: "[1]"
- name: no key follows to another origin, nor back from it
  tool: read
  upstream:
    - {request: GET /data, status: 302, reply_headers: {location: "http://elsewhere.test/copy"}}
    - request: GET /copy
      elsewhere: true
      headers: {x-api-key: null, x-second-key: null, referer: null}
      status: 307
      reply_headers: {location: "http://upstream.test/admin"}
    - {request: GET /admin, headers: {x-api-key: null}}
- name: a key in the query is taken out of a redirect to another origin
  tool: query
  upstream:
    - request: GET /query?key=planted%2Fsecret%2B1
      status: 301
      reply_headers: {location: "http://elsewhere.test/copy?key=planted%2Fsecret%2B1&v=2"}
    - {request: GET /copy?v=2, elsewhere: true}
- name: 307 keeps the method and the body, and 303 drops them
  tool: write
  arguments: '{"n": 1}'
  upstream:
    - {request: POST /data, body: '{"n":1}', status: 307, reply_headers: {location: /again}}
    - {request: POST /again, body: '{"n":1}', status: 303, reply_headers: {location: /made}}
    - {request: GET /made, headers: {content-type: null}}
- name: a body with a secret in it does not leave its origin
  tool: secret-write
  upstream:
    - request: POST /data
      body: '{"key":"planted/secret+1"}'
      status: 307
      reply_headers: {location: "http://elsewhere.test/copy"}
  error: [another origin]
  status: 502
- name: an echoed secret is masked in each spelling
  tool: read
  upstream:
    - request: GET /data
      status: 401
      reply: '{"bad": ["planted/secret+1", "planted\/secret+1", "planted%2Fsecret%2B1"]}'
  error: ['["***", "***", "***"]']
  never: [planted]
  status: 401
