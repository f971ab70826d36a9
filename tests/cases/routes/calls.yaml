- name: an absent field is absent, not the whole body
  route: POST /notes
  arguments: '{"a": 1}'
  upstream: [{request: POST /base/notes?tenant=ours, body: '{"a":1}', status: 201}]
  status: 201
- name: a JSON body is held to its types
  route: POST /notes
  arguments: '{"a": "1"}'
  error: ["`a` must be of type integer"]
- name: a query is read as the declared types
  route: GET /notes?a=5&b=x
  upstream: [{request: POST /base/notes?tenant=ours, body: '{"a":5,"b":["x"]}'}]
- {name: a query that is no number is refused, route: GET /notes?a=five, error: ["`a`", five]}
- name: forward keeps the method, path, query and body, and only trusted headers
  route: PATCH /proxy/a%2Fb/c?q=1&tenant=theirs
  arguments: '{ "raw": true }'
  headers: {x-trace: t1, x-other: "1", authorization: Bearer mine}
  upstream:
    - request: PATCH /base/a%2Fb/c?tenant=ours&q=1
      headers: {x-trace: t1, x-other: null, authorization: Bearer planted-secret, content-type: application/json}
      body: '{ "raw": true }'
      status: 202
      reply: '{ "as": "it came" }'
  result: '{ "as": "it came" }'
  status: 202
- {name: forward stays under the base path, route: GET /proxy/..%2Fadmin, error: ["`..`"]}
- name: forward masks an echoed secret
  route: GET /proxy/x
  upstream: [{request: GET /base/x?tenant=ours, status: 403, reply: no planted-secret}]
  error: ["no ***"]
  status: 403
