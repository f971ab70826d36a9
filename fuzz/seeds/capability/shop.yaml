naftiko: 1.0.0-alpha2
info: {label: Shop, tags: [a]}
binds: [{namespace: env, keys: {KEY: SHOP_KEY}}]
consumes:
  - &shop
    type: http
    namespace: shop
    baseUri: https://shop.example
    timeout: 5s
    rateLimit: 10/s
    authentication: {type: bearer, token: "{{KEY}}"}
    resources:
      - name: items
        path: /items/{id}
        operations:
          - {name: get, method: GET, maxBinarySize: 1MiB, inputParameters: {id: {in: path, type: integer}}}
capability:
  consumes: [{import: shop, location: "file:///./b.yaml", as: other}, {<<: *shop, namespace: third}]
  exposes:
    - type: mcp
      port: 9090
      tools:
        - name: item
          description: |
            One item
          steps: [{name: a, type: call, call: shop.get, with: {id: tools.id}}]
          outputParameters: [{type: object, properties: {n: {type: string, mapping: $.n}}}]
    - {type: control, port: 9199, observability: {traces: {sampling: 0.5}}}
