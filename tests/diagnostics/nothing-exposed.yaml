naftiko: 1.0.0-alpha2
capability:
  consumes: # <- here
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
