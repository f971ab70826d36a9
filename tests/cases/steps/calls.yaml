- name: steps read earlier steps, and a lookup keeps the order asked for
  tool: invoice
  arguments: '{"number": "7"}'
  upstream:
    - {request: GET /orders/7, reply: '{"customer": "c/1", "skus": [2, 9, 1]}'}
    - &products
      request: GET /products
      reply: '[{"sku": "1", "title": "Rope"}, {"sku": "2", "title": "Oar"}, {"sku": "2", "title": "Twin"}]'
    - {request: GET /customers/c%2F1, reply: '{"name": "Harbour"}'}
  result: '{"to":{"name":"Harbour"},"first":2,"lines":[{"title":"Oar"},{"title":"Rope"}]}'
- name: a step that fails fails the call
  tool: invoice
  arguments: '{"number": "7"}'
  upstream:
    - {request: GET /orders/7, reply: '{"customer": "c", "skus": []}'}
    - *products
    - {request: GET /customers/c, status: 404}
  error: ["{}"]
  status: 404
- name: a step's XML is converted
  tool: invoice
  arguments: '{"number": "7"}'
  upstream:
    - {request: GET /orders/7, reply: '{"customer": "c", "skus": []}'}
    - *products
    - {request: GET /customers/c, reply_headers: {content-type: application/xml}, reply: <c><name>Quay</name></c>}
  result: '{"to":{"name":"Quay"},"lines":[]}'
- name: a lookup finds the first, with absent fields as null
  tool: product
  arguments: '{"sku": "2"}'
  upstream: [*products]
  result: '{"product":{"title":"Oar","colour":null}}'
- {name: a lookup with no hit is left out, tool: product, arguments: '{"sku": "5"}', upstream: [*products], result: "{}"}
- name: a function lends its inputs and its shape
  tool: by-function
  arguments: '{"number": "7"}'
  upstream: [{request: GET /orders/7, reply: '{"status": "paid"}'}]
  result: '{"state":"paid"}'
- name: a dotted name that stands alone leads into a step or an argument, and an upper-case input is no variable
  tool: dotted
  arguments: '{"box": {"id": 7, "size": "L"}, "SKU": "s1"}'
  upstream:
    - {request: GET /orders/7, reply: '{"customer": "c", "skus": [2]}'}
    - {request: GET /notes/c/s1/a/b?q=2&size=L, reply: '[{"by": {"name": "b"}}, {"by": {"name": "c"}}]'}
  result: '{"by":{"name":"c"}}'
- name: a function that is imported under another name still reads its inputs
  tool: by-import
  arguments: '{"number": "7"}'
  upstream: [{request: GET /orders/7}]
  result: "{}"
