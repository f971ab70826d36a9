- name: 204 is a success
  tool: write
  upstream: [{request: POST /out, status: 204, reply: ""}]
  result: ""
  status: 204
- {name: JSON with no body is a success, tool: read, upstream: [{request: GET /out, reply: ""}], result: ""}
- name: an array passes through, compacted outside its strings
  tool: read
  upstream: [{request: GET /out, reply: "[1,\n 2, \"a \\\" b\\\\\", {} ]\n"}]
  result: '[1,2,"a \" b\\",{}]'
- name: a byte order mark is dropped
  tool: read
  upstream: [{request: GET /out, reply: "\uFEFF{\"a\": \"é\"}"}]
  result: '{"a":"é"}'
- name: JSON in UTF-16 is recoded
  tool: read
  upstream: [{request: GET /out, reply_base64: //5bACIA6QAiAF0A}]
  result: '["é"]'
- name: text is recoded by its charset
  tool: read
  upstream: [{request: GET /out, reply_headers: {content-type: text/plain; charset=latin1}, reply_base64: Y2Fm6Q==}]
  result: café
- name: an image arrives byte for byte
  tool: read
  upstream: [{request: GET /out, reply_headers: {content-type: image/png}, reply_base64: iVBORw0KGgoA/w==}]
  result_base64: iVBORw0KGgoA/w==
- name: a PDF arrives byte for byte
  tool: read
  upstream: [{request: GET /out, reply_headers: {content-type: application/pdf}, reply_base64: JVBERi0x4uM=}]
  result_base64: JVBERi0x4uM=
- name: a binary reply has its own limit
  tool: download
  upstream: [{request: GET /out, reply: "123456789"}]
  error: [larger than 8 bytes, maxBinarySize]
  status: 502
- name: declared text is not read as JSON
  tool: plain
  upstream: [{request: GET /out, reply: "{ broken"}]
  result: "{ broken"
- name: broken JSON is an error
  tool: read
  upstream: [{request: GET /out, reply: "{ broken"}]
  error: [not valid JSON]
  status: 502
- name: an upstream's refusal keeps its status and details
  tool: read
  upstream: [{request: GET /out, status: 422, reply: '{"field": "size"}'}]
  error: ['{"field": "size"}']
  status: 422
- name: a 500 is not repeated
  tool: read
  upstream: [{request: GET /out, status: 500, reply: boom}]
  error: [boom]
  status: 500
- name: a read is repeated twice
  tool: read
  upstream:
    - {request: GET /out, status: 503}
    - {request: GET /out, status: 429}
    - {request: GET /out, reply: "[3]"}
  result: "[3]"
- name: the third failure stands
  tool: read
  upstream:
    - {request: GET /out, status: 502}
    - {request: GET /out, status: 504}
    - {request: GET /out, status: 503, reply: third}
  error: [third]
  status: 503
- name: a Retry-After beyond the timeout ends the call at once
  tool: read
  upstream: [{request: GET /out, status: 429, reply_headers: {retry-after: "3600"}, reply: later}]
  error: [later]
  status: 429
- name: a POST that arrived is not repeated
  tool: write
  upstream: [{request: POST /out, status: 503, reply: busy}]
  error: [busy]
  status: 503
- name: a POST is repeated where the file calls that safe
  tool: keyed-write
  upstream: [{request: POST /out, status: 503}, {request: POST /out}]
- {name: retry can be off, tool: once, upstream: [{request: GET /out, status: 503, reply: busy}], error: [busy], status: 503}
- name: half a surrogate pair, as JavaScript servers send for cut text, passes through
  tool: read
  upstream: [{request: GET /out, reply: '{"cut": "\ud83d"}'}]
  result: '{"cut":"\ud83d"}'
