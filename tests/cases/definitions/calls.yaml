- name: a set's inputs are optional, and a schema shapes the result
  tool: list_books
  upstream:
    - {request: GET /books?max=20, reply: '{"data": [{"title": "T", "pages": 7, "by": [{"full": "A", "x": 1}]}]}'}
  result: '[{"name":"T","size":{"pages":7},"authors":[{"name":"A"}]}]'
- name: an enum written as text takes the input's type
  tool: list_books
  arguments: '{"genre": "sea", "max": 5}'
  upstream: [{request: GET /books?genre=sea&max=5, reply: '{"data": []}'}]
  result: "[]"
- name: an own input replaces the set's, default and all
  tool: find
  arguments: '{"tags": ["a", "b"], "ids": [1, 2]}'
  upstream: [{request: "GET /books?tag%5B%5D=a&tag%5B%5D=b&ids=1,2"}]
- name: empty lists are left out, and an object in a query is JSON
  tool: find
  arguments: '{"tags": [], "ids": [], "filter": {"name": "A"}}'
  upstream: [{request: "GET /books?filter=%7B%22name%22%3A%22A%22%7D"}]
- name: a maximum is enforced
  tool: find
  arguments: '{"max": 10}'
  error: [max]
- name: a named schema is enforced
  tool: find
  arguments: '{"filter": {}}'
  error: [name]
- name: what loses its members vanishes from a body
  tool: add-book
  arguments: '{"wrap": false}'
  upstream: [{request: POST /books, body: '{"notes":{},"home":{"desk":1},"$first":[]}'}]
- name: markers hold where their value is given
  tool: add-book
  arguments: '{"title": "T", "count": 0, "shelf": "s", "wrap": true}'
  upstream:
    - request: POST /books
      body: '{"title":"T","stock":{"count":0,"shelves":["s"]},"notes":{},"gift":{"paper":"red"},"home":{"shelf":"s"},"$first":[]}'
- name: a write is not sent without its precondition
  tool: replace-book
  arguments: '{"id": "1"}'
  error: [If-Match]
- name: a write with its precondition
  tool: replace-book
  arguments: '{"id": "a/b", "etag": "v1"}'
  upstream: [{request: PUT /books/a%2Fb, headers: {if-match: v1}}]
- name: a part in base64 is sent as bytes
  tool: add-cover
  arguments: '{"id": "1", "image": "aGk="}'
  upstream:
    - request: POST /books/1
      body: '--BOUNDARY|Content-Disposition: form-data; name="cover"; filename="c.txt"||hi|--BOUNDARY--|'
- name: an input that is imported from an earlier version stays required
  tool: greet
  error: [name]
