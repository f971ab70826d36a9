naftiko: "1.0.0-alpha2"
info: { label: Library, description: Tools that ask and tools that take long. }
capability:
  consumes:
    - type: http
      namespace: library
      description: A library on loopback.
      baseUri: UPSTREAM
      resources:
        - name: book
          path: /books/{id}
          operations:
            - { name: get-book, method: GET }
            - { name: remove-book, method: DELETE }
        - name: hold
          path: /holds/{id}
          operations:
            - { name: hold-book, method: POST }
        - name: job
          path: /job
          operations:
            - { name: get-job, method: GET }
  aggregates:
    - namespace: desk
      label: Desk
      functions:
        - name: withdraw
          description: Holds a book, asks, and removes it.
          inputParameters: &id
            - { name: id, type: string, description: The book. }
          steps: &withdraw
            - { type: call, name: book, call: library.get-book }
            - { type: call, name: hold, call: library.hold-book }
            - type: elicit
              name: confirm
              message: "Withdraw {{book.title}}?"
              fields:
                reason: { enum: [worn, lost] }
                copies: { type: integer, default: 1, minimum: 1 }
            - { type: call, name: gone, call: library.remove-book }
          mappings: &result
            - { targetName: title, value: $.book.title }
            - { targetName: hold, value: $.hold.number }
            - { targetName: answer, value: $.confirm }
        - name: withdraw-later
          description: The same, as a task.
          semantics: { interaction: { mode: task } }
          inputParameters: *id
          steps: *withdraw
          mappings: *result
        - name: refuse
          description: Asks, and fails all the same.
          steps:
            - { type: elicit, name: sure }
            - { type: fail, name: closed, message: Closed. }
        - name: stocktake
          description: Holds each book, waits for a job, and removes the last.
          semantics: { interaction: { mode: task, expectedDurationMs: 60000 } }
          steps:
            - type: forEach
              name: holds
              items: "['a', 'b', 'c']"
              do: { type: call, call: library.hold-book, with: { id: "{{item}}" } }
            - { type: repeat, name: job, do: { type: call, call: library.get-job }, until: job.done, every: 50ms, timeout: 5m }
            - { type: call, name: gone, call: library.remove-book, with: { id: c } }
          mappings:
            - { targetName: holds, value: $.holds }
  exposes:
    - type: mcp
      namespace: books
      description: Tools.
      port: 9090
      tools:
        - { ref: desk.withdraw }
        - { ref: desk.withdraw-later }
        - { ref: desk.stocktake }
        - name: withdraw-each
          description: Asks about each book, and would pass over a failure.
          steps:
            - type: forEach
              name: each
              items: "['a', 'b']"
              do: { type: call, call: desk.withdraw, with: { id: "{{item}}" }, successCriteria: ["true"] }
        - name: hold-and-ask
          description: Its result is a reply from before its question, since the last step gives none.
          inputParameters: *id
          steps:
            - { type: call, name: hold, call: library.hold-book }
            - { type: call, name: ask, call: desk.refuse, successCriteria: ["true"] }
    - type: rest
      namespace: books-rest
      port: 8080
      resources:
        - path: /books/{id}
          description: A book.
          operations:
            - { method: DELETE, ref: desk.withdraw }
