naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: pets
      description: The pet shop
      baseUri: https://pets.test
      resources:
        - {name: pets, path: /pets, operations: [{name: list-pets, method: GET}]}
  exposes:
    - type: rest
      namespace: api
      port: 8080
      authentication:
        type: bearer
        callers: [{name: ci, token: "{{env.CI_TOKEN}}", scopes: [read]}]
      resources:
        - path: /pets
          description: The pets
          operations:
            - {method: GET, call: pets.list-pets, authorization: {scopes: [read]}}
        - path: /{path}
          description: All the rest
          forward: {targetNamespace: pets} # <- here
