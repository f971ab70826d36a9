naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: Lists in pages.
      baseUri: http://upstream.test
      resources:
        - path: /rows
          operations:
            - name: by-cursor
              paginate: {type: cursor, items: $.data, cursor: $.next, parameter: after, maxPages: 2}
            - name: by-header
              paginate: {type: cursor, cursorHeader: X-Next, parameter: after}
            - name: by-number
              paginate: {type: page, parameter: page}
            - name: by-link
              paginate: {type: link}
            - name: by-body
              method: POST
              inputParameters: [{name: after, in: body}, {name: q, in: body}]
              paginate: {type: cursor, items: $.data, cursor: "$.data[*].id", parameter: after}
            - name: by-template
              method: POST
              body: {type: json, data: {paging: {page: "{{page}}"}}}
              paginate: {type: page}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: by-cursor, call: api.by-cursor}
        - {name: by-header, call: api.by-header}
        - {name: by-number, call: api.by-number}
        - {name: by-link, call: api.by-link}
        - {name: by-body, call: api.by-body}
        - {name: by-template, call: api.by-template}
