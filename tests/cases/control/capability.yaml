naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      description: A library.
      baseUri: http://upstream.test
      resources:
        - path: /members/{id}
          operations: [{name: member}]
        - path: /guests/{id}
          operations: [{name: guest}]
        - path: /loans/{loan}
          operations: [{name: loan}, {name: close, method: DELETE}]
        - path: /jobs
          operations: [{name: job}]
        - path: /warnings
          operations: [{name: warn, method: POST, inputParameters: [{name: to, in: query, required: true}]}]
  aggregates:
    - namespace: desk
      label: Desk
      functions:
        - name: person
          description: A member, or else a guest.
          inputParameters: [{name: id, type: string}]
          steps:
            - {name: member, call: api.member, successCriteria: ["outcome.member in ['success', 'not-found']"]}
            - {name: guest, call: api.guest, onlyIf: "outcome.member == 'not-found'"}
        - name: called
          description: What a person is called.
          call: desk.person
          outputParameters: [{type: object, properties: {called: {type: string, mapping: $.name}}}]
        - name: names-in-scope
          description: What a script sees.
          inputParameters: [{name: id, type: string}]
          steps: [{name: names, type: script, source: result = Object.keys(context)}]
  exposes:
    - type: mcp
      namespace: cases
      port: 9090
      tools:
        - {name: person, ref: desk.person}
        - {name: called, ref: desk.called}
        - name: people
          inputParameters: [{name: ids, type: array}]
          steps: [{name: all, type: forEach, items: ids, as: id, do: {call: desk.called}}]
        - name: called-scope
          inputParameters: [{name: id, type: string}, {name: other, type: string}]
          steps: [{name: seen, call: desk.names-in-scope, onlyIf: other}]
        - name: overdue
          inputParameters: [{name: id, type: string}, {name: most, type: integer, required: false}]
          steps:
            find-member:
              type: call
              what: api.member
              successCriteria: ["outcome.find_member in ['success', 'not-found']"]
            unknown: {type: end, onlyIf: "outcome.find_member == 'not-found'"}
            loans: {type: forEach, items: find_member.loans, as: loan, limit: most, do: {type: call, what: api.loan}}
            notice:
              type: choice
              if: loans.exists(l, l.late)
              then: {type: call, what: api.warn, with: {to: "{{find-member.name}}"}}
          mappings:
            - {targetName: loans, value: $.loans}
            - {targetName: warned, value: $.notice.sent}
        - name: close-all
          inputParameters: [{name: ids, type: array}]
          steps:
            - {name: closed, type: forEach, items: ids, as: loan, do: {call: api.close, onlyIf: loan != 0}}
        - name: both
          inputParameters: [{name: id, type: string}]
          steps:
            - name: found
              type: parallel
              tracks:
                - {name: member, call: api.member}
                - {name: guest, call: api.guest, successCriteria: ["outcome.guest != 'failure'"]}
            - {name: loan, call: api.loan, with: {loan: $.member.loan}, onlyIf: "outcome.guest == 'throttled'"}
        - name: table
          inputParameters: [{name: rows, type: array}]
          steps:
            - name: cells
              type: forEach
              items: rows.filter(row, size(row) > 0).sortBy(row, size(row))
              do:
                type: sequence
                steps:
                  - {name: width, type: script, source: result = context.item.length}
                  - name: scaled
                    type: forEach
                    items: item
                    do: {type: script, source: result = context.item * context.width}
                  - {name: never, type: fail, message: Too wide., onlyIf: width > 3}
        - name: late-loans
          steps:
            - {name: member, call: api.member}
            - {name: late, type: forEach, items: "member.loans.filter(l, l.late)", do: {call: api.loan, with: {loan: $.item.id}}}
        - name: either
          inputParameters: [{name: id, type: string}, {name: is-guest, type: boolean, required: false}]
          steps:
            - {name: person, type: choice, if: is-guest, then: {call: api.guest}, else: {call: api.member}}
        - name: maybe-warn
          inputParameters: [{name: to, type: string, required: false}]
          steps: [{name: warned, call: api.warn, onlyIf: to}]
        - name: active
          steps: [{name: member, call: api.member, successCriteria: [member.active, member.card.years >= 2.5]}]
        - name: refuse
          inputParameters: [{name: id, type: string}]
          steps:
            - {name: member, call: api.member}
            - {name: barred, type: fail, onlyIf: member.fines > 10, status: 409, message: "{{member.name}} owes {{member.fines}}."}
        - name: wait
          steps:
            - {name: job, type: repeat, do: {call: api.job}, until: "job.state == 'done'", every: 1ms}
