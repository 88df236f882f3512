# Two replicas on PostgreSQL. Apply rbac.yaml first, and make the Secret that docs/deployment.md describes.
apiVersion: v1
kind: ConfigMap
metadata: { name: curfew, namespace: curfew }
data:
  config.yaml: |
    url: https://curfew.example.com
    backends:
      cluster:
        driver: kubernetes
        namespaces: [agents]
        url: http://curfew.curfew.svc:4747
---
apiVersion: v1
kind: Service
metadata: { name: curfew, namespace: curfew }
spec:
  selector: { app.kubernetes.io/name: curfew }
  ports:
    - { name: http, port: 4747 }
---
# A StatefulSet, because a replica's home holds its checkpoints and rescue bundles.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: curfew, namespace: curfew }
spec:
  serviceName: curfew
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: curfew }
  template:
    metadata:
      labels: { app.kubernetes.io/name: curfew }
    spec:
      serviceAccountName: curfew
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      # The home must be private to its user, and a mounted file would make it root's.
      initContainers:
        - name: config
          image: curfew:0.2.0
          command: [sh, -c, "install -d -m 700 /data/home && cp /config/config.yaml /data/home/"]
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: config, mountPath: /config }
      containers:
        - name: curfew
          image: curfew:0.2.0
          env:
            - name: CURFEW_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: curfew, key: database-url }
          ports:
            - { name: http, containerPort: 4747 }
          readinessProbe:
            httpGet: { path: /api/health, port: http }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext: *confined
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: curfew } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 5Gi }
