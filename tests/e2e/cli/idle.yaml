naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Fields that have no effect.
      baseUri: https://api.pets.dev
      authentication: {type: bearer, token: "{{env.TOKEN}}", placement: query} # <- `placement` does nothing
      resources:
        - path: /pets
          operations:
            - name: find
              inputParameters: [{name: q, in: query}]
              paginate: {type: link, start: 0} # <- `start` does nothing
            - name: search
              method: POST
              inputParameters: [{name: page, in: body, value: 1}]
              paginate: {type: page} # <- `page` has a fixed `value`
            - name: add
              method: POST
              body: {type: json, data: {a: "{{a}}"}}
              inputParameters: [{name: a, in: body}, {name: b, in: body}] # <- `b` is never sent
  exposes:
    - type: mcp
      namespace: idle
      port: 9090
      tools:
        - {name: add, description: Adds, call: api.add, with: {a: env.TOKEN}} # <- not as the bind's value
        - name: find
          description: Finds
          call: api.find
          inputParameters: [{name: query, type: string, description: Words}] # <- `query` reaches no request
        - name: first
          description: Finds one
          steps: [{type: call, name: all, call: api.find}]
          mappings: [{targetName: titel, value: "$.all[0].title"}]
          outputParameters: [{name: title, type: string}] # <- nothing fills the output `title`
        - name: twice
          description: Finds twice
          steps:
            - {type: call, name: q, call: api.find}
            - {type: call, name: again, call: api.find} # <- the result of the step `q` is sent
      resources:
        - {name: found, description: Found, uri: "pets://found{?q}", call: api.find} # <- `{?q}` is not supported
binds:
  - {namespace: env, keys: {TOKEN: TOKEN}}
