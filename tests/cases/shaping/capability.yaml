naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Replies to shape.
      baseUri: http://upstream.test
      resources:
        - path: /crate
          operations:
            - name: json
            - {name: xml, outputRawFormat: xml}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - name: whole
          call: api.json
          outputParameters: [{type: object, mapping: $.}]
        - name: picked
          call: api.json
          outputParameters:
            - type: object
              properties:
                id: {type: number, mapping: $.crate_id}
                kind: {type: string, const: crate}
                note: {type: string, mapping: $.note, maxLength: 3}
                missing: {type: string, mapping: $.nothing}
                size: {type: object, properties: {width: {type: number, mapping: "$.sides[0]"}}}
        - name: listed
          call: api.json
          outputParameters:
            - {type: array, mapping: $.rows, items: {type: object, properties: {id: {type: string, mapping: $.k}}}}
        - name: xml-list
          call: api.xml
          outputParameters: [{type: array, mapping: $.v}]
        - {name: xml-whole, call: api.xml, outputParameters: [{type: object, mapping: $.}]}
        - {name: xml-names, call: api.xml, outputParameters: [{type: array, mapping: "$.v[*].n"}]}
        - name: headed
          call: api.json
          outputParameters:
            - type: object
              properties:
                left: {type: number, header: X-Remaining}
                at: {type: string, header: Location}
        - name: mock
          inputParameters: [{name: who, type: string}]
          outputParameters:
            - {name: greeting, type: string, value: "hello {{who}}"}
            - {name: count, type: number, value: "3"}
