ikanos: "1.0.0-beta11"
capability:
  binds:
    - namespace: env
      keys: {LIBRARY_TOKEN: LIBRARY_TOKEN}
  consumes:
    - type: graphql
      namespace: library
      description: A lending library.
      endpoint: https://api.library.test/graphql
      schema: library.graphql
      authentication: {type: bearer, token: "{{LIBRARY_TOKEN}}"}
      operations:
        list-books:
          description: Lists books.
          document: |
            query ($genre: Genre, $first: Int) {
              books(genre: $genre, first: $first) { id title }
            }
        get-book:
          description: One book, and who has it.
          partialData: allow
          document: |
            query ($id: ID!) {
              book(id: $id) { title genre borrower }
            }
        save-book:
          description: Adds a book, or changes the one with that id.
          select: {when: id, then: change, else: add}
          documents:
            add: |
              mutation ($input: BookInput!) {
                book: addBook(input: $input) { id title genre }
              }
            change: |
              mutation ($id: ID!, $input: BookInput!) {
                book: changeBook(id: $id, input: $input) { id title genre }
              }
          inputParameters:
            id: {description: The book to change.}
            title: {wireName: input.title}
            genre: {wireName: input.genre}
  exposes:
    - type: mcp
      namespace: librarian
      port: 9090
      tools:
        list-books: {description: Lists books., call: library.list-books, hints: {readOnly: true}}
        get-book: {description: Gives one book., call: library.get-book, hints: {readOnly: true}}
        save-book: {description: Adds or changes a book., call: library.save-book}
