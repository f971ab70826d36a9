apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - naftiko-rs.yaml
# A change to a file changes this map's name, which rolls the pods.
configMapGenerator:
  - name: naftiko-rs-capabilities
    files:
      - capabilities/orders.yaml
images:
  - name: naftiko-rs
    newName: registry.example/naftiko-rs
    newTag: 0.1.0
