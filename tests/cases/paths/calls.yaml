- name: Jayway's operators select what they do on the Java engine
  tool: filters
  upstream:
    - &fleet
      request: GET /fleet
      reply: |
        {"wanted": ["SE"], "ships": [
          {"id": 1, "name": "Nord (1)", "flag": "NO", "ship-type": "tug", "tags": ["red", "old"], "tons": 10},
          {"id": 2, "name": "O'Hara in [port]", "flag": "SE", "ship-type": "ferry", "tags": ["red"], "tons": 2.5},
          {"id": 3, "name": "", "tags": [], "tons": null}]}
  result: "{\"hyphen\":[1],\"pattern\":[1],\"whole-pattern\":[],\"quote-in-pattern\":[2],\"pattern-in-list\":[1],\
    \"in\":[1,2],\"in-nothing\":[],\"nin\":[2,3],\"in-path\":[1],\"anyof\":[1],\
    \"noneof\":[2,3],\"subsetof\":[2,3],\"contains-text\":[1],\"contains-quote\":[2],\"contains-item\":[2],\
    \"size\":[1],\"empty\":[3],\"filled\":[1,2],\"length\":[1,2],\"operator-in-text\":[2],\
    \"standard\":[2]}"
- name: a function may end a path
  tool: functions
  upstream: [*fleet]
  result: "{\"count\":3,\"keys\":[\"wanted\",\"ships\"],\"first\":\"red\",\"last\":3,\"min\":2.5,\
    \"max\":10,\"sum\":12.5,\"whole-sum\":6,\"avg\":6.25,\"sum-of-none\":0,\
    \"max-of-none\":null}"
