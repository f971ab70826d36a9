naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Parameters in every place and style.
      baseUri: http://upstream.test
      resources:
        - path: /items/{id}
          operations:
            - name: item
            - name: numbered
              method: PUT
              inputParameters:
                - {name: id, in: path, type: integer}
                - {name: rank, in: query, type: number}
                - {name: amount, in: body, type: number}
        - path: /files/{name}
          operations:
            - name: file
              inputParameters: [{name: name, in: path, allowReserved: true}]
        - path: /twin/{{a}}.{{b}}
          operations: [{name: twin}]
        - path: /select/{days}/{label}/at{matrix}
          operations:
            - name: select
              inputParameters:
                - {name: days, in: path, type: array}
                - {name: label, in: path, type: array, style: label, explode: true}
                - {name: matrix, in: path, type: array, style: matrix}
        - path: /search
          operations:
            - name: search
              inputParameters:
                - {name: q, in: query, type: string}
                - {name: limit, in: query, type: integer}
                - {name: open, in: query, type: boolean}
                - {name: tags, in: query, type: array}
                - {name: ids, in: query, type: array, explode: false}
                - {name: words, in: query, type: array, style: spaceDelimited}
                - {name: filter, in: query, type: object}
                - {name: point, in: query, type: object, style: form}
                - {name: where, in: query, type: object, style: json}
            - name: sorted
              inputParameters:
                - {name: order, in: query, type: string, enum: [up, down], default: up}
                - {name: size, in: query, schema: {type: integer, maximum: 50}}
                - {name: $top, in: query, type: integer}
        - path: /greet
          inputParameters: [{name: region, in: query, value: north}]
          operations:
            - name: greet
              inputParameters:
                - {name: X-Note, in: header, type: string}
                - {name: X-Version, in: header, value: "v{{version}}"}
                - {name: theme, in: cookie, type: string}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: item, call: api.item}
        - {name: numbered, call: api.numbered}
        - {name: file, call: api.file}
        - {name: twin, call: api.twin}
        - {name: select, call: api.select}
        - {name: search, call: api.search}
        - {name: sorted, call: api.sorted}
        - {name: greet, call: api.greet}
