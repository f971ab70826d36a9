ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: sql
      namespace: db
      description: The catalogue
      connection: {url: "jdbc:postgresql://localhost/books"}
      procedures:
        find:
          statement: select id from books where title = {{words}}
          inputParameters: {words: {type: string}}
    - type: graphql
      namespace: books
      description: The lending desk
      endpoint: https://api.library.test/graphql
      operations:
        get: {document: "query ($id: ID!) { book(id: $id) { title } }"}
  exposes:
    - type: mcp
      port: 9090
      tools:
        find:
          call: db.find
