- name: a lookup that hits fills the query
  tool: purge
  upstream:
    - {request: GET /people, reply: '[{"id": 1, "name": "Ada"}]'}
    - {request: DELETE /tickets?owner=1}
- name: a lookup that misses sends no empty filter
  tool: purge
  upstream: [&nobody {request: GET /people, reply: "[]"}]
  error: ["`owner` is required by `desk.purge`"]
- name: text around a missing value counts as no value
  tool: purge-by-text
  upstream: [*nobody]
  error: ["`owner` is required by `desk.purge`"]
- name: single braces need their value too
  tool: purge-notes
  upstream: [*nobody]
  error: ["`owner` is required by `desk.purge-notes`"]
- name: a filter other than default does not stand in for a value
  tool: purge-drafts
  upstream: [*nobody]
  error: ["`owner` is required by `desk.purge-drafts`"]
- name: a segment with a filter takes no text with a gap
  tool: remove
  upstream: [*nobody]
  error: ["`login` is required by `desk.remove`"]
- name: a default filter allows an empty value
  tool: log
  upstream: [*nobody, {request: "GET /log?after="}]
