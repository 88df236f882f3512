# All that Curfew needs in a namespace of agents. Repeat the Role and its binding for each further one.
apiVersion: v1
kind: Namespace
metadata: { name: curfew }
---
apiVersion: v1
kind: Namespace
metadata: { name: agents }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: curfew, namespace: curfew }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: curfew, namespace: agents }
rules:
  # Patch sets the finalizer that keeps a Pod's last status until Curfew has read it.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # The work check, the rescue snapshot and the terminal.
  - apiGroups: [""]
    resources: [pods/exec, pods/attach]
    verbs: [get, create]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  # A spawned agent's environment.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update]
  # These two rules are only for adopted Pods that such an owner would replace. Leave them out otherwise.
  - apiGroups: [apps]
    resources: [replicasets, deployments, statefulsets]
    verbs: [get, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: curfew, namespace: agents }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: curfew }
subjects:
  - { kind: ServiceAccount, name: curfew, namespace: curfew }
