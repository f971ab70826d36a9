- name: a path value stays in its segment
  tool: item
  arguments: '{"id": "a/b?x=1#é %2e"}'
  upstream: [{request: GET /items/a%2Fb%3Fx%3D1%23%C3%A9%20%252e}]
  result: '{}'
- {name: two dots are refused in a path, tool: item, arguments: '{"id": ".."}', error: ["`id`", "`..`"]}
- {name: one dot is refused in a path, tool: item, arguments: '{"id": "."}', error: ["`id`"]}
- {name: an empty path value is refused, tool: item, arguments: '{"id": ""}', error: ["`id`", empty]}
- name: a value is never rendered again
  tool: item
  arguments: '{"id": "{{id}}"}'
  upstream: [{request: GET /items/%7B%7Bid%7D%7D}]
- name: two values share a segment
  tool: twin
  arguments: '{"a": "x/y", "b": "json"}'
  upstream: [{request: GET /twin/x%2Fy.json}]
- name: allowReserved keeps slashes, and nothing else
  tool: file
  arguments: '{"name": "docs/a b.txt?x"}'
  upstream: [{request: GET /files/docs/a%20b.txt%3Fx}]
- {name: allowReserved refuses dot segments, tool: file, arguments: '{"name": "a/../../b"}', error: ["`name`"]}
- name: arrays in a path
  tool: select
  arguments: '{"days": ["mon", "tue,wed"], "label": [1, 2], "matrix": [3, 4]}'
  upstream: [{request: "GET /select/mon,tue%2Cwed/.1.2/at;matrix=3,4"}]
- name: arrays in a query
  tool: search
  arguments: '{"tags": ["a", "b"], "ids": ["a", "b"], "words": ["x", "y"]}'
  upstream: [{request: "GET /search?tags=a&tags=b&ids=a,b&words=x%20y"}]
- name: objects in a query
  tool: search
  arguments: '{"filter": {"eq": "x", "in": [1, 2]}, "point": {"x": 1, "y": 2}, "where": {"a": 1}}'
  upstream:
    - request: GET /search?filter%5Beq%5D=x&filter%5Bin%5D%5B0%5D=1&filter%5Bin%5D%5B1%5D=2&x=1&y=2&where=%7B%22a%22%3A1%7D
- name: absent and null arguments are not sent
  tool: search
  arguments: '{"q": null, "tags": null}'
  upstream: [{request: GET /search}]
- name: empty text, zero and false are sent
  tool: search
  arguments: '{"q": "", "limit": 0, "open": false}'
  upstream: [{request: "GET /search?q=&limit=0&open=false"}]
- name: numbers keep their digits
  tool: numbered
  arguments: '{"id": 1234567890123456789, "rank": 21000000, "amount": 123456789012345678901234.50}'
  upstream:
    - request: PUT /items/1234567890123456789?rank=21000000
      body: '{"amount":123456789012345678901234.50}'
      reply: '{"z": 1234567890123456789012, "a": 21000000.10}'
  result: '{"z":1234567890123456789012,"a":21000000.10}'
- name: JSON in a string is parsed only where the schema asks for an object or an array
  tool: search
  arguments: '{"q": "[1]", "tags": "[\"a\"]", "filter": "{\"eq\": 1}"}'
  upstream: [{request: "GET /search?q=%5B1%5D&tags=a&filter%5Beq%5D=1"}]
- name: JSON in a string is parsed once
  tool: search
  arguments: '{"filter": "\"{}\""}'
  error: ["`filter` must be of type object"]
- {name: a missing argument stops the call, tool: numbered, error: ["`id` (integer) is required"]}
- name: a required null is named, with its type
  tool: numbered
  arguments: '{"id": null}'
  error: ["`id` must be of type integer, and null came"]
- name: every fault is named at once
  tool: sorted
  arguments: '{"order": "sideways", "size": 51}'
  error: ['`order` must be one of ["up","down"]', sideways, "`size`", "50"]
- name: a default fills in, and an unsafe name goes out as written
  tool: sorted
  except: REST
  arguments: '{"$top": 5}'
  upstream: [{request: "GET /search?order=up&%24top=5"}]
- name: an undeclared argument is dropped
  tool: search
  except: call
  arguments: '{"reasoning": "because"}'
  upstream: [{request: GET /search}]
- {name: a misspelt argument is refused, tool: search, except: REST, arguments: '{"limt": 1}', error: ["did you mean `limit`"]}
- name: headers, cookies and a resource's parameters are rendered and sent
  tool: greet
  arguments: '{"X-Note": "hi", "version": "1", "theme": "dark; admin=1"}'
  upstream:
    - request: GET /greet?region=north
      headers: {x-note: hi, x-version: v1, cookie: theme=dark%3B%20admin=1}
- name: a header value cannot start another header
  tool: greet
  arguments: '{"X-Note": "a\r\nX-Admin: 1", "version": "1"}'
  error: ["`X-Note`", line break]
