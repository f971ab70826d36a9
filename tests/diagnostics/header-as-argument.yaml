naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: pets
      description: The pet register
      baseUri: https://api.pets.dev
      resources:
        - name: pets
          path: /pets
          operations:
            - name: list-pets
              method: GET
              inputParameters: [{name: X-Owner, in: header}]
  exposes:
    - type: mcp
      namespace: pet-tools
      port: 9090
      tools:
        - name: list-pets
          description: Lists pets
          call: pets.list-pets
          with:
            X-Owner: rest.header.X-User # <- here
