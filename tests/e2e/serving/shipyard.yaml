naftiko: "1.0.0-alpha2"
capability:
  binds:
    - { namespace: env, keys: { YARD_KEY: YARD_KEY } }
  consumes:
    - type: http
      namespace: yard
      baseUri: UPSTREAM
      authentication: { type: apikey, key: key, value: "{{env.YARD_KEY}}", placement: query }
      resources:
        - path: /boats
          operations:
            - name: list
              inputParameters:
                - { name: name, in: query, pattern: "^(?!-)[a-z-]+$" }
                - { name: tags, in: query, type: array }
                - { name: page, in: query, type: integer }
                - { name: limit, in: query, schema: { anyOf: [{ type: integer }, { type: "null" }] } }
                - { name: afloat, in: query, type: boolean }
                - { name: state, in: query, enum: [open, closed] }
                - { name: "built<", in: query, type: string }
                - { name: "built>", in: query, type: string }
            - name: all
              paginate: { type: link, items: "$", maxPages: 2 }
            - name: build
              method: POST
              inputParameters:
                - name: body
                  in: body
                  type: object
                  schema:
                    additionalProperties: false
                    properties:
                      "@type": { const: Boat }
                      label: { type: string, uniqueItems: true, pattern: "^[a-z0-9]+$", format: hostname }
                      note: { type: [string, "null"] }
                      masts: { type: integer, enum: [1, 2, 3] }
                      draught: { type: number, exclusiveMaximum: 9 }
                      berth: { type: [string, integer] }
                      crew: { type: array, items: { type: integer }, uniqueItems: true }
                      at: { type: array, prefixItems: [{ type: string }, { type: number }] }
                      hull: { $ref: "#/$defs/Part" }
                      cargo: { oneOf: [{ $ref: "#/$defs/Crate" }, { $ref: "#/$defs/Mail" }] }
                    $defs:
                      Part:
                        type: object
                        properties:
                          size: { type: integer }
                          parts: { type: array, items: { $ref: "#/$defs/Part" } }
                      Load: { type: object, required: [kind], properties: { kind: { type: string } } }
                      Crate:
                        allOf:
                          - $ref: "#/$defs/Load"
                          - { required: [weight], properties: { kind: { const: crate }, weight: { type: integer } } }
                      Mail:
                        allOf: [{ $ref: "#/$defs/Load" }, { properties: { kind: { const: mail } } }]
        - path: /files/{file}
          operations:
            - { name: read, outputRawFormat: binary }
  exposes:
    - type: mcp
      namespace: shipyard
      port: 9090
      tools:
        - { name: boats.list, description: Lists boats., call: yard.list }
        - { name: boats.all, description: Lists every boat., call: yard.all }
        - { name: boats_all, description: Has the plain name first., call: yard.list }
        - { name: 3d-plan, call: yard.read }
        - { name: build, description: Builds a boat., call: yard.build }
        - name: find
          description: Finds boats
          call: yard.list
          inputSchema:
            oneOf: [{ required: [name] }, { required: [page, limit] }]
            if: { properties: { state: { const: closed } }, required: [state] }
            then: { required: [afloat] }
        - name: names
          description: Gives the boats' names.
          call: yard.all
          outputParameters:
            - type: array
              mapping: "$"
              items: { type: object, properties: { name: { type: string, mapping: $.name } } }
