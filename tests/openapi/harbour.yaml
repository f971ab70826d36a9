# The awkward corners of OpenAPI 3.0, for the import tests.
openapi: 3.0.3
info: {title: Harbour, version: "1", description: "Berths and {{cargo}}."}
servers:
  - url: https://{region}.harbour.test/v1/
    variables: {region: {default: north}}
security: [{key: []}]
paths:
  /berths/{berth id}:
    parameters:
      - {name: berth id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getBerth
      summary: Fetches a berth.
      tags: [berths]
      parameters:
        - {name: berth id, in: query, schema: {type: integer}}
        - {name: X-Key, in: header, required: true, schema: {type: string}}
        - {name: each, in: query, schema: {type: array, items: {type: string}}}
        - {name: comma, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: pipe, in: query, style: pipeDelimited, schema: {type: array, items: {type: string}}}
        - {name: filter, in: query, style: deepObject, explode: true, schema: {type: object}}
        - {name: near, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: $top, in: query, schema: {type: integer, minimum: 0, exclusiveMinimum: true, maximum: 18446744073709551617}}
        - {name: tide, in: query, schema: {type: integer, default: low}}
        - {name: session, in: cookie, schema: {type: string}}
    patch:
      operationId: patchBerth
      tags: [berths]
      requestBody:
        content:
          application/merge-patch+json: {schema: {type: object}}
    trace: {operationId: traceBerth}
  /cargo:
    get:
      operationId: listCargo
      security: []
      parameters:
        - {name: order, in: query, schema: {type: string, enum: [asc, desc, "010", "1e999"], default: asc}}
      responses:
        200: {description: A table, content: {text/csv: {}}}
    post:
      operationId: loadCargo
      tags: [cargo]
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json: {schema: {$ref: "parts/crate.yaml#/Crate"}}
  /notes:
    post:
      operationId: leaveNote
      security: [{key: [], login: []}]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, required: [body], properties: {body: {type: string}, meta: {type: object}}}
            encoding: {meta: {style: deepObject}}
  /papers:
    post:
      operationId: filePaper
      requestBody:
        content:
          multipart/form-data:
            schema: {properties: {title: {type: string}, scan: {type: string, format: binary}}}
    put:
      operationId: replacePaper
      requestBody:
        content:
          image/png: {}
  /long/a:
    get: {operationId: listEveryVesselThatHasEverMooredInTheOuterHarbourDuringAStormByName}
  /long/b:
    get: {operationId: listEveryVesselThatHasEverMooredInTheOuterHarbourDuringAStormByNationality}
  /broken:
    get:
      parameters: [{$ref: "#/components/parameters/Gone"}]
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    login: {type: http, scheme: basic}
