//! The command line: how files are found and loaded, and the commands `validate`, `list`, `call` and `serve`.

mod call;
mod loading;
mod reload;
mod serve;
mod validate;

use serde_json::json;

use crate::support::{Folder, Upstream};

const PETS: &str = r#"naftiko: 1.0.0-alpha2
binds:
  - namespace: env
    keys: {PETS_TOKEN: PETS_TOKEN}
capability:
  consumes:
    - type: http
      namespace: pets
      description: The pet register
      baseUri: UPSTREAM
      authentication: {type: bearer, token: "{{env.PETS_TOKEN}}"}
      resources:
        - name: pet
          path: /pets/{id}
          operations:
            - name: get-pet
              method: GET
              inputParameters:
                - {name: id, in: path, type: integer}
                - {name: note, in: query, type: string}
            - name: delete-pet
              method: DELETE
  exposes:
    - type: mcp
      namespace: pet-tools
      port: 9090
      tools:
        - {name: get-pet, description: Finds a pet, call: pets.get-pet}
        - {name: delete-pet, description: Removes a pet, call: pets.delete-pet}
    - type: rest
      namespace: pet-api
      port: 8080
      resources:
        - path: /pets/{id}
          description: One pet
          operations:
            - {name: read-pet, method: GET, call: pets.get-pet}
"#;

const GREETER: &str = include_str!("../../diagnostics/parts/greeter.yaml");
const TOKEN: &str = "sesame-4711";

/// A folder that holds `pets.yaml` and no secret, and the upstream that the file names.
fn pets_without_token() -> (Folder, Upstream) {
    let upstream = Upstream::json(json!({"name": "Rex"}));
    (Folder::with(&[("pets.yaml", &PETS.replace("UPSTREAM", &upstream.url))]), upstream)
}

fn pets() -> (Folder, Upstream) {
    let (folder, upstream) = pets_without_token();
    (folder.env("PETS_TOKEN", TOKEN), upstream)
}
