naftiko: 1.0.0-alpha2
binds:
  - {namespace: vault, location: "file:///./vault.yaml", keys: {KEY: key}}
capability:
  consumes:
    - type: http
      namespace: api
      description: The target of declared routes.
      baseUri: http://upstream.test/base
      authentication: {type: bearer, token: "{{KEY}}"}
      inputParameters: [{name: tenant, in: query, value: ours}]
      resources:
        - path: /notes
          operations:
            - {name: add, method: POST, body: '{"a": {{a}}, "b": {{b}}}'}
  exposes:
    - type: rest
      namespace: cases
      port: 8080
      resources:
        - path: /notes
          operations:
            - method: POST
              call: api.add
              inputParameters:
                - {name: a, in: body, type: integer}
                - {name: b, in: body, type: string}
            - method: GET
              call: api.add
              inputParameters:
                - {name: a, type: integer}
                - {name: b, in: query, type: array}
        - path: /proxy/{{path}}
          forward: {targetNamespace: api, trustedHeaders: [X-Trace]}
