naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Bodies of every type.
      baseUri: http://upstream.test
      resources:
        - path: /in
          operations:
            - name: template
              method: POST
              body: '{"cols": {{cols}}, "n": "{{n}}"}'
            - name: tree
              method: POST
              body: {type: json, data: {kept: "{{o}}", text: "is {{o}}"}}
            - name: whole
              method: POST
              inputParameters: [{name: body, in: body, type: object}]
            - name: form
              method: POST
              bodyEncoding: form
              inputParameters: [{name: body, in: body, type: object}]
            - name: typed-form
              method: POST
              body: {type: formUrlEncoded, data: {a: "{{a}}"}}
            - name: text
              method: POST
              body: {type: text, data: "{{a}}"}
            - name: xml
              method: POST
              body: {type: xml, data: "<a>{{a}}</a>"}
            - name: sparql
              method: POST
              body: {type: sparql, data: 'ASK { ?s ?p "{{a}}" }'}
            - name: parts
              method: POST
              body:
                type: multipartForm
                data:
                  - {name: title, value: "{{a}}"}
                  - {name: sheet, value: "1,2", filename: "{{a}}.csv", contentType: text/csv}
            - name: upload
              method: POST
              inputParameters:
                - {name: note, in: formData, type: string}
                - {name: photo, in: formData, type: file}
            - name: bytes
              method: PUT
              bodyEncoding: binary
              inputParameters: [{name: body, in: body, type: string}]
            - name: bare
              method: POST
            - name: optional
              inputParameters: [{name: body, in: body, type: object}]
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: tree, call: api.tree}
        - {name: whole, call: api.whole}
        - {name: form, call: api.form}
        - {name: typed-form, call: api.typed-form}
        - {name: text, call: api.text}
        - {name: xml, call: api.xml}
        - {name: sparql, call: api.sparql}
        - {name: parts, call: api.parts}
        - {name: upload, call: api.upload}
        - {name: bytes, call: api.bytes}
        - {name: bare, call: api.bare}
        - {name: optional, call: api.optional}
        - {name: nested, call: api.whole, with: {body: {who: ["{{name}}"], says: "hi {{name}}"}}}
        - name: template
          call: api.template
          inputParameters:
            - {name: cols, type: array, required: false}
            - {name: n, type: string}
