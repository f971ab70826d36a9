apiVersion: apps/v1
kind: Deployment
metadata:
  name: naftiko-rs
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: naftiko-rs
  template:
    metadata:
      labels:
        app.kubernetes.io/name: naftiko-rs
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9199"
    spec:
      automountServiceAccountToken: false
      # Kubernetes would otherwise set NAFTIKO_RS_* variables from the Service's name.
      enableServiceLinks: false
      # The pause before the stop, the 25 s for calls in flight, and a margin.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: naftiko-rs
          image: naftiko-rs
          args:
            - serve
            - /capabilities
            - --host=0.0.0.0
            - --stateless
            - --control-port=9199
            - --log-format=json
            # Half of `limits.memory`. The rest is for the program, its connections and small calls.
            - --max-memory=256MiB
            - --max-connections=2000
          envFrom:
            - secretRef:
                name: naftiko-rs
          ports:
            - name: mcp
              containerPort: 9090
            - name: control
              containerPort: 9199
          livenessProbe:
            httpGet:
              path: /health/live
              port: control
          readinessProbe:
            httpGet:
              path: /health/ready
              port: control
            periodSeconds: 2
          lifecycle:
            # Load balancers take a moment to learn that a pod is going.
            preStop:
              sleep:
                seconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: capabilities
              mountPath: /capabilities
              readOnly: true
      volumes:
        - name: capabilities
          configMap:
            name: naftiko-rs-capabilities
---
apiVersion: v1
kind: Service
metadata:
  name: naftiko-rs
spec:
  selector:
    app.kubernetes.io/name: naftiko-rs
  # The control port is for probes and scrapers, which reach pods directly.
  ports:
    - name: mcp
      port: 9090
      targetPort: mcp
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: naftiko-rs
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: naftiko-rs
