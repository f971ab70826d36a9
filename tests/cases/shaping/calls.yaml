- {name: the root is the whole reply, tool: whole, upstream: [{request: GET /crate, reply: '{"a": 1}'}], result: '{"a":1}'}
- name: members, constants, cuts and misses
  tool: picked
  upstream: [{request: GET /crate, reply: '{"crate_id": 1234567890123456789, "note": "étiquette", "sides": [2.50]}'}]
  result: '{"id":1234567890123456789,"kind":"crate","note":"éti","missing":null,"size":{"width":2.50}}'
- name: an error is not shaped into a success
  tool: picked
  upstream: [{request: GET /crate, status: 404, reply: '{"note": "gone"}'}]
  error: [gone]
  status: 404
- name: each element is shaped
  tool: listed
  upstream: [{request: GET /crate, reply: '{"rows": [{"k": "a", "x": 1}, {"k": "b"}]}'}]
  result: '[{"id":"a"},{"id":"b"}]'
- {name: an empty reply stays empty, tool: listed, upstream: [{request: GET /crate, reply: ""}], result: ""}
- name: one XML element is a list of one
  tool: xml-list
  upstream: [{request: GET /crate, reply_headers: {content-type: text/xml}, reply: <r><v>a</v></r>}]
  result: '["a"]'
- name: no XML element is an empty list
  tool: xml-list
  upstream: [{request: GET /crate, reply_headers: {content-type: text/xml}, reply: <r/>}]
  result: "[]"
- name: headers are outputs, even with no body
  tool: headed
  upstream: [{request: GET /crate, status: 204, reply: "", reply_headers: {x-remaining: "41", location: /crate/7}}]
  result: '{"left":41,"at":"/crate/7"}'
- {name: a mock has its declared types, tool: mock, arguments: '{"who": "you"}', result: '{"greeting":"hello you","count":3}'}
- name: half a surrogate pair does not spoil the rest
  tool: listed
  upstream: [{request: GET /crate, reply: '{"rows": [{"k": "\ud83d\ude00\ud83d \\ud83d"}]}'}]
  result: "[{\"id\":\"\U0001F600\uFFFD \\\\ud83d\"}]"
- name: the whole of an XML reply is JSON too
  tool: xml-whole
  upstream: [&one {request: GET /crate, reply_headers: {content-type: text/xml}, reply: <r><v><n>a</n></v></r>}]
  result: '{"v":{"n":"a"}}'
- {name: a wildcard takes one XML element as a list, tool: xml-names, upstream: [*one], result: '["a"]'}
