ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: http
      namespace: api
      description: Lists in pages.
      baseUri: http://upstream.test
      pagination: {maxPages: 2, maxItems: 4}
      resources:
        rows:
          path: /rows
          pagination: {style: cursor, items: $.data, cursor: {from: $.next, param: after}}
          operations:
            by-cursor: {method: GET}
            add: {method: POST}
            by-header:
              pagination: {cursor: {from: {header: X-Next}, header: X-After}}
            by-link:
              pagination: {style: nextLink, nextLink: {from: $.next}}
            by-number:
              pagination: {style: page, page: {param: p, total: $.pages}, pageSize: {param: n, value: 2}}
            by-offset:
              pagination:
                style: offset
                items: $
                offset: {param: skip, total: {header: X-Total}}
                pageSize: {param: n, value: 2}
            our-offset:
              paginate: {type: offset, items: $.data, total: $.count}
            our-link:
              paginate: {type: link, items: $.data, next: $.next, maxPages: 2}
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools: {by-cursor: {}, add: {}, by-header: {}, by-link: {}, by-number: {}, by-offset: {}, our-offset: {}, our-link: {}}
