naftiko: 1.0.0-alpha2
binds:
  - namespace: vault
    location: file:///./vault.yaml
    keys: {KEY: key, USER: user, PASSWORD: password}
capability:
  consumes:
    - type: http
      namespace: api
      description: Credentials, and where they must not go.
      baseUri: http://upstream.test
      authentication: {type: apikey, key: X-Api-Key, value: "{{KEY}}", placement: header}
      headers: {X-Second-Key: "{{vault.KEY}}"}
      resources:
        - path: /data
          operations:
            - name: read
            - name: write
              method: POST
              inputParameters: [{name: n, in: body, type: integer}]
            - name: secret-write
              method: POST
              body: '{"key": "{{KEY}}"}'
    - type: http
      namespace: bearer
      baseUri: http://upstream.test
      authentication: {type: bearer, token: "{{KEY}}"}
      resources: [{path: /bearer, operations: [{name: read}]}]
    - type: http
      namespace: basic
      baseUri: http://upstream.test
      authentication: {type: basic, username: "{{USER}}", password: "{{PASSWORD}}"}
      resources: [{path: /basic, operations: [{name: read}]}]
    - type: http
      namespace: query
      baseUri: http://upstream.test
      authentication: {type: apikey, key: key, value: "{{KEY}}", placement: query}
      resources: [{path: /query, operations: [{name: read}]}]
    - type: http
      namespace: body
      baseUri: http://upstream.test
      authentication: {type: apikey, key: key, value: "{{KEY}}", placement: body}
      resources: [{path: /body, operations: [{name: read, method: POST}]}]
    - type: http
      namespace: own
      baseUri: http://upstream.test
      authentication: {type: bearer, token: "{{KEY}}"}
      forwardHeaders: [Authorization]
      resources: [{path: /own, operations: [{name: read}]}]
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: read, call: api.read}
        - {name: write, call: api.write}
        - {name: secret-write, call: api.secret-write}
        - {name: bearer, call: bearer.read}
        - {name: basic, call: basic.read}
        - {name: query, call: query.read}
        - {name: body, call: body.read}
        - {name: own, call: own.read}
