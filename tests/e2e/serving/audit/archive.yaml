naftiko: "1.0.0-alpha2"
info: { label: Archive, description: Records that are read and filed and shredded. }
binds:
  - { namespace: env, keys: { ARCHIVE_KEY: ARCHIVE_KEY, ADA: ADA, BO: BO } }
capability:
  consumes:
    - type: http
      namespace: archive
      description: An archive on loopback.
      baseUri: UPSTREAM
      authentication: { type: bearer, token: "{{ARCHIVE_KEY}}" }
      retry: false
      resources:
        - name: record
          path: /records/{id}
          operations:
            - { name: get, method: GET }
            - { name: shred, method: DELETE }
            - { name: replace, method: PUT }
        - name: records
          path: /records
          operations:
            - { name: file, method: POST }
  aggregates:
    - namespace: desk
      label: Desk
      functions:
        - name: clear-out
          description: Shreds a record, as a task.
          semantics: { interaction: { mode: task } }
          inputParameters: &id
            - { name: id, type: string, description: The record. }
          call: archive.shred
  exposes:
    - type: mcp
      namespace: records
      port: 9090
      authentication: &callers
        type: bearer
        callers: [{ name: ada, token: "{{ADA}}" }, { name: bo, token: "{{BO}}" }]
      tools:
        - { name: read, description: Reads a record., call: archive.get }
        - name: file
          description: Files a record.
          hints: { destructive: false }
          inputParameters:
            - { name: title, type: string, description: Its title. }
            - { name: pin, type: string, schema: { format: password }, required: false, description: Opens it. }
            - { name: details, type: object, required: false, description: Anything more. }
          call: archive.file
        - { name: replace, description: Replaces a record., call: archive.replace }
        - name: refile
          description: Reads a record, files it and replaces it.
          inputParameters: *id
          steps:
            - { type: call, name: old, call: archive.get, with: { id: "7" } }
            - { type: call, name: new, call: archive.file, successCriteria: ["outcome.new in ['success', 'failure']"] }
            - { type: call, name: done, call: archive.replace }
        - name: shred
          description: Shreds a record.
          confirm: "Shred record {{id}}?"
          inputParameters:
            - { name: id, type: string, description: The record. }
            - { name: note, type: string, required: false, description: Why. }
            - { name: copies, type: integer, default: 1, description: How many. }
          call: archive.shred
        - { ref: desk.clear-out, confirm: true }
    - type: rest
      namespace: api
      port: 8080
      authentication: *callers
      resources:
        - path: /records/{id}
          operations:
            - { name: get-record, method: GET, call: archive.get }
            - { name: put-record, method: PUT, call: archive.replace }
            - { name: delete-record, method: DELETE, call: archive.shred }
        - path: /unasked/{id}
          operations:
            - { name: delete-unasked, method: DELETE, call: archive.shred, confirm: false }
        - name: raw
          path: /raw/{path}
          forward: { targetNamespace: archive, confirm: false }
