- name: a cursor in the body
  tool: by-cursor
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "a&b", "total": 2}'}
    - {request: GET /rows?after=a%26b, reply: '{"data": [2], "next": null}'}
  result: '{"data":[1,2],"next":null,"total":2}'
- name: the cap is marked, and the cursor leads on from it
  tool: by-cursor
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "a"}'}
    - {request: GET /rows?after=a, reply: '{"data": [2], "next": "b"}'}
  result: '{"data":[1,2],"next":"b"}'
  notice: maxPages
- name: a cursor in a header
  tool: by-header
  upstream:
    - {request: GET /rows, reply: "[1]", reply_headers: {x-next: a}}
    - {request: GET /rows?after=a, reply: "[2]"}
  result: "[1,2]"
- name: numbers count up to an empty page
  tool: by-number
  upstream:
    - {request: GET /rows?page=1, reply: "[1]"}
    - {request: GET /rows?page=2, reply: "[2]"}
    - {request: GET /rows?page=3, reply: "[]"}
  result: "[1,2]"
- name: a page that comes again is not counted twice
  tool: by-number
  upstream: [{request: GET /rows?page=1, reply: "[1]"}, {request: GET /rows?page=2, reply: "[1]"}]
  result: "[1]"
- name: the Link header
  tool: by-link
  upstream:
    - request: GET /rows
      reply: "[1]"
      reply_headers: {link: '</rows?p=9>; rel="last", <http://upstream.test/rows?p=2,3>; rel="next"'}
    - {request: "GET /rows?p=2,3", reply: "[2]", reply_headers: {link: '</rows>; rel="prev"'}}
  result: "[1,2]"
- name: a link to another origin is not followed
  tool: by-link
  upstream: [{request: GET /rows, reply: "[1]", reply_headers: {link: '<http://elsewhere.test/rows>; rel=next'}}]
  error: [another origin]
  status: 502
- name: a page that fails fails the call
  tool: by-number
  upstream: [{request: GET /rows?page=1, reply: "[1]"}, {request: GET /rows?page=2, status: 500, reply: boom}]
  error: [boom]
  status: 500
