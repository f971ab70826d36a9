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
- name: the page after the last may be missing
  tool: by-number
  upstream: [{request: GET /rows?page=1, reply: "[1]"}, {request: GET /rows?page=2, reply: "{}", status: 404}]
  result: "[1]"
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
- name: the last item's id goes where the operation declares the cursor
  tool: by-body
  arguments: '{"q": "x"}'
  upstream:
    - {request: POST /rows, body: '{"q":"x"}', reply: '{"data": [{"id": 1}, {"id": 2}]}'}
    - {request: POST /rows, body: '{"after":2,"q":"x"}', reply: '{"data": []}'}
  result: '{"data":[{"id":1},{"id":2}]}'
- name: a page number fills a body template
  tool: by-template
  upstream:
    - {request: POST /rows, body: '{"paging":{"page":1}}', reply: "[7]"}
    - {request: POST /rows, body: '{"paging":{"page":2}}', reply: "[]"}
  result: "[7]"
- name: items that are elsewhere are not lost in silence
  tool: by-cursor
  upstream: [{request: GET /rows, reply: '{"rows": [1], "next": "a"}'}, {request: GET /rows?after=a, reply: '{"rows": [2]}'}]
  result: '{"rows":[1],"next":"a"}'
  notice: did you mean `$.rows`
- name: an empty first page may leave its items out
  tool: by-cursor
  upstream: [{request: GET /rows, reply: '{"hints": [0], "next": "a"}'}, {request: GET /rows?after=a, reply: '{"data": [1]}'}]
  result: '{"hints":[0],"next":null,"data":[1]}'
