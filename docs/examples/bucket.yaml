naftiko: 1.0.0-alpha2
info: {label: Bucket, description: Text files in one S3 bucket.}
binds:
  - namespace: env
    keys: {AWS_ACCESS_KEY_ID: AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY: AWS_SECRET_ACCESS_KEY}
  - namespace: place
    secret: false
    keys: {BUCKET_URL: BUCKET_URL, AWS_REGION: AWS_REGION}
capability:
  consumes:
    - type: http
      namespace: s3
      description: A bucket, such as https://NAME.s3.eu-west-1.amazonaws.com.
      baseUri: "{{BUCKET_URL}}"
      authentication:
        type: awsSigV4
        accessKeyId: "{{AWS_ACCESS_KEY_ID}}"
        secretAccessKey: "{{AWS_SECRET_ACCESS_KEY}}"
        region: "{{AWS_REGION}}"
      resources:
        - name: bucket
          path: /
          operations:
            - name: list
              method: GET
              outputRawFormat: xml
              inputParameters:
                - {name: list-type, in: query, value: "2"}
                - {name: prefix, in: query, required: false}
        - name: objects
          path: /{key}
          operations:
            - {name: get, method: GET, outputRawFormat: text}
            - name: put
              method: PUT
              body: {type: text, data: "{{text}}"}
  exposes:
    - type: mcp
      namespace: bucket
      port: 9090
      tools:
        - {name: list-files, description: Lists the files whose names start with a prefix., call: s3.list}
        - {name: read-file, description: Gives the text of a file., call: s3.get}
        - {name: write-file, description: Makes or replaces a file., call: s3.put}
