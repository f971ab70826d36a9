- name: the default of a parameter that the tool does not offer is sent
  tool: find
  arguments: '{"q": "x"}'
  upstream: [{request: GET /items?limit=9&q=x}]
- name: so is a function's
  tool: find-few
  arguments: '{"q": "x"}'
  upstream: [{request: GET /items?limit=5&q=x}]
- name: an argument does not stand in for a value that a step did not find
  tool: remove-by-name
  arguments: '{"id": "1"}'
  upstream: [{request: GET /items?limit=9, reply: '[{"id": 1, "name": "Rope"}]'}]
  error: [has no value]
- name: one XML element is a list of one to later steps
  tool: xml-names
  upstream: [{request: GET /items, reply: <r><item><name>Rope</name></item></r>}]
  result: '{"names":["Rope"]}'
- name: the whole CSV reply of a last step becomes JSON
  tool: rows
  upstream: [{request: GET /items, reply: "name\nRope\n"}]
  result: '[{"name":"Rope"}]'
- name: a file passes from step to step
  tool: copy
  upstream: [{request: GET /items, reply: ink}, {request: PUT /items, body: ink}]
- name: rest.body is the whole body under any key
  route: POST /whole
  arguments: "[1]"
  upstream: [{request: POST /items, body: '{"rows":[1]}'}]
- name: a dotted name leads into the body
  route: POST /deep
  arguments: '{"a": {"b": [2]}}'
  upstream: [{request: POST /items, body: '{"rows":[2]}'}]
- name: a function's inputs may come in the body
  route: POST /few
  arguments: '{"limit": 3}'
  upstream: [{request: GET /items?limit=3}]
