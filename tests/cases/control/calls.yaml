- name: a skipped last step leaves the answer to the one before
  tool: person
  arguments: '{"id": "7"}'
  upstream: [&ada {request: GET /members/7, reply: '{"name": "Ada", "loans": [1, 2], "loan": 1, "fines": 12}'}]
  result: '{"name":"Ada","loans":[1,2],"loan":1,"fines":12}'
- name: an accepted outcome lets a later step fall back
  tool: person
  arguments: '{"id": "7"}'
  upstream:
    - &no-member {request: GET /members/7, status: 410}
    - &bo {request: GET /guests/7, reply: '{"name": "Bo"}'}
  result: '{"name":"Bo"}'
- name: an outcome that no criterion accepts keeps the upstream's error
  tool: person
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, status: 403, reply: '{"why": "closed"}'}]
  error: [closed]
  status: 403
- name: a function calls a function, and shapes its result
  tool: called
  arguments: '{"id": "7"}'
  upstream: [*no-member, *bo]
  result: '{"called":"Bo"}'
- name: an item fills a function's input of its name, and each call has its own outcomes
  tool: people
  arguments: '{"ids": ["7", "8"]}'
  upstream: [*no-member, *bo, {request: GET /members/8, reply: '{"name": "Cy"}'}]
  result: '[{"called":"Bo"},{"called":"Cy"}]'
- name: a function that a step calls sees only its inputs
  tool: called-scope
  arguments: '{"id": "7", "other": ""}'
  result: '["id"]'
- name: a choice reads the results of a loop
  tool: overdue
  arguments: '{"id": "7"}'
  upstream:
    - *ada
    - &in-time {request: GET /loans/1, reply: '{"late": false}'}
    - {request: GET /loans/2, reply: '{"late": true}'}
    - {request: 'POST /warnings?to=Ada', reply: '{"sent": true}'}
  result: '{"loans":[{"late":false},{"late":true}],"warned":true}'
- name: a limit that cuts leaves a notice
  tool: overdue
  arguments: '{"id": "7", "most": 1}'
  upstream: [*ada, *in-time]
  result: '{"loans":[{"late":false}]}'
  notice: 'step `loans`: its `limit` took only the first 1 of 2 items'
- name: a limit of 0 is refused
  tool: overdue
  arguments: '{"id": "7", "most": 0}'
  upstream: [*ada]
  error: [is a whole number from 1]
- name: end stops with what there is
  tool: overdue
  arguments: '{"id": "7"}'
  upstream: [*no-member]
  result: '{}'
- name: absent items are none
  tool: overdue
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7}]
  result: '{"loans":[]}'
- name: items that are no list fail
  tool: overdue
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, reply: '{"loans": "many"}'}]
  error: ['`find_member.loans` is no list']
  status: 502
- name: an item with no result is null, and stays within its place in a path
  tool: close-all
  arguments: '{"ids": ["a/b?c", 0, 3]}'
  upstream: [{request: DELETE /loans/a%2Fb%3Fc}, {request: DELETE /loans/3, status: 204, reply: ''}]
  result: '[{},null,null]'
- name: the first failing item stops a loop
  tool: close-all
  arguments: '{"ids": [1, 2, 3]}'
  upstream: [{request: DELETE /loans/1}, {request: DELETE /loans/2, status: 409, reply: '{"why": "lost"}'}]
  error: [lost]
  status: 409
- name: a final parallel gives each track's result
  tool: both
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7}, *bo]
  result: '{"member":{},"guest":{"name":"Bo"}}'
- name: a later step reads tracks and their outcomes by name
  tool: both
  arguments: '{"id": "7"}'
  upstream: [*ada, {request: GET /guests/7, status: 429, reply_headers: {retry-after: "3600"}}, *in-time]
  result: '{"late":false}'
- name: of tracks that fail the first in the file is reported
  tool: both
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, status: 403, reply: '"first"'}, {request: GET /guests/7, status: 400}]
  error: [first]
  status: 403
- name: an inner item hides an outer one, and a sequence gives its last result
  tool: table
  arguments: '{"rows": [[1, 2, 3], [], [5]]}'
  result: '[[5],[3,6,9]]'
- name: a filter over a missing list gives no items
  tool: late-loans
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7}]
  result: '[]'
- name: one element that lacks a field does not empty the list in silence
  tool: late-loans
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, reply: '{"loans": [{"id": 1, "late": true}, {"id": 2}]}'}]
  error: [an element lacks a field]
  status: 502
- name: a final choice gives its path's reply
  tool: either
  arguments: '{"id": "7", "is-guest": true}'
  upstream: [*bo]
  result: '{"name":"Bo"}'
- name: an absent name is false
  tool: either
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7}]
  result: '{}'
- name: a skipped step needs none of its parameters
  tool: maybe-warn
  arguments: '{}'
  result: 'null'
- name: any one criterion is enough, and whole numbers compare with others
  tool: active
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, reply: '{"card": {"years": 3}}'}]
  result: '{"card":{"years":3}}'
- name: a success that meets no criterion fails, and a field of null is missing
  tool: active
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, reply: '{"active": false, "card": null}'}]
  error: [does not meet its `successCriteria`]
  status: 502
- name: fail gives its message and status
  tool: refuse
  arguments: '{"id": "7"}'
  upstream: [*ada]
  error: [Ada owes 12.]
  status: 409
- name: a condition that cannot be evaluated fails the call
  tool: refuse
  arguments: '{"id": "7"}'
  upstream: [{request: GET /members/7, reply: '{"fines": "many"}'}]
  error: ['`member.fines > 10` cannot be evaluated']
  status: 502
- name: repeat gives the result that met its condition
  tool: wait
  arguments: '{}'
  upstream:
    - {request: GET /jobs}
    - {request: GET /jobs, reply: '{"state": "running"}'}
    - {request: GET /jobs, reply: '{"state": "done"}'}
  result: '{"state":"done"}'
