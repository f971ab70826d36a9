naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Calls to combine.
      baseUri: http://upstream.test
      resources:
        - path: /orders/{id}
          operations: [{name: order}]
        - path: /products
          operations:
            - name: products
              outputParameters: [{name: code, type: string, value: $.sku}]
        - path: /customers/{id}
          operations:
            - name: customer
              outputParameters: [{name: called, type: string, value: $.name}]
        - path: /notes/{{order.customer}}/{{SKU}}/{+rest}
          operations:
            - name: notes
              inputParameters: [{name: q, in: query}, {name: size, in: query, value: "{{box.size}}"}]
  aggregates:
    - {import: lent, location: library.yaml, as: borrowed}
    - namespace: shop
      label: Shop
      functions:
        - name: order
          description: One order's state.
          inputParameters: [{name: number, type: string}]
          call: api.order
          with: {id: shop.number}
          outputParameters: [{type: object, properties: {state: {type: string, mapping: $.status}}}]
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - name: invoice
          inputParameters: [{name: number, type: string}]
          steps:
            - {type: call, name: order, call: api.order, with: {id: cases.number}}
            - {type: call, name: products, call: api.products}
            - {type: call, name: customer, call: api.customer, with: {id: $.order.customer}}
            - {type: lookup, name: lines, index: products, match: code, lookupValue: $.order.skus, outputParameters: [title]}
          mappings:
            - {targetName: to.name, value: $.customer.called}
            - {targetName: to.hidden, value: $.customer.name}
            - {targetName: first, value: "$.order.skus[0]"}
            - {targetName: lines, value: $.lines}
        - name: product
          inputParameters: [{name: sku, type: string}]
          steps:
            - {type: call, name: products, call: api.products}
            - {type: lookup, name: hit, index: products, match: sku, lookupValue: "{{sku}}", outputParameters: [title, colour]}
          mappings: [{targetName: product, value: $.hit}]
        - {name: by-function, ref: shop.order}
        - {name: by-import, ref: borrowed.order}
        - name: dotted
          inputParameters: [{name: box, type: object}, {name: SKU, type: string}]
          steps:
            - {type: call, name: order, call: api.order, with: {id: "{{box.id}}"}}
            - {type: call, name: notes, call: api.notes, with: {q: "{{order.skus.0}}", rest: a/b}}
            - {type: lookup, name: hit, index: notes, match: by.name, lookupValue: "{{order.customer}}"}
