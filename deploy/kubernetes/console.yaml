apiVersion: apps/v1
kind: Deployment
metadata:
  name: mendgate-console
spec:
  # All who act on the queues share one transactional id, so a second console adds nothing.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: mendgate-console}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mendgate-console}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Process 1 would ignore a SIGTERM that comes while it starts.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: console
          image: mendgate
          args: [console, --host, 0.0.0.0, --port, "8080"]
          env:
            - name: MENDGATE_CONFIG
              value: /var/run/mendgate/mendgate.toml
            - name: MENDGATE_KAFKA__SASL_USERNAME
              value: mendgate-operator
            - name: MENDGATE_KAFKA__SASL_PASSWORD
              valueFrom:
                secretKeyRef: {name: mendgate-operator, key: password}
            - name: MENDGATE_SIGNING_KEY
              valueFrom:
                secretKeyRef: {name: mendgate-signing-key, key: key}
          envFrom:
            # One key for each person, in capitals: ALICE=<her token>
            - prefix: MENDGATE_CONSOLE__TOKENS__
              secretRef: {name: mendgate-console-tokens}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /var/run/mendgate, readOnly: true}
            - {name: kafka-ca, mountPath: /var/run/kafka, readOnly: true}
            # The index, which is rebuilt from Kafka at each start.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: mendgate}
        - name: kafka-ca
          secret: {secretName: my-cluster-cluster-ca-cert}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: mendgate-console
spec:
  selector: {app.kubernetes.io/name: mendgate-console}
  ports:
    - {name: http, port: 8080, targetPort: http}
