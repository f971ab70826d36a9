ikanos: 1.0.0-beta11
info: {title: Library, description: What later versions write more briefly.}
capability:
  consumes:
    - type: http
      namespace: api
      description: Books.
      baseUri: http://upstream.test
      resources:
        books:
          path: /books
          queryParameters: [genre]
          operations:
            list_books:
              method: GET
              queryParameters: [max, filter]
              inputParameters:
                tags: {in: query, wireName: "tag[]"}
                ids: {in: query, explode: false}
            add-book:
              method: POST
              body:
                type: json
                data:
                  title: "{{title}}"
                  stock: {count: "{{count}}", shelves: ["{{shelf}}"]}
                  notes: {$keep: true, text: "{{note}}"}
                  gift: {$onlyIf: wrap, paper: red}
                  home: {$first: [{$onlyIf: shelf, shelf: "{{shelf}}"}, {desk: 1}]}
                  $$first: []
        book:
          path: /books/{{id}}
          operations:
            replace-book:
              method: PUT
              inputParameters:
                If-Match: {in: header, value: "{{etag}}"}
            add-cover:
              method: POST
              body:
                type: multipartForm
                data: [{name: cover, value: "{{image}}", filename: c.txt, encoding: base64}]
  aggregates:
    - {import: older, from: ./older.yaml}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      definitions:
        inputParameterSets:
          shelf:
            genre: {description: A genre.}
            max: {type: integer, default: 20, enum: ["5", "20"], description: How many.}
        schemas:
          author: {type: object, properties: {name: {type: string}}, required: [name]}
          book:
            type: object
            properties:
              name: {type: string}
              size: {type: object, properties: {pages: {type: integer}}}
              authors: {type: array, items: {schema: author}}
      tools:
        list_books:
          description: Calls the operation of its name.
          inputParameterSets: [shelf]
          outputParameters:
            - type: array
              mapping: $.data
              items:
                schema: book
                mappings: {name: $.title, size.pages: $.pages, authors: $.by, "authors[].name": $.full}
        find:
          description: Replaces an input of its set.
          inputParameterSets: [shelf]
          inputParameters:
            max: {type: integer, maximum: 9, description: At most nine.}
            tags: {type: array, items: {type: string}, description: Tags.}
            ids: {type: array, description: Numbers.}
            filter: {schema: author}
          call: api.list_books
        add-book:
          description: Adds a book.
          inputParameters:
            title: {description: Its title.}
            count: {type: integer, description: Copies.}
            shelf: {description: Its shelf.}
            note: {description: A note.}
            wrap: {type: boolean, description: Whether it is a gift.}
        replace-book:
          description: Replaces a book.
          inputParameters:
            id: {required: true, description: Which.}
            etag: {description: The version that was read.}
        add-cover: {description: Adds a cover.}
        greet: {ref: older.greet}
