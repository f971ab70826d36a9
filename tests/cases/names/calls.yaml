- name: a lookup that hits fills the filter
  tool: purge
  arguments: '{"who": "Ada"}'
  upstream:
    - &people {request: GET /people, reply: '[{"id": 1, "name": "Ada"}]'}
    - {request: DELETE /tickets?owner=1}
- name: a lookup that misses sends no unfiltered delete, even with an input of that name
  tool: purge
  arguments: '{"who": "Bo", "owner": "7"}'
  upstream: [*people]
  error: ["step `gone`: `owner` is required by `desk.purge`, and has no value: `$.hit.id` found nothing", "capability.yaml:72"]
- name: text around a missing value is no filter
  tool: purge-by-text
  arguments: '{"who": "Bo"}'
  upstream: [*people]
  error: ["`owner` is required"]
- name: an empty list is no filter
  tool: purge-by-list
  upstream: [*people]
  error: ["`owner` is required"]
- name: an empty list that the caller gives fails before the first write
  tool: open-then-purge-many
  arguments: '{"owner": []}'
  error: ["step `gone`: `owner` is required"]
- name: the default of a required parameter stands in for an empty list and for half a text
  tool: by-default
  upstream: [*people, {request: GET /tickets?state=open}, {request: GET /tickets?state=open}]
- name: a call that is bound to fail writes nothing first
  tool: open-then-purge
  error: ["step `gone`: `owner` is required"]
- name: a function's required input is checked
  tool: purge-by-function
  error: ["`who` is required by `shared.purge`"]
- name: null is sent where a required field takes it
  tool: assign
  arguments: '{"to": null}'
  upstream: [{request: PUT /tickets, body: '{"to":null}'}]
- name: a fixed secret does not replace an input of its name
  tool: search
  arguments: '{"key": "T-1"}'
  upstream: [{request: "GET /people?q=T-1&key=desk-key-7731&includeSecret=false"}]
  result: '{"key":"T-1"}'
- name: an operation's own outputs cannot show its fixed secret
  tool: search-in-steps
  upstream: [{request: "GET /people?key=desk-key-7731&includeSecret=false"}]
  never: [desk-key-7731]
- name: a fixed value whose name only ends like a secret's is not masked
  tool: search-in-steps
  upstream: [{request: "GET /people?key=desk-key-7731&includeSecret=false", status: 400, reply: '"false for desk-key-7731"'}]
  error: ["false for ***"]
- name: an input wins over a step of its name
  tool: twice
  arguments: '{"id": "7"}'
  upstream: [{request: GET /people/7, reply: '{"name": "Ada"}'}, {request: GET /teams/7}]
- name: an object does not fill a path
  tool: by-step
  upstream: [{request: GET /people, reply: '{"name": "Ada"}'}]
  error: ["`id` is part of the path, and an object came"]
- name: each operation keeps its own default
  tool: defaults
  upstream: [{request: GET /tickets?limit=10}, {request: GET /tickets?limit=500}, {request: GET /tickets}]
- name: a path means the same in every step, and a wildcard always gives a list
  tool: paths
  arguments: '{"box": {"id": 7}}'
  upstream: [{request: GET /people/7, reply: '{"team": "core"}'}, {request: GET /teams/core}]
  result: '{"ids":[]}'
- {name: an empty comment keeps text from naming an input, tool: as-text, upstream: [{request: GET /people/cases.test}]}
- name: a lone mapping that misses gives null
  tool: missed
  upstream: [{request: GET /people, reply: '{"name": "Ada", "note": "private"}'}]
  result: "null"
  notice: "`$.nmae` found nothing"
  never: [private]
- name: a lone mapping gives null for plain text too
  tool: missed
  upstream: [{request: GET /people, reply_headers: {content-type: text/plain}, reply: private}]
  result: "null"
  notice: the reply is plain text
- name: a member of another type is converted where nothing is lost
  tool: typed
  except: REST
  upstream: [{request: GET /people, reply: '{"size": "7.50", "rows": [{"id": 12345678901234567890}]}'}]
  result: '{"size":7.50,"rows":[{"id":"12345678901234567890"}]}'
- name: a reply that nothing reads is not parsed
  tool: unread
  upstream: [{request: GET /people, reply: "{broken"}, {request: GET /tickets?limit=10}]
  result: "{}"
- {name: path and query are two inputs, route: GET /pair/1?id=2, upstream: [{request: GET /people/1}, {request: GET /teams/2}]}
- name: a route's variable is not taken from the query that another step names
  route: GET /mixed/1?id=2
  upstream: [{request: GET /teams/2}, {request: GET /people/1}]
- name: a wildcard in a missed lookup gives no value, and so clears nothing
  tool: clear-tags
  upstream: [{request: GET /people, reply: "[]"}, {request: PATCH /tickets, body: '{"note":"x"}'}]
- name: an empty list from a step leaves a query its default
  tool: purge-all-found
  upstream: [{request: GET /people}, {request: DELETE /tickets?owner=me}]
- {name: a required parameter with a fixed template needs a value too, tool: purge-fixed, error: ["`owner` is required"]}
- name: a fixed part of a path is not sent with a gap that a step left
  tool: remove-missed
  upstream: [{request: GET /people, reply: "[]"}]
  error: ["`user` is required by `more.remove`"]
- name: a gap in a list counts as no value
  tool: purge-list-with-gap
  upstream: [{request: GET /people, reply: "[]"}]
  error: ["`owner` is required"]
- name: an object of which the steps found nothing counts as no value
  tool: assign-hollow
  upstream: [{request: GET /people, reply: "[]"}]
  error: ["`to` is required"]
- {name: a required header is not sent empty, tool: as-tenant, arguments: '{"tenant": []}', error: ["`tenant` is required"]}
- {name: a required header is not left out, tool: as-tenant, arguments: '{"tenant": null}', error: ["`tenant` is required"]}
- {name: a fixed value reads one before it, tool: echo-fixed, upstream: [{request: "GET /tickets?b=5&a=v5"}]}
- name: a broken reply stops a later write, though nothing reads it
  tool: look-then-open
  upstream: [{request: GET /people, reply: "{broken"}]
  error: [not valid JSON]
  status: 502
