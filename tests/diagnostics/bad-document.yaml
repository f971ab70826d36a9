ikanos: "1.0.0-beta11"
capability:
  consumes:
    - type: graphql
      namespace: books
      description: A library
      endpoint: https://books.test/graphql
      operations:
        find:
          description: Finds a book
          document: |
            query {
              book(id: $id) { title } # <- here
            }
  exposes:
    - type: mcp
      namespace: library
      port: 9090
      tools:
        find: {description: Finds a book, call: books.find}
