- name: the result is a bare array
  tool: by-cursor
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "a"}'}
    - {request: GET /rows?after=a, reply: '{"data": [2]}'}
  result: "[1,2]"
- name: the upstream's maxPages fails the call
  tool: by-cursor
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "a"}'}
    - {request: GET /rows?after=a, reply: '{"data": [2], "next": "b"}'}
  error: [maxPages]
  status: 502
- name: maxItems fails the call
  tool: by-cursor
  upstream: [{request: GET /rows, reply: '{"data": [1, 2, 3, 4, 5]}'}]
  error: [maxItems]
  status: 502
- name: a cursor that comes again fails the call
  tool: by-cursor
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "a"}'}
    - {request: GET /rows?after=a, reply: '{"data": [2], "next": "a"}'}
  error: [named one of them]
  status: 502
- name: a page with no array fails the call
  tool: by-cursor
  upstream: [{request: GET /rows, reply: '{"rows": [1]}'}]
  error: [pagination.items]
  status: 502
- name: a write does not inherit pages
  tool: add
  upstream: [{request: POST /rows, reply: '{"next": "a"}'}]
  result: '{"next":"a"}'
- name: a cursor goes back in a header
  tool: by-header
  upstream:
    - {request: GET /rows, headers: {x-after: null}, reply: '{"data": [1]}', reply_headers: {x-next: a}}
    - {request: GET /rows, headers: {x-after: a}, reply: '{"data": [2]}'}
  result: "[1,2]"
- name: a link in the body
  tool: by-link
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "/rows?p=2"}'}
    - {request: GET /rows?p=2, reply: '{"data": [2], "next": null}'}
  result: "[1,2]"
- name: a link in the body to another origin is not followed
  tool: by-link
  upstream: [{request: GET /rows, reply: '{"data": [1], "next": "http://elsewhere.test/rows"}'}]
  error: [another origin]
  status: 502
- name: numbers end at the total
  tool: by-number
  upstream:
    - {request: GET /rows?n=2&p=1, reply: '{"data": [1, 2], "pages": 2}'}
    - {request: GET /rows?n=2&p=2, reply: '{"data": [3, 4], "pages": 2}'}
  result: "[1,2,3,4]"
- name: a refused page is no end
  tool: by-number
  upstream:
    - {request: GET /rows?n=2&p=1, reply: '{"data": [1, 2]}'}
    - {request: GET /rows?n=2&p=2, status: 404, reply: gone}
  error: [gone]
  status: 404
- name: offsets end at a short page
  tool: by-offset
  upstream: [{request: GET /rows?n=2&skip=0, reply: "[1, 2]"}, {request: GET /rows?n=2&skip=2, reply: "[3]"}]
  result: "[1,2,3]"
- name: a short page is no end while the total says that there is more
  tool: by-offset
  upstream:
    - {request: GET /rows?n=2&skip=0, reply: "[1]", reply_headers: {x-total: "2"}}
    - {request: GET /rows?n=2&skip=1, reply: "[2]", reply_headers: {x-total: "2"}}
  result: "[1,2]"
- name: paginate counts offsets, and keeps the page around the items
  tool: our-offset
  upstream:
    - {request: GET /rows?offset=0, reply: '{"data": [1, 2], "count": 3}'}
    - {request: GET /rows?offset=2, reply: '{"data": [3], "count": 3}'}
  result: '{"data":[1,2,3],"count":3}'
- name: paginate follows a link in the body, and marks its cap
  tool: our-link
  upstream:
    - {request: GET /rows, reply: '{"data": [1], "next": "?p=2"}'}
    - {request: GET /rows?p=2, reply: '{"data": [2], "next": "?p=3"}'}
  result: '{"data":[1,2],"next":"?p=3"}'
  notice: maxPages
