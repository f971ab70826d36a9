naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: sql
      namespace: db
      description: The loans of a library.
      connection: {url: "{{env.URL}}"}
      procedures:
        lend:
          description: Lends a book to the caller.
          statement: insert into loans values ({{book}}, {{auth.claims.sub}}, {{branch}})
          readOnly: false
          inputParameters: {book: {type: integer}, branch: {value: "{{env.BRANCH}}"}}
        holder:
          description: Who has a book.
          statement: select member, branch from loans where book = {{book}}
          inputParameters: {book: {type: integer}}
          outputParameters: {member: {type: string, value: "$.rows[0].member"}}
        loans:
          description: The first loan.
          statement: select book from loans order by book
          maxRows: 1
  exposes:
    - type: mcp
      namespace: desk
      port: 9090
      tools:
        - name: borrow
          description: Borrows a book, or says who has it.
          steps:
            - {type: call, name: lent, call: db.lend, successCriteria: ["outcome.lent in ['success', 'failure']"]}
            - {type: call, name: held, call: db.holder}
          mappings: [{targetName: holder, value: $.held.member}, {targetName: lent, value: $.lent.rowCount}]
        - name: list-loans
          description: Lists the loans.
          steps: [{type: call, name: all, call: db.loans}]
          mappings: [{targetName: books, value: "$.all.rows[*].book"}]
