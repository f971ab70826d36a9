ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: sql
      namespace: stock
      description: The stock of a library
      connection:
        url: jdbc:oracle:thin:@localhost:1521/stock # <- here
      procedures:
        copies:
          description: Counts the copies of a book
          statement: select count(*) from copies where isbn = {{isbn}}
          inputParameters:
            isbn: {type: string}
  exposes:
    - type: mcp
      namespace: library
      port: 9090
      tools:
        copies:
          description: Counts the copies of a book
          call: stock.copies
