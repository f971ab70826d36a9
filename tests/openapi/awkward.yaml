openapi: 3.1.0
info: {title: Awkward, version: "1", description: "Never eval(input), nor put it in a <SCRIPT> tag."}
servers: [{url: "https://awkward.test/api"}]
paths:
  /api/keys:
    get:
      operationId: inner
      summary: Takes what eval(x) gives, for retrieval(s).
      parameters: [{name: flag, in: query, schema: {type: string, enum: [true, false]}}]
  /keys:
    put:
      operationId: outer
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - properties: {id: {type: integer, readOnly: true}, name: {type: string}}
                - required: [id, name]
  /keys/{id}:
    get: {operationId: by-id}
  /keys/{name}:
    get: {operationId: by-name}
  /notes:
    post:
      operationId: note
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {properties: {body: {type: string}}}
    put:
      operationId: either
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              properties: {a: {type: string}}
              oneOf:
                - {properties: {b: {type: string}, kind: {const: b}}, required: [b]}
                - {properties: {c: {type: string}, kind: {const: c}}, required: [c]}
  /files:
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            encoding: {cover: {contentType: image/png}}
            schema:
              properties:
                files: {type: array, items: {type: string, format: binary}}
                cover: {type: string, format: binary}
