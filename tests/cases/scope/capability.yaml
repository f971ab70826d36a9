naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Values that pass through several hands.
      baseUri: http://upstream.test
      resources:
        - path: /items
          operations:
            - name: list
              inputParameters: [{name: limit, in: query, type: integer, default: 9}, {name: q, in: query}]
            - {name: xml, outputRawFormat: xml}
            - {name: csv, outputRawFormat: csv}
            - {name: file, outputRawFormat: binary}
            - {name: add, method: POST, body: '{"rows": {{rows}}}'}
            - {name: store, method: PUT, bodyEncoding: binary, inputParameters: [{name: body, in: body}]}
        - path: /items/{id}
          operations: [{name: remove, method: DELETE}]
  aggregates:
    - namespace: shelf
      label: Shelf
      functions:
        - name: few
          description: A few items.
          inputParameters: [{name: limit, type: integer, default: 5}, {name: q, type: string, required: false}]
          call: api.list
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: find, call: api.list, inputParameters: [{name: q, type: string}]}
        - {name: find-few, ref: shelf.few, inputParameters: [{name: q, type: string}]}
        - name: remove-by-name
          inputParameters: [{name: id, type: string}]
          steps:
            - {type: call, name: all, call: api.list}
            - {type: lookup, name: hit, index: all, match: name, lookupValue: "{{id}}"}
            - {type: call, name: gone, call: api.remove, with: {id: $.hit.id}}
        - name: xml-names
          steps: [{type: call, name: all, call: api.xml}]
          mappings: [{targetName: names, value: "$.all.item[*].name"}]
        - name: rows
          steps: [{type: call, name: all, call: api.csv}]
          outputParameters: [{type: array, mapping: $.}]
        - name: copy
          steps:
            - {type: call, name: got, call: api.file}
            - {type: call, name: put, call: api.store, with: {body: $.got}}
    - type: rest
      namespace: routes
      port: 8080
      resources:
        - {path: /whole, operations: [{method: POST, call: api.add, with: {rows: rest.body}}]}
        - {path: /deep, operations: [{method: POST, call: api.add, with: {rows: rest.body.a.b}}]}
        - {path: /few, operations: [{method: POST, ref: shelf.few}]}
