# idalloc serve beside an application, which draws IDs on 127.0.0.1. This was not run on a cluster.
# It needs Kubernetes 1.29 or later, an image built from the Dockerfile, and a secret:
#
#   kubectl create secret generic idalloc --from-literal=dsn='app:secret@tcp(db:3306)/shop' --from-literal=token="$(openssl rand -hex 32)"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 3
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      securityContext: { fsGroup: 65532 }
      # With restartPolicy Always this is a sidecar: it starts before the application, and stops after it.
      initContainers:
        - name: idalloc
          image: idalloc
          restartPolicy: Always
          # The kubelet probes the pod's address, so HTTP cannot stay on loopback, and needs the token.
          args: [serve, --listen, ":8080", --redis, "127.0.0.1:6379", --state-dir, /var/lib/idalloc]
          env:
            - name: IDALLOC_DSN
              valueFrom: { secretKeyRef: { name: idalloc, key: dsn } }
            - &token
              name: IDALLOC_TOKEN
              valueFrom: { secretKeyRef: { name: idalloc, key: token } }
          # In an outage the application waits for this, for up to a day. A liveness probe would only lose the buffers.
          startupProbe:
            httpGet: { path: /healthz, port: 8080 }
            periodSeconds: 2
            failureThreshold: 43200
          readinessProbe:
            httpGet: { path: /healthz, port: 8080 }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - { name: idalloc-state, mountPath: /var/lib/idalloc }
      containers:
        - name: shop
          image: shop
          env:
            - { name: IDS_URL, value: "redis://127.0.0.1:6379" }
            - *token
      volumes:
        # The saved lease lets a restarted sidecar serve fallback IDs in an outage.
        - { name: idalloc-state, emptyDir: {} }
