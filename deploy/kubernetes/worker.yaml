# A StatefulSet, for its pod names alone: each becomes a transactional id, so a pod that restarts
# fences its predecessor at once and readers do not wait for a dead transaction to time out.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mendgate
spec:
  # No replicas here: KEDA sets them.
  serviceName: mendgate
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: mendgate}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mendgate}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Process 1 would ignore a SIGTERM that comes while it starts.
      shareProcessNamespace: true
      # A stop takes up to 25 s.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: mendgate}
      containers:
        - name: worker
          image: mendgate
          args: [run]
          env:
            - name: MENDGATE_CONFIG
              value: /var/run/mendgate/mendgate.toml
            - name: MENDGATE_INSTANCE
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: MENDGATE_KAFKA__SASL_USERNAME
              value: mendgate-worker
            - name: MENDGATE_KAFKA__SASL_PASSWORD
              valueFrom:
                secretKeyRef: {name: mendgate-worker, key: password}
            - name: MENDGATE_SIGNING_KEY
              valueFrom:
                secretKeyRef: {name: mendgate-signing-key, key: key}
          envFrom:
            # MENDGATE_MODEL_URL, MENDGATE_MODEL and MENDGATE_MODEL_API_KEY
            - secretRef: {name: mendgate-model, optional: true}
          ports:
            - {name: metrics, containerPort: 9464}
          # The port opens once Kafka has answered.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # Fails only when a poll loop hangs. A restart would not help with an outage or a pause.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /var/run/mendgate, readOnly: true}
            - {name: kafka-ca, mountPath: /var/run/kafka, readOnly: true}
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
  name: mendgate
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: mendgate}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mendgate
spec:
  maxUnavailable: 1
  # A paused worker is not ready, and an outage of the model must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: mendgate}
