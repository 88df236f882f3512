# Optional. It makes `kubectl drain`, and whatever else uses the eviction API, wait until the node's agents are stopped.
# Repeat it for each further namespace.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: curfew-agents, namespace: agents }
spec:
  # More than there will ever be. `maxUnavailable: 0` does not work for the Pods of Jobs.
  minAvailable: 1000000
  selector:
    matchLabels: { app.kubernetes.io/managed-by: curfew }
    matchExpressions: [{ key: curfew.agent, operator: Exists }]
