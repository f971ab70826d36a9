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
            - name: delete-pets
              method: DELETE
  exposes:
    - type: mcp
      namespace: pet-tools
      port: 9090
      tools:
        - name: delete-pets
          description: Deletes pets
          call: pets.delete-pets
          hints: {readOnly: true} # <- here
