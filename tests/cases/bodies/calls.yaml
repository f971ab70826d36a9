- name: a JSON template keeps types and escapes text
  tool: template
  arguments: '{"cols": ["a", 1], "n": "a\"b\nc"}'
  upstream:
    - {request: POST /in, headers: {content-type: application/json}, body: '{"cols":["a",1],"n":"a\"b\nc"}'}
- name: an absent member is dropped
  tool: template
  arguments: '{"n": "x"}'
  upstream: [{request: POST /in, body: '{"n":"x"}'}]
- name: an object is JSON, alone or inside text
  tool: tree
  arguments: '{"o": {"a": 1}}'
  upstream: [{request: POST /in, body: '{"kept":{"a":1},"text":"is {\"a\":1}"}'}]
- name: a whole body keeps its key order and its nulls
  tool: whole
  arguments: '{"body": {"z": null, "a": [1.0]}}'
  upstream: [{request: POST /in, body: '{"z":null,"a":[1.0]}'}]
- name: a form is encoded and nested
  tool: form
  arguments: '{"body": {"a": "x y", "b": "1&2", "c": {"d": "e"}, "lines": [{"sku": 7}]}}'
  upstream:
    - request: POST /in
      headers: {content-type: application/x-www-form-urlencoded}
      body: a=x+y&b=1%262&c[d]=e&lines[0][sku]=7
- name: a form template is a form
  tool: typed-form
  arguments: '{"a": "x y"}'
  upstream: [{request: POST /in, body: a=x+y}]
- name: text is not quoted
  tool: text
  arguments: '{"a": "hi"}'
  upstream: [{request: POST /in, body: hi}]
- name: a value cannot open an XML element
  tool: xml
  arguments: '{"a": "<b>&"}'
  upstream: [{request: POST /in, headers: {content-type: application/xml}, body: "<a>&lt;b&gt;&amp;</a>"}]
- name: a value cannot end a SPARQL string
  tool: sparql
  arguments: '{"a": "x\" }"}'
  upstream:
    - {request: POST /in, headers: {content-type: application/sparql-query}, body: 'ASK { ?s ?p "x\" }" }'}
- name: written parts are real multipart
  tool: parts
  arguments: '{"a": "q\"1"}'
  upstream:
    - request: POST /in
      headers: {content-type: multipart/form-data; boundary=BOUNDARY}
      body: "--BOUNDARY|Content-Disposition: form-data; name=\"title\"||q\"1|\
        --BOUNDARY|Content-Disposition: form-data; name=\"sheet\"; filename=\"q%221.csv\"|\
        Content-Type: text/csv||1,2|--BOUNDARY--|"
- name: a file comes as base64
  tool: upload
  arguments: '{"note": "n", "photo": {"filename": "a.png", "base64": "aGk="}}'
  upstream:
    - request: POST /in
      body: "--BOUNDARY|Content-Disposition: form-data; name=\"note\"||n|\
        --BOUNDARY|Content-Disposition: form-data; name=\"photo\"; filename=\"a.png\"|\
        Content-Type: image/png||hi|--BOUNDARY--|"
- name: a binary body is decoded
  tool: bytes
  arguments: '{"body": "aGk"}'
  upstream: [{request: PUT /in, headers: {content-type: application/octet-stream}, body: hi}]
- {name: broken base64 is refused, tool: bytes, arguments: '{"body": "a*"}', error: [base64]}
- name: a POST without a body states its length
  tool: bare
  upstream: [{request: POST /in, headers: {content-length: "0", content-type: null}}]
- name: a GET has a body only if one is given
  tool: optional
  upstream: [{request: GET /in, headers: {content-type: null}}]
- name: templates inside an object in `with` are filled in
  tool: nested
  arguments: '{"name": "a\"{{b}}"}'
  upstream: [{request: POST /in, body: '{"who":["a\"{{b}}"],"says":"hi a\"{{b}}"}'}]
